"""Rows of results as arrays, and what each row states."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, nan
from typing import Any, NamedTuple, Self

import numpy as np

from clinrex.arrays import Array
from clinrex.data.tables.cells import as_name, as_text, key_of
from clinrex.errors import InputError
from clinrex.runtime.standard import OUT_OF_RANGE, UNIT_UNCONVERTED, UNIT_UNTOLD
from clinrex.summary.bands import Extent, extent
from clinrex.summary.coded import Register
from clinrex.text.quantities import UNSETTLED_MARK
from clinrex.text.units import usual_spelling
from clinrex.text.values import DOUBTFUL_SIGN

TEXTS = ("model", "label", "decided_by", "status", "text", "comparator", "unit", "standard_unit", "caveat")
NUMBERS = (
    *("value", "low", "high", "standard_value", "standard_low", "standard_high"),
    *("numerator", "denominator"),
)
"""The columns that make a `Statement`."""
NO_UNIT = NO_TOPIC = 0
NO_START = -1
UNKNOWN_CLASS = "unknown"
"""A note of this class says nothing, so it neither outranks nor contradicts one that does."""

_UNUSABLE = (OUT_OF_RANGE, UNIT_UNTOLD, UNIT_UNCONVERTED, UNSETTLED_MARK, DOUBTFUL_SIGN)


@dataclass(eq=False)
class Statement:
    """What a row says, apart from where. Rows that say the same share one."""

    model: str | None
    label: str | None
    decided_by: str | None
    """Only a classifier's rows have it."""
    status: str | None
    text: str | None
    comparator: str | None
    unit: str | None
    standard_unit: str | None
    caveat: str | None
    value: float | None
    low: float | None
    high: float | None
    standard_value: float | None
    standard_low: float | None
    standard_high: float | None
    numerator: float | None
    denominator: float | None

    @classmethod
    def of(cls, cells: Sequence[Any]) -> Self:
        numbers = map(as_number, cells[len(TEXTS) :], NUMBERS)
        return cls(*map(as_name, cells[: len(TEXTS)]), *numbers)  # type: ignore[arg-type]

    @property
    def says_something(self) -> bool:
        # A class given for want of a keyword is a guess, and must not outrank what an earlier note says.
        return self.label is not None and self.decided_by not in ("no_keyword", "no_text")

    @cached_property
    def is_usable(self) -> bool:
        """False for a value that is implausible, or whose number or unit could not be told."""
        is_standard = self.standard_value is not None or self.standard_low is not None
        return is_standard or not (self.caveat or "").startswith(_UNUSABLE)

    @property
    def numbers(self) -> tuple[float | None, float | None, float | None]:
        """Its value, low and high: the standard ones, or else as written."""
        if self.standard_unit:
            return self.standard_value, self.standard_low, self.standard_high
        return (self.value, self.low, self.high) if self.is_usable else (None, None, None)

    @cached_property
    def extent(self) -> Extent | None:
        return extent(self.comparator, *self.numbers)

    @property
    def ends(self) -> tuple[float, float]:
        """The least and the most that it may be. A ratio is as large as its first number."""
        size = self.extent or extent(self.comparator, self.numerator, None, None)
        return size.ends if size else (nan, nan)

    @property
    def is_words(self) -> bool:
        """Whether it is a name, or a value such as `negative`."""
        has_numbers = (self.value, self.low, self.numerator) != (None, None, None)
        return not self.decided_by and not has_numbers and self.is_usable

    @property
    def meaning(self) -> int:
        """A hash that rows share if they come to the same."""
        if self.decided_by:
            return hash(self.label)
        unit = usual_spelling(self.standard_unit or self.unit or "")
        return hash(repr((self.extent, unit)) if self.extent else key_of(self.text or ""))

    def written(self, with_text: bool = True) -> str | None:
        """As in the note, with any comparator and unit that stood outside its span.

        Without text, it is put together from the parsed numbers.
        """
        if self.decided_by:
            return None
        words = self.text if with_text and self.text else self._numbers_as_text()
        if not words:
            return None
        if self.comparator and words[0].isdigit() and words[-1].isdigit():
            words = self.comparator + words
        return f"{words} {self.unit}" if self.unit and (words[-1].isdigit() or not with_text) else words

    def _numbers_as_text(self) -> str | None:
        if self.numerator is not None:
            return f"{as_text(self.numerator)}/{as_text(self.denominator)}"
        if self.value is None and self.low is not None:
            return f"{as_text(self.low)}-{as_text(self.high)}"
        return as_text(self.value)


def as_number(cell: Any, column: str) -> float | None:
    try:
        number = nan if cell is None or cell == "" else float(cell)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"its {column} is not a number. Was the file saved again by a spreadsheet? "
            "Give the one that `clinrex apply` wrote."
        ) from None
    return number if isfinite(number) else None


class Topic(NamedTuple):
    """What rows are about: a model's label or, with no label, its classes."""

    model: str | None
    label: str | None

    @property
    def model_name(self) -> str:
        return (self.model or "class").rpartition("@")[0] or self.model or "class"

    @property
    def name(self) -> str:
        return self.label or self.model_name


class Surrounding(NamedTuple):
    section: str | None
    context: str | None


class Codes:
    """What the numbers in `Observations` stand for, and what has been seen of each topic."""

    def __init__(self) -> None:
        self.patients: Register[str] = Register()
        self.models: Register[str | None] = Register()
        self.topics: Register[Topic] = Register(Topic(None, ""))
        self.units: Register[tuple[str, str]] = Register(("unit", ""))
        """Classes are numbered with the units, as each is counted apart, like a unit."""
        self.spellings: dict[int, str | None] = {NO_UNIT: None}
        self.surroundings: Register[Surrounding] = Register()
        self.classifiers: set[str | None] = set()
        self.standard_units: dict[int, int] = {}
        self.with_numbers: set[int] = set()
        self.with_words: set[int] = set()
        self.with_ratios: set[int] = set()
        self.links: set[tuple[int, int]] = set()
        """Pairs of topics: that of a row that has parts, and that of one of its parts."""

    def unit(self, written: str | None) -> int:
        number = self.units.number(("unit", usual_spelling(written or "")))
        self.spellings.setdefault(number, written)
        return number

    def topic_and_unit(self, statement: Statement) -> tuple[int, int]:
        if statement.decided_by:
            self.classifiers.add(statement.model)
        if not statement.says_something:
            return NO_TOPIC, NO_UNIT
        if statement.decided_by:
            number = self.units.number(("class", str(statement.label)))
            self.spellings[number] = statement.label
            return self.topics.number(Topic(statement.model, None)), number
        topic = self.topics.number(Topic(statement.model, statement.label))
        unit = self.unit(statement.standard_unit or statement.unit)
        if statement.standard_unit:
            self.standard_units[topic], self.spellings[unit] = unit, statement.standard_unit
        (self.with_words if statement.is_words else self.with_numbers).add(topic)
        if statement.numerator is not None:
            self.with_ratios.add(topic)
        return topic, unit

    def is_own_unit(self, topic: int, unit: int) -> bool:
        """Whether a unit only repeats its label, as `METs` does for `mets`."""
        label = self.topics.keys[topic].label
        return label is not None and self.units.keys[unit] == (
            "unit",
            usual_spelling(label.replace("_", " ")),
        )

    def classes(self) -> dict[str, int]:
        """The number that each class has among the units."""
        return {name: at for at, (sort, name) in enumerate(self.units.keys) if sort == "class"}

    def is_unknown(self, units: Array) -> Array:
        return units == self.classes().get(UNKNOWN_CLASS, -1)

    def is_aside(self, surroundings: Array) -> Array:
        """Whether the note gives each value as past, or otherwise as not the patient's now."""
        return np.array([each.context is not None for each in self.surroundings.keys], bool)[surroundings]

    def families(self) -> Array:
        """For each topic, the first of those that are linked with it, however indirectly."""
        family = np.arange(len(self.topics))
        for pair in sorted(self.links):
            first, last = sorted(family[list(pair)])
            family[family == last] = first
        return family


@dataclass
class Arrays:
    """Columns of one length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Array | slice) -> Self:
        rows = np.flatnonzero(rows) if isinstance(rows, np.ndarray) and rows.dtype == bool else rows
        return type(self)(**{name: column[rows] for name, column in vars(self).items()})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


@dataclass
class Observations(Arrays):
    """Rows of results, of whole notes. A missing number is NaN."""

    row: Array
    """Its place in the whole table."""
    patient: Array
    note: Array
    """A hash of its id, patient and date."""
    id: Array
    date: Array
    time: Array
    """In seconds or, in a table with no dates, a count of the notes."""
    day: Array
    index_days: Array
    """A column for each of the reader's index dates."""
    statement: Array
    model: Array
    topic: Array
    unit: Array
    least: Array
    most: Array
    meaning: Array
    inexact: Array
    usable: Array
    failed: Array
    confidence: Array
    surrounding: Array
    start: Array
    belongs_to: Array
    reading: Array
    """The `row` of what it belongs to in the end, or its own."""
    owner: Array
    """The `Statement` of what it belongs to, or None."""
    sentence: Array
