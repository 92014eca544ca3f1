"""Every value behind a study table, and those of them that someone should check."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from math import isnan
from typing import IO, Any

import numpy as np

from clinrex.arrays import Array
from clinrex.runtime.standard import OUT_OF_RANGE, UNIT_UNCONVERTED, UNIT_UNTOLD
from clinrex.summary.coded import coded, mixed
from clinrex.summary.observations import NO_START, NO_TOPIC, NO_UNIT, Codes, Observations, Statement
from clinrex.summary.pick import row_keys
from clinrex.summary.settle import joined
from clinrex.summary.wide import WideTable

IMPLAUSIBLE, IN_CONFLICT, WITHOUT_UNIT, UNSURE = "implausible", "in conflict", "no unit", "unsure"
UNSURE_BELOW = 0.6
"""A confidence."""
CONFLICT_FROM = 0.02
"""A share of their size. Values that differ by less may be one value, rounded in two units."""

_REASONS_KEPT = 100_000
_COLUMNS: dict[str, type] = {
    **dict.fromkeys(["id", "date", "label", "text", "sentence", "class", "comparator"], str),
    **dict.fromkeys(["standard_value", "standard_low", "standard_high"], float),
    **dict.fromkeys(["standard_unit", "picked_for", "belongs_to_text", "section", "context"], str),
    "confidence": float,
    "caveat": str,
    "start": int,
    "model": str,
}


class ValueLog:
    """Holds the rows until the picks are known, in a file with no name, which cannot outlive its process."""

    def __init__(self, spool: IO[bytes], codes: Codes, with_text: bool) -> None:
        self._spool, self._codes, self._with_text = spool, codes, with_text
        self._batches = 0
        self._sizes: list[tuple[Array, Array, Array]] = []
        self._units: dict[int, set[int]] = defaultdict(set)
        self._conflicts: Array | None = None
        self.has_sentences = False

    def keep(self, rows: Observations, asked_for: Array) -> None:
        """A value that the settings leave out, such as another drug's dose, is listed but not checked."""
        are_values = rows.topic != NO_TOPIC
        rows, asked_for = rows[are_values], asked_for[are_values]
        pickle.dump((rows, asked_for), self._spool)
        self._batches += 1
        self.has_sentences |= any(rows.sentence.tolist())
        for topic, unit in set(zip(rows.topic.tolist(), rows.unit.tolist(), strict=True)):
            self._units[topic].add(unit)
        occasions, least, most = self._comparable(rows)
        can_conflict = asked_for & ~np.isnan(least)
        self._sizes.append((occasions[can_conflict], least[can_conflict], most[can_conflict]))

    def columns(self, table: WideTable, to_check: bool = False) -> dict[str, type]:
        columns = ({"check": str} if to_check else {}) | {table.key: str} | _COLUMNS
        return {name: kind for name, kind in columns.items() if name != "sentence" or self.has_sentences}

    def rows(self, table: WideTable, to_check: bool = False) -> Iterator[list[Any]]:
        names = list(self.columns(table, to_check))
        picked = [(each.name, np.sort(each.keys)) for each in table.labels]
        for rows, reasons in self._checked(table):
            if to_check:
                listed = np.array(list(map(bool, reasons)), bool)
                rows, reasons = rows[listed], list(filter(None, reasons))
            keys, picked_for = row_keys(rows), [""] * len(rows)
            for name, its in picked:
                for at in np.flatnonzero(its.take(its.searchsorted(keys), mode="clip") == keys).tolist():
                    picked_for[at] += f" {name}"
            for cells, why, its_columns in zip(self._cells(rows), reasons, picked_for, strict=True):
                cells |= {"check": joined(*why), "picked_for": its_columns.strip() or None}
                yield [cells[name] for name in names]

    def counts(self, table: WideTable) -> dict[int, Counter[str]]:
        """For each topic: its `values`, those `to check`, and those with each reason."""
        counts: dict[int, Counter[str]] = defaultdict(Counter)
        for rows, reasons in self._checked(table):
            for topic, why in zip(rows.topic.tolist(), reasons, strict=True):
                counts[topic].update(("values", "to check", *why) if why else ("values",))
        return counts

    def _checked(self, table: WideTable) -> Iterator[tuple[Observations, list[tuple[str, ...]]]]:
        """The rows of the table's labels, each with its reasons to be checked."""
        if self._conflicts is None:
            self._conflicts = self._find_conflicts()
        topics = [each.plan.topic for each in table.labels]
        reasons = lru_cache(_REASONS_KEPT)(self._reasons)
        self._spool.seek(0)
        for _ in range(self._batches):
            rows, asked_for = pickle.load(self._spool)
            in_table = np.isin(rows.topic, topics)
            rows, asked_for = rows[in_table], asked_for[in_table]
            occasions, least, _ = self._comparable(rows)
            in_conflict = np.isin(occasions, self._conflicts) & ~np.isnan(least)
            is_doubted = rows.confidence < UNSURE_BELOW
            columns = (rows.statement, rows.topic, is_doubted, rows.surrounding, in_conflict)
            found = map(reasons, *(column.tolist() for column in columns))
            yield rows, [why if asked else () for why, asked in zip(found, asked_for.tolist(), strict=True)]

    def _reasons(
        self, statement: Statement, topic: int, is_doubted: bool, surrounding: int, in_conflict: bool
    ) -> tuple[str, ...]:
        caveat, context = statement.caveat or "", self._codes.surroundings.keys[surrounding].context
        is_implausible = caveat.startswith(OUT_OF_RANGE)
        lacks_unit = caveat.startswith((UNIT_UNTOLD, UNIT_UNCONVERTED))
        is_unread = not (statement.is_usable or is_implausible or lacks_unit)
        if statement.extent and not (statement.unit or statement.standard_unit):
            # Its model has no unit, so the sign of a missing one is that other values have one.
            units = self._units[topic] - {NO_UNIT}
            lacks_unit = any(not self._codes.is_own_unit(topic, unit) for unit in units)
        is_unsure = is_unread or is_doubted or context not in (None, "past")
        holding = {
            IMPLAUSIBLE: is_implausible,
            IN_CONFLICT: in_conflict,
            WITHOUT_UNIT: lacks_unit,
            UNSURE: is_unsure,
        }
        return tuple(why for why, holds in holding.items() if holds)

    def _comparable(self, rows: Observations) -> tuple[Array, Array, Array]:
        """A hash of each row's patient, label and day, and its ends: NaN if it cannot conflict."""
        codes = self._codes
        is_class = np.isin(rows.unit, list(codes.classes().values()))
        is_set_aside = codes.is_aside(rows.surrounding) | codes.is_unknown(rows.unit)
        day = np.where(np.isnan(rows.day), rows.note, np.nan_to_num(rows.day).astype(np.int64))
        # The doses of two drugs are no conflict.
        names = coded(rows.owner.tolist()).map(lambda its: its.meaning if its and its.is_words else 0)
        occasions = mixed(
            rows.patient, rows.topic, np.where(is_class, 0, rows.unit), day, names.array(np.int64)
        )
        least = np.where(is_class, rows.unit, rows.least - np.abs(rows.least) * CONFLICT_FROM / 2)
        most = np.where(is_class, rows.unit, rows.most + np.abs(rows.most) * CONFLICT_FROM / 2)
        return occasions, np.where(is_set_aside, np.nan, least), most

    def _find_conflicts(self) -> Array:
        """The occasions on which no one number fits every value."""
        if not self._sizes:
            return np.zeros(0, np.int64)
        occasions, least, most = map(np.concatenate, zip(*self._sizes, strict=True))
        distinct, groups = np.unique(occasions, return_inverse=True)
        floor, ceiling = np.full(len(distinct), -np.inf), np.full(len(distinct), np.inf)
        np.maximum.at(floor, groups, least)
        np.minimum.at(ceiling, groups, most)
        return distinct[floor > ceiling]

    def _cells(self, rows: Observations) -> Iterator[dict[str, Any]]:
        codes = self._codes
        columns = (rows.patient, rows.id, rows.date, rows.topic, rows.statement, rows.owner, rows.surrounding)
        for patient, id, date, topic, its, owner, surrounding, confidence, start, sentence in zip(
            *(each.tolist() for each in (*columns, rows.confidence, rows.start, rows.sentence)), strict=True
        ):
            value, low, high = its.numbers
            section, context = codes.surroundings.keys[surrounding]
            yield {
                "group": codes.patients.keys[patient],
                "id": id,
                "date": date,
                "label": codes.topics.keys[topic].name,
                "text": its.written(self._with_text),
                "sentence": sentence,
                "class": its.label if its.decided_by else None,
                "comparator": its.comparator,
                "standard_value": value,
                "standard_low": low,
                "standard_high": high,
                "standard_unit": its.standard_unit,
                "belongs_to_text": owner and owner.written(self._with_text),
                "section": section,
                "context": context,
                "confidence": None if isnan(confidence) else confidence,
                "caveat": its.caveat,
                "start": None if start == NO_START else start,
                "model": its.model,
            }
