"""From thousands of weighted conditions to a few rules with whole points."""

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from clinrex.arrays import Array
from clinrex.learning.rounding import snapped
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, indicator
from clinrex.runtime.choose import POINTS_PER_LOGIT

_LONGEST = 12
"""The most words in one rule."""
_LEAST_GAIN = 0.02
"""A rule that lowers the loss by less is joined or dropped even where there is room for it."""
_SHARE_LEFT_AT_A_REFIT = 0.45


@dataclass(frozen=True)
class Merged:
    """Each rule is some conditions, any of which makes it fire. `fires` has a column for each rule."""

    members: list[list[int]]
    weights: Array
    fires: csr_array
    penalty: Penalty

    def frames(self, of_conditions: Array) -> Array:
        return of_conditions[[members[0] for members in self.members]]

    def lengths(self, of_conditions: Array) -> Array:
        return np.array([of_conditions[members].sum() for members in self.members])

    def fires_in(self, fires: csr_array) -> csr_array:
        """Where the rules fire on other rows, given where the conditions do."""
        return _either(fires, joining_of(self.members, fires.shape[1]))


def apart(fires: csr_array, weights: Array, penalty: Penalty) -> Merged:
    """Each condition as a rule of its own."""
    return Merged([[column] for column in range(len(weights))], weights, fires, penalty)


def reduce(
    fires: csr_array,
    softmax: SoftmaxGroups,
    penalty: Penalty,
    weights: Array,
    frames: Array,
    most: int,
    lengths: Array,
) -> Merged:
    """Join and drop conditions, cheapest first and refitting as it goes, until at most `most` rules are left.

    Only conditions with the same frame are joined. Those with a negative frame, such as a bias, are kept
    as they are and not counted. `lengths` are the conditions' sizes in words.
    """
    merged = apart(fires, weights, penalty)
    while True:
        frame_of = merged.frames(frames)
        target = max(int((frame_of >= 0).sum() * _SHARE_LEFT_AT_A_REFIT), most)
        curvature = softmax.curvature(merged.fires @ merged.weights, merged.fires)
        stiffness, sizes = (
            curvature + snapped(merged.penalty.ridge),
            merged.lengths(lengths).astype(int).tolist(),
        )
        merged = refit(merged, _join(merged.weights, stiffness, frame_of, sizes, target), stiffness, softmax)
        if target == most:
            return merged


def needed(fires: csr_array, rules: list[list[int]]) -> list[list[int]]:
    """Each rule's options, commonest first, without those that a commoner one covers. An option is a row."""
    places = [fires.indices[begin:end] for begin, end in pairwise(fires.indptr)]
    kept = []
    for options in rules:
        order = sorted(options, key=lambda at: -len(places[at]))
        seen = [set(places[at].tolist()) for at in order] if len(order) > 1 else [set()]
        kept.append(
            [at for nth, at in enumerate(order) if not any(seen[nth] <= other for other in seen[:nth])]
        )
    return kept


def counted(fires: csr_array, right: Array) -> list[tuple[int, int]]:
    """For each column, how many of the right rows it fires on, and how many of the others."""
    positives, negatives = ((rows @ fires).astype(int).tolist() for rows in (right, ~right))
    return list(zip(positives, negatives, strict=True))


def whole_points(fires: csr_array, softmax: SoftmaxGroups, penalty: Penalty, weights: Array) -> Array:
    """Round weights to points, then refit the first, a bias, to make up for the rounding."""
    rounded = np.round(weights * POINTS_PER_LOGIT) / POINTS_PER_LOGIT
    held = Penalty(rounded, np.append(penalty.ridge[0], np.full(len(weights) - 1, 1e6)), 0 * weights)
    return np.round(fit((fires,), softmax, held, steps=8) * POINTS_PER_LOGIT).astype(int)


def _join(weights: Array, stiffness: Array, frames: Array, sizes: list[int], target: int) -> list[list[int]]:
    """Ward's clustering of each frame's weights, in which dropping a rule is joining it to zero."""
    weight, stiff, frame = weights.tolist(), stiffness.tolist(), frames.tolist()
    clusters = {at: [at] for at in range(len(weight))}
    versions = [0] * len(weight)
    offers: list[tuple[float, int, int, int, int]] = []
    in_order: dict[tuple[int, bool], list[tuple[float, int]]] = defaultdict(list)

    def offer(at: int) -> None:
        heappush(offers, (stiff[at] * weight[at] ** 2 / 2, at, at, versions[at], versions[at]))
        peers = in_order[frame[at], weight[at] > 0]
        place = bisect(peers, (weight[at], at))
        for _, other in peers[max(place - 3, 0) : place + 3]:
            if sizes[other] + sizes[at] <= _LONGEST:
                cost = (weight[at] - weight[other]) ** 2 / (1 / stiff[at] + 1 / stiff[other]) / 2
                heappush(offers, (cost, at, other, versions[at], versions[other]))
        if sizes[at] < _LONGEST:
            peers.insert(place, (weight[at], at))

    def withdraw(at: int) -> None:
        versions[at] += 1
        if sizes[at] < _LONGEST:
            peers = in_order[frame[at], weight[at] > 0]
            del peers[bisect(peers, (weight[at], at)) - 1]

    counted = [at for at in np.argsort(weights, kind="stable").tolist() if frame[at] >= 0]
    for at in counted:
        offer(at)
    count = len(counted)
    while offers and (count > target or offers[0][0] < _LEAST_GAIN):
        _, at, other, version, other_version = heappop(offers)
        if (versions[at], versions[other]) != (version, other_version):
            continue
        withdraw(other)
        gone, count = clusters.pop(other), count - 1
        if other != at:
            withdraw(at)
            weight[at] = (weight[at] * stiff[at] + weight[other] * stiff[other]) / (stiff[at] + stiff[other])
            stiff[at] += stiff[other]
            sizes[at] += sizes[other]
            clusters[at] += gone
            offer(at)
    return list(clusters.values())


def refit(merged: Merged, joined: list[list[int]], stiffness: Array, softmax: SoftmaxGroups) -> Merged:
    """Each of the `joined` lists the old rules that make a new one."""
    joining = joining_of(joined, len(merged.weights))
    fires = _either(merged.fires, joining)
    # A joined rule pays the penalties of all its conditions, so that it is no surer than they were.
    ridge = merged.penalty.ridge @ joining
    penalty = Penalty((merged.penalty.ridge * merged.penalty.prior) @ joining / ridge, ridge, 0 * ridge)
    start = (stiffness * merged.weights) @ joining / (stiffness @ joining)
    members = [[column for at in cluster for column in merged.members[at]] for cluster in joined]
    return Merged(members, fit((fires,), softmax, penalty, start, steps=30), fires, penalty)


def joining_of(clusters: list[list[int]], size: int) -> csr_array:
    """A row for each of `size` conditions, with a 1 in the column of its cluster."""
    old = np.array([at for cluster in clusters for at in cluster])
    new = np.repeat(np.arange(len(clusters)), [len(cluster) for cluster in clusters])
    return indicator(old, new, (size, len(clusters)))


def _either(fires: csr_array, joining: csr_array) -> csr_array:
    joined = fires @ joining
    joined.data[:] = 1
    return joined
