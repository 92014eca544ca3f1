"""Which candidates are values, and how sure each is. Both runtimes share it. Standard library only."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import exp
from typing import NamedTuple

from clinrex.text.scales import Scale

POINTS_PER_LOGIT = 4


class Calibration(NamedTuple):
    """Turns a value's points, and its lead over the best candidate that it displaced, into a probability."""

    bias: float = 0.0
    per_point: float = 0.0
    per_lead: float = 0.0
    ceiling: int = 100

    def confidence(self, points: int, lead: int) -> float:
        odds = (
            self.bias + self.per_point * min(points, self.ceiling) + self.per_lead * min(lead, self.ceiling)
        )
        return round(1 / (1 + exp(-max(odds, -30))), 4)


class LabelSettings(NamedTuple):
    """How one label's points become values. `sizes` are the orders of magnitude of its training values.

    With `extents`, its candidates are the reader's quantities: see `find.py`. Its `scale` gives them
    standard values.
    """

    label: str
    threshold: int
    calibration: Calibration = Calibration()
    min_confidence: float = 0.0
    sizes: tuple[int, ...] = ()
    extents: tuple[str, ...] = ()
    scale: Scale = Scale()

    def least(self, slack: Mapping[str, int]) -> int:
        """The fewest points that a candidate is considered with, given each label's `slack`."""
        return self.threshold - slack.get(self.label, 0)


class Candidate(NamedTuple):
    """A span that could be a value, with the ids of the rules that fired on it and their points."""

    points: int
    start: int
    end: int
    rules: tuple[int, ...]

    def has_any(self, rules: Iterable[int]) -> bool:
        return any(rule in self.rules for rule in rules)


def best_spans(spans: Sequence[tuple[int, int]], points: Sequence[int], threshold: int = 0) -> dict[int, int]:
    """The spans that no better one overlaps, from left to right: each one's position, and its lead.

    More points are better, then a longer span, then an earlier one. The lead is over the best span that it
    displaced, or else over the threshold.

    >>> best_spans([(0, 4), (2, 6), (8, 9)], [5, 7, 3])
    {1: 2, 2: 3}
    """
    if len(spans) == 1:
        return {0: points[0] - threshold}
    leads: dict[int, int] = {}
    owners: dict[int, int] = {}
    order = sorted((-points[at], start - end, start, at) for at, (start, end) in enumerate(spans))
    for *_, at in order:
        covered = range(*spans[at])
        if owners.keys().isdisjoint(covered):
            leads[at] = points[at] - threshold
            owners.update(dict.fromkeys(covered, at))
        else:
            for rival in {owners[place] for place in covered if place in owners}:
                leads[rival] = min(leads[rival], points[rival] - points[at])
    return {at: leads[at] for at in sorted(leads, key=spans.__getitem__)}


class Chosen(NamedTuple):
    settings: LabelSettings
    candidate: Candidate
    confidence: float


def _chosen(settings: LabelSettings, found: list[Candidate]) -> Iterator[Chosen]:
    candidates = list(dict.fromkeys(found))  # Two shapes may give the same span.
    spans, points = [(each.start, each.end) for each in candidates], [each.points for each in candidates]
    for at, lead in best_spans(spans, points, settings.threshold).items():
        if (confidence := settings.calibration.confidence(points[at], lead)) >= settings.min_confidence:
            yield Chosen(settings, candidates[at], confidence)


def choose(found: Sequence[tuple[LabelSettings, list[Candidate]]], exclusive: bool) -> list[Chosen]:
    """A note's values, in order. If labels are `exclusive`, the surer of two that overlap is kept."""
    chosen = [each for settings, candidates in found for each in _chosen(settings, candidates)]
    if len(found) == 1:
        return chosen
    chosen.sort(key=lambda each: (each.candidate.start, each.candidate.end, each.settings.label))
    if not exclusive:
        return chosen
    spans = [(each.candidate.start, each.candidate.end) for each in chosen]
    return [chosen[at] for at in best_spans(spans, [round(each.confidence * 1e4) for each in chosen])]
