"""The `clinrex` command: finds the subcommand, and turns errors into exit statuses."""

import argparse
from collections.abc import Sequence
from importlib import import_module

from clinrex import __version__

# Each is a module here, with `arguments(parser)` and `run(args)`. Only the one in use is imported.
COMMANDS = {
    "demo": "train, evaluate and apply on the embedded synthetic examples",
    "snippets": "cut windows around keywords, ready for labelling",
    "label": "label notes, or audit a run, on a local page",
    "check": "find faults in the labels, before training",
    "train": "learn an extractor or a classifier from labelled notes",
    "crossval": "score a way of training by cross-validation",
    "evaluate": "score a model on labelled notes, or compare two",
    "show": "print a model's rules",
    "explain": "say why a model gave a result, or none",
    "edit": "switch a rule off, change its points, or add your own",
    "report": "write scores, rules and errors as one HTML file",
    "apply": "turn notes into a table",
    "summarise": "reduce a table of values to one row per patient",
    "export": "write a model as a standard-library Python module",
}


def main(argv: Sequence[str] | None = None) -> int:
    import sys

    from clinrex.errors import InputError

    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="clinrex")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            module = import_module(f"clinrex.cli.{name}")
            module.arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        return args.run(args) or 0
    except InputError as error:
        print(f"clinrex: {error}", file=sys.stderr)
        return 2
