"""Finds the slots whose number tells the class, and the cut points between the classes.

Everything is weighed in nats: how much likelier a ladder makes the labels, less the cost of stating it.
"""

from itertools import pairwise
from math import floor, inf, log10
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from clinrex.classification.notes import Notes
from clinrex.classification.scorecard.phrases import Candidates
from clinrex.classification.scorecard.slots import Slots
from clinrex.rules.pattern import Range
from clinrex.rules.scan import Array

SLOT_COST = 3
RANGE_COST = 0.4
MOST_TRIED = 200
MOST_LADDERS = 20
MOST_CUTS = 5
MOST_STEPS = 120
MOST_WORDS = 5
LEAST_GAIN = -6
JOIN_GAIN = 2
IMPURE = 0.0


class _Ladder(NamedTuple):
    """`says` has, for each band and class, the log of how much likelier the band makes the class.

    `notes` have a number in one of the `slots`, and `gains` is what their bands say of their own classes.
    """

    slots: list[int]
    cuts: list[float]
    says: Array
    notes: Array
    gains: Array
    cost: float


class Ladders:
    """Of several numbers in one slot of a note, the highest is taken, as a rule with `≥` would take it."""

    def __init__(self, notes: Notes, slots: Slots) -> None:
        self.notes, self.slots = notes, slots
        keys = slots.slot * len(notes.labels) + slots.note
        self._highest = np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])

    def candidates(self, train: Array) -> Candidates:
        """Each band of each ladder that these notes bear out, and all that lies above and below each cut."""
        slots, made, fired = self.slots, [], []
        for ladder in _Search(self.notes, slots, self._highest, train).ladders():
            rows, cuts = slots.rows(ladder.slots), ladder.cuts
            bounds = [*pairwise([None, *cuts, None]), *((cut, None) for cut in cuts)]
            for low, high in dict.fromkeys([*bounds, *((None, cut) for cut in cuts)]):
                made.append((ladder.slots, Range(low, high)))
                within = ((low or 0) <= slots.value[rows]) & (slots.value[rows] < (high or inf))
                fired.append(np.bincount(slots.note[rows[within]], minlength=len(train)) > 0)
        fires = csr_array(np.array(fired, bool).reshape(-1, len(train)), dtype=float)
        return Candidates(lambda at: slots.parts(*made[at]), np.full(len(made), RANGE_COST), fires)


class _Search:
    """The slots in some training notes, renumbered. A slot's rows are in order of value, one for a note."""

    def __init__(self, notes: Notes, slots: Slots, rows: Array, train: Array) -> None:
        rows = rows[train[slots.note[rows]]]
        self._notes, self._slots = notes, slots
        self._note, self._value = slots.note[rows], slots.value[rows]
        self._label = notes.labels[self._note]
        self._ids, self._slot = np.unique(slots.slot[rows], return_inverse=True)
        self._bounds = self._slot.searchsorted(np.arange(len(self._ids) + 1))
        self._cost = SLOT_COST * slots.cost[self._ids]
        counts = np.bincount(notes.labels[train], minlength=len(notes.classes)) + 1
        self._prior = counts / counts.sum()
        sizes = np.arange(train.sum() + 1)[:, None]
        self._by_class = gammaln(sizes + self._prior) - gammaln(self._prior) - sizes * np.log(self._prior)
        self._by_size = gammaln(sizes[:, 0] + 1)

    def ladders(self) -> list[_Ladder]:
        uncut, once = self._first_cuts()
        tried: dict[bytes, _Ladder | None] = {}
        for slot in np.argsort(self._cost + uncut - once, kind="stable")[:MOST_TRIED].tolist():
            rows = slice(*self._bounds[slot : slot + 2])
            same = self._note[rows].tobytes() + self._value[rows].tobytes()
            if once[slot] > uncut[slot] + 1 and same not in tried:
                tried[same] = self._ladder([slot])
        chosen = self._covering([ladder for ladder in tried.values() if ladder])
        while self._join_one(chosen, uncut):
            pass
        return [ladder._replace(slots=self._ids[ladder.slots].tolist()) for ladder in chosen]

    def _evidence(self, counts: Array) -> Array:
        """How much likelier notes with these counts by class are with a mix of classes of their own."""
        return self._by_class[counts, np.arange(len(self._prior))].sum(-1) - self._by_size[counts.sum(-1)]

    def _running(self, labels: Array) -> Array:
        counts = np.zeros((len(labels) + 1, len(self._prior)), np.int32)
        counts[np.arange(1, len(counts)), labels] = 1
        return counts.cumsum(axis=0, out=counts)

    def _first_cuts(self) -> tuple[Array, Array]:
        """The evidence for every slot at once: with no cut, and with its best single cut."""
        running = self._running(self._label)
        cuts = np.flatnonzero((np.diff(self._value) > 0) & (np.diff(self._slot) == 0)) + 1
        edges, slots, once = running[self._bounds], self._slot[cuts], np.full(len(self._ids), -inf)
        below, above = running[cuts] - edges[slots], edges[slots + 1] - running[cuts]
        np.maximum.at(once, slots, self._evidence(below) + self._evidence(above))
        return np.maximum(self._evidence(np.diff(edges, axis=0)), 0), once

    def _ladder(self, slots: list[int]) -> _Ladder | None:
        """The best cuts, by dynamic programming. There is a band for each class at most, or three."""
        rows = np.concatenate([np.arange(*self._bounds[slot : slot + 2]) for slot in slots])
        rows = rows[np.argsort(-self._value[rows], kind="stable")]
        rows = rows[np.sort(np.unique(self._note[rows], return_index=True)[1])[::-1]]
        values, labels = self._value[rows], self._label[rows]
        steps = np.concatenate(([0], np.flatnonzero(np.diff(values)) + 1, [len(rows)]))
        running = self._running(labels)
        steps = _thinned(steps, running)
        bands = self._evidence(np.maximum(running[steps] - running[steps, None], 0))
        bands[steps - steps[:, None] < 2] = -inf
        per_cut = 1 + np.log(len(steps) - 1) / 2
        reached, came_from, totals = bands[0], [], []
        for _ in range(min(max(len(self._prior) - 1, 2), MOST_CUTS)):
            ways = reached[:, None] + bands - per_cut
            reached = ways.max(axis=0)
            came_from.append(ways.argmax(axis=0))
            totals.append(reached[-1])
        cost = self._cost[slots[0]]
        if max(totals) - max(bands[0, -1], 0) < cost - SLOT_COST + 1:
            return None
        path = [len(steps) - 1]
        for before in came_from[np.argmax(totals) :: -1]:
            path.insert(0, before[path[0]])
        bounds = steps[[0, *path]]
        counts = np.diff(running[bounds], axis=0)
        says = np.log((counts + self._prior) / (counts.sum(axis=1, keepdims=True) + 1) / self._prior)
        gains = says[np.repeat(np.arange(len(counts)), np.diff(bounds)), labels]
        cuts = [roundest(values[at - 1], values[at], self._slots.common) for at in bounds[1:-1]]
        if None in cuts:
            return None
        return _Ladder(slots, cuts, says, self._note[rows], gains, gains.sum() - max(totals) + cost)

    def _explained(self, ladders: list[_Ladder]) -> Array:
        best = np.zeros(len(self._notes.labels))
        for ladder in ladders:
            best[ladder.notes] = np.maximum(best[ladder.notes], ladder.gains)
        return best

    def _covering(self, ladders: list[_Ladder]) -> list[_Ladder]:
        """Each in turn, the ladder that adds most to what those before it explain."""
        chosen: list[_Ladder] = []
        while ladders and len(chosen) < MOST_LADDERS:
            known = self._explained(chosen)
            added = [
                np.where(had > 0, np.maximum(ladder.gains - had, 0), ladder.gains).sum()
                - ladder.cost
                + IMPURE * (ladder.gains + np.log(self._prior[self._notes.labels[ladder.notes]])).sum()
                for ladder in ladders
                for had in [known[ladder.notes]]
            ]
            if max(added) < LEAST_GAIN:
                break
            chosen.append(ladders.pop(int(np.argmax(added))))
        return chosen

    def _join_one(self, chosen: list[_Ladder], uncut: Array) -> bool:
        """Let one more word stand in a ladder that fits its numbers, as `na` does beside `sodium`."""
        shapes = self._slots.shape[self._ids]
        owner = {slot: ladder for ladder in chosen for slot in ladder.slots}
        known = self._explained(chosen)
        best, joins = float(JOIN_GAIN), None
        for at, ladder in enumerate(chosen):
            if len(ladder.slots) == MOST_WORDS or not self._slots.can_join(self._ids[ladder.slots[0]]):
                continue
            alike = np.flatnonzero(shapes == shapes[ladder.slots[0]])
            rows = np.arange(self._bounds[alike[0]], self._bounds[alike[-1] + 1])
            rows = rows[np.bincount(ladder.notes, minlength=len(known))[self._note[rows]] == 0]
            said = ladder.says[np.searchsorted(ladder.cuts, self._value[rows], "right"), self._label[rows]]
            gains = np.bincount(self._slot[rows], said, len(uncut))
            rivals = np.maximum(uncut, np.bincount(self._slot[rows], known[self._note[rows]], len(uncut)))
            for slot, its in owner.items():
                rivals[slot] = max(its.gains.sum() - its.cost, uncut[slot]) if len(its.slots) == 1 else inf
            gains = gains - rivals - (self._cost - self._cost.min())
            slot = int(gains.argmax())
            if (
                gains[slot] > best
                and slot not in ladder.slots
                and (wider := self._ladder([*ladder.slots, slot]))
            ):
                best, joins = gains[slot], (at, wider)
        if joins:
            at, chosen[at] = joins
            chosen[:] = [each for each in chosen if each.slots != joins[1].slots[-1:]]
        return joins is not None


def _thinned(steps: Array, running: Array) -> Array:
    """Fewer places to try a cut: none within a run of one class, and then evenly spaced ones."""
    if len(steps) <= MOST_STEPS:
        return steps
    mixed = np.count_nonzero(running[steps[2:]] - running[steps[:-2]], axis=1) > 1
    steps = steps[np.concatenate(([True], mixed, [True]))]
    return steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).astype(int))]


def roundest(low: float, high: float, common: Array) -> float | None:
    """The plainest cut above `low` and not above `high`, and of two as plain the more central.

    It has two significant digits at most, or is a value that many patients share, or that none has.

    >>> [roundest(low, high, np.array([101])) for low, high in [(32, 40), (37.4, 38.2), (100, 101), (1233, 1234)]]
    [40.0, 38.0, 101.0, 1233.5]
    """
    middle, top = (low + high) / 2, floor(log10(high))
    for power in range(top + 1, -10, -1):
        for step in (10.0**power, 10.0**power / 2):
            near = (round((middle // step + more) * step, 10) for more in (0, 1))
            for cut in sorted(near, key=lambda cut: abs(cut - middle)):
                if low < cut < high or (cut == high and (power >= top - 1 or cut in common)):
                    return float(cut)
    return None
