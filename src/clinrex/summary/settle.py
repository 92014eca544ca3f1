"""Settles, once every row is read, which reading stands for each patient, and what must be said of it."""

from dataclasses import dataclass

import numpy as np

from clinrex.arrays import Array
from clinrex.summary.coded import Coded, best_of, coded_numbers, taken, together
from clinrex.summary.observations import NO_UNIT, Codes
from clinrex.summary.pick import (
    COUNT,
    FIRST_CAUSE,
    INEXACT,
    PASSED_OVER,
    Contenders,
    Picker,
    Tallies,
    series_of,
    series_parts,
)
from clinrex.summary.selection import Selection

TIED_AS = {"first": "early", "last": "late", "nearest": "near"}


@dataclass
class Picks:
    """For each slot (a patient, topic and unit): its counts, its caveat, and its row of `rows`, or -1."""

    patient: Array
    topic: Array
    unit: Array
    count: Array
    inexact: Array
    caveat: Array
    best: Array
    rows: Contenders

    def of_best(self, name: str) -> Array:
        """A column of the picked rows, with None for a number that is missing."""
        column = taken(getattr(self.rows, name), self.best)
        if name in ("days", "confidence"):
            column[np.isnan(column.astype(float))] = None
        return column


def settle(picker: Picker, is_dated: bool, across_units: bool) -> Picks:
    """Each unit and class gets a pick of its own, unless `across_units`, when `unit` is that of the pick."""
    selection, codes = picker.selection, picker.codes
    rows, tallies = picker.finish()
    tallies.series, rows.series = (
        _in_final_units(its.series, codes, across_units) for its in (tallies, rows)
    )
    by_unit = tallies.summed()
    patient, topic, unit = series_parts(rows.series)
    slot_keys = series_of(patient, topic, NO_UNIT) if across_units else rows.series
    slots = by_unit
    if across_units:
        slots = Tallies(series_of(*series_parts(by_unit.series)[:2], NO_UNIT), by_unit.counts).summed()
    slot = slots.series.searchsorted(slot_keys)

    ahead = []  # The ranks that count before a row's own.
    if selection.by_size:  # A diastolic that stands alone is no lower than a systolic.
        ahead.append(rows.alone & np.isin(topic, [part for owner, part in codes.links if owner != part]))
    if across_units:
        ahead += _across_units(rows, by_unit, codes, selection)
    ranks = [rows.alone, *ahead, *rows.ranks()]
    # Linked topics share one contest, so that all the parts of its winning reading are picked.
    contest_keys = series_of(patient, codes.families()[topic], NO_UNIT if across_units else unit)
    contests, contest = np.unique(contest_keys, return_inverse=True)
    winner = best_of(contest, len(contests), ranks)[contest]
    best = best_of(slot, len(slots), ranks, rows.order == rows.order[winner])

    def anywhere(holds: Array) -> Array:
        """Whether it holds of any of a slot's rows."""
        return np.bincount(slot, holds, len(slots)) > 0

    picked, its_best = best >= 0, best[slot]
    in_other_unit = (its_best >= 0) & (unit != unit[its_best])
    comparable = (its_best >= 0) & (unit == unit[its_best]) & (rows.alone == rows.alone[its_best])
    if selection.by_size:
        doubt = comparable & (rows.order != rows.order[its_best]) & (rows.least < rows.most[its_best])
    else:
        doubt = (its_best >= 0) & rows.ties_with(its_best)
        if ahead:
            doubt &= ahead[0] == ahead[0][its_best]
    with_parts = best_of(contest, len(contests), ranks[1:]) if codes.links else np.zeros(0, int)
    passed = np.isin(np.arange(len(rows)), with_parts) & (rows.alone > rows.alone[winner])
    pick = selection.pick
    unsure = f"bounds or ranges leave it unsure which is {pick}"
    doubts = {
        f"no dates, so {pick} goes by the order of the rows": picked
        & (not is_dated and not selection.by_size),
        unsure if selection.by_size else f"a different value is just as {TIED_AS[pick]}": anywhere(doubt),
        "the picked reading has none": ~picked & anywhere(np.ones(len(rows), bool)),
        f"the {pick} value stands alone, so a whole reading is picked": anywhere(passed),
        "values in other units are not compared": anywhere(in_other_unit) & selection.by_size,
    }
    slot_patient, slot_topic, slot_unit = series_parts(slots.series)
    return Picks(
        slot_patient,
        slot_topic,
        taken(unit, best, NO_UNIT) if across_units else slot_unit,
        slots.counts[:, COUNT],
        slots.counts[:, INEXACT],
        _caveats(doubts, slots),
        best,
        rows,
    )


def joined(*caveats: str | None) -> str | None:
    return "; ".join(filter(None, caveats)) or None


def _in_final_units(series: Array, codes: Codes, across_units: bool) -> Array:
    """Values with no standard one are counted with those that have it. `7 METs` of `mets` is a plain 7."""
    patient, topic, unit = series_parts(series)

    def final(pair: int) -> int:
        its_topic, its_unit = divmod(pair, len(codes.units))
        is_plain = across_units and codes.is_own_unit(its_topic, its_unit)
        return codes.standard_units.get(its_topic, NO_UNIT if is_plain else its_unit)

    return series_of(
        patient, topic, coded_numbers(topic * len(codes.units) + unit).map(final).array(np.int64)
    )


def _across_units(rows: Contenders, by_unit: Tallies, codes: Codes, selection: Selection) -> list[Array]:
    """The ranks that go first where a patient's values in all units, or of all classes, give one pick."""
    patient, topic, unit = series_parts(rows.series)
    if not selection.by_size:
        return [codes.is_unknown(unit)]
    # Sizes are compared in one unit only: the patient's commonest, and a stated one before none.
    families = codes.families()
    its_patient, its_topic, its_unit = series_parts(by_unit.series)
    totals = Tallies(series_of(its_patient, families[its_topic], its_unit), by_unit.counts).summed()
    count = totals.counts[totals.series.searchsorted(series_of(patient, families[topic], unit)), COUNT]
    return [-count, unit == NO_UNIT, unit]


def _caveats(doubts: dict[str, Array], slots: Tallies) -> Array:
    """For each slot, the doubts that hold of it, and the values that were passed over."""
    said = [Coded(holds.astype(np.int64), [None, doubt]) for doubt, holds in doubts.items()]
    for why, column in zip(PASSED_OVER, slots.counts.T[FIRST_CAUSE:], strict=True):
        codes, counts = coded_numbers(column)
        said.append(Coded(codes, [f"{count} {why}" if count else None for count in counts]))
    return together(said).map(lambda caveats: joined(*caveats)).array()
