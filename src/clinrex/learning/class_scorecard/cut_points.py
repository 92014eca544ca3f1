"""Finds the contexts whose number tells the class, and the cut points between the classes.

A scale is a context with its cuts, which divide its numbers into bands. Scales are weighed in nats: the log
of how much likelier one makes the labels, less the cost of stating it.
"""

from itertools import pairwise
from math import floor, inf, log10
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.number_contexts import NumberContexts
from clinrex.learning.class_scorecard.phrases import Candidates
from clinrex.learning.rounding import snapped
from clinrex.learning.training_set import ClassExamples
from clinrex.rules.pattern import Range

RANGE_COST, DOUBTFUL_RANGE_COST = 0.4, 0.7
"""For the lasso, where a word costs 1. A range is doubtful if chance could match it in some context."""
CONTEXT_COST = 3
LEAST_GAIN = -6
"""A scale that falls short of its cost is still offered, as the lasso has the last word."""
JOIN_GAIN = 2
MOST_TRIED, MOST_SCALES = 200, 20
MOST_CUTS, MOST_STEPS, MOST_WORDS = 5, 120, 5


class _Scale(NamedTuple):
    """`says` has, for each band and class, the log of how much likelier the band makes the class.

    `notes` have a number in one of the `contexts`, and `gains` is what their bands say of their own classes.
    """

    contexts: list[int]
    cuts: list[float]
    says: Array
    notes: Array
    gains: Array
    cost: float
    beyond_chance: bool

    def adds_to(self, known: Array) -> float:
        """What it is worth, given the gains that other scales already have on each note."""
        had = known[self.notes]
        return np.where(had > 0, np.maximum(self.gains - had, 0), self.gains).sum() - self.cost


class CutPoints:
    """Of a note's numbers in one context the highest is taken, as a rule with `≥` would take it."""

    def __init__(self, notes: ClassExamples, contexts: NumberContexts) -> None:
        self.notes, self.contexts = notes, contexts
        # A context's rows go by value, so a note's last row in it has its highest number.
        keys = contexts.context * len(notes.labels) + contexts.note
        self._highest = np.sort(len(keys) - 1 - np.unique(keys[::-1], return_index=True)[1])

    def candidates(self, train: Array) -> Candidates:
        """Each band of each scale that these notes bear out, and all that lies above and below each cut."""
        contexts, count = self.contexts, len(self.notes.labels)
        made, fired, cost = [], [], []
        for scale in _Search(self.notes, contexts, self._highest, train).scales():
            rows, cuts = contexts.rows(scale.contexts), sorted(set(scale.cuts))
            bounds = [*pairwise([None, *cuts, None]), *((cut, None) for cut in cuts)]
            for low, high in dict.fromkeys([*bounds, *((None, cut) for cut in cuts)]):
                made.append((scale.contexts, Range(low, high)))
                cost.append(RANGE_COST if scale.beyond_chance else DOUBTFUL_RANGE_COST)
                within = ((low or 0) <= contexts.value[rows]) & (contexts.value[rows] < (high or inf))
                fired.append(np.bincount(contexts.note[rows[within]], minlength=count) > 0)
        fires = csr_array(np.array(fired, bool).reshape(-1, count), dtype=float)
        return Candidates(lambda at: contexts.parts(*made[at]), np.array(cost), fires)


class _Search:
    """The contexts in some training notes, renumbered. The rows of each go by value, one for a note."""

    def __init__(self, notes: ClassExamples, contexts: NumberContexts, rows: Array, train: Array) -> None:
        rows = rows[np.isin(contexts.note[rows], train)]
        self._notes, self._contexts = notes, contexts
        self._note, self._value = contexts.note[rows], contexts.value[rows]
        self._label = notes.labels[self._note]
        self._ids, self._context = np.unique(contexts.context[rows], return_inverse=True)
        self._bounds = self._context.searchsorted(np.arange(len(self._ids) + 1))
        self._cost = CONTEXT_COST * contexts.cost[self._ids]
        counts = np.bincount(notes.labels[train], minlength=len(notes.classes)) + 1
        self._prior = counts / counts.sum()
        # The two parts of a Dirichlet-multinomial likelihood, over the likelihood under the prior alone.
        sizes, prior = np.arange(len(train) + 1), self._prior[:, None]
        self._by_class = snapped(gammaln(sizes + prior) - gammaln(prior) - sizes * np.log(prior))
        self._by_size = snapped(gammaln(sizes + 1))

    def scales(self) -> list[_Scale]:
        uncut, once = self._first_cuts()
        tried: dict[bytes, _Scale | None] = {}
        for context in np.argsort(self._cost + uncut - once, kind="stable")[:MOST_TRIED].tolist():
            rows = slice(*self._bounds[context : context + 2])
            same = self._note[rows].tobytes() + self._value[rows].tobytes()
            if once[context] > uncut[context] + 1 and same not in tried:
                tried[same] = self._scale([context])
        chosen = self._joined(self._covering([scale for scale in tried.values() if scale]), uncut)
        return [scale._replace(contexts=self._ids[scale.contexts].tolist()) for scale in chosen]

    def _evidence(self, labels: Array, first: Array, stop: Array) -> Array:
        """How much likelier each run of these labels is if it has a mix of classes of its own."""
        evidence = -self._by_size[stop - first]
        for label, by_count in enumerate(self._by_class):
            running = np.concatenate(([0], np.cumsum(labels == label)))
            evidence += by_count[running[stop] - running[first]]
        return evidence

    def _first_cuts(self) -> tuple[Array, Array]:
        """The evidence for every context at once: with no cut, and with its best single cut."""
        cuts = np.flatnonzero((np.diff(self._value) > 0) & (np.diff(self._context) == 0)) + 1
        contexts = self._context[cuts]
        first = np.concatenate((self._bounds[contexts], cuts, self._bounds[:-1]))
        stop = np.concatenate((cuts, self._bounds[contexts + 1], self._bounds[1:]))
        below, above, uncut = np.split(self._evidence(self._label, first, stop), [len(cuts), 2 * len(cuts)])
        once = np.full(len(self._ids), -inf)
        np.maximum.at(once, contexts, below + above)
        return np.maximum(uncut, 0), once

    def _scale(self, contexts: list[int]) -> _Scale | None:
        """The best cuts, by dynamic programming. There is a band for each class at most, or three."""
        rows = np.concatenate([np.arange(*self._bounds[context : context + 2]) for context in contexts])
        rows = rows[np.argsort(-self._value[rows], kind="stable")]
        rows = rows[np.sort(np.unique(self._note[rows], return_index=True)[1])[::-1]]
        values, labels = self._value[rows], self._label[rows]
        steps = _steps(values, labels)
        bands = self._evidence(labels, steps[:, None], np.maximum(steps, steps[:, None]))
        bands[steps - steps[:, None] < 2] = -inf
        per_cut = snapped(1 + np.log(len(steps) - 1) / 2)
        # After each round, `reached` has the best evidence for the rows up to each step, with one more cut.
        reached, came_from, totals = bands[0], [], []
        for _ in range(min(max(len(self._prior) - 1, 2), MOST_CUTS)):
            ways = reached[:, None] + bands - per_cut
            reached = ways.max(axis=0)
            came_from.append(ways.argmax(axis=0))
            totals.append(reached[-1])
        cost = self._cost[contexts[0]]
        from_cuts = max(totals) - max(bands[0, -1], 0)
        if from_cuts < cost - CONTEXT_COST + 1:
            return None
        path = [len(steps) - 1]
        for before in came_from[np.argmax(totals) :: -1]:
            path.insert(0, before[path[0]])
        bounds = steps[[0, *path]]
        counts = np.array(
            [np.bincount(band, minlength=len(self._prior)) for band in np.split(labels, bounds[1:-1])]
        )
        says = snapped(np.log((counts + self._prior) / (counts.sum(axis=1, keepdims=True) + 1) / self._prior))
        gains = says[np.repeat(np.arange(len(counts)), np.diff(bounds)), labels]
        cuts = [roundest(values[at - 1], values[at], self._contexts.common) for at in bounds[1:-1]]
        cost += gains.sum() - max(totals)
        return _Scale(contexts, cuts, says, self._note[rows], gains, cost, from_cuts > np.log(len(self._ids)))

    def _explained(self, scales: list[_Scale]) -> Array:
        best = np.zeros(len(self._notes.labels))
        for scale in scales:
            best[scale.notes] = np.maximum(best[scale.notes], scale.gains)
        return best

    def _covering(self, scales: list[_Scale]) -> list[_Scale]:
        """Each in turn, the scale that adds most to what those before it explain."""
        chosen: list[_Scale] = []
        while scales and len(chosen) < MOST_SCALES:
            known = self._explained(chosen)
            added = [scale.adds_to(known) for scale in scales]
            if max(added) < LEAST_GAIN:
                break
            chosen.append(scales.pop(int(np.argmax(added))))
        return chosen

    def _joined(self, scales: list[_Scale], uncut: Array) -> list[_Scale]:
        """Let more words stand in the scale that best fits their numbers, such as `na` beside `sodium`."""
        offers = [self._offers(scale, uncut) for scale in scales]
        while True:
            known = self._explained(scales)
            # A word that has a scale of its own gives that up, and one that has joined a scale stays.
            alone = {
                context: scale.gains.sum() - scale.cost if len(scale.contexts) == 1 else inf
                for scale in scales
                for context in scale.contexts
            }
            bids = [
                (gain - max(uncut[context], alone.get(context, known[notes].sum())), at, context)
                for at, its in enumerate(offers)
                for context, (gain, notes) in its.items()
            ]
            gain, at, context = max(bids, default=(0, 0, 0))
            if gain <= JOIN_GAIN:
                return scales
            del offers[at][context]
            if wider := self._scale([*scales[at].contexts, context]):
                scales[at], offers[at] = wider, self._offers(wider, uncut)
                offers = [
                    its for scale, its in zip(scales, offers, strict=True) if scale.contexts != [context]
                ]
                scales = [scale for scale in scales if scale.contexts != [context]]

    def _offers(self, scale: _Scale, uncut: Array) -> dict[int, tuple[float, Array]]:
        """The contexts that fit a scale best, with what each would gain there and the notes it adds."""
        first = self._ids[scale.contexts[0]]
        if len(scale.contexts) == MOST_WORDS or not self._contexts.has_one_word[first]:
            return {}
        alike = np.flatnonzero(self._contexts.shape[self._ids] == self._contexts.shape[first])
        rows = np.arange(self._bounds[alike[0]], self._bounds[alike[-1] + 1])
        rows = rows[~np.isin(self._note[rows], scale.notes)]
        contexts = self._context[rows]
        said = scale.says[np.searchsorted(scale.cuts, self._value[rows], "right"), self._label[rows]]
        gains = np.bincount(contexts, said, len(uncut)) - (self._cost - self._cost.min())
        fitting = np.flatnonzero(gains - uncut > JOIN_GAIN)
        best = fitting[np.argsort(-gains[fitting], kind="stable")[:MOST_SCALES]].tolist()
        return {context: (gains[context], self._note[rows[contexts == context]]) for context in best}


def _steps(values: Array, labels: Array) -> Array:
    """Both ends, and the places to try a cut. If they are many, only some of those near a change of class."""
    steps = np.concatenate(([0], np.flatnonzero(np.diff(values)) + 1, [len(values)]))
    if len(steps) <= MOST_STEPS:
        return steps
    changes = np.concatenate(([0], np.cumsum(np.diff(labels) != 0)))
    steps = steps[np.concatenate(([True], changes[steps[2:] - 1] > changes[steps[:-2]], [True]))]
    return steps[np.unique(np.linspace(0, len(steps) - 1, MOST_STEPS).astype(int))]


def roundest(low: float, high: float, common: Array) -> float:
    """The plainest cut above `low` and not above `high`, and of two as plain the more central.

    It is never precise enough to identify a number, and is `high` itself only if that is round or `common`.

    >>> gaps = [(32, 40), (37.4, 38.2), (100, 101), (101, 102), (5550123, 5550124)]
    >>> [roundest(low, high, np.array([101])) for low, high in gaps]
    [40.0, 38.0, 101.0, 101.5, 5550000.0]
    """
    middle, top = (low + high) / 2, floor(log10(high))
    for power in range(top + 1, top - 3, -1):
        for step in (10.0**power, 10.0**power / 2):
            near = (round((middle // step + more) * step, 12) for more in (0, 1))
            for cut in sorted(near, key=lambda cut: abs(cut - middle)):
                if low < cut < high or (cut == high and (power >= top - 1 or cut in common)):
                    return float(cut)
    return float(f"{middle:.3g}")
