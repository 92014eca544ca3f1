"""CSV and its kin, with a comma, semicolon, tab or pipe between the cells."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import IO, Any, NamedTuple

from clinrex.data.contents import BOM, MOST_LINE, empty, has_surrogate, is_wide, not_encoded, opened
from clinrex.data.options import Options
from clinrex.data.paths import is_text_file
from clinrex.data.tables import paging
from clinrex.data.tables.cells import defused
from clinrex.data.tables.quoting import SWALLOWED, reads_as_rows, seems_unquoted, swallows_rows
from clinrex.data.tables.table import HEADER_WITHIN, NO_HEADER, Page, Record, Table, find_header, other_width
from clinrex.data.text_tables import SEPARATORS
from clinrex.errors import InputError

# For a file of one column, where a comma in a note parts nothing.
_NO_SEPARATOR = "\x1f"
_HEAD = 1 << 18
_SQL_CLIENT = re.compile(r"-{2,}[- ]*|\(\d+ rows?( affected)?\)|\d+ rows? selected\.|Completion time: \S+")
"""What SQL clients print under the header and after the last row."""
_LONE_RETURN = re.compile(rb"\r(?!\n)")

csv.field_size_limit(max(2 * MOST_LINE, csv.field_size_limit()))


class _Layout(NamedTuple):
    """`lines` is how many the header and whatever stands above it take up."""

    header: list[str]
    lines: int
    separator: str
    spaced: bool
    quoting: str | None
    """None where the user has not said: quotation marks are then obeyed, but not blindly."""
    seems_unquoted: bool = False


def table(path: Path, options: Options, ragged: bool = False) -> Table:
    """`ragged` lets a row leave out cells after its note, as people and Excel do where nothing was typed."""
    head = _head(path, options)
    layout = (_named_layout if options.columns else _layout)(path, head, options)
    lines = islice(io.StringIO(head, newline=""), layout.lines, None)
    body = "".join(lines).encode("utf-8", "surrogateescape")
    if not layout.quoting:
        rows = [row for _, row in _rows(layout, body, 0) if isinstance(row, list)]
        layout = layout._replace(seems_unquoted=seems_unquoted(rows, layout.separator))
    for number, row in _rows(layout, body, layout.lines + 1):
        if row == SWALLOWED:
            raise InputError(f"{path} line {number}: {SWALLOWED}")

    def pages(columns: Sequence[str]) -> Iterator[Page]:
        text = layout.header.index(found.need(options.text_names, "--text-column")) if ragged else None
        parse = partial(_records, layout, columns, text, options.encoding)
        return paging.pages(path, options, partial(_cut, _record_regex(layout)), parse, layout.lines)

    advice = NO_HEADER + " If its cells are not quoted, add --quoting none."
    if is_text_file(path):
        advice += " If the file is one note, and no table, pass --format text."
    found = Table(str(path), "line", layout.header, pages, advice)
    return found


def separator_of(path: Path) -> str:
    """The one that a file with a header was last saved with."""
    return _layout(path, _head(path, Options()), Options()).separator


def write(
    out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any]], separator: str = ","
) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(out), delimiter=separator)
    writer.writerow(map(defused, columns))
    # Most texts begin with a letter or a digit, and so need no closer look.
    writer.writerows(
        [defused(cell) if isinstance(cell, str) and not cell[:1].isalnum() else cell for cell in row]
        for row in rows
    )


def _head(path: Path, options: Options) -> str:
    with opened(path, options.encoding) as (stream, _):
        head = stream.read(_HEAD).removeprefix(BOM)
    if not head.strip():
        raise empty(path)
    if is_wide(head):
        raise InputError(f"{path}: {not_encoded(options.encoding)}")
    return head


def _reader(lines: Iterable[str], separator: str, quoting: str | None, **dialect: Any) -> Any:
    quoted = csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL
    return csv.reader(lines, delimiter=separator, quoting=quoted, **dialect)  # type: ignore[arg-type]


def _named_layout(path: Path, head: str, options: Options) -> _Layout:
    """With no header, the separator is the one that most often gives a cell for each name."""
    names = list(options.columns)
    if len(names) == 1:
        return _Layout(names, 0, _NO_SEPARATOR, False, options.quoting)
    widths = {
        # Of two that do as well, a comma is the likelier to be part of the notes.
        separator: [
            len(row)
            for row in islice(
                _reader(io.StringIO(head, newline=""), separator, options.quoting), HEADER_WITHIN
            )
        ]
        for separator in reversed(SEPARATORS)
    }
    separator = max(widths, key=lambda separator: widths[separator].count(len(names)))
    if len(names) not in widths[separator]:
        raise other_width(str(path), max(map(median_low, widths.values())), options)
    return _Layout(names, 0, separator, False, options.quoting)


def _layout(path: Path, head: str, options: Options) -> _Layout:
    """The separator and the row that between them give the best header."""
    guesses = []
    for separator in SEPARATORS:
        reader = _reader(io.StringIO(head, newline=""), separator, options.quoting, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN)]
        merit, at = find_header((row for row, _ in rows), options)
        guesses.append(((merit.rank, -at, merit.width), separator, *rows[at]))
    _, separator, header, lines = max(guesses, key=lambda guess: guess[0])
    if has_surrogate("".join(header)) or "\0" in "".join(header):
        raise InputError(f"{path}: {not_encoded(options.encoding)}")
    if len(header) == 1:
        return _Layout(header, lines, _NO_SEPARATOR, False, options.quoting)
    # Spaces belong to the separator, and not to the notes, only if the header has them too.
    written = next(islice(io.StringIO(head, newline=""), lines - 1, None))
    spaced = written.count(separator + " ") >= len(header) - 1
    # A program that quotes the header quotes whatever needs it.
    quoting = options.quoting or ("standard" if written.lstrip().startswith('"') else None)
    return _Layout(header, lines, separator, spaced, quoting)


def _record_regex(layout: _Layout) -> re.Pattern[bytes]:
    """One record, ending where the csv module ends it: after a bad quote, that is with the line."""
    if layout.quoting == "none":
        return re.compile(rb"[\r\n]*+[^\r\n]*+[\r\n]++(?!\Z)")
    separator = re.escape(layout.separator)
    quoted = rf'"[^"]*+(?>""[^"]*+)*+"(?>[^{separator}\r\n][^\r\n]*+)?+'
    cell = rf'{" *+" * layout.spaced}(?:{quoted}|(?!")[^{separator}\r\n]*+)'
    return re.compile(rf"[\r\n]*+{cell}(?>{separator}{cell})*+[\r\n]++(?!\Z)".encode())


def _cut(record: re.Pattern[bytes], content: bytes) -> paging.Cut:
    size = records = 0
    while found := record.match(content, size):
        size, records = found.end(), records + 1
    lone_returns = len(_LONE_RETURN.findall(content, 0, size))
    return paging.Cut(size, records, paging.count(content, size, "\n") + lone_returns)


def _rows(layout: _Layout, content: bytes, first: int) -> Iterator[tuple[int, list[str] | str]]:
    """The line that each row begins on, with its cells or the reason that it has none."""
    lines = (line.decode("utf-8", "surrogateescape") for line in content.splitlines(keepends=True))
    reader = _reader(lines, layout.separator, layout.quoting, skipinitialspace=layout.spaced, strict=True)
    while True:
        number = first + reader.line_num
        try:
            if row := next(reader):
                several_lines = first + reader.line_num > number + 1
                yield number, SWALLOWED if several_lines and _is_several_rows(row, layout) else row
        except StopIteration:
            return
        except csv.Error:
            cause = (
                "has a quotation mark that is not closed or not doubled (read as far as line "
                f'{first + reader.line_num - 1}). Inside a quoted cell, " is written "". '
                "If the file's cells are not quoted, pass --quoting none."
            )
            yield number, cause


def _is_several_rows(row: list[str], layout: _Layout) -> bool:
    # A row that is far too wide is bad in any case, and would take long to look through.
    if layout.quoting or len(row) > 2 * len(layout.header):
        return False
    if layout.seems_unquoted and reads_as_rows(row, layout.separator):
        return True
    return swallows_rows(row, layout.separator)


def _records(
    layout: _Layout, columns: Sequence[str], text: int | None, encoding: str, content: bytes, first: int
) -> Iterator[Record]:
    """If `text` gives the position of the notes, a row may stop short after it."""
    header = layout.header
    places = {name: at for at, name in reversed(list(enumerate(header)))}
    wanted = [(name, places[name]) for name in columns]
    width = max((at + 1 for at, name in enumerate(header) if name.strip()), default=0)
    for number, row in _rows(layout, content, first):
        if isinstance(row, str):
            yield number, row
        # Exports that were joined end to end repeat their header.
        elif (
            not any(map(str.strip, row))
            or (width > 1 and row[0].removeprefix(BOM) == header[0] and row[1:] == header[1:])
            or ((len(row) == 1 or row[0][:1] == "-") and width > 1 and _SQL_CLIENT.fullmatch("".join(row)))
        ):
            yield number, None
        elif len(row) != len(header) and (
            any(map(str.strip, row[len(header) :])) or (len(row) < width and not _stops_short(row, text))
        ):
            cause = (
                f"has {len(row)} cell{'s' * (len(row) > 1)} where the header has {width}. "
                "A note that holds the separator or a line break must be in quotation marks."
            )
            yield number, cause
        else:
            record = {name: row[at] for name, at in wanted if at < len(row)}
            yield number, not_encoded(encoding) if has_surrogate("".join(record.values())) else record


def _stops_short(row: Sequence[str], text: int | None) -> bool:
    # Words where an id should be are the rest of a note whose line break was not quoted.
    return text is not None and len(row) > text and not (text and " " in row[0].strip())
