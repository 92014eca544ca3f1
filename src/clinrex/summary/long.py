"""The summary with one row for each patient, label and unit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from clinrex.arrays import distinct
from clinrex.errors import InputError
from clinrex.summary.bands import Bands, check_one_unit
from clinrex.summary.batches import Batch
from clinrex.summary.census import Census, failed_notes
from clinrex.summary.coded import best_of, taken
from clinrex.summary.observations import Codes
from clinrex.summary.pick import Picker, series_of
from clinrex.summary.results import ResultsReader
from clinrex.summary.selection import Selection
from clinrex.summary.settle import TIED_AS, Picks, joined, settle

COLUMNS: dict[str, type] = {
    **dict.fromkeys(["group", "model", "label", "unit"], str),
    **dict.fromkeys(["count", "inexact"], int),
    **dict.fromkeys(["pick", "text", "form", "comparator"], str),
    **dict.fromkeys(["value", "low", "high"], float),
    "band": str,
    "confidence": float,
    "id": str,
    "date": str,
    "days": int,
    "prevails": str,
    "caveat": str,
    **dict.fromkeys(["standard_value", "standard_low", "standard_high"], float),
    **dict.fromkeys(["standard_unit", "section", "context", "belongs_to_text"], str),
    **dict.fromkeys(["numerator", "denominator"], float),
}
_STATED = (
    *("text", "comparator", "value", "low", "high", "numerator", "denominator"),
    *("standard_value", "standard_low", "standard_high"),
)
_OF_THE_ROW = ("statement", "owner", "alone", "surrounding", "id", "date", "days", "confidence")


def long_rows(
    batches: Iterable[Batch], reader: ResultsReader, selection: Selection, bands: Bands | None
) -> Iterator[dict[str, Any]]:
    """The rows, with patients in their order of appearance. Any error is raised before this returns."""
    codes, census, label = reader.codes, Census(), selection.label
    picker = Picker(
        selection, codes, 0, lambda at: label is None or codes.topics.keys[at].label in (label, None)
    )
    for rows in reader.read(batches):
        census.add(rows)
        if label:  # Of a classifier's rows, only those of the class that is asked for.
            others = [number for name, number in codes.classes().items() if name != label]
            rows = rows[~np.isin(rows.unit, others)]
        picker.add(rows)
    if not codes.patients:
        return iter(())
    return _Summary(settle(picker, reader.is_dated, False), codes, selection, bands).rows(census)


class _Summary:
    def __init__(self, picks: Picks, codes: Codes, selection: Selection, bands: Bands | None) -> None:
        self._picks, self._codes, self._selection, self._bands = picks, codes, selection, bands
        self._series = list(zip(*(each.tolist() for each in distinct(picks.topic, picks.unit)), strict=True))
        """Each topic with each of its units."""
        self._labels: dict[str | None, set[str]] = defaultdict(set)
        """Those that each model gives every patient a row for."""
        for model, label in codes.topics.keys[1:]:
            wanted = selection.label
            if wanted and (wanted == label or (label is None and wanted in codes.classes())):
                self._labels[model].add(wanted)
            elif label and not wanted:
                self._labels[model].add(label)
        if selection.label:
            self._keep_models_with(selection.label)
        if bands:
            self._check_one_scale()

    def rows(self, census: Census) -> Iterator[dict[str, Any]]:
        codes, blank = self._codes, dict.fromkeys(COLUMNS) | {"count": 0, "pick": self._selection.pick}
        found, current = self._found(), None
        by_model: dict[str | None, list[dict[str, Any]]] = {}
        for patient, number in census.pairs():
            while current != patient:
                current, by_model = next(found)
            model = codes.models.keys[number]
            if self._selection.label and model not in self._labels:
                continue
            its = by_model.get(model, [])
            its += [
                {"label": label} for label in self._labels.get(model, set()) - {each["label"] for each in its}
            ]
            head = blank | {"group": codes.patients.keys[patient], "model": model}
            unread = failed_notes(census.failed[patient, number])
            for cells in sorted(its, key=lambda cells: (cells["label"], cells.get("unit") or "")) or [{}]:
                yield head | cells | {"caveat": joined(cells.get("caveat"), unread)}

    def _found(self) -> Iterator[tuple[int, dict[str | None, list[dict[str, Any]]]]]:
        """Each patient in turn, with their rows by model."""
        picks, topics = self._picks, self._codes.topics.keys
        columns = [picks.topic, picks.unit, picks.count, picks.inexact, picks.caveat, *self._prevailing()]
        columns += map(picks.of_best, _OF_THE_ROW)
        ends = picks.patient.searchsorted(np.arange(len(self._codes.patients) + 1)).tolist()
        slots = zip(*(column.tolist() for column in columns), strict=True)
        for patient in range(len(ends) - 1):
            by_model = defaultdict(list)
            for _ in range(ends[patient], ends[patient + 1]):
                slot = next(slots)
                by_model[topics[slot[0]].model].append(self._cells(*slot))
            yield patient, by_model

    def _prevailing(self) -> tuple[Any, Any]:
        """Whether each class is that of the patient's picked note, and whether another ranks as high."""
        picks = self._picks
        contests, contest = np.unique(series_of(picks.patient, picks.topic, 0), return_inverse=True)
        ranks = [taken(rank, picks.best, 0) for rank in picks.rows.ranks()]
        winner = best_of(contest, len(contests), ranks, picks.best >= 0)[contest]
        level = (picks.best >= 0) & (ranks[0] == ranks[0][winner]) & (ranks[1] == ranks[1][winner])
        return winner == np.arange(len(winner)), np.bincount(contest, level, len(contests))[contest] > 1

    def _cells(
        self, topic: int, unit: int, count: int, inexact: int, caveat: str | None, *rest: Any
    ) -> dict[str, Any]:
        prevails, tied, statement, owner, alone, surrounding, id, date, days, confidence = rest
        codes, label, spelt = self._codes, self._codes.topics.keys[topic].label, self._codes.spellings[unit]
        cells = {"label": label or spelt, "count": count, "caveat": caveat}
        if label:
            standard_unit = spelt if topic in codes.standard_units else None
            cells |= {"unit": spelt, "inexact": inexact, "standard_unit": standard_unit}
        if statement is None:
            return cells
        cells |= {
            "id": id,
            "date": date,
            "days": None if days is None else int(days),
            "confidence": confidence,
        }
        if not label:
            tie = f"another class is just as {TIED_AS[self._selection.pick]}" if tied and prevails else None
            return cells | {"prevails": "yes" if prevails else "no", "caveat": joined(caveat, tie)}
        if statement.standard_unit or (not alone and (statement.unit or statement.is_words)):
            cells["unit"] = statement.unit
        band, doubt = self._bands.band(statement.extent) if self._bands else (None, None)
        cells |= {name: getattr(statement, name) for name in _STATED}
        cells["section"], cells["context"] = codes.surroundings.keys[surrounding]
        cells["form"] = statement.extent.form if statement.extent else "text"
        return cells | {
            "belongs_to_text": owner and owner.text,
            "band": band,
            "caveat": joined(caveat, doubt),
        }

    def _keep_models_with(self, label: str) -> None:
        topics = self._codes.topics.keys
        if classed := {topics[topic].model for topic, _ in self._series if topics[topic].label is None}:
            for model in self._codes.classifiers - classed:
                self._labels.pop(model, None)
        if not self._labels:
            known = {*(topic.label for topic in topics), *self._codes.classes()}
            listed = ", ".join(sorted(filter(None, known))) or "none"
            raise InputError(f"no row has the label {label}. The labels are: {listed}. Check --label.")

    def _check_one_scale(self) -> None:
        codes = self._codes
        scaled = [(topic, unit) for topic, unit in self._series if topic in codes.with_numbers]
        if len(labels := sorted({codes.topics.keys[topic].name for topic, _ in scaled})) > 1:
            raise InputError(
                f"--bands suits one label, but there are {', '.join(labels)}. Choose one with --label."
            )
        check_one_unit(codes.spellings[unit] for _, unit in scaled)
