"""A sheet of snippets that is already there: whether someone has typed in it, and which rows it has."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from clinrex.data.annotations import inline
from clinrex.data.contents import has_surrogate, read_bytes, size_of
from clinrex.data.options import Options
from clinrex.data.tables.append import append_rows
from clinrex.data.tables.cells import as_name, as_text, restored
from clinrex.data.tables.opening import open_table
from clinrex.data.tables.table import Row, Table
from clinrex.data.tables.write import format_to_write
from clinrex.errors import InputError

COLUMNS: dict[str, type] = {"id": str, "group": str, "note": str, "offset": int, "text": str, "above": str}

Cells = Sequence[Any]
"""A snippet's row, in the order of `COLUMNS`."""


def exists(output: str) -> bool:
    return output != "-" and Path(output).is_file() and size_of(Path(output)) > 0


def saved_at(output: str) -> int | None:
    return Path(output).stat().st_mtime_ns if exists(output) else None


def check_unanswered(output: str, advice: str, kept: Iterable[Cells] = ()) -> None:
    """Refuse to replace a file that holds more than snippets, unless its answers are in the `kept` rows."""
    if not exists(output):
        return
    path, again = Path(output), {_filled(row) for row in kept}
    try:
        answered = any(_is_answered(row) and _filled(row.values()) not in again for row in _all_rows(path))
    except InputError:
        raise InputError(
            f"{path}: is not as `snippets` wrote it, so it may hold answers, which would be lost. {advice}"
        ) from None
    if answered:
        raise InputError(f"{path}: holds answers, which would be lost. {advice}")


class Begun:
    """A sheet to add rows to. Show it each note's snippets, and then add those of the sample."""

    def __init__(self, output: str) -> None:
        self._path = Path(output)
        if format_to_write(output) in ("csv", "tsv") and has_surrogate(
            read_bytes(self._path).decode(errors="surrogateescape")
        ):
            raise InputError(f"{output}: is not UTF-8. Save it as CSV UTF-8 or as .xlsx, and add to that.")
        self._table, rows = _read(self._path)
        self._names = [self._table.find(name) for name in COLUMNS]
        _, _, note, offset, text, _ = self._names
        if not (note and offset and text):
            raise InputError(
                f"{output}: lacks the columns note, offset and text that `snippets` wrote, so its rows "
                "cannot be told from new ones. Give -o another name."
            )
        self._unmet: defaultdict[str, dict[str | None, str]] = defaultdict(dict)
        """The words at each offset of each note that has not been shown."""
        for row in rows:
            self._unmet[_note_key(row.get(note))][as_name(row.get(offset))] = _words(row.get(text))
        self._present: set[tuple[str, int]] = set()
        self._alike = self._unlike = 0

    def meet(self, note: str, snippets: Collection[Cells]) -> None:
        if not (had := self._unmet.pop(_note_key(note), None)):
            return
        cut = {str(offset): _words(text) for *_, offset, text, _ in snippets}
        self._present.update((note, int(offset)) for offset in cut if offset in had)
        alike = len(cut.items() & had.items())
        self._alike += alike
        self._unlike += len(had) - alike

    def add(self, snippets: Iterable[Cells]) -> int:
        """Add those that it lacks below its last row, and count them."""
        # A reviewer may have corrected a few texts.
        if self._unlike > self._alike:
            raise InputError(
                f"{self._path}: its rows were cut in another way, or from other notes with the same ids. "
                "Give the notes, --keywords, --window and --per-note that made it, or give -o another name."
            )
        # Excel rounds long ids, so rows of no known note are told by their words.
        strays = Counter(words for had in self._unmet.values() for words in had.values())
        new = []
        for cells in snippets:
            *_, note, offset, text, _ = cells
            if (note, offset) in self._present:
                continue
            if strays and strays[words := _words(text)]:
                strays[words] -= 1
            else:
                new.append({name: cell for name, cell in zip(self._names, cells, strict=True) if name})
        if new:
            append_rows(self._path, self._table.columns, new)
        return len(new)


def _read(path: Path) -> tuple[Table, list[Row]]:
    format = format_to_write(path)
    table = open_table(path, format, Options(), ragged=True)
    rows = list(table.rows())
    return table.with_keys_of(rows) if format == "jsonl" else table, rows


def _all_rows(path: Path) -> Iterator[dict[Any, Any]]:
    """The rows of a table, leaving no cell out."""
    format = format_to_write(path)
    table = open_table(path, format, Options(), ragged=True)
    if format == "xlsx":
        yield from _workbook_rows(path)
    elif len(set(table.columns)) < len(table.columns):
        raise InputError("columns of one name hide each other")
    else:
        yield from table.rows()


def _workbook_rows(path: Path) -> Iterator[dict[Any, Any]]:
    """Those of every sheet, with the formulas and comments that reading a table passes over."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        book = load_workbook(path)
    for sheet in book.worksheets:
        rows = list(sheet.iter_rows())
        if any(cell.comment for row in rows for cell in row):
            yield {"comment": True}
        names = [cell.value for cell in rows[0]] if rows else []
        ours = list(takewhile(COLUMNS.__contains__, names))
        for row in rows[bool(ours) :]:
            cells = [unescape(cell.value) if isinstance(cell.value, str) else cell.value for cell in row]
            yield dict(zip([*ours, *range(len(cells))], cells, strict=False))


def _is_answered(row: dict[Any, Any]) -> bool:
    """An empty list of spans is an answer, and so is markup in the text.

    What stood above a snippet ends in white space, so anything else there was typed.
    """
    if (as_text(row.get("above")) or " ")[-1].strip():
        return True
    return any(as_name(cell) for name, cell in row.items() if name not in COLUMNS) or bool(
        inline.MARKED.search(as_text(row.get("text")) or "")
    )


def _filled(cells: Iterable[Any]) -> tuple[str, ...]:
    return tuple(restored(text) for cell in cells if (text := as_text(cell)))


def _note_key(cell: Any) -> str:
    """Excel drops the zeros at the start of an id."""
    return restored(as_name(cell) or "").lstrip("0")


def _words(cell: Any) -> str:
    return " ".join(inline.unmark(restored(as_text(cell) or ""))[0].split())
