"""The `clinrex` command: finds the subcommand, and turns errors into exit statuses."""

import argparse
import errno
import io
import logging
import os
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from clinrex import __version__
from clinrex.errors import InputError, RunError, fault_report

# Each is a module here, with `EXAMPLES`, `arguments(parser)` and `run(args)`.
# Only the one in use is imported.
COMMANDS = {
    "demo": "take a tour, on synthetic notes",
    "study": "turn notes into a table with one row for each patient",
    "variables": "list the ready-made variables, or show one",
    "discover": "list what the notes measure, or the names that a model misses",
    "define": "make a model from keywords, a unit and a range, with no labels",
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
    "apply": "turn notes into a table with one row for each value",
    "summarise": "reduce a table of values to one row per patient",
    "export": "write a model as a standard-library Python module",
}

_EPILOG = """\
from notes to a table, with no labels:
  clinrex study notes.csv -m blood_pressure -m weight -m smoking -o study.xlsx

and with your own:
  clinrex demo -o demo
  clinrex label notes.csv --keywords mets -o labels.jsonl
  clinrex train extractor labels.jsonl --keywords mets -o mets.json
  clinrex show mets.json
  clinrex apply notes.csv -m mets.json -o results.csv

`clinrex COMMAND --help` gives a command's options and examples.

exit status:
  0 done   2 bad usage or bad input   3 bad records skipped   1 anything else
"""

_INPUTS = ("data", "notes", "results", "model", "models")
"""The arguments that name files to read."""

log = logging.getLogger("clinrex")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    with _console(), _stoppable():
        try:
            args = _parse(list(sys.argv[1:] if argv is None else argv))
            _check_output(args)
            status = args.run(args) or 0
            sys.stdout.flush()
            return status
        except InputError as error:
            _report(str(error), error)
            return 1 if isinstance(error, RunError) else 2
        except KeyboardInterrupt as error:
            _report("interrupted.", error)
        except Exception as error:
            if _is_closed_pipe(error):
                # The reader, such as `head`, has all it wants. Python would complain as it flushes on exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            elif os.environ.get("CLINREX_DEBUG"):
                raise
            else:
                _report(fault_report(error), error)
        return 1


def _is_closed_pipe(error: Exception) -> bool:
    """Windows often reports one as an invalid argument."""
    invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (invalid and sys.platform == "win32")


def _report(message: str, error: BaseException) -> None:
    # A database's URL, given where a file was wanted, is cited as a path would be.
    message = re.sub(
        r"(\w\w:[/\\]+[^\s:/@]*:)\S*(?=@)|((?:password|pwd)=)\S+", r"\1\2***", message, flags=re.I
    )
    log.error("%s", "\n".join([message, *getattr(error, "__notes__", ())]))


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="clinrex",
        description="Turn clinical notes into a table, by rules that a clinician can read.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if argv[:1] == [name]:
            module = import_module(f"clinrex.cli.{name}")
            command.epilog = f"examples:\n{module.EXAMPLES}"
            module.arguments(command)
            command.set_defaults(run=module.run)
    if not argv:
        parser.exit(2, parser.format_help())
    args, unknown = parser.parse_known_args(argv)
    if unknown:
        # The words of an unquoted note, or a database's URL, could be among them.
        options = [word.partition("=")[0] for word in unknown if word.startswith("--")]
        commands.choices[args.command].error(
            f"no such option: {', '.join(options)}"
            if options
            else "too many arguments. Put quotes around a text or a path that has spaces."
        )
    for name, given in vars(args).items():
        if name not in (*_INPUTS, "output", "start"):
            setattr(args, name, list(map(_as_typed, given)) if isinstance(given, list) else _as_typed(given))
    return args


def _as_typed(argument: Any) -> Any:
    """Under an ASCII locale, `año` arrives as escaped bytes. Only a path needs them so."""
    if not isinstance(argument, str) or not re.search("[\udc80-\udcff]", argument):
        return argument
    try:
        return os.fsencode(argument).decode()
    except UnicodeError:
        raise InputError(
            "an argument is not UTF-8. Set the terminal, or save the script, as UTF-8."
        ) from None


def _check_output(args: argparse.Namespace) -> None:
    """Find out before the work that its result could not be written, or would replace an input."""
    output = getattr(args, "output", "-")
    if output is None or output == "-":
        return
    from clinrex.files import check_apart, check_writable

    if args.command not in ("demo", "apply"):  # These may be given a folder and a database.
        check_writable(output)
    for name in _INPUTS if args.command != "edit" else ():
        given = getattr(args, name, None) or []
        check_apart(output, [given] if isinstance(given, str | Path) else given)


@contextmanager
def _stoppable() -> Iterator[None]:
    """Take a scheduler's request to stop as Ctrl-C, so that a run closes its files and says how to resume."""
    if threading.current_thread() is not threading.main_thread():  # Only it may handle signals.
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        mark = "clinrex: " if record.levelno >= logging.ERROR else "warning: "
        line = (mark if record.levelno >= logging.WARNING else "") + record.getMessage()
        if "tqdm" in sys.modules:  # A bar may be on the last line.
            sys.modules["tqdm"].tqdm.write(line, file=sys.stderr)
        else:
            print(line, file=sys.stderr)


@contextmanager
def _console() -> Iterator[None]:
    """Print the log, and let any character be written: as UTF-8 to a file, or as best a terminal can."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handler, level = _Messages(), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
