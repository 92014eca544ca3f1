"""Reads notes, labelled examples and tables of results, from files of any format or from a frame."""

from collections.abc import Callable, Iterator
from typing import Any

from clinrex.data.notes import read_blocks
from clinrex.data.options import Kind, Options, as_names
from clinrex.data.paths import find_files
from clinrex.data.tables.cells import restored
from clinrex.data.tables.opening import given_table, open_table
from clinrex.data.tables.table import Row
from clinrex.errors import InputError
from clinrex.text.records import Example, Note


def read_examples(source: Any, *, kind: Kind | None = None, **options: Any) -> list[Example]:
    """The reviewed examples in a path, a glob, a list of those, or a pandas or Polars frame.

    `kind` says whether spans ("extractor") or classes ("classifier") are wanted, where the data has both.
    The options are those of the command: `format`, `encoding`, `sheet`, `text_column`, `id_column`,
    `group_column`, `label_column`, `value_column`, `annotator_column` and `all_reviewed`.
    What was left out or mended is logged to the "clinrex" logger.
    """
    from clinrex.data.examples import examples_in

    return examples_in(source, Options(kind=kind, **options))


def is_labelled(source: Any, **options: Any) -> bool:
    """Whether a source is labelled data and not plain notes, judging by its format and columns alone."""
    from clinrex.data.examples import has_labels

    return has_labels(source, Options(**options))


def read_notes(
    source: Any, *, on_bad: Callable[[str, str], object] | None = None, **options: Any
) -> Iterator[Note]:
    """The notes in a path, a glob, a list of those, a frame, or a list or series of texts, as a stream.

    The options are `format`, `encoding`, `sheet`, `columns`, `quoting`, `text_column`, `id_column`,
    `group_column`, `line_column`, `join_with` and `carry`, the columns to keep in `Note.carried`.
    A bad record raises `InputError`, unless there is an
    `on_bad(place, cause)` to pass it to.
    """
    carry = as_names(options.pop("carry", ()))
    for block in read_blocks(source, Options(carry=carry, **options)):
        notes, bad = block.parse()
        for at, note in enumerate(notes):
            if at not in bad:
                yield note
            elif on_bad:
                on_bad(*bad[at])
            else:
                raise InputError(": ".join(bad[at]))


def read_rows(source: Any, **options: Any) -> Iterator[Row]:
    """Each row of a table, such as `apply` writes. Empty cells are None, and those of a CSV file are text."""
    chosen = Options(**options)
    if table := given_table(source):
        yield from table.rows()
        return
    for file in find_files(source, chosen.format):
        defused = file.table_format in ("csv", "tsv")
        for row in open_table(file.path, file.table_format, chosen).rows():
            for name, cell in row.items():
                if cell == "":
                    row[name] = None
                elif defused and cell[0] == "'":
                    row[name] = restored(cell)
            yield row
