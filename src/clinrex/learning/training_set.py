"""What a method learns from (windows of tokens, with their labels and groups), and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from clinrex.arrays import Array
from clinrex.data.inputs import places
from clinrex.errors import InputError
from clinrex.learning.folds import deal_folds
from clinrex.learning.privacy import allowed_words, groups_of
from clinrex.matching.tokens import Tokens, Vocabulary, scan
from clinrex.matching.windows import documents_of, in_windows, respelt
from clinrex.models.bases.base import Base, window_texts
from clinrex.models.classifier import BaseTrial, ClassifierModel
from clinrex.progress import progress
from clinrex.reader.mentions import Reader, reader_of
from clinrex.reader.roles import Mention
from clinrex.reader.vocabulary import Words
from clinrex.reader.word_files import built_in_words
from clinrex.rules.pattern import Pattern, Word
from clinrex.rules.rule import Rule
from clinrex.runtime.choose import Calibration
from clinrex.runtime.decide import Fallback, Sum
from clinrex.runtime.find import numbers_in
from clinrex.text.document import Document
from clinrex.text.records import Example
from clinrex.text.tokens import fold

MOST_TOKENS = 500_000
"""In the windows of one example: about 700 pages. Learners take one to five kilobytes for each."""
FOLDS = 5
ENOUGH_HELD_OUT = 3000
"""No further fold is held out once so many notes have been."""

Split = tuple[Array, Array]
"""The positions of the notes to train on, and of those to hold out."""


class ReadNumbers(NamedTuple):
    """The numbers of the training windows, in order. Each has its example, its window's offsets, and its run
    of tokens.
    """

    mentions: list[Mention]
    examples: Array
    windows: Array
    first: Array
    stop: Array


@dataclass(frozen=True)
class TrainingSet:
    """The training windows, tokenised once. `groups` has a number for each example."""

    joins_numbers: ClassVar[bool] = False

    examples: Sequence[Example]
    documents: Sequence[Document]
    keywords: tuple[str, ...]
    min_support: int
    tokens: Tokens
    groups: Array
    words: Words = field(default_factory=built_in_words, kw_only=True)

    @classmethod
    def of(
        cls,
        examples: Sequence[Example],
        keywords: tuple[str, ...],
        window: int,
        min_support: int,
        **more: Any,
    ) -> Self:
        """`more` has the reader's `words`, and the fields that a subclass adds."""
        documents = documents_of(examples)
        tokens = in_windows(scan([each.own_text for each in documents], Vocabulary()), keywords, window)
        tokens = respelt(tokens, documents, cls.joins_numbers)
        return cls(examples, documents, keywords, min_support, tokens, groups_of(examples), **more)

    def __post_init__(self) -> None:
        sizes = np.bincount(self.tokens.text_of_window(), self.tokens.window_sizes())
        if sizes.max(initial=0) > MOST_TOKENS:
            raise InputError(
                f"{places([self.examples[int(sizes.argmax())]])}: has over {MOST_TOKENS:,} words, numbers "
                "and signs to learn from. Split it, or narrow --keywords."
            )

    @cached_property
    def example_at(self) -> Array:
        """The example that each token is in."""
        return self.tokens.text_of_token()

    @cached_property
    def group_at(self) -> Array:
        return self.groups[self.example_at]

    @cached_property
    def allowed(self) -> Array:
        """For each token id, whether the privacy floor lets it into a model."""
        return allowed_words(self.tokens, self.groups, self.keywords, self.min_support)

    @cached_property
    def is_number(self) -> Array:
        """For each token id, whether it is a number in digits."""
        return np.array([word[:1].isdecimal() for word in self.tokens.vocabulary.words])

    @cached_property
    def is_word(self) -> Array:
        return np.array([word[:1].isalnum() for word in self.tokens.vocabulary.words]) & ~self.is_number

    def reader(self, example: int) -> Reader:
        return reader_of(self.documents[example], self.words)

    @cached_property
    def numbers(self) -> ReadNumbers:
        found = [
            (mention, (at, start, end, mention.written.first, mention.written.last))
            for at, start, end in self.tokens.window_offsets()
            for mention in numbers_in(self.reader(at), start, end)
        ]
        table = np.array([row for _, row in found], np.intp).reshape(-1, 5)
        runs = self.tokens.runs(table[:, 0], table[:, 3], table[:, 4])
        return ReadNumbers([mention for mention, _ in found], table[:, 0], table[:, 1:3], *runs)

    def word(self, token_id: int) -> Word:
        """A token as the notes first spelt it, in lower case."""
        example, start, end = self._first_places[token_id].tolist()
        spelt = self.documents[example].text[start:end].lower()
        folded = self.tokens.vocabulary.words[token_id]
        return Word(spelt if spelt.isalpha() and fold(spelt) == folded else folded)

    @cached_property
    def _first_places(self) -> Array:
        """For each token id: the example that first has it, and its offsets there."""
        return np.column_stack(self.tokens.locate(self._first_seen, self._first_seen + 1))

    def spelling(self, folded: str) -> str:
        """A folded word with the accents that the notes gave it."""
        return self.word(self._ids[folded]).text if folded in self._ids else folded

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {self.tokens.vocabulary.words[at]: at for at in np.flatnonzero(self._first_seen).tolist()}

    @cached_property
    def _first_seen(self) -> Array:
        seen = np.zeros(len(self.tokens.vocabulary.words), np.intp)
        ids, at = np.unique(self.tokens.ids, return_index=True)
        seen[ids] = at
        return seen


@dataclass(frozen=True)
class ValueExamples(TrainingSet):
    """The training windows of an extractor."""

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
        """The runs of tokens that spans of the notes stand on, and whether each is wholly inside a window."""
        tokens = self.tokens
        real = np.flatnonzero(tokens.ids)
        if not len(real):
            return starts, ends, np.zeros(len(starts), bool)
        spans = zip(examples.tolist(), starts.tolist(), ends.tolist(), strict=True)
        plain = np.array([self.documents[at].from_given(start, end) for at, start, end in spans], np.intp)
        starts, ends = plain.reshape(-1, 2).T + tokens.text_starts[examples]
        first = real.take(tokens.ends[real].searchsorted(starts, side="right"), mode="clip")
        last = real.take(tokens.starts[real].searchsorted(ends) - 1, mode="clip")
        whole = (first <= last) & (
            tokens.window_edges.searchsorted(first) == tokens.window_edges.searchsorted(last)
        )
        whole &= (tokens.starts[first] < ends) & (tokens.ends[last] > starts)
        for at in np.flatnonzero(whole & ((tokens.starts[first] > starts) | (tokens.ends[last] < ends))):
            folded = tokens.folded
            whole[at] = not (
                folded[starts[at] : tokens.starts[first[at]]] + folded[tokens.ends[last[at]] : ends[at]]
            ).strip()
        return first, last + 1, whole


@dataclass(frozen=True)
class LearnedExtractor:
    """What a method learns for one label. The rules are in the order to show them, and not yet numbered.

    `held_out` has a row for each value found in held-out folds: its points, its lead, and 1 if it was right.
    `expected` is the confidence that the method would give without them.
    """

    candidates: Pattern | None
    rules: Sequence[Rule]
    threshold: int
    held_out: Array
    expected: Calibration = Calibration()  # noqa: RUF009 - a named tuple cannot change
    extents: tuple[str, ...] = ()
    built_in: tuple[Rule, ...] = ()


@dataclass(frozen=True)
class ClassExamples(TrainingSet):
    """The training notes that have a window. `labels` are positions among the `classes`.

    A class can have no note here, if all of its notes lack a keyword. `card` is a model to start from.
    """

    joins_numbers = True

    classes: tuple[str, ...]
    labels: Array
    card: ClassifierModel | None = None

    @cached_property
    def texts(self) -> list[str]:
        """What is read of each note."""
        return window_texts([each.text for each in self.documents], self.tokens)

    @cached_property
    def folds(self) -> Array:
        """Each note's fold. Rules and base share them, so that both are judged on notes new to both."""
        return deal_folds(self.groups, FOLDS, self.labels)

    def splits(self, two_classes: bool = True) -> list[Split]:
        """As many folds as are needed to judge a fit: as a rule, those that leave two classes to learn."""
        every = [self.folds == number for number in np.unique(self.folds)]
        enough = np.cumsum([held.sum() for held in every]).searchsorted(ENOUGH_HELD_OUT) + 1
        splits = [(np.flatnonzero(~held), np.flatnonzero(held)) for held in every[:enough]]
        return [(rest, held) for rest, held in splits if len(set(self.labels[rest])) >= 1 + two_classes]

    def held_out(self, predict: Callable[[Array, Array], Array], two_classes: bool = True) -> Array:
        """The row of scores that `predict(*split)` gives each note that is held out. Other rows are NaN."""
        scores = np.full((len(self.labels), len(self.classes)), np.nan)
        for rest, held in progress(self.splits(two_classes), "Validating"):
            scores[held] = predict(rest, held)
        return scores


class TrainedBase(NamedTuple):
    """`held_out` has each note's probabilities from a fit that left out its fold, or NaN if none did.

    One that is `on_trial` is kept only if it helps the rules.
    """

    base: Base
    held_out: Array
    on_trial: bool = False


class LearnedClassifier(NamedTuple):
    """What a method learns. The rules are in the order to show them, and not yet numbered."""

    rules: Sequence[Rule]
    blend: Sum | Fallback
    needs_a_rule: bool = False
    base_trial: BaseTrial | None = None
    keeps_base: bool = True
