"""Suggests keywords: a few words that stand by the labelled values, or that tell the classes apart."""

import math
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT, groups_of
from clinrex.learning.stems import ROOT_LETTERS, common_start
from clinrex.rules.terms import TERMS
from clinrex.text.records import Example
from clinrex.text.tokens import Token, fold, tokenise

_MOST = 8
_NEAR = 6
"""How many tokens either side of a value count as beside it."""
_LEAST_GAIN = 0.02
"""The share of the labels that one more keyword must reach."""
_LEAST_WEIGHT = 0.2
_UNIT_WEIGHT = 0.6
"""A name is the better keyword: outside the labelled windows, many tests share a unit."""
# Units and time words stay: for an age, "years" is the best keyword that there is.
# So do the verbs among the cues, and the words of a cue's phrase, such as "risk" in "risk of".
_SAY_NOTHING = frozenset(
    word
    for name, entries in TERMS.items()
    if name not in ("unit", "time unit", "grade", "present", "stopping")
    for word in re.findall(
        r"\w+", fold(" ".join(each for each in entries if " " not in each or name == "comparator"))
    )
)


class _Evidence(NamedTuple):
    """For each root: the values or notes that it reaches, and how much it has to do with them, up to 1."""

    reach: Mapping[str, set[tuple[int, int]]]
    weight: Mapping[str, float]
    total: int


def suggest(examples: Sequence[Example]) -> tuple[str, ...]:
    """Up to eight keywords, best first. Each is a word that several groups share, so none names a patient."""
    tokens = [tokenise(each.text) for each in examples]
    groups: defaultdict[str, set[int]] = defaultdict(set)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for each, group, own in zip(examples, groups_of(examples).tolist(), tokens, strict=True):
        for token in own:
            if len(token.text) > 1 and token.text.isalpha() and token.text not in _SAY_NOTHING:
                groups[token.text].add(group)
                spellings[token.text][each.text[token.start : token.end].lower()] += 1
    roots = {word: word[:ROOT_LETTERS] for word in groups if len(groups[word]) >= DEFAULT_MIN_SUPPORT}
    evidence = _by_values if any(each.spans for each in examples) else _by_classes
    return tuple(
        _keyword([word for word in roots if roots[word] == root], spellings)
        for root in _cover(evidence(examples, tokens, roots))
    )


def _by_values(
    examples: Sequence[Example], tokens: Sequence[list[Token]], roots: Mapping[str, str]
) -> _Evidence:
    reach: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
    seen: Counter[str] = Counter()
    beside: Counter[str] = Counter()
    for number, (each, own) in enumerate(zip(examples, tokens, strict=True)):
        seen.update(roots[token.text] for token in own if token.text in roots)
        near = set()
        for span in each.spans:
            first, stop = (
                bisect_left(own, edge, key=lambda token: token.start) for edge in (span.start, span.end)
            )
            for token in own[max(first - _NEAR, 0) : stop + _NEAR]:
                if token.text in roots:
                    near.add(token)
                    reach[roots[token.text]].add((number, span.start))
        beside.update(roots[token.text] for token in near)
    units = {roots[word] for word in map(fold, TERMS["unit"]) if word in roots}
    weight = {
        root: beside[root] / (seen[root] + 2) * (_UNIT_WEIGHT if root in units else 1) for root in reach
    }
    return _Evidence(reach, weight, sum(len(each.spans) for each in examples))


def _by_classes(
    examples: Sequence[Example], tokens: Sequence[list[Token]], roots: Mapping[str, str]
) -> _Evidence:
    classes = [each.label for each in examples]
    reach: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
    counts: defaultdict[str, Counter[object]] = defaultdict(Counter)
    for number, (own, name) in enumerate(zip(tokens, classes, strict=True)):
        for root in {roots[token.text] for token in own if token.text in roots}:
            counts[root][name] += 1
            reach[root].add((number, 0))
    everyone: Counter[object] = Counter(classes)
    before = _entropy(everyone)
    # The square root puts the share of entropy explained on the scale of a correlation.
    weight = {
        root: math.sqrt(max(0, 1 - (_entropy(counts[root]) + _entropy(everyone - counts[root])) / before))
        for root in (reach if before else ())
    }
    return _Evidence(reach, weight, len(classes))


def _entropy(counts: Counter[object]) -> float:
    total = counts.total()
    return sum(count * math.log(total / count) for count in counts.values())


def _cover(evidence: _Evidence) -> Iterator[str]:
    """Greedily, the roots that reach most of what the earlier ones left."""
    left = {root: evidence.reach[root] for root in sorted(evidence.weight)}
    for _ in range(min(_MOST, len(left))):
        root = max(left, key=lambda root: len(left[root]) * evidence.weight[root] ** 2)
        if len(left[root]) < max(2, _LEAST_GAIN * evidence.total) or evidence.weight[root] < _LEAST_WEIGHT:
            return
        yield root
        left = {other: reached - left[root] for other, reached in left.items()}


def _keyword(words: Sequence[str], spellings: Mapping[str, Counter[str]]) -> str:
    """The one word as the notes spell it, or the root that several share."""
    spelt = spellings[max(words, key=lambda word: spellings[word].total())].most_common(1)[0][0]
    if len(words) == 1:
        return spelt
    return (spelt if len(spelt) == len(fold(spelt)) else fold(spelt))[: len(common_start(words))] + "*"
