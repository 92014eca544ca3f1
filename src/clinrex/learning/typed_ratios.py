"""Values that were typed as ratios, such as `120/80`, for a model that has a label for each half."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from clinrex.data.inputs import places
from clinrex.data.labels import was_asked
from clinrex.errors import InputError
from clinrex.learning.typed_values import located, with_spans
from clinrex.models.extractor import ExtractorModel
from clinrex.text.records import Example
from clinrex.text.typed_cells import values_typed

_BETWEEN_HALVES = re.compile(r"(?:/|\\| over | sobre ) ?(?=[\d<>≤≥]|$)")
_ENOUGH_TO_TELL = 200


def typed_labels(model: ExtractorModel, examples: Sequence[Example]) -> tuple[str, ...]:
    """The label that the typed values are of or, if they are ratios, the labels of the two halves."""
    typed = [each for each in examples if each.typed is not None]
    asked = tuple(card.label for card in model.cards if all(was_asked(each, card.label) for each in typed))
    if len(asked) == 1 or not typed:
        return asked[:1]
    halves = _halves_of(model, [each for each in typed if each.typed])
    whole = [each for each in typed if not all(map(_BETWEEN_HALVES.search, values_typed(each.typed)))]
    if halves and not whole:
        return halves
    as_ratios = (
        f"Type each as {'/'.join(halves)}, leaving out a half that the note lacks. Or g" if halves else "G"
    )
    raise InputError(
        f"{places(whole or typed)}: a typed value does not say which of the model's labels it is. "
        f"{as_ratios}ive each label a column of its name: {', '.join(card.label for card in model.cards)}."
    )


def typed_by_label(cell: str | None, labels: Sequence[str]) -> list[tuple[str, str]]:
    """Each value of a cell, or each half of one, after its label.

    >>> typed_by_label("120/80 mmHg; 95/", ("systolic", "diastolic"))
    [('systolic', '120'), ('diastolic', '80 mmHg'), ('systolic', '95')]
    """
    if len(labels) == 1:
        return [(labels[0], typed) for typed in values_typed(cell)]
    return [
        (label, half.strip())
        for typed in values_typed(cell)
        for label, half in zip(labels, _BETWEEN_HALVES.split(typed, maxsplit=1), strict=True)
        if half.strip()
    ]


def in_their_notes(model: ExtractorModel, examples: Sequence[Example]) -> list[Example]:
    """The examples but for those, which are reported, whose typed value is not in the note."""
    labels = typed_labels(model, examples)
    scale = next(card.scale for card in model.cards if card.label == labels[0])
    apart = list(map(halves_apart, examples)) if len(labels) > 1 else examples
    kept = {id(each) for each, _ in located(apart, scale)}
    return [each for each, its in zip(examples, apart, strict=True) if id(its) in kept]


def with_halves_marked(model: ExtractorModel, examples: Sequence[Example]) -> list[Example]:
    """The examples with a span on each half in place of their typed ratios, to train on."""
    labels, examples = typed_labels(model, examples), in_their_notes(model, examples)
    marked = [replace(each, typed=None) for each in examples]
    cells = [typed_by_label(each.typed, labels) for each in examples]
    for card in model.cards:
        halves = [
            replace(each, typed="; ".join(half for label, half in cell if label == card.label))
            for each, cell in zip(examples, cells, strict=True)
        ]
        found = with_spans(halves, card.label, model.keywords, model.window, card.scale)
        marked = [
            replace(each, spans=tuple(sorted({*each.spans, *its.spans})))
            for each, its in zip(marked, found, strict=True)
        ]
    return marked


def halves_apart(example: Example) -> Example:
    """A note may write the halves apart, as in `SBP 120, DBP 80`, so each is looked for by itself."""
    halves = (
        half for typed in values_typed(example.typed) for half in _BETWEEN_HALVES.split(typed, maxsplit=1)
    )
    return replace(example, typed="; ".join(halves)) if example.typed else example


def _halves_of(model: ExtractorModel, examples: Sequence[Example]) -> tuple[str, ...]:
    """The second half is the one that belongs to the first: by a link card, or else in the results."""
    in_units = {card.label for card in model.cards if card.scale.unit}
    pairs = Counter((link.owner, link.label) for link in model.links if link.owner in in_units)
    for values in () if pairs else model.results(examples[:_ENOUGH_TO_TELL]):
        numbers = {each.start: each.label for each in values if each.value is not None}
        pairs.update((numbers[each.belongs_to], each.label) for each in values if each.belongs_to in numbers)
    labels = {card.label for card in model.cards}
    return next((pair for pair, _ in pairs.most_common() if set(pair) == labels), ())
