"""What `train` and `crossval` share: the options, and the estimator that they describe."""

import argparse
from typing import TYPE_CHECKING

from clinrex.cli.inputs import (
    add_input_options,
    add_scale_options,
    examples_from,
    label_of_column,
    labelled_windows,
)
from clinrex.errors import InputError
from clinrex.learning.options import BASES, METHODS, combined, options_of
from clinrex.text.records import Example

if TYPE_CHECKING:
    from clinrex.evaluation.scoring import Estimator
    from clinrex.models.store import TrainedModel


def add_training_options(parser: argparse.ArgumentParser) -> None:
    """Each option's default is None, so that the estimator's own, or that of `--from`, stands."""
    parser.add_argument(
        "kind", choices=list(METHODS), help="an extractor finds values; a classifier gives each note a class"
    )
    parser.add_argument("data", metavar="DATA", help="labelled notes: a file, or an annotation tool's folder")
    add = parser.add_argument_group("training").add_argument
    add("--keywords", metavar="K", help="read only around these: comma-separated; smok* is a root")
    add("--window", type=int, metavar="N", help="words read either side of a keyword (default 20)")
    add(
        "--method",
        choices=["scorecard", "redex", "fallback"],
        help="scorecard (default), or a published method: redex extracts, fallback classifies",
    )
    add("--min-support", type=int, metavar="N", help="patients who must share a word in a model (default 3)")
    add("--max-rules", type=int, metavar="N", help="trade accuracy for a shorter model")
    add("--reader-words", metavar="FILE", help="a TOML file of your site's headings and cue words")
    add("--from", dest="start", metavar="MODEL", help="start from this model's settings, and keep its edits")

    add = parser.add_argument_group("extractors only").add_argument
    add("--label", metavar="L", help="learn only this label (default: all), or so name --value-column's")
    add("--precision", type=float, metavar="P", help="aim at a precision such as 0.95, not at the best F1")
    add("--protected", metavar="WORDS", help="redex: comma-separated words that are never trimmed")
    add("--tiers", type=int, choices=[1, 2], help="redex: 1 keeps only patterns with no false positive")
    add_scale_options(parser)

    add = parser.add_argument_group("classifiers only").add_argument
    add(
        "--base",
        choices=BASES,
        help="the model beside the rules, or none (default auto: linear, where it clearly helps)",
    )
    add("--encoder", metavar="NAME", help="bert: a local folder, or a hub name to download")
    add(
        "--monte-carlo", action=argparse.BooleanOptionalAction, help="bert: average 10 passes with dropout on"
    )
    add("--min-confidence", type=float, metavar="P", help="abstain where the confidence is below this")
    add_input_options(parser, labelled=True)


def starting_model(args: argparse.Namespace) -> "TrainedModel | None":
    from clinrex.models.store import load

    if args.start is None:
        return None
    model = load(args.start)
    if model.kind != args.kind:
        raise InputError(f"{args.start}: its kind is {model.kind}. Use `{args.command} {model.kind}`.")
    return model


def training_from(
    args: argparse.Namespace, start: "TrainedModel | None"
) -> tuple["Estimator", list[Example]]:
    """The estimator and its examples. Options that are not given come from `--from` or a labels file."""
    from clinrex.evaluation.scoring import estimator_for
    from clinrex.learning.typed_ratios import with_halves_marked
    from clinrex.models.extractor import ExtractorModel

    inherited = labelled_windows(args) if start is None else options_of(start)
    options = combined(args.kind, vars(args), inherited)
    examples = examples_from(args, args.kind)
    if args.kind == "extractor" and args.value_column and not options.get("label"):
        if not isinstance(start, ExtractorModel):
            options["label"] = args.value_column
        elif len(start.cards) == 1 or label_of_column(args, start):
            options["label"] = label_of_column(args, start) or start.labels[0]
        else:
            examples = with_halves_marked(start, examples)
    return estimator_for(args.kind, **options), examples
