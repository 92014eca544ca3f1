"""`clinrex study`: from notes to a table with one row for each patient."""

import argparse
import logging

from clinrex.cli.inputs import (
    add_database_options,
    add_input_options,
    database_options,
    notes_from,
    reading_options,
)
from clinrex.cli.picking import add_picking_options, picking_options

EXAMPLES = """\
  clinrex study notes.csv -m lvef -m blood_pressure -m weight -m smoking -m mine.json -o study.xlsx
  clinrex study notes.csv -m lvef -m "weight in lb" --pick lvef=lowest -o study.csv --html study.html
  clinrex study notes.csv -m creatinine --nearest surgery.csv --days-before 90 --days-after 0 -o study.xlsx
  clinrex study notes.csv --settings study.toml -o study.xlsx

If a run is stopped, the same command resumes it.
Bad records are reported and skipped, and the exit status is then 3.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("notes", nargs="+", metavar="NOTES", help="files, folders or globs, or a database's URL")
    help = "a ready-made variable or a model file; may be repeated"
    add("-m", "--model", dest="models", action="append", default=[], metavar="MODEL", help=help)
    help = ".xlsx for a workbook; .csv, .tsv, .jsonl, .parquet or - for the table alone"
    add("-o", "--output", required=True, metavar="OUT", help=help)
    add("--date-column", metavar="C", help="the notes' dates, or none (default: a usual name)")
    add("--workers", type=int, metavar="N", help="processes to use (default: every core, on a long run)")
    add("--restart", action="store_true", help="discard an unfinished run in place of resuming it")
    add_picking_options(parser, "the study table")
    add_input_options(parser)
    add_database_options(parser)


def run(args: argparse.Namespace) -> int:
    from clinrex.summary.distributions import terminal_summary
    from clinrex.summary.study import run_study

    table, counts = run_study(
        notes_from(args),
        args.models,
        **database_options(args),
        **{name: getattr(args, name) for name in ("output", "date_column", "workers", "restart")},
        **picking_options(args),
        **reading_options(args),
    )
    logging.getLogger("clinrex").info("%s\n\n%s", counts, terminal_summary(table))
    return 3 if counts.failed else 0
