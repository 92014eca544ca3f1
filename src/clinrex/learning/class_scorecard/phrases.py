"""The wordings that a rule can look for: words, families, phrases, and cues at a distance."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import xlogy

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.index import NO_GAP, Found, Parts, PatternIndex, together
from clinrex.learning.rounding import snapped
from clinrex.rules.pattern import LINE_BREAK, NUMBER, SIGN, Gap
from clinrex.rules.terms import term

CUES = ("negation", "uncertainty", "past", "present", "relative", "intention")
"""The lexicon's lists that change what a mention means. They need less evidence than any one word."""
CUE_COST = 0.8
LUCK = 5
"""In nats. Among thousands of wordings, chance alone gives some nearly this much."""
BOXES = ("ticked box", "empty box")
BOX_DISCOUNT = 25
"""A box that rules a class out costs so many times less than a word.

It must outweigh the words of the form, which stand there whatever the answer.
"""
KINDS = ("unit", "time unit", "comparator", "frequency", "month")
GAPS = (
    Gap(2, (term("stop"),)),
    Gap(6, (SIGN, LINE_BREAK)),
    Gap(5, (term("stop"), term("contrast"))),
    Gap(12, (term("stop"), term("contrast"))),
)


class Candidates(NamedTuple):
    """Patterns that could become rules. `fires` has a row for each, with the notes that it matches."""

    parts: Callable[[int], Parts]
    cost: Array
    fires: csr_array


def phrases(index: PatternIndex) -> Candidates:
    makers, patterns, costs, rows = [], [], [], []
    for found in _shapes(index):
        matched, fires = index.fires(found)
        makers.append(found.parts)
        patterns.append(matched)
        costs.append(found.cost[matched])
        rows.append(fires)
    shape, pattern = np.repeat(np.arange(len(makers)), list(map(len, patterns))), np.concatenate(patterns)
    return Candidates(lambda at: makers[shape[at]](pattern[at]), np.concatenate(costs), vstack(rows, "csr"))


def beyond_chance(wordings: Candidates, train: Array, labels: Array, classes: int) -> Candidates:
    """Of the thousands of wordings near a keyword, many go with a class by luck. These tell more than that.

    Cues and boxes are few, and cost less than a word, so they all stay.
    """
    counts = np.bincount(labels, minlength=classes)
    within = wordings.fires[:, train] @ np.eye(classes)[labels]
    told = _nats(counts) - _nats(within) - _nats(counts - within)
    kept = np.flatnonzero((snapped(told) >= LUCK) | (wordings.cost < 1))
    return Candidates(lambda at: wordings.parts(kept[at]), wordings.cost[kept], wordings.fires[kept])


def _nats(counts: Array) -> Array:
    """What it takes to tell the classes of some notes, given how many there are of each."""
    total = counts.sum(axis=-1)
    return xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)


def _shapes(index: PatternIndex) -> Iterator[Found]:
    pivots = together(index.any_keyword, index.matching([term(name) for name in CUES], CUE_COST))
    plain = together(pivots, index.words)
    kinds = index.matching([NUMBER, *map(term, KINDS)], 1)
    single = together(plain, index.keywords, kinds, index.roots)
    yield single
    yield index.endings
    boxes = index.matching([term(name) for name in BOXES], 1)
    ticks = index.then(boxes, NO_GAP, single)
    for found in (ticks, index.then(ticks, NO_GAP, single), index.then(single, NO_GAP, boxes)):
        yield replace(found, cost=found.cost / np.where(_rules_out_a_class(index, found), BOX_DISCOUNT, 1))
    edged = together(single, index.line_breaks)
    yield index.then(edged, NO_GAP, edged)
    yield index.then(index.then(plain, NO_GAP, plain), NO_GAP, plain)
    for gap in GAPS:
        yield index.then(pivots, gap, single)
        yield index.then(single, gap, pivots)


def _rules_out_a_class(index: PatternIndex, found: Found) -> Array:
    """Which patterns match next to none of a class's notes, where chance would give them several."""
    by_class = np.eye(len(index.notes.classes))[index.notes.labels]
    matched, fires = index.fires(found)
    seen = fires @ by_class
    expected = seen.sum(axis=1, keepdims=True) * by_class.mean(axis=0)
    return np.isin(np.arange(len(found.cost)), matched[(expected >= 5 + 10 * seen).any(axis=1)])
