"""`clinrex show`: print a model's card, or its words."""

import argparse

from clinrex.errors import InputError

EXAMPLES = """\
  clinrex show mets.json
  clinrex show mets.json --patterns
  clinrex show mets.json --words > words.txt
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, or a ready-made variable")
    add = parser.add_argument
    add("--patterns", action="store_true", help="print each rule's pattern too, as `clinrex edit` takes it")
    add("--regex", action="store_true", help="print each rule's regex too, with the shared parts named")
    add("--built-in", action="store_true", help="list the built-in rules on where a value starts and ends")
    add("--words", action="store_true", help="list every literal word and number, for a privacy review")
    add("--top", type=int, metavar="N", help="print only the N strongest rules of each kind")


def run(args: argparse.Namespace) -> None:
    from clinrex.display.show import View, describe
    from clinrex.display.words import list_words
    from clinrex.models.store import load

    view = View(args.patterns, args.regex, args.built_in, args.top)
    if args.top is not None and args.top < 1:
        raise InputError("--top is 1 or more.")
    if args.words and view != View():
        raise InputError("--words always lists them all, and goes with no other option.")
    overview = load(args.model).overview()
    print(list_words(overview) if args.words else describe(overview, view))
