"""Notes as a stream of blocks, which workers can parse for themselves."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from clinrex.data.columns import Columns, date_column
from clinrex.data.contents import size_of
from clinrex.data.documents import NoteFile, documents_in
from clinrex.data.joining import Joiner, Piece, Whole, refuse_restarts
from clinrex.data.options import Options
from clinrex.data.paths import File, Paths, find_files, stem_of
from clinrex.data.tables.cells import as_id, as_text
from clinrex.data.tables.opening import JSON_FORMATS, open_table
from clinrex.data.tables.table import PAGE_BYTES, Page, Table, inner, keys_of, listed
from clinrex.data.texts import as_source
from clinrex.errors import InputError
from clinrex.text.records import MOST_CHARACTERS, Note

_SHORT = 16
"""A longer text cannot be a spreadsheet error."""
_MOST_FILES = 500


class Parsed(NamedTuple):
    """A block's records in order. A bad one is a note with no text, and whatever else could be read."""

    notes: list[Note]
    bad: dict[int, tuple[str, str]]
    """The place and cause of each bad record, by its position in `notes`."""


class Block(NamedTuple):
    """A few megabytes of input, cut the same way on every run. `size` is its bytes on disk."""

    size: int
    parse: Callable[[], Parsed]
    grouped: bool = False
    """Whether the input has a column of groups."""
    dated: bool = False
    """Whether each note's `carried` begins with its date."""


def no_columns(file: File) -> InputError:
    return InputError(
        f"{file.path}: a text file has no columns to name. If it is a table, pass --format csv."
    )


def note_files(paths: Paths, format: str | None = None) -> list[File]:
    """The notes of a brat or eHOST project are its text files."""
    return find_files(paths, "text" if format in ("brat", "ehost", "markup") else format)


def read_blocks(
    source: Any, options: Options, dates: bool = False, files: Sequence[File] = ()
) -> Generator[Block, None, None]:
    """With `dates`, the notes' dates are carried too, if any table has them.

    `files` are the source's `note_files`, where the caller has already found them.
    """
    reader = _Reader(options, dates)
    source = as_source(source, options.carry)
    if isinstance(source, Table):
        yield from reader.table_blocks(source, "")
    else:
        files = files or note_files(source, options.format)
        if dates and len(files) > 1:
            reader.survey(_table_in(file, options) for file in files if file.format != "text")
        for plain, run in groupby(files, lambda file: file.format == "text"):
            if plain:
                yield from reader.document_blocks(list(run), len(files) > 1)
                continue
            for file in run:
                prefix = f"{file.name}:" if len(files) > 1 else ""
                yield from reader.table_blocks(_table_in(file, options), prefix)
    yield from reader.last_note()


def _table_in(file: File, options: Options) -> Table:
    table = open_table(file.path, file.format, options)
    if file.format not in JSON_FORMATS or "data" not in table.columns or table.find(*options.text_names):
        return table
    # Label Studio keeps a note's columns under `data`.
    data = [{"id": row.get("id")} | inner(row, "data") for row in table.rows()]
    return listed(table.name, "record", keys_of(data), list(enumerate(data, 1)), size_of(file.path))


class _Reader:
    """Holds what passes from file to file: a note that is not yet over, and which columns there are."""

    def __init__(self, options: Options, wants_dates: bool) -> None:
        self._options, self._wants_dates = options, wants_dates
        self._joiner = Joiner(options)
        self._grouped = self._dated = False

    def survey(self, tables: Iterable[Table]) -> None:
        """A run's first block settles its columns, though only a later file may have patients or dates."""
        for table in tables:
            self._columns(table)
            if self._grouped and self._dated:
                return

    def table_blocks(self, table: Table, prefix: str) -> Iterator[Block]:
        columns = self._columns(table)
        if not columns.line:
            yield from self.last_note()
        used = dict.fromkeys((columns.text, columns.id, columns.group, *columns.carried, columns.line))
        unit, first = f"{table.name} {table.unit}", 1
        pieces: list[Piece] = []
        for page in table.pages([name for name in used if name and name in table.columns]):
            if columns.line:
                # A note may go on in the next page or file, so these pages are parsed here, in order.
                last, pieces = pieces[-1:], list(_pieces(page, columns, unit, prefix, first))
                if columns.id not in table.columns:
                    refuse_restarts(last + pieces)
                yield self._block(page.size, self._joined(self._joiner.add(pieces)))
            else:
                yield self._block(page.size, partial(_page_notes, page, columns, unit, prefix, first))
            first += page.length

    def last_note(self) -> Iterator[Block]:
        if notes := self._joiner.finish():
            yield self._block(0, self._joined(notes))

    def document_blocks(self, files: Sequence[File], among_others: bool) -> Iterator[Block]:
        options = self._options
        if options.named or options.text_column:
            raise no_columns(files[0])
        yield from self.last_note()
        documents = (
            document
            for file in files
            for document in documents_in(file, f"{stem_of(file.name)}/" if among_others else "")
        )
        for part in _in_parts(documents):
            parse = partial(_document_notes, part, options, (None,) * self._dated)
            yield self._block(sum(document.size for document in part), parse)

    def _block(self, size: int, parse: Callable[[], Parsed]) -> Block:
        return Block(size, parse, self._grouped, self._dated)

    def _columns(self, table: Table) -> Columns:
        columns = Columns.of(table, self._options)
        date = date_column(table, self._options) if self._wants_dates else None
        self._grouped |= columns.group in table.columns
        self._dated |= date is not None
        return columns._replace(carried=(date or "date", *columns.carried)) if self._dated else columns

    def _joined(self, wholes: Iterable[Whole]) -> Callable[[], Parsed]:
        notes, bad = Parsed([], {})
        for whole in wholes:
            first = whole.pieces[0]
            if whole.fault:
                bad[len(notes)] = first.place, whole.fault
            # An export may fill the other columns on only one of a note's rows.
            rows = [piece.record for piece in whole.pieces]
            by_column = zip(*(row.carried for row in rows), strict=True)
            carried = [next(filter(as_id, cells), cells[0]) for cells in by_column]
            notes.append(Note(whole.text, rows[0].id, whole.group, tuple(carried)))
        return partial(Parsed, notes, bad)


def _pieces(page: Page, columns: Columns, unit: str, prefix: str, first: int) -> Iterator[Piece]:
    """Each piece's `record` is a note with no text, which holds the row's id and carried cells."""
    for position, (number, record) in enumerate(page.records(), first):
        if record is not None:
            piece = Piece.of(record, columns, f"{unit} {number}")
            cells = record if isinstance(record, dict) else {}
            carried = tuple([as_text(cells.get(name)) for name in columns.carried])
            yield piece._replace(record=Note("", piece.id or f"{prefix}{position}", None, carried))


def _page_notes(page: Page, columns: Columns, unit: str, prefix: str, first: int) -> Parsed:
    text_key, id_key, group_key, carried, _ = columns
    notes, bad = parsed = Parsed([], {})
    for position, (number, record) in enumerate(page.records(), first):
        if record is None:
            continue
        if isinstance(record, str):
            bad[len(notes)] = f"{unit} {number}", record
            record = {text_key: ""}
        text = record.get(text_key)
        if type(text) is not str or not _SHORT < len(text) <= MOST_CHARACTERS:
            try:
                text = columns.text_of(record)
            except ValueError as error:
                bad[len(notes)] = f"{unit} {number}", str(error)
                text = ""
        note = Note(
            text,
            as_id(record.get(id_key)) or f"{prefix}{position}",
            as_id(record[group_key]) if group_key in record else None,
            tuple([as_text(record.get(name)) for name in carried]) if carried else (),
        )
        notes.append(note)
    return parsed


def _in_parts(documents: Iterable[NoteFile]) -> Iterator[list[NoteFile]]:
    part: list[NoteFile] = []
    size = 0
    for document in documents:
        part.append(document)
        size += document.length
        if size >= PAGE_BYTES or len(part) == _MOST_FILES:
            yield part
            part, size = [], 0
    if part:
        yield part


def _document_notes(documents: Iterable[NoteFile], options: Options, carried: tuple[None, ...]) -> Parsed:
    notes, bad = parsed = Parsed([], {})
    for document in documents:
        try:
            text = document.text(options.encoding, may_be_table=not options.format)
        except ValueError as error:
            bad[len(notes)], text = (document.place, str(error)), ""
        notes.append(Note(text, document.id, None, carried))
    return parsed
