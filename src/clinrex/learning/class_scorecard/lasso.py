"""Picks, from every pair of a pattern and a class, the few that explain the labels."""

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from clinrex.arrays import Array
from clinrex.learning.rounding import snapped
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, indicator

LASSO = 0.4
"""For 500 notes. It grows with their fourth root."""
RIDGE = 0.05
LEAST_HELD = 0.3
"""The ridge on a pattern follows its cost, down to this one. Lower, its points would run away."""
AGAINST = 1.5
"""A rule against a class reads less well than one for a class, so it costs so many times more."""
LEANS = (0.4, 2.0, 4.0)
"""In log odds: the least lean that tells, the one that costs nothing extra, and the most that tells."""
ROUNDS, LEAST_ADDED, LEAST_NEED = 10, 150, 1.1
"""A round adds pairs whose slope is `LEAST_NEED` times their cost: as many as it has, or `LEAST_ADDED`."""


def _softmax(labels: Array, classes: int) -> SoftmaxGroups:
    """The classes of each note compete, in rows side by side."""
    rows = np.arange(len(labels) * classes)
    members = indicator(rows // classes, rows, (len(labels), len(rows)))
    truth = members * (rows % classes == labels[rows // classes])
    return SoftmaxGroups(members, csr_array(truth), np.ones(len(labels)), nothing=False)


def columns_of(fires: csr_array, labels: Array, classes: int) -> csr_array:
    """The biases, then each rule: on its class's row of each note that it fires on."""
    count = fires.shape[1]
    fires = vstack([csr_array(np.ones((classes, count))), fires], "csr")
    rows = fires.indices * classes + np.repeat(np.append(np.arange(classes), labels), np.diff(fires.indptr))
    return csr_array(csc_array((fires.data, rows, fires.indptr), (count * classes, fires.shape[0])))


class Lasso:
    """An adaptive lasso: the less a pattern leans towards a class when taken alone, the more it costs.

    That keeps out `of` and `the`, which would fit the labels as well as a cue does but mean nothing.
    A pair is numbered `pattern * classes + class`. Weights begin with a bias for each class.
    """

    def __init__(
        self, fires: csr_array, cost: Array, labels: Array, classes: int, start_ridge: float
    ) -> None:
        self._fires, self._cost, self._classes, self._start_ridge = fires, cost, classes, start_ridge
        self.softmax = _softmax(labels, classes)
        counts, within = np.bincount(labels, minlength=classes), fires @ np.eye(classes)[labels]
        shares = (counts + 0.5) / (counts + 0.5).sum()
        self._lean = (_log_odds(within, shares) - _log_odds(counts - within, shares)).ravel()
        self._strength = LASSO * (len(labels) / 500) ** 0.25

    def fit(self) -> tuple[Array, Array]:
        """The chosen pairs and their weights. Each round adds the pairs that the slope most calls for."""
        classes, every = self._classes, np.arange(len(self._lean))
        pairs, new, weights, slope = every[:0], every[:0], np.zeros(classes), np.zeros(0)
        for _ in range(ROUNDS):
            pairs, signs = np.append(pairs, new), np.sign(np.append(weights[classes:], -slope[new]))
            columns, start = self.columns(pairs), np.append(weights, np.zeros(len(new)))
            weights = fit((columns,), self.softmax, self.penalty(pairs, signs, RIDGE), start)
            slope = (self._fires @ self.softmax.loss(columns @ weights)[1].reshape(-1, classes)).ravel()
            need = snapped(np.abs(slope) / (self._strength * self._costs(every, -np.sign(slope))))
            need[pairs] = 0
            used = weights[classes:] * signs > 0
            pairs, weights = pairs[used], np.append(weights[:classes], weights[classes:][used])
            # With two classes, a pattern against one would only double the pattern for the other.
            new = np.flatnonzero((need > LEAST_NEED) & ((slope < 0) | (classes > 2)))
            new = new[np.argsort(-need[new], kind="stable")[: max(LEAST_ADDED, len(pairs))]]
            if not len(new):
                break
        return pairs, weights

    def columns(self, pairs: Array) -> csr_array:
        return columns_of(self._fires[pairs // self._classes], pairs % self._classes, self._classes)

    def penalty(self, pairs: Array, signs: Array, ridge: float) -> Penalty:
        cost = np.concatenate((np.zeros(self._classes), self._costs(pairs, signs)))
        return Penalty(
            0 * cost,
            np.where(cost, ridge * np.maximum(cost, LEAST_HELD) ** 2, self._start_ridge),
            self._strength * cost,
        )

    def _costs(self, pairs: Array, signs: Array) -> Array:
        least, usual, most = LEANS
        dearer = usual / np.clip(self._lean[pairs] * signs, least, most)
        return self._cost[pairs // self._classes] * dearer * np.where(signs < 0, AGAINST, 1)


def _log_odds(counts: Array, shares: Array) -> Array:
    """Of each class, as if a few more notes had been seen: enough that one of them is of the rarer side."""
    more = 1 / np.minimum(shares, 1 - shares)
    others = counts.sum(axis=1, keepdims=True) - counts
    return np.log((counts + more * shares) / (others + more * (1 - shares)))
