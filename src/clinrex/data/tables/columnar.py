"""Parquet files, and pandas, Polars and Arrow frames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from clinrex.data.contents import opened, storable
from clinrex.data.tables.table import PAGE_BYTES, Page, Record, Table
from clinrex.errors import InputError

_MOST_ROWS = 4096
_GROUP_ROWS = 20_000


def table(path: Path) -> Table:
    def pages(columns: Sequence[str]) -> Iterator[Page]:
        size = path.stat().st_size
        with _parquet(path) as file:
            groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
            done = 0
            for at, group in enumerate(groups):
                rows = min(_MOST_ROWS, PAGE_BYTES * group.num_rows // (group.total_byte_size + 1) + 1)
                for batch in file.iter_batches(rows, [at], list(columns), use_threads=False):
                    covered = [size * count // file.metadata.num_rows for count in (done, done + len(batch))]
                    yield Page(covered[1] - covered[0], len(batch), partial(_records, batch, done + 1))
                    done += len(batch)

    with _parquet(path) as file:
        return Table(str(path), "row", file.schema_arrow.names, pages)


def record_batches(path: Path, rows: int) -> Iterator[Any]:
    """A Parquet file as Arrow's own batches, for work on whole columns."""
    with _parquet(path) as file:
        yield from map(_in_microseconds, file.iter_batches(rows, use_threads=False))


def is_frame(source: Any) -> bool:
    return hasattr(type(source), "columns")


def column_names(frame: Any) -> list[Any]:
    return list(getattr(frame, "column_names", frame.columns))


def cells_of(column: Any) -> list[Any]:
    """The cells of a series, an array or any iterable, as plain Python values."""
    listing = next((name for name in ("to_pylist", "to_list") if hasattr(column, name)), None)
    cells = getattr(column, listing)() if listing else list(column)
    return cells if set(map(type, cells)) <= {str} else list(map(plain, cells))


def plain(cell: Any) -> Any:
    """A cell with no NumPy type, and None for each of the ways to say that it is empty: NaN, NaT and NA."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return None if type(cell).__name__ == "NAType" or cell != cell else cell


def frame_table(frame: Any) -> Table:
    if hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
    if hasattr(type(frame), "to_pylist"):
        frame = _in_microseconds(frame)
    if hasattr(frame, "iloc") and any(name not in (None, *frame.columns) for name in frame.index.names):
        frame = frame.reset_index()
    names = {str(name): name for name in column_names(frame)}

    def pages(columns: Sequence[str]) -> Iterator[Page]:
        for start in range(0, len(frame), _MOST_ROWS):
            part = getattr(frame, "iloc", frame)[start : start + _MOST_ROWS]
            cells = zip(*(_storable(cells_of(part[names[name]])) for name in columns), strict=True)
            records = [dict(zip(columns, row, strict=True)) for row in cells]
            yield Page(0, len(part), partial(enumerate, records, start + 1))

    return Table("the frame", "row", list(map(str, column_names(frame))), pages)


def _storable(cells: list[Any]) -> list[Any]:
    return [storable(cell) if isinstance(cell, str) else cell for cell in cells]


def arrow_type(kind: type) -> Any:
    import pyarrow as pa

    return {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}[kind]


def write(out: IO[bytes], columns: Mapping[str, type], rows: Iterable[Sequence[Any]]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(name, arrow_type(kind)) for name, kind in columns.items()])
    rows = iter(rows)
    with pq.ParquetWriter(out, schema) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            writer.write_batch(pa.record_batch(list(zip(*group, strict=True)), schema=schema))


@contextmanager
def _parquet(path: Path) -> Iterator[Any]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with opened(path) as (stream, _):
        try:
            # A buffer keeps memory flat even where the whole file is one row group.
            # Spark's timestamps, read as nanoseconds, would wrap around after the year 2262.
            yield pq.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, coerce_int96_timestamp_unit="us"
            )
        except (pa.ArrowException, OSError):
            raise InputError(
                f"{path}: is cut short, damaged or not Parquet. Copy or export it again."
            ) from None


def _in_microseconds(table: Any) -> Any:
    """An Arrow table or batch with no nanoseconds, which Arrow refuses to give to Python without pandas."""
    import pyarrow as pa

    def coarser(kind: Any) -> Any:
        if getattr(kind, "unit", None) == "ns":
            if pa.types.is_timestamp(kind):
                return pa.timestamp("us", kind.tz)
            return pa.time64("us") if pa.types.is_time(kind) else pa.duration("us")
        if pa.types.is_struct(kind):
            return pa.struct([field.with_type(coarser(field.type)) for field in kind])
        if pa.types.is_list(kind) or pa.types.is_large_list(kind):
            return pa.large_list(coarser(kind.value_type))
        return kind

    schema = pa.schema([field.with_type(coarser(field.type)) for field in table.schema])
    return table if schema == table.schema else table.cast(schema, safe=False)


def _records(batch: Any, first: int) -> Iterable[Record]:
    try:
        return enumerate(_in_microseconds(batch).to_pylist(), first)
    except (ValueError, OverflowError):
        if len(batch) == 1:
            return [(first, "has text that is not UTF-8, or a date out of range. Export it again.")]
        return [record for at in range(len(batch)) for record in _records(batch[at : at + 1], first + at)]
