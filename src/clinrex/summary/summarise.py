"""`summarise`: from a table of results to a row for each patient."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from clinrex.batch.note_input import is_url
from clinrex.batch.sources import queried
from clinrex.data.options import Options
from clinrex.data.tables.table import Table
from clinrex.errors import InputError
from clinrex.summary.batches import Batch, batches_in
from clinrex.summary.long import long_rows
from clinrex.summary.outputs import Outputs
from clinrex.summary.plan import TablePlan
from clinrex.summary.results import ResultsReader
from clinrex.summary.settings import Settings
from clinrex.summary.wide import WideTable

_OF_THE_SOURCE = ("query", "format", "encoding")
_OF_THE_READER = ("group_column", "date_column", "date_format")
_WIDE_ONLY = ("settings", "by_variable", "midpoints", "values", "check", "dictionary", "html", "no_text")


def summarise(results: Any, *, wide: bool = False, **options: Any) -> Iterator[dict[str, Any]]:
    """The rows of `clinrex summarise`, as dicts. The options are the command's.

    `results` is a path, a frame, a database's URL, or the list that `tabulate` returns.
    `nearest` may also be a date or a timestamp, or a frame or dict of patients and their dates.
    """
    if wide:
        return summarise_wide(results, **options).dicts()
    named = [name for name, its in options.items() if isinstance(its, Mapping) and name != "nearest" and its]
    if wide_only := [name for name in _WIDE_ONLY if options.pop(name, None)] + named:
        said = "a setting for one variable" if named else f"--{wide_only[0].replace('_', '-')}"
        raise InputError(f"{said} needs --wide.")
    with _batches(results, options) as batches:
        settings = Settings(**options)
        selection, bands, _ = settings.recipe(None)
        reader = reader_for(settings, in_time=not selection.by_size or selection.is_limited)
        return long_rows(batches, reader, selection, bands.get(None))


def summarise_wide(results: Any, settings: Any = None, **options: Any) -> WideTable:
    outputs = Outputs.taken_from(options)
    with _batches(results, options) as batches:
        chosen = Settings(settings, **options)
        outputs.check_before([*chosen.inputs, *_files_of(results)])
        for variable in chosen.variables:
            if variable.has_units:  # Its name alone would not tell it from the same model in another unit.
                variable.tag = _loaded(variable.model).tag
        reader = reader_for(chosen, by_note=True, with_sentences=outputs.with_sentences)
        plan = TablePlan(chosen, reader.codes, bool(chosen.variables))
        table = outputs.make(batches, reader, plan, partial(_card_at_hand, chosen), dict)
    if reader.header:
        _say_what_is_missing(reader.header, table, outputs)
    return table


def reader_for(settings: Settings, **more: Any) -> ResultsReader:
    named = {name: settings.reading[name] for name in _OF_THE_READER if name in settings.reading}
    return ResultsReader(index_dates=settings.index_dates, needs=settings.filtered_columns, **named | more)


@contextmanager
def _batches(results: Any, options: dict[str, Any]) -> Iterator[Iterator[Batch]]:
    """It takes its own options out of these."""
    query, format, encoding = (options.pop(name, None) for name in _OF_THE_SOURCE)
    if is_url(results) != bool(query):
        raise InputError("--query and a database's URL go together.")
    with ExitStack() as stack:
        if query:
            _, results = stack.enter_context(queried(results, query, None, {}))
        yield batches_in(results, Options(format=format, encoding=encoding or "utf-8"))


def _files_of(results: Any) -> list[Any]:
    given = results if isinstance(results, list | tuple) else [results]
    return [each for each in given if isinstance(each, str | os.PathLike) and not is_url(each)]


def _say_what_is_missing(header: Table, table: WideTable, outputs: Outputs) -> None:
    warn = logging.getLogger("clinrex").warning
    if not header.find("status", "decided_by"):
        warn(f"{header.name}: {table.subjects} with no value are not in it. Run `apply` with --all-notes.")
    if outputs.with_sentences and not header.find("sentence"):
        warn(f"{header.name}: it has no sentences to show beside the values. Run `apply` with --evidence.")


def _loaded(source: str) -> Any:
    from clinrex.models.store import load  # Most summaries need no model.

    return load(source)


def _card_at_hand(settings: Settings, tag: str) -> str | None:
    """Results name a model by its tag. It is at hand if the settings, its name or a file here lead to it."""
    name = tag.rpartition("@")[0]
    listed = (each.model for each in settings.variables if each.model_name == name)
    for source in (*listed, f"{name}.json", f"{name}.toml", name):
        with suppress(InputError):
            if (model := _loaded(source)).tag == tag:
                return str(model)
    return None
