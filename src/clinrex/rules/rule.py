"""A rule: patterns in their places, with points and training counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from clinrex.rules.pattern import Pattern, choice

WordPlace = Literal["preceded by", "starts with", "contains", "ends with", "is", "followed by", "mentions"]
"""Where in the text a pattern must match. `mentions` is anywhere that a classifier reads."""
FactPlace = Literal[
    "not named",
    "named",
    "name has",
    "sized",
    "it is not",
    "it is",
    "in section",
    "unit not of",
    "unit of",
    "not part of",
]
"""What the reader must say of a value, or of a classifier's hit. `reader/facts.py` has their meanings."""
Place = WordPlace | FactPlace
PLACES: tuple[Place, ...] = (*get_args(WordPlace), *get_args(FactPlace))
EXCEPTIONS: tuple[Place, ...] = ("it is not", "not part of")
"""The places that only say which of its hits a classifier's rule passes over."""

VETO = -10_000
"""Points that no other rules can make up for."""
NEVER = -100
"""The points of a default that no label speaks against. Only a rule of the user's outweighs it."""


class Condition(NamedTuple):
    place: Place
    pattern: Pattern


@dataclass(frozen=True, slots=True)
class Rule:
    """When all its conditions hold, it gives its points to its label, once.

    `id` is unique in a model. In training it fired on `positives` values or notes of that label, and on
    `negatives` others. `origin` tells retraining which rules to keep as the user left them. A
    `defined` rule comes from a variable's declaration: it is neither learned nor the user's own.
    """

    conditions: tuple[Condition, ...]
    label: str
    points: int
    positives: int = 0
    negatives: int = 0
    id: int = 0
    enabled: bool = True
    origin: Literal["learned", "defined", "edited", "added"] = "learned"

    @property
    def is_users(self) -> bool:
        """Whether the user wrote it or changed it."""
        return self.origin in ("edited", "added")

    @property
    def on_words(self) -> list[Condition]:
        return [each for each in self.conditions if each.place in get_args(WordPlace)]

    @property
    def on_facts(self) -> list[Condition]:
        return [each for each in self.conditions if each.place in get_args(FactPlace)]


def by_hit(conditions: Iterable[Condition]) -> list[tuple[Condition, ...]]:
    """A classifier's conditions: each `mentions`, with the facts that follow it and hold of the same hit."""
    hits: list[tuple[Condition, ...]] = []
    for each in conditions:
        hits.append((each,) if each.place == "mentions" or not hits else (*hits.pop(), each))
    return hits


class Shape(NamedTuple):
    """A span that matches is a candidate. If there are `needs`, one of those rules must fire on it too."""

    pattern: Pattern
    needs: tuple[int, ...] = ()


def shapes_of(learned: Pattern | None, rules: Iterable[Rule]) -> list[Shape]:
    """The shapes of a label's candidates: any learned one, then what the user's rules say a value `is`."""
    own = {
        rule.id: pattern
        for rule in rules
        if rule.origin == "added" and rule.enabled and rule.points > 0
        for place, pattern in rule.conditions
        if place == "is"
    }
    shapes = [] if learned is None else [Shape(learned)]
    return [*shapes, Shape(choice(list(own.values())), tuple(own))] if own else shapes


def numbered_apart(rules: Iterable[tuple[tuple[Condition, ...], int]]) -> tuple[Rule, ...]:
    """Built-in rules, from their conditions and points. Results do not cite their ids, which are negative."""
    return tuple(Rule(conditions, "", points, id=-at) for at, (conditions, points) in enumerate(rules, 1))
