"""`clinrex variables`: list the ready-made variables, or show one."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from clinrex.errors import InputError

EXAMPLES = """\
  clinrex variables
  clinrex variables creatinine
  clinrex variables creatinine --source > my_creatinine.toml

A name goes wherever a model file does. Add the unit that you want, or the one that your site leaves out:
  clinrex apply notes.csv -m "creatinine in umol/L" -m "weight in kg assuming lb" -o results.csv
"""


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the variable to show in full")
    parser.add_argument("--source", action="store_true", help="print its TOML file, to copy and change")


def run(args: argparse.Namespace) -> None:
    from clinrex.variables.catalogue import every_variable_file, nearest_variables, variable_file

    if args.name is None:
        if args.source:
            raise InputError("--source prints one variable's file. Give its name.")
        print("\n".join(line for path in every_variable_file().values() for line in _entry(path)))
        print("\n`clinrex variables NAME` says how one was checked, and prints its card.")
    elif not (file := variable_file(args.name)):
        raise InputError(f"no ready-made variable is called {args.name}. {nearest_variables(args.name)}")
    elif args.source:
        print(file.read_text("utf-8"), end="")
    else:
        from clinrex.models.store import load

        print("\n".join(_entry(file, with_checks=True)), load(file), sep="\n\n")


def _entry(path: Path, with_checks: bool = False) -> Iterator[str]:
    """What a variable is, and how it was checked."""
    from clinrex.display.terminal import columns
    from clinrex.variables.declaration import read_declaration

    declared = read_declaration(path)
    codes = [each.loinc for each in (declared, *declared.labels.values()) if each.loinc]
    unit = f", in {declared.unit}" if declared.unit not in (None, "none") else ""
    labels = f" Gives {' and '.join(declared.labels)}." if declared.labels else ""
    labels += f" One of: {', '.join(declared.classes)}." if declared.classes else ""
    loinc = f" LOINC {', '.join(codes)}." if codes else ""
    yield from columns(f"{path.stem:<19}", f"{declared.title}{unit}.{labels}{loinc}")
    if with_checks:
        checks = f"Checked on {len(declared.cases)} synthetic cases. {declared.checked}"
        yield from columns(" " * 19, checks.strip())
