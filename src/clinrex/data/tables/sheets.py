"""The cells of a workbook's sheets, as their owner sees them: 55% and not 0.55, 00123 and not 123.

openpyxl reads the workbook's parts and styles. The cells are read here: its read-only sheets hide merged
cells, its full ones take memory for each cell of a merged range, and both take several times as long.
"""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, iterparse

from defusedxml import ElementTree as DefusedTree
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.cell import column_index_from_string, range_boundaries
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from clinrex.data.contents import MOST_WHOLE, empty, opened, storable
from clinrex.data.tables.cells import as_name, as_text
from clinrex.errors import InputError

MOST_CELLS = 30_000_000
"""Of a sheet's rows times its columns, as every cell up to the last one is held."""

_PADDED = re.compile("00+")
_LITERAL = re.compile(r'"[^"]*"|\\.')
_ROW, _VALUE, _SHARED, _INLINE, _RUN, _TEXT, _MERGED = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "v", "si", "is", "r", "t", "mergeCell")
)


class Sheet(NamedTuple):
    """`rows` begin at cell A1, and are all as wide. An empty cell is ""."""

    name: str
    visible: bool
    rows: list[list[Any]]


class _Reader(ExcelReader):
    characters = 0
    """In the cells read so far. One shared text may stand for the cells of a million rows."""

    def read_strings(self) -> None:
        """openpyxl undoes only one kind of escape, and then a typed _x000D_ looks like a return."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName.lstrip("/")) as xml:
                self.shared_strings = list(map(_text, _elements(xml, _SHARED)))


def read_sheets(path: Path) -> list[Sheet]:
    with opened(path) as (_, disk), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # They are of what saving it again would lose.
        if not disk.read(1):
            raise empty(path)
        try:
            reader = _Reader(disk, read_only=True, data_only=True, keep_links=False)
            parts = [part for part in reader.archive.infolist() if "/media/" not in part.filename]
            if sum(part.file_size for part in parts) > MOST_WHOLE:
                raise _too_large(path)
            reader.read()
            if not (sheets := reader.wb.worksheets):
                raise ValueError("it has no sheets, as a Strict Open XML file seems not to")
            return [
                Sheet(each.title, each.sheet_state == "visible", _rows(reader, each, path)) for each in sheets
            ]
        except (InputError, MemoryError):
            raise
        except Exception:  # openpyxl has no error of its own for damage, and its messages may quote a cell.
            raise InputError(
                f"{path}: is damaged, has a password, or is not .xlsx. "
                "Save it again as an Excel Workbook (.xlsx), with no password."
            ) from None


def _elements(xml: IO[bytes], *tags: str) -> Iterator[Element]:
    """Each is emptied once it has been used."""
    # Entities could swell without bound, and are declared before the root. The guarded parser is slow.
    next(DefusedTree.iterparse(xml, ["start"], forbid_dtd=True))
    xml.seek(0)
    for _, element in iterparse(xml):
        if element.tag in tags:
            yield element
            element.clear()


def _rows(reader: _Reader, sheet: Any, path: Path) -> list[list[Any]]:
    filled: dict[int, dict[int, Any]] = {}
    merged, number, number_as_shown = [], 0, cache(partial(_number_reader, sheet))
    with sheet._get_source() as xml:
        for element in _elements(xml, _ROW, _MERGED):
            if element.tag == _MERGED:
                merged.append(range_boundaries(element.attrib["ref"]))
                continue
            number = int(float(element.get("r", number + 1)))
            if cells := _cells(element, reader.shared_strings, number_as_shown):
                filled.setdefault(number, {}).update(cells)
            reader.characters += sum([len(cell) for cell in cells.values() if type(cell) is str])
            if reader.characters > 2 * MOST_WHOLE:
                raise _too_large(path)
    height, width = max(filled, default=0), max(map(max, filled.values()), default=0)
    if height * width > MOST_CELLS:
        raise InputError(
            f"{path} sheet {sheet.title}: reaches over {MOST_CELLS:,} cells. "
            "Delete any far from the table, or save it as CSV."
        )
    by_column = (filled.pop(number, {}) for number in range(1, height + 1))
    rows = [[cells.get(column, "") for column in range(1, width + 1)] for cells in by_column]
    # A patient's id is often typed once, in a cell that is merged down beside all of their notes.
    for column, top, _, bottom in merged:
        for below in rows[top:bottom]:
            if column <= width and any(map(as_name, below)):
                below[column - 1] = rows[top - 1][column - 1]
    return rows


def _cells(row: Element, shared: list[str], number_as_shown: Callable[[str], Any]) -> dict[int, Any]:
    """A row's filled cells, by the numbers of their columns."""
    cells: dict[int, Any] = {}
    column = 0
    for cell in row:
        reference, kind = cell.get("r"), cell.get("t", "n")
        column = column_index_from_string(reference.rstrip("0123456789")) if reference else column + 1
        if kind == "inlineStr":
            if (inline := cell.find(_INLINE)) is not None:
                cells[column] = _text(inline)
        elif stored := cell.findtext(_VALUE):
            if kind == "s":
                cells[column] = shared[int(stored)]
            elif kind == "n":
                cells[column] = number_as_shown(cell.get("s") or "0")(stored)
            elif kind == "b":
                cells[column] = bool(int(stored))
            else:  # A date, or else a formula's text or error.
                cells[column] = from_ISO8601(stored) if kind == "d" else _unescaped(stored)
    return cells


def _text(item: Element) -> str:
    """A text with several fonts is stored as a run for each."""
    parts = [part.findtext(_TEXT) or "" for part in (item, *item.findall(_RUN))]
    return _unescaped("".join(parts))


def _unescaped(text: str) -> str:
    return storable(unescape(text)) if "_x" in text else text


def _number_reader(sheet: Any, style: str) -> Callable[[str], Any]:
    """From a number as it is stored to what a cell of this style shows."""
    format = ReadOnlyCell(sheet, 1, 1, None, style_id=int(style)).number_format
    if is_date_format(format):
        return partial(_date, sheet.parent.epoch, is_timedelta_format(format))
    if _PADDED.fullmatch(format):
        return lambda stored: str(as_text(_number(stored))).zfill(len(format))
    if "%" in _LITERAL.sub("", format):
        return lambda stored: f"{_number(stored) * 100:.15g}%"
    return _number


def _number(stored: str) -> float:
    return int(stored) if stored.lstrip("-").isdecimal() else float(stored)


def _date(epoch: Any, is_duration: bool, stored: str) -> Any:
    try:
        return from_excel(_number(stored), epoch, is_duration)
    except (OverflowError, ValueError):
        return "#VALUE!"


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path}: unpacks to over the limit of {MOST_WHOLE >> 20} MB. Save it as CSV, which is streamed."
    )
