"""Applies models to a Spark DataFrame, an Arrow batch at a time, with the rows that `apply` writes."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from clinrex.batch.rows import ResultLayout, as_models
from clinrex.data.columns import Columns
from clinrex.data.columns import date_column as find_dates
from clinrex.data.joining import Piece, line_number, whole
from clinrex.data.options import Options, as_names
from clinrex.data.tables.cells import NULLS
from clinrex.data.tables.columnar import arrow_type
from clinrex.data.tables.table import header_of
from clinrex.errors import InputError
from clinrex.text.records import Note

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame


def apply(
    notes: "DataFrame",
    models: object,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    group_column: str | None = None,
    date_column: str | None = None,
    line_column: str | None = None,
    join_with: str = "nothing",
    carry: str | Sequence[str] = (),
    all_notes: bool = False,
) -> "DataFrame":
    """A lazy DataFrame of results. The id, the group and carried columns keep their types.

    The rows of a note with line numbers are brought together, wherever they lie. Where there are
    no line numbers, the ids are read at once, to warn of any that is repeated.
    `models` is a model, a fitted estimator or a model file on the driver, or a list of those.
    A note that cannot be read gets a `failed` row under `all_notes`, and otherwise fails the job.
    """
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StringType, StructType

    carried = as_names(carry)
    options = Options(
        text_column=text_column,
        id_column=id_column,
        group_column=group_column,
        date_column=date_column,
        line_column=line_column,
        join_with=join_with,
        carry=carried,
    )
    header = header_of("the DataFrame", notes.columns)
    text, id, group, extra, line = Columns.of(header, options)
    if date := find_dates(header, options):
        carried, extra = ("date", *carried), (date, *extra)
    if id not in notes.columns:
        raise InputError("the DataFrame has no id, and its rows have no order to count by. Give id_column.")
    if not isinstance(notes.schema[text].dataType, StringType):
        raise InputError(f"the DataFrame's {text} is not a column of strings. Cast it, or give text_column.")
    listed = as_models(models)
    if not line and not notes.isStreaming:
        _warn_of_repeats(notes.select(_or_null(_column(notes, id)).alias("id")))
    layout = ResultLayout(listed, group in notes.columns, carried, all_notes)
    copied = [id, *[group] * layout.grouped, *extra]
    # The text goes as bytes, so that one note that is not UTF-8 does not spoil its batch.
    columns = [_column(notes, text).cast("binary"), *(_column(notes, name) for name in copied)]
    if layout.grouped:
        columns[2] = _or_null(columns[2])
    sent = _by_note(notes, _column(notes, line), columns, layout.grouped) if line else notes.select(*columns)
    # Until the end, columns go by number: mapInArrow cannot take a name that has a dot.
    sent = sent.toDF(*(f"_{at}" for at in range(len(columns))))
    schema = StructType(sent.schema.fields[1:])
    for name, kind in list(layout.columns.items())[len(copied) :]:
        schema.add(name, from_arrow_type(arrow_type(kind)))
    work = partial(_results, pickle.dumps(ResultLayout(listed, all_notes=all_notes)), options)
    return sent.mapInArrow(work, schema).toDF(*layout.columns)


def _column(notes: "DataFrame", name: str) -> "Column":
    return notes["`" + name.replace("`", "``") + "`"]


def _or_null(column: "Column") -> "Column":
    from pyspark.sql import functions as sql

    return sql.when(~sql.trim(column.cast("string")).isin(*sorted(NULLS)), column)


def _warn_of_repeats(ids: "DataFrame") -> None:
    if repeated := ids.dropna().groupBy("id").count().where("count > 1").take(1):
        logging.getLogger("clinrex").warning(
            f"ids are repeated, such as {repeated[0].id}. Each row is read as a note of its own. If they are "
            "the rows of one note, give line_column. If they are different notes, check id_column."
        )


def _by_note(notes: "DataFrame", line: "Column", columns: Sequence["Column"], grouped: bool) -> "DataFrame":
    """A row for each id, with a list of its rows in place of the text, which is the first of `columns`."""
    from pyspark.sql import functions as sql

    text, id, *others = columns
    patient = (others[0] if grouped else sql.lit(None)).cast("string")
    piece = sql.struct(text.alias("text"), line.cast("string").alias("line"), patient.alias("group"))
    names = [f"_{at}" for at in range(len(others))]
    # Rows that have no id are not the rows of one note.
    alone = sql.when(_or_null(id).isNull(), sql.monotonically_increasing_id())
    rows = notes.select(piece, id, alone, *others).toDF("piece", "id", "alone", *names)
    order = sql.struct(sql.length("piece.line"), "piece.line")
    firsts = [sql.min_by(name, sql.struct(sql.isnull(name), order)).alias(name) for name in names]
    joined = rows.groupBy("id", "alone").agg(sql.collect_list("piece").alias("pieces"), *firsts)
    return joined.select("pieces", "id", *names)


def _text(cell: Any, options: Options) -> str:
    """A note from its bytes, or from the list of its rows. Raises ValueError with the cause."""
    if not isinstance(cell, list):
        try:
            return cell.decode() if cell else ""
        except UnicodeError:
            raise ValueError("has bytes that are not UTF-8.") from None
    rows = [
        Piece(_text(row["text"], options), None, row["group"], line_number(row["line"]), "") for row in cell
    ]
    if len(rows) == 1 and rows[0].line is None:
        return rows[0].text
    note = whole(rows, options)
    if note.fault:
        raise ValueError(note.fault)
    return note.text


def _results(pickled: bytes, options: Options, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    layout = _layout(pickled)
    _, *columns = layout.columns.items()
    for batch in batches:
        notes, bad = [], {}
        # A note's id here is its position, by which the copied columns are taken afterwards.
        for at, cell in enumerate(batch.column(0).to_pylist()):
            try:
                notes.append(Note(_text(cell, options), str(at)))
            except ValueError as error:
                notes.append(Note("", str(at)))
                bad[at] = f"note: {error}"
        reading = layout.read(notes, bad)
        if reading.bad and not layout.all_notes:
            at = min(reading.bad)
            raise InputError(
                f"note {batch.column(1)[at]}: {reading.bad[at].partition(': ')[2]} "
                "With all_notes=True such notes get the status failed, and the job goes on."
            )
        if rows := layout.rows(reading):
            positions, *cells = zip(*rows, strict=True)
            results = batch.remove_column(0).take(list(map(int, positions)))
            for (name, kind), its in zip(columns, cells, strict=True):
                results = results.append_column(name, pa.array(its, arrow_type(kind)))
            yield results


@lru_cache(maxsize=2)
def _layout(pickled: bytes) -> ResultLayout:
    """Spark reuses a Python worker for many tasks, and the models' matchers can be reused with it."""
    return pickle.loads(pickled)
