"""A rule: patterns in their places, with points and training counts."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from clinrex.rules.pattern import Pattern

Place = Literal["preceded by", "starts with", "contains", "ends with", "is", "followed by", "mentions"]
"""Where a pattern must match. `mentions` is anywhere that a classifier reads; the rest concern a value."""

VETO = -10_000
"""Points that no other rules can make up for."""


class Condition(NamedTuple):
    place: Place
    pattern: Pattern


@dataclass(frozen=True, slots=True)
class Rule:
    """When all its conditions hold, it gives its points to its label, once.

    `id` is unique in a model. In training it fired on `positives` values or notes of that label, and on
    `negatives` others. `origin` tells retraining which rules to keep as the user left them.
    """

    conditions: tuple[Condition, ...]
    label: str
    points: int
    positives: int = 0
    negatives: int = 0
    id: int = 0
    enabled: bool = True
    origin: Literal["learned", "edited", "added"] = "learned"
