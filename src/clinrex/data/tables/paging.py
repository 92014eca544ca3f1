"""Cuts a text file into pages of whole records, unparsed, so that workers can share the parsing."""

import codecs
import re
from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clinrex.data.contents import MOST_LINE, is_packed, opened
from clinrex.data.options import Options
from clinrex.data.tables.table import PAGE_BYTES, Page, Record
from clinrex.errors import InputError

Parse = Callable[[bytes, int], Iterable[Record]]
"""Takes whole records as UTF-8, and the number of their first line."""


class Cut(NamedTuple):
    """The whole records at the start of some bytes."""

    size: int
    records: int
    lines: int


def chunks(path: Path, options: Options) -> Generator[tuple[bytes, int], None, None]:
    """A file as UTF-8, a page's worth at a time, each with the bytes on disk that have then been read."""
    with opened(path, None if options.utf8 else options.encoding) as (stream, disk):
        mark = codecs.BOM_UTF8
        while chunk := stream.read(PAGE_BYTES):
            content = chunk if options.utf8 else chunk.encode("utf-8", "surrogateescape")
            yield content.removeprefix(mark), disk.tell()
            mark = b""


def pages(
    path: Path, options: Options, cut: Callable[[bytes], Cut], parse: Parse, skip: int = 0
) -> Generator[Page, None, None]:
    """The pages after the first `skip` lines."""
    rest, line, done, position = b"", skip + 1, 0, 0
    for chunk, position in chunks(path, options):
        if skip:
            chunk, skip = b"".join(re.split(rb"\r\n?|\n", chunk, maxsplit=skip)[skip:]), 0
        content = rest + chunk
        size, records, lines = cut(content) if b"\n" in chunk or b"\r" in chunk else Cut(0, 0, 0)
        rest = content[size:]
        if len(rest) > MOST_LINE:
            raise InputError(
                f"{path} line {line + lines}: its record runs on for over {MOST_LINE >> 20} MB. "
                "Check the format, and that every quotation mark is closed."
            )
        if not size:
            continue
        if options.utf8 and not is_packed(path):
            # A worker reads its own bytes faster than a pipe could bring them.
            read = partial(_parse_at, parse, path, position - len(content), size, line)
        else:
            read = partial(parse, content[:size], line)
        yield Page(position - done, records, read)
        done, line = position, line + lines
    yield Page(position - done, int(bool(rest)), partial(parse, rest, line))


def count(content: bytes, end: int, character: str) -> int:
    # Several times as fast as bytes.count, and one process counts for all the workers.
    return int(np.count_nonzero(np.frombuffer(content, np.uint8, end) == ord(character)))


def _parse_at(parse: Parse, path: Path, start: int, size: int, line: int) -> Iterable[Record]:
    with opened(path) as (stream, _):
        stream.seek(start)
        content = stream.read(size)
    if len(content) < size:
        raise InputError(f"{path}: changed while it was being read. Run again once it is complete.")
    return parse(content, line)
