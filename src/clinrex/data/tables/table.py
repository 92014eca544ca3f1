"""What every table format is read into: named columns, and records that come a page at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import length_hint
from typing import Any, NamedTuple

from clinrex.data import usual_names
from clinrex.data.options import NO_COLUMN, Options
from clinrex.data.tables.cells import column_key
from clinrex.errors import InputError

PAGE_BYTES = 4 << 20
PAGE_RECORDS = 20_000
HEADER_WITHIN = 50
"""The header must be among this many rows, as titles and export details may stand above it."""

NO_HEADER = " If it has no header, name its columns in order, as in --columns id,patient_id,text."

_LONGEST_NAME = 64
_NAME = re.compile(r"(?!.*\d{3})(?=.{1,40}\Z)[^\W\d][\w#/%-]*( [^\W\d][\w/%-]*){0,2}( \(\S+\))?")
_USUAL = frozenset(map(column_key, usual_names.ALL))
_SNAKE_CASE = re.compile(r"[A-Za-z]{2,}(_[A-Za-z]{2,})+")

Record = tuple[int, dict[str, Any] | str | None]
"""A line or row number, with its cells by column name, or why it is bad, or None if it is blank."""


class Row(dict[str, Any]):
    """Cells by column name. `place` is for messages: "labels.csv line 12"."""

    def __init__(self, cells: dict[str, Any], place: str) -> None:
        super().__init__(cells)
        self.place = place


class Page(NamedTuple):
    """Some records, not yet parsed where the format allows. It can be sent to another process."""

    size: int
    """Bytes of the file on disk."""
    length: int
    records: Callable[[], Iterable[Record]]


class Table(NamedTuple):
    """`unit` is what messages count in: "line" or "row". `pages` takes the columns that will be used."""

    name: str
    unit: str
    columns: Sequence[str]
    pages: Callable[[Sequence[str]], Iterator[Page]]
    advice: str = ""
    """What else to try, if the column of notes is not found."""

    def find(self, *names: str) -> str | None:
        """The first of these columns that there is, as the table spells it."""
        keys = [(column, column_key(column)) for column in self.columns]
        for name in names:
            wanted = column_key(name)
            alike = [column for column, key in keys if key == wanted]
            found = [column for column in alike if column == name] or alike
            if len(found) > 1:
                raise InputError(f"{self.name}: {len(found)} columns are named {name}. Rename all but one.")
            if found:
                return found[0]
        return None

    def need(self, names: Sequence[str], option: str) -> str:
        if found := self.find(*names):
            return found
        # In Python it is easy to pass a column's cells in place of its name.
        name = names[0] if isinstance(names[0], str) and len(names[0]) <= _LONGEST_NAME else "as given"
        advice = self.advice if option == "--text-column" else ""
        raise InputError(f"{self.name}: has no column named {name}. {self.listing()} Check {option}.{advice}")

    def choose(self, named: str | None, option: str, *usual: str) -> str | None:
        """The column that an option names, which must be there, or else a usual one if there is one."""
        if named == NO_COLUMN and named not in self.columns:
            return None
        return self.need([named], option) if named else self.find(*usual)

    def listing(self) -> str:
        names = [column.strip() for column in self.columns if column.strip()]
        # In a file with no header the first row is a note, and messages never quote one.
        is_header = any(column_key(name) in _USUAL or _SNAKE_CASE.fullmatch(name) for name in names)
        if is_header and all(_NAME.fullmatch(name) for name in names):
            return f"Its columns are {', '.join(names[:30])}."
        return "Its first row may not be a header."

    def with_keys_of(self, rows: Iterable[Row]) -> "Table":
        return self._replace(columns=keys_of(rows))

    def rows(self) -> Iterator[Row]:
        """Every record. A bad one is an error."""
        for page in self.pages(self.columns):
            for number, record in page.records():
                if isinstance(record, str):
                    raise InputError(f"{self.name} {self.unit} {number}: {record}")
                if record is not None:
                    yield Row(record, f"{self.name} {self.unit} {number}")


def header_of(name: str, columns: Iterable[str]) -> Table:
    """A table with no records, to find columns in as the readers do."""
    return Table(name, "row", list(columns), lambda _: iter(()))


def keys_of(records: Iterable[Any]) -> list[str]:
    """The columns of JSON records, which may differ in their keys."""
    return list({key: None for record in records if isinstance(record, dict) for key in record})


def inner(record: dict[str, Any], key: str) -> dict[str, Any]:
    """The object in which a tool keeps the user's own columns."""
    return found if isinstance(found := record.get(key), dict) else {}


class Merit(NamedTuple):
    """How well a row does as a header. The earlier fields count for more."""

    has_text: bool = False
    named: int = 0
    """Of the columns that options name."""
    usual: int = 0
    width: int = 0

    @property
    def rank(self) -> tuple[int, ...]:
        """Width only tells a header from a title: a row of data below may well be wider."""
        return *self[:3], min(self.width, 2)


def find_header(rows: Iterable[Sequence[Any]], options: Options) -> tuple[Merit, int]:
    """The row that is most like a header, by its merit and its position."""
    known = [set(map(column_key, names)) for names in (options.text_names, options.named, _USUAL)]
    merits = []
    for row in rows:
        names = {column_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 256} - {""}
        text, named, usual = (len(names & each) for each in known)
        merits.append(Merit(text > 0, named, usual, len(names)))
    at = max(range(len(merits)), key=lambda at: merits[at].rank)
    return merits[at], at


def other_width(name: str, width: int, options: Options) -> InputError:
    return InputError(
        f"{name}: has {width} column{'s' * (width != 1)}, and --columns names {len(options.columns)}. "
        "Name each one, in order."
    )


def paged(records: Iterable[Record], position: Callable[[], int]) -> Iterator[Page]:
    """Pages of records that had to be parsed in order. `position` says how many bytes have been read."""
    page: list[Record] = []
    characters = done = 0
    for record in records:
        page.append(record)
        if isinstance(record[1], dict):
            characters += sum(map(length_hint, record[1].values()))
        if characters >= PAGE_BYTES or len(page) >= PAGE_RECORDS:
            yield Page(position() - done, len(page), partial(list, page))
            page, characters, done = [], 0, position()
    yield Page(position() - done, len(page), partial(list, page))


def listed(name: str, unit: str, columns: Sequence[str], records: Sequence[Record], size: int) -> Table:
    """A table of records that are already in memory, from a file of `size` bytes."""

    def pages(_: Sequence[str]) -> Iterator[Page]:
        left = iter(records)
        return paged(left, lambda: size - size * length_hint(left) // max(len(records), 1))

    return Table(name, unit, columns, pages)
