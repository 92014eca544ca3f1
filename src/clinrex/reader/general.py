"""Whether a span stands in a statement about people in general, and so says nothing of the patient."""

from itertools import takewhile

from clinrex.reader.cues import NUMBER_KEYS, MarkedSentence, Marker
from clinrex.reader.layout import Layout
from clinrex.reader.scope import Focus, lists_of, marks_before

# Reaches, in words and signs.
_STATEMENT_REACH = 30
_RULE_REACH = 8
_OPENING_REACH = 4
_MODIFIER_REACH = 2

GENERAL_LISTS = lists_of("general", "groups doubtful_groups typical sources rules")
_OF_THE_PATIENT = lists_of("other_person", "patient pronouns owners") | {"general.returns"}
_PARTICULAR = frozenset({"general.particular", "other_person.owners", "scope.spelt_numbers", "scope.and"})
_CLAUSE_STARTS = frozenset({"general.clauses", "scope.contrasts"})
_CLAUSE_ENDS = _CLAUSE_STARTS | {"scope.commas", "scope.and", "other_person.relative_pronouns"}


def general_cue(layout: Layout, target: Focus) -> Marker | None:
    if target.sentence.lists.isdisjoint(GENERAL_LISTS):
        return None
    before = marks_before(target, _STATEMENT_REACH)
    clause = list(takewhile(lambda mark: mark.lists.isdisjoint(_CLAUSE_STARTS), before))
    return _subject(layout, target.sentence, clause) or _rule(target, clause)


def _subject(layout: Layout, sentence: MarkedSentence, clause: list[Marker]) -> Marker | None:
    """The class of people, or the research, that a clause is about. Its marks come nearest first."""
    breaks, happened = 0, False
    for mark in clause:
        is_class = not happened and _is_a_class(sentence, mark) and not _is_a_name(layout, sentence, mark)
        if (is_class or "general.sources" in mark.lists) and breaks <= _sets_the_scene(sentence, mark):
            return mark
        if mark.lists & _OF_THE_PATIENT or sentence.key(mark.first) == ":":
            break
        breaks += sentence.key(mark.first) in (",", "(") or _joins_clauses(sentence, mark)
        happened |= _is_past(mark)
    return None


def _is_a_class(sentence: MarkedSentence, group: Marker) -> bool:
    if "general.members" in group.lists:
        return _follows(sentence, group.first, "general.typical", _OPENING_REACH)
    if "general.shares" in sentence.mark_at(group.first - 1).lists:
        return not group.lists.isdisjoint(("general.groups", "general.doubtful_groups"))
    has_sequel = "general.sequels" in sentence.mark_at(group.last).lists
    if not ("general.groups" in group.lists or ("general.doubtful_groups" in group.lists and has_sequel)):
        return False
    modifiers = range(group.first - _MODIFIER_REACH, group.first)
    return sentence.key(group.last) not in ("'", *NUMBER_KEYS) and not any(
        sentence.mark_at(at).lists & _PARTICULAR or sentence.key(at) in NUMBER_KEYS for at in modifiers
    )


def _is_a_name(layout: Layout, sentence: MarkedSentence, group: Marker) -> bool:
    """As in "the Hospital for Women"."""
    return group.first > 0 and layout.text[sentence.starts[group.first]].isupper()


def _sets_the_scene(sentence: MarkedSentence, cue: Marker) -> bool:
    """As "in older adults," does, for what follows its comma."""
    return cue.first <= _OPENING_REACH and "general.settings" in sentence.mark_at(0).lists


def _joins_clauses(sentence: MarkedSentence, mark: Marker) -> bool:
    """An "and" may do so, unless it joins two groups or two numbers."""
    joins_its_like = (
        sentence.key(mark.last) in NUMBER_KEYS or "general.groups" in sentence.mark_at(mark.last).lists
    )
    return "scope.and" in mark.lists and not joins_its_like


def _rule(target: Focus, clause: list[Marker]) -> Marker | None:
    """As in "a pulse under 60 is called slow". A plain value, as in "pulse 50 is called slow", is left be."""
    sentence = target.sentence
    is_linked = "general.links" in sentence.mark_at(target.first - 1).lists
    is_indefinite = is_linked and _follows(sentence, target.first, "general.articles", _RULE_REACH)
    if not target.is_number or not (target.is_bound or is_indefinite):
        return None
    after = sentence.after(target.last, _RULE_REACH)
    marks = [*clause, *takewhile(lambda mark: mark.lists.isdisjoint(_CLAUSE_ENDS), after)]
    if any(mark.lists & _OF_THE_PATIENT or _is_past(mark) for mark in marks):
        return None
    # A rule passes only a comma of its own, as in "by convention, a pulse of".
    near = (mark for mark in marks if "," not in sentence.keys[mark.last + 1 : target.first])
    return next((mark for mark in near if "general.rules" in mark.lists), None)


def _follows(sentence: MarkedSentence, at: int, name: str, reach: int) -> bool:
    return any(name in mark.lists for mark in sentence.before(at, reach))


def _is_past(mark: Marker) -> bool:
    return "hypothetical.facts" in mark.lists and "hypothetical.perfect" not in mark.lists
