"""`clinrex snippets`: cut windows around keywords."""

import argparse
import json
import logging
from collections.abc import Iterable, Iterator
from typing import Any

from clinrex.cli.inputs import add_input_options, example_options, examples_from, reading_options
from clinrex.errors import InputError

EXAMPLES = """\
  clinrex snippets notes.csv --keywords mets --group-column patient -o to_label.xlsx
  clinrex snippets notes.csv --keywords "smok*,tobacco" --per-note -o to_label.xlsx
  clinrex snippets labels.jsonl --keywords mets --window 10 -o short_labels.jsonl

Add a column of typed values (--value-column) or of classes (label), then train with the same keywords.
Labelled notes keep their labels.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="NOTES", help="notes, labelled or not: a file, a folder or a glob")
    add("--keywords", required=True, metavar="K", help="comma-separated words or phrases; smok* is a root")
    add("--window", type=int, default=20, metavar="N", help="words either side of a keyword (default 20)")
    add("--per-note", action="store_true", help="join each note's windows in one row, to give it one class")
    add("-o", "--output", required=True, metavar="OUT", help=".jsonl, .csv, .tsv, .xlsx or .parquet, or -")
    add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    from clinrex.batch import snippets
    from clinrex.files import check_apart, check_writable
    from clinrex.formats.labels import Task
    from clinrex.formats.reading import files_of, is_labelled, read_notes
    from clinrex.formats.writing import output_format, write_rows
    from clinrex.text.keywords import as_keywords

    keywords, format = as_keywords(args.keywords), output_format(args.output)
    if not keywords or args.window < 0:
        raise InputError("give at least one word in --keywords, and 0 or more for --window.")
    if args.output != "-":
        check_writable(args.output)
        check_apart(args.output, files_of(args.data, args.format))

    def task(per_note: bool) -> Task:
        return Task("classifier" if per_note else "extractor", (), keywords, args.window)

    columns = snippets.COLUMNS
    rows: Iterable[dict[str, Any]]
    if is_labelled(args.data, **example_options(args)):
        examples = examples_from(args)
        has_spans = any(each.spans for each in examples)
        if has_spans and (args.per_note or format not in ("jsonl", "parquet")):
            raise InputError("spans need their offsets exact. Write .jsonl or .parquet, without --per-note.")
        per_note = not has_spans and any(each.label or each.typed is not None for each in examples)
        rows = snippets.from_examples(examples, task(per_note), args.value_column)
        columns = columns | {name: str for row in rows for name in row if name not in columns}
        if has_spans and format == "parquet":
            rows = [row | {"spans": json.dumps(row["spans"])} for row in rows]
    else:
        rows = snippets.from_notes(read_notes(args.data, **reading_options(args)), task(args.per_note))
    count = 0

    def counted() -> Iterator[list[Any]]:
        nonlocal count
        for row in rows:
            count += 1
            yield [row.get(name) for name in columns]

    write_rows(args.output, columns, counted())
    logging.getLogger("clinrex").info("%s snippets written", f"{count:,}")
