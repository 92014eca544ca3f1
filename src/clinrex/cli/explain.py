"""`clinrex explain`: say why a model gave a result on one note, or none."""

import argparse
import sys
from pathlib import Path

from clinrex.cli.inputs import add_models_option
from clinrex.data.contents import BOM, MOST_LINE, decoded, read_text
from clinrex.data.options import Options

EXAMPLES = """\
  clinrex explain -m mets.json "Predicted 9 METs, reached 7 METs."
  clinrex explain -m mets.json --file note.txt --about 4-6

A shell keeps its arguments in its history. Give a real note with --file, or on standard input.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    note = parser.add_mutually_exclusive_group()
    note.add_argument("text", nargs="?", metavar="TEXT", help="the note (default: read standard input)")
    note.add_argument("--file", metavar="PATH", help="a plain text file that holds the note")
    add_models_option(parser)
    parser.add_argument("--about", metavar="PIECE", help="ask an extractor why this piece is not a value")
    parser.add_argument("--patterns", action="store_true", help="print each rule's pattern too")
    parser.add_argument("--encoding", default="utf-8", help="of the file or standard input (default utf-8)")


def run(args: argparse.Namespace) -> None:
    from clinrex.models.store import load

    models = [load(path) for path in args.models]
    text = _read(args.file, args.encoding) if args.text in (None, "-") else args.text
    headings = [f"{model.tag}\n" * (len(models) > 1) for model in models]
    explained = [model.explain(text, args.about or ()).describe(args.patterns) for model in models]
    print("\n\n".join(f"{heading}{each}" for heading, each in zip(headings, explained, strict=True)))


def _read(path: str | None, encoding: str) -> str:
    Options(encoding=encoding)  # Refuses an unknown one.
    if path:
        return read_text(Path(path), encoding).removeprefix(BOM)
    if sys.stdin.isatty():
        print("Paste the note. End it with Ctrl-D, or on Windows with Ctrl-Z and Enter.", file=sys.stderr)
    # Whatever fills this limit is too long for a note, and is refused as one.
    return decoded(sys.stdin.buffer.read(MOST_LINE), encoding, "standard input").removeprefix(BOM)
