"""`apply` and `tabulate`: from notes and models to a table of results."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinrex.batch.journal import journal_beside
from clinrex.batch.note_input import NoteInput, is_url, opened
from clinrex.batch.rows import ResultLayout, as_models
from clinrex.batch.run import Counts, Run
from clinrex.batch.sources import as_in_omop, check_source, queried
from clinrex.batch.workers import MOST_WORKERS
from clinrex.data.options import as_names
from clinrex.data.tables.write import format_to_write, write_rows
from clinrex.errors import InputError
from clinrex.files import check_apart
from clinrex.models.model import Model

if TYPE_CHECKING:
    from clinrex.batch.database_table import IfExists


def apply(
    notes: Any,
    models: object,
    output: str | os.PathLike[str],
    *,
    workers: int | None = 1,
    all_notes: bool = False,
    evidence: bool = False,
    carry: str | Sequence[str] = (),
    restart: bool = False,
    output_format: str | None = None,
    query: str | None = None,
    table: str | None = None,
    schema: str | None = None,
    if_exists: "IfExists | None" = None,
    omop: bool = False,
    fill_snippet: bool = False,
    **reading: Any,
) -> Counts:
    """Do what `clinrex apply` does, with its options, and return its counts.

    `notes` is a path, a glob, a list of those, a frame, a database's URL, or a list or series of texts or
    of `Note`s. `models` is a model, a fitted estimator or a model file, or a list of those.
    `reading` takes `date_column` and the options of `read_notes`.
    With `workers=None` a long run uses every core. A script that asks for more than one
    worker must make this call under `if __name__ == "__main__":`.
    """
    to_database = is_url(output)
    to_note_nlp = to_database and omop and table is None
    check_source(notes, query, omop)
    for given, applies, needs in (
        (table or if_exists, to_database, "--table and --if-exists need a database's URL after -o"),
        (to_database, table or omop, "a database needs --table or --omop, to say where the results go"),
        (schema, to_database or (is_url(notes) and not query), "--schema is that of --table or --omop"),
        (output_format, not to_database, "--output-format is for files, not databases"),
        (fill_snippet, to_note_nlp, "--fill-snippet is for NOTE_NLP: it needs --omop and a URL after -o"),
        (
            all_notes or carry,
            not to_note_nlp,
            "NOTE_NLP has no place for --all-notes or --carry; use --table",
        ),
        (evidence, not to_note_nlp, "NOTE_NLP has no place for --evidence; use --fill-snippet"),
        (
            evidence,
            output_format != "label-studio",
            "a Label Studio task has its whole note; drop --evidence",
        ),
    ):
        if given and not applies:
            raise InputError(f"{needs}.")
    if not to_database and output_format != "label-studio":
        output_format = format_to_write(output, output_format)
    models, carried = as_models(models), as_names(carry)
    workers = workers_for(models, workers)
    if omop:
        reading = as_in_omop(reading, grouped=not to_note_nlp)
        carried = carried if to_note_nlp else tuple(dict.fromkeys(("note_date", *carried)))

    with ExitStack() as stack:
        read_from = None
        if is_url(notes):
            read_from, notes = stack.enter_context(queried(notes, query, schema, reading, carried))
        source = stack.enter_context(opened(notes, reading | {"carry": carried}))
        layout = ResultLayout(models, source.grouped, source.carried, all_notes, evidence)
        if not to_database:
            check_apart(output, [*source.files, *([read_from.file] if read_from and read_from.file else [])])
            return _to_file(source, layout, workers, restart, output, output_format)

        from clinrex.batch.database import Database
        from clinrex.batch.database_output import journal_in
        from clinrex.batch.database_table import Target
        from clinrex.batch.omop import NoteNlp, NoteNlpRows

        database = stack.enter_context(closing(Database(str(output))))
        if read_from and read_from.file and read_from.file == database.file:
            database = read_from  # While one connection reads a SQLite file, no other can write to it.
        layout = NoteNlpRows(models, snippets=fill_snippet) if to_note_nlp else layout
        target = (NoteNlp if to_note_nlp else Target)(layout, table or "note_nlp", schema, if_exists)
        run = Run(source, layout, workers, restart)
        run.journals_text = True  # The target is filled from the journal, a table in the same database.
        with run.advising(), journal_in(database, target) as journal:
            journal.gather(run.rows(journal))
            journal.finish(run.kept_rows(journal))
        return run.counts


def tabulate(
    notes: Any,
    models: object,
    *,
    all_notes: bool = False,
    evidence: bool = False,
    carry: str | Sequence[str] = (),
    **reading: Any,
) -> list[dict[str, Any]]:
    """The rows of `apply`, as dicts, ready for `pandas.DataFrame` or `polars.from_dicts`."""
    carried = as_names(carry)
    with opened(notes, reading | {"carry": carried}) as source:
        layout = ResultLayout(as_models(models), source.grouped, source.carried, all_notes, evidence)
        names = list(layout.columns)
        return [dict(zip(names, row, strict=True)) for row in Run(source, layout).rows(None)]


def workers_for(models: Sequence[Model[Any]], workers: int | None) -> int | None:
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers is from 1 to {MOST_WORKERS}.")
    # PyTorch uses every core itself, and each worker would need its own copy of the weights.
    return 1 if workers is None and any(model.settings.get("base") == "bert" for model in models) else workers


def _to_file(
    source: NoteInput,
    layout: ResultLayout,
    workers: int | None,
    restart: bool,
    output: str | os.PathLike[str],
    format: str | None,
) -> Counts:
    if format == "label-studio":
        from clinrex.batch.label_studio import Tasks

        layout = Tasks(layout.models, layout.grouped, layout.carried, layout.all_notes, evidence=True)
        write: Callable[..., None] = layout.write
    else:
        write = partial(write_rows, columns=layout.columns, format=format)
    run = Run(source, layout, workers, restart)
    with ExitStack() as stack:
        journal = None
        if str(output) != "-":
            stack.enter_context(run.advising())
            journal = stack.enter_context(journal_beside(Path(output)))
        write(output, rows=stack.enter_context(closing(run.rows(journal))))
    return run.counts
