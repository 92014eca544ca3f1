"""The ways in which a condition can see a token: as itself, its root, its kind, its class or its size."""

from functools import cache
from itertools import chain, pairwise

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.privacy import support
from clinrex.learning.stems import ROOT_LETTERS, by_stem, common_start
from clinrex.learning.training_set import TrainingSet
from clinrex.reader.word_files import built_in_words
from clinrex.rules import pattern as p
from clinrex.rules.terms import term
from clinrex.text import lexicon
from clinrex.text.numbers import token_size
from clinrex.text.tokens import fold

_CLASSES = (
    "unit",
    "time unit",
    "month",
    "number word",
    "roman numeral",
    "comparator",
    "frequency",
    "grade",
    "negation",
    "intention",
    "reference",
)
_UNIT_CLASSES = _CLASSES.index("unit") + 1, _CLASSES.index("time unit") + 1
_CUTS = (1, 2, 5, 10, 20, 50, 100, 200, 1000, 1900, 2100, 10000)
"""Round numbers, and the years. They do not depend on the data, so they tell nothing about it."""
_ENDING = 3
_CUES = ("negated", "hypothetical", "past", "uncertain", "other_person")
_CUE_LISTS = ("before", "words", "short", "numbers", "people")
_SMALL_WORDS = frozenset(map(fold, (*lexicon.LINKS, *lexicon.CONJUNCTIONS, "a", "to")))


class TokenViews:
    """Tests of one token are numbered. Each view gives a test for each position, or 0 for none."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        words, ids = training.tokens.vocabulary.words, training.tokens.ids
        self._patterns: list[p.Pattern] = []
        self._roles: dict[int, str | None] = {}
        is_number, is_word = training.is_number, training.is_word
        own = np.arange(len(words)) * training.allowed
        number, self.any_word = self._add([p.NUMBER, p.WORD]).tolist()
        whole, decimal = self._add([p.WHOLE_NUMBER, p.DECIMAL])
        kind = np.select([is_number, is_word], [number, self.any_word], own)
        word = np.where(is_number | (own == 0), kind, own)
        class_of = _classes()
        classes = np.append(0, self._add([*map(term, _CLASSES)]))[[class_of.get(each, 0) for each in words]]
        roots = self._families(is_word, ROOT_LETTERS, 1, least_words=2)
        numbers = [words[at] for at in np.flatnonzero(is_number)]
        forms, sizes = np.zeros((2, len(words)), np.intp)
        forms[is_number] = [whole if each.isdecimal() else decimal for each in numbers]
        bands = self._add([p.Range(*band) for band in pairwise([None, *_CUTS, None])])
        values = np.array(list(map(token_size, numbers)), float)
        sizes[is_number] = bands[np.searchsorted(_CUTS, values, "right")] * ~np.isnan(values)

        self.is_number = is_number[ids]
        self.is_stop = np.array([word in lexicon.STOPS for word in words])[ids]
        self.word = word[ids]
        """The word or sign itself; else any number or any word."""
        self.stem = np.where(roots > 0, roots, own * ~is_number)[ids]
        tells = np.array([len(each) > 1 and each not in _SMALL_WORDS for each in words])
        self.telling = self.stem * (is_word & tells)[ids]
        """The stem of a word that means something at a distance."""
        self.ending = self._families(is_word, _ENDING, -1, least_words=4)[ids]
        self.lexical = classes[ids]
        self.distant = np.where(is_number, number, classes * [len(each) > 1 for each in words])[ids]
        """Any number, or a word's class. Away from a value, a lone letter is seldom a unit or a numeral."""
        self.shape = np.where(classes > 0, classes, kind)[ids]
        """The lexicon's class; else any number, any word, or the sign itself."""
        self.mixed = np.where(classes > 0, classes, word)[ids]
        self.form = forms[ids]
        self.size = sizes[ids]
        self.spacing = self._add([p.NO_SPACE, p.SPACE, p.LINE_BREAK])[training.tokens.spacing]

    @property
    def count(self) -> int:
        return len(self._training.allowed) + len(self._patterns)

    def pattern(self, test: int) -> p.Pattern:
        words = len(self._training.allowed)
        return self._training.word(test) if test < words else self._patterns[test - words]

    def role(self, test: int) -> str | None:
        """What kind of word a test is for, if it is for a word, a family of words or a sign."""
        if test not in self._roles:
            self._roles[test] = _role_of(self.pattern(test))
        return self._roles[test]

    def _add(self, patterns: list[p.Pattern]) -> Array:
        self._patterns += patterns
        return np.arange(self.count - len(patterns), self.count)

    def _families(self, is_word: Array, letters: int, direction: int, least_words: int) -> Array:
        """A test for each word that shares its first letters (or, backwards, its last) with other words."""
        training = self._training
        words = [word[::direction] for word in training.tokens.vocabulary.words]
        long = {at: words[at] for at in np.flatnonzero(is_word).tolist() if len(words[at]) >= ROOT_LETTERS}
        members = by_stem(long, [letters])
        families = [[], *(each for each in members.values() if len(each) >= least_words)]
        which = np.zeros(len(words), np.intp)
        which[list(chain(*families))] = np.repeat(np.arange(len(families)), list(map(len, families)))
        shared = support(which[training.tokens.ids], training.group_at, len(families)) >= training.min_support
        shared[0] = False
        alike = [[words[at] for at in families[each]] for each in np.flatnonzero(shared)]
        roots = map(common_start, alike)
        tests = np.zeros(len(families), np.intp)
        tests[shared] = self._add([p.Family(f"{root}*"[::direction]) for root in roots])
        return tests[which]


def _role_of(pattern: p.Pattern) -> str | None:
    if not isinstance(pattern, p.Word | p.Family):
        return None
    word = fold(pattern.text)
    if word.startswith("*") and len(word) > 1:
        return "ending"
    if word in _SMALL_WORDS or not word[0].isalnum():
        return "small word" if word[0].isalnum() else "sign"
    return "unit" if _classes().get(word) in _UNIT_CLASSES else _cues().get(word, "word")


@cache
def _cues() -> dict[str, str]:
    """The kind of cue that each of the reader's cue words begins."""
    return {
        fold(phrase).split()[0]: name.partition(".")[0]
        for name, phrases in reversed(list(built_in_words().items()))
        if name.partition(".")[0] in _CUES and name.partition(".")[2] in _CUE_LISTS
        for phrase in phrases
    }


@cache
def _classes() -> dict[str, int]:
    """The first of the classes that each word is in, counted from 1."""
    return {
        fold(leaf.text): at
        for at, name in reversed(list(enumerate(_CLASSES, 1)))
        for leaf in p.single_tokens(term(name))
        if isinstance(leaf, p.Word)
    }
