"""`clinrex snippets`: cut windows around keywords."""

import argparse
import logging

from clinrex.cli.inputs import add_input_options, example_options, examples_from, reading_options
from clinrex.errors import InputError

EXAMPLES = """\
  clinrex snippets notes.csv --keywords mets --group-column patient --sample 200 -o to_label.xlsx
  clinrex snippets notes.csv --keywords mets --group-column patient --sample 400 --add -o to_label.xlsx
  clinrex snippets notes.csv --keywords "smok*,tobacco" --per-note -o to_label.xlsx
  clinrex snippets notes.csv --from weight --sample 100 -o to_label.xlsx
  clinrex snippets labels.jsonl --keywords mets --window 10 -o short_labels.jsonl

Labelled notes keep their labels. A sheet that holds answers is never replaced.
"""

log = logging.getLogger("clinrex")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="NOTES", help="notes, labelled or not: a file, a folder or a glob")
    add("--keywords", metavar="K", help="comma-separated words or phrases; smok* is a root")
    add("--from", "-m", dest="model", metavar="MODEL", help="take this model's keywords and window")
    add("--window", type=int, metavar="N", help="words either side of a keyword (default 20)")
    add("--per-note", action="store_true", help="join each note's windows in one row, to give it one class")
    add("--sample", type=int, metavar="N", help="write only N rows, drawn at random and shuffled")
    add("--add", action="store_true", help="keep the rows and answers in OUT, and add the rows that it lacks")
    add("-o", "--output", required=True, metavar="OUT", help=".jsonl, .csv, .tsv, .xlsx or .parquet, or -")
    add_input_options(parser, labelled=True)


def run(args: argparse.Namespace) -> None:
    from clinrex.curation.items import windows_from
    from clinrex.curation.snippets import Cutter
    from clinrex.data.notes import note_files
    from clinrex.data.read import is_labelled, read_notes
    from clinrex.data.tables.write import format_to_write
    from clinrex.files import check_apart
    from clinrex.models.store import load

    start = load(args.model) if args.model else None
    keywords, window = windows_from(start, args.keywords, args.window)
    args.per_note = args.per_note or (start is not None and start.kind == "classifier")
    if not keywords:
        raise InputError("give at least one word in --keywords, or with --from a model that has keywords.")
    if args.sample is not None and args.sample < 1:
        raise InputError("--sample is a number of rows, so it is 1 or more.")
    format_to_write(args.output)
    cutter = Cutter(keywords, window, args.per_note, args.output)
    if is_labelled(args.data, **example_options(args)):
        if option := "--sample" if args.sample else "--add" if args.add else None:
            raise InputError(f"{option} draws notes to label, and these are labelled. Leave it out.")
        log.info(f"Snippets written: {cutter.cut_examples(examples_from(args), args.value_column):,}.")
        return
    check_apart(args.output, [file.path for file in note_files(args.data, args.format)])
    count, written = cutter.cut_notes(read_notes(args.data, **reading_options(args)), args.sample, args.add)
    drawn = f"{written:,} of " if written < count else ""
    done = "added" if args.add else "written"
    log.info(f"Snippets {done}: {drawn}{count:,}. {_next_step(args, window, count)}".strip())


def _next_step(args: argparse.Namespace, window: int, count: int) -> str:
    """A sheet does not record its keywords and window, and training needs the same ones."""
    if not count:
        return "No note has a keyword. Check their spelling; smok* is any word that begins so."
    if args.output == "-":
        return ""
    advice, command = (
        ("Type each row's class in a column named label", f'classifier "{args.output}"')
        if args.per_note
        else (
            "Type each row's value, or none, in a column named value and formatted as Text",
            f'extractor "{args.output}" --value-column value',
        )
    )
    given = (("from", args.model), ("keywords", args.keywords))
    windows = " ".join([*(f'--{option} "{its}"' for option, its in given if its), f"--window {window}"])
    return f"{advice}. Then:\n  clinrex train {command} {windows} -o model.json"
