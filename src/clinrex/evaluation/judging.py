"""Judges an extractor's values in one note against the reviewer's: by meaning, exact span and overlap."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from clinrex.evaluation.links import LinkOutcome
from clinrex.learning.typed_ratios import typed_by_label
from clinrex.text.locate import occurrences
from clinrex.text.marks import Sizes
from clinrex.text.quantities import NOT_A_QUANTITY, Quantity
from clinrex.text.records import Example, Span, Value
from clinrex.text.scales import NO_SCALE, Scale
from clinrex.text.typed_cells import is_converted
from clinrex.text.units import units_differ
from clinrex.text.values import Meaning, meaning, quantity

Counts = tuple[int, int, int]
"""Right, wrong and missed."""

Verdict = Literal["right", "wrong", "missed"]
VERDICTS: tuple[Verdict, ...] = ("right", "wrong", "missed")

_WITH_AN_ASIDE = re.compile(r"([^()]+)\(([^()]+)\)")
_MOST_LOOKED_BACK = 20
"""Among how many of a note's earlier values one is sought in another unit."""


class Yardstick(NamedTuple):
    """How one label's values are read: `sizes` settle what `1.016` is, and `scale` converts units."""

    sizes: Sizes = ()
    scale: Scale = NO_SCALE


class Judged(NamedTuple):
    """One distinct value of a note, judged by value. `spans` are the model's places for it or, if it was
    missed, the reviewer's. A missed value that was `typed` has none.
    """

    label: str
    verdict: Verdict
    spans: tuple[Span, ...]
    typed: str | None = None


class ValueOutcome(NamedTuple):
    """What an extractor found in one note. `right` says of each value whether the reviewer has it too.

    That goes by exact span or, where values were typed, by meaning; `missed` is then always empty.
    `judged` has each distinct value of either side, and goes by meaning always.
    """

    example: Example
    values: Sequence[Value]
    right: tuple[bool, ...]
    missed: tuple[Span, ...]
    judged: tuple[Judged, ...]
    links: LinkOutcome = LinkOutcome()

    @classmethod
    def of(
        cls,
        example: Example,
        values: Sequence[Value],
        yardsticks: Mapping[str, Yardstick],
        typed_labels: Sequence[str] = (),
    ) -> "ValueOutcome":
        """`typed_labels` has the label that a typed value is of, or those of the halves of a ratio."""
        values = list({span_of(each): each for each in values}.values())  # One with two names has two rows.
        spans = list(map(span_of, values))
        if example.typed is None:
            judged = by_value(example.text, spans, example.spans, yardsticks)
            right = tuple(map(set(example.spans).__contains__, spans))
        else:
            typed = typed_by_label(example.typed, typed_labels)
            judged = _against_typed(example.text, values, typed, yardsticks)
            agreed = {span for each in judged if each.verdict == "right" for span in each.spans}
            right = tuple(span in agreed for span in spans)
        return cls(example, values, right, tuple(sorted(set(example.spans) - set(spans))), judged)

    @property
    def by_value(self) -> Counts:
        return tally(self.judged)

    @property
    def counts(self) -> Counts:
        """By exact span, or by meaning where values were typed."""
        if self.example.typed is not None:
            return self.by_value
        return sum(self.right), self.right.count(False), len(self.missed)

    @property
    def correct(self) -> bool:
        """Whether nothing was wrong or missed."""
        return not any(self.counts[1:] + self.links.exact[1:])

    @property
    def mistakes(self) -> tuple[int, ...]:
        """How many there are by value, and then by span."""
        return sum(self.by_value[1:]), sum(self.counts[1:])

    def in_brief(self) -> str:
        """The result in words that quote no note."""
        return ", ".join(f"{value.label} {value.start}-{value.end}" for value in self.values) or "(no value)"

    def values_that_are(self, verdict: Verdict) -> list[Value]:
        """The model's values that are right, or wrong, by value."""
        spans = {span for each in self.judged if each.verdict == verdict for span in each.spans}
        return [value for value in self.values if span_of(value) in spans]


def span_of(value: Value) -> Span:
    return Span(value.start, value.end, value.label)


def tally(judged: Iterable[Judged]) -> Counts:
    right, wrong, missed = map([each.verdict for each in judged].count, VERDICTS)
    return right, wrong, missed


def identical(found: set[Span], wanted: set[Span]) -> Counts:
    return len(found & wanted), len(found - wanted), len(wanted - found)


def overlapping(found: Sequence[Span], wanted: Sequence[Span]) -> Counts:
    """Pairs off spans of one label that share a character. Each span is in one pair at most."""
    waiting: dict[str, list[Span]] = defaultdict(list)
    for span in sorted(wanted, key=lambda span: span.end):
        waiting[span.label].append(span)
    paired = 0
    for span in sorted(found, key=lambda span: span.end):
        others = waiting[span.label]
        at = bisect_right(others, span.start, key=lambda other: other.end)
        if at < len(others) and others[at].start < span.end:
            del others[at]
            paired += 1
    return paired, len(found) - paired, len(wanted) - paired


class _Stated(NamedTuple):
    """A value as one side has it: at a `span` of the note, or `typed` beside it."""

    label: str
    meaning: Meaning
    span: Span | None = None
    typed: str | None = None


def by_value(
    text: str, found: Sequence[Span], wanted: Sequence[Span], yardsticks: Mapping[str, Yardstick]
) -> tuple[Judged, ...]:
    """Each distinct value of either side. One that the text repeats, in whatever unit, is one value."""
    spans = sorted({*found, *wanted})
    if len(spans) == 1:  # The usual case, in which nothing need be read.
        verdict: Verdict = "missed" if not found else "right" if wanted else "wrong"
        return (Judged(spans[0].label, verdict, (spans[0],)),)
    stated = dict(zip(spans, _in_one_unit(_read(text, spans, yardsticks), yardsticks), strict=True))
    return tuple(_judge([stated[span] for span in found], [stated[span] for span in wanted]))


def _against_typed(
    text: str, values: Sequence[Value], typed: list[tuple[str, str]], yardsticks: Mapping[str, Yardstick]
) -> tuple[Judged, ...]:
    wanted = [
        _Stated(label, _typed_meaning(text, part, yardsticks[label]), typed=part)
        for label, cell in typed
        for part in _without_brackets(cell)
    ]
    found = [
        _as_typed(one, value, wanted, yardsticks.get(one.label, Yardstick()).scale)
        for one, value in zip(_read(text, map(span_of, values), yardsticks), values, strict=True)
    ]
    stated = _in_one_unit([*wanted, *found], yardsticks)
    return tuple(_judge(stated[len(wanted) :], stated[: len(wanted)]))


def _read(text: str, spans: Iterable[Span], yardsticks: Mapping[str, Yardstick]) -> list[_Stated]:
    return [
        _Stated(span.label, meaning(text, *span[:2], yardsticks.get(span.label, Yardstick()).sizes), span)
        for span in spans
    ]


def _without_brackets(typed: str) -> Sequence[str]:
    """A cell that was copied from the note may give its value twice: `154 lb (70 kg)`."""
    parts = found.groups() if (found := _WITH_AN_ASIDE.fullmatch(typed)) else ()
    return (
        [part.strip() for part in parts] if parts and all(quantity(part).unit for part in parts) else [typed]
    )


def _typed_meaning(text: str, typed: str, yardstick: Yardstick) -> Meaning:
    """A typed `4` stands for the `> 4` of a note that has no plain 4, as it does in training."""
    meant = meaning(typed, sizes=yardstick.sizes)
    if meant.amount[:1] != (None,):
        return meant
    places = occurrences(text, typed, *yardstick)
    signs = {Meaning.of(quantity(text, start, end, yardstick.sizes)).amount[0] for start, end, _ in places}
    return meant._replace(amount=(*signs, *meant.amount[1:])) if len(signs) == 1 else meant


def _as_typed(found: _Stated, value: Value, wanted: Sequence[_Stated], scale: Scale) -> _Stated:
    """A value that the reviewer typed in another unit means what they typed."""
    meanings = [each.meaning for each in wanted if each.label == found.label]
    if any(map(found.meaning.matches, meanings)):
        return found
    written = Quantity(value.comparator, value.value, value.low, value.high, value.unit)
    standard = Quantity(
        value.comparator, value.standard_value, value.standard_low, value.standard_high, value.standard_unit
    )
    readings = [written]
    if not value.unit:  # The model's standard value says which unit it was taken to be in.
        supposed = (written._replace(unit=unit) for unit in scale.unsaid_units)
        readings = [each for each in supposed if is_converted(standard, each, scale)]
    for meant in meanings:
        if any(is_converted(_quantity_of(meant), each, scale) for each in readings):
            return found._replace(meaning=meant)
    return found


def _quantity_of(meant: Meaning) -> Quantity:
    """What is no quantity has its tokens for an amount, and those have no None among them."""
    return Quantity(*meant.amount, meant.unit) if None in meant.amount else NOT_A_QUANTITY  # type: ignore[arg-type, call-arg]


def _in_one_unit(stated: Sequence[_Stated], yardsticks: Mapping[str, Yardstick]) -> list[_Stated]:
    """A value that repeats an earlier one in another unit, as in `154 lb (70 kg)`, gets its meaning."""
    distinct: dict[str, list[Meaning]] = defaultdict(list)
    first: dict[tuple[str, Meaning], Meaning] = {}
    for label, meant, *_ in stated:
        if (label, meant) not in first:
            scale, earlier = yardsticks.get(label, Yardstick()).scale, distinct[label][-_MOST_LOOKED_BACK:]
            same = next((each for each in reversed(earlier) if _converts(meant, each, scale)), None)
            first[label, meant] = same or meant
            distinct[label] += [meant] * (same is None)
    return [each._replace(meaning=first[each.label, each.meaning]) for each in stated]


def _converts(one: Meaning, other: Meaning, scale: Scale) -> bool:
    if not units_differ(one.unit, other.unit):
        return False
    pair = _quantity_of(one), _quantity_of(other)
    return is_converted(*pair, scale) or is_converted(*pair[::-1], scale)


def _judge(found: Iterable[_Stated], wanted: Iterable[_Stated]) -> Iterator[Judged]:
    def judged(verdict: Verdict, repeats: list[_Stated]) -> Judged:
        spans = tuple(each.span for each in repeats if each.span)
        return Judged(repeats[0].label, verdict, spans, repeats[0].typed)

    ours, theirs = _by_amount(found), _by_amount(wanted)
    for key, repeats in ours.items():
        mine, others = ({each.meaning for each in side} for side in (repeats, theirs.get(key, ())))
        agreed = any(one.matches(other) for one in mine for other in others)
        if agreed:
            del theirs[key]
        yield judged("right" if agreed else "wrong", repeats)
    yield from (judged("missed", repeats) for repeats in theirs.values())


def _by_amount(values: Iterable[_Stated]) -> dict[object, list[_Stated]]:
    repeats: dict[object, list[_Stated]] = defaultdict(list)
    for each in values:
        repeats[each.label, each.meaning.amount].append(each)
    return repeats
