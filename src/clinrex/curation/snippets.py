"""Cuts notes down to the windows around keywords, as rows to label, or with the labels they had."""

import heapq
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from clinrex.curation import sheet
from clinrex.curation.items import Item, in_words, items_of
from clinrex.data.inputs import places
from clinrex.data.labels import was_asked
from clinrex.data.labels_file import Task
from clinrex.data.tables.write import format_to_write, write_rows
from clinrex.errors import InputError
from clinrex.reader.above import text_above
from clinrex.text.markup.plain import plain
from clinrex.text.records import Example, Note, Span

_ELSEWHERE = "Give -o another name, or delete the file if you do not need it."
_ADD = "Pass --add to keep its rows and add more, or give -o another name."


class SnippetCounts(NamedTuple):
    """How many snippets the notes have, and how many of them were written."""

    found: int
    written: int


class Cutter(NamedTuple):
    """Writes a row for each window or, `per_note`, for each note with its windows joined."""

    keywords: tuple[str, ...]
    window: int
    per_note: bool
    output: str

    def cut_notes(self, notes: Iterable[Note], sample: int | None = None, add: bool = False) -> SnippetCounts:
        """A larger `sample` begins with a smaller. `add` keeps the output's rows, and adds those it lacks."""
        earlier = sheet.Begun(self.output) if add and sheet.exists(self.output) else None
        saved_at = sheet.saved_at(self.output)
        if not earlier:
            sheet.check_unanswered(self.output, _ADD)
        count = 0

        def found() -> Iterator[tuple[Note, Item]]:
            nonlocal count
            for note, items in self._items(notes):
                count += len(items)
                if earlier:
                    earlier.meet(
                        str(note.id), [self._cells(note, item.start, item.text, None) for item in items]
                    )
                yield from ((note, item) for item in items)
            # Someone may have saved answers while the notes were being read.
            if not earlier and sheet.saved_at(self.output) != saved_at:
                sheet.check_unanswered(self.output, _ADD)

        chosen = found() if sample is None else heapq.nsmallest(sample, found(), key=lambda row: row[1].key)
        rows = (self._cells(note, item.start, item.text, item.above()) for note, item in chosen)
        if earlier:
            added = earlier.add(list(rows))
            return SnippetCounts(count, added)
        write_rows(self.output, sheet.COLUMNS, rows)
        return SnippetCounts(count, min(count, sample or count))

    def cut_examples(self, examples: Sequence[Example], value_column: str | None) -> int:
        """A class or a typed value is the whole note's, so its windows stay together."""
        format = format_to_write(self.output)
        per_note = value_column or any(each.label for each in examples)
        by_spans = any(each.spans for each in examples) or not per_note
        if by_spans and (self.per_note or format not in ("jsonl", "parquet")):
            raise InputError("spans need their offsets exact. Write .jsonl or .parquet, without --per-note.")
        _check_all_asked(examples)
        cutter = self._replace(per_note=not by_spans)
        answer = "spans" if by_spans else value_column or "label"
        names = [f"typed_{answer}" if answer.lower() in sheet.COLUMNS else answer]
        names += ["links"] * any(each.links for each in examples)
        has_annotators = any(each.annotator for each in examples)
        notes = (Note(each.text, each.id, each.group) for each in examples)
        rows, labels_kept, links_kept = [], 0, 0
        for example, (note, items) in zip(examples, cutter._items(notes), strict=True):
            parts: list[tuple[int, int, list[Any], str]] = []
            if by_spans:
                words, worded = plain(note.text), in_words(example)
                for start, end in _widened(items, worded):
                    spans, links = _labels_within(worded, start, end)
                    labels_kept, links_kept = labels_kept + len(spans), links_kept + len(links)
                    lists = [each if format == "jsonl" else json.dumps(each) for each in (spans, links)]
                    parts.append(
                        (words.to_given(start, end)[0], start, lists[: len(names)], words.text[start:end])
                    )
            else:
                said = (example.typed or "none") if value_column else example.label
                parts = [(item.start, item.windows[0][0], [said], item.text) for item in items]
                labels_kept += bool(items and (example.label or example.typed))
            for offset, start, answers, text in parts:
                earlier = example.above or ""  # The example may itself be a window.
                above = text_above(earlier + items[0].whole, len(earlier) + start)
                cells = cutter._cells(note, offset, text, above, example.note)
                rows.append((*cells, *answers, *[example.annotator] * has_annotators))
        sheet.check_unanswered(self.output, _ELSEWHERE, rows)
        labels = sum(len(each.spans) if by_spans else bool(each.label or each.typed) for each in examples)
        links_lost = sum(len(each.links) for each in examples) - links_kept
        for what, lost in ("labels", labels - labels_kept), ("links", links_lost):
            if lost:
                logging.getLogger("clinrex").warning(f"{what} left out, being near no keyword: {lost:,}.")
        columns = sheet.COLUMNS | dict.fromkeys(names + ["annotator"] * has_annotators, str)
        write_rows(self.output, columns, rows)
        return len(rows)

    def _items(self, notes: Iterable[Note]) -> Iterator[tuple[Note, list[Item]]]:
        task = Task("classifier" if self.per_note else "extractor", (), self.keywords, self.window)
        return items_of(notes, task)

    def _cells(
        self, note: Note, start: int, text: str, above: str | None, cut_from: str | None = None
    ) -> sheet.Cells:
        """`cut_from` is the whole note, where this one is itself a snippet."""
        return (
            note.id if self.per_note else f"{note.id}:{start}",
            note.group,
            cut_from or note.id,
            start,
            text,
            above if above and above.strip() else None,
        )


def _check_all_asked(examples: Sequence[Example]) -> None:
    """In a snippet, a label with no span has no value. It cannot say that nobody looked."""
    for label in sorted({span.label for each in examples for span in each.spans}):
        if unasked := [each for each in examples if not was_asked(each, label)]:
            raise InputError(
                f"{places(unasked)}: answered before the label {label} was added. "
                "Go on with `clinrex label`, which offers them again, or train on the file as it is."
            )


def _widened(items: Iterable[Item], example: Example) -> list[tuple[int, int]]:
    """The windows, grown so that none cuts a span or a link."""
    stretches = [(start, end, True) for item in items for start, end in item.windows]
    stretches += [(span.start, span.end, False) for span in example.spans]
    stretches += [(min(a.start, b.start), max(a.end, b.end), False) for a, b in example.links]
    joined: list[tuple[int, int, bool]] = []
    for start, end, kept in sorted(stretches):
        if joined and start < joined[-1][1]:
            first, last, was_kept = joined.pop()
            start, end, kept = first, max(last, end), kept or was_kept
        joined.append((start, end, kept))
    return [(start, end) for start, end, kept in joined if kept]


def _labels_within(example: Example, start: int, end: int) -> tuple[list[dict[str, Any]], list[list[int]]]:
    """The `spans` and `links` cells of a stretch of an example."""
    inside = [span for span in example.spans if start <= span.start < end]
    position = {span: at for at, span in enumerate(inside)}
    return (
        [Span(span.start - start, span.end - start, span.label)._asdict() for span in inside],
        [[position[span], position[owner]] for span, owner in example.links if span in position],
    )
