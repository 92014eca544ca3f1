"""One label's training set as arrays: its candidates, the conditions on them, and which of them compete."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_array, csr_array, hstack

from clinrex.arrays import Array, ranges
from clinrex.learning.merge import needed
from clinrex.learning.solver import SoftmaxGroups, indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.learning.value_scorecard.fact_index import FactIndex
from clinrex.learning.value_scorecard.index import ConditionIndex, either
from clinrex.learning.value_scorecard.start import Start
from clinrex.matching.compiling import fact_tests
from clinrex.reader.facts import asks_for_context
from clinrex.rules.readable import readable
from clinrex.rules.rule import Condition, Rule
from clinrex.runtime.choose import POINTS_PER_LOGIT

_HOPELESS, _ODD_VALUES = 10, 0.03
"""A candidate has no hope if the built-in rules put it so many points below all but this share of values."""


class Problem:
    """The columns of `parts @ fires` are the bias, the `given` rules, the reader's facts, and then the words.

    Candidates that a standing default rules out are no rows at all. Those defaults are the `vetoes`.
    Nor are those that the built-in rules leave no hope. `offset` has what these give each row, in log odds.
    """

    def __init__(self, training: ValueExamples, label: str, start: Start) -> None:
        self.training, self.candidates = training, start.candidates
        self.value_first, value_stop = training.values(label)
        self.bias, self.built_in, self.is_declared = start.bias, start.built_in, start.is_declared
        self.given = [*start.defaults, *start.offered, *(replace(rule, points=0) for rule in self.built_in)]
        self.default_columns = list(range(1, len(start.defaults) + 1))
        self.standing_rules = len(start.vetoes) + len(self.default_columns)

        left = _left_standing(start)
        self._fact_index, self._rows, self.right, self.vetoes = left.facts, left.rows, left.right, left.vetoes
        self.first, self.stop = self._fact_index.first[self._rows], self._fact_index.stop[self._rows]
        self.offset = _points_of(self.built_in, left.built_in) / POINTS_PER_LOGIT
        self._given_flags = np.hstack(
            (self._fact_index.fires([*start.defaults, *start.offered], self._rows), left.built_in)
        )
        given = _with_bias(self._given_flags)
        self._words = ConditionIndex(training, self.first, self.stop)
        self._facts, facts = self._fact_index.columns()
        self.first_learned, self.first_word = given.shape[1], given.shape[1] + facts.shape[1]
        self.fires = _stacked(given, facts, self._words.fires)
        rows = np.arange(len(self._rows))
        subjects = indicator(rows, self._fact_index.subject_of[self._rows], (len(rows), facts.shape[0]))
        self.parts = hstack([self._words.parts, subjects], format="csr")

        self.cores = np.flatnonzero(self.candidates.is_core)
        in_values = ranges(self.value_first, value_stop - self.value_first)
        self.softmax = replace(self._softmax(in_values), offset=self.offset)

    @cached_property
    def lengths(self) -> Array:
        """How many words each column's condition has."""
        return np.append(np.ones(self.first_word, np.intp), self._words.lengths)

    def part(self, examples: Array) -> tuple[Array, Array, SoftmaxGroups]:
        """The rows, the positions among the cores, and the labels of the examples that are flagged."""
        example_at = self.training.example_at
        rows, cores = (np.flatnonzero(examples[example_at[at]]) for at in (self.first, self.cores))
        return rows, cores, self.softmax.only(cores, rows)

    def fires_of(self, rules: Sequence[Rule]) -> csr_array:
        """Where any rules fire, after a column for the bias."""
        known = dict(zip((rule.conditions for rule in self.given), self._given_flags.T, strict=True))
        new = [rule for rule in rules if rule.conditions not in known]
        known |= zip(
            (rule.conditions for rule in new), self._fact_index.fires(new, self._rows).T, strict=True
        )
        flags = np.array([known[rule.conditions] for rule in rules], bool).reshape(
            len(rules), len(self._rows)
        )
        return _with_bias(flags.T).astype(float)

    def points(self, rows: Array, scores: Array) -> Array:
        """From log odds, with what the built-in rules give."""
        return np.round((scores + self.offset[rows]) * POINTS_PER_LOGIT).astype(int)

    def frames(self, columns: Array, by_role: bool) -> Array:
        """A number for each column, shared by those that may be joined into one rule. The bias and the
        defaults have -1, and are never dropped.

        `by_role` joins only words that play one role, such as names or units.
        """
        numbers: dict[Hashable, int] = dict.fromkeys([0, *self.default_columns], -1)
        return np.array(
            [numbers.setdefault(self._frame(at, by_role), len(numbers)) for at in columns.tolist()]
        )

    def idea(self, column: int) -> Hashable:
        """The same for conditions that differ only in how far a word may stand."""
        if column in self.default_columns:
            return column
        if column >= self.first_word:
            return self._words.idea(column - self.first_word)
        conditions = self.conditions_of([column]) if column else ()
        if column >= self.first_learned and conditions[0].place in ("named", "name has"):
            return "preceded by", readable(conditions[0].pattern)
        is_by_a_keyword = (
            len(conditions) == 1
            and conditions[0].place.endswith(" by")
            and "{keyword}" in readable(conditions[0].pattern)
        )
        return (conditions[0].place, "{keyword}") if is_by_a_keyword else column

    def has_a_word(self, column: int) -> bool:
        """Whether a column's condition has a word from the training notes."""
        if column >= self.first_word:
            return self._words.has_a_word(column - self.first_word)
        if column < self.first_learned:
            return False
        return self._facts[column - self.first_learned].place in ("named", "name has", "in section")

    def is_plain(self, column: int) -> bool:
        """Whether a clinician can take a column's condition in at a glance."""
        return column < self.first_word or self._words.is_plain(column - self.first_word)

    def conditions(self, columns: Array, rules: list[list[int]]) -> list[tuple[Condition, ...]]:
        """What each rule tests, given its options as positions in `columns`."""
        fires = (self.parts @ self.fires[:, columns]).T.tocsr()
        return [self.conditions_of(columns[options].tolist()) for options in needed(fires, rules)]

    def conditions_of(self, columns: Sequence[int]) -> tuple[Condition, ...]:
        """The conditions of the rule that fires where any of these columns, all of one frame, does."""
        if columns[0] < self.first_learned:
            return self.given[columns[0] - 1].conditions
        if columns[0] >= self.first_word:
            return self._words.conditions(np.array(columns) - self.first_word)
        facts = [self._facts[column - self.first_learned] for column in columns]
        return (Condition(facts[0].place, either([fact.pattern for fact in facts])),)

    def _frame(self, column: int, by_role: bool) -> Hashable:
        if column >= self.first_word:
            return self._words.frame(column - self.first_word, by_role)
        place = self._facts[column - self.first_learned].place if column >= self.first_learned else None
        return column if place is None or (by_role and place == "it is") else place

    def _softmax(self, in_values: Array) -> SoftmaxGroups:
        """Each core is a softmax group of the candidates that hold it."""
        low, high = self.cores.searchsorted(self.first), self.cores.searchsorted(self.stop)
        where = ranges(low, high - low), np.repeat(np.arange(len(low)), high - low)
        members = indicator(*where, (len(self.cores), len(low)))
        truth = csr_array(members * self.right)
        truth.eliminate_zeros()
        winners = np.diff(truth.indptr)
        truth.data /= np.repeat(winners, winners)
        # A value counts once, however many cores it has. One that is no candidate teaches nothing.
        weights = np.where(
            winners > 0, truth @ (1 / np.maximum(high - low, 1)), ~np.isin(self.cores, in_values)
        )
        return SoftmaxGroups(members, truth, weights)


class _Standing(NamedTuple):
    """An index of the hopeful candidates, and its `rows` that none of the `vetoes` rules out.

    For each row, `built_in` says which of those rules fire.
    """

    facts: FactIndex
    rows: Array
    right: Array
    vetoes: list[Rule]
    built_in: Array


def _left_standing(start: Start) -> _Standing:
    """Contexts are slow to read, so vetoes on them come last, and count only the candidates that are left."""
    counted = {}

    def passing(facts: FactIndex, right: Array, on_context: bool) -> Array:
        vetoes = [rule for rule in start.vetoes if asks_for_context(fact_tests(rule)) == on_context]
        flags = facts.fires(vetoes)
        for rule, its in zip(vetoes, flags.T, strict=True):
            counted[rule] = replace(rule, positives=int(its[right].sum()), negatives=int(its[~right].sum()))
        return np.flatnonzero(~flags.any(axis=1))

    rows = passing(start.facts, start.right, on_context=False)
    flags, right = start.facts.fires(start.built_in, rows), start.right[rows]
    points = _points_of(start.built_in, flags)
    least = np.quantile(np.append(points[right], 0), _ODD_VALUES, method="lower") - _HOPELESS
    hopeful = right | (points >= least)
    facts, flags, right = start.facts.only(rows[hopeful]), flags[hopeful], right[hopeful]
    rows = passing(facts, right, on_context=True)
    return _Standing(facts, rows, right[rows], [counted[rule] for rule in start.vetoes], flags[rows])


def _points_of(rules: Sequence[Rule], flags: Array) -> Array:
    return np.einsum("cr,r->c", flags, np.array([rule.points for rule in rules], int))


def _with_bias(flags: Array) -> csr_array:
    """After a first column of ones. This is several times as fast as SciPy's own conversion."""
    flags = np.column_stack((np.ones(len(flags), bool), flags))
    columns, ends = np.flatnonzero(flags) % flags.shape[1], np.append(0, flags.sum(axis=1).cumsum())
    return csr_array(
        (np.ones(len(columns), bool), columns.astype(np.int32), ends.astype(np.int32)), flags.shape
    )


def _stacked(given: csr_array, facts: csr_array, words: csr_array) -> csr_array:
    """The words' parts, of which the candidates themselves are the first, and below them the subjects.

    The blocks hold true and false until they are joined, as this is the largest matrix in training.
    """

    def blank(above: csr_array, beside: csr_array) -> csr_array:
        return csr_array((beside.shape[0], above.shape[1]), dtype=bool)

    given.resize((words.shape[0], given.shape[1]))
    blocks = [[given, blank(facts, words), words], [blank(given, facts), facts, blank(words, facts)]]
    fires = block_array(blocks, format="csr")
    return csr_array((fires.data.astype(float), fires.indices, fires.indptr), fires.shape)
