"""Whether two ways of writing a value mean the same."""

from typing import NamedTuple

from clinrex.text.tokens import TOKEN, fold
from clinrex.text.values import quantity


class Meaning(NamedTuple):
    amount: tuple[object, ...]
    unit: str | None

    def matches(self, other: "Meaning") -> bool:
        return self.amount == other.amount


def meaning(text: str, start: int = 0, end: int | None = None, sizes: tuple[int, ...] = ()) -> Meaning:
    read = quantity(text, start, end, sizes)
    if read.value is None and read.low is None:
        return Meaning(tuple(TOKEN.findall(fold(text[start:end]))), None)
    return Meaning(read[:4], read.unit)
