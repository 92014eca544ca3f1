"""Writes Excel workbooks, a row at a time.

XlsxWriter would hold every cell in memory, or else in named files that outlive a killed run. So it makes only
the workbook around the rows, whose XML waits in a file with no name.
"""

import io
import logging
import math
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from html import escape
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from clinrex.errors import InputError
from clinrex.files import unnamed_beside

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CELL = 32_767

_WIDEST_SHORT = 40
_WRAPPED = 90
"""A longer text is wrapped in a column this wide, so that a reviewer can read it."""
_ROWS_AT_ONCE = 2_000
_PACKING_LEVEL = 3
_NOT_FOR_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class OutSheet(NamedTuple):
    """With `continues`, rows past a sheet's limit go on in `NAME 2` and so on. Otherwise they are refused."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    continues: bool = False
    wraps: bool = True


def escaped(text: str) -> str:
    r"""Text with Excel's escapes for the characters that XML cannot hold.

    >>> escaped("a\r_x000D_")
    'a_x000D__x005F_x000D_'
    """
    return _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def write(out: IO[bytes], sheets: Iterable[OutSheet], path: Path) -> None:
    import xlsxwriter

    frame = io.BytesIO()
    with ExitStack() as stack:
        rows_of: dict[str, IO[bytes]] = {}
        with xlsxwriter.Workbook(frame, {"in_memory": True}) as book:
            wrapped = book.add_format({"text_wrap": True, "valign": "top"})
            for number, part in enumerate((part for each in sheets for part in _in_parts(each, path)), 1):
                spool = stack.enter_context(unnamed_beside(path))
                rows_of[f"xl/worksheets/sheet{number}.xml"] = spool
                height, widths = _spool_rows(spool, part, path)
                _frame_sheet(book.add_worksheet(part.name), height, widths, wrapped)
        with (
            zipfile.ZipFile(frame) as framed,
            zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=_PACKING_LEVEL) as filled,
        ):
            for name in framed.namelist():
                if name in rows_of:
                    _put_sheet(filled, name, framed.read(name), rows_of[name])
                else:
                    filled.writestr(name, framed.read(name))


def _in_parts(sheet: OutSheet, path: Path) -> Iterator[OutSheet]:
    """Each part's rows must be used up before the next is asked for."""
    if len(sheet.columns) > MOST_COLUMNS:
        raise InputError(
            f"{path}: a sheet holds {MOST_COLUMNS:,} columns, and there are more. Write CSV or Parquet."
        )
    rows, name = iter(sheet.rows), sheet.name
    for part in count(2):
        yield sheet._replace(name=name, rows=islice(rows, MOST_ROWS - 1))
        if (further := next(rows, None)) is None:
            return
        if not sheet.continues:
            raise InputError(
                f"{path}: a sheet holds {MOST_ROWS:,} rows, and there are more. Write CSV or Parquet."
            )
        rows, name = chain([further], rows), f"{sheet.name} {part}"
        logging.getLogger("clinrex").warning(
            f"{path}: a sheet holds {MOST_ROWS:,} rows, so more follow in {name}."
        )


def _spool_rows(spool: IO[bytes], sheet: OutSheet, path: Path) -> tuple[int, list[int]]:
    """Write the XML of the header and the rows. Returns their count, and a width for each column."""
    from xlsxwriter.utility import xl_col_to_name

    @lru_cache(maxsize=50_000, typed=True)
    def content(cell: Any) -> str:
        return _content(cell, sheet.wraps)

    openings = [f'<c r="{xl_col_to_name(at)}' for at in range(len(sheet.columns))]
    widths = [max(len(name) + 4, 24 if name in ("text", "model") else 12) for name in sheet.columns]
    rows, height = chain([sheet.columns], sheet.rows), 0
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        for at, column in enumerate(zip(*some, strict=True)):
            longest = max((cell for cell in set(column) if isinstance(cell, str)), key=len, default="")
            if len(longest) > MOST_CELL:
                raise InputError(
                    f"{path} row {height + column.index(longest) + 1}: a text is over Excel's "
                    f"{MOST_CELL:,} characters. Write CSV or JSONL."
                )
            needed = _WRAPPED if len(longest) > _WRAPPED else min(len(longest) + 1, _WIDEST_SHORT)
            widths[at] = max(widths[at], needed)
        for number, row in zip(map(str, count(height + 1)), some, strict=False):
            cells = [
                f'{opening}{number}"{content(cell)}</c>'
                for opening, cell in zip(openings, row, strict=True)
                if cell is not None
            ]
            spool.write(f'<row r="{number}">{"".join(cells)}</row>'.encode())
        height += len(some)
    return height, widths


def _content(cell: Any, wraps: bool) -> str:
    """A cell's XML, from after its reference to before its closing tag. Text is never a formula."""
    if isinstance(cell, str):
        style = ' s="1"' if wraps and len(cell) > _WRAPPED else ""
        text = escape(escaped(cell), quote=False)
        return f'{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'
    if isinstance(cell, bool):
        return f' t="b"><v>{cell:d}</v>'
    return f"><v>{cell:.16G}</v>" if math.isfinite(cell) else ">"


def _frame_sheet(sheet: Any, height: int, widths: Sequence[int], wrapped: Any) -> None:
    last = height - 1, len(widths) - 1
    # These two cells are replaced by the rows. They give the sheet its size, and make `wrapped` style 1.
    sheet.write_blank(0, 0, None, wrapped)
    sheet.write_blank(*last, None, wrapped)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, *last)
    for at, width in enumerate(widths):
        sheet.set_column(at, at, width)


def _put_sheet(archive: zipfile.ZipFile, name: str, frame: bytes, rows: IO[bytes]) -> None:
    before, after = re.split(b"(?<=<sheetData>).*(?=</sheetData>)", frame)
    # Not every spreadsheet reads ZIP64, so it is kept for sheets that need it.
    is_huge = len(frame) + rows.tell() > zipfile.ZIP64_LIMIT
    rows.seek(0)
    with archive.open(name, "w", force_zip64=is_huge) as xml:
        xml.write(before)
        shutil.copyfileobj(rows, xml)
        xml.write(after)
