"""JSON Lines, and JSON files that hold a list of records or one record."""

import io
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec

from clinrex.data.contents import BOM, MOST_WHOLE, empty, is_wide, not_encoded, read_text, storable
from clinrex.data.options import Options
from clinrex.data.tables import paging
from clinrex.data.tables.table import Record, Table, keys_of, listed
from clinrex.errors import InputError

_OBJECTS = msgspec.json.Decoder(dict[str, Any])
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_AN_OBJECT = 'is not a JSON object. A record looks like {"text": "..."}.'


def table(path: Path, options: Options) -> Table:
    with closing(paging.chunks(path, options)) as chunks:
        head, _ = next(chunks, (b"", 0))
    if is_wide(head[:1000].decode("latin-1")):
        raise InputError(f"{path}: {not_encoded(options.encoding)}")
    if re.match(rb"\s*+(\[\s*+[{\]]|\{\s*\n)", head):
        return _document(path, options)
    pages = partial(paging.pages, path, options, _cut, partial(_records, options.encoding))
    # Records may differ in their keys. Those of the first page stand for a header.
    with closing(pages()) as first:
        samples = ([each for each in page.records() if each[1] is not None] for page in first)
        sample = next(filter(None, samples), None)
    if not sample:
        raise empty(path)
    columns = keys_of(record for _, record in sample)
    if not columns and isinstance(sample[0][1], str):
        raise InputError(f"{path} line {sample[0][0]}: {sample[0][1]}")
    return Table(str(path), "line", columns, lambda _: pages())


def write(out: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    encode = msgspec.json.Encoder(enc_hook=_plain).encode
    out.writelines(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)


def _plain(cell: Any) -> Any:
    """NumPy's scalars, and subclasses of str."""
    return cell.item() if hasattr(cell, "item") else str(cell)


def parse(text: str) -> Any:
    """JSON as programs write it, which may have NaN, raw tabs or half an emoji. Raises ValueError."""
    try:
        value = json.loads(text, strict=False)
        if _ESCAPED_SURROGATE.search(text):  # One with no partner could not be stored.
            return json.loads(storable(json.dumps(value, ensure_ascii=False)))
        return value
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def _document(path: Path, options: Options) -> Table:
    text = read_text(path, options.encoding, MOST_WHOLE).removeprefix(BOM)
    try:
        value = parse(text)
    except ValueError as error:
        line = f" line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{path}{line}: {_not_json(error)}") from None
    values = value if isinstance(value, list) else [value]
    if not values:
        raise empty(path)
    records = [(at, each if isinstance(each, dict) else _NOT_AN_OBJECT) for at, each in enumerate(values, 1)]
    return listed(str(path), "record", keys_of(values), records, path.stat().st_size)


def _cut(content: bytes) -> paging.Cut:
    size = content.rfind(b"\n") + 1
    lines = paging.count(content, size, "\n")
    return paging.Cut(size, lines, lines)


def _records(encoding: str, lines: bytes, first: int) -> Iterable[Record]:
    """A page of strict JSON is decoded at once. Any other is read a line at a time, to find its faults."""
    with suppress(ValueError, RecursionError):
        records = _OBJECTS.decode_lines(lines)
        if len(records) == _cut(lines).lines:
            return enumerate(records, first)
    return enumerate((_record(line, encoding) for line in io.BytesIO(lines)), first)


def _record(line: bytes, encoding: str) -> dict[str, Any] | str | None:
    if not line.strip():
        return None
    try:
        value = parse(line.decode())
    except UnicodeError:
        return not_encoded(encoding)
    except ValueError as error:
        return _not_json(error)
    return value if isinstance(value, dict) else _NOT_AN_OBJECT


def _not_json(error: ValueError) -> str:
    cause = str(error)
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at character {error.colno}"
    return f"is not valid JSON ({cause}). Correct it, or export the file again."
