"""Ranks readings as they stream by, and keeps only the rows that may yet be picked or cast doubt on a pick.

A reading is a row with all that belongs to it: a systolic with its diastolic, a drug with its dose. Each of
its rows has the reading's rank. A series is one patient's rows of one topic in one unit.
"""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clinrex.arrays import Array
from clinrex.summary.coded import Coded, best_of, coded, mixed, taken
from clinrex.summary.observations import NO_TOPIC, NO_UNIT, Arrays, Codes, Observations
from clinrex.summary.selection import Selection

PASSED_OVER = (
    "with no standard value, not counted",
    "with no date or none to be near, not counted",
    "outside the days, not counted",
    "with no number",
    "with no date",
    "with no date to be near",
)
"""Why a value is not ranked with the others. A tally counts each, after all values and the inexact ones."""
COUNT, INEXACT, FIRST_CAUSE = range(3)
MERGED_FROM = 400_000
"""So many rows may wait, or as many as are kept, before those of several batches are merged."""

_TOPIC_BITS, _UNIT_BITS = 14, 20
_AS_THEY_ARE = ("statement", "owner", "id", "date", "confidence", "surrounding")

log = logging.getLogger("clinrex")


@dataclass
class Contenders(Arrays):
    """Rows that may be picked. Less is better in every rank."""

    series: Array
    alone: Array
    """Whether its reading has only one label."""
    undated: Array
    rank: Array
    second_rank: Array
    aside: Array
    """Whether the note gives it as past, or otherwise as not the patient's now."""
    order: Array
    """Differs for each reading."""
    own_rank: Array
    """Among the rows of one reading."""
    least: Array
    most: Array
    """The reading's size, mirrored for `highest`."""
    meaning: Array
    key: Array
    """From `row_keys`."""
    statement: Array
    owner: Array
    id: Array
    date: Array
    days: Array
    confidence: Array
    surrounding: Array

    def ranks(self) -> list[Array]:
        return [self.undated, self.rank, self.second_rank, self.aside, self.order, self.own_rank]

    def ties_with(self, others: Array) -> Array:
        """Whether each row ranks as high as another, and says something else."""
        same = (self.rank == self.rank[others]) & (self.aside == self.aside[others])
        same &= (self.alone == self.alone[others]) & (self.undated == self.undated[others])
        return same & (self.meaning != self.meaning[others]) & (self.order != self.order[others])


@dataclass
class Tallies(Arrays):
    series: Array
    counts: Array

    def summed(self) -> "Tallies":
        """With one row for each series, in order."""
        series, groups = np.unique(self.series, return_inverse=True)
        sums = [np.bincount(groups, column, len(series)) for column in self.counts.T]
        return Tallies(series, np.array(sums, np.int32).T)


def series_of(patient: Array, topic: Array, unit: Array | int) -> Array:
    return (patient << _TOPIC_BITS | topic) << _UNIT_BITS | unit


def series_parts(series: Array) -> tuple[Array, Array, Array]:
    above, unit = np.divmod(series, 1 << _UNIT_BITS)
    patient, topic = np.divmod(above, 1 << _TOPIC_BITS)
    return patient, topic, unit


def row_keys(rows: Observations) -> Array:
    return mixed(rows.note, rows.topic, rows.start, rows.belongs_to)


class Picker:
    """Picks among the topics that `takes` says yes to. Its memory grows with patients, not with notes."""

    def __init__(self, selection: Selection, codes: Codes, index: int, takes: Callable[[int], bool]) -> None:
        """`index` is the selection's column of `Observations.index_days`, if it has dates to be near."""
        self.selection, self.codes, self._index, self._takes = selection, codes, index, takes
        self._contenders: list[Contenders] = []
        self._tallies: list[Tallies] = []
        self._other_units: Counter[int] = Counter()

    def add(self, rows: Observations) -> Array:
        """Returns the `row` of each that the selection asks for, whether or not it is fit to be picked."""
        selection = self.selection
        rows = rows[self._wanted(rows)]
        measure, alone = self._readings(rows)
        unit = self._units(rows, measure)
        if selection.unit:
            kept = (unit == self.codes.unit(selection.unit)) | self._is_class(rows)
            self._other_units.update(unit[~kept].tolist())
            rows, unit = rows[kept], unit[kept]
            measure, alone = self._readings(rows)
        days = rows.day - rows.index_days[:, self._index] if selection.nearest else np.full(len(rows), np.nan)
        before, after = selection.limits
        is_unplaced = np.isnan(days) & selection.is_limited
        is_outside = (days < -before) | (days > after)
        has_no_size = np.isnan(rows.least[measure]) & selection.by_size
        is_undated = np.isnan(rows.time) & (not selection.by_size)
        has_no_index = np.isnan(days) & (selection.pick == "nearest")
        causes = [~rows.usable, is_unplaced, is_outside, has_no_size, is_undated, has_no_index]
        cause = np.select(causes, list(range(len(causes))), len(causes))
        counted = rows.usable & ~is_unplaced & ~is_outside
        counts = [counted, counted & rows.inexact, *(cause == each for each in range(len(causes)))]
        series = series_of(rows.patient, rows.topic, unit)
        self._tallies.append(Tallies(series, np.array(counts).T).summed())
        # With no date, a value can still be the first or the last, if the patient has no other.
        ranked = counted & ~has_no_size & ~has_no_index
        self._contenders.append(self._thinned(self._ranked(rows, series, measure, alone, days), ranked))
        if sum(map(len, self._tallies[1:])) > max(MERGED_FROM, len(self._tallies[0])):
            self._contenders = [self._thinned(Contenders.joined(self._contenders))]
            self._tallies = [Tallies.joined(self._tallies).summed()]
        return rows.row[~is_outside]

    def finish(self) -> tuple[Contenders, Tallies]:
        self.selection.check_sections(each.section for each in self.codes.surroundings.keys)
        for unit, count in self._other_units.items():
            spelt = self.codes.spellings[unit] or "not stated"
            log.warning("rows left out, as their unit is %s: %s.", spelt, f"{count:,}")
        contenders, tallies = Contenders.joined(self._contenders), Tallies.joined(self._tallies)
        self._contenders, self._tallies = [], []
        return contenders, tallies

    def _is_class(self, rows: Observations) -> Array:
        return np.array([topic.label is None for topic in self.codes.topics.keys])[rows.topic]

    def _wanted(self, rows: Observations) -> Array:
        selection, codes = self.selection, self.codes
        topics = np.array([at != NO_TOPIC and self._takes(at) for at in range(len(codes.topics))])
        wanted = topics[rows.topic] & ~(rows.confidence < selection.min_confidence)
        allowed = Coded(rows.surrounding, codes.surroundings.keys).map(selection.allows).array(bool)
        if selection.belongs_to:
            named = coded(rows.statement.tolist()).map(selection.names).array(bool)
            allowed &= np.isin(rows.reading, rows.reading[named])
        return wanted & (allowed | self._is_class(rows))

    def _readings(self, rows: Observations) -> tuple[Array, Array]:
        """For each row, the row that gives its reading a size and a unit, and whether it has one label."""
        own = np.arange(len(rows))
        is_part = rows.reading != rows.row
        if not is_part.any():
            return own, np.ones(len(rows), bool)
        readings, groups = np.unique(rows.reading, return_inverse=True)
        first = best_of(groups, len(readings), [np.isnan(rows.least), is_part], rows.usable)[groups]
        first = np.where(first < 0, own, first)
        alike = rows.topic == rows.topic[first]
        whole = np.bincount(groups, rows.usable & ~alike, len(readings)) > 0
        if self.selection.by_size:  # A drug may have several doses.
            doses = alike & is_part[first] & (rows.unit == rows.unit[first]) & ~np.isnan(rows.least)
            best = best_of(groups, len(readings), [self._sizes(rows)[0]], doses)[groups]
            first = np.where(best < 0, first, best)
        return first, ~whole[groups]

    def _units(self, rows: Observations, measure: Array) -> Array:
        unit = rows.unit[measure]
        return np.where(unit == NO_UNIT, self.codes.unit(self.selection.assume_unit), unit)

    def _sizes(self, rows: Observations) -> tuple[Array, Array, Array]:
        """The rank, least and most of each row. A range ranks by its nearer end, a bound by its number."""
        least, most = (
            (-rows.most, -rows.least) if self.selection.pick == "highest" else (rows.least, rows.most)
        )
        return np.where(least == -np.inf, most, least), least, most

    def _ranked(
        self, rows: Observations, series: Array, measure: Array, alone: Array, days: Array
    ) -> Contenders:
        pick, zeros = self.selection.pick, np.zeros(len(rows))
        size, least, most = self._sizes(rows)
        time, sign = np.nan_to_num(rows.time), -1 if pick == "last" else 1
        if self.selection.by_size:
            rank, second_rank, own_rank = size[measure], most[measure], measure != np.arange(len(rows))
        else:
            rank, second_rank = (np.abs(days), time) if pick == "nearest" else (sign * time, zeros)
            # Where the halves of a ratio have one label, the first stands for both.
            own_rank = np.where(rows.reading == rows.row, -np.inf, sign * rows.row)
        return Contenders(
            series=series,
            alone=alone,
            undated=np.isnan(rows.time) & (not self.selection.by_size),
            rank=rank,
            second_rank=second_rank,
            aside=self.codes.is_aside(rows.surrounding[measure]),
            order=sign * rows.reading,
            own_rank=own_rank,
            least=least[measure],
            most=most[measure],
            meaning=rows.meaning,
            key=row_keys(rows),
            days=days,
            **{name: getattr(rows, name) for name in _AS_THEY_ARE},
        )

    def _thinned(self, rows: Contenders, among: Array | None = None) -> Contenders:
        """Of each series, the best whole reading and the best part, each with its nearest rival."""
        among = np.ones(len(rows), bool) if among is None else among
        distinct, groups = np.unique(rows.series * 2 + rows.alone, return_inverse=True)
        best = best_of(groups, len(distinct), rows.ranks(), among)
        if self.selection.by_size:
            others = rows.order != taken(rows.order, best, 0)[groups]
            rivals = best_of(groups, len(distinct), [rows.least], among & others)
        else:
            rivals = best_of(groups, len(distinct), [], among & rows.ties_with(best[groups]))
        kept = np.concatenate([best, rivals])
        return rows[np.sort(kept[kept >= 0])]
