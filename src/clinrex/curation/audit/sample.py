"""A table of results, matched back to the windows of the notes that it came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nsmallest
from typing import Any, NamedTuple

from clinrex.curation.items import Answer, Item, digest, items_of
from clinrex.data.labels_file import Task
from clinrex.errors import InputError
from clinrex.evaluation.classes import NO_LABEL
from clinrex.models.store import TrainedModel
from clinrex.text.markup.plain import plain
from clinrex.text.records import Note, Span

FOUND, PASSED_OVER = "with a value", "with no value"
_SAME_NOTES = "Give the notes that `apply` read, with the same options, and an id of its own for each."


class Result(NamedTuple):
    """An item with the run's answer. Its `stratum` is its class, or whether it gave a value.

    `unlisted` is the text of its note, if the results have no row of that.
    """

    item: Item
    stratum: str
    said: Answer
    unlisted: str = ""


class _Row(NamedTuple):
    label: str
    start: int = 0
    end: int = 0
    text: str = ""


def runs_in(
    rows: Iterable[Mapping[str, Any]], models: Sequence[TrainedModel]
) -> tuple[list["AuditedRun"], list[str]]:
    """Each model's rows, and the tags of the other models that have some."""
    by_hash = {_hash_in(model.tag): model for model in models}
    found: dict[str, dict[str, list[_Row]]] = {each: defaultdict(list) for each in by_hash}
    others = set()
    for number, row in enumerate(rows, 1):
        try:
            if (made_by := _hash_in(str(row["model"]))) not in by_hash:
                others.add(str(row["model"] or ""))
                continue
            label, its = str(row["label"] or ""), found[made_by][str(row["id"])]
            if by_hash[made_by].kind == "classifier":
                its.append(_Row(label or NO_LABEL))
            elif label:
                its.append(_Row(label, int(row["start"]), int(row["end"]), str(row["text"])))
        except (KeyError, TypeError, ValueError):
            raise InputError(
                f"row {number} of the results lacks its id, model, label or offsets. "
                "Give the table as `apply` wrote it."
            ) from None
    return [AuditedRun(model, found[each]) for each, model in by_hash.items()], sorted(others - {""})


def _hash_in(tag: str) -> str:
    """Rows are matched by this and not by the name, so that a model's file may have been renamed."""
    return tag.rpartition("@")[2]


class AuditedRun:
    """The rows that one model gave. `task.audit` is their hash, so each run has a sample of its own."""

    def __init__(self, model: TrainedModel, rows: Mapping[str, list[_Row]]) -> None:
        if not rows:
            raise InputError(f"the results have no row of {model.tag}. Give the model that made them.")
        self.model, self._rows, self._waiting = model, rows, set(rows)
        said = sorted((note, row[:3]) for note, its in rows.items() for row in its)
        self.task = Task(model.kind, model.labels, model.keywords, model.window, digest(said))

    def results(self, notes: Iterable[Note]) -> Iterator[Result]:
        """Every item of some more notes. It is an error if the rows cannot have come from them."""
        for note, items in items_of(notes, self.task, self._ends):
            rows = self._rows.get(str(note.id), [])
            if rows and note.id not in self._waiting:
                raise InputError(f"two notes have the id {note.id}. {_SAME_NOTES}")
            self._waiting.discard(str(note.id))
            if self.task.kind == "extractor":
                yield from _by_window(note, items, rows)
            elif items and len(rows) != 1:
                raise InputError(f"note {note.id} has {len(rows)} rows in the results. {_SAME_NOTES}")
            else:
                yield from (Result(item, rows[0].label, rows[0].label) for item in items)

    def _ends(self, note: str) -> list[int]:
        return [row.end for row in self._rows.get(note, ())] if self.task.kind == "extractor" else []

    def check_same_notes(self, sample: Iterable[Result]) -> None:
        """A note that `apply` never read has no rows, and its values would count as missed."""
        unlisted = {each.item.note: each.unlisted for each in sample if each.unlisted}
        for note, values in zip(unlisted, self.model.results(list(unlisted.values())), strict=True):
            if values:
                raise InputError(
                    f"the model finds a value in note {note}, which the results lack. {_SAME_NOTES}"
                )
        if self._waiting:
            missing = min(self._waiting)
            raise InputError(f"note {missing} is in the results but not in the notes. {_SAME_NOTES}")


class Draw:
    """Up to `size` items of each stratum, from a stream. A larger `size` keeps the items of a smaller one.

    `sizes` counts the strata. `met` has those of the `answered` keys that came by, drawn or not.
    """

    def __init__(self, size: int, answered: Iterable[str]) -> None:
        self.size, self._answered = size, set(answered)
        self.sizes: Counter[str] = Counter()
        self.met: set[str] = set()
        self._kept: dict[str, list[Result]] = defaultdict(list)

    def take(self, results: Iterable[Result]) -> None:
        for each in results:
            self.sizes[each.stratum] += 1
            if each.item.key in self._answered:
                self.met.add(each.item.key)
            (kept := self._kept[each.stratum]).append(each)
            if len(kept) > 2 * self.size:
                kept[:] = nsmallest(self.size, kept)

    def sample(self) -> dict[str, Result]:
        drawn = [each for stratum in self._kept.values() for each in nsmallest(self.size, stratum)]
        # Shuffled afresh: in order of key, the largest stratum would come first.
        return {each.item.key: each for each in sorted(drawn, key=lambda each: digest(each.item.key))}


def _by_window(note: Note, items: list[Item], rows: list[_Row]) -> Iterator[Result]:
    waiting = sorted(set(_in_words(note, rows)), reverse=True) if rows else []
    for item in items:
        ((first, last),), spans = item.windows, []
        while waiting and first <= waiting[-1].start and waiting[-1].end <= last:
            start, end, label = waiting.pop()
            spans.append(Span(start - first, end - first, label))
        yield Result(item, FOUND if spans else PASSED_OVER, tuple(spans), "" if rows else note.text)
    if waiting:
        at, _ = plain(note.text).to_given(*waiting[-1][:2])
        raise InputError(f"note {note.id} has no keyword near the value at {at}. {_SAME_NOTES}")


def _in_words(note: Note, rows: list[_Row]) -> Iterator[Span]:
    """Where the rows' values stand once the note's markup is gone."""
    words = plain(note.text)
    for label, start, end, text in rows:
        inside = 0 <= start < end <= len(note.text)
        first, last = words.to_plain(start, end) if inside else (0, 0)
        # A table may have changed line ends, or guarded a cell against spreadsheets.
        forms = ("".join(each.split()) for each in (words.text[first:last], note.text[start:end]))
        if first == last or not "".join(text.split()).endswith(tuple(forms)):
            raise InputError(
                f"note {note.id} has other text at {start}-{end} than the results. {_SAME_NOTES}"
            )
        yield Span(first, last, label)
