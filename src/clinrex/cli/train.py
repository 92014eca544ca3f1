"""`clinrex train`: learn a model from labelled notes."""

import argparse
import logging

from clinrex.cli.training import add_training_options, starting_model, training_from
from clinrex.errors import InputError

EXAMPLES = """\
  clinrex train extractor labels.jsonl --keywords mets -o mets.json
  clinrex train extractor review.xlsx --value-column mets --group-column patient --keywords mets -o mets.json
  clinrex train classifier smoking.csv --keywords "smok*,tobacco" -o smoking.json
  clinrex train extractor more_labels.jsonl --from mets.json -o mets2.json
"""

log = logging.getLogger("clinrex")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add_training_options(parser)


def run(args: argparse.Namespace) -> None:
    from clinrex.curation.faults import serious
    from clinrex.models.editing import keep_edits

    if args.output == "-":
        raise InputError("a model cannot go to standard output. Give -o a file name, such as mets.json.")
    start = starting_model(args)
    estimator, examples = training_from(args, start)
    for fault in serious(examples, getattr(estimator, "label", None)):
        log.warning("%s", fault)
    model = estimator.fit(examples).model_
    if start is not None:
        model = keep_edits(start, model)
    model.save(args.output)

    rules = len(model.rules) + sum(len(card.rules) for card in model.overview().links)
    privacy = model.privacy
    log.info(
        f"Learned {rules:,} rule{'s' * (rules != 1)} from {len(examples):,} examples, "
        f"and saved them in {args.output}. `clinrex show` prints them."
    )
    if privacy.counted == "texts":
        log.warning(
            "notes were counted, not patients: a word could enter the model if %s texts have it, even of one "
            "patient. Give every example a group, or name the column of patients with --group-column.",
            privacy.min_support,
        )
