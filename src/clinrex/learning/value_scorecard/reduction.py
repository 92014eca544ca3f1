"""Weighs every condition on some examples, and distils them into fewer and fewer rules.

The penalties were chosen by cross-validation on the training sets of sixteen public tasks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clinrex.arrays import Array
from clinrex.learning.merge import Merged, apart, reduce
from clinrex.learning.pruning import pruned, without_twins
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, scores_of
from clinrex.learning.steadiness import steadiness, worthiest
from clinrex.learning.value_scorecard.problem import Problem
from clinrex.runtime.choose import POINTS_PER_LOGIT

LARGEST_CARD = 40
"""With more rules than this, a model is no card, and accuracy alone counts."""

_RIDGE, _LASSO = 0.8, 0.12
_GIVEN_RIDGE, _GIVEN_LASSO = 0.35, 0.012
_FIRMNESS = 6.0
"""How much more tightly a declared rule holds its points than a default does."""
_FROM_THE_MANY = 0.9
"""The few rules learn mostly from the many conditions, which pass on less noise than the labels do."""
_DISTILLED_RIDGE = 0.3
"""So they need less holding back, by this factor."""
_LEAST_WEIGHT = 0.02
_GUARD = 1.6
"""Further points against, for a rule that never fired on a value. They grow with the log of the values."""
_MANY_VALUES = 100
"""The bars for a place on a card rise with the number of values, up to here. Each has its two ends."""
_CARD_LASSO, _LEAST_GAIN = (0.7, 2.5), (0.0, 0.5)
_STEADY = (1.1, 2.0)
"""A t statistic: from 6 in 7 samples of patients to 49 in 50 must ask for a word."""
_MOST_TO_PRUNE = 160


class Reduced(NamedTuple):
    """Rules, the problem's columns that their members are numbered by, and what they were fitted to."""

    merged: Merged
    columns: Array
    softmax: SoftmaxGroups
    rows: Array


def reductions(problem: Problem, examples: Array, sizes: Sequence[int]) -> Iterator[Reduced]:
    """Rules that are fitted to some of the examples, at each of these falling sizes."""
    rows, cores, labels = problem.part(examples)
    is_a_card = sizes[0] <= LARGEST_CARD
    many = _weighed(problem, rows, labels, plain_only=is_a_card)
    softmax, free = many.softmax, [size - problem.standing_rules for size in sizes]
    if not is_a_card:
        frames, lengths = problem.frames(many.columns, by_role=False), problem.lengths[many.columns]
        merged = reduce(many.fires_at(), softmax, many.penalty, many.weights, frames, free[0], lengths)
        yield Reduced(merged, many.columns, softmax, rows)
        return

    lasso, steady, least_gain = (
        float(np.interp(labels.wanted.sum(), (0, _MANY_VALUES), bar))
        for bar in (_CARD_LASSO, _STEADY, _LEAST_GAIN)
    )
    few = _fit_for_a_card(problem, many, labels, cores, lasso, steady)
    fires, penalty = few.fires_at(), replace(few.penalty, lasso=0 * few.weights)
    frames, lengths = problem.frames(few.columns, by_role=True), problem.lengths[few.columns]
    merged = apart(fires, fit((fires,), softmax, penalty, few.weights, steps=15), penalty)
    merged = without_twins(merged, softmax, frames < 0)
    for smaller in pruned(merged, softmax, frames, free, lengths, least_gain):
        yield Reduced(smaller, few.columns, softmax, rows)


class _Weighed(NamedTuple):
    """Some of the problem's columns, and the softened labels that fewer rules are to learn from them."""

    columns: Array
    parts: csr_array
    fires: csr_array
    weights: Array
    penalty: Penalty
    softmax: SoftmaxGroups

    def only(self, kept: Array) -> "_Weighed":
        columns, fires, weights = self.columns[kept], self.fires[:, kept], self.weights[kept]
        return _Weighed(columns, self.parts, fires, weights, self.penalty.only(kept), self.softmax)

    def fires_at(self, positions: Array | slice = slice(None)) -> csr_array:
        """Where some of the columns fire. This takes much more room than its two factors do."""
        return self.parts @ self.fires[:, positions]


def _weighed(problem: Problem, rows: Array, labels: SoftmaxGroups, plain_only: bool) -> _Weighed:
    """Fits every condition, and keeps those that count."""
    parts = problem.parts[rows]
    used = np.flatnonzero(np.bincount(parts.indices))
    factors = parts[:, used], problem.fires[used]
    penalty = _penalty(problem, labels.wanted @ factors[0] @ factors[1])
    weights = fit(factors, labels, penalty, steps=40)

    softmax = labels.softened(scores_of(factors, weights), _FROM_THE_MANY)
    penalty = replace(penalty, ridge=penalty.ridge * np.where(penalty.lasso, _DISTILLED_RIDGE, 1))
    columns = np.flatnonzero((np.abs(weights) > _LEAST_WEIGHT) | (penalty.lasso == 0))
    if plain_only:
        columns = columns[list(map(problem.is_plain, columns.tolist()))]
    return _Weighed(np.arange(len(weights)), *factors, weights, penalty, softmax).only(columns)


def _fit_for_a_card(
    problem: Problem, many: _Weighed, labels: SoftmaxGroups, cores: Array, lasso: float, steady: float
) -> _Weighed:
    """The conditions that outlast a `lasso` so many times stronger, with words only if they are `steady`.

    The bias and the defaults always stay.
    """
    factors, softmax = (many.parts, many.fires), many.softmax
    penalty = replace(many.penalty, lasso=many.penalty.lasso * lasso)
    weights = fit(factors, softmax, penalty, many.weights, steps=20)
    scores, holds_up = scores_of(factors, weights), np.abs(weights) > _LEAST_WEIGHT
    words = np.flatnonzero(holds_up & list(map(problem.has_a_word, many.columns.tolist())))
    patients = problem.training.group_at[problem.cores[cores]]
    holds_up[words] = steadiness(labels, patients, scores, many.fires_at(words), weights[words]) >= steady
    worth = np.full(len(weights), -1.0)
    worth[holds_up] = weights[holds_up] ** 2 * softmax.curvature(scores, many.fires_at(holds_up))
    worth[np.isin(many.columns, [0, *problem.default_columns])] = np.inf
    kept = worthiest(lambda at: problem.idea(int(many.columns[at])), worth)
    return many._replace(weights=weights).only(np.sort(kept[-_MOST_TO_PRUNE:]))


def _penalty(problem: Problem, positives: Array) -> Penalty:
    """Common conditions overlap most, so each is held more tightly, as dropout would hold it."""
    common, prior, columns = 1 + positives / 5, np.zeros(len(positives)), np.arange(len(positives))
    prior[: problem.first_learned] = [problem.bias, *(rule.points for rule in problem.given)]
    is_learned = columns >= problem.first_learned
    ridge = np.where(is_learned, _RIDGE * common**0.7, _GIVEN_RIDGE * common**0.4)
    # With keywords the bias is held low, so that a number needs something in its favour, not just no veto.
    ridge[0] = 3 * ridge[0] if problem.training.keywords else 0.3 * _GIVEN_RIDGE
    if problem.is_declared:
        ridge[[0, *problem.default_columns]] *= _FIRMNESS
    # The more values there are, the more it means that a rule never fired on one.
    is_against = (prior < 0) & (not problem.is_declared)
    is_against[problem.first_learned - len(problem.built_in) : problem.first_learned] = [
        rule.points < 0 for rule in problem.built_in
    ]
    prior[is_against & (positives == 0)] -= _GUARD * np.log1p(positives[0] / 20)
    lasso = np.where(is_learned, _LASSO, _GIVEN_LASSO) * common**0.5
    lasso[[0, *problem.default_columns]] = 0
    return Penalty(prior / POINTS_PER_LOGIT, ridge, lasso)
