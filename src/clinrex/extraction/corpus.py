"""Labelled examples as the extraction methods see them: windows of tokens, and values as runs of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrex.learning.privacy import allowed_words, number_groups
from clinrex.rules.batch import in_windows
from clinrex.rules.pattern import Pattern, Word
from clinrex.rules.rule import Rule
from clinrex.rules.scan import Array, Tokens, Vocabulary, scan
from clinrex.text.records import Example
from clinrex.text.tokens import fold


@dataclass(frozen=True)
class Corpus:
    """The training windows, tokenised once. `groups` has a number for each example."""

    examples: Sequence[Example]
    keywords: tuple[str, ...]
    min_support: int
    tokens: Tokens
    groups: Array

    @classmethod
    def of(
        cls, examples: Sequence[Example], keywords: tuple[str, ...], window: int, min_support: int
    ) -> "Corpus":
        texts = [example.text for example in examples]
        tokens = in_windows(scan(texts, Vocabulary()), keywords, window)
        return cls(
            examples, keywords, min_support, tokens, number_groups(texts, [each.group for each in examples])
        )

    @cached_property
    def example_at(self) -> Array:
        """The example that each token is in."""
        return np.concatenate(([0], np.repeat(self.tokens.piece_texts(), np.diff(self.tokens.borders))))

    @cached_property
    def group_at(self) -> Array:
        return self.groups[self.example_at]

    @cached_property
    def allowed(self) -> Array:
        """For each token id, whether the privacy floor lets it into a model."""
        return allowed_words(self.tokens, self.groups, self.keywords, self.min_support)

    def values(self, label: str) -> tuple[Array, Array]:
        """Each labelled value's first token and the token after its last, in order and without repeats.

        A span that cuts a token is widened to it. One that is not wholly inside a window is left out.
        """
        spans = [
            (at, span.start, span.end)
            for at, example in enumerate(self.examples)
            for span in example.spans
            if span.label == label
        ]
        first, stop, whole = self.runs(*np.array(spans, np.intp).reshape(-1, 3).T)
        first, stop = np.unique(np.stack((first[whole], stop[whole])), axis=1)
        return first, stop

    def runs(self, examples: Array, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        """The runs of tokens that spans stand on, and whether each is wholly inside a window."""
        tokens = self.tokens
        real = np.flatnonzero(tokens.ids)
        if not len(real):
            return starts, ends, np.zeros(len(starts), bool)
        starts, ends = (offsets + tokens.text_starts[examples] for offsets in (starts, ends))
        if tokens.kept is not None:
            starts, ends = tokens.kept.searchsorted(starts), tokens.kept.searchsorted(ends)
        first = real.take(tokens.ends[real].searchsorted(starts, side="right"), mode="clip")
        last = real.take(tokens.starts[real].searchsorted(ends) - 1, mode="clip")
        whole = (first <= last) & (tokens.borders.searchsorted(first) == tokens.borders.searchsorted(last))
        whole &= (tokens.starts[first] < ends) & (tokens.ends[last] > starts)
        for at in np.flatnonzero(whole & ((tokens.starts[first] > starts) | (tokens.ends[last] < ends))):
            folded = tokens.folded
            whole[at] = not (
                folded[starts[at] : tokens.starts[first[at]]] + folded[tokens.ends[last[at]] : ends[at]]
            ).strip()
        return first, last + 1, whole

    def word(self, token_id: int) -> Word:
        """A token as the notes first spelt it, in lower case."""
        at = self._first_seen[token_id : token_id + 1]
        (example,), (start,), (end,) = self.tokens.locate(at, at + 1)
        spelt, folded = self.examples[example].text[start:end].lower(), self.tokens.vocabulary.words[token_id]
        return Word(spelt if spelt.isalpha() and fold(spelt) == folded else folded)

    @cached_property
    def _first_seen(self) -> Array:
        seen = np.zeros(len(self.tokens.vocabulary.words), np.intp)
        ids, at = np.unique(self.tokens.ids, return_index=True)
        seen[ids] = at
        return seen


@dataclass(frozen=True)
class Learned:
    """What a method learns for one label. The rules are in the order to show them, and not yet numbered.

    `held_out` has a row for each value found in held-out folds: its points, its lead, and 1 if it was right.
    """

    candidates: Pattern
    rules: Sequence[Rule]
    threshold: int
    held_out: Array
    ceiling: int = 100
