"""Refuses patterns that would make either runtime slow, however short they are to write.

The batch matcher grows with a pattern's size once its repeats and terms are spelt out. A regex takes as many
steps as there are ways to begin matching, and options multiply those only where one token fits several.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache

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


def check_cost(pattern: Pattern) -> None:
    _check_size(pattern)
    if reach(pattern) > MOST_TOKENS:
        raise InputError(f"it is too long. Keep a pattern within {MOST_TOKENS} words.")
    _most(_steps(pattern, Counter(_ANY)))


def _check_size(pattern: Pattern) -> None:
    """Count without recursion, and stop at the limit: terms can nest deeply, and double at each level."""
    nodes = places = 0
    waiting = [(pattern, 0, 1)]
    while waiting:
        node, depth, times = waiting.pop()
        children: Iterable[Pattern] = ()
        match node:
            case Phrase(children):
                places += times * len(node.parts)
            case Choice(children):
                pass
            case Gap(most, children):
                places += times * most
            case Term(_, inner):
                children = [inner]
            case Repeat(part, _, most):
                children, places, times = [part], places + times * most, times * most
        waiting += [(child, depth + 1, times) for child in children]
        nodes += times
        if depth > MOST_DEPTH or nodes + len(waiting) > MOST_NODES or places > MOST_PLACES:
            raise InputError("it is too large with its terms and repeats spelt out. Make it several rules.")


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
    # The regex tests all single tokens at once and never comes back to them, so they count as one.
    options, onward = options_of(pattern), 1 + _most(then)
    tokens = {token for option in options if isinstance(option, Leaf) for token in _tokens(option)}
    if kinds := tokens.intersection(_ANY):
        tokens = kinds | {token for token in tokens if _kind(token) not in kinds}
    steps = Counter(dict.fromkeys(tokens, onward))
    spelt: Counter[tuple[str, ...]] = Counter()
    for option in options:
        if isinstance(option, Phrase) and {type(part) for part in option.parts} == {Word}:
            spelt[tuple(token for part in option.parts for token in _tokens(part))] += 1
        elif not isinstance(option, Leaf):
            steps.update(_steps(option, then))
    # Of plain phrases, those that fit one text are the beginnings of the longest.
    longest: _Steps = Counter()
    for words in spelt:
        fitting = sum(spelt.get(words[:length], 0) for length in range(1, len(words) + 1))
        longest[words[0]] = max(longest[words[0]], fitting * (onward + len(words)))
    steps.update(longest)
    return steps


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


@cache
def _kind(token: str) -> str:
    return _ANY_NUMBER if token[0].isdecimal() else _ANY_WORD if token[0].isalnum() else _ANY_SIGN
