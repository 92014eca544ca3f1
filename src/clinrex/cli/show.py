"""`clinrex show`: print a model's rules, or its words."""

import argparse

EXAMPLES = """\
  clinrex show mets.json
  clinrex show mets.json --words > words.txt
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--regex", action="store_true", help="print the regex that runs beneath each rule")
    add("--words", action="store_true", help="list every literal word and number, for a privacy review")


def run(args: argparse.Namespace) -> None:
    from clinrex.models.show import describe
    from clinrex.models.store import load
    from clinrex.models.words import list_words

    model = load(args.model)
    print(list_words(model) if args.words else describe(model, args.regex))
