"""Begins or continues the audit of a run: a sample and a labels file for each of its variables."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from glob import escape
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clinrex.curation.audit.sample import AuditedRun, Draw, runs_in
from clinrex.curation.audit.session import Audit
from clinrex.data.labels_file import LabelsFile, Task, begun_with
from clinrex.errors import InputError
from clinrex.models.store import TrainedModel
from clinrex.text.records import Note

DEFAULT_SAMPLE = 100
_NOTES_AT_ONCE = 2000

log = logging.getLogger("clinrex")


def open_audits(
    output: str | PathLike[str],
    models: Sequence[TrainedModel],
    rows: Iterable[Mapping[str, Any]],
    notes: Iterable[Note],
    size: int | None = None,
    reading: dict[str, str] | None = None,
) -> list[Audit]:
    """`rows` are the results that the models gave for `notes`, which were read with the options `reading`.

    `size` items are drawn from each stratum: by default, as many as before.
    """
    if size is not None and size < 1:
        raise InputError("--sample is how many items to draw of each kind, so it is 1 or more.")
    runs, others = runs_in(rows, models)
    if others:
        log.warning(f"the results also have rows of {', '.join(others)}. To audit those, add -m for each.")
    paths = list(_paths(Path(output), runs))
    begun = [
        LabelsFile(path, run.task) if path.exists() else None for path, run in zip(paths, runs, strict=True)
    ]
    usual = next((file.task.sample for file in begun if file and file.task.sample), DEFAULT_SAMPLE)
    draws = [
        Draw(size or file.task.sample or usual, file.entries) if file else Draw(size or usual, ())
        for file in begun
    ]
    named = (note._replace(id=note.id or str(number)) for number, note in enumerate(notes, 1))
    while batch := list(islice(named, _NOTES_AT_ONCE)):
        for run, draw in zip(runs, draws, strict=True):
            draw.take(run.results(batch))
    for path, run, draw in zip(paths, runs, draws, strict=True):
        _check(path, run, draw)

    audits = []
    for path, run, draw, file in zip(paths, runs, draws, begun, strict=True):
        task = replace(run.task, sample=draw.size, reading=reading)
        (file := file or LabelsFile(path, task)).settle(task)
        if strays := len(file.entries) - len(draw.met):
            log.warning(f"{path}: answers not counted, as these notes lack their windows: {strays:,}.")
        audits.append(Audit(file, run.model, draw.sample(), draw.sizes))
    return audits


def audit_files(output: Path) -> dict[Path, Task]:
    """The audits that were begun with this -o."""
    paths = [output, *sorted(output.parent.glob(f"{escape(output.stem)}-*{escape(output.suffix)}"))]
    return {path: task for path in paths if (task := begun_with(path)) and task.audit}


def _paths(output: Path, runs: Sequence[AuditedRun]) -> Iterator[Path]:
    """One variable is saved in the output, and several each in a file beside it, so that each can be trained
    on. A variable's file is found again by its run, whichever others are audited with it.
    """
    begun, names = audit_files(output), [run.model.name for run in runs]
    for run in runs:
        name = run.model.name if names.count(run.model.name) == 1 else run.model.tag
        beside = output.with_name(f"{output.stem}-{name}{output.suffix}")
        # Another reviewer's -o may look like one of the files beside this one, so no other name is tried.
        its = [each for each in (beside, output) if each in begun and begun[each].audit == run.task.audit]
        yield its[0] if its else output if len(runs) == 1 else beside


def _check(path: Path, run: AuditedRun, draw: Draw) -> None:
    run.check_same_notes(draw.sample().values())
    if not draw.sizes:
        raise InputError(f"no note has a keyword of {run.model.name}, so there is nothing to audit.")
    if left_out := len(draw.met.difference(draw.sample())):
        raise InputError(
            f"{path}: a sample of {draw.size:,} would leave out {left_out:,} of its answers. "
            "Give --sample as large as it was before, or choose another -o."
        )
