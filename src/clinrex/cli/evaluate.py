"""`clinrex evaluate`: score a model on labelled notes, or compare two."""

import argparse

from clinrex.cli.inputs import add_input_options, add_models_option, examples_for
from clinrex.cli.results import add_json_option, print_result
from clinrex.errors import InputError

EXAMPLES = """\
  clinrex evaluate test.jsonl -m mets.json
  clinrex evaluate review.xlsx --value-column mets -m mets.json --json
  clinrex evaluate test.jsonl -m mets.json -m mets2.json

Use notes that the model was not trained on, or else `clinrex crossval`.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="labelled notes: a file, or an annotation tool's folder")
    add_models_option(parser, "give two to compare them")
    add_json_option(parser)
    add_input_options(parser, labelled=True)


def run(args: argparse.Namespace) -> None:
    from clinrex.evaluation import compare, evaluate
    from clinrex.models.store import load

    if len(args.models) > 2:
        raise InputError("give -m once to score a model, or twice to compare two.")
    first, *others = map(load, args.models)
    examples = examples_for(args, first)
    print_result(compare(first, others[0], examples) if others else evaluate(first, examples), args)
