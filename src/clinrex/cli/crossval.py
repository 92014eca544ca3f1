"""`clinrex crossval`: score a way of training, without a test set."""

import argparse
import logging

from clinrex.cli.inputs import labels_files
from clinrex.cli.results import add_json_option, print_result
from clinrex.cli.training import add_training_options, starting_model, training_from

EXAMPLES = """\
  clinrex crossval extractor labels.jsonl --keywords mets
  clinrex crossval classifier smoking.csv --group-column patient --base none --folds 10 --json

Folds are seeded, and keep each group's notes together.
With --from, only the model's settings are used: its edits were made with these notes in view.
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="how many folds (default 5)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="another way of dealing the folds")
    add_json_option(parser)
    add_training_options(parser)


def run(args: argparse.Namespace) -> None:
    from clinrex.evaluation import crossval

    if labels_files(args):
        logging.getLogger("clinrex").warning(
            "the labelling page chose these items, and not at random, so do not quote their scores. "
            "For figures to publish, audit a run."
        )
    estimator, examples = training_from(args, starting_model(args))
    print_result(crossval(estimator, examples, args.folds, args.seed), args)
