"""`clinrex apply`: turn notes into a table."""

import argparse
import logging

from clinrex.cli.inputs import add_input_options, add_models_option, notes_from, query_from, reading_options

EXAMPLES = """\
  clinrex apply notes.csv -m mets.json -o results.csv --group-column patient --carry ward
  clinrex apply "dump/*.jsonl.gz" -m mets.json -m smoking.json -o results.parquet --all-notes
  clinrex apply sqlite:///notes.db --query "SELECT id, text FROM notes ORDER BY id" -m mets.json -o out.xlsx
  clinrex apply postgresql://me@host/cdm --omop -m mets.json -o postgresql://me@host/cdm

If a run is stopped, the same command resumes it.
Bad records are reported and skipped, and the exit status is then 3.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("notes", nargs="+", metavar="NOTES", help="files, folders or globs, or a database's URL")
    add_models_option(parser)
    add(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help=".csv, .tsv, .jsonl, .xlsx or .parquet, perhaps with .gz; - for standard output; or a URL",
    )
    add("--carry", action="append", default=[], metavar="C", help="columns to copy, comma-separated")
    add("--date-column", metavar="C", help="the notes' dates, or none (default: a usual name)")
    add("--all-notes", action="store_true", help="add a status column, and a row for each note with no value")
    add("--evidence", action="store_true", help="add the sentence that each value stands in: it is note text")
    add("--workers", type=int, metavar="N", help="processes to use (default: every core, on a long run)")
    add("--restart", action="store_true", help="discard an unfinished run in place of resuming it")
    add(
        "--output-format",
        choices=["csv", "tsv", "jsonl", "xlsx", "parquet", "label-studio"],
        metavar="F",
        help="%(choices)s (default: from OUT; jsonl for -)",
    )
    add_input_options(parser)
    add = parser.add_argument_group("databases").add_argument
    add("--query", metavar="SQL", help="the SELECT that gives the notes, or a .sql file that holds it")
    add("--table", metavar="T", help="the table to write, which is made if it is not there")
    add("--schema", metavar="S", help="the schema of --table, and of NOTE and NOTE_NLP")
    add("--if-exists", choices=["append", "replace"], help="what to do if the table has results already")
    add("--omop", action="store_true", help="read OMOP's NOTE, and write NOTE_NLP if OUT is a database")
    add("--fill-snippet", action="store_true", help="put the text around each value in NOTE_NLP.snippet")


def run(args: argparse.Namespace) -> int:
    from clinrex.batch.apply import apply

    named = all(path.lower().endswith((".jsonl", ".parquet", ".xlsx")) for path in args.notes)
    if args.output == "-" and args.format in ("csv", "tsv") and named and not args.output_format:
        # The notes are plainly in another format, and standard output has no ending to go by.
        args.output_format, args.format = args.format, None
    same = ("workers", "all_notes", "restart", "output_format", "table", "schema", "if_exists", "omop")
    counts = apply(
        notes_from(args),
        args.models,
        args.output,
        carry=[name.strip() for names in args.carry for name in names.split(",") if name.strip()],
        query=query_from(args),
        date_column=args.date_column,
        evidence=args.evidence,
        fill_snippet=args.fill_snippet,
        **{name: getattr(args, name) for name in same},
        **reading_options(args),
    )
    logging.getLogger("clinrex").info("%s", counts)
    return 3 if counts.failed else 0
