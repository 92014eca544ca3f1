"""Cuts notes down to the windows around keywords, as rows to label, or with the labels they had."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clinrex.curation.pool import items_of
from clinrex.formats.labels import Task
from clinrex.text.records import Example, Note, Span

COLUMNS: dict[str, type] = {"id": str, "group": str, "note": str, "offset": int, "text": str}

log = logging.getLogger("clinrex")


def from_notes(notes: Iterable[Note], task: Task) -> Iterator[dict[str, Any]]:
    """A row for each window or, for a classifier's task, for each note, with its windows joined."""
    for note, items in items_of(notes, task):
        for item in items:
            yield _row(note, item.start, item.text, task)


def from_examples(examples: Sequence[Example], task: Task, value_column: str | None) -> list[dict[str, Any]]:
    """The same with labels. A class or a typed value is the whole note's, so its windows stay together."""
    notes = (Note(each.text, each.id, each.group) for each in examples)
    rows, lost = [], 0
    for example, (note, items) in zip(examples, items_of(notes, task), strict=True):
        cells: dict[str, Any] = {"annotator": example.annotator} if example.annotator else {}
        if value_column:
            cells[value_column] = example.typed or "none"
        elif example.label is not None:
            cells["label"] = example.label
        if task.kind == "classifier":
            rows += [_row(note, item.start, item.text, task) | cells for item in items]
            lost += not items and bool(example.label or example.typed)
            continue
        lost += len(example.spans)
        for start, end in _widened(
            [(item.start, item.start + len(item.text)) for item in items], example.spans
        ):
            spans = [
                {"start": span.start - start, "end": span.end - start, "label": span.label}
                for span in example.spans
                if start <= span.start < end
            ]
            lost -= len(spans)
            rows.append(_row(note, start, note.text[start:end], task) | cells | {"spans": spans})
    if lost:
        log.warning(
            "%s labels were left out, being near no keyword. `clinrex check` lists them.", f"{lost:,}"
        )
    return rows


def _row(note: Note, start: int, text: str, task: Task) -> dict[str, Any]:
    name = note.id if task.kind == "classifier" else f"{note.id}:{start}"
    return dict(zip(COLUMNS, (name, note.group or note.id, note.id, start, text), strict=True))


def _widened(windows: list[tuple[int, int]], spans: Iterable[Span]) -> list[tuple[int, int]]:
    """The windows, grown so that none cuts a span."""
    joined: list[tuple[int, int, bool]] = []
    for start, end, kept in sorted(
        [(*each, True) for each in windows] + [(*each[:2], False) for each in spans]
    ):
        if joined and start < joined[-1][1]:
            first, last, was_kept = joined.pop()
            start, end, kept = first, max(last, end), kept or was_kept
        joined.append((start, end, kept))
    return [(start, end) for start, end, kept in joined if kept]
