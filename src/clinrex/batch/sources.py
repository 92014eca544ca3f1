"""Opens notes wherever they are: in files, a frame or a database."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING, Any

from clinrex.batch.note_input import NoteInput, is_url, opened
from clinrex.data.options import NO_COLUMN
from clinrex.data.tables.table import Table
from clinrex.errors import InputError

if TYPE_CHECKING:
    from clinrex.batch.database import Database


def check_source(notes: Any, query: str | None, omop: bool) -> None:
    if isinstance(notes, list) and len(notes) > 1 and any(map(is_url, notes)):
        raise InputError("a database must be the only input. Put quotes around its URL and around --query.")
    if query and not is_url(notes):
        raise InputError("--query needs a database's URL in place of NOTES.")
    if is_url(notes) and not (query or omop):
        raise InputError("a database needs --query or --omop, to say where its notes are.")


def as_in_omop(reading: dict[str, Any], grouped: bool = True) -> dict[str, Any]:
    """The reading options, with the columns of OMOP's NOTE for those that are not given."""
    usual = {"text_column": "note_text", "id_column": "note_id"}
    patients = {"group_column": "person_id"} if grouped else {}
    return usual | patients | {name: value for name, value in reading.items() if value}


@contextmanager
def queried(
    url: str, query: str | None, schema: str | None, reading: dict[str, Any], carried: Sequence[str] = ()
) -> Iterator[tuple["Database", Table]]:
    """A database, with the rows of the query or else of OMOP's NOTE."""
    from clinrex.batch.database import Database
    from clinrex.batch.omop import note_query

    columns = [name for option, name in reading.items() if option.endswith("_column") and name != NO_COLUMN]
    with (
        closing(Database(url)) as database,
        database.query(query or note_query([*columns, *carried], schema)) as table,
    ):
        yield database, table


@contextmanager
def notes_anywhere(
    notes: Any, *, query: str | None = None, omop: bool = False, schema: str | None = None, **reading: Any
) -> Iterator[NoteInput]:
    """The notes that `apply` would read, for a command that writes to no database."""
    check_source(notes, query, omop)
    if schema and (query or not is_url(notes)):
        raise InputError("--schema is that of OMOP's NOTE. It needs a database's URL and --omop.")
    reading = as_in_omop(reading) if omop else reading
    with ExitStack() as stack:
        if is_url(notes):
            _, notes = stack.enter_context(queried(notes, query, schema, reading, reading.get("carry", ())))
        yield stack.enter_context(opened(notes, reading))
