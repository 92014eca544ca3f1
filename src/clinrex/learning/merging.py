"""From thousands of weighted conditions to a few rules with whole points."""

import heapq
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from clinrex.learning.fitting import Contests, Penalty, fit
from clinrex.rules.scan import Array

POINTS_PER_LOGIT = 4

_LONGEST = 12
"""The most words in one rule."""
_LEAST_GAIN = 0.02
"""A rule that lowers the loss by less is joined or dropped even where there is room for it."""


@dataclass(frozen=True)
class Merged:
    """Each rule is some conditions, any of which makes it fire. `fires` has a column for each rule."""

    members: list[list[int]]
    weights: Array
    fires: csr_array
    penalty: Penalty

    def fires_in(self, fires: csr_array) -> csr_array:
        """Where the rules fire on other rows, given where the conditions do."""
        return _either(fires, _joining(self.members, fires.shape[1]))


def reduce(
    fires: csr_array,
    contests: Contests,
    penalty: Penalty,
    weights: Array,
    frames: Array,
    most: int,
    lengths: Array | None = None,
) -> Merged:
    """Join and drop conditions, cheapest first and refitting as it goes, until at most `most` rules are left.

    Only conditions with the same frame are joined. Those with a negative frame, such as a bias, are kept
    as they are and not counted. `lengths` are the conditions' sizes in words, if not 1.
    """
    lengths = np.ones(len(weights), np.intp) if lengths is None else lengths
    merged = Merged([[column] for column in range(len(weights))], weights, fires, penalty)
    while True:
        frame_of = frames[[members[0] for members in merged.members]]
        count = int((frame_of >= 0).sum())
        target = int(count * 0.45) if count * 0.45 > most else most
        stiffness = contests.curvature(merged.fires @ merged.weights, merged.fires) + merged.penalty.ridge
        sizes = [int(lengths[members].sum()) for members in merged.members]
        merged = _refit(
            merged, _join(merged.weights, stiffness, frame_of, sizes, target), stiffness, contests
        )
        if target == most:
            return merged


def needed(fires: csr_array) -> list[int]:
    """Of a rule's options, one a row, those that fire anywhere that no commoner one does. Commonest first."""
    places = [set(fires.indices[begin:end].tolist()) for begin, end in pairwise(fires.indptr)]
    order = sorted(range(len(places)), key=lambda at: -len(places[at]))
    return [
        at for nth, at in enumerate(order) if not any(places[at] <= places[other] for other in order[:nth])
    ]


def whole_points(fires: csr_array, contests: Contests, penalty: Penalty, weights: Array) -> Array:
    """Round weights to points, then refit the first, a bias, to make up for the rounding."""
    rounded = np.round(weights * POINTS_PER_LOGIT) / POINTS_PER_LOGIT
    held = Penalty(rounded, np.append(penalty.ridge[0], np.full(len(weights) - 1, 1e6)), 0 * weights)
    return np.round(fit((fires,), contests, held, steps=8) * POINTS_PER_LOGIT).astype(int)


def _join(weights: Array, stiffness: Array, frames: Array, sizes: list[int], target: int) -> list[list[int]]:
    """Ward's clustering of each frame's weights, in which dropping a rule is joining it to zero."""
    weight, stiff = weights.tolist(), stiffness.tolist()
    clusters = {at: [at] for at in range(len(weight))}
    order = [at for at in np.lexsort((weights, frames)).tolist() if frames[at] >= 0]
    versions = [0] * len(weight)
    heap: list[tuple[float, int, int, int, int]] = []
    by_frame: dict[tuple[int, bool], set[int]] = {}

    def offer(at: int) -> None:
        heapq.heappush(heap, (stiff[at] * weight[at] ** 2 / 2, at, at, versions[at], versions[at]))
        peers = by_frame.setdefault((frames[at], weight[at] > 0), set())
        fitting = [other for other in peers if other != at and sizes[other] + sizes[at] <= _LONGEST]
        for other in heapq.nsmallest(3, fitting, key=lambda other: (abs(weight[other] - weight[at]), other)):
            cost = (weight[at] - weight[other]) ** 2 / (1 / stiff[at] + 1 / stiff[other]) / 2
            heapq.heappush(heap, (cost, at, other, versions[at], versions[other]))
        peers.add(at)

    for at in order:
        offer(at)
    count = len(order)
    while heap and (count > target or heap[0][0] < _LEAST_GAIN):
        _, at, other, version, other_version = heapq.heappop(heap)
        if (versions[at], versions[other]) != (version, other_version):
            continue
        versions[at] += 1
        versions[other] += 1
        by_frame[frames[other], weight[other] > 0].discard(other)
        gone, count = clusters.pop(other), count - 1
        if other != at:
            weight[at] = (weight[at] * stiff[at] + weight[other] * stiff[other]) / (stiff[at] + stiff[other])
            stiff[at] += stiff[other]
            sizes[at] += sizes[other]
            clusters[at] += gone
            offer(at)
    return list(clusters.values())


def _refit(merged: Merged, joined: list[list[int]], stiffness: Array, contests: Contests) -> Merged:
    joining = _joining(joined, len(merged.weights))
    fires = _either(merged.fires, joining)
    # A joined rule pays the penalties of all its conditions, so that it is no surer than they were.
    ridge = merged.penalty.ridge @ joining
    penalty = Penalty(
        (merged.penalty.ridge * merged.penalty.prior) @ joining / ridge,
        ridge,
        0 * ridge,
    )
    start = (stiffness * merged.weights) @ joining / (stiffness @ joining)
    members = [[column for at in cluster for column in merged.members[at]] for cluster in joined]
    return Merged(members, fit((fires,), contests, penalty, start, steps=30), fires, penalty)


def _joining(clusters: list[list[int]], size: int) -> csr_array:
    old = np.array([at for cluster in clusters for at in cluster])
    new = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    return csr_array((np.ones(len(old)), (old, new)), shape=(size, len(clusters)))


def _either(fires: csr_array, joining: csr_array) -> csr_array:
    joined = fires @ joining
    joined.data[:] = 1
    return joined
