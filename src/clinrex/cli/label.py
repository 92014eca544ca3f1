"""`clinrex label`: label notes, or audit a run, on a local page."""

import argparse
import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from clinrex.cli.inputs import add_input_options, reading_options
from clinrex.errors import InputError
from clinrex.files import as_written
from clinrex.text.keywords import DEFAULT_WINDOW
from clinrex.text.records import Note

if TYPE_CHECKING:
    from clinrex.curation.session import Session
    from clinrex.data.labels_file import Task
    from clinrex.models.store import TrainedModel

EXAMPLES = """\
  clinrex label notes.csv --keywords mets -o labels.jsonl
  clinrex label notes.csv --keywords "smok*,tobacco" --classes current,former,never -o labels.jsonl
  clinrex label notes.csv --from mets.json -o labels.jsonl
  clinrex label notes.csv --audit results.csv -m mets.json -m smoking.json -o audit.jsonl
"""

_REMEMBERED = {
    "text_column": None,
    "id_column": None,
    "group_column": None,
    "line_column": None,
    "join_with": "nothing",
}
"""The reading options whose lack would change the notes without an error, and their defaults."""

log = logging.getLogger("clinrex")


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notes", metavar="NOTES", nargs="+", help="the notes: files, folders or globs")
    parser.add_argument(
        "-o", "--output", metavar="LABELS", required=True, help="the labels file, to begin or to continue"
    )
    parser.add_argument("--keywords", metavar="K", help="comma-separated; without any, whole notes are shown")
    parser.add_argument(
        "--window", metavar="N", type=int, help=f"words either side of a hit ({DEFAULT_WINDOW})"
    )
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--label", metavar="L", help="what the spans are, comma-separated (the first keyword)")
    kinds.add_argument("--classes", metavar="C", help="give each note one of these classes, comma-separated")
    parser.add_argument(
        "--from", dest="start", metavar="MODEL", help="suggest with this model, and take its settings"
    )
    parser.add_argument("--port", type=int, default=0, help="the port on 127.0.0.1 (any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    audit = parser.add_argument_group("auditing a run")
    audit.add_argument(
        "--audit", dest="results", metavar="RESULTS", help="the table that apply wrote for NOTES"
    )
    audit.add_argument(
        "-m",
        "--model",
        dest="models",
        action="append",
        metavar="MODEL",
        help="whose rows to audit; may be repeated",
    )
    audit.add_argument(
        "--sample",
        metavar="N",
        type=int,
        help="windows with a value, and as many without; or notes a class (100)",
    )
    audit.add_argument("--revisit", action="store_true", help="open the page though the audit is finished")
    add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.output == "-":
        raise InputError("-o: answers are saved as they are given, so they need a file. Name one.")
    if args.results is None and args.models is None and args.sample is None and not args.revisit:
        _label(args)
    else:
        _audit(args)


def _label(args: argparse.Namespace) -> None:
    from clinrex.curation.labelling.active_learning import Labelling
    from clinrex.curation.labelling.resuming import check_patients
    from clinrex.curation.labelling.templates import ItemsToLabel
    from clinrex.data.labels_file import LabelsFile, begun_with
    from clinrex.review.learner import learning

    begun = begun_with(args.output)
    start = _starting_model(args, begun)
    task = _task(args, begun, start)
    to_label = ItemsToLabel(_notes(args, begun), task)
    log.info(f"{len(to_label.items):,} items to label, in {len(to_label.templates):,} different wordings.")
    file = LabelsFile(args.output, task)
    check_patients(to_label.items, file)
    file.settle(task)
    if begun and (added := task.labels[len(begun.labels) :]):
        again = " The windows that you answered will be offered again." * (task.kind == "extractor")
        log.info(f"Added to the labels: {', '.join(added)}.{again}")
    labelling = Labelling(file, to_label, start)
    with learning(labelling) as changed:
        _serve([labelling], args, changed)
    log.info(f"{labelling.answered:,} answers are in {args.output}. Run the same command to go on, or train:")
    from_start = f' --from "{task.start}"' * bool(task.start)
    log.info(f'  clinrex train {task.kind} "{args.output}"{from_start} -o model.json')


def _starting_model(args: argparse.Namespace, begun: "Task | None") -> "TrainedModel | None":
    from clinrex.models.store import load

    if args.start:
        return load(args.start)
    if not (begun and begun.start):
        return None
    try:
        return load(begun.start)
    except InputError as error:
        raise InputError(
            f"{args.output} was labelled with --from, so name that model again. {error}"
        ) from None


def _task(args: argparse.Namespace, begun: "Task | None", start: "TrainedModel | None") -> "Task":
    """What the options say. Those left out are as the labels file has them or, failing that, `--from`."""
    from clinrex.curation.items import windows_from
    from clinrex.data.labels import spellings
    from clinrex.data.labels_file import Task
    from clinrex.data.options import Kind

    before = begun or start
    keywords, window = windows_from(before, args.keywords, args.window)
    kind: Kind = "extractor" if args.classes is None else "classifier"
    given = list(filter(None, map(str.strip, (args.label or args.classes or "").split(","))))
    if before and args.label is None and args.classes is None:
        kind, given = before.kind, list(before.labels)
    if start and start.kind != kind:
        raise InputError(
            f"--from: {start.name} is a model for {start.kind}s, and these labels are for {kind}s."
        )
    known = begun.labels if begun and begun.kind == kind else ()
    labels = tuple(dict.fromkeys([*known, *map(spellings(given, known).__getitem__, given)]))
    if kind == "classifier" and len(labels) < 2:
        raise InputError("--classes needs two or more, with commas between them, as in yes,no.")
    labels = labels or ((*keywords, "value")[0].rstrip("*"),)
    origin = args.start or (begun.start if begun else None)
    if origin and Path(origin).is_file():
        origin = as_written(str(Path(origin).absolute()))
    return Task(kind, labels, keywords, window, reading=_remembered(args, begun) | _given(args), start=origin)


def _given(args: argparse.Namespace) -> dict[str, str]:
    return {name: given for name, usual in _REMEMBERED.items() if (given := getattr(args, name)) != usual}


def _remembered(args: argparse.Namespace, begun: "Task | None") -> dict[str, str]:
    saved = (begun.reading if begun else None) or {}
    return {name: saved[name] for name in _REMEMBERED if name in saved and name not in _given(args)}


def _notes(args: argparse.Namespace, begun: "Task | None") -> Iterator[Note]:
    from clinrex.curation.labelling.resuming import notes_as_before
    from clinrex.progress import progress

    notes = notes_as_before(args.notes, reading_options(args), _remembered(args, begun))
    return progress(notes, "reading", unit=" notes")


def _audit(args: argparse.Namespace) -> None:
    from clinrex.curation.audit.findings import as_text
    from clinrex.curation.audit.opening import audit_files, open_audits
    from clinrex.data.read import read_rows
    from clinrex.models.store import load

    if args.results is None or args.models is None:
        raise InputError("an audit needs both --audit RESULTS and -m MODEL, the model that made them.")
    if {args.keywords, args.window, args.label, args.classes, args.start} != {None}:
        raise InputError(
            "an audit takes its keywords, window and labels from the model. Leave those options out."
        )
    models = list(map(load, args.models))
    begun = next(iter(audit_files(Path(args.output)).values()), None)
    reading = _remembered(args, begun) | _given(args)
    audits = open_audits(
        args.output, models, read_rows(args.results), _notes(args, begun), args.sample, reading
    )
    log.info(f"The answers are saved in {', '.join(str(each.file.path) for each in audits)}.")
    if args.revisit or any(each.offer for each in audits):
        _serve(audits, args, lambda: None)
    print(as_text(audits))


def _serve(sessions: Sequence["Session"], args: argparse.Namespace, changed: Callable[[], None]) -> None:
    import webbrowser
    from threading import Thread

    from clinrex.review.server import Server

    server = Server(sessions, args.port, changed)
    gc.freeze()  # A full collection would walk every window, and hold up an answer.
    with suppress(KeyboardInterrupt):
        log.info(f"Open {server.address}\nEach answer is saved at once. Press Ctrl+C here to stop.")
        if not args.no_browser:
            Thread(target=webbrowser.open, args=(server.ticket,), daemon=True).start()
        server.http.serve_forever()
