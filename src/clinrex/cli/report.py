"""`clinrex report`: scores, rules and errors as one HTML file."""

import argparse
import logging
import sys
from pathlib import Path

from clinrex.cli.inputs import add_input_options, examples_for, reading_options

EXAMPLES = """\
  clinrex report test.jsonl -m mets.json -o report.html
  clinrex report test.jsonl -m mets.json -o to-share.html --no-text
  clinrex report notes.csv -m mets.json -o misses.html
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="labelled notes to score on, or unlabelled ones")
    parser.add_argument(
        "-m", "--model", metavar="MODEL", required=True, help="a model file, or a ready-made variable"
    )
    parser.add_argument("-o", "--output", metavar="OUT.html", required=True, help="the file to write, or -")
    parser.add_argument(
        "--no-text", action="store_true", help="keep only counts from the data: no text, ids or names"
    )
    add_input_options(parser, labelled=True)


def run(args: argparse.Namespace) -> None:
    from clinrex.data.options import NoLabels
    from clinrex.data.read import read_notes
    from clinrex.files import replacing
    from clinrex.models.store import load
    from clinrex.progress import progress
    from clinrex.review.report import scored_report, unlabelled_report

    log = logging.getLogger("clinrex")
    model, source = load(args.model), Path(args.data).name
    try:
        examples = examples_for(args, model)
    except NoLabels as lack:
        log.info(f"No labels were found, so the report has no scores. If you expected some: {lack}")
        notes = progress(read_notes(args.data, **reading_options(args)), "reading", unit=" notes")
        page = unlabelled_report(model, notes, source, not args.no_text)
    else:
        page = scored_report(model, examples, source, not args.no_text)
    if args.output == "-":
        sys.stdout.write(page)
        return
    with replacing(args.output) as file:
        file.write(page.encode(errors="replace"))
    log.info(f"Wrote {args.output}. It holds {'no note text' if args.no_text else 'note text'}.")
