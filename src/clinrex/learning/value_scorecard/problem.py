"""One label's training set as arrays: its candidates, the conditions on them, and which of them compete."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import block_diag, csr_array, hstack, vstack

from clinrex.arrays import Array, ranges
from clinrex.learning.merge import needed
from clinrex.learning.solver import SoftmaxGroups, indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.learning.value_scorecard.index import ConditionIndex, either
from clinrex.learning.value_scorecard.start import Start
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
        self.training, self.candidates, facts = training, start.candidates, start.facts
        self.value_first, value_stop = training.values(label)
        first, stop, right = self.candidates.first, self.candidates.stop, start.right
        self.vetoes = [
            replace(rule, positives=int((its & right).sum()), negatives=int((its & ~right).sum()))
            for rule, its in start.vetoes
        ]
        rows = np.flatnonzero(
            ~np.any([np.zeros(len(first), bool), *(its for _, its in start.vetoes)], axis=0)
        )
        self.bias, self.built_in, self.is_declared = start.bias, start.built_in, start.is_declared
        self.given = [*start.defaults, *start.offered, *(replace(rule, points=0) for rule in self.built_in)]
        self.default_columns = list(range(1, len(start.defaults) + 1))
        self.standing_rules = len(self.vetoes) + len(self.default_columns)
        flags = facts.fires(self.given, rows)
        built_in = np.zeros(len(rows))
        for at, rule in enumerate(self.built_in, len(self.given) - len(self.built_in)):
            built_in += rule.points * flags[:, at]
        least = np.quantile(np.append(built_in[right[rows]], 0), _ODD_VALUES, method="lower") - _HOPELESS
        hopeful = right[rows] | (built_in >= least)
        rows, self.offset = rows[hopeful], built_in[hopeful] / POINTS_PER_LOGIT
        self._fact_index, self._rows = facts, rows
        self.first, self.stop, self.right = first[rows], stop[rows], right[rows]
        given = _with_bias(flags[hopeful])

        self._words = ConditionIndex(training, self.first, self.stop)
        self._facts, subject_fires = facts.columns()
        own = hstack([given, csr_array((len(rows), len(self._facts)))], format="csr")
        own.resize((self._words.fires.shape[0], own.shape[1]))
        of_subjects = block_diag(
            [csr_array((0, given.shape[1])), subject_fires, csr_array((0, self._words.fires.shape[1]))]
        )
        self.fires = csr_array(vstack([hstack([own, self._words.fires]), of_subjects]))
        subjects = indicator(
            np.arange(len(rows)), facts.subject_of[rows], (len(rows), subject_fires.shape[0])
        )
        self.parts = hstack([self._words.parts, subjects], format="csr")
        self.fires, self.parts = _compact(self.fires), _compact(self.parts)
        self.first_learned, self.first_word = given.shape[1], own.shape[1]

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
        return _with_bias(self._fact_index.fires(rules, self._rows))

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


def _with_bias(flags: Array) -> csr_array:
    """After a first column of ones. This is several times as fast as SciPy's own conversion."""
    flags = np.column_stack((np.ones(len(flags), bool), flags))
    columns = np.flatnonzero(flags) % flags.shape[1]
    return csr_array((np.ones(len(columns)), columns, np.append(0, flags.sum(axis=1).cumsum())), flags.shape)


def _compact(matrix: csr_array) -> csr_array:
    """With indices of 32 bits, which all products then have."""
    indices, ends = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return csr_array((matrix.data, indices, ends), matrix.shape)
