"""The options that say which models, notes and labelled data to read, shared by the commands."""

from argparse import ArgumentParser, Namespace, _ArgumentGroup
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clinrex.data.options import FORMATS, JOINTS, QUOTINGS, Kind
from clinrex.errors import InputError
from clinrex.text.records import Example

if TYPE_CHECKING:
    from clinrex.data.labels_file import Task
    from clinrex.models.store import TrainedModel

_FOR_NOTES = (
    *("format", "encoding", "sheet", "columns", "quoting"),
    *("text_column", "id_column", "group_column", "line_column", "join_with"),
)
_FOR_LABELS = ("label_column", "value_column", "annotator_column", "all_reviewed")


def add_input_options(parser: ArgumentParser, labelled: bool = False) -> None:
    """The options for reading notes and, if they may be `labelled`, their labels."""
    group = parser.add_argument_group("reading the input")
    add = group.add_argument
    add("--format", choices=FORMATS, metavar="F", help=f"{', '.join(FORMATS)} (default: from the path)")
    add("--encoding", default="utf-8", metavar="E", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", metavar="S", help="the workbook's sheet (default: the one that has the text column)")
    add("--columns", default=(), metavar="A,B", help="the columns' names in order, if there is no header")
    add("--quoting", choices=QUOTINGS, help="none, if a quotation mark in a cell is only text")
    add("--text-column", metavar="C", help="the column of notes (default: text)")
    add("--id-column", metavar="C", help="the column of note ids (default: id, or else the position)")
    add("--group-column", metavar="C", help="the column of patients, or none (default: a usual name)")
    add("--line-column", metavar="C", help="the column that orders one note's rows, or none (default: line)")
    add("--join-with", choices=JOINTS, default="nothing", help="what goes between them (default: nothing)")
    if not labelled:
        return
    add("--label-column", metavar="C", help="the column of classes (default: label)")
    add("--value-column", metavar="C", help="a column of values typed beside the notes, in place of spans")
    add("--annotator-column", metavar="C", help="the column that says who labelled (default: annotator)")
    add("--all-reviewed", action="store_true", help="blanks after the last filled row also mean no value")


def add_models_option(
    parser: ArgumentParser, help: str = "a file or a ready-made variable; may be repeated"
) -> None:
    parser.add_argument(
        "-m", "--model", dest="models", action="append", required=True, metavar="MODEL", help=help
    )


def add_scale_options(parser: ArgumentParser) -> _ArgumentGroup:
    group = parser.add_argument_group("standard values")
    add = group.add_argument
    add("--unit", metavar="U", help="the unit to give values in, such as mg/dL")
    add("--range", metavar="LOW..HIGH", help="the plausible values in that unit; if negative, --range=-5..5")
    add("--site-unit", metavar="U", help="the unit that your notes mean where they write none")
    return group


def reading_options(args: Namespace) -> dict[str, Any]:
    """The keywords for `read_notes`."""
    return {name: getattr(args, name) for name in _FOR_NOTES}


def add_database_options(parser: ArgumentParser) -> None:
    """For a command that reads notes from a database, and writes to none."""
    add = parser.add_argument_group("databases").add_argument
    add("--query", metavar="SQL", help="the SELECT that gives the notes, or a .sql file that holds it")
    add("--omop", action="store_true", help="read OMOP's NOTE")
    add("--schema", metavar="S", help="the schema of NOTE")


def database_options(args: Namespace) -> dict[str, Any]:
    return {"query": query_from(args), "omop": args.omop, "schema": args.schema}


def notes_from(args: Namespace) -> str | list[str]:
    """A database's URL is given alone, and not in a list."""
    return args.notes[0] if len(args.notes) == 1 else args.notes


def query_from(args: Namespace) -> str | None:
    """What --query gives: the SQL itself, or a .sql file that holds it."""
    from clinrex.data.contents import BOM, read_text

    if args.query and args.query.lower().endswith(".sql"):
        return read_text(Path(args.query), args.encoding).removeprefix(BOM)
    return args.query


def example_options(args: Namespace) -> dict[str, Any]:
    """The keywords for `read_examples`."""
    return {name: getattr(args, name) for name in _FOR_NOTES + _FOR_LABELS}


def examples_from(args: Namespace, kind: Kind | None = None) -> list[Example]:
    from clinrex.data.read import read_examples

    return read_examples(args.data, kind=kind, **example_options(args))


def examples_for(args: Namespace, model: "TrainedModel") -> list[Example]:
    """The examples to score a model on. A column of values that is named after a label is of that one."""
    examples, label = examples_from(args, model.kind), label_of_column(args, model)
    return [replace(each, asked=(label,)) for each in examples] if label else examples


def label_of_column(args: Namespace, model: "TrainedModel") -> str | None:
    from clinrex.data.labels import label_key

    return next(
        (each for each in model.labels if label_key(each) == label_key(args.value_column or "")), None
    )


def labels_files(args: Namespace) -> list["Task"]:
    """The task of each file of the data that the labelling page wrote."""
    from clinrex.data.labels_file import begun_with
    from clinrex.data.paths import find_files

    try:
        files = find_files(args.data, args.format)
    except InputError:  # It is a tool's folder, or else reading it will say what is wrong.
        return []
    return [task for file in files if (task := begun_with(file.path))]


def labelled_windows(args: Namespace) -> dict[str, Any]:
    """The labelling page showed only windows, so a model of its labels should read only those."""
    tasks = labels_files(args)
    if not tasks or not all(task.keywords for task in tasks):
        return {}
    keywords = dict.fromkeys(keyword for task in tasks for keyword in task.keywords)
    return {"keywords": tuple(keywords), "window": max(task.window for task in tasks)}
