"""How many points a value needs."""

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.value_scorecard.problem import Problem
from clinrex.learning.value_scorecard.reduction import Reduced
from clinrex.runtime.choose import POINTS_PER_LOGIT

_MOST_FURTHER = 12
_CREDIT_FOR_OVERLAP = 0.7
"""What a span is worth that has the right number, and the wrong edges."""


def lean_of(problem: Problem, reduced: Reduced) -> int:
    """The fewest points that a value may have, counted from even odds.

    F1 is best a little below them, and further where few labels leave most wordings unseen. It is further
    still where the rules cannot tell a value's extents apart, as these then share its odds.
    """
    if problem.is_declared:  # A declared card has its threshold at even odds, and has seen other wordings.
        return 0
    usual = -round(POINTS_PER_LOGIT * (0.3 + 10 / (len(problem.value_first) + 5)))
    merged, _, softmax, rows = reduced
    points, lowest = problem.points(rows, merged.fires @ merged.weights), usual - _MOST_FURTHER
    reached = np.flatnonzero(points >= lowest)
    best = reached[_winners(problem.first[rows[reached]], problem.stop[rows[reached]], points[reached])]
    if not len(best):
        return usual
    best = best[np.lexsort((problem.first[rows[best]], -points[best]))]
    overlap = (softmax.members.T @ softmax.truth.sum(axis=1)) / np.maximum(softmax.members.sum(axis=0), 1)
    credit = _CREDIT_FOR_OVERLAP * overlap + (1 - _CREDIT_FOR_OVERLAP) * softmax.wanted
    half_f1 = np.cumsum(credit[best]) / (np.arange(1, len(best) + 1) + softmax.wanted.sum())
    cuts = np.flatnonzero(np.diff(points[best], append=lowest - 1))
    return min(usual, int(points[best[cuts[np.argmax(half_f1[cuts])]]]))


def _winners(first: Array, stop: Array, points: Array) -> list[int]:
    """The runs of tokens that `best_spans` would choose. Without their leads, this is ten times as quick."""
    order = np.lexsort((first, first - stop, -points))
    taken, winners = bytearray(stop.max(initial=0)), []
    for at, start, end in zip(order.tolist(), first[order].tolist(), stop[order].tolist(), strict=True):
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            winners.append(at)
    return winners
