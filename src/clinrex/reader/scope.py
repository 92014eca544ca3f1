"""How far a cue reaches. Each function gives the mark that flags a span, if one does.

The lists that are named here are explained in words/english.toml.
"""

from functools import cache
from typing import NamedTuple

from clinrex.reader.cues import NUMBER_KEYS, MarkedSentence, Marker
from clinrex.text.units import unit_of

# Reaches, in words and signs.
_LIST_REACH = 100
_CLAUSE_REACH = 12
_NUMBER_REACH = 8
_PHRASE_REACH = 5
LABEL_REACH = 4
# As in 120/80-130/85.
_JOINS_IN_A_VALUE = 3

BOX_LISTS = frozenset({"unticked.empty", "unticked.ticked"})
_ITEM_EDGES = frozenset({"scope.commas", "scope.and"})


class Focus(NamedTuple):
    """The words whose context is asked for."""

    sentence: MarkedSentence
    first: int
    last: int
    is_number: bool
    is_bound: bool


@cache
def lists_of(flag: str, kinds: str) -> frozenset[str]:
    return frozenset(f"{flag}.{kind}" for kind in kinds.split())


@cache
def _scope_ends(flag: str) -> frozenset[str]:
    present = {"present.around"} if flag == "past" else set()
    return lists_of(flag, "ends pseudo") | BOX_LISTS | {"scope.contrasts"} | present


def target_at(sentence: MarkedSentence, start: int, end: int, has_digit_first: bool) -> Focus:
    """A number's target is its whole value, so that both ends of "2-3" are read alike."""
    first, last = sentence.words_in(start, end)
    opening = sentence.mark_at(first)
    compared = "scope.comparisons" in opening.lists and opening.last < last
    spelt = "scope.spelt_numbers" in opening.lists and "-" not in sentence.keys[first + 2 : last]
    if not (has_digit_first or spelt or compared):
        return Focus(sentence, first, last, False, False)
    for _ in range(_JOINS_IN_A_VALUE):
        if sentence.key(first - 2) in NUMBER_KEYS and _is_joiner(sentence, first - 1):
            first -= 2
        if sentence.key(last) in ("-", "/") and sentence.key(last + 1) in NUMBER_KEYS:
            last += 2
    return Focus(
        sentence, first, last, True, compared or "scope.comparisons" in sentence.mark_at(first - 1).lists
    )


def _is_joiner(sentence: MarkedSentence, at: int) -> bool:
    """As in "2-3", and the "and" of "between 2 and 3"."""
    lists = sentence.mark_at(at).lists
    if sentence.key(at) == "to" and "past.numbers" in sentence.mark_at(at - 2).lists:
        return False  # In "fell from 9 to 7", only the first is past.
    return "scope.joiners" in lists or (
        "scope.and" in lists and "scope.comparisons" in sentence.mark_at(at - 2).lists
    )


def marks_before(target: Focus, reach: int) -> list[Marker]:
    """Nearest first, without those in brackets that close before the target."""
    sentence = target.sentence
    marks = sentence.before(target.first, reach)
    between = sentence.keys[max(0, target.first - reach) : target.first]
    if ")" not in between:
        return marks
    hidden, opened = set[int](), None
    for at, key in enumerate(between, target.first - len(between)):
        if key == "(":
            opened = at
        elif key == ")" and opened is not None:
            hidden.update(range(opened + 1, at))
            opened = None
    return [mark for mark in marks if mark.first not in hidden]


def cue_before_words(target: Focus, flag: str) -> Marker | None:
    """Walks back from the words, over the items of a list, until a cue or the start of their clause."""
    sentence, ends = target.sentence, _scope_ends(flag)
    denial = flag in ("negated", "uncertain")
    in_list = has_or = past_colon = False
    item = target.first
    for mark in marks_before(target, _LIST_REACH):
        lists, gap = mark.lists, target.first - mark.last
        if f"{flag}.next" in lists and (gap <= 0 or (gap == 1 and sentence.key(mark.last) == "-")):
            return mark
        if not lists.isdisjoint(lists_of(flag, "before words short around")):
            if _is_answer_to_another(target, mark) or (past_colon and not _leads_in(sentence, mark)):
                return None
            if not lists.isdisjoint(lists_of(flag, "before words")):
                return mark if has_or or not (denial and in_list and _has_own_number(target, item)) else None
            near = gap <= (_CLAUSE_REACH if denial or f"{flag}.around" in lists else _PHRASE_REACH)
            if near and (not in_list or has_or or _or_follows(target) or _opens(sentence, mark, flag)):
                return mark
        elif not lists.isdisjoint(ends):
            if not (flag == "uncertain" and _is_subject_of_doubt(sentence, mark)):
                return None
        elif "scope.or" in lists:
            has_or = True
        elif not lists.isdisjoint(_ITEM_EDGES):
            if _starts_clause(target, mark, flag, has_or or in_list):
                return None
            item, in_list = item if in_list else mark.last, True
        elif denial and sentence.key(mark.first) == ":":
            past_colon = True
    return None


def _opens(sentence: MarkedSentence, mark: Marker, flag: str) -> bool:
    """A time holds past its comma where it opens a sentence, or stands just before the verb."""
    if f"{flag}.around" not in mark.lists or sentence.key(mark.last) != ",":
        return False
    return mark.first <= 2 or "scope.verbs" in sentence.mark_at(mark.last + 1).lists


def _is_subject_of_doubt(sentence: MarkedSentence, mark: Marker) -> bool:
    """As "he" is in "unclear if he drinks": it starts no clause of its own."""
    before = sentence.mark_at(mark.first - 1)
    if "other_person.fillers" in before.lists:
        before = sentence.mark_at(before.first - 1)
    return "uncertain.words" in before.lists


def _leads_in(sentence: MarkedSentence, mark: Marker) -> bool:
    return sentence.key(mark.last) == ":" or "scope.lead_ins" in sentence.mark_at(mark.last).lists


def _is_answer_to_another(target: Focus, mark: Marker) -> bool:
    """As the "no" is in "Alcohol: no, tobacco daily" and "Alcohol: no Tobacco: yes"."""
    sentence = target.sentence
    if sentence.key(mark.first - 1) not in (":", "?"):
        return False
    return sentence.key(mark.last) == "," or ":" in sentence.keys[target.last : target.last + 2]


def _item_end(target: Focus) -> int:
    edges = (m.first for m in target.sentence.after(target.last, _NUMBER_REACH) if m.lists & _ITEM_EDGES)
    return next(edges, target.last + _NUMBER_REACH)


def _or_follows(target: Focus) -> bool:
    return any("scope.or" in mark.lists for mark in target.sentence.after(target.last, _CLAUSE_REACH))


def _has_own_number(target: Focus, item: int) -> bool:
    """An item with an amount is a finding: "no alcohol, tobacco 1 pack a day"."""
    sentence, end = target.sentence, _item_end(target)
    counted = "#" in sentence.keys[item : target.first] + sentence.keys[target.last : end]
    spelt = any("scope.amounts" in mark.lists for mark in sentence.after(item, end - item - 1))
    return (counted or spelt) and not _or_follows(target)


def _starts_clause(target: Focus, edge: Marker, flag: str, in_list: bool) -> bool:
    """Whether what follows a comma or "and" is a clause of its own, and no item of a list."""
    sentence = target.sentence
    opening = sentence.mark_at(edge.last).lists
    if flag == "hypothetical":
        return "hypothetical.resumes" in opening and "scope.commas" in edge.lists
    if "scope.statements" in opening or "scope.verbs" in opening:
        return True
    if flag == "past" or _or_follows(target):
        return False
    if "scope.openers" in opening:
        return not in_list or edge.last + LABEL_REACH >= target.first
    if in_list:
        return False
    return any(
        "scope.verbs" in mark.lists for mark in sentence.after(edge.last, _item_end(target) - edge.last - 1)
    )


def cue_before_number(target: Focus, flag: str) -> Marker | None:
    """A flagged number is dropped, so its cue must be close, unless it is one of a list of bounds."""
    sentence, ends = target.sentence, _scope_ends(flag)
    listed = target.is_bound and flag == "hypothetical"
    cues = lists_of(flag, "before numbers around bounds" if target.is_bound else "before numbers around")
    if target.last - target.first == 3 and sentence.key(target.first + 1) != "/":
        cues |= lists_of(flag, "ranges")
    parted = bound_before = False
    facts: list[Marker] = []
    for mark in marks_before(target, _LIST_REACH if listed else _NUMBER_REACH + 2):
        lists = mark.lists
        if f"{flag}.next" in lists and mark.last == target.first and flag == "negated":
            return mark if "negated.short" in lists else None
        if mark.last > target.first:
            continue
        if not lists.isdisjoint(cues) or (flag == "negated" and _falls_short(target, mark)):
            between = sentence.keys[mark.last : target.first]
            if listed:
                is_awaited = "hypothetical.awaiting" in lists
                happened = any(not (is_awaited and "hypothetical.perfect" in each.lists) for each in facts)
                near = bound_before if parted else len(between) <= _CLAUSE_REACH
                if f"{flag}.before" in lists or (near and not (happened and f"{flag}.bounds" in lists)):
                    return mark
            elif _opens(sentence, mark, flag) or not (parted or "#" in between):
                return mark
        elif not lists.isdisjoint(ends) or (
            "scope.commas" in lists and "hypothetical.resumes" in sentence.mark_at(mark.last).lists and listed
        ):
            return None
        elif "scope.commas" in lists or "scope.number_ends" in lists:
            parted, bound_before = True, False
        if "hypothetical.facts" in lists:
            facts.append(mark)
        bound_before |= "scope.comparisons" in lists
    return None


def _falls_short(target: Focus, mark: Marker) -> bool:
    """Whether this is the "not" of "did not appear to meet 4"."""
    sentence = target.sentence
    if "negated.short" not in mark.lists and sentence.key(mark.last - 1) != "not":
        return False
    following = sentence.after(mark.last, LABEL_REACH)
    return any("negated.attaining" in each.lists and each.last <= target.first for each in following)


def cue_after(target: Focus, flag: str) -> Marker | None:
    """A cue that closely follows, such as "ruled out" or "in 2015", unless it is for what comes next."""
    sentence, ends = target.sentence, _scope_ends(flag)
    cues = lists_of(flag, "around" if target.is_number else "around after")
    for mark in sentence.after(target.last, _NUMBER_REACH):
        lists = mark.lists
        if not lists.isdisjoint(cues):
            between = sentence.keys[target.last : mark.first]
            if target.is_number:
                # In "8.1 (previously 9.4)" the cue is the next number's.
                taken = "#" in sentence.keys[mark.last : mark.last + 2]
                return None if taken or between.count("#") > _is_counted(sentence, mark) else mark
            points_on = sentence.is_word(mark.last) and not sentence.mark_at(mark.last).lists
            two_way = not lists.isdisjoint(lists_of(flag, "words short next"))
            near = f"{flag}.around" in lists or len(between) <= (1 if flag == "hypothetical" else LABEL_REACH)
            return mark if near and not (two_way and points_on) else None
        paired = flag == "negated" and "negated.after" in sentence.mark_at(mark.last + 1).lists
        if "scope.commas" in lists and not _is_afterthought(target, mark, flag):
            return None
        if lists & ends or sentence.key(mark.first) == ":":
            return None
        if "scope.and" in lists and not paired:
            return None
        if target.is_number and not lists.isdisjoint(lists_of(flag, "numbers")):
            return None
    return None


def _is_counted(sentence: MarkedSentence, cue: Marker) -> bool:
    """Whether the number before a cue is its own, as in "2 years ago" but not "from 9 last year"."""
    unit = sentence.key(cue.first - 1) == "#" and unit_of(sentence.key(cue.first))
    return bool(unit and unit.dimension == "time")


def _is_afterthought(target: Focus, comma: Marker, flag: str) -> bool:
    """As in "rash, resolved", where the cue has no object of its own."""
    cue = target.sentence.mark_at(comma.last)
    is_timed = "past.around" in target.sentence.mark_at(cue.last).lists
    return f"{flag}.after" in cue.lists and (is_timed or not target.sentence.is_word(cue.last))
