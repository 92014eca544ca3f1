"""CSV and its kin, with a comma, semicolon, tab or pipe between the cells."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from clinrex.errors import InputError
from clinrex.formats.cells import defused
from clinrex.formats.options import Options
from clinrex.formats.sources import BOM, MOST_LINE, not_encoded, opened, too_long
from clinrex.formats.table import HEADER_WITHIN, Page, Record, Table, find_header, paged

_SEPARATORS = ",;\t|"
# For a file of one column, where a comma in a note parts nothing.
_NO_SEPARATOR = "\x1f"
_HEAD = 1 << 18

csv.field_size_limit(max(MOST_LINE, csv.field_size_limit()))


def table(path: Path, options: Options, ragged: bool = False) -> Table:
    """`ragged` lets a row leave out its last cells, as people do where they have typed nothing."""
    with opened(path, options.encoding) as (stream, _):
        head = stream.read(_HEAD).removeprefix(BOM)
    if not head.strip():
        raise InputError(f"{path}: is empty. Export it again.")
    guesses = []
    for separator in _SEPARATORS:
        rows = list(
            islice(csv.reader(_split(head), delimiter=separator, skipinitialspace=True), HEADER_WITHIN)
        )
        merit, at = find_header(rows, options)
        guesses.append((merit, at, separator, rows[at]))
    _, at, separator, header = max(
        guesses, key=lambda guess: (guess[0][:3], min(guess[0].width, 2), -guess[1], guess[0].width)
    )
    if _undecoded(header) or "\0" in "".join(header):
        raise InputError(f"{path}: {not_encoded(options.encoding)}")
    reader = csv.reader(_split(head), delimiter=separator)
    exact = next(islice(reader, at, None), [])
    dialect = {
        "delimiter": separator if len(header) > 1 else _NO_SEPARATOR,
        # Only where the header shows that the spaces belong to the separator, and not to the notes.
        "skipinitialspace": len(exact) > 1 and all(name.startswith(" ") for name in exact[1:]),
    }

    def pages(columns: Sequence[str]) -> Iterator[Page]:
        with opened(path, options.encoding) as (stream, disk):
            lines = _lines(stream, path)
            above = sum(1 for _ in islice(lines, reader.line_num))
            rows = csv.reader(lines, strict=True, **dialect)  # type: ignore[arg-type]
            yield from paged(_records(rows, above, header, columns, ragged, options, path), disk.tell)

    return Table(str(path), "line", header, pages)


def write(
    out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ","
) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(out), delimiter=separator)
    writer.writerow(map(defused, columns))
    writer.writerows([defused(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)


def _split(text: str) -> IO[str]:
    return io.StringIO(text, newline="")


def _undecoded(cells: Iterable[str]) -> bool:
    with suppress(UnicodeError):
        "".join(cells).encode()
        return False
    return True


def _lines(text: IO[str], path: Path) -> Iterator[str]:
    for number, line in enumerate(iter(partial(text.readline, MOST_LINE), ""), 1):
        if len(line) == MOST_LINE:
            raise too_long(f"{path} line {number}")
        yield line


def _records(
    rows: Any,
    above: int,
    header: Sequence[str],
    columns: Sequence[str],
    ragged: bool,
    options: Options,
    path: Path,
) -> Iterator[Record]:
    wanted = [(name, header.index(name)) for name in columns]
    width = max((at + 1 for at, name in enumerate(header) if name.strip()), default=0)
    while True:
        number = above + rows.line_num + 1
        try:
            row = next(rows, None)
        except csv.Error as error:
            if "limit" in str(error):
                raise too_long(f"{path} line {number}: a quoted cell") from None
            yield (
                number,
                f"has a quotation mark that is not closed or not doubled (read as far as line "
                f'{above + rows.line_num}). Inside a quoted cell, " is written "".',
            )
            continue
        if row is None:
            return
        # Exports that were joined end to end repeat their header.
        if not any(map(str.strip, row)) or (width > 1 and [row[0].removeprefix(BOM), *row[1:]] == header):
            continue
        if any(map(str.strip, row[len(header) :])) or (len(row) < width and not ragged):
            yield (
                number,
                f"has {len(row)} cell{'s' * (len(row) > 1)} where the header has {width}. "
                "A note that holds the separator or a line break must be in quotation marks.",
            )
            continue
        record = {name: row[at] for name, at in wanted if at < len(row)}
        yield number, not_encoded(options.encoding) if _undecoded(record.values()) else record
