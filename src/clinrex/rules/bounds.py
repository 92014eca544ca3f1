"""Reads a range of numbers as people type one: `number > 25`, `18.5 <= number < 25`, `between 5 and 9`."""

import re
from math import inf
from typing import NamedTuple

from clinrex.errors import InputError
from clinrex.rules.pattern import NO_SPACE, Pattern, Range, Word, choice, phrase
from clinrex.text.tokens import fold

MINUS, PLUS = (Word("-"), NO_SPACE), (Word("+"), NO_SPACE)

_SIGNS = {
    "≥": (">=", "=>", "≥", "at least"),
    "≤": ("<=", "=<", "≤", "at most"),
    ">": (">", "over", "above", "more than", "greater than"),
    "<": ("<", "under", "below", "less than"),
    "=": ("==", "=", "equal to"),
}
_MEANT = {spelt: sign for sign, spellings in _SIGNS.items() for spelt in spellings}
_MIRRORED = str.maketrans("<>≤≥", "><≥≤")
_SIGN = f"({'|'.join(sorted(_MEANT, key=len, reverse=True))})"
_CUT = r"((?:[-+] ?)?(?:[1-9]\d{0,2}(?:,\d{3}){1,4}(?:\.\d{1,15})?|\d{1,15}(?:[.,]\d{1,15})?|\.\d{1,15}))"
_BOUNDS = re.compile(rf"(?:number ?)?{_SIGN} ?{_CUT}(?:,? ?(?:and |& ?)?(?:number ?)?{_SIGN} ?{_CUT})?")
_AROUND = re.compile(rf"{_CUT} ?{_SIGN} ?number(?: ?{_SIGN} ?{_CUT})?")
_BETWEEN = re.compile(rf"(?:number )?(?:between |from )?{_CUT} ?(?:and|to|\.\.|-) ?{_CUT}")
_EXACTLY = re.compile(rf"number {_CUT}")


class Bounds(NamedTuple):
    """Unlike a `Range`, which tests a token's digits, these may be negative. An open end is infinite."""

    low: float
    high: float
    without_low: bool
    with_high: bool

    @property
    def is_empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.without_low or not self.with_high))

    @property
    def is_signed(self) -> bool:
        """Whether they were written with negative numbers in mind."""
        return -inf < self.low < 0 or (self.high <= 0 and self.low < 0)

    @property
    def reaches_zero(self) -> bool:
        return self.high > 0 or (self.high == 0 and self.with_high)

    def unsigned(self) -> Range:
        """The part from zero up."""
        low, high = self.low if self.low >= 0 else None, self.high if self.high < inf else None
        return Range(low, high, self.without_low and low is not None, self.with_high and high is not None)

    def signed(self, plus: tuple[Pattern, ...] = ()) -> Pattern:
        """A minus sign before the sizes below zero, or `plus` before the others."""
        nearest = (-self.high, not self.with_high) if self.high < 0 else (0.0, True)
        below = Bounds(nearest[0], -self.low, nearest[1], not self.without_low)
        above = self._replace(low=0.0, without_low=False)
        options = [phrase([*MINUS, below.unsigned()])]
        return choice(options + [phrase([*plus, above.unsigned()])] * self.reaches_zero)


def bounds_in(source: str) -> Bounds | None:
    """None if this is no range at all. Both ends of `between` count.

    >>> bounds_in("18.5 <= Number<25") == bounds_in("number under 25 and at least 18,5")
    True
    """
    text = " ".join(fold(source).split())
    if found := _BOUNDS.fullmatch(text):
        tests = [(found[1], found[2]), (found[3], found[4])]
    elif found := _AROUND.fullmatch(text):
        tests = [(_MEANT[found[2]].translate(_MIRRORED), found[1]), (found[3], found[4])]
    elif found := _EXACTLY.fullmatch(text):
        tests = [("=", found[1])]
    elif found := _BETWEEN.fullmatch(text):
        tests = [("≥", found[1]), ("≤", found[2])]
    else:
        return None
    cuts = [(_MEANT[sign], _number(cut)) for sign, cut in tests if sign]
    lows = [(cut, sign == ">") for sign, cut in cuts if sign in "≥>="]
    highs = [(cut, sign != "<") for sign, cut in cuts if sign in "≤<="]
    if lows[1:] or highs[1:]:
        raise InputError("a range has at most one lower and one upper end.")
    (low, without_low), (high, with_high) = (*lows, (-inf, True))[0], (*highs, (inf, False))[0]
    bounds = Bounds(low, high, without_low, with_high)
    if bounds.is_empty:
        raise InputError(
            "no number lies in this range. For either of two, write {number < 5} | {number > 9}."
        )
    return bounds


def _number(cut: str) -> float:
    """A comma before three digits marks thousands. Any other is a decimal mark, as a point always is."""
    marks_thousands = re.fullmatch(r"[-+]? ?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", cut)
    return float(cut.replace(",", "" if marks_thousands else ".").replace(" ", "")) + 0.0
