"""`clinrex snippets`: cut windows around keywords."""

import argparse
import logging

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
    from clinrex.batch.snippets import Cutter
    from clinrex.files import check_apart, check_writable
    from clinrex.formats.reading import files_of, is_labelled, read_notes
    from clinrex.formats.writing import output_format
    from clinrex.text.keywords import as_keywords

    keywords = as_keywords(args.keywords)
    if not keywords or args.window < 0:
        raise InputError("give at least one word in --keywords, and 0 or more for --window.")
    output_format(args.output)
    if args.output != "-":
        check_writable(args.output)
    cutter = Cutter(keywords, args.window, args.per_note, args.output)
    if is_labelled(args.data, **example_options(args)):
        count = cutter.cut_examples(examples_from(args), args.value_column)
    else:
        check_apart(args.output, files_of(args.data, args.format))
        count = cutter.cut_notes(read_notes(args.data, **reading_options(args)))
    logging.getLogger("clinrex").info("Snippets written: %s.", f"{count:,}")
