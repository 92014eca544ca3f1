"""Reads a table of results back, as dated observations of each patient."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from math import nan
from typing import Any

import numpy as np

from clinrex.arrays import Array
from clinrex.data import usual_names
from clinrex.data.repeats import Seen
from clinrex.data.tables.cells import as_id, as_name
from clinrex.data.tables.table import Table
from clinrex.errors import InputError
from clinrex.summary.batches import Batch
from clinrex.summary.coded import Coded, constant, mixed, together
from clinrex.summary.dates import IndexDates, unread_date, when
from clinrex.summary.observations import (
    NO_START,
    NO_TOPIC,
    NUMBERS,
    TEXTS,
    Codes,
    Observations,
    Statement,
    Surrounding,
    as_number,
)
from clinrex.summary.patients import PatientIds
from clinrex.summary.readings import linked

_STATEMENTS_KEPT = 100_000
_LAST_START = 1 << 53
_OF_A_STATEMENT = np.dtype(
    [
        *[(name, np.int64) for name in ("model", "topic", "unit", "meaning", "identity")],
        *[(name, float) for name in ("least", "most")],
        *[(name, bool) for name in ("inexact", "usable", "failed")],
    ]
)

log = logging.getLogger("clinrex")


@dataclass(kw_only=True)
class ResultsReader:
    """Reads one table. `in_time` says that the rows will be put in order, so dates must be understood.

    With `by_note`, a table that has no patients gives each note as one. `needs` names more columns.
    """

    group_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None
    index_dates: Sequence[IndexDates] = ()
    in_time: bool = True
    by_note: bool = False
    needs: Sequence[str] = ()
    with_sentences: bool = False
    codes: Codes = field(default_factory=Codes)

    def __post_init__(self) -> None:
        self.header: Table | None = None
        self.is_dated = self.is_grouped = True
        self._ids, self._seen, self._left_out = PatientIds(), Seen(), Counter[str]()
        self._days_by_patient: dict[IndexDates, dict[str, float]] = {}
        self._statement = lru_cache(_STATEMENTS_KEPT)(self._new_statement)
        self._rows = self._notes = 0
        self._last_id: str | None = None

    def read(self, batches: Iterable[Batch]) -> Iterator[Observations]:
        yield from linked(map(self._observations, batches), self.codes)
        for why, times in (+self._left_out).items():
            log.warning("rows left out, as %s: %s.", why, f"{times:,}")

    def _observations(self, batch: Batch) -> Observations:
        header, size = batch.header, batch.size
        group, dates = self._columns(header)

        def column(name: str | None) -> Coded:
            found = name and header.find(name)
            return batch.column(found) if found else constant(None, size)

        def numbers(name: str, blank: float) -> Array:
            its = _checked(column(name), partial(as_number, column=name), batch)
            return its.map(lambda number: blank if number is None else number).array(float)

        def offsets(name: str) -> Array:
            return numbers(name, NO_START).clip(NO_START, _LAST_START).astype(np.int64)

        names, ids, days = column(group).map(as_id), column("id").map(as_name), column(dates)
        for index in self.index_dates:
            if index.fixed is None and not index.column_in(header) and index not in self._days_by_patient:
                self._days_by_patient[index] = index.by_patient(group, self._ids)
        patients = self._patients(names, batch)
        known = _checked(together(list(map(column, TEXTS + NUMBERS))), self._statement, batch)
        facts = np.array([its for _, its in known.cells], _OF_A_STATEMENT)[known.codes]
        spoken = (facts["topic"] != NO_TOPIC) & (patients >= 0)
        days = self._dates(days, dates, batch, spoken & self.in_time)
        index_days = [self._index_days(each, batch, names, spoken) for each in self.index_dates]
        surroundings = together([column("section").map(as_name), column("context").map(as_name)])
        date = days.map(lambda its: its.text)
        rows = Observations(
            row=self._rows + np.arange(size),
            patient=patients,
            note=mixed(ids.hashes(), patients, date.hashes()),
            id=ids.array(),
            date=date.array(),
            time=days.map(lambda its: its.seconds).array(float) if self.is_dated else self._note_counts(ids),
            day=days.map(lambda its: its.day).array(float),
            index_days=np.array(index_days).reshape(-1, size).T,
            statement=known.map(lambda its: its[0]).array(),
            **{name: facts[name] for name in _OF_A_STATEMENT.names or () if name != "identity"},
            confidence=numbers("confidence", nan),
            surrounding=surroundings.map(self._surrounding).array(np.int64),
            start=offsets("start"),
            belongs_to=offsets("belongs_to"),
            reading=self._rows + np.arange(size),
            owner=np.full(size, None),
            sentence=column("sentence" if self.with_sentences else None).map(as_name).array(),
        )
        self._rows += size
        return self._wanted(rows, header, group, facts["identity"], ids)

    def _wanted(
        self, rows: Observations, header: Table, group: str, identity: Array, ids: Coded
    ) -> Observations:
        """The rows that are of a patient, and repeat no earlier row."""
        wanted = rows.patient >= 0
        self._left_out[f"their {group} is empty or NULL, so they are of no patient"] += int((~wanted).sum())
        if header.find("id") and header.find("start", "decided_by"):
            # A note that was exported twice gave its rows twice. Carried columns do not count: a join that
            # doubles a note differs in one, such as a diagnosis.
            keys = mixed(rows.note, identity, rows.start, rows.belongs_to, *rows.index_days.T.view(np.int64))
            repeated = np.zeros(len(rows), bool)
            repeated[self._seen.add_hashes(keys)] = True
            repeated &= wanted & ids.map(lambda id: as_id(id) is not None).array(bool)
            self._left_out["they repeat an earlier row of the same note"] += int(repeated.sum())
            wanted &= ~repeated
        return rows if wanted.all() else rows[wanted]

    def _new_statement(self, cells: tuple[Any, ...]) -> tuple[Statement, tuple[Any, ...]]:
        its = Statement.of(cells)
        topic, unit = self.codes.topic_and_unit(its)
        whole = (self.codes.models.number(its.model), topic, unit, its.meaning, hash(cells[: len(TEXTS)]))
        inexact = its.extent is not None and its.extent.form != "exact"
        return its, (*whole, *its.ends, inexact, its.is_usable, its.status == "failed")

    def _surrounding(self, cells: tuple[str | None, str | None]) -> int:
        return self.codes.surroundings.number(Surrounding(*cells))

    def _patients(self, names: Coded, batch: Batch) -> Array:
        """Each row's patient, by number, or -1."""
        first_rows = np.zeros(len(names.cells), np.int64)
        first_rows[names.codes[::-1]] = np.arange(batch.size)[::-1]
        patients = self.codes.patients
        if self.is_grouped:
            for name, row in zip(names.cells, first_rows.tolist(), strict=True):
                if name and name[0] in "0123456789." and name not in patients:
                    self._ids.check(name, batch.place(row))
        numbers = np.full(len(names.cells), -1)
        named = [at for at, name in enumerate(names.cells) if name is not None]
        numbers[named] = patients.numbers([names.cells[at] for at in named])
        return numbers[names.codes]

    def _dates(self, cells: Coded, column: str | None, batch: Batch, needed: Array) -> Coded:
        dates = cells.map(partial(when, format=self.date_format))
        unread = needed & dates.map(lambda its: its.is_unread).array(bool)
        if unread.any():
            raise unread_date(batch.place(int(unread.argmax())), str(column), self.date_format)
        return dates

    def _index_days(self, index: IndexDates, batch: Batch, names: Coded, needed: Array) -> Array:
        if index.fixed is not None:
            return np.full(batch.size, float(index.fixed))
        if column := index.column_in(batch.header):
            dates = self._dates(batch.column(column), column, batch, needed)
            return dates.map(lambda its: its.day).array(float)
        return names.map(lambda name: self._days_by_patient[index].get(name, nan)).array(float)

    def _note_counts(self, ids: Coded) -> Array:
        """How many notes have begun by each row. With no dates, that stands for the time."""
        cells = np.append(np.array([self._last_id], object), ids.array())
        counts = self._notes + np.cumsum((cells[1:] != cells[:-1]) | np.equal(cells[1:], np.array(None)))
        self._notes, self._last_id = int(counts[-1]), cells[-1]
        return counts.astype(float)

    def _columns(self, header: Table) -> tuple[str, str | None]:
        """Those of the patient and of the date."""
        name = header.name
        if not (header.find("label") and header.find("value", "decided_by")):
            raise InputError(
                f"{name}: it is not a table of results. Give the file that `clinrex apply` wrote."
            )
        for column in self.needs:
            if header.find("value") and not header.find(column):
                raise InputError(f"{name}: it has no column {column} to filter on. Run `apply` again.")
        group = header.choose(self.group_column, "--group-column", *usual_names.PATIENT)
        if group is None and not (self.by_note and header.find("id")):
            raise InputError(
                f"{name}: no column says whose each note is. Run `apply` with --group-column, or give that "
                "option here: a carried column, or id for a row a note."
            )
        dates = header.choose(self.date_column, "--date-column", *usual_names.DATE)
        if dates is None and self.index_dates:
            raise InputError(f"{name}: --nearest needs dates. Name the notes' own with --date-column.")
        if self.header is None:
            self.header, self.is_dated, self.is_grouped = header, dates is not None, group is not None
            if group is None:
                log.warning(
                    f"{name}: no column says whose each note is, so the table has a row for each note. "
                    "For a row for each patient, name that column with --group-column."
                )
            elif dates is None and self.in_time:
                log.warning(
                    f"{name}: there are no dates, so first and last go by the order of its rows. "
                    "See --date-column."
                )
        return group or "id", dates


def _checked(column: Coded, read: Callable[[Any], Any], batch: Batch) -> Coded:
    """Each cell as `read` gives it. Its errors get the place of a row that holds that cell."""
    cells: list[Any] = []
    try:
        for cell in column.cells:
            cells.append(read(cell))
    except InputError as error:
        raise InputError(f"{batch.place(column.first_row(len(cells)))}: {error}") from None
    return Coded(column.codes, cells)
