"""The notes of a run, from files, a frame or a query: in blocks, with what a resume knows them by."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from clinrex.data.notes import Block, note_files, read_blocks
from clinrex.data.options import Options
from clinrex.data.tables.table import Table
from clinrex.data.texts import as_source


class NoteInput(NamedTuple):
    """`files` are empty for a frame or a query. `options` say how the notes were read.

    `carried` names the cells of each note's `carried`: those asked for, after any `date` found unasked.
    """

    blocks: Iterable[Block]
    grouped: bool
    carried: tuple[str, ...]
    options: dict[str, Any]
    files: list[Path]
    size: int | None
    identity: str


def is_url(path: object) -> bool:
    """Whether this names a database. A Windows drive has only one letter."""
    return isinstance(path, str) and bool(re.match(r"[\w+]{2,}://", path))


@contextmanager
def opened(notes: Any, options: dict[str, Any]) -> Iterator[NoteInput]:
    """Files are known by their names, sizes and times, as reading them again could take hours."""
    chosen = Options(**options)
    notes = as_source(notes, chosen.carry)
    found = [] if isinstance(notes, Table) else note_files(notes, chosen.format)
    files = [file.path for file in found]
    identity, size = hashlib.sha256(), 0
    for file in files:
        with suppress(OSError):  # The reader will report it.
            status = file.stat()
            identity.update(b"%b %d %d\n" % (os.fsencode(file.name), status.st_size, status.st_mtime_ns))
            size += status.st_size
    with closing(read_blocks(notes, chosen, dates=True, files=found)) as blocks:
        first = list(islice(blocks, 1))
        grouped = any(block.grouped for block in first)
        carried = ("date", *chosen.carry) if any(block.dated for block in first) else chosen.carry
        every = chain(first, blocks)
        yield NoteInput(every, grouped, carried, options, files, size or None, identity.hexdigest())
