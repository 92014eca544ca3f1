"""The study table: one row for each patient, and a few columns for each label."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from math import isnan
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.errors import InputError, within
from clinrex.summary.bands import check_one_unit
from clinrex.summary.batches import Batch
from clinrex.summary.census import Census, failed_notes
from clinrex.summary.coded import Coded, coded, taken, together
from clinrex.summary.observations import NO_UNIT, Codes, Observations, Statement
from clinrex.summary.pick import Picker
from clinrex.summary.plan import ENDINGS, PlannedColumn, TablePlan
from clinrex.summary.results import ResultsReader
from clinrex.summary.selection import Selection
from clinrex.summary.settle import Picks, joined, settle

Form = Literal["numbers", "words", "classes"]

_TYPES = dict.fromkeys(("", "_low", "_high", "_numerator", "_denominator"), float) | {
    "_days": int,
    "_count": int,
}
_OF_CLASSES = ("", "_date", "_days", "_note", "_count", "_caveat")
_ROWS_AT_ONCE = 10_000

log = logging.getLogger("clinrex")


class Shown(NamedTuple):
    """A picked value's cells."""

    main: float | str | None = None
    low: float | None = None
    high: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    band: str | None = None
    text: str | None = None
    caveat: str | None = None


@dataclass
class LabelColumns:
    """One label's columns by their endings, each with a cell for every patient."""

    plan: PlannedColumn
    form: Form
    cells: dict[str, Array]
    picked: Coded
    """Each patient's `Statement`, or None."""
    keys: Array
    """The `row_keys` of the picked rows."""

    @property
    def name(self) -> str:
        return self.plan.name

    def type_of(self, ending: str) -> type:
        return str if not ending and self.form != "numbers" else _TYPES.get(ending, str)


@dataclass
class WideTable:
    """`key` names its first column: `group`, or `id` where each row is a note."""

    key: str
    codes: Codes
    labels: list[LabelColumns]

    def __len__(self) -> int:
        return len(self.codes.patients)

    @property
    def subjects(self) -> str:
        return "patients" if self.key == "group" else "notes"

    @property
    def columns(self) -> dict[str, type]:
        return {self.key: str} | {
            each.name + end: each.type_of(end) for each in self.labels for end in each.cells
        }

    def rows(self) -> Iterator[tuple[Any, ...]]:
        for first in range(0, len(self), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            cells = (column[some].tolist() for each in self.labels for column in each.cells.values())
            yield from zip(self.codes.patients.keys[some], *cells, strict=True)

    def dicts(self) -> Iterator[dict[str, Any]]:
        names = list(self.columns)
        return (dict(zip(names, row, strict=True)) for row in self.rows())


def wide_table(
    batches: Iterable[Batch],
    reader: ResultsReader,
    plan: TablePlan,
    with_text: bool = True,
    keep: Callable[[Observations, Array], None] | None = None,
) -> WideTable:
    """Labels with the same settings are picked together.

    `keep` is given every row as it passes, with whether any column's settings ask for it.
    """
    codes, census = reader.codes, Census()
    pickers: dict[Selection, Picker] = {}

    def takes(selection: Selection, topic: int) -> bool:
        return selection in plan.selections(codes.topics.keys[topic])

    for rows in reader.read(batches):
        for selection in (each for topic in codes.topics.keys[1:] for each in plan.selections(topic)):
            if selection not in pickers:
                index = list(reader.index_dates).index(selection.nearest) if selection.nearest else 0
                pickers[selection] = Picker(selection, codes, index, partial(takes, selection))
        census.add(rows)
        asked_for = [picker.add(rows) for picker in pickers.values()]
        if keep:
            keep(rows, np.isin(rows.row, np.concatenate([np.zeros(0, np.int64), *asked_for])))
    planned = plan.columns() if codes.models else []
    _check_linked(planned, codes)
    labels = {}
    for selection in dict.fromkeys(column.selection for column in planned):
        picks = settle(pickers[selection], reader.is_dated, True) if selection in pickers else None
        for at, column in enumerate(planned):
            if column.selection == selection:
                labels[at] = _label_columns(column, picks, codes, census, with_text)
    return WideTable("group" if reader.is_grouped else "id", codes, [labels[at] for at in sorted(labels)])


def _check_linked(columns: list[PlannedColumn], codes: Codes) -> None:
    for pair in sorted(codes.links):
        owner, part = ({each.selection for each in columns if each.topic == topic} for topic in pair)
        if owner and part and owner.isdisjoint(part) and not any(each.label for each in owner | part):
            names = " and ".join(codes.topics.keys[topic].name for topic in pair)
            raise InputError(
                f"{names} are parts of one reading, and are picked as one. Give both the same settings."
            )


def _label_columns(
    plan: PlannedColumn, picks: Picks | None, codes: Codes, census: Census, with_text: bool
) -> LabelColumns:
    topic, patients = codes.topics.keys[plan.topic], len(codes.patients)
    slots = np.flatnonzero(picks.topic == plan.topic) if picks else np.zeros(0, int)
    best = picks.best[slots] if picks else slots

    def spread(cells: Callable[[Picks], Array], blank: Any = None) -> Array:
        """From a cell for each of this label's slots to one for each patient."""
        column = np.full(patients, blank)
        if picks:
            column[picks.patient[slots]] = cells(picks)
        return column

    def of_best(name: str, blank: Any = None) -> Array:
        return spread(lambda its: taken(getattr(its.rows, name), best, blank), blank)

    is_words = plan.topic in codes.with_words - codes.with_numbers
    form: Form = "classes" if topic.label is None else "words" if is_words else "numbers"
    picked = coded(of_best("statement").tolist())
    shown = picked.map(lambda its: _shown(its, plan, form, with_text) if its else Shown())
    cells = {f"_{name}": shown.map(attrgetter(name)).array() for name in Shown._fields}
    units = Coded(spread(lambda its: its.unit[slots], NO_UNIT), range(len(codes.units)))
    cells |= {"": cells["_main"], "_date": of_best("date"), "_note": of_best("id")}
    cells["_unit"] = units.map(codes.spellings.get).array()
    cells["_count"] = spread(lambda its: its.count[slots], 0)
    if plan.selection.nearest:
        cells["_days"] = np.array(
            [None if isnan(its) else int(its) for its in of_best("days", np.nan).tolist()], object
        )
    model = codes.models.number(topic.model)
    failed = np.full(patients, None)
    for (patient, its_model), count in census.failed.items():
        if its_model == model:
            failed[patient] = failed_notes(count)
    contexts = [each.context and f"its context is {each.context}" for each in codes.surroundings.keys]
    caveats = [coded(spread(lambda its: its.caveat[slots]).tolist()), shown.map(lambda its: its.caveat)]
    caveats += [Coded(of_best("surrounding", len(contexts)), [*contexts, None]), coded(failed.tolist())]
    cells["_caveat"] = together(caveats).map(lambda said: joined(*said)).array()
    if form == "numbers":
        _check_units(plan, set(cells["_unit"][np.not_equal(cells[""], np.array(None))].tolist()))
    endings = [end for end in _endings(plan, form, codes) if end in cells]
    return LabelColumns(plan, form, {end: cells[end] for end in endings}, picked, of_best("key", 0))


def _endings(plan: PlannedColumn, form: Form, codes: Codes) -> list[str]:
    if form != "numbers":
        return list(_OF_CLASSES)
    has_ratios = plan.topic in codes.with_ratios
    optional = {"_band": plan.bands is not None, "_numerator": has_ratios, "_denominator": has_ratios}
    return [ending for ending in ENDINGS if optional.get(ending, True)]


def _check_units(plan: PlannedColumn, units: set[str | None]) -> None:
    if plan.bands:
        with within(plan.name):
            check_one_unit(units)
    elif len(stated := sorted(filter(None, units))) > 1:
        log.warning(
            f"{plan.name} mixes {', '.join(stated)}, as its model has no unit to convert to. "
            f"Read {plan.name}_unit. `clinrex edit --unit` gives a model one."
        )


def _shown(statement: Statement, plan: PlannedColumn, form: Form, with_text: bool) -> Shown:
    """The main cell never holds a number that nobody wrote, unless midpoints are asked for."""
    if form != "numbers":
        return Shown(statement.label if form == "classes" else statement.text)
    main, low, high = statement.numbers
    if (extent := statement.extent) and extent.form == "bound":
        main = None
        low, high = (end if abs(end) < np.inf else None for end, _ in (extent.least, extent.most))
    elif plan.midpoints and main is None and low is not None and high is not None:
        main = float(f"{(low + high) / 2:.12g}")
    band, caveat = plan.bands.band(extent) if plan.bands else (None, None)
    written = statement.written(with_text)
    return Shown(main, low, high, statement.numerator, statement.denominator, band, written, caveat)
