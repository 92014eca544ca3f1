"""Chooses among candidate patterns, joins them into few rules, and weighs each for its class."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from clinrex.classification.scorecard.index import Parts
from clinrex.classification.scorecard.phrases import Candidates
from clinrex.learning.fitting import Contests, Penalty, fit
from clinrex.learning.merging import reduce
from clinrex.rules.pattern import Gap, Pattern, Term, choice, phrase
from clinrex.rules.scan import Array

LASSO = 0.4
NPOW = 0.25
RIDGE = 0.05
AGAINST = 1.3
BALANCE = 0.5
ROUNDS = 10
REFIT = 4.0
PURITY = 0.0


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


def contests_of(labels: Array, classes: int, weights: Array, doubt: float = 0) -> Contests:
    """The classes of each note compete. A note's rows are together."""
    rows = np.arange(len(labels) * classes)
    members = csr_array((np.ones(len(rows)), (rows // classes, rows)), (len(labels), len(rows)))
    truth = members * ((rows % classes == labels[rows // classes]) * (1 - doubt) + doubt / classes)
    return Contests(members, csr_array(truth), weights, nothing=False)


def weigh(
    ranges: Candidates, wordings: Candidates, labels: Array, classes: int, train: Array, most: int
) -> Card:
    """Fit at most so many rules to the `train` notes."""
    every, cost = vstack([ranges.fires, wordings.fires], "csr"), np.concatenate((ranges.cost, wordings.cost))
    seen = every[:, np.flatnonzero(train)]
    kept = _distinct(seen, cost)
    fitter = _Fitter(seen[kept], cost[kept], labels[train], classes)
    chosen, its_class, weights = fitter.sparse()
    chosen = kept[chosen]
    count = len(ranges.cost)
    parts = [ranges.parts(at) if at < count else wordings.parts(at - count) for at in chosen.tolist()]
    open_at = [_open_part(each) for each in parts]
    numbers: dict[Hashable, int] = {}
    frames = [
        numbers.setdefault(at if at < count else (label, _frame(each, free)), len(numbers))
        for at, label, each, free in zip(chosen.tolist(), its_class.tolist(), parts, open_at, strict=True)
    ]
    penalty = fitter.penalty(cost[chosen], weights[classes:])
    merged = reduce(
        csr_array(fitter.columns(seen[chosen], its_class)),
        fitter.contests,
        Penalty(penalty.prior, penalty.ridge * REFIT, penalty.lasso),
        weights,
        np.array([-1] * classes + frames),
        most,
    )
    patterns, rows = [], []
    rules = [[column - classes for column in members] for members in merged.members[classes:]]
    for members in rules:
        members[:] = _needed(members, seen[chosen[members]])
        patterns.append(_either([parts[at] for at in members], open_at[members[0]]))
        rows += chosen[members].tolist()
    joining = csr_array((np.ones(len(rows)), rows, np.cumsum([0, *map(len, rules)])), (len(rules), len(cost)))
    labels, weights = its_class[[members[0] for members in rules]], merged.weights[classes:]
    if classes == 2:  # What counts against one class reads better as counting for the other.
        labels, weights = labels ^ (weights < 0), np.abs(weights)
    return Card(patterns, labels, weights, merged.weights[:classes], (joining @ every).sign())


class _Fitter:
    """A lasso over every pair of a pattern and a class, fitted on the few pairs that the slope calls for."""

    def __init__(self, fires: csr_array, cost: Array, labels: Array, classes: int) -> None:
        self._fires, self._cost, self._classes = fires, cost, classes
        weights = np.bincount(labels)[labels] ** -BALANCE
        self.contests = contests_of(labels, classes, weights / weights.mean())
        self._lasso = LASSO * (len(labels) / 500) ** NPOW

    def columns(self, fires: csr_array, its_class: Array) -> csc_array:
        """A bias for each class, then each pattern on its class's rows of the notes that it matches."""
        fires = vstack([csr_array(np.ones((self._classes, fires.shape[1]))), fires], "csr")
        its_class = np.concatenate((np.arange(self._classes), its_class))
        rows = fires.indices * self._classes + np.repeat(its_class, np.diff(fires.indptr))
        return csc_array((fires.data, rows, fires.indptr), (fires.shape[1] * self._classes, fires.shape[0]))

    def penalty(self, cost: Array, direction: Array) -> Penalty:
        biases = np.zeros(self._classes)
        lasso = self._lasso * cost * np.where(direction < 0, AGAINST, 1)
        ridge = np.concatenate((biases + 0.01, RIDGE * cost**2))
        return Penalty(0 * ridge, ridge, np.concatenate((biases, lasso)))

    def sparse(self) -> tuple[Array, Array, Array]:
        """The chosen patterns, their classes, and their weights after those of the biases."""
        classes, pairs = self._classes, np.zeros(0, np.intp)
        weights, direction = np.zeros(classes), np.zeros(0)
        for _ in range(ROUNDS):
            columns = self.columns(self._fires[pairs // classes], pairs % classes)
            weights = fit(
                (columns,), self.contests, self.penalty(self._cost[pairs // classes], direction), weights
            )
            pull = -(self._fires @ self.contests.loss(columns @ weights)[1].reshape(-1, classes))
            pairs = pairs[weights[classes:] != 0]
            weights = np.concatenate((weights[:classes], weights[classes:][weights[classes:] != 0]))
            # With two classes, a pattern against one would only double the pattern for the other.
            need = np.maximum(pull, -pull / AGAINST * (classes > 2)) / (self._lasso * self._cost[:, None])
            need.flat[pairs] = 0
            new = np.flatnonzero(need > 1.1)
            new = new[np.argsort(-need.flat[new], kind="stable")[: max(150, len(pairs))]]
            if not len(new):
                break
            direction = np.concatenate((weights[classes:], pull.flat[new]))
            pairs, weights = np.append(pairs, new), np.append(weights, np.zeros(len(new)))
        pairs = pairs[weights[classes:] != 0]
        weights = np.concatenate((weights[:classes], weights[classes:][weights[classes:] != 0]))
        return pairs // classes, pairs % classes, weights


def _distinct(fires: csr_array, cost: Array) -> Array:
    """Of patterns that match the same notes, the cheapest. None that matches all notes, or under two."""
    marks = fires @ np.random.RandomState(0).randint(1, 2**31, fires.shape[1]).astype(float)
    order = np.argsort(cost, kind="stable")
    kept = np.sort(order[np.unique(marks[order], return_index=True)[1]])
    sizes = np.diff(fires.indptr)[kept]
    return kept[(sizes >= 2) & (sizes < fires.shape[1])]


def _open_part(parts: Parts) -> int | None:
    """Where a gapped pattern can take alternatives: across the gap from its cue, or else from its keyword."""
    if not any(isinstance(part, Gap) for part in parts):
        return None
    is_term = [isinstance(part, Term) for part in (parts[0], parts[-1])]
    ends_in_keyword = isinstance(parts[-1], Term) and parts[-1].name == "keyword"
    return 0 if ends_in_keyword or not is_term[0] else len(parts) - 1


def _frame(parts: Parts, free: int | None) -> Hashable:
    """What patterns must share to be joined in one rule."""
    if free is None:
        return None
    return free, *(
        part.name if isinstance(part, Term) else part for at, part in enumerate(parts) if at != free
    )


def _needed(members: list[int], fires: csr_array) -> list[int]:
    """The options of a rule, commonest first, without those that a commoner one covers."""
    shared = (fires @ fires.T).toarray()
    order = np.argsort(-shared.diagonal(), kind="stable").tolist()
    return [members[at] for nth, at in enumerate(order) if shared[at, at] not in shared[at, order[:nth]]]


def _either(options: list[Parts], free: int | None) -> Pattern:
    if free is None:
        return choice(map(phrase, options))
    return phrase([*options[0][:free], choice(each[free] for each in options), *options[0][free + 1 :]])
