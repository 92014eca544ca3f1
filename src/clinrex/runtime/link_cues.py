"""What a value could belong to, and what can be said of each such candidate. Training and both runtimes share
it. Standard library only.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from clinrex.reader.kinds import MEASUREMENT
from clinrex.reader.leads import lead_of
from clinrex.reader.mentions import reader_of
from clinrex.reader.roles import FIRST_OF_LIST, LATER_IN_LIST
from clinrex.reader.vocabulary import Words
from clinrex.text.document import Document
from clinrex.text.units import unit_regex

Extent = tuple[int, int]
LinkCue = tuple[str, str]
"""What it is about, and a word or a `{kind of word}`: `("last word", "pressure")`."""
LinkCues = tuple[LinkCue, ...]

NAME_WORD, OTHER_WORD, UNFAMILIAR_WORD = "{name word}", "{ordinary word}", "{unfamiliar word}"
THE_VALUE, ANOTHER_VALUE, SENTENCE_END = "{the value}", "{another value}", "{sentence end}"
A_NUMBER, A_MEASUREMENT, A_SIGN = "{number}", "{measurement}", "{sign}"
A_FILLER, A_VERB, A_PREPOSITION, A_CONJUNCTION = "{filler}", "{verb}", "{preposition}", "{conjunction}"
A_VERB_FORM, AN_ABBREVIATION, CAPITALISED = "{word like a verb}", "{abbreviation}", "{capitalised word}"
A_UNIT = "{unit}"
KINDS_OF_WORD: tuple[str, ...] = (
    *(NAME_WORD, OTHER_WORD, UNFAMILIAR_WORD, THE_VALUE, ANOTHER_VALUE, SENTENCE_END),
    *(A_NUMBER, A_MEASUREMENT, A_SIGN, A_FILLER, A_VERB, A_PREPOSITION, A_CONJUNCTION),
    *(A_VERB_FORM, AN_ABBREVIATION, CAPITALISED, A_UNIT),
)
WORD_KIND = re.compile(r"\{\w[\w ]*\}")

WORD_TOPICS = (
    "first word",
    "last word",
    "word before",
    "word after",
    "has",
    "on the way to the value",
    "on the way from the value",
    "alone on the way to the value",
    "alone on the way from the value",
)
"""What a cue with a word can be about."""
STATEMENTS: dict[str, tuple[str, ...]] = {
    "words in it": ("1", "2", "3", "4", "5 or more"),
    "words between": ("1", "2", "3", "5", "9", "17"),
    "phrases between": ("1", "2", "3", "5"),
    "place": ("before a number", "before words", "after a number", "after words"),
    "phrase": ("whole", "part"),
    "reader": ("name of a number", "name of words", "name in a list", "same start", "same end"),
    "brackets": ("around the value", "around it"),
    "value": ("far short", "short", "weak"),
}
"""The other cues. Counts of what stands between mean so many or more."""

LINK_WORD = re.compile(
    r"(?P<initials>(?:[^\W\d_]\.){2,4})|"
    r"(?P<word>(?:\d++-|[^\W\d_]/)?[^\W\d_][^\W_]*+(?>[-'][^\W_]++)*+)|(?P<number>\d++(?>[.,]\d++)*+)|\S"
)
"""`HbA1c`, `C-reactive`, `5-FU`, `E/A` and `p.o.` are each one word."""

_GRAMMAR_KINDS = {
    A_FILLER: ("names.fillers", "names.hedges", "names.subjects"),
    A_VERB: ("names.links", "changes.directions"),
    A_PREPOSITION: ("names.prepositions", "names.breaks"),
    A_CONJUNCTION: ("scope.and", "scope.or", "names.continuing"),
}
_NO_NOUN = frozenset([*_GRAMMAR_KINDS, A_VERB_FORM, OTHER_WORD])
_NEVER_IN_A_NAME = frozenset([*",;:=", THE_VALUE, ANOTHER_VALUE, SENTENCE_END])
_BRACKET_STEPS = {"(": 1, "[": 1, ")": -1, "]": -1}
_CHARACTERS_PER_WORD = 12
_LONGEST_QUOTED_GAP = 3
_VALUE_MARGINS = (-4, 0, 4)
"""A value with fewer points than these over its threshold is far short, short and weak."""


class LinkReach(NamedTuple):
    """How many words and signs before and after a value are searched, and the most that a name has.

    Where `longest` is 0 no names are sought, and a value can belong only to another value.
    """

    before: int
    after: int
    longest: int
    across_sentences: bool


class NearWord(NamedTuple):
    """A folded word, a sign, a number, a whole value or a sentence's end. A `noun` may be part of a name."""

    start: int
    end: int
    word: str
    kinds: tuple[str, ...] = ()
    noun: bool = False


class Owner(NamedTuple):
    """Something that a value could belong to: the near words from `first` to `last`.

    Its cues come in parts, which other candidates share. Those in `relation` involve the value.
    """

    first: int
    last: int
    extent: Extent
    own: tuple[LinkCues, ...]
    relation: LinkCues


@lru_cache(maxsize=1 << 14)
def _built_in_kinds(written: str, word: str, words: Words) -> tuple[str, ...]:
    kinds = [kind for kind, lists in _GRAMMAR_KINDS.items() if word in words.folded(*lists)][-1:]
    if not word[0].isalnum():
        return (*kinds, A_SIGN)
    if not word.isalpha() or (len(word) > 1 and not written[1:].islower()):
        kinds.append(AN_ABBREVIATION)
    elif written[0].isupper():
        kinds.append(CAPITALISED)
    elif word.endswith(tuple(words.folded("names.endings"))):
        kinds.append(A_VERB_FORM)
    return (*kinds, A_UNIT) if unit_regex().fullmatch(word) else tuple(kinds)


@lru_cache(maxsize=1 << 8)
def _count_cues(topic: str, count: int) -> LinkCues:
    return tuple((topic, least) for least in STATEMENTS[topic] if count >= int(least))


class Surroundings:
    """The words around one value, whose points are `margin` over its threshold.

    `others` has the note's other values, sorted. `familiar` says of a word whether it is a `NAME_WORD`, an
    `OTHER_WORD` or an `UNFAMILIAR_WORD`.
    """

    def __init__(
        self,
        document: Document,
        value: Extent,
        margin: int,
        others: Sequence[Extent],
        reach: LinkReach,
        familiar: Callable[[str], str],
        words: Words,
    ) -> None:
        self._document, self._reach, self._familiar, self._words = document, reach, familiar, words
        self._reader, self._others, self._margin = reader_of(document, words), others, margin
        start, end = value
        low = max(start - reach.before * _CHARACTERS_PER_WORD, document.begins)
        high = min(end + reach.after * _CHARACTERS_PER_WORD, len(document.text))
        opening = max(low, self._reader.layout.sentence_at(start)[0])
        if not reach.across_sentences:
            low, high = opening, min(high, self._reader.layout.sentence_at(end - 1)[1])
        before = [*self._read(low, start), *self._break_before(low, start)][-reach.before :]
        after = self._read(end, high)[: reach.after]

        self.mention = next(self._reader.mentions(start, end), None)
        self._named_at = self.mention.named_at if self.mention else self._lead_name(opening, start)
        edge = NearWord(-1, -1, SENTENCE_END)
        if self._named_at and document.begins <= self._named_at[0] < self._named_at[1] <= low:
            before = [*self._read(*self._named_at), edge, *before]  # A column's header, or the line above.
        self.near = [edge, *before, NearWord(start, end, THE_VALUE), *after, edge]
        self.value_at = len(before) + 1
        self._relations = dict([*self._walk(-1), *self._walk(1)])

    def names(self) -> Iterator[Owner]:
        """Each run of words that could be a name."""
        near = self.near
        ends = [self._edge_cues(at, 1) for at in range(len(near) - 1)]
        for first, opening in enumerate(near):
            if not opening.word[0].isalnum() and opening.word != A_NUMBER:
                continue
            starts, depth = self._edge_cues(first, -1), 0
            for last in range(first, min(first + self._reach.longest, len(near))):
                word = near[last].word
                depth += _BRACKET_STEPS.get(word, 0)
                if word in _NEVER_IN_A_NAME or depth < 0:
                    break
                if not depth and (word[0].isalnum() or word in (")", "+", A_NUMBER)):
                    own = starts, ends[last], self._whole_cues(first, last)
                    relation = self._relations[last if last < self.value_at else first]
                    yield Owner(first, last, (opening.start, near[last].end), own, relation)

    def values(self, wanted: Collection[Extent]) -> Iterator[Owner]:
        """Those of the wanted values that are within reach."""
        for at, each in enumerate(self.near):
            if each.word == ANOTHER_VALUE and (each.start, each.end) in wanted:
                own = self._edge_cues(at, -1), self._edge_cues(at, 1), ()
                yield Owner(at, at, (each.start, each.end), own, self._relations[at])

    def _lead_name(self, start: int, end: int) -> Extent | None:
        """The name that the reader would give a number that stood in place of a value in words."""
        core = lead_of(self._document.folded[start:end], False, self._words).core
        return (start + core[0], start + core[1]) if core else None

    def _break_before(self, low: int, start: int) -> list[NearWord]:
        """The end of the sentence before, if the value opens its own."""
        opening = self._reader.layout.sentence_at(start)[0]
        is_first = low < opening and not self._document.folded[opening:start].strip()
        return [NearWord(-1, -1, SENTENCE_END)] if is_first else []

    def _read(self, start: int, end: int) -> list[NearWord]:
        folded, layout, at = self._document.folded, self._reader.layout, start
        while 0 < at < end and folded[at - 1 : at + 1].isalpha():  # Half a word is no name.
            at += 1
        values = list(
            self._others[max(bisect_left(self._others, (at, 0)) - 1, 0) : bisect_left(self._others, (end, 0))]
        )
        measured = {each.written.first for each in self._reader.mentions(at, end) if each.kind == MEASUREMENT}
        near: list[NearWord] = []
        sentence_end, subjects = layout.sentence_at(max(at - 1, 0))[1], self._words.folded("names.subjects")
        while found := LINK_WORD.search(folded, at, end):
            if found.start() >= sentence_end:
                near.append(NearWord(-1, -1, SENTENCE_END))
                sentence_end = layout.sentence_at(found.start())[1]
            while values and values[0][1] <= found.start():
                del values[0]
            if values and values[0][0] < found.end():
                near.append(NearWord(*values.pop(0), ANOTHER_VALUE))
            elif found["number"]:
                near.append(NearWord(*found.span(), A_NUMBER, (A_MEASUREMENT,) * (found.start() in measured)))
            else:
                kinds = _built_in_kinds(self._document.text[slice(*found.span())], found[0], self._words)
                if found["word"] and near and near[-1].word in subjects and _NO_NOUN.isdisjoint(kinds):
                    kinds += (A_VERB,)
                kinds += (self._familiar(found[0]),) if found["word"] else ()
                is_noun = bool(found["word"]) and _NO_NOUN.isdisjoint(kinds)
                near.append(NearWord(*found.span(), found[0], kinds, is_noun))
            at = max(near[-1].end, found.end())
        return near

    def _edge_cues(self, at: int, step: int) -> LinkCues:
        """Of a name that starts (-1) or ends (1) with this word."""
        own, beside = self.near[at], self.near[at + step]
        inner, outer = ("first word", "word before") if step < 0 else ("last word", "word after")
        cues = [(outer, each) for each in (beside.word, *beside.kinds)]
        if own.word != ANOTHER_VALUE:
            cues += [(inner, each) for each in (own.word, *own.kinds)]
        return tuple(cues)

    def _whole_cues(self, first: int, last: int) -> LinkCues:
        run, lengths = self.near[first : last + 1], STATEMENTS["words in it"]
        cues = [
            ("words in it", lengths[min(sum(A_SIGN not in each.kinds for each in run), len(lengths)) - 1])
        ]
        if last > first:
            cues += {("has", kind): None for each in run for kind in each.kinds}
        if all(each.noun for each in run):
            cues.append(
                ("phrase", "part" if self.near[first - 1].noun or self.near[last + 1].noun else "whole")
            )
        if self._named_at and run[0].start < self._named_at[1] and self._named_at[0] < run[-1].end:
            is_listed = self.mention and self.mention.role in (FIRST_OF_LIST, LATER_IN_LIST)
            said = (self.mention, not self.mention, is_listed)
            same = run[0].start == self._named_at[0], run[-1].end == self._named_at[1]
            cues += [
                ("reader", cue) for cue, holds in zip(STATEMENTS["reader"], said + same, strict=True) if holds
            ]
        return tuple(cues)

    def _walk(self, step: int) -> Iterator[tuple[int, LinkCues]]:
        """For each word on one side of the value, the cues of how the two stand to each other."""
        side, way = (
            ("before", "on the way to the value") if step < 0 else ("after", "on the way from the value")
        )
        limits = zip(STATEMENTS["value"], _VALUE_MARGINS, strict=True)
        passed = {("value", cue): None for cue, limit in limits if self._margin < limit}
        passed["place", f"{side} {'a number' if self.mention else 'words'}"] = None
        between: list[str] = []
        depth = lowest = phrases = 0
        for at in range(self.value_at + step, len(self.near) - 1 if step > 0 else 0, step):
            cues = [
                *passed,
                *_count_cues("words between", len(between)),
                *_count_cues("phrases between", phrases),
            ]
            if 0 < len(between) <= _LONGEST_QUOTED_GAP:
                cues.append((f"alone {way}", " ".join(between[::step])))
            if lowest < 0:
                cues.append(("brackets", "around the value"))
            if depth > lowest:
                cues.append(("brackets", "around it"))
            yield at, tuple(cues)
            each = self.near[at]
            between.append(each.word)
            depth += step * _BRACKET_STEPS.get(each.word, 0)
            lowest = min(lowest, depth)
            if depth == lowest:  # What is in brackets is an aside.
                passed |= {(way, kind): None for kind in (each.word, *each.kinds)}
                phrases += each.noun and not self.near[at + step].noun
