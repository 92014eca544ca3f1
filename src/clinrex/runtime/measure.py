"""The numbers of a note's values, as written and on their labels' scales. Standard library only."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clinrex.reader.roles import Mention
from clinrex.runtime.choose import Chosen
from clinrex.runtime.standard import OUT_OF_RANGE, Standard, standardised, stated_unit, units_in_use
from clinrex.text.document import Document
from clinrex.text.marks import orders_of
from clinrex.text.numbers import TWO_READINGS
from clinrex.text.quantities import UNSETTLED_MARK, Quantity
from clinrex.text.scales import Scale, rounded
from clinrex.text.tokens import NUMBER
from clinrex.text.values import SpanReading, read_span, reading_of


class Measure(NamedTuple):
    quantity: Quantity
    standard: Standard


def measured(
    document: Document, chosen: Sequence[Chosen], mentions: Sequence[Mention | None]
) -> list[Measure]:
    """`mentions` has each value's first number, whose unit may come from its name or its table."""
    readings, units = [], []
    by_label: dict[tuple[str, Scale], list[str | None]] = defaultdict(list)
    for (settings, (_, start, end, _), _), mention in zip(chosen, mentions, strict=True):
        # The reader has read most spans already, but not with the sizes of this model's values.
        read = mention and reading_of(mention.written, start, end, document.folded)
        read = read or read_span(document.quantities.for_sizes(settings.sizes), start, end)
        readings.append(read)
        units.append(stated_unit(read.quantity.unit or (mention.unit if mention else None), settings.scale))
        by_label[settings.label, settings.scale].append(units[-1])
    in_use = {
        label: units_in_use(its, scale) if scale.unit else [] for (label, scale), its in by_label.items()
    }
    return [
        _measure(document, each, read, unit, in_use[each.settings.label])
        for each, read, unit in zip(chosen, readings, units, strict=True)
    ]


def _measure(
    document: Document, chosen: Chosen, read: SpanReading, unit: str | None, in_use: Sequence[str]
) -> Measure:
    """Where a mark has two readings and only one is plausible, the range gets a say in which it is."""
    scale, (_, start, end, _) = chosen.settings.scale, chosen.candidate

    def on_scale(quantity: Quantity) -> Standard:
        return standardised(quantity._replace(unit=unit), scale, in_use)

    standard = on_scale(read.quantity)
    if read.caveat == UNSETTLED_MARK or _is_out_of_range(standard):
        numbers = re.findall(NUMBER, document.folded[start:end])
        both = {number: on_scale(Quantity(value=number)) for number in _two_readings(numbers)}
        plausible = [number for number, its in both.items() if not _is_out_of_range(its)]
        if len(plausible) == 1:
            read = read_span(document.quantities.for_sizes(orders_of(plausible)), start, end)
            standard = on_scale(read.quantity)
        elif len(numbers) == 1 and read.caveat and _come_to_one(list(both.values())):
            standard = both.popitem()[1]  # 11,450 cells are 11.45 x 10^9/L, read either way.
    return Measure(read.quantity, standard._replace(caveat=read.caveat) if read.caveat else standard)


def _two_readings(numbers: Sequence[str]) -> tuple[float, ...]:
    """The first number with a mark before three digits: as thousands, and as decimals."""
    digits = next((re.sub("[.,]", "", each) for each in numbers if TWO_READINGS.fullmatch(each)), None)
    return (float(digits), int(digits) / 1000) if digits else ()


def _come_to_one(readings: Sequence[Standard]) -> bool:
    sizes = {its.standard_value and rounded(its.standard_value) for its in readings}
    return len(sizes) == 1 and None not in sizes


def _is_out_of_range(standard: Standard) -> bool:
    return (standard.caveat or "").startswith(OUT_OF_RANGE)
