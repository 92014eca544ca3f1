"""A table of results in batches of coded columns, from files, a frame, a list of dicts, a query or a run."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.data.contents import opened, size_of
from clinrex.data.options import Options
from clinrex.data.paths import find_files
from clinrex.data.tables import columnar
from clinrex.data.tables.cells import as_text, restored
from clinrex.data.tables.opening import open_table
from clinrex.data.tables.table import Table, header_of
from clinrex.data.texts import as_source
from clinrex.errors import InputError
from clinrex.summary.coded import Coded, coded, constant

BATCH_ROWS = 50_000
ARROW_FROM = 1 << 20
"""The bytes of CSV at which Arrow's speed pays for importing it."""
ARROW_BYTES = 1 << 24

_QUOTE, _LINE_END = ord('"'), ord("\n")


class Batch(NamedTuple):
    """Some rows. `column` gives one by its name in `header`, and `place` says where a row is."""

    header: Table
    size: int
    column: Callable[[str], Coded]
    place: Callable[[int], str]


def batches_in(source: Any, options: Options) -> Iterator[Batch]:
    if isinstance(source, list | tuple) and not source:
        return
    source = as_source(source, ())
    if isinstance(source, Table):
        yield from _record_batches(source)
        return
    for file in find_files(source, options.format):
        format = file.table_format
        table = open_table(file.path, format, options)
        if format == "parquet":
            yield from _parquet_batches(table, file.path)
        elif format in ("csv", "tsv"):
            separator = "\t" if format == "tsv" else ","
            yield from map(_restored, _csv_batches(table, file.path, separator, options))
        else:
            yield from _record_batches(table)


def batches_of_run(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[Batch]:
    """The rows begin with their note's id."""
    header, left = header_of("the notes", names), iter(rows)
    while some := list(islice(left, BATCH_ROWS)):
        columns = dict(zip(names, zip(*some, strict=True), strict=True))
        yield Batch(header, len(some), partial(_coded_cells, columns), partial(_place, "note", columns["id"]))


def _place(unit: str, numbers: Any, at: int) -> str:
    return f"{unit} {numbers[at]}"


def _coded_cells(columns: dict[str, tuple[Any, ...]], name: str) -> Coded:
    return coded(columns[name])


def _record_batches(table: Table, first: int = 0) -> Iterator[Batch]:
    """From the line or row with this number on."""
    unit = f"{table.name} {table.unit}"
    for page in table.pages(table.columns):
        numbers, records = [], []
        for number, record in page.records():
            if isinstance(record, str):
                raise InputError(f"{unit} {number}: {record}")
            if record is not None and number >= first:
                numbers.append(number)
                records.append(record)
        if records:
            yield Batch(table, len(records), partial(_coded_field, records), partial(_place, unit, numbers))


def _coded_field(records: Sequence[dict[str, Any]], name: str) -> Coded:
    cells = [record.get(name) for record in records]
    try:
        return coded(cells)
    except TypeError:  # JSON may have a list in a cell.
        return coded(list(map(as_text, cells)))


def _restored(batch: Batch) -> Batch:
    """Undo what keeps a spreadsheet from running a cell."""

    def column(name: str) -> Coded:
        codes, cells = batch.column(name)
        return Coded(codes, [restored(cell) if cell and cell[0] == "'" else cell for cell in cells])

    return batch._replace(column=column)


def _parquet_batches(table: Table, path: Path) -> Iterator[Batch]:
    first = 1
    for rows in columnar.record_batches(path, 2 * BATCH_ROWS):
        place = partial(_place, f"{table.name} row", range(first, first + len(rows)))
        yield Batch(table, len(rows), partial(_coded_parquet, table.name, rows), place)
        first += len(rows)


def _coded_parquet(source: str, rows: Any, name: str) -> Coded:
    import pyarrow as pa

    column = rows[name]
    if column.null_count == len(column):
        return constant(None, len(column))
    try:
        # A stored dictionary may have cells that no row of this batch holds.
        plain = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        return _coded_arrow(plain.dictionary_encode(null_encoding="encode"))
    except (pa.ArrowException, ValueError, OverflowError):
        raise InputError(f"{source}: its column {name} cannot be read. Export it again.") from None


def _coded_csv(rows: Any, name: str) -> Coded:
    return _coded_arrow(rows[name].chunk(0))


def _coded_arrow(column: Any) -> Coded:
    return Coded(np.from_dlpack(column.indices).astype(np.int64), column.dictionary.to_pylist())


def _csv_batches(table: Table, path: Path, separator: str, options: Options) -> Iterator[Batch]:
    """Arrow reads a large file for as long as it is just as `apply` writes one.

    From the first oddity on, the usual reader takes over: it puts up with more, and names each fault.
    """
    line = 1
    if options.utf8 and size_of(path) >= ARROW_FROM and len(set(table.columns)) == len(table.columns):
        with opened(path) as (stream, _):
            header, rest = stream.readline(ARROW_BYTES), b""
            while header.decode("utf-8-sig", "replace").rstrip("\r\n").split(separator) == table.columns:
                content = rest + stream.read(ARROW_BYTES)
                if not content:
                    return
                size, lines = _whole_rows(content, separator)
                rows = _arrow_rows(content[:size], table.columns, separator) if size else None
                if rows is None or len(rows) != len(lines) - 1 or _has_filler(rows, table.columns):
                    break
                place = partial(_place, f"{table.name} line", line + 1 + lines)
                yield Batch(table, len(rows), partial(_coded_csv, rows), place)
                line, rest = line + int(lines[-1]), content[size:]
    yield from _record_batches(table, line + 1)


def _whole_rows(content: bytes, separator: str) -> tuple[int, Array]:
    """The bytes of its whole rows, and how many lines stand before each row and before their end.

    There are none if a quotation mark is out of place, as Arrow would then run rows together unasked.
    """
    codes = np.frombuffer(content, np.uint8)
    quotes, line_ends = np.flatnonzero(codes == _QUOTE), np.flatnonzero(codes == _LINE_END)
    row_ends = np.flatnonzero(quotes.searchsorted(line_ends) % 2 == 0)
    size = int(line_ends[row_ends[-1]]) + 1 if len(row_ends) else 0
    quotes = quotes[quotes < size]
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    in_place = np.isin(codes[outside[outside >= 0]], list(f'{separator}"\r\n'.encode())).all()
    returns = np.flatnonzero(codes[:size] == ord("\r"))
    return size if in_place and (codes[returns + 1] == _LINE_END).all() else 0, np.append(0, row_ends + 1)


def _arrow_rows(content: bytes, names: Collection[str], separator: str) -> Any:
    import pyarrow as pa
    from pyarrow import csv

    with suppress(pa.ArrowInvalid):
        return csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            csv.ParseOptions(delimiter=separator, newlines_in_values=True),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
        )
    return None


def _has_filler(rows: Any, names: Sequence[str]) -> bool:
    """Whether a row may be blank, a rule of dashes, or the header again. Each of those has no model."""
    if "model" not in names:
        return True
    return any(not cell.strip("- ") or cell == "model" for cell in _coded_csv(rows, "model").cells)
