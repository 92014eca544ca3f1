"""`clinrex discover`: what the notes measure, and under which names."""

import argparse
import logging

from clinrex.cli.inputs import (
    add_database_options,
    add_input_options,
    database_options,
    notes_from,
    reading_options,
)
from clinrex.errors import InputError

EXAMPLES = """\
  clinrex discover notes.csv --group-column patient
  clinrex discover "dump/*.parquet" --sample 50000 -o names.xlsx
  clinrex discover notes.csv -m weight -m ferritin.json
  clinrex discover postgresql://me@host/cdm --omop
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("notes", nargs="+", metavar="NOTES", help="files, folders or globs, or a database's URL")
    help = "list the names that this extractor or variable misses; may be repeated"
    add("-m", "--model", dest="models", action="append", metavar="MODEL", help=help)
    add("-o", "--output", metavar="OUT", help="also write every name to a table")
    add("--top", type=int, default=25, metavar="N", help="names to print of each kind (default 25)")
    add("--min-support", type=int, default=3, metavar="N", help="patients who must share a name (default 3)")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--sample", type=int, default=5000, metavar="N", help="notes to draw at random (default 5000)")
    add("--all", action="store_true", help="read every note")
    add_input_options(parser)
    add_database_options(parser)


def run(args: argparse.Namespace) -> None:
    from clinrex.batch.note_input import is_url
    from clinrex.curation.discovery.discover import discover
    from clinrex.data.notes import note_files
    from clinrex.data.tables.write import format_to_write
    from clinrex.files import check_apart

    if args.top < 1:
        raise InputError("--top is a number of names, so it is 1 or more.")
    if args.output:
        format_to_write(args.output)
        if not any(map(is_url, args.notes)):
            check_apart(args.output, [file.path for file in note_files(args.notes, args.format)])
    found = discover(
        notes_from(args),
        args.models,
        sample=None if args.all else args.sample,
        min_support=args.min_support,
        **database_options(args),
        **reading_options(args),
    )
    if args.output:
        found.write(args.output)
    if args.output == "-":
        logging.getLogger("clinrex").info("%s", found.summary())
    else:
        print(found.as_text(args.top))
