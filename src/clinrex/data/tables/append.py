"""Adds rows to a table that someone has worked on, and leaves what it holds as it is."""

import csv
import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from clinrex.data.contents import read_bytes
from clinrex.data.tables import delimited, jsonl
from clinrex.data.tables.cells import as_text, defused
from clinrex.data.tables.table import HEADER_WITHIN
from clinrex.data.tables.workbook_output import MOST_CELL, MOST_ROWS, escaped
from clinrex.data.tables.write import format_to_write, output
from clinrex.errors import InputError

Cells = Mapping[str, Any]


def append_rows(path: Path, header: Sequence[str], rows: Sequence[Cells]) -> None:
    """`header` is the table's own, and each row has cells for some of its columns."""
    format = format_to_write(path)
    with output(path) as out:
        if format == "xlsx":
            _to_workbook(out, path, header, rows)
        elif format == "parquet":
            _to_parquet(out, path, rows)
        else:
            content = read_bytes(path)
            out.write(content if content.endswith((b"\n", b"\r")) else content + b"\n")
            if format == "jsonl":
                jsonl.write(out, list(rows[0]), [list(row.values()) for row in rows])
            else:
                out.write(_delimited(path, header, rows).encode())


def _delimited(path: Path, header: Sequence[str], rows: Sequence[Cells]) -> str:
    lines = io.StringIO()
    cells = ([defused(as_text(row.get(name)) or "") for name in header] for row in rows)
    csv.writer(lines, delimiter=delimited.separator_of(path)).writerows(cells)
    return lines.getvalue()


def _to_parquet(out: IO[bytes], path: Path, rows: Sequence[Cells]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    old = parquet.read_table(io.BytesIO(read_bytes(path)))
    new = pa.Table.from_pylist(list(rows))
    # A program that saved the answers may have made numbers of the ids, or given an empty column no type.
    for name in new.column_names:
        if not pa.types.is_null(kind := new.schema.field(name).type):
            old = old.set_column(old.column_names.index(name), name, old[name].cast(kind))
    parquet.write_table(
        pa.concat_tables([old, new], promote_options="default").replace_schema_metadata(), out
    )


def _to_workbook(out: IO[bytes], path: Path, header: Sequence[str], rows: Sequence[Cells]) -> None:
    from openpyxl import load_workbook
    from openpyxl.styles import Alignment

    with zipfile.ZipFile(path) as parts:
        if any(name.startswith(("xl/media/", "xl/charts/")) for name in parts.namelist()):
            raise InputError(f"{path}: adding rows could lose its pictures or charts. Move them out of it.")
    book = load_workbook(path)
    sheet = _sheet_with(book, header, path)
    if formula := next((cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"), None):
        raise InputError(
            f"{path} cell {formula.coordinate}: adding rows would blank the result of its formula. "
            "Copy the columns that have formulas, and paste them back as values."
        )
    last = max(cell.row for row in sheet.iter_rows() for cell in row if cell.value is not None)
    if last + len(rows) > MOST_ROWS:
        raise InputError(f"{path}: a sheet holds {MOST_ROWS:,} rows, and there are more. Lower --sample.")
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, last + 1):
        for column, name in enumerate(header, 1):
            cell, value = sheet.cell(number, column), row.get(name)
            if value is None:
                cell.number_format = "@"  # As Text, so that Excel makes no date of an answer such as 4-6.
            elif isinstance(value, str):
                text = escaped(value)
                if len(text) > MOST_CELL:
                    raise InputError(f"{path} row {number}: a text is over Excel's {MOST_CELL:,} characters.")
                cell.value, cell.alignment = text, wrapped
                cell.data_type = "s"  # Never a formula.
            else:
                cell.value = value
    if sheet.auto_filter.ref:
        sheet.auto_filter.ref = re.sub(r"\d+$", str(last + len(rows)), sheet.auto_filter.ref)
    _save(book, out)


def _save(book: Any, out: IO[bytes]) -> None:
    """As `book.save`, which would put each sheet in a named file that outlives a killed run."""
    from openpyxl.drawing.spreadsheet_drawing import SpreadsheetDrawing
    from openpyxl.worksheet._writer import WorksheetWriter
    from openpyxl.writer.excel import ExcelWriter

    class InMemory(ExcelWriter):
        def write_worksheet(self, sheet: Any) -> None:
            writer = WorksheetWriter(sheet, io.BytesIO())
            writer.write()
            sheet._drawing, sheet._rels = SpreadsheetDrawing(), writer._rels
            archive.writestr(sheet.path.lstrip("/"), writer.read())
            self.manifest.append(sheet)

    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        InMemory(book, archive).write_data()


def _sheet_with(book: Any, header: Sequence[str], path: Path) -> Any:
    for sheet in book.worksheets:
        head = islice(sheet.iter_rows(max_col=len(header), values_only=True), HEADER_WITHIN)
        if sheet.sheet_state == "visible" and list(header) in (
            [as_text(x) or "" for x in row] for row in head
        ):
            return sheet
    raise InputError(f"{path}: its header cannot be found. Put it in the first row, as plain text.")
