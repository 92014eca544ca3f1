"""What the reader says of each candidate in a training set, as conditions that a rule could test."""

from bisect import bisect
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
from scipy.sparse import csr_array

from clinrex.arrays import Array
from clinrex.learning.privacy import public_words, support
from clinrex.learning.solver import indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.matching.compiling import fact_tests
from clinrex.matching.spans import Matcher
from clinrex.reader.context import Context
from clinrex.reader.facts import (
    CONTEXT_FLAGS,
    SPAN_EDGES,
    Facts,
    FactTest,
    edge_traits,
    last_number_of,
    number_traits,
    unit_kind,
)
from clinrex.reader.kinds import MEASUREMENT
from clinrex.reader.leads import Name
from clinrex.reader.mentions import Mention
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
_BY_NAME_AND_UNIT = ("named", "not named", "name has", "unit of", "unit not of")
_OFFSETS = ("start", "first", "last", "unit_end", "end")
_offsets_of, _NO_OFFSETS = attrgetter(*_OFFSETS), (0,) * len(_OFFSETS)

Fact = tuple[FactPlace, str | Range]


class FactIndex:
    """Candidates on one number share all facts but their edges, so those are kept once, for each subject.

    A subject is a number or, for a candidate that has none, its first word.
    """

    def __init__(self, training: ValueExamples, first: Array, stop: Array) -> None:
        numbers, self._training = training.numbers, training
        self._first, self._stop = first, stop
        which = numbers.stop.searchsorted(first, side="right")
        has_number = np.append(numbers.first, len(training.tokens))[which] < stop
        subjects, chosen, self.subject_of = np.unique(
            np.where(has_number, which, -first), return_index=True, return_inverse=True
        )
        examples, starts, ends = training.tokens.locate(first, stop)
        self._groups = training.groups[examples[chosen]]
        self._mentions = [numbers.mentions[at] if at >= 0 else None for at in subjects.tolist()]
        readers = map(training.reader, examples[chosen].tolist())
        self._facts = list(map(Facts, readers, starts[chosen].tolist(), ends[chosen].tolist()))
        for facts, mention in zip(self._facts, self._mentions, strict=True):
            facts.mention = mention
        self._edges = self._edges_of(starts, ends, has_number)
        self._numbers, self._said = self._tabulated()
        self._holding: dict[FactTest, Array] = {}

    def having(self, fact: Fact) -> Array:
        """Which candidates a fact holds for."""
        if fact[0] == "it is" and fact[1] in SPAN_EDGES:
            return self._edges[str(fact[1])]
        flags = np.zeros(len(self._facts), bool)
        if (at := self._numbers.get(fact)) is not None:
            flags[self._said.indices[slice(*self._said.indptr[at : at + 2])]] = True
        return flags[self.subject_of]

    def allowing(self, rule: Rule) -> Array:
        """Which candidates a rule's conditions on facts hold for."""
        flags = np.ones(len(self.subject_of), bool)
        for test in fact_tests(rule):
            if test not in self._holding:
                self._holding[test] = self._holds(*test)
            flags &= self._holding[test]
        return flags

    def fires(self, rules: Sequence[Rule], rows: Array | slice = slice(None)) -> Array:
        """For each of these candidates, which of the rules fire on it."""
        matcher = Matcher((), [replace(rule, id=at) for at, rule in enumerate(rules)])
        flags = matcher.flags(matcher.fired(self._training.tokens, self._first[rows], self._stop[rows])) > 0
        for at, rule in enumerate(rules):
            if rule.on_facts:
                flags[:, at] &= self.allowing(rule)[rows]
        return flags

    def columns(self) -> tuple[list[Condition], csr_array]:
        """The facts that enough patients share, and for each subject, which of them it has."""
        facts, (columns, rows) = list(self._numbers), self._said.nonzero()
        least = [self._least_support(*fact) for fact in facts]
        kept = np.flatnonzero(support(columns, self._groups[rows], len(facts)) >= least)
        return [self._condition(*facts[at]) for at in kept.tolist()], self._said[kept].T.tocsr()

    def _holds(self, place: str, wanted: str | tuple[str, ...]) -> Array:
        if place == "it is" and _TOO_COMMON.isdisjoint(wanted):
            return np.any([self.having(("it is", each)) for each in wanted], axis=0)
        if place not in _BY_NAME_AND_UNIT:
            return np.array([facts.holds(place, wanted) for facts in self._facts], bool)[self.subject_of]
        typical, which = self._by_name_and_unit
        return np.array([facts.holds(place, wanted) for facts in typical], bool)[which]

    @cached_property
    def _by_name_and_unit(self) -> tuple[list[Facts], Array]:
        """A subject for each pair of a name and a unit, and which of those each candidate has."""
        first: dict[Hashable, int] = {}
        alike = [first.setdefault(its and (its.name, its.unit), at) for at, its in enumerate(self._mentions)]
        typical, which = np.unique(np.array(alike, np.intp), return_inverse=True)
        return [self._facts[at] for at in typical.tolist()], which[self.subject_of]

    def _tabulated(self) -> tuple[dict[Fact, int], csr_array]:
        """A number for each fact that is said, and a row for each with the subjects that it is said of."""
        numbers: dict[Fact, int] = {}
        known: dict[Hashable, list[int]] = {}
        soft = self._training.words.folded(*_SOFT_LISTS)

        def numbered(key: Hashable, facts: Iterable[Fact]) -> list[int]:
            """Many subjects share a key, so its `facts` are worked out only for the first."""
            if key not in known:
                known[key] = [numbers.setdefault(fact, len(numbers)) for fact in dict.fromkeys(facts)]
            return known[key]

        said = []
        for facts, mention in zip(self._facts, self._mentions, strict=True):
            its = numbered(facts.context, _of_context(facts.context))
            if mention:
                size = size_of(mention.written)
                band = None if size is None else bisect(_SIZE_CUTS, size)
                its = its + numbered((facts.form(with_edges=False), band), _of_form(mention, band))
                its += numbered(mention.name, _of_name(mention.name, soft))
            said.append(its)
        subjects = np.repeat(np.arange(len(said)), list(map(len, said)))
        return numbers, indicator(np.fromiter(chain(*said), np.intp), subjects, (len(numbers), len(said)))

    def _least_support(self, place: FactPlace, said: str | Range) -> int:
        is_private = place in ("named", "name has") and said not in public_words()
        return max(self._training.min_support * is_private, 2)

    def _condition(self, place: FactPlace, said: str | Range) -> Condition:
        if isinstance(said, Range):
            return Condition(place, said)
        spelt = self._training.spelling(said) if place in ("named", "name has") else said
        return Condition(place, literal(spelt))

    def _edges_of(self, starts: Array, ends: Array, has_number: Array) -> dict[str, Array]:
        def offsets(numbers: Iterable[Written | None]) -> SimpleNamespace:
            cells = chain.from_iterable(_offsets_of(each) if each else _NO_OFFSETS for each in numbers)
            table = np.fromiter(cells, np.intp).reshape(-1, len(_OFFSETS))
            return SimpleNamespace(**dict(zip(_OFFSETS, table[self.subject_of].T, strict=True)))

        own = offsets(mention and mention.written for mention in self._mentions)
        last = offsets(mention and last_number_of(mention) for mention in self._mentions)
        return {trait: holds & has_number for trait, holds in edge_traits(starts, ends, own, last).items()}


def _of_context(context: Context) -> Iterator[Fact]:
    yield from (("it is", trait) for trait, flag in CONTEXT_FLAGS.items() if getattr(context, flag))
    if context.section:
        yield "in section", context.section


def _of_form(mention: Mention, band: int | None) -> Iterator[Fact]:
    yield from (("it is", trait) for trait in sorted(number_traits(mention) - _TOO_COMMON))
    if kind := unit_kind(mention.unit):
        yield "unit of", kind
    if band is not None:
        yield "sized", _SIZE_BANDS[band]


def _of_name(name: Name, soft: Container[str]) -> Iterator[Fact]:
    heads = [READER_WORD.findall(head) for head in name.heads]
    names: dict[FactPlace, list[str]] = {
        "named": [words[-1] for words in heads if words and "/" not in words[-2:]],
        "name has": READER_WORD.findall(name.phrase),
    }
    for place, words in names.items():
        yield from ((place, word) for word in words if word[0].isalpha() and word not in soft)
