"""A number's contexts: where it can stand, such as named `imc`, or just before `month*`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.index import (
    NO_GAP,
    Found,
    Parts,
    PatternIndex,
    at_tokens,
    either_part,
    split,
    together,
)
from clinrex.learning.privacy import support
from clinrex.reader.facts import is_named
from clinrex.rules.pattern import NUMBER, Gap, Range, Word, phrase
from clinrex.rules.regex import condition_regex
from clinrex.rules.rule import Condition
from clinrex.rules.terms import or_in_words, term
from clinrex.text.lexicon import NUMBER_WORDS
from clinrex.text.numbers import token_size
from clinrex.text.tokens import fold

LEAST_GROUPS = 4
LARGEST = 1e14
NAMED_COST = 0.2
"""Added to the cost of the name. A word at a distance adds more, as it may be the name of another number."""

_ANY_NUMBER = Range()
_STOP = term("stop")
_BESIDE = Gap(1)
_FIRST = Gap(8, (NUMBER, _STOP))
_NEAR = Gap(4, (NUMBER, _STOP))
_ANY = Gap(12, (_STOP,))
_OPENING = Gap(30, (NUMBER,))


class NumberContexts:
    """A row for each number in each context, in the order of `context`, with its `note` and its `value`.

    Contexts of one `shape` differ only in their words. `common` has the values that the privacy floor allows.
    """

    def __init__(self, index: PatternIndex) -> None:
        notes, ids = index.notes, index.notes.tokens.ids
        words = notes.tokens.vocabulary.words
        spelt = {fold(word): value for word, value in NUMBER_WORDS.items()}
        in_digits = notes.is_number
        values = np.array(
            [token_size(word) if word[:1].isdecimal() else spelt.get(word) for word in words], float
        )
        # A cut must be short enough to print, however long a number in the notes is.
        values[in_digits] = np.minimum(values[in_digits], LARGEST).round(9)
        has_size = values[ids] < inf
        digits, numbers = _numbers_at(in_digits[ids] & has_size), _numbers_at(has_size)
        plain = index.words.where(~in_digits[index.words.pattern])
        anchors = together(plain, index.any_keyword, index.keywords, index.roots)

        def then(left: Found, gap: Gap, right: Found) -> Found:
            return index.then(left, gap, right, LEAST_GROUPS)

        # A range has no sign, so numbers after a minus have contexts of their own.
        negative = then(index.matching([Word("-")], 1), NO_GAP, digits)
        with_one_word = [
            index.shared(_named(index, anchors, digits), LEAST_GROUPS),
            then(anchors, _FIRST, negative),
            then(anchors, _FIRST, digits),
            then(anchors, _ANY, digits),
            then(anchors, _BESIDE, digits),
            then(numbers, _BESIDE, anchors),
            then(digits, _NEAR, anchors),
            then(then(index.line_breaks, _OPENING, numbers), _BESIDE, anchors),
        ]
        others = [
            digits,
            negative,
            then(index.line_breaks, _OPENING, digits),
            then(then(anchors, _NEAR, numbers), _BESIDE, anchors),
        ]
        shapes = [*with_one_word, *others]
        found = together(*shapes)
        found = found.where(np.lexsort((values[ids[found.marks]], found.pattern)))
        self.cost, self._parts = found.cost, found.parts
        self.shape = np.repeat(np.arange(len(shapes)), [len(shape.cost) for shape in shapes])
        self.context, self.note = found.pattern, notes.example_at[found.marks]
        self.value = values[ids[found.marks]]
        self.has_one_word = self.shape < len(with_one_word)
        self._in_words = ~in_digits[ids[found.marks]]
        distinct, which = np.unique(values[ids[digits.first]], return_inverse=True)
        self.common = distinct[
            support(which, notes.group_at[digits.first], len(distinct)) >= notes.min_support
        ]

    def rows(self, contexts: Sequence[int]) -> Array:
        return np.concatenate(
            [np.arange(*self.context.searchsorted([context, context + 1])) for context in contexts]
        )

    def parts(self, contexts: Sequence[int], span: Range) -> Parts:
        """The pattern for a number of this size in any of these contexts."""
        number = or_in_words(span) if self._in_words[self.rows(contexts)].any() else span
        options = zip(*map(self._parts, contexts), strict=True)
        return tuple(number if each[0] == _ANY_NUMBER else either_part(each) for each in options)


def _numbers_at(wanted: Array) -> Found:
    at = np.flatnonzero(wanted)
    return replace(at_tokens(lambda _: (_ANY_NUMBER,), np.ones(1), 0 * at, at), marks=at)


def _named(index: PatternIndex, anchors: Found, digits: Found) -> Found:
    """Each number in digits, under each of the `anchors` that the reader takes for its name."""
    notes = index.notes

    def named(anchor: int) -> Condition:
        return Condition("named", phrase(split(anchors.parts(anchor))[0]))

    regex = cache(lambda anchor: condition_regex(named(anchor)))
    rows = []
    numbers = notes.numbers
    for at in np.flatnonzero(np.isin(numbers.first, digits.first)).tolist():
        if (mention := numbers.mentions[at]).named_at:
            rows.append((at, numbers.examples[at], *mention.named_at))
    ats, *spans = np.array(rows, np.intp).reshape(-1, 4).T
    in_names = (anchors.first.searchsorted(edge).tolist() for edge in notes.tokens.runs(*spans))
    pairs = [
        (anchor, numbers.first[at])
        for at, low, high in zip(ats.tolist(), *in_names, strict=True)
        for anchor in dict.fromkeys(anchors.pattern[low:high].tolist())
        if is_named(regex(anchor), numbers.mentions[at].name, notes.words)
    ]
    pattern, first = np.array(pairs, np.intp).reshape(-1, 2).T
    found = at_tokens(lambda at: (_ANY_NUMBER, named(at)), anchors.cost + NAMED_COST, pattern, first)
    return replace(found, marks=first)
