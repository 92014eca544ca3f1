"""Keeps the two numbers of a ratio such as `120/80` together. Standard library only."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from clinrex.reader.mentions import reader_of
from clinrex.reader.roles import FIRST_OF_RATIO, SECOND_OF_RATIO, Mention
from clinrex.reader.vocabulary import Words
from clinrex.text.document import Document
from clinrex.text.records import Value

IS_A_RATIO = "it is a ratio: see numerator and denominator"

_WIDEST_RATIO_GAP = 50


def ratio_cells(mention: Mention | None, start: int, end: int) -> dict[str, Any]:
    """The cells of a value whose span holds both numbers of a ratio. `mention` is its first number."""
    if not mention or not mention.partner or mention.role != FIRST_OF_RATIO:
        return {}
    above, below = mention.written.quantity, mention.partner.quantity
    holds_both = start <= mention.written.first and mention.partner.last <= end <= mention.partner.end
    if not holds_both or above.value is None or below.value is None:
        return {}
    return {
        "comparator": above.comparator,
        "unit": below.unit or above.unit,
        "caveat": IS_A_RATIO,
        "numerator": above.value,
        "denominator": below.value,
    }


def link_halves(document: Document, values_by_model: Sequence[list[Value]], words: Words) -> None:
    """Make each value on the second half of a ratio belong to the value on its first half, in place."""
    spans = sorted({(value.start, value.end) for values in values_by_model for value in values})
    owners = dict(_halves(document, spans, words))
    for values in values_by_model if owners else ():
        for at, value in enumerate(values):
            if value.belongs_to is None and (value.start, value.end) in owners:
                values[at] = value._replace(belongs_to=owners[value.start, value.end])


def _halves(
    document: Document, spans: Sequence[tuple[int, int]], words: Words
) -> Iterator[tuple[tuple[int, int], int]]:
    """Each span on a second half, with the start of the span on its first half."""
    reader = reader_of(document, words)
    first_halves: dict[int, int] = {}
    for span in _close_together(spans):
        start, end = document.from_given(*span)
        mention = next(reader.mentions(start, end), None)
        if not mention or not mention.partner:
            continue
        if mention.role == FIRST_OF_RATIO and end <= mention.partner.first:
            first_halves.setdefault(mention.written.first, span[0])
        elif mention.role == SECOND_OF_RATIO and mention.partner.first in first_halves:
            yield span, first_halves[mention.partner.first]


def _close_together(spans: Sequence[tuple[int, int]]) -> Iterable[tuple[int, int]]:
    """Those of the sorted spans that have a neighbour near enough to be the other half."""
    pairs = pairwise(spans)
    return dict.fromkeys(
        span for one, other in pairs if other[0] - one[1] <= _WIDEST_RATIO_GAP for span in (one, other)
    )
