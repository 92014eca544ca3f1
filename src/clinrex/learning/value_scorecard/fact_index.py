"""What the reader says of each candidate in a training set, as conditions that a rule could test."""

from bisect import bisect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from operator import attrgetter
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from clinrex.arrays import Array, numbered
from clinrex.learning.privacy import public_words, support
from clinrex.learning.solver import indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.matching.compiling import fact_tests
from clinrex.matching.spans import Matcher
from clinrex.reader.facts import (
    CONTEXT_FLAGS,
    SPAN_EDGES,
    Facts,
    FactTest,
    asks_for_context,
    edge_traits,
    last_number_of,
    number_traits,
    unit_kind,
)
from clinrex.reader.kinds import MEASUREMENT
from clinrex.reader.vocabulary import READER_WORD
from clinrex.rules.pattern import Range, literal
from clinrex.rules.rule import Condition, FactPlace, Rule
from clinrex.text.quantities import Written, size_of

_SIZE_CUTS = (1, 2, 5, 10, 20, 50, 100, 200, 1000, 10000)
"""Round numbers, which tell nothing about the data."""
_SIZE_BANDS = [Range(*band) for band in pairwise([None, *_SIZE_CUTS, None])]
_TOO_COMMON = frozenset(["a number", MEASUREMENT])
_SOFT_LISTS = (
    "names.links",
    "names.prepositions",
    "names.hedges",
    "names.indefinite",
    "changes.levels",
    "negated.short",
)
"""Words that stand in names, and name nothing."""
_CANDIDATES_AT_ONCE = 50_000
_OFFSETS = ("start", "first", "last", "unit_end", "end")
_offsets_of, _NO_OFFSETS = attrgetter(*_OFFSETS), (0,) * len(_OFFSETS)

Fact = tuple[FactPlace, str | Range]


class _Aspect(NamedTuple):
    """Some of the reader's facts. Subjects with the same `key` have the same ones, which `said` lists."""

    key: Callable[[Facts], Hashable]
    said: Callable[[Facts], Iterator[Fact]]


class FactIndex:
    """Candidates on one number share all facts but their edges, so those are kept once, for each subject.

    A subject is a number or, for a candidate that has none, its first word. Each aspect is read when it is
    first asked for. Contexts are slow to read, so ask for them of `only` the candidates that matter.
    """

    def __init__(self, training: ValueExamples, first: Array, stop: Array) -> None:
        numbers, self._training = training.numbers, training
        self.first, self.stop = first, stop
        which = numbers.stop.searchsorted(first, side="right")
        self._has_number = np.append(numbers.first, len(training.tokens))[which] < stop
        subjects, chosen, self.subject_of = np.unique(
            np.where(self._has_number, which, -first), return_index=True, return_inverse=True
        )
        examples, starts, ends = training.tokens.locate(first[chosen], stop[chosen])
        self._groups = training.groups[examples]
        self._facts = list(
            map(Facts, map(training.reader, examples.tolist()), starts.tolist(), ends.tolist())
        )
        for facts, at in zip(self._facts, subjects.tolist(), strict=True):
            facts.mention = numbers.mentions[at] if at >= 0 else None
        self._sorted: dict[_Aspect, tuple[list[Facts], Array]] = {}
        self._holding: dict[FactTest, Array] = {}

    def only(self, rows: Array) -> "FactIndex":
        return FactIndex(self._training, self.first[rows], self.stop[rows])

    def having(self, place: str, wanted: str | tuple[str, ...]) -> Array:
        """Which candidates a test holds for."""
        if (place, wanted) not in self._holding:
            self._holding[place, wanted] = self._tested(place, wanted)
        return self._holding[place, wanted]

    def fires(self, rules: Sequence[Rule], rows: Array | slice = slice(None)) -> Array:
        """For each of these candidates, which of the rules fire on it."""
        matcher = Matcher((), [replace(rule, id=at) for at, rule in enumerate(rules)])
        runs = np.column_stack((self.first[rows], self.stop[rows]))
        blocks = np.array_split(runs, len(runs) // _CANDIDATES_AT_ONCE + 1)
        flags = matcher.flags(np.vstack([matcher.fired(self._training.tokens, *each.T) for each in blocks]))
        for at, rule in enumerate(rules):
            for test in fact_tests(rule):
                flags[:, at] &= self.having(*test)[rows]
        return flags

    def columns(self) -> tuple[list[Condition], csr_array]:
        """The facts that enough patients share, and for each subject, which of them it has."""
        soft = self._training.words.folded(*_SOFT_LISTS)
        facts: list[Fact] = []
        blocks = []
        for aspect in (_CONTEXT, _FORM, _SIZE, _NAME):
            (typical, which), numbers = self._sorted_by(aspect), dict[Fact, int]()
            pairs = [
                (at, numbers.setdefault(fact, len(numbers)))
                for at, each in enumerate(typical)
                for fact in aspect.said(each)
                if not (aspect is _NAME and fact[1] in soft)
            ]
            rows, columns = np.array(pairs, np.intp).reshape(-1, 2).T
            blocks.append(indicator(rows, columns, (len(typical), len(numbers)), bool)[which])
            facts += numbers
        said = hstack(blocks, format="csr")
        rows, columns = said.nonzero()
        least = [self._least_support(*fact) for fact in facts]
        kept = np.flatnonzero(support(columns, self._groups[rows], len(facts)) >= least)
        return [self._condition(*facts[at]) for at in kept.tolist()], said[:, kept]

    def _tested(self, place: str, wanted: str | tuple[str, ...]) -> Array:
        if place == "it is not":
            return ~self.having("it is", wanted)
        if place == "it is" and len(wanted) > 1:
            return np.any([self.having(place, (trait,)) for trait in wanted], axis=0)
        if place == "it is" and wanted[0] in SPAN_EDGES:
            return self._edges[wanted[0]]
        aspect = _CONTEXT if asks_for_context([(place, wanted)]) else _ASPECT_OF.get(place, _FORM)
        typical, which = self._sorted_by(aspect)
        return np.array([facts.holds(place, wanted) for facts in typical], bool)[which[self.subject_of]]

    def _sorted_by(self, aspect: _Aspect) -> tuple[list[Facts], Array]:
        """A typical subject for each of an aspect's keys, and which of those each subject is like."""
        if aspect not in self._sorted:
            first: dict[Hashable, int] = {}
            alike = [first.setdefault(key, at) for at, key in enumerate(map(aspect.key, self._facts))]
            typical, which = numbered(np.array(alike, np.intp), len(alike))
            self._sorted[aspect] = [self._facts[at] for at in typical.tolist()], which
        return self._sorted[aspect]

    def _least_support(self, place: FactPlace, said: str | Range) -> int:
        is_private = place in ("named", "name has") and said not in public_words()
        return max(self._training.min_support * is_private, 2)

    def _condition(self, place: FactPlace, said: str | Range) -> Condition:
        if isinstance(said, Range):
            return Condition(place, said)
        spelt = self._training.spelling(said) if place in ("named", "name has") else said
        return Condition(place, literal(spelt))

    @cached_property
    def _edges(self) -> dict[str, Array]:
        def offsets(numbers: Iterable[Written | None]) -> SimpleNamespace:
            cells = chain.from_iterable(_offsets_of(each) if each else _NO_OFFSETS for each in numbers)
            table = np.fromiter(cells, np.int32).reshape(-1, len(_OFFSETS))
            return SimpleNamespace(**dict(zip(_OFFSETS, table[self.subject_of].T, strict=True)))

        own = offsets(facts.mention.written if facts.mention else None for facts in self._facts)
        last = offsets(last_number_of(facts.mention) if facts.mention else None for facts in self._facts)
        _, starts, ends = self._training.tokens.locate(self.first, self.stop)
        return {trait: its & self._has_number for trait, its in edge_traits(starts, ends, own, last).items()}


def _of_context(facts: Facts) -> Iterator[Fact]:
    yield from (("it is", trait) for trait, flag in CONTEXT_FLAGS.items() if getattr(facts.context, flag))
    if facts.context.section:
        yield "in section", facts.context.section


def _of_form(facts: Facts) -> Iterator[Fact]:
    if facts.mention:
        yield from (("it is", trait) for trait in sorted(number_traits(facts.mention) - _TOO_COMMON))
        if kind := unit_kind(facts.mention.unit):
            yield "unit of", kind


def _of_size(facts: Facts) -> Iterator[Fact]:
    if facts.mention and (size := size_of(facts.mention.written)) is not None:
        yield "sized", _SIZE_BANDS[bisect(_SIZE_CUTS, size)]


def _of_name(facts: Facts) -> Iterator[Fact]:
    if facts.mention:
        heads, phrase = facts.mention.name
        for words in map(READER_WORD.findall, heads):
            if words and words[-1][0].isalpha() and "/" not in words[-2:]:
                yield "named", words[-1]
        yield from (("name has", word) for word in READER_WORD.findall(phrase) if word[0].isalpha())


_CONTEXT = _Aspect(lambda facts: facts.context, _of_context)
_FORM = _Aspect(lambda facts: facts.form(with_edges=False), _of_form)
_SIZE = _Aspect(lambda facts: facts.mention and facts.mention.written.quantity, _of_size)
_NAME = _Aspect(lambda facts: facts.mention and facts.mention.name, _of_name)
_ASPECT_OF = {"in section": _CONTEXT, "sized": _SIZE, "named": _NAME, "not named": _NAME, "name has": _NAME}
