"""The table of results: its columns, its rows and its counts. Files, databases and Spark all get these."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from operator import itemgetter
from typing import Any, NamedTuple, get_args, get_type_hints

from clinrex.batch.evidence import sentences_at, span_of
from clinrex.errors import InputError, NoteError
from clinrex.models.model import Model, read_together
from clinrex.models.store import load
from clinrex.runtime.standard import OUT_OF_RANGE, UNIT_UNCONVERTED, UNIT_UNTOLD
from clinrex.text.quantities import UNSETTLED_MARK
from clinrex.text.records import Decision, Note, Value, cited
from clinrex.text.values import DOUBTFUL_SIGN

Row = tuple[Any, ...]

_FAILED = object()
_STATUS = {False: "found", True: "no_value"}
"""By whether a row lacks a label."""
_MOST_FAULTS = 10
"""If the models fail on more notes of a batch than this, the fault is not in the notes."""


class Tally(NamedTuple):
    """How many notes a model left in each status, and how many values or classes it found in the last."""

    no_keyword: int = 0
    no_value: int = 0
    found: int = 0
    values: int = 0
    unsure: int = 0
    """Of the values, those whose number could be read in two ways, and so is left empty."""
    out_of_range: int = 0
    unit_untold: int = 0
    unit_unconverted: int = 0
    """These three count the values that have a number but no standard value, by the cause."""


class Reading(NamedTuple):
    """A batch of notes, with each model's results and with what is wrong with the bad ones, by position."""

    notes: Sequence[Note]
    results: list[dict[int, Any]]
    bad: dict[int, str]


@dataclass(frozen=True)
class ResultLayout:
    """Runs some models and lays out their results. `carried` names the cells of each note's `carried`."""

    models: Sequence[Model[Any]]
    grouped: bool = False
    carried: Sequence[str] = ()
    all_notes: bool = False
    evidence: bool = False
    """Adds `sentence`. `rows` puts only its place there, so that they can be stored with no note text."""

    @property
    def columns(self) -> dict[str, type]:
        """Each column's name and type. A carried column that would clash is renamed, as `note_label`."""
        own = self._own_columns()
        names = ["id", "group"] if self.grouped else ["id"]
        # Even where this run lacks such a column, one by its name would mislead `summarise`.
        reserved = {*own, *Value._fields, *Decision._fields, "status", *["sentence"] * self.evidence}
        for name in self.carried:
            while name.lower() in reserved or name.lower() in map(str.lower, names):
                name = f"note_{name}"
            names.append(name)
        return dict.fromkeys(names, str) | own | ({"sentence": str} if self.evidence else {})

    def read(self, notes: Sequence[Note], bad: Mapping[int, str]) -> Reading:
        """Run the models. Any note that they cannot take joins the `bad` ones."""
        texts, bad = [note.text for note in notes], dict(bad)
        results = None
        while results is None:
            try:
                results = read_together(self.models, texts)
            except NoteError as error:
                bad[error.at], texts[error.at] = f"note {notes[error.at].id}: {error.cause}. Split it.", ""
            except (InputError, MemoryError, OSError, ImportError):
                raise
            except Exception:  # One note that trips a fault must not bar the way to millions.
                results, faults = self._one_by_one(texts)
                for at, fault in faults.items():
                    bad[at] = f"note {notes[at].id}: unexpected {fault}. Please report this fault in clinrex."
        for found in results:
            for at in bad:
                found.pop(at, None)
        return Reading(notes, results, bad)

    def rows(self, reading: Reading) -> list[Row]:
        """In the order of the notes, then of the models, then of the values."""
        notes, results, bad = reading
        every_note = self.all_notes or any(model.rows(model.unread()) for model in self.models)
        models = [
            (model, self._cells(model), found) for model, found in zip(self.models, results, strict=True)
        ]
        rows: list[Row] = []
        for at in range(len(notes)) if every_note else sorted(set().union(*results)):
            note = notes[at]
            head = (note.id, note.group, *note.carried) if self.grouped else (note.id, *note.carried)
            for model, cells, found in models:
                tails = cells(_FAILED if at in bad else found.get(at))
                if self.evidence:
                    records = model.rows(found[at]) if at in found else ()
                    spans = (span_of(record, model, note.text) for record in records)
                    tails = [(*tail, span and (at, *span)) for tail, span in zip_longest(tails, spans)]
                for tail in tails:
                    rows.append(head + tail)
        return rows

    def quoted(self, places: Iterable[Any], notes: Sequence[Note]) -> list[str | None]:
        """The note text that takes the place of each row's last cell, where there is `evidence`."""
        return sentences_at(places, notes, self.models[0].words)

    def tallies(self, reading: Reading) -> list[Tally]:
        tallies = []
        for model, found in zip(self.models, reading.results, strict=True):
            read = len(reading.notes) - len(reading.bad)
            with_keyword = len(found) if model.keywords else read
            answers = (sum(row.label is not None for row in model.rows(result)) for result in found.values())
            sizes = [size for size in answers if size]
            caveats = Counter(_cause(row) for each in found.values() for row in model.rows(each))
            unsure = caveats[UNSETTLED_MARK] + caveats[DOUBTFUL_SIGN]
            lacking = (caveats[cause] for cause in (OUT_OF_RANGE, UNIT_UNTOLD, UNIT_UNCONVERTED))
            tallies.append(
                Tally(
                    read - with_keyword, with_keyword - len(sizes), len(sizes), sum(sizes), unsure, *lacking
                )
            )
        return tallies

    def out_of_range(self, reading: Reading) -> Iterator[tuple[str, str]]:
        """The model's tag and the place of each value outside its range. A number would be patient text."""
        for model, found in zip(self.models, reading.results, strict=True):
            for at in sorted(found):
                for row in model.rows(found[at]):
                    if isinstance(row, Value) and _cause(row) == OUT_OF_RANGE:
                        yield model.tag, f"note {reading.notes[at].id} at {row.start}-{row.end}"

    def _own_columns(self) -> dict[str, type]:
        kinds = [kind for kind in (Value, Decision) if any(model.row_type is kind for model in self.models)]
        return {"model": str, **result_columns(kinds, self.all_notes)}

    def _cells(self, model: Model[Any]) -> Callable[[Any], list[Row]]:
        """A function from a model's result for a note (None if it had no keyword) to the ends of its rows."""
        tag, fields = model.tag, model.row_type._fields
        # A record is followed by four more cells, and each column takes its own by name. The last is blank.
        places = {name: at for at, name in enumerate((*fields, "model", "rules", "status"))}
        laid_out = itemgetter(*(places.get(name, -1) for name in self._own_columns()))

        def blank(status: str) -> list[Row]:
            return [laid_out((None,) * len(fields) + (tag, None, status, None))] if self.all_notes else []

        def of_result(result: Any, status: str | None = None) -> list[Row]:
            return [
                laid_out((*row, tag, cited(row.rules), status or _STATUS[row.label is None], None))
                for row in model.rows(result)
            ] or blank(status or "no_value")

        failed, unread = blank("failed"), of_result(model.unread(), "no_keyword" if model.keywords else None)
        return lambda result: unread if result is None else failed if result is _FAILED else of_result(result)

    def _one_by_one(self, texts: list[str]) -> tuple[list[dict[int, Any]], dict[int, str]]:
        results: list[dict[int, Any]] = [{} for _ in self.models]
        faults: dict[int, str] = {}
        for at, text in enumerate(texts):
            try:
                for found, alone in zip(results, read_together(self.models, [text]), strict=True):
                    found.update((at, result) for result in alone.values())
            except Exception as fault:
                faults[at] = type(fault).__name__
                if len(faults) > _MOST_FAULTS or len(faults) == len(texts) > 1:
                    raise
        return results, faults


def _cause(row: Value | Decision) -> str:
    """A row's caveat, without its particulars."""
    return (getattr(row, "caveat", None) or "").partition(":")[0]


def result_columns(kinds: Sequence[type[Value] | type[Decision]], status: bool = False) -> dict[str, type]:
    """A column for each field of these records, with its type. Fields after `rules` stay after it."""
    before: dict[str, type] = {}
    after: dict[str, type] = {}
    for kind in kinds:
        columns = before
        for name, hint in get_type_hints(kind).items():
            if name == "rules":
                columns = after
            else:
                columns[name] = get_args(hint)[0] if get_args(hint) else hint  # Such as `float | None`.
    return before | {"rules": str} | ({"status": str} if status else {}) | after


def as_models(models: object) -> list[Model[Any]]:
    """A list of models, from one or several models, fitted estimators or model files."""
    listed: list[Any] = [
        load(each) if isinstance(each, str | os.PathLike) else getattr(each, "model_", each)
        for each in (models if isinstance(models, list | tuple) else [models])
    ]
    if not listed or not all(isinstance(model, Model) for model in listed):
        raise InputError("expected models, fitted estimators or model files. Call `fit` first.")
    if len({model.tag for model in listed}) < len(listed):
        raise InputError("the same model is given twice, which would double its rows. Give it once.")
    return listed
