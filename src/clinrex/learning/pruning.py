"""Cuts rules down to a card, knowing which of them can stand in for each other.

This is Optimal Brain Surgeon (Hassibi and Stork, 1993). A rule costs only what the others cannot make up for,
so of two that say the same thing, one goes at no cost.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.merge import Merged, refit
from clinrex.learning.rounding import snapped
from clinrex.learning.solver import SoftmaxGroups, fit

_MOST_WORDS = 6
"""In one rule."""
_FREE_JOIN = 0.3
"""Rules are joined, though there is room for both, where that costs this share of the least gain."""
_TWINS = 0.95
"""The correlation above which two rules say the same."""
_SHARE_BEFORE_A_REFIT = 0.4


def pruned(
    merged: Merged,
    softmax: SoftmaxGroups,
    frames: Array,
    sizes: Iterable[int],
    lengths: Array,
    least_gain: float,
) -> Iterator[Merged]:
    """For each of these falling sizes, the rules once they are dropped and joined as `merge.reduce` does.

    A rule that lowers the loss by less than `least_gain` goes, even where there is room or another to join.
    """
    hessian, spread = _curvatures(merged, softmax)
    for most in sizes:
        while True:
            frame_of, words = merged.frames(frames), merged.lengths(lengths)
            clusters = _cheapest_cuts(merged.weights, spread, frame_of, words, max(most, 0), least_gain)
            if len(clusters) == len(merged.members):
                break
            merged = refit(merged, clusters, np.diag(hessian), softmax)
            hessian, spread = _curvatures(merged, softmax)
        yield merged


def without_twins(merged: Merged, softmax: SoftmaxGroups, spared: Array) -> Merged:
    """Of rules that fire in nearly the same places, only the first, with more freedom for each twin.

    Their penalties would keep them all, each with a share of the points. Those that are `spared` stay.
    """
    hessian = softmax.hessian(merged.fires @ merged.weights, merged.fires)
    scale = np.sqrt(np.maximum(np.diag(hessian), 1e-12))
    alike = (hessian / np.outer(scale, scale) > _TWINS) & ~spared
    weights, freedom, kept = merged.weights.copy(), 1 / merged.penalty.ridge, np.ones(len(scale), bool)
    for at in range(len(scale)):
        if kept[at]:
            twins = at + 1 + np.flatnonzero((alike[at] & kept)[at + 1 :])
            weights[at] += weights[twins].sum()
            freedom[at] *= (1 + len(twins)) ** 0.5
            kept[twins] = False
    fires, penalty = merged.fires[:, kept], replace(merged.penalty, ridge=1 / freedom).only(kept)
    members = list(compress(merged.members, kept))
    return Merged(members, fit((fires,), softmax, penalty, weights[kept], steps=10), fires, penalty)


def _curvatures(merged: Merged, softmax: SoftmaxGroups) -> tuple[Array, Array]:
    """The Hessian of the penalised loss, and its inverse."""
    hessian = softmax.hessian(merged.fires @ merged.weights, merged.fires) + np.diag(merged.penalty.ridge)
    return hessian, _inverse(hessian)


def _cheapest_cuts(
    weights: Array, spread: Array, frames: Array, sizes: Array, most: int, least_gain: float
) -> list[list[int]]:
    """The rules that are left after some cuts, each as the old rules that it joins.

    `spread` is the inverse Hessian. Each cut is a constraint, which moves the other weights and narrows it.
    Of two rules that cost the same to drop, the later goes.
    """
    clusters, left = {at: [at] for at in range(len(weights))}, frames >= 0
    one, other = np.nonzero(np.triu((frames[:, None] == frames) & left, 1))
    for _ in range(1 + int(_SHARE_BEFORE_A_REFIT * left.sum()) if left.any() else 0):
        own = np.diag(spread)
        drops = np.where(left, snapped(weights**2 / np.maximum(2 * own, 1e-12)), np.inf)
        apart = 2 * (own[one] + own[other] - 2 * spread[one, other])
        may_join = left[one] & left[other] & (sizes[one] + sizes[other] <= _MOST_WORDS)
        may_join &= weights[one] * weights[other] > 0
        costs = (weights[one] - weights[other]) ** 2 / np.maximum(apart, 1e-12)
        joins = np.append(np.where(may_join, snapped(costs), np.inf), np.inf)
        drop, join = len(drops) - 1 - int(np.argmin(drops[::-1])), int(np.argmin(joins))
        has_room = left.sum() <= most
        if drops[drop] < least_gain or (not has_room and drops[drop] <= joins[join]):
            gone, gap, along, variance = drop, weights[drop], spread[drop], own[drop]
        elif joins[join] < _FREE_JOIN * least_gain or not has_room:
            kept, gone = one[join], other[join]
            gap, along, variance = weights[gone] - weights[kept], spread[gone] - spread[kept], apart[join] / 2
            clusters[kept] += clusters[gone]
            sizes[kept] += sizes[gone]
        else:
            break
        weights, spread = weights - along * gap / variance, spread - np.outer(along, along) / variance
        left[gone] = False
        del clusters[gone]
    return list(clusters.values())


def _inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, by sweeps. LAPACK's would depend on the processor."""
    swept = matrix.copy()
    for at in range(len(swept)):
        pivot, column = swept[at, at], swept[at].copy()
        swept -= np.outer(column, column / pivot)
        swept[at] = swept[:, at] = column / pivot
        swept[at, at] = -1 / pivot
    return -swept
