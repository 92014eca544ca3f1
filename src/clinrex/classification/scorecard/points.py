"""Joins the patterns that the lasso picked into few rules, and weighs each for its class."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from clinrex.classification.notes import Notes
from clinrex.classification.scorecard.index import Parts
from clinrex.classification.scorecard.lasso import Lasso
from clinrex.classification.scorecard.phrases import Candidates
from clinrex.learning.merging import needed, reduce
from clinrex.rules.pattern import Gap, Pattern, Term, choice, phrase
from clinrex.rules.scan import Array

REFIT = 0.2
"""The ridge once patterns are chosen. It is stronger than before, as there is no lasso beside it."""


class Card(NamedTuple):
    """Each rule's pattern, class and weight, and each class's start. `fires` has a row for each rule."""

    patterns: list[Pattern]
    labels: Array
    weights: Array
    start: Array
    fires: csr_array

    def scores(self) -> Array:
        """The log odds of each class in each note."""
        return self.fires.T @ (np.eye(len(self.start))[self.labels] * self.weights[:, None]) + self.start


def weigh(notes: Notes, ranges: Candidates, wordings: Candidates, train: Array, most: int) -> Card:
    """Fit at most so many rules to the `train` notes."""
    classes, count = len(notes.classes), len(ranges.cost)
    every, cost = vstack([ranges.fires, wordings.fires], "csr"), np.concatenate((ranges.cost, wordings.cost))
    seen = every[:, np.flatnonzero(train)]
    kept = _distinct(seen, cost)
    lasso = Lasso(seen[kept], cost[kept], notes.labels[train], classes)
    pairs, weights = lasso.fit()
    chosen, its_class = kept[pairs // classes], pairs % classes
    parts = [ranges.parts(at) if at < count else wordings.parts(at - count) for at in chosen.tolist()]
    # A range is joined to nothing, so that a ladder's bands can be read one by one.
    frames = [
        (label, at if at < count else _frame(each))
        for at, label, each in zip(chosen.tolist(), its_class.tolist(), parts, strict=True)
    ]
    numbers = {frame: number for number, frame in enumerate(frames)}
    merged = reduce(
        lasso.columns(pairs),
        lasso.contests,
        lasso.penalty(pairs, np.sign(weights[classes:]), REFIT),
        weights,
        np.array([-1] * classes + [numbers[frame] for frame in frames]),
        most,
    )
    rules = [np.array(members) - classes for members in merged.members[classes:]]
    rules = [members[needed(seen[chosen[members]])] for members in rules]
    rows = [row for members in rules for row in chosen[members]]
    joining = csr_array((np.ones(len(rows)), rows, np.cumsum([0, *map(len, rules)])), (len(rules), len(cost)))
    labels, weights = its_class[[members[0] for members in rules]], merged.weights[classes:]
    if classes == 2:  # What counts against one class reads better as counting for the other.
        labels, weights = labels ^ (weights < 0), np.abs(weights)
    patterns = [_either([parts[at] for at in members]) for members in rules]
    return Card(patterns, labels, weights, merged.weights[:classes], (joining @ every).sign())


def _distinct(fires: csr_array, cost: Array) -> Array:
    """Of patterns that match the same notes, the cheapest. None that matches all notes, or under two."""
    marks = fires @ np.random.RandomState(0).randint(1, 2**31, fires.shape[1], np.int64).astype(float)
    order = np.argsort(cost, kind="stable")
    kept = np.sort(order[np.unique(marks[order], return_index=True)[1]])
    sizes = np.diff(fires.indptr)[kept]
    return kept[(sizes >= 2) & (sizes < fires.shape[1])]


def _open_end(parts: Parts) -> int | None:
    """Where a gapped pattern can take alternatives: across the gap from its keyword, or else from its cue."""
    if not any(isinstance(part, Gap) for part in parts):
        return None
    first, last = (part.name if isinstance(part, Term) else None for part in (parts[0], parts[-1]))
    return 0 if last == "keyword" or first is None else len(parts) - 1


def _frame(parts: Parts) -> Hashable:
    """What patterns must share to be joined in one rule."""
    end = _open_end(parts)
    return None if end is None else (parts[:end], parts[end + 1 :])


def _either(options: list[Parts]) -> Pattern:
    end = _open_end(options[0])
    if end is None or len(options) == 1:
        return choice(map(phrase, options))
    return phrase([*options[0][:end], choice(each[end] for each in options), *options[0][end + 1 :]])
