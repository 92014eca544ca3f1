"""Reads the words on either side of a number, for what they name. It knows grammar, and no variable."""

import re
from functools import lru_cache
from typing import NamedTuple

from clinrex.reader.vocabulary import READER_WORD, Words
from clinrex.text.unit_table import WORDLIKE_SPELLINGS
from clinrex.text.units import unit_regex

MASK = "#"
"""Stands in a lead for a date, a time or another number that is no value."""
BOX = "☐"
"""Stands in a lead for any check box."""
LONGEST_TAIL = 50
"""How many characters after a number can hold its name."""

_LINKING_SIGNS = frozenset([*":=-~>@|*_.?/→+'\"", MASK, BOX])
_JOINING_SIGNS = frozenset("-/&+'._")
_MOST_HEADS = 10
_MOST_WORDS_AFTER = 4
_SHORTEST_VERB = 5
_END_OF_TAIL = re.compile(f"\n|  (?! *{BOX})")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


class Name(NamedTuple):
    """What a number is a value of, in folded words.

    `phrase` is all that describes it: `glucose level on arrival`. Each of the `heads` is a start of that
    which ends in a word that may be the thing itself: here `glucose` and `glucose level`. But
    `glucose tolerance` has no head `glucose`.
    """

    heads: tuple[str, ...] = ()
    phrase: str = ""

    def joined(self, other: "Name") -> "Name":
        return Name(self.heads + other.heads, " ; ".join(filter(None, (self.phrase, other.phrase))))


class Lead(NamedTuple):
    """What the text before a number says of it.

    `core` is where the name's nearest words stand in that text, if it has a name of its own. `between` has
    the words from there to the number. A `bare` number has none, and may carry on the name of an earlier one.
    """

    name: Name
    core: tuple[int, int] | None
    between: tuple[str, ...]
    bare: bool
    unit: str | None


class _Grammar(NamedTuple):
    """`soft` words can stand between a name and its number. A name after a number ends at the `stops`."""

    links: frozenset[str]
    fillers: frozenset[str]
    prepositions: frozenset[str]
    indefinite: frozenset[str]
    conjunctions: frozenset[str]
    soft: frozenset[str]
    stops: frozenset[str]
    never_nouns: frozenset[str]
    never_names: frozenset[str]
    endings: tuple[str, ...]
    aside: re.Pattern[str]

    def is_verb(self, word: str) -> bool:
        return len(word) >= _SHORTEST_VERB and word.endswith(self.endings)


@lru_cache(maxsize=8)
def _grammar_of(words: Words) -> _Grammar:
    verbs = "|".join(sorted(map(re.escape, words.folded("names.singular"))))
    links, fillers = words.folded("names.links", "changes.directions"), words.folded("names.fillers")
    prepositions, indefinite = words.folded("names.prepositions"), words.folded("names.indefinite")
    conjunctions = words.folded("scope.and", "scope.or", "names.continuing")
    never_nouns = conjunctions | words.folded("names.breaks")
    return _Grammar(
        links,
        fillers,
        prepositions,
        indefinite,
        conjunctions,
        links | fillers | prepositions | _LINKING_SIGNS,
        links | prepositions | indefinite | never_nouns | words.folded("names.reasons"),
        never_nouns,
        # A single letter may end a name, as in "vitamin A".
        frozenset(word for word in words.folded("changes.levels") if len(word) > 1) | prepositions,
        tuple(words.folded("names.endings")),
        re.compile(rf", (?<=\w, )[^,]+,(?= (?:{verbs}) )"),  # "The level, drawn at noon, was".
    )


@lru_cache(maxsize=1 << 14)
def lead_of(text: str, after_a_number: bool, words: Words) -> Lead:
    """Read the text that leads to a number, from the number before it or from the start of its sentence."""
    brackets = list(_BRACKETED.finditer(text)) if ")" in text or "]" in text else []
    outside = _BRACKETED.sub(lambda found: " " * len(found[0]), text) if brackets else text
    grammar = _grammar_of(words)
    outside = grammar.aside.sub(lambda found: " " * len(found[0]), outside) if "," in outside else outside
    walk = _Walk(list(READER_WORD.finditer(outside)), grammar, after_a_number)
    if walk.first is None:
        return Lead(Name(), None, walk.between, walk.bare, None)
    ends, unit = walk.ends, None
    for found in brackets:
        if walk.core and found.start() >= walk.core[1]:
            inside = found[0][1:-1].strip()
            is_a_unit = unit_regex().fullmatch(inside) or inside in WORDLIKE_SPELLINGS
            unit = inside if is_a_unit and inside != MASK else unit  # A masked date is no pound sign.
            ends = ends if unit else [*ends, found.end() - 1]  # Such as "ejection fraction (EF)".
    heads = tuple([" ".join(text[walk.first : end].split()) for end in ends[-_MOST_HEADS:]])
    return Lead(Name(heads, " ".join(text[walk.first :].split())), walk.core, walk.between, walk.bare, unit)


class _Walk:
    """Goes back from a number, word by word.

    While only soft words have been met, any word may end the name. After a plain noun, the words before it
    only describe it, until a preposition shows that all this hangs on an earlier noun.
    """

    def __init__(self, tokens: list[re.Match[str]], grammar: _Grammar, after_a_number: bool) -> None:
        self._tokens, self._words, self._grammar = tokens, [each[0] for each in tokens], grammar
        self.first: int | None = None
        self.core: tuple[int, int] | None = None
        self.ends: list[int] = []
        self.bare = False
        at = self._soft_words(len(tokens), crossing_verbs=True)
        if self._is_comma_or_and(at - 1) and self.core is None:
            at = self._across_a_comma(at, after_a_number)
        self.between = tuple(self._words[at:])
        if at and self._is_noun(at - 1):
            self._nouns(at)
        else:
            self.bare = self.core is None and (at == 0 or self._is_comma_or_and(at - 1))

    def _is_comma_or_and(self, at: int) -> bool:
        return at >= 0 and (self._words[at] == "," or self._words[at] in self._grammar.conjunctions)

    def _is_noun(self, at: int) -> bool:
        word = self._words[at]
        return word[0].isalnum() and word not in self._grammar.never_nouns

    def _take(self, at: int) -> None:
        self.first = self._tokens[at].start()

    def _soft_words(self, at: int, crossing_verbs: bool) -> int:
        """Go back over soft words, each of which may yet be the name, as `level` or `weighed` may."""
        grammar = self._grammar
        while at:
            word = self._words[at - 1]
            is_soft = word in grammar.soft
            is_unknown_verb = not is_soft and grammar.is_verb(word) and self._is_noun(at - 1)
            if not (is_soft or is_unknown_verb or word in "(["):
                break
            if word in grammar.links and not crossing_verbs:
                break
            at -= 1
            if word[0].isalpha() and word not in grammar.never_names:
                self._take(at)
                self.ends.append(self._tokens[at].end())
                self.core = self.core or (self._tokens[at].span() if is_unknown_verb else None)
        return at

    def _across_a_comma(self, at: int, after_a_number: bool) -> int:
        """As in `sodium level, 140` and `it was checked and was 3.1`, but not in `3.1 on Monday and 3.8`."""
        has_a_verb = not self._grammar.links.isdisjoint(self._words[at:])
        is_in_brackets = "(" in self._words[: at - 1]
        is_new_clause = not after_a_number or is_in_brackets or any(map(self._is_comma_or_and, range(at - 1)))
        if not is_new_clause or not (self._words[at - 1] == "," or has_a_verb):
            return at
        at = self._soft_words(at - 1, crossing_verbs=True)
        return (
            self._across_a_comma(at, after_a_number)
            if self._is_comma_or_and(at - 1) and not self.core
            else at
        )

    def _nouns(self, at: int) -> None:
        """Take the noun phrase that ends here, and those that it hangs on."""
        grammar, words = self._grammar, self._words
        # "EF was estimated by echo at 55%", but not "INR was high on warfarin 5 mg".
        crossing_verbs = any(word.isalpha() and word not in ("of", "de") for word in self.between)
        nearest = True
        while at and self._is_noun(at - 1) and (crossing_verbs or words[at - 1] not in grammar.links):
            end = self._tokens[at - 1].end()
            self.ends.append(end)
            at = self._start_of_phrase(at - 1)
            self._take(at)
            if nearest:
                self.core, nearest = (self._tokens[at].start(), end), False
            is_new_thing = words[at] in grammar.indefinite and self.between[-1:] in (("of",), ("de",))
            if is_new_thing or not at or words[at - 1] not in grammar.prepositions:
                break
            at = self._soft_words(at, crossing_verbs)

    def _start_of_phrase(self, at: int) -> int:
        grammar, words, tokens = self._grammar, self._words, self._tokens
        while at:
            word = words[at - 1]
            is_glued = tokens[at - 1].end() == tokens[at].start()
            if word in _JOINING_SIGNS:
                if not (
                    (word in "/&" and at > 1)
                    or (is_glued and at > 1 and tokens[at - 2].end() == tokens[at - 1].start())
                ):
                    break
            elif not self._is_noun(at - 1) or (
                not is_glued and (word in grammar.links or word in grammar.prepositions)
            ):
                break
            at -= 1
        return at


class Tail(NamedTuple):
    """The name that follows a number, as in `35% ejection fraction`, and where it stands in that text.

    It is `doubtful` if it goes on as a clause of its own. It is `open` if it runs up to the text's end.
    """

    name: Name = Name()
    core: tuple[int, int] | None = None
    doubtful: bool = False
    open: bool = False


_NO_TAIL = Tail()


def tail_of(text: str, words: Words) -> Tail:
    """Read the text that follows a number and its unit, up to the next number or the end of its sentence."""
    return _NO_TAIL if text[:1] in ",.;/()" else _tail_of(text, words)


@lru_cache(maxsize=1 << 14)
def _tail_of(text: str, words: Words) -> Tail:
    grammar = _grammar_of(words)
    tokens = list(READER_WORD.finditer(_END_OF_TAIL.split(text, maxsplit=1)[0]))
    spelt = [each[0] for each in tokens]
    first = 1 if spelt[:1] in (["of"], ["de"], ["-"]) else 0
    if spelt[:1] == ["'"] and tokens[0].start() == 0:  # As in "34 weeks' gestation" and "a week's stay".
        first = 2 if spelt[1:2] == ["s"] else 1
    if spelt[:1] and spelt[0] in words.folded("names.singular") and spelt[1:2] in (["his"], ["her"], ["su"]):
        first = 2
    stop = first
    while stop < len(spelt) and stop - first < _MOST_WORDS_AFTER and spelt[stop] not in grammar.stops:
        is_joining = spelt[stop] in "-'" and stop > first and tokens[stop - 1].end() == tokens[stop].start()
        if not (spelt[stop][0].isalpha() or is_joining):
            break
        stop += 1
    if grammar.soft.issuperset(spelt[first:stop]):
        return _NO_TAIL
    start = tokens[first].start()
    heads = tuple(text[start : each.end()] for each in tokens[first:stop])
    rest = spelt[stop:]
    goes_on = bool(rest) and (rest[0] in grammar.links or rest[0] in ":=")
    is_judged = stop - first > 1 and (
        spelt[stop - 1] in ("normal", "negative")
        or (grammar.is_verb(spelt[stop - 1]) and spelt[stop - 1] not in grammar.fillers)
    )
    outside = READER_WORD.findall(_BRACKETED.sub("", " ".join(rest))) if ")" in rest else rest
    is_open = BOX not in rest and grammar.soft.issuperset(word for word in outside if word not in "()")
    return Tail(Name(heads, heads[-1]), (start, tokens[stop - 1].end()), goes_on or is_judged, is_open)
