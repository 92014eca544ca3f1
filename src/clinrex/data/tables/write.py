"""Writes rows to a file of any table format, a row at a time, so that the file is whole or absent."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from clinrex.data.contents import is_packed
from clinrex.data.paths import PathLike, format_of
from clinrex.data.tables import columnar, delimited, jsonl, workbook_output
from clinrex.errors import InputError
from clinrex.files import replacing

OUTPUT_FORMATS = ("jsonl", "csv", "tsv", "xlsx", "parquet")


def format_to_write(path: PathLike, format: str | None = None) -> str:
    """The format that `write_rows` would write. Standard output gets JSON Lines."""
    found = format or ("jsonl" if str(path) == "-" else format_of(Path(path)))
    if found not in OUTPUT_FORMATS:
        endings = ", ".join(f".{each}" for each in OUTPUT_FORMATS)
        raise InputError(
            f"{path}: a table cannot be written in this format. End its name with one of {endings}."
        )
    if found in ("xlsx", "parquet") and is_packed(Path(path)):
        raise InputError(f"{path}: {found} is already packed. Leave .gz out of the name.")
    return found


def write_rows(
    path: PathLike, columns: Mapping[str, type], rows: Iterable[Sequence[Any]], format: str | None = None
) -> None:
    """Write a table to a path, or to standard output for "-".

    A column is of str, int, float or bool, and any cell may be None.
    The file is opened before a row is asked for.
    """
    format = format_to_write(path, format)
    with output(path) as out:
        if format == "jsonl":
            jsonl.write(out, list(columns), rows)
        elif format == "parquet":
            columnar.write(out, columns, rows)
        elif format == "xlsx":
            workbook_output.write(out, [workbook_output.OutSheet("results", list(columns), rows)], Path(path))
        else:
            delimited.write(out, list(columns), rows, "\t" if format == "tsv" else ",")


@contextmanager
def output(path: PathLike) -> Iterator[IO[bytes]]:
    """Standard output for "-", or a file that appears once the block succeeds. A .gz one is packed."""
    if str(path) == "-":
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(path) as out:
        if not is_packed(Path(path)):
            yield out
            return
        # No name or time in the header, so that the same rows give the same bytes.
        with gzip.GzipFile("", "wb", 4, out, mtime=0) as packed:
            yield cast(IO[bytes], packed)
