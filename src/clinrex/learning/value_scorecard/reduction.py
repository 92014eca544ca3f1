"""Weighs every condition on some examples, and distils them into fewer and fewer rules.

The penalties were chosen by cross-validation on the training sets of sixteen public tasks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.merge import Merged, apart, reduce
from clinrex.learning.pruning import pruned, without_twins
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, scores_of
from clinrex.learning.steadiness import steadiness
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
    parts = problem.parts[rows]
    used = np.flatnonzero(np.bincount(parts.indices))
    factors = parts[:, used], problem.fires[used]
    penalty = _penalty(problem, labels.wanted @ factors[0] @ factors[1])
    weights = fit(factors, labels, penalty, steps=40)

    softmax = labels.softened(scores_of(factors, weights), _FROM_THE_MANY)
    penalty = replace(penalty, ridge=penalty.ridge * np.where(penalty.lasso, _DISTILLED_RIDGE, 1))
    columns = np.flatnonzero((np.abs(weights) > _LEAST_WEIGHT) | (penalty.lasso == 0))
    is_a_card = sizes[0] <= LARGEST_CARD
    if is_a_card:
        columns = columns[list(map(problem.is_plain, columns.tolist()))]
    fires, weights, penalty = factors[0] @ factors[1][:, columns], weights[columns], penalty.only(columns)
    if not is_a_card:
        frames, most = problem.frames(columns, by_role=False), sizes[0] - problem.standing_rules
        merged = reduce(fires, softmax, penalty, weights, frames, most, problem.lengths[columns])
        yield Reduced(merged, columns, softmax, rows)
        return

    lasso, steady, least_gain = (
        float(np.interp(labels.wanted.sum(), (0, _MANY_VALUES), bar))
        for bar in (_CARD_LASSO, _STEADY, _LEAST_GAIN)
    )
    weights = fit((fires,), softmax, replace(penalty, lasso=penalty.lasso * lasso), weights, steps=20)
    has_a_word = np.array(list(map(problem.has_a_word, columns.tolist())))
    patients = problem.training.group_at[problem.cores[cores]]
    holds_up = ~has_a_word | (steadiness(labels, patients, fires, weights) >= steady)
    worth = weights**2 * softmax.curvature(fires @ weights, fires)
    kept = _one_of_each_idea(problem, columns, holds_up & (np.abs(weights) > _LEAST_WEIGHT), worth)
    columns, fires, penalty = columns[kept], fires[:, kept], penalty.only(kept)
    penalty = replace(penalty, lasso=0 * penalty.lasso)
    merged = apart(fires, fit((fires,), softmax, penalty, weights[kept], steps=15), penalty)
    frames, lengths = problem.frames(columns, by_role=True), problem.lengths[columns]
    merged = without_twins(merged, softmax, frames < 0)
    free = [size - problem.standing_rules for size in sizes]
    for smaller in pruned(merged, softmax, frames, free, lengths, least_gain):
        yield Reduced(smaller, columns, softmax, rows)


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


def _one_of_each_idea(problem: Problem, columns: Array, holds_up: Array, worth: Array) -> Array:
    """The positions of the defaults, and of the conditions that hold up and restate no worthier one."""
    worth = np.where(np.isin(columns, [0, *problem.default_columns]), np.inf, np.where(holds_up, worth, -1))
    worthiest_last = [at for at in np.argsort(worth, kind="stable").tolist() if worth[at] >= 0]
    kept = {problem.idea(int(columns[at])): at for at in worthiest_last}.values()
    return np.sort(sorted(kept, key=worth.__getitem__)[-_MOST_TO_PRUNE:])
