"""Fits weights to conditions, so that in each softmax group the right row gets the most."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array

from clinrex.arrays import Array
from clinrex.learning.rounding import snapped

_TOLERANCE = 3e-3
"""Fitting stops when three steps gain less than this share of the loss."""
_MOST_LOG_ODDS = 60


@dataclass(frozen=True)
class SoftmaxGroups:
    """Rows compete in a softmax: the candidates around one number, or the classes of one note.

    `members` has a line for each group and a column for each row. `truth` has the same shape, and gives
    each row's share of being right. With `nothing`, "none of them" competes too, at a score of zero, and has
    the rest. `weights` say how much each group counts. `offset` is a fixed part of each row's score.
    """

    members: csr_array
    truth: csr_array
    weights: Array
    nothing: bool = True
    offset: Array | float = 0.0

    @cached_property
    def wanted(self) -> Array:
        return self.truth.T @ self.weights

    @cached_property
    def _groups_of_row(self) -> csc_array:
        return self.members.T

    def loss(self, scores: Array) -> tuple[float, Array]:
        """The negative log-likelihood, and its slope along each row's score."""
        log_odds, odds, totals = self._odds(scores)
        loss = dot(self.weights, np.log(totals)) - dot(self.wanted, log_odds)
        return loss, odds * (self._groups_of_row @ (self.weights / totals)) - self.wanted

    def _odds(self, scores: Array) -> tuple[Array, Array, Array]:
        """Each row's log odds and odds, and each group's total of those."""
        log_odds = (scores + self.offset).clip(-_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        odds = np.exp(log_odds)
        return log_odds, odds, self.members @ odds + self.nothing

    def curvature(self, scores: Array, fires: csr_array) -> Array:
        """How sharply the loss rises along each column of a matrix of ones and zeros."""
        shares = self.chances(scores) @ fires
        shares.data *= 1 - shares.data
        return snapped(shares.T @ self.weights)

    def hessian(self, scores: Array, fires: csr_array) -> Array:
        """The same along each pair of columns."""
        chances = self.chances(scores)
        return _gram(fires, chances.T @ self.weights) - _gram(chances @ fires, self.weights)

    def softened(self, scores: Array, share: float) -> "SoftmaxGroups":
        """The same groups, with a share of the truth replaced by the chances that these scores give."""
        return replace(self, truth=self.truth * (1 - share) + self.chances(scores) * share)

    def chances(self, scores: Array) -> csr_array:
        """Each row's chance in each group."""
        _, odds, totals = self._odds(scores)
        members = self.members
        chances = odds[members.indices] / np.repeat(totals, np.diff(members.indptr))
        return csr_array((chances, members.indices, members.indptr), shape=members.shape)

    def only(self, groups: Array, rows: Array) -> "SoftmaxGroups":
        members, truth = self.members[groups][:, rows], self.truth[groups][:, rows]
        offset = self.offset[rows] if isinstance(self.offset, np.ndarray) else self.offset
        return SoftmaxGroups(members, truth, self.weights[groups], self.nothing, offset)


@dataclass(frozen=True)
class Penalty:
    """For each condition: the weight it has without evidence, and the squared and absolute costs.

    `ridge` holds a weight near its `prior`, and `lasso` holds it at zero.
    """

    prior: Array
    ridge: Array
    lasso: Array

    def only(self, columns: Array) -> "Penalty":
        return Penalty(self.prior[columns], self.ridge[columns], self.lasso[columns])


def fit(
    factors: tuple[csr_array, ...],
    softmax: SoftmaxGroups,
    penalty: Penalty,
    start: Array | None = None,
    steps: int = 60,
) -> Array:
    """The weights of the conditions. The product of `factors` says which fire on which rows."""
    transposed = [factor.T for factor in factors]

    def objective(weights: Array) -> tuple[float, Array]:
        loss, slope = softmax.loss(scores_of(factors, weights))
        for factor in transposed:
            slope = factor @ slope
        pull = penalty.ridge * (weights - penalty.prior)
        return loss + dot(pull, weights - penalty.prior) / 2, slope + pull

    # Common conditions need smaller steps than rare ones.
    often = softmax.wanted
    for factor in transposed:
        often = factor @ often
    scale = 1 / (penalty.ridge + 0.02 * np.abs(often))
    return snapped(
        _minimise(objective, penalty.lasso, penalty.prior if start is None else start, scale, steps)
    )


def scores_of(factors: tuple[csr_array, ...], weights: Array) -> Array:
    for factor in reversed(factors):
        weights = factor @ weights
    return weights


def indicator(rows: Array, columns: Array, shape: tuple[int, int], dtype: type = float) -> csr_array:
    """A matrix with a 1 at each row and column. Its indices have 32 bits, as scikit-learn asks."""
    where = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.ones(len(rows), dtype), where), shape)


def dot(one: Array, other: Array) -> float:
    """Not through BLAS, whose sums depend on the processor and the number of threads."""
    return float(np.einsum("i,i->", one, other))


def _gram(matrix: csr_array, weights: Array) -> Array:
    """For each pair of columns, the sum of their products, with a weight for each row."""
    weighted = matrix.T.tocsr()
    weighted.data *= weights.take(weighted.indices)
    return (weighted @ matrix).toarray()


def _minimise(
    objective: Callable[[Array], tuple[float, Array]], lasso: Array, at: Array, scale: Array, steps: int
) -> Array:
    """OWL-QN (Andrew and Gao, 2007): L-BFGS that lets weights rest at exactly zero, which SciPy's cannot."""
    value, slope = objective(at)
    value += dot(lasso, np.abs(at))
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=6)
    values = [value]
    for _ in range(steps):
        steepest = np.where(at != 0, slope + lasso * np.sign(at), slope - np.clip(slope, -lasso, lasso))
        free = (at != 0) | (steepest != 0)
        direction = -_inverse_hessian_times(steepest, memory, scale) * free
        signs = np.where(at != 0, np.sign(at), -np.sign(steepest))
        size = 1.0 if memory else 1 / max(np.abs(direction).max(initial=0), 1)
        for _ in range(20):
            trial = at + size * direction
            trial[(trial * signs < 0) & (lasso > 0)] = 0
            new_value, new_slope = objective(trial)
            new_value += dot(lasso, np.abs(trial))
            if new_value <= value + 1e-4 * dot(steepest, trial - at):
                break
            size /= 3
        else:
            break
        moved, bent = trial - at, (new_slope - slope) * free
        if (product := dot(moved, bent)) > 1e-12:
            memory.append((moved, bent, product))
        at, value, slope = trial, new_value, new_slope
        values.append(value)
        if len(values) > 4 and values[-4] - value < _TOLERANCE * abs(value):
            break
    return at


def _inverse_hessian_times(slope: Array, memory: deque[tuple[Array, Array, float]], scale: Array) -> Array:
    result, shares = slope.copy(), []
    for moved, bent, product in reversed(memory):
        shares.append(dot(moved, result) / product)
        result -= shares[-1] * bent
    result *= scale
    if memory:
        _, bent, product = memory[-1]
        result *= product / dot(bent * scale, bent)
    for (moved, bent, product), share in zip(memory, reversed(shares), strict=True):
        result += (share - dot(bent, result) / product) * moved
    return result
