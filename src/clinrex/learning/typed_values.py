"""Turns the values that a reviewer typed beside notes into spans to learn from."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from clinrex.arrays import Array
from clinrex.data.inputs import places
from clinrex.errors import InputError
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.matching.tokens import Tokens
from clinrex.text.locate import Occurrence, occurrences
from clinrex.text.records import Example, Span
from clinrex.text.scales import NO_SCALE, Scale
from clinrex.text.typed_cells import values_typed
from clinrex.text.values import sizes_of

_NEAR, _FAR = 2, 8
"""A word counts in its exact place up to `_NEAR` tokens away, and as being on its side up to `_FAR`."""
_ROUNDS = 5

Places = list[list[Occurrence]]
"""For each value of a cell, where it stands in the note. It is empty if any of them is absent."""

log = logging.getLogger("clinrex")


def typed_places(examples: Sequence[Example], scale: Scale = NO_SCALE) -> list[list[Span]]:
    """Everywhere that each example's typed values stand in its note."""
    return [
        sorted({Span(each.start, each.end) for its in found for each in its})
        for found in _occurrences(examples, scale)
    ]


def located(examples: Sequence[Example], scale: Scale = NO_SCALE) -> list[tuple[Example, Places]]:
    """Each example with the places of its typed value. One whose value is absent is reported and left out."""
    found = list(zip(examples, _occurrences(examples, scale), strict=True))
    absent = [each for each, its in found if each.typed and not its]
    if absent and not any(its or each.spans for each, its in found):
        raise InputError(
            f"none of the typed values is in its note ({places(absent)}). "
            "Is --value-column the right column? For classes, train a classifier."
        )
    if absent:
        log.warning(
            f"rows left out because the typed value is not in the note: {len(absent):,} ({places(absent)}). "
            "Type each value as the note has it, or with a unit that the note's converts to."
        )
    return [(each, its) for each, its in found if its or not each.typed]


def with_spans(
    examples: Sequence[Example], label: str, keywords: tuple[str, ...], window: int, scale: Scale = NO_SCALE
) -> list[Example]:
    """The examples with a span on each place that their typed value refers to."""
    pairs = located(examples, scale)
    values = [(at, its) for at, (_, of_the_cell) in enumerate(pairs) for its in of_the_cell]
    found = [(at, value, each) for value, (at, its) in enumerate(values) for each in its]
    meant = [True] * len(found)
    if len(found) > len(values):
        meant = _settled(ValueExamples.of([each for each, _ in pairs], keywords, window, 1), found).tolist()
    spans = [list(each.spans) for each, _ in pairs]
    for (at, _, place), is_meant in zip(found, meant, strict=True):
        spans[at] += [Span(place.start, place.end, label)] * is_meant
    return [
        replace(each, spans=tuple(dict.fromkeys(its))) for (each, _), its in zip(pairs, spans, strict=True)
    ]


def _occurrences(examples: Sequence[Example], scale: Scale) -> list[Places]:
    cells = [values_typed(each.typed) for each in examples]
    sizes = sizes_of(typed for cell in cells for typed in cell)
    found = (
        [occurrences(each.text, typed, sizes, scale) for typed in cell]
        for each, cell in zip(examples, cells, strict=True)
    )
    return [its if all(its) else [] for its in found]


def _settled(training: ValueExamples, found: list[tuple[int, int, Occurrence]]) -> Array:
    """Which occurrences are meant: each typed value's likeliest, and any that is more likely than not.

    Each comes with the numbers of its note and of its value.
    """
    notes, values, anchors = np.array([(at, value, each.anchor) for at, value, each in found]).T
    tokens, _, in_a_window = training.runs(notes, anchors, anchors + 1)
    chances = np.zeros(len(found))
    if in_a_window.any():
        chances[in_a_window] = _chances(training, tokens[in_a_window], values[in_a_window])
    order = np.lexsort((-chances, values))
    meant = chances > 0.5
    meant[order[np.diff(values[order], prepend=-1) != 0]] = True
    return meant


def _chances(training: ValueExamples, anchors: Array, values: Array) -> Array:
    """How likely each occurrence is to be meant, by expectation-maximisation.

    Each round learns what surrounds typed values and not their rivals, the other numbers and like words.
    It then weighs each occurrence by that, knowing that at least one of each value is meant.
    """
    ids = training.tokens.ids
    is_number = training.is_number[ids]
    rivals = np.setdiff1d(np.flatnonzero(is_number | np.isin(ids, ids[anchors])), anchors)
    fires = _surroundings(training.tokens, is_number, np.concatenate((anchors, rivals)))
    rows, zeros = fires.shape[0], np.zeros(fires.shape[1])
    weights, chances = zeros, 1 / np.bincount(values)[values]
    for _ in range(_ROUNDS):
        truth = diags_array(np.concatenate((chances, np.zeros(len(rivals)))), format="csr")
        each_against_nothing = SoftmaxGroups(eye_array(rows, format="csr"), truth, np.ones(rows))
        weights = fit((fires,), each_against_nothing, Penalty(zeros, zeros + 1, zeros), weights)
        alone = 1 / (1 + np.exp(-np.clip(fires[: len(anchors)] @ weights, -30, 30)))
        at_least_one = -np.expm1(np.bincount(values, np.log1p(-alone)))
        chances = alone / at_least_one[values]
    return chances


def _surroundings(tokens: Tokens, is_number: Array, positions: Array) -> csr_array:
    """A row for each position, and a column for each pair of a word and a place that two of them share."""
    # Every number is one word here, or the context of 5 would not carry over to 7.
    any_number = len(tokens.vocabulary.words)
    words = np.where(is_number, any_number, tokens.ids)
    offsets, window = np.arange(-_FAR, _FAR + 1), tokens.window_edges.searchsorted(positions)[:, None]
    around = words[
        np.clip(positions[:, None] + offsets, tokens.window_edges[window - 1], tokens.window_edges[window])
    ]
    # The places are three sides (on, after and before the position), and then each near offset.
    near = np.abs(offsets) <= _NEAR
    side, exact, place_count = np.sign(offsets) % 3, 3 + np.arange(near.sum()), 3 + near.sum()
    columns = np.hstack((around * place_count + side, around[:, near] * place_count + exact))
    rows = np.repeat(np.arange(len(positions)), columns.shape[1])
    fires = indicator(rows, columns.ravel(), (len(positions), (any_number + 1) * place_count)).sign()
    return fires[:, np.flatnonzero(fires.sum(axis=0) > 1)]
