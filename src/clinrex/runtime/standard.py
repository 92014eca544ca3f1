"""Standard values: a note's quantities in their label's unit. No unit is guessed. Standard library only."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clinrex.text.quantities import Quantity
from clinrex.text.scales import Scale
from clinrex.text.unit_table import TEMPERATURE_UNITS
from clinrex.text.units import distinct_units, same_unit, unit_of

OUT_OF_RANGE = "outside the plausible range"
UNIT_UNTOLD = "its unit cannot be told"
UNIT_UNCONVERTED = "its unit cannot be converted"
UNIT_INFERRED = "unit inferred"
"""How a `caveat` on a standard value begins. A colon and the particulars follow."""


class Standard(NamedTuple):
    """The standard columns of a row, and what is to be said of them."""

    standard_value: float | None = None
    standard_low: float | None = None
    standard_high: float | None = None
    standard_unit: str | None = None
    caveat: str | None = None


def stated_unit(written: str | None, scale: Scale) -> str | None:
    """A lone `L` flags a low result, unless the label is a volume."""
    return None if written == "L" and not scale.converts(written) else written


def units_in_use(written: Iterable[str | None], scale: Scale) -> list[str]:
    """Of the units that a note gives a label's values, those that are known and whole."""
    site_unit = unit_of(scale.site_unit) if scale.site_unit else None
    if site_unit and site_unit.dimension == "time":
        return []  # A note moves freely between weeks and years, so one says nothing of the next.
    known = (unit for unit in dict.fromkeys(written) if unit and unit_of(unit))
    return distinct_units(unit for unit in known if scale.converts(unit) or not _completions(unit, scale))


def standardised(read: Quantity, scale: Scale, in_use: Sequence[str] = ()) -> Standard:
    """A quantity on a scale. `in_use` is from `units_in_use`.

    >>> fever = Scale("°C", 30, 45, bare_units=("°C", "°F"))
    >>> standardised(Quantity(value=100.4), fever)
    Standard(standard_value=38.0, standard_low=None, standard_high=None, standard_unit='°C', \
caveat='unit inferred: °F, the only plausible one')
    """
    if read.value is None and read.low is None:
        return Standard()
    if scale.unit is None or (read.unit and scale.converts(read.unit)):
        return _in_unit(read, read.unit, scale)
    if not read.unit:
        return _inferred(read, scale, in_use, [scale.bare_units, scale.rare_units])
    if not (whole := _completions(read.unit, scale)):
        return Standard(caveat=f"{UNIT_UNCONVERTED}: it should be {scale.unit} or the like")
    fitting = [unit for unit in in_use if any(same_unit(unit, each) for each in whole)]
    fits_the_site = any(same_unit(scale.site_unit, each) for each in whole)
    return _inferred(read, scale if fits_the_site else scale._replace(site_unit=None), fitting, [whole])


def _in_unit(read: Quantity, unit: str | None, scale: Scale, caveat: str | None = None) -> Standard:
    if not _is_plausible(read, unit, scale):
        return _out_of_range(scale)
    value, low, high = (None if number is None else scale.standard(number, unit) for number in read[1:4])
    return Standard(value, low, high, scale.unit, caveat)


def _out_of_range(scale: Scale) -> Standard:
    return Standard(caveat=f"{OUT_OF_RANGE}: {scale.in_words()}")


def _is_plausible(read: Quantity, unit: str | None, scale: Scale) -> bool:
    """The margin around a value, as in `7 ± 2`, may reach outside the range."""
    numbers = (read.low, read.high) if read.value is None else (read.value,)
    return all(scale.allows(number, unit) for number in numbers if number is not None)


def _inferred(
    read: Quantity, scale: Scale, in_use: Sequence[str], tiers: Sequence[Sequence[str]]
) -> Standard:
    """For a number with no whole unit: the note's own, the site's, or the only one of a tier that fits."""

    def plausible(units: Iterable[str | None]) -> list[str]:
        fit = (unit for unit in units if unit and scale.converts(unit) and _is_plausible(read, unit, scale))
        return distinct_units(fit)

    def taken(unit: str, why: str) -> Standard:
        return _in_unit(read, unit, scale, f"{UNIT_INFERRED}: {unit}, {why}")

    def usual(units: Iterable[str]) -> list[str]:
        numbers = [number for number in read[1:4] if number is not None]
        return [unit for unit in units if all(scale.is_usual(number, unit) for number in numbers)]

    unsaid = next(filter(None, map(plausible, tiers)), [])
    of_the_note = plausible(in_use)
    if usual(unsaid):  # In "12,000/µL, later 11.8" the writer has changed units.
        of_the_note = usual(of_the_note)
    if _agree(read, of_the_note, scale):
        return taken(of_the_note[0], "as elsewhere in the note")
    if plausible([scale.site_unit]):
        return taken(str(scale.site_unit), "the site's unit")
    # Nothing says whether the number is plausible in a unit that cannot be converted.
    others = [unit for unit in in_use if not scale.converts(unit)]
    possible = of_the_note or unsaid
    if not possible:
        return _out_of_range(scale)
    why = "the only usual one" if 0 < len(usual(possible)) < len(possible) else "the only plausible one"
    possible = usual(possible) or possible
    if others or not _agree(read, possible, scale):
        return Standard(caveat=f"{UNIT_UNTOLD}: {' or '.join(possible + others)}")
    return taken(possible[0], why)


def _agree(read: Quantity, units: Sequence[str], scale: Scale) -> bool:
    """Whether there is a unit, and any others give the same numbers, as mEq/L and mmol/L may."""
    return len({_in_unit(read, unit, scale) for unit in units}) == 1


def _completions(written: str, scale: Scale) -> list[str]:
    """The scale's usual units that this may be short for, as `g` is for g/dL, and `degrees` for °F."""
    unit, usual = unit_of(written), [*scale.bare_units, *scale.rare_units]
    if unit and unit.dimension == "degrees":
        return [each for each in TEMPERATURE_UNITS if scale.converts(each)]
    if not unit and not any(
        map(str.isdigit, written)
    ):  # A power of ten is no unit until it is per something.
        return []
    longer = [f"{written}/{each.rpartition('/')[2]}" for each in usual if "/" in each]
    return [each for each in usual if any(same_unit(each, whole) for whole in longer)]
