"""Refuses patterns that would make either runtime slow, however short they are to write.

The batch matcher grows with a pattern's size once its repeats and terms are spelt out. A regex takes as many
steps as there are ways to begin matching, and options multiply those only where one token fits several.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import gt
from typing import NamedTuple

from clinrex.errors import InputError
from clinrex.rules.pattern import (
    ANYTHING,
    Choice,
    Gap,
    Kind,
    Leaf,
    Pattern,
    Phrase,
    Range,
    Repeat,
    Spacing,
    Term,
    Word,
    children_of,
    options_of,
    reach,
)
from clinrex.text.tokens import fold

MOST_TOKENS = 100
MOST_DEPTH = 60
MOST_NODES = 100_000
MOST_PLACES = 10_000
MOST_STEPS = 50_000

_Steps = Counter[str]
"""The most steps that a regex can take from some point, by the next token: a word, or any of a kind."""

_ANY_NUMBER, _ANY_WORD, _ANY_SIGN = _ANY = "any number", "any word", "any sign"


class _Size(NamedTuple):
    """A pattern with its terms and repeats spelt out. `places` counts the parts that follow one another."""

    nodes: int = 1
    places: int = 0
    depth: int = 0


def check_cost(pattern: Pattern) -> None:
    """Any terms in the pattern have passed this check themselves."""
    if any(map(gt, _size(pattern), (MOST_NODES, MOST_PLACES, MOST_DEPTH))):
        raise InputError("it is too large with its terms and repeats spelt out. Make it several rules.")
    if reach(pattern) > MOST_TOKENS:
        raise InputError(f"it is too long. Keep a pattern within {MOST_TOKENS} words.")
    _most(_steps(pattern, Counter(_ANY)))


@lru_cache(maxsize=4096)
def _size(pattern: Pattern) -> _Size:
    match pattern:
        case Phrase(parts):
            own, times = len(parts), 1
        case Choice() | Term():
            own, times = 0, 1
        case Gap(most):
            own, times = most, 1
        case Repeat(_, _, most):
            own, times = most, most
        case _:
            return _Size()
    nodes, places, depths = zip(_Size(0), *map(_size, children_of(pattern)), strict=True)
    return _Size(1 + times * sum(nodes), own + times * sum(places), 1 + max(depths))


def _steps(pattern: Pattern, then: _Steps) -> _Steps:
    """The steps from before a pattern, given those from after it."""
    match pattern:
        case Spacing():
            return then
        case Phrase(parts):
            for part in reversed(parts):
                then = _steps(part, then)
            return then
        case Gap(most):
            return _steps(Repeat(ANYTHING, 0, most), then)
        case Repeat(part, least, most):
            steps = then
            for times in range(most):
                steps = _steps(part, steps) + then if times < most - least else _steps(part, steps)
            return steps
    plain, others = _options(pattern)
    onward = _most(then)
    steps = Counter({token: fitting * onward + length for token, (fitting, length) in plain.items()})
    for option in others:
        steps.update(_steps(option, then))
    return steps


@lru_cache(maxsize=4096)
def _options(pattern: Pattern) -> tuple[dict[str, tuple[int, int]], list[Pattern]]:
    """By first token, how many single tokens and plain phrases can fit one text, and the longest's length.

    With them come the options that are neither.
    """
    tokens: set[str] = set()
    spelt: Counter[tuple[str, ...]] = Counter()
    others: list[Pattern] = []
    for option in options_of(pattern):
        if isinstance(option, Leaf):
            tokens.update(_tokens(option))
        elif isinstance(option, Phrase) and {type(part) for part in option.parts} == {Word}:
            spelt[tuple(token for part in option.parts for token in _tokens(part))] += 1
        else:
            others.append(option)
    # The regex tests all single tokens at once and never comes back to them, so they count as one.
    spelt.update((token,) for token in tokens if token in _ANY or _kind(token) not in tokens)
    plain: dict[str, tuple[int, int]] = {}
    for words in spelt:
        fitting = sum(spelt.get(words[:length], 0) for length in range(1, len(words) + 1))
        plain[words[0]] = max(plain.get(words[0], (0, 0)), (fitting, len(words)))
    return plain, others


def _most(steps: _Steps) -> int:
    kinds = {kind: steps[kind] for kind in _ANY}
    words = [count + kinds[_kind(token)] for token, count in steps.items() if token not in kinds]
    most = max(*kinds.values(), *words)
    if most > MOST_STEPS:
        raise InputError(
            "its gaps, repeats and options can match a text in too many ways to be quick. "
            "Use fewer or shorter gaps, and options that do not overlap."
        )
    return most


def _tokens(leaf: Pattern) -> Iterable[str]:
    match leaf:
        case Word(text):
            return [fold(text)]
        case Kind("anything"):
            return _ANY
        case Kind("sign"):
            return [_ANY_SIGN]
        case Kind("number" | "whole number" | "decimal") | Range():
            return [_ANY_NUMBER]
    return [_ANY_WORD]


@lru_cache(maxsize=4096)
def _kind(token: str) -> str:
    return _ANY_NUMBER if token[0].isdecimal() else _ANY_WORD if token[0].isalnum() else _ANY_SIGN
