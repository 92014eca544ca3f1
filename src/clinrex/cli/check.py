"""`clinrex check`: find faults in the labels, before training."""

import argparse

from clinrex.cli.inputs import add_input_options, add_scale_options, example_options, labelled_windows
from clinrex.cli.results import add_json_option, print_result

EXAMPLES = """\
  clinrex check labels.jsonl --keywords mets
  clinrex check review.xlsx --value-column mets -o findings.xlsx
  clinrex check review.xlsx --value-column kg --from weight
  clinrex check ana.csv ben.csv
  clinrex check review.xlsx --label-column ana --second-column ben
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="labelled notes; several files are several annotators' work")
    add("--kind", choices=["extractor", "classifier"], help="check spans or classes, where the data has both")
    add("--keywords", metavar="K", help="the keywords that you will train with (default: suggest some)")
    add("--window", type=int, metavar="N", help="words read either side of a keyword (default 20)")
    add(
        "--from", "-m", dest="model", metavar="MODEL", help="take the keywords, window and unit of this model"
    )
    add("--label", metavar="L", help="check only the spans with this label")
    add("--second-column", metavar="C", help="a second annotator's classes or values, beside the first's")
    add("--quick", action="store_true", help="leave out cross-validation")
    add_json_option(parser)
    add("-o", "--output", metavar="OUT", help="also write every finding to a table")
    add_scale_options(parser)
    add_input_options(parser, labelled=True)


def run(args: argparse.Namespace) -> None:
    from clinrex.curation.check_report import check, read_annotators
    from clinrex.data.tables.write import format_to_write

    if args.output:
        format_to_write(args.output)
    options = example_options(args) | {"kind": args.kind}
    examples = read_annotators(args.data, args.second_column, args.label, **options)
    names = ("keywords", "window", "unit", "range", "site_unit")
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    inherited = {"start": args.model} if args.model else labelled_windows(args)
    result = check(examples, **inherited | given, quick=args.quick)
    if args.output:
        result.write(args.output)
    if args.output != "-":
        print_result(result, args)
