"""Notes that a Python program holds in a list or a series, and how they are told from a list of paths."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from clinrex.data.contents import storable
from clinrex.data.paths import may_be_path
from clinrex.data.tables.columnar import plain
from clinrex.data.tables.opening import given_table
from clinrex.data.tables.table import Record, Table, keys_of, paged
from clinrex.errors import InputError
from clinrex.text.records import Example, Note

_JUDGED = 1_000
"""The first items, which say what the rest are."""


def as_source(source: Any, carry: Sequence[str]) -> Any:
    """A table for a frame, a query or a list of notes, and otherwise the paths.

    `carry` names the cells of each `Note.carried`.
    """
    if table := given_table(source):
        return table
    if isinstance(source, Note | Example):
        source = [source]
    if isinstance(source, str | bytes | Mapping) or not isinstance(source, Iterable):
        return source
    items = iter(source.to_pylist() if hasattr(source, "to_pylist") else source)
    first = list(islice(items, _JUDGED))
    if first and all(map(_is_path, first)):
        return [*first, *items]
    if any(isinstance(item, os.PathLike) or (_is_path(item) and os.path.isfile(item)) for item in first):  # noqa: PTH113
        at = next(at for at, item in enumerate(first, 1) if not _is_path(item))
        raise InputError(
            f"the list has files, but its item {at} is no file or folder. Give only paths, or only texts."
        )
    names = keys_of(_record(item, carry) for item in first) or ["text", *carry]

    def records() -> Iterator[Record]:
        return enumerate((_record(item, carry) for item in chain(first, items)), 1)

    return Table("the list", "item", names, lambda _: paged(records(), lambda: 0))


def _is_path(item: Any) -> bool:
    return isinstance(item, os.PathLike) or (isinstance(item, str) and may_be_path(item))


def _record(item: Any, carry: Sequence[str]) -> dict[str, Any] | str:
    if isinstance(item, Mapping):
        cells = {str(name): cell for name, cell in item.items()}
    elif isinstance(item, Note | Example):
        cells = dict(zip(carry, getattr(item, "carried", ()), strict=False))
        cells |= {"text": item.text, "id": item.id} | ({} if item.group is None else {"group": item.group})
    elif isinstance(item, str) or _storable(item) is None:
        cells = {"text": item}
    else:
        return f"is of type {type(item).__name__}. Give each note as a string or a clinrex.Note."
    return {name: _storable(cell) for name, cell in cells.items()}


def _storable(cell: Any) -> Any:
    return storable(str(cell)) if isinstance(cell, str) else plain(cell)
