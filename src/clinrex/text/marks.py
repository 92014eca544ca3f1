"""Settles whether a point, comma or space before three digits marks thousands.

Four witnesses vote: the number's own form, its unit, the note's other numbers, and the sizes of the values
that a model was trained on. Votes above zero are for thousands. A reading that too few support is not given.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from math import floor, log10

from clinrex.text.numbers import TWO_READINGS
from clinrex.text.tokens import NUMBER
from clinrex.text.unit_table import NEVER_IN_THOUSANDS, NEVER_IN_THOUSANDTHS, SELDOM_IN_THOUSANDTHS
from clinrex.text.units import Unit, unit_of

Sizes = tuple[int, ...]
"""The least and the greatest order of magnitude of some values, or nothing."""

_ENOUGH_VOTES = 2
_VOTES_BY_ZEROS = (0, 1, 2, 4)
"""Decimals are seldom padded with zeros, and counts are often round."""
_VOTES_FOR_SIX_FIGURES = 2
_VOTES_BY_UNIT = ((NEVER_IN_THOUSANDS, -12), (NEVER_IN_THOUSANDTHS, 4), (SELDOM_IN_THOUSANDTHS, 2))
_VOTES_OF_THE_NOTE = 2
_VOTES_OF_TRAINING = 3
_PLAINLY_THOUSANDS = re.compile(r"[0-9]([., ])(?:000|\d{3}(?<! \d{3})\1\d{3})(?![.,]?\d)")
_PLAINLY_DECIMAL = re.compile(r"[0-9](?<![\d.,].)(?:\d*+([.,])\d\d?|(?<=0)([.,])\d++)(?![.,]?\d)")


class Habits(dict[str, int]):
    """For each mark, 1 if a note's plain cases have it before thousands, -1 if before decimals, or else 0.

    The note is read when first asked.
    """

    def __init__(self, folded: str) -> None:
        self._folded = folded

    def __missing__(self, wanted: str) -> int:
        thousands = set(_PLAINLY_THOUSANDS.findall(self._folded))
        decimals = {one or other for one, other in _PLAINLY_DECIMAL.findall(self._folded)}
        self[" "] = int(" " in thousands)
        for mark, other in (".,", ",."):
            self[mark] = (mark in thousands or other in decimals) - (mark in decimals or other in thousands)
        return self[wanted]


def marks_thousands(digits: str, unit: str | None, habit: int, sizes: Sizes) -> bool | None:
    """Whether the mark in digits such as `1,250` stands for thousands. None if that cannot be told.

    >>> marks_thousands("1.850", "kg", 0, ()), marks_thousands("1,000", None, 0, ())
    (False, True)
    >>> print(marks_thousands("1,250", None, 0, ()))
    None
    """
    whole, group = digits[:-4], digits[-3:]
    votes = _VOTES_BY_ZEROS[3 - len(group.rstrip("0"))] + _VOTES_FOR_SIX_FIGURES * (len(whole) == 3)
    # Doses are halved and halved again, so a number in eighths, such as 3.375, may have decimals in any unit.
    in_eighths = len(whole) == 1 and int(group) % 250 == 125
    votes += min(_votes_of_unit(unit), 0) if in_eighths else _votes_of_unit(unit)
    votes += _VOTES_OF_THE_NOTE * habit
    votes += _VOTES_OF_TRAINING * (_fits(len(whole) + 2, sizes) - _fits(len(whole) - 1, sizes))
    return votes > 0 if abs(votes) >= _ENOUGH_VOTES else None


def space_marks_thousands(digits: str, unit: str | None, habit: int, sizes: Sizes) -> bool:
    """Whether digits such as `3 250` are one number and not two. No number begins with a zero."""
    first, *groups = digits.split()
    if any(group.startswith("0") for group in groups):
        return True
    whole = len(first) + 3 * len(groups) - 1
    votes = _votes_of_unit(unit) + _VOTES_OF_THE_NOTE * habit
    votes += _VOTES_OF_TRAINING * (_fits(whole, sizes) - (_fits(len(first) - 1, sizes) and not unit))
    return votes >= _ENOUGH_VOTES


def _fits(order: int, sizes: Sizes) -> bool:
    return bool(sizes) and min(sizes) - 1 <= order <= max(sizes) + 1


@lru_cache(maxsize=1 << 10)
def _votes_of_unit(written: str | None) -> int:
    unit = unit_of(written) if written else None
    # A dose is as large whatever time it is given over.
    if written and unit and unit.dimension.endswith("/time") and unit.dimension != "count/time":
        unit = unit_of(written.partition("/")[0])
    return next((votes for known, votes in _unit_votes() if unit and unit.is_same(known)), 0)


@cache
def _unit_votes() -> list[tuple[Unit, int]]:
    listed = [(unit_of(name), votes) for names, votes in _VOTES_BY_UNIT for name in names.split(", ")]
    return [(unit, votes) for unit, votes in listed if unit]


def orders_of(numbers: Iterable[float | Decimal], folded: Iterable[str] = ()) -> Sizes:
    """The sizes of some numbers. Failing any, those that texts with two readings suggest together.

    Counts spread out, so numbers that all stay within a tenth of one whole number have decimals.
    """
    sizes = [abs(float(number)) for number in numbers if number]
    doubtful = {each for text in folded for each in re.findall(NUMBER, text) if TWO_READINGS.fullmatch(each)}
    if not sizes and len(doubtful) > 1 and len(starts := {each[:-2] for each in doubtful}) == 1:
        sizes = [int(start[:-2]) for start in starts if start.endswith("0")]
    return tuple(sorted({max(-100, min(floor(log10(end(sizes))), 100)) for end in (min, max) if sizes}))
