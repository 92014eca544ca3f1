"""The dates of notes, and the date that each patient's value should be near."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from math import isnan, nan
from typing import Any, NamedTuple

from clinrex.data import usual_names
from clinrex.data.read import read_rows
from clinrex.data.tables.cells import as_id, as_text
from clinrex.data.tables.columnar import is_frame, plain
from clinrex.data.tables.table import Row, Table, header_of
from clinrex.errors import InputError
from clinrex.summary.patients import PatientIds

_OTHER_DATE = re.compile("(?i)birth|death")
_CENTURY = re.compile(r"(1[89]|2[01])\d\d")
_SLASHED = re.compile(r"^(\d{4})/(\d\d)/")


class When(NamedTuple):
    """A note's date: as ISO text, in seconds for ordering, and as the number of its day."""

    text: str | None = None
    seconds: float = nan
    day: float = nan

    @property
    def is_unread(self) -> bool:
        return self.text is not None and isnan(self.day)


@lru_cache(maxsize=50_000)
def when(cell: Any, format: str | None) -> When:
    """Only ISO is read unasked, as nothing says whether 03/04 is in March or April."""
    text = as_id(cell)
    found = None if text is None else _parsed(text, format)
    if found is None:
        return When(text)
    # `timestamp` would depend on this machine's time zone, and fail before 1970 on Windows.
    since = found.replace(tzinfo=None) - datetime.min - (found.utcoffset() or timedelta())
    return When(as_text(found), since.total_seconds(), found.toordinal())


def unread_date(place: str, column: str, format: str | None) -> InputError:
    return InputError(
        f"{place}: its {column} is not a date like 2024-01-31{f', or as {format}' if format else ''}. "
        "Give its form with --date-format, such as %d/%m/%Y or %m/%d/%Y."
    )


def _parsed(text: str, format: str | None) -> datetime | None:
    if format:
        with suppress(ValueError, re.error):
            return datetime.strptime(text, format)
    # Eight digits with the year last, such as 01021201, can be valid ISO too.
    if _CENTURY.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(_SLASHED.sub(r"\1-\2-", text) if "/" in text else text)
    return None


class IndexDates:
    """The date to be near: one for all, a column's, or each patient's from a file, a frame or a dict."""

    def __init__(self, given: Any, format: str | None = None) -> None:
        if type(given).__name__ == "datetime64":
            given = given.astype("datetime64[D]").item()
        if isinstance(given, date):
            given = given.isoformat()
        elif hasattr(given, "iloc") and not is_frame(given):
            given = given.to_dict()  # A series of dates, by patient.
        if not isinstance(given, str | os.PathLike | Mapping) and not is_frame(given):
            raise InputError(
                "nearest is a date, a column's name, or a file, frame or dict of patients' dates."
            )
        self.given = os.fspath(given) if isinstance(given, os.PathLike) else given
        self._format = format
        self.name = self.given if isinstance(self.given, str) else "a table of dates"
        day = when(self.name, format).day
        self.fixed = None if isnan(day) else day
        """The number of its day, if it is one date for all."""

    @property
    def file(self) -> str | None:
        return self.given if isinstance(self.given, str) and os.path.isfile(self.given) else None  # noqa: PTH113

    @property
    def column(self) -> str | None:
        """Its name, if it can only be that of a column."""
        return self.given if isinstance(self.given, str) and self.fixed is None and not self.file else None

    def column_in(self, header: Table) -> str | None:
        return header.find(self.given) if isinstance(self.given, str) else None

    def by_patient(self, group: str, ids: PatientIds) -> dict[str, float]:
        """The numbers of the days."""
        if self.column:
            raise InputError(f"--nearest {self.name}: it is not a date like 2024-01-31, a column or a file.")
        if isinstance(self.given, Mapping):
            pairs = enumerate(self.given.items(), 1)
            rows: Any = (Row({group: id, "date": day}, f"nearest, item {at}") for at, (id, day) in pairs)
        else:
            rows = read_rows(self.given)
        days: dict[str, float] = {}
        columns = None
        for row in rows:
            columns = columns or _columns(header_of(self.name, row), group)
            patient, its = as_id(plain(row.get(columns[0]))), when(as_id(row.get(columns[1])), self._format)
            if its.is_unread:
                raise unread_date(row.place, columns[1], self._format)
            if patient:
                ids.check(patient, row.place)
            if patient and its.text and days.setdefault(patient, its.day) != its.day:
                raise InputError(f"{row.place}: this patient already has another date. Keep one for each.")
        if not days:
            raise InputError(f"{self.name}: has no patient with a date. Export it again.")
        return days


def _columns(table: Table, group: str) -> tuple[str, str]:
    """The patient's and the date's: by name or, if there are only two, in that order."""
    names, patients = [name for name in table.columns if name.strip()], (group, *usual_names.PATIENT)
    dated = [name for name in names if "date" in name.casefold() and not _OTHER_DATE.search(name)]
    date = table.find("date") or (dated[0] if len(dated) == 1 else None)
    if len(names) != 2:
        return table.need(patients, "--nearest"), date or table.need(["date"], "--nearest")
    one, other = names
    return (other, one) if table.find(*patients) == other or date == one else (one, other)
