"""Finds the table in an Excel workbook."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clinrex.data.contents import empty
from clinrex.data.options import Options
from clinrex.data.tables.cells import as_name, as_text, key_of
from clinrex.data.tables.table import (
    HEADER_WITHIN,
    NO_HEADER,
    Page,
    Record,
    Table,
    find_header,
    listed,
    other_width,
)
from clinrex.data.tables.workbook_output import MOST_CELL
from clinrex.errors import InputError

if TYPE_CHECKING:
    from clinrex.data.tables.sheets import Sheet


def table(path: Path, options: Options) -> Table:
    from clinrex.data.tables.sheets import read_sheets  # openpyxl is slow to import.

    sheets = read_sheets(path)
    sheet, at = _choose(sheets, path, options)
    name, rows = f"{path} sheet {sheet.name}" if len(sheets) > 1 else str(path), sheet.rows
    header = [as_text(cell) or "" for cell in rows[at]]
    names_row = rows[at]
    if options.columns:
        if len(options.columns) != len(header):
            raise other_width(name, len(header), options)
        header, at = list(options.columns), -1
        names_row = header
    records: list[Record] = [
        (number, dict(zip(header, row, strict=True)))
        for number, row in enumerate(rows[at + 1 :], at + 2)
        if any(map(as_name, row)) and row != names_row
    ]
    found = listed(name, "row", header, records, path.stat().st_size)

    def pages(columns: Sequence[str]) -> Iterator[Page]:
        if full := sum(isinstance(cell, str) and len(cell) == MOST_CELL for row in rows for cell in row):
            logging.getLogger("clinrex").warning(
                f"{name}: Excel has probably cut {full} of its texts short, at {MOST_CELL:,} characters."
            )
        return found.pages(columns)

    return found._replace(pages=pages, advice=NO_HEADER)


def _choose(sheets: list["Sheet"], path: Path, options: Options) -> tuple["Sheet", int]:
    """The sheet that has the table, and the row of its header."""
    wanted = [each for each in sheets if each.visible]
    if options.sheet:
        wanted = [each for each in sheets if key_of(each.name) == key_of(options.sheet)]
        if not wanted:
            names = ", ".join(each.name for each in sheets)
            raise InputError(
                f"{path}: has no sheet named {options.sheet}. Its sheets are {names}. Check --sheet."
            )
    found = []
    for sheet in wanted:
        if sheet.rows:
            top = next((at for at, row in enumerate(sheet.rows) if any(map(as_name, row))), 0)
            found.append((*find_header(sheet.rows[: top + HEADER_WITHIN], options), sheet))
    if not found:
        raise empty(path)
    merit, at, sheet = max(found, key=lambda each: each[0])
    rivals = [other.name for theirs, _, other in found if theirs.has_text and theirs.named == merit.named]
    if len(rivals) > 1:
        raise InputError(f"{path}: several sheets have notes ({', '.join(rivals)}). Name one with --sheet.")
    return sheet, at
