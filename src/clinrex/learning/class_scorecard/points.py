"""Guards the patterns that the lasso picked, joins them into few rules, and weighs each for its class."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.contexts import TELLING_COST, HitContexts, guarded
from clinrex.learning.class_scorecard.index import Parts
from clinrex.learning.class_scorecard.lasso import Lasso, columns_of
from clinrex.learning.class_scorecard.phrases import Candidates, beyond_chance
from clinrex.learning.class_scorecard.roles import either, frame_of, idea_of
from clinrex.learning.merge import Merged, apart, joining_of, needed, reduce
from clinrex.learning.pruning import pruned
from clinrex.learning.solver import Penalty, fit
from clinrex.learning.steadiness import steadiness, worthiest

REFIT = 0.2
"""The ridge once patterns are chosen. It is stronger than before, as there is no lasso beside it."""
FREE_START, HELD_START = 0.01, 3.0
"""The ridge on the classes' starts. Held, a class needs a rule in its favour, and not just none against."""
STEADY = 1.2
"""A t statistic: about 9 in 10 samples of patients must ask for a wording on a card."""
MOST_TO_PRUNE = 120
SHARED_PER_CLASS = 15
"""So many rules a class are offered to the other classes."""
WORD_LENGTH = 0.5
"""Against the limit of `pruning`. A topic has more words than a value has names."""
LEAST_GAIN = 0.05
"""Low, as the curvature understates a rule that is never wrong. Held-out folds cut the rest."""


class Pool(NamedTuple):
    """Patterns, each with its cost, the notes that it fires on, its frame, and its length in words."""

    parts: list[Parts]
    cost: Array
    fires: csr_array
    frames: list[Hashable]
    lengths: Array

    def only(self, rows: Array) -> "Pool":
        parts, frames = ([each[at] for at in rows.tolist()] for each in (self.parts, self.frames))
        return Pool(parts, self.cost[rows], self.fires[rows], frames, self.lengths[rows])


class FittedRules(NamedTuple):
    """The patterns of some rules, each rule's class and weight, and each class's start."""

    patterns: Pool
    labels: Array
    weights: Array
    start: Array

    def scores(self) -> Array:
        """The log odds of each class in each note."""
        by_class = np.eye(len(self.start))[self.labels] * self.weights[:, None]
        return self.patterns.fires.T @ by_class + self.start


class _Picked(NamedTuple):
    """A pattern and a class for each rule. `weights` and `penalty` begin with the classes' starts."""

    pool: Pool
    labels: Array
    weights: Array
    penalty: Penalty
    lasso: Lasso


class Weighing:
    """Fits rules to the `train` notes. A card has only wordings that hold up, and one idea in a rule.

    The `whole` candidates, such as ranges, are joined to no other.
    """

    def __init__(
        self,
        contexts: HitContexts,
        whole: Sequence[Candidates],
        wordings: Candidates,
        train: Array,
        is_a_card: bool,
    ) -> None:
        self._contexts, self._notes, self._train, self._is_a_card = contexts, contexts.notes, train, is_a_card
        self._classes, keywords = len(self._notes.classes), contexts.keyword_rules(train)
        self.telling = bool((keywords.cost == TELLING_COST).any())
        """Whether the keyword's state, such as negated, tells the class."""
        if is_a_card and self._notes.keywords:
            wordings = beyond_chance(wordings, train, self._notes.labels[train], self._classes)
        self._offered = keywords, *whole, wordings

    def at_sizes(self, sizes: Sequence[int]) -> Iterator[FittedRules]:
        """At most so many rules, for each of these falling sizes.

        With more than two classes, the rules of a first fit are the candidates of a second, so that a list of
        words that was learned for one class can count for others too.
        """
        picked = self._first_pick()
        if self._classes > 2:
            shared = SHARED_PER_CLASS * self._classes if self._is_a_card else sizes[0] * 3 // 4
            (first,) = self._cut(picked, [max(shared, min(sizes[0], 10 * self._classes))])
            lasso, rows, pairs, weights = self._pick(first.patterns.fires, first.patterns.cost)
            picked = self._picked(first.patterns.only(rows), lasso, pairs, weights)
        for size, fitted in zip(sizes, self._cut(picked, sizes), strict=True):
            yield (
                self._with_plans(fitted)
                if self.telling and (self._is_a_card or len(fitted.labels) < size)
                else fitted
            )

    def _with_plans(self, fitted: FittedRules) -> FittedRules:
        """A plan to stop something counts as its presence does."""
        pool, labels, weights, start = fitted
        present = [at for at, parts in enumerate(pool.parts) if self._contexts.is_a_present_keyword(parts)]
        at = max(present, key=weights.__getitem__, default=None)
        if at is None or not (plan := self._contexts.plan_to_stop(labels[at], self._train)):
            return fitted
        rows = np.append(np.arange(len(labels)), at)
        fires = vstack([pool.fires, self._contexts.fires([plan], [0])], "csr")
        pool = pool.only(rows)._replace(parts=[*pool.parts, plan], fires=fires)
        return FittedRules(pool, labels[rows], weights[rows], start)

    def _pick(self, fires: csr_array, cost: Array) -> tuple[Lasso, Array, Array, Array]:
        """The lasso, the rows that it picks, their pairs in it, and the weights."""
        seen, ridge = fires[:, self._train], HELD_START if self.telling else FREE_START
        kept = _distinct(seen, cost)
        lasso = Lasso(seen[kept], cost[kept], self._notes.labels[self._train], self._classes, ridge)
        pairs, weights = lasso.fit()
        return lasso, kept[pairs // self._classes], pairs, weights

    def _picked(self, pool: Pool, lasso: Lasso, pairs: Array, weights: Array) -> _Picked:
        penalty = lasso.penalty(pairs, np.sign(weights[self._classes :]), REFIT)
        return _Picked(pool, pairs % self._classes, weights, replace(penalty, lasso=0 * weights), lasso)

    def _first_pick(self) -> _Picked:
        classes, offered = self._classes, self._offered
        cost = np.concatenate([each.cost for each in offered])
        bounds = np.cumsum([0, *(len(each.cost) for each in offered)])
        lasso, rows, pairs, weights = self._pick(vstack([each.fires for each in offered], "csr"), cost)
        sources = bounds.searchsorted(rows, side="right") - 1
        parts = [
            offered[source].parts(row - bounds[source]) for source, row in zip(sources, rows, strict=True)
        ]
        is_a_wording = sources == len(offered) - 1
        if self._is_a_card:
            kept = self._holding_up(parts, is_a_wording, lasso, pairs, weights)
            parts = [parts[at] for at in kept]
            rows, pairs, is_a_wording = rows[kept], pairs[kept], is_a_wording[kept]
            weights = np.append(weights[:classes], weights[classes:][kept])
        by_class = np.eye(classes)[pairs % classes] * weights[classes:, None]
        guards = self._contexts.guards(parts, by_class, weights[:classes], self._train, self.telling)
        fires = self._contexts.fires(parts, guards)
        parts = list(map(guarded, parts, guards))
        frames = [
            frame_of(each, self._is_a_card) if joins else row
            for each, joins, row in zip(parts, is_a_wording, rows.tolist(), strict=True)
        ]
        pool = Pool(parts, cost[rows], fires, frames, np.full(len(rows), WORD_LENGTH))
        return self._picked(pool, lasso, pairs, weights)

    def _holding_up(
        self, parts: list[Parts], is_a_wording: Array, lasso: Lasso, pairs: Array, weights: Array
    ) -> Array:
        """The rules that other samples of patients would ask for, and that restate no worthier one."""
        classes, columns = self._classes, lasso.columns(pairs)
        patients, scores = self._notes.groups[self._train], columns @ weights
        steady = steadiness(lasso.softmax, patients, scores, columns, weights)[classes:]
        worth = (weights**2 * lasso.softmax.curvature(scores, columns))[classes:]
        worth[(steady < STEADY) & is_a_wording] = -1
        return np.array(
            sorted(worthiest(lambda at: (idea_of(parts[at]), pairs[at] % classes), worth)), np.intp
        )

    def _cut(self, picked: _Picked, sizes: Sequence[int]) -> Iterator[FittedRules]:
        classes, (pool, labels, weights, penalty, lasso) = self._classes, picked
        columns = columns_of(pool.fires[:, self._train], labels, classes)
        keys = list(zip(labels.tolist(), pool.frames, strict=True))
        numbers = {key: number for number, key in enumerate(keys)}
        # A card keeps the keyword's telling states whatever its size.
        stands = np.isclose(pool.cost, TELLING_COST) & (weights[classes:] > 0) & self._is_a_card
        frames = np.array([-1] * classes + [numbers[key] for key in keys])
        frames[classes:][stands] = -1
        lengths = np.append(np.zeros(classes), pool.lengths)
        if not self._is_a_card:
            yield self._rules(
                picked, reduce(columns, lasso.softmax, penalty, weights, frames, sizes[0], lengths)
            )
            return
        if len(labels) > MOST_TO_PRUNE:
            merged = reduce(
                columns, lasso.softmax, penalty, weights, frames, max(MOST_TO_PRUNE, sizes[0]), lengths
            )
        else:
            merged = apart(columns, fit((columns,), lasso.softmax, penalty, weights), penalty)
        free = [size - stands.sum() for size in sizes]
        for smaller in pruned(merged, lasso.softmax, frames, free, lengths, LEAST_GAIN):
            yield self._rules(picked, smaller)

    def _rules(self, picked: _Picked, merged: Merged) -> FittedRules:
        classes, pool = self._classes, picked.pool
        joined = [[column - classes for column in members] for members in merged.members[classes:]]
        rules = needed(pool.fires[:, self._train], joined)
        joining = joining_of(rules, len(pool.cost)).T.tocsr()
        patterns = Pool(
            [either([pool.parts[at] for at in members]) for members in rules],
            np.sqrt(joining @ pool.cost**2),
            (joining @ pool.fires).sign(),
            [pool.frames[members[0]] for members in rules],
            joining @ pool.lengths,
        )
        labels, weights = picked.labels[[members[0] for members in rules]], merged.weights[classes:]
        if classes == 2:  # What counts against one class reads better as counting for the other.
            labels, weights = labels ^ (weights < 0), np.abs(weights)
        return FittedRules(patterns, labels, weights, merged.weights[:classes])


def _distinct(fires: csr_array, cost: Array) -> Array:
    """Of patterns that match the same notes, the cheapest. None that matches all notes, or under two."""
    # Equal rows have equal sums of random numbers, and others next to never.
    sums = fires @ np.random.RandomState(0).randint(1, 2**31, fires.shape[1], np.int64).astype(float)
    order = np.argsort(cost, kind="stable")
    kept = np.sort(order[np.unique(sums[order], return_index=True)[1]])
    sizes = np.diff(fires.indptr)[kept]
    return kept[(sizes >= 2) & (sizes < fires.shape[1])]
