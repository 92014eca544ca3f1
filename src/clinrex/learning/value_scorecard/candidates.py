"""Learns which spans could be values: an open language around each number, not a list of the shapes seen."""

import re
from functools import cache

import numpy as np

from clinrex.arrays import Array, ranges
from clinrex.learning.privacy import public_words, support
from clinrex.learning.training_set import ValueExamples
from clinrex.matching.dfa import Automaton
from clinrex.rules.pattern import NUMBER, WORD, Pattern, Repeat, Term, Word, choice, phrase
from clinrex.rules.terms import term

_FEW_VALUES = 100
"""With fewer values, number words and long values may be common though none was seen."""
_MOST_PER_SIDE = 14
_NUMERALS: tuple[Pattern, ...] = NUMBER, term("number word"), term("roman numeral")


def value_language(training: ValueExamples, label: str, first: Array, stop: Array) -> tuple[Pattern, Array]:
    """The pattern of a label's candidates, and which tokens are cores.

    A candidate is a core (as a rule, a number) with, on either side, any run of the tokens that stand there
    in the labelled values or in the lexicon, and one word of any kind if the values have rare words.
    """
    ids, few = training.tokens.ids, len(first) < _FEW_VALUES
    inside, value = ranges(first, stop - first), np.repeat(np.arange(len(first)), stop - first)
    cores, is_core = _cores(training, inside, value)
    head = np.full(len(first), len(ids))
    np.minimum.at(head, value[is_core[inside]], inside[is_core[inside]])
    found = head < len(ids)
    lead, tail = inside[found[value] & (inside < head[value])], inside[inside > head[value]]

    def named(part: str, options: list[Pattern]) -> Pattern:
        tidy = " ".join(re.sub("[{},]", " ", f"{label} {part}").split())
        return options[0] if len(options) == 1 else Term(tidy, choice(options))

    def words(positions: Array) -> list[Pattern]:
        often = np.bincount(ids[positions], minlength=len(training.allowed)) > len(first) // 1000
        seen = [training.word(each) for each in np.flatnonzero(often & training.allowed).tolist()]
        return [*sorted((word for word in seen if not word.text[0].isdecimal()), key=lambda word: word.text)]

    def longest(lengths: Array, least: int) -> int:
        usual = np.quantile(lengths[found], 0.99, method="higher") if found.any() else 0
        return int(np.clip(usual + 1, least, _MOST_PER_SIDE))

    core, units = named("core", cores), [*map(term, ["unit", "time unit", "frequency", "month"])]
    opening = named("opening", [term("between"), term("month"), *map(Word, "+-"), *words(lead)])
    linking: list[Pattern] = [
        *map(term, ["number word", "to", "and or", "small word"]),
        *map(Word, "/±:,x×^³⁹<>≤≥="),
    ]
    middle = named("middle", [core, *units, *linking, *words(tail)])
    closing = named("closing", [core, *units, *words(stop[found & (stop - 1 > head)] - 1)])
    ending = closing
    if WORD not in cores and (few or _has_rare_words(training, tail)):
        ending = choice([closing, phrase([WORD, Repeat(phrase([Repeat(middle, 0, 2), closing]), 0, 1)])])
    parts = [
        Repeat(opening, 0, longest(head - first, 1)),
        Repeat(term("comparator"), 0, 1),
        core,
        Repeat(phrase([Repeat(middle, 0, longest(stop - head - 1, 8 if few else 1)), ending]), 0, 1),
        Repeat(term("or more or less"), 0, 1),
    ]
    return phrase(parts), is_core


def _has_rare_words(training: ValueExamples, positions: Array) -> bool:
    """Whether a word outside the lexicon stands here in just one group: the sign that more are to come."""
    words = training.tokens.vocabulary.words
    groups = support(training.tokens.ids[positions], training.group_at[positions], len(words))
    rare = np.flatnonzero((groups == 1) | ((groups > 0) & ~training.allowed))
    return any(words[at].isalpha() and words[at] not in public_words() for at in rare)


def _cores(training: ValueExamples, inside: Array, value: Array) -> tuple[list[Pattern], Array]:
    """Few kinds of token, of which nearly every value has one. `inside` are the tokens of each `value`."""
    ids, count = training.tokens.ids, value[-1] + 1
    options: list[Pattern] = []
    is_core, bare = np.zeros(len(ids), bool), np.ones(count, bool)

    def add(option: Pattern, positions: Array) -> None:
        options.append(option)
        is_core[positions] = True
        bare[value[is_core[inside]]] = False

    kinds, positions, _ = _numerals().matches(training.tokens)
    for at, option in enumerate(_NUMERALS):
        needed = bare[value[np.isin(inside, positions[kinds == at])]].any()
        if needed or (option == term("number word") and options and count < _FEW_VALUES):
            add(option, positions[kinds == at])
    # Then the words that best tell the remaining values from the rest of the text, one at a time. Values
    # that share no word with others foretell new words, and if they are common, any word is a core.
    everywhere = np.bincount(ids, minlength=len(training.allowed))
    while bare.any():
        among = support(ids[inside[bare[value]]], value[bare[value]], len(everywhere))
        among *= training.allowed & (among >= np.maximum(0.05 * everywhere, 2 if count < _FEW_VALUES else 3))
        if not among.any():
            break
        best = int(np.argmax(among**2 / (everywhere + 1)))
        add(training.word(best), np.flatnonzero(ids == best))
    if bare.mean() > 0.1:
        add(WORD, np.flatnonzero(training.is_word[ids]))
    return options, is_core


@cache
def _numerals() -> Automaton:
    return Automaton(_NUMERALS)
