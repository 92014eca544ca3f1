"""Reads units, simple or compound: where one ends, what it measures, and how large it is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, lru_cache
from math import isclose, prod
from typing import NamedTuple

from clinrex.text.phrases import WORD_END, any_phrase, tokens_of
from clinrex.text.tokens import LETTER, NUMBER, fold
from clinrex.text.unit_table import DIVISORS, LOOSE_DIMENSIONS, OFFSETS, UNIT_TABLE, WORDLIKE_SPELLINGS


class Unit(NamedTuple):
    """A number in this unit is `number * factor + offset` in the base units of its `dimension`."""

    name: str
    dimension: str
    factor: float
    offset: float = 0.0

    def is_same(self, other: "Unit") -> bool:
        return self.dimension == other.dimension and isclose(self.factor, other.factor)


def _table_rows() -> Iterator[tuple[Unit, list[str]]]:
    for line in re.sub(r",\n +", ", ", UNIT_TABLE).strip().splitlines():
        name, dimension, factor, others = map(str.strip, line.split("|"))
        unit = Unit(name, dimension, float(Fraction(factor)), OFFSETS.get(name, 0.0))
        yield unit, [name, *filter(None, others.split(", "))]


SIMPLE_UNITS = {spelling: unit for unit, its_spellings in _table_rows() for spelling in its_spellings}

_OTHER_NOTATIONS = (
    (r"^(?:k|thou|thousand|miles|[x×*] 1000) (?=/)", "10e3 "),
    (
        r"^(?:[x×*] )?10 (?:[e^*(] )+(\d\d?)(?: \))?|^(?:[x×*] )?10 ?(\d\d?)(?= /)|^[x×*] 10(\d\d?)$",
        r"10e\1\2\3",
    ),
    (r"^giga (?=/)", "10e9 "),
    (r"(?: [.·*])? (\S+)(?: \^)? - 1\b", r" / \1"),
    (r"(?: [.·*])? (\S+)(?: \^)? - ([23])\b", r" / \1 \2"),
    (r"\( (m (?:\^ )?2) \)", r"\1"),
    (r"(?<=m) \( ([23]) \)", r" \1"),
    (r"^kg \. m 2$", "kg / m 2"),
    (r" \^", ""),
)
_OTHER_DIVISIONS = (
    (r"\b(?:per|por)\b|\\|^x(?= ?(?:mm3|min)$)", "/"),
    (r" \.(?!\S)", ""),
    (r"(?<=g) (?:(?:/ )?%|/ 100 ml)", " / dl"),
)
"""Such as `x109/L`, `kg.m-2`, `g per dl` and `g%`. They are rewritten as tokens with spaces between."""

_MOLAR = re.compile(r"^([mµμun])M(?:/[lL])?$")
"""Only its capital tells `mM` from millimetres."""


def spellings(of_time: bool) -> tuple[str, ...]:
    """The one-word spellings of the units of time, or of all others, for a rule's `{unit}`."""
    return tuple(
        spelling
        for spelling in _plain_spellings()
        if (SIMPLE_UNITS[spelling].dimension == "time") == of_time and len(tokens_of(spelling)) == 1
    )


def _plain_spellings() -> list[str]:
    """Without those that are often something else, and those with digits, which are read as powers."""
    return [each for each in SIMPLE_UNITS if each not in WORDLIKE_SPELLINGS and not re.search(r"\d", each)]


@cache
def unit_regex() -> re.Pattern[str]:
    """Matches a known unit in folded text, with its powers and whatever it is per.

    >>> unit_regex().match("ml/min/1.73 m2 at rest")[0]
    'ml/min/1.73 m2'
    """
    # A superscript that was flattened is often set apart, as in `/mm 3` and `kg/m(2)`.
    apart = r"(?:(?<=/mm)|(?<=/ mm)) (?:³|3(?![.,]?\d))|(?<=/m) (?:²|2(?![.,]?\d| \w))|(?<=m)\([23]\)"
    power = rf"(?:\^?[23](?![.,]?\d)|\^-?\d|{apart})?"
    inverse = r"(?:\^?-[123](?![.,]?\d)|⁻[¹²³])"
    divisor = any_phrase(DIVISORS.split())
    simple = any_phrase(_plain_spellings())
    known = rf"(?:cm ?h[2₂]o|kg\.m(?=[2²])²?|(?:[mμ]c?)?g[rm]?s? ?%|{simple}){power}"
    per = (
        rf"(?:\.?/ ?| / ?|\\| per | por )(?:1[.,]73(?: ?m[2²]?{power})?|{known}(?! ?[:=] ?\d))"
        r"|/\(m\^?2\)"
        rf"|(?<!%)(?<!cm|kg)(?<![ \d]m)/{NUMBER} ?{divisor}{power}|/{LETTER}{{2,}}+|[.·* ]{divisor}{inverse}"
    )
    # A letter, a slash and a letter is shorthand, such as s/p or d/c, unless the second is a usual divisor.
    shorthand = rf"(?!y/o){LETTER}/(?![dhlms]{WORD_END}){LETTER}{WORD_END}"
    exponent = r"(?:[e^*]\*? ?\d\d?|[⁰¹²³⁴-⁹]+|\(\d\d?\))"
    scale = rf"(?:[x×*] ?10 ?(?:{exponent}| ?\d\d?(?= ?/))|10{exponent}(?= ?/)|(?:k|thou|miles|giga)(?=/))"
    per_something = (
        rf"(?:/ ?|(?:per|por) (?=min|cubic|micro)|x ?(?=mm[3³]|min\b)|{LETTER}{{4,}}+/(?=mm|[μum]l))"
    )
    return re.compile(
        rf"(?!{shorthand})(?:(?:{scale} ?)?{known}|{scale}|{per_something}{known})(?:{per}){{0,4}}"
    )


@lru_cache(maxsize=1 << 12)
def usual_spelling(unit: str) -> str:
    """The same for every spelling of a unit. A word that is not in the table only loses a plural's `s`.

    >>> usual_spelling("Milligrams/día")
    'mg / d'
    """
    spelt = _spaced(_MOLAR.sub(r"\1mol/L", unit))
    for written, usual in _OTHER_NOTATIONS:
        spelt = re.sub(written, usual, spelt)
    names, any_spelling = _usual_names()
    spelt = any_spelling.sub(lambda found: names.get(found[0], found[0][:-1]), spelt)
    for written, usual in _OTHER_DIVISIONS:
        spelt = re.sub(written, usual, spelt)
    return spelt


def _spaced(unit: str) -> str:
    return " ".join(tokens_of(unicodedata.normalize("NFKC", fold(unit))))


@cache
def _usual_names() -> tuple[dict[str, str], re.Pattern[str]]:
    names = {_spaced(spelling): fold(unit.name) for spelling, unit in SIMPLE_UNITS.items()}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return names, re.compile(rf"(?<!\S)(?:{longest_first}|{LETTER}{{3,}}s)(?!\S)")


@lru_cache(maxsize=1 << 12)
def unit_of(written: str) -> Unit | None:
    """What a unit measures and how large it is, if all its parts are known.

    >>> unit_of("mg/dL")[1:3], unit_of("K/uL").is_same(unit_of("x10^9/L"))
    (('mass/volume', 0.01), True)
    """
    parts = _unit_parts(written)
    known = [part for part in parts if part]
    if len(known) < len(parts):
        return None
    above, *below = known
    if not below:
        return above
    dimension = "/".join([above.dimension, *sorted(part.dimension for part in below)])
    return Unit(written, dimension, above.factor / prod(part.factor for part in below))


def _unit_parts(written: str) -> list[Unit | None]:
    """What stands between the slashes. Before the first, nothing or a word for what is counted is a count."""
    by_name = _units_by_name()
    texts = [part.strip() for part in usual_spelling(written).split("/")]
    parts: list[Unit | None] = []
    for text in texts:
        times, name = re.fullmatch(r"(?:(\d+(?:[.,]\d+)?(?:e\d\d?)?) ?)?(.*)", text).groups()  # type: ignore[union-attr]
        is_count = not parts and name not in by_name and len(texts) > 1 and not 0 < len(name) < 4
        # Kidney function is given for each 1.73 m2, whose unit is often cut short.
        name = "m2" if times in ("1.73", "1,73") else "cells" if is_count else name
        unit = by_name.get(name)
        scale = float((times or "1").replace(",", ".").replace("10e", "1e"))
        parts.append(unit._replace(factor=unit.factor * scale) if unit and scale else None)
    return parts


@cache
def _units_by_name() -> dict[str, Unit]:
    return {fold(unit.name): unit for unit in SIMPLE_UNITS.values()}


def is_known_unit(written: str) -> bool:
    """Stricter than `unit_of`, which takes any long word before a slash for something that is counted."""
    counted = usual_spelling(written).partition("/")[0].strip()
    return unit_of(written) is not None and (not counted.isalpha() or counted in _units_by_name())


def same_unit(one: str | None, other: str | None) -> bool:
    """Whether both are known, and are one unit however they are spelt."""
    first, second = (unit_of(each) if each else None for each in (one, other))
    return bool(first and second and first.is_same(second))


def distinct_units(units: Iterable[str]) -> list[str]:
    """The first spelling of each."""
    kept: list[str] = []
    for unit in units:
        if not any(same_unit(unit, other) for other in kept):
            kept.append(unit)
    return kept


def units_differ(one: str | None, other: str | None) -> bool:
    """Whether two units are surely not the same. One may leave out what the other is per.

    >>> units_differ("mg", "ng"), units_differ("kg", "kilos"), units_differ("mg", "mg/day")
    (True, False, False)
    """
    if not one or not other or one == other or same_unit(one, other):
        return False
    pairs = zip(_unit_parts(one), _unit_parts(other), strict=False)
    return any(a and b and not _may_be_same(a, b) for a, b in pairs)


def _may_be_same(one: Unit, other: Unit) -> bool:
    if "degrees" in (one.dimension, other.dimension):
        one = one._replace(factor=other.factor)
    one, other = (
        each._replace(dimension=LOOSE_DIMENSIONS.get(each.dimension, each.dimension)) for each in (one, other)
    )
    return one.is_same(other)
