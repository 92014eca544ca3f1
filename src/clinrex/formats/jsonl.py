"""JSON Lines, and JSON files that hold a list of records or one record."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from clinrex.errors import InputError
from clinrex.formats.options import Options
from clinrex.formats.sources import (
    BOM,
    MOST_LINE,
    MOST_WHOLE,
    SURROGATE,
    empty,
    is_packed,
    not_encoded,
    opened,
    read_text,
    too_long,
)
from clinrex.formats.table import PAGE_BYTES, Page, Record, Table, keys_of, listed

_OBJECTS = msgspec.json.Decoder(dict[str, Any])
_NOT_AN_OBJECT = 'is not a JSON object. A record looks like {"text": "..."}.'


def table(path: Path, options: Options) -> Table:
    with closing(_chunks(path, options)) as chunks:
        _, head = next(chunks, (0, b""))
    start = head.lstrip()
    if re.match(rb"\[\s*[{\]]|\{\s*\n", start) or (start and not head.endswith(b"\n") and start[:1] == b"["):
        return _document(path, options)
    # Records may differ in their keys. Those of the first page stand for a header.
    sample = [record for _, record in _records(head, 1, options.encoding) if record is not None]
    if not sample:
        raise empty(path)
    columns = keys_of(sample)
    if not columns and isinstance(sample[0], str):
        line = head.count(b"\n", 0, len(head) - len(start)) + 1
        raise InputError(f"{path} line {line}: {sample[0]}")
    return Table(str(path), "line", columns, lambda _: _pages(path, options))


def write(out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    encode = msgspec.json.Encoder(enc_hook=_plain).encode
    out.writelines(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)


def _plain(cell: Any) -> Any:
    """NumPy's scalars, and subclasses of str."""
    return cell.item() if hasattr(cell, "item") else str(cell)


def parse(text: str) -> Any:
    """JSON as programs write it, which may have NaN, raw tabs or half an emoji. Raises ValueError."""
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError:
            value = json.loads(text, strict=False)
            return json.loads(SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _document(path: Path, options: Options) -> Table:
    try:
        value = parse(read_text(path, options.encoding, MOST_WHOLE).removeprefix(BOM))
    except InputError:
        raise
    except ValueError as error:
        line = f" line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path}{line}: {_not_json(error)}") from None
    values = value if isinstance(value, list) else [value]
    if not values:
        raise empty(path)
    records = [(at, each if isinstance(each, dict) else _NOT_AN_OBJECT) for at, each in enumerate(values, 1)]
    return listed(str(path), "record", keys_of(values), records, path.stat().st_size)


def _chunks(path: Path, options: Options) -> Any:
    """Whole lines as UTF-8, a page at a time, each with the bytes on disk that have then been read."""
    with opened(path, None if options.utf8 else options.encoding, "\n") as (stream, disk):
        first = True
        while chunk := stream.read(PAGE_BYTES):
            # A list on one line is not JSON Lines, and has no limit on its line.
            rest = chunk[:0] if first and chunk[:2] in (b"[{", "[{") else stream.readline(MOST_LINE)
            if len(rest) == MOST_LINE:
                raise too_long(f"{path}: a line")
            chunk += rest
            lines = chunk if options.utf8 else chunk.encode("utf-8", "surrogatepass")
            yield disk.tell(), lines.removeprefix(codecs.BOM_UTF8) if first else lines
            first = False


def _pages(path: Path, options: Options) -> Iterator[Page]:
    done, first = 0, 1
    for position, lines in _chunks(path, options):
        count = _count(lines)
        if options.utf8 and not is_packed(path):
            # A worker reads its own bytes faster than a pipe could bring them.
            records = partial(_records_at, path, position - len(lines), len(lines), first, count)
        else:
            records = partial(_records, lines, first, options.encoding, count)
        yield Page(position - done, count, records)
        done, first = position, first + count


def _count(lines: bytes) -> int:
    # Several times as fast as bytes.count, and one process counts for all the workers.
    return int(np.count_nonzero(np.frombuffer(lines, np.uint8) == 10)) + (not lines.endswith(b"\n"))


def _records_at(path: Path, start: int, size: int, first: int, count: int) -> Iterable[Record]:
    with opened(path) as (stream, _):
        stream.seek(start)
        lines = stream.read(size)
    if len(lines) < size:
        raise InputError(f"{path}: changed while it was being read. Run again once it is complete.")
    return _records(lines, first, "utf-8", count)


def _records(lines: bytes, first: int, encoding: str, count: int | None = None) -> Iterable[Record]:
    try:
        records = _OBJECTS.decode_lines(lines)
        if len(records) == (count or _count(lines)):
            return enumerate(records, first)
    except (ValueError, RecursionError):
        pass
    return enumerate((_record(line, encoding) for line in io.BytesIO(lines)), first)


def _record(line: bytes, encoding: str) -> dict[str, Any] | str | None:
    if not line.strip():
        return None
    try:
        value = parse(line.decode())
    except ValueError as error:
        if isinstance(error, UnicodeError) or b'\0"\0' in line:
            return not_encoded(encoding)
        if b"}\r{" in line:
            return "has several records, as its line ends are old Mac ones (CR). Save it with LF or CRLF."
        return _not_json(error)
    return value if isinstance(value, dict) else _NOT_AN_OBJECT


def _not_json(error: ValueError) -> str:
    cause = str(error)
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
    return f"is not valid JSON ({cause}). Correct it, or export the file again."
