"""Reads an extracted span as a quantity."""

from collections.abc import Iterable
from typing import NamedTuple


class Quantity(NamedTuple):
    comparator: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    unit: str | None = None


def quantity(text: str, start: int = 0, end: int | None = None, sizes: tuple[int, ...] = ()) -> Quantity:
    """Read `text[start:end]`, taking the unit from the text after it if the span has none."""
    return Quantity()


def sizes_of(values: Iterable[str]) -> tuple[int, ...]:
    """The orders of magnitude of a label's training values: they settle what `1.016` is."""
    return ()
