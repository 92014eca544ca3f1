"""The `Extractor`: checks labelled examples, runs a method for each label, and assembles the model."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal, Self

import numpy as np

from clinrex.errors import InputError
from clinrex.extraction.corpus import Corpus, Learned
from clinrex.learning.calibration import calibrate, confidence_for
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT, privacy_of
from clinrex.models.choosing import Card
from clinrex.models.extractor import ExtractorModel
from clinrex.text.keywords import DEFAULT_WINDOW, as_keywords
from clinrex.text.records import Example, Value
from clinrex.text.values import sizes_of


@dataclass(eq=False)
class Extractor:
    """Learns to find values in notes. After `fit`, the trained model is `model_`."""

    keywords: str | Sequence[str] | None = None
    method: Literal["scorecard", "redex"] = "scorecard"
    label: str | None = None
    window: int = DEFAULT_WINDOW
    min_support: int = DEFAULT_MIN_SUPPORT
    max_rules: int | None = None
    precision: float | None = None
    protected: str | Sequence[str] | None = None
    tiers: Literal[1, 2] = 2

    def fit(self, examples: Iterable[Example]) -> Self:
        examples = list(examples)
        labels = (
            [self.label] if self.label else sorted({span.label for each in examples for span in each.spans})
        )
        corpus = Corpus.of(examples, as_keywords(self.keywords), self.window, self.min_support)
        learned = {label: self._learn(corpus, label) for label in labels}
        rules = [rule for each in learned.values() for rule in each.rules]
        self.model_ = ExtractorModel(
            method=self.method,
            rules=tuple(replace(rule, id=number) for number, rule in enumerate(rules, 1)),
            keywords=corpus.keywords,
            window=self.window,
            privacy=privacy_of(
                [each.text for each in examples], [each.group for each in examples], self.min_support
            ),
            cards=tuple(self._card(corpus, label, learned[label]) for label in labels),
            candidates={label: learned[label].candidates for label in labels},
            exclusive=not any(
                one.label != other.label and one.start < other.end and other.start < one.end
                for each in examples
                for one, other in combinations(each.spans, 2)
            ),
        )
        return self

    def usable(self, examples: list[Example]) -> list[Example]:
        return [
            replace(each, spans=tuple(span for span in each.spans if self.label in (None, span.label)))
            for each in examples
        ]

    def extract(self, text: str) -> list[Value]:
        """The values in one note."""
        return self.model_.extract(text)

    def extract_many(self, texts: Iterable[str]) -> list[list[Value]]:
        """The values in each note: the fast path."""
        return self.model_.extract_many(texts)

    def save(self, path: str | os.PathLike[str]) -> None:
        self.model_.save(path)

    def _learn(self, corpus: Corpus, label: str) -> Learned:
        if self.method == "redex":
            from clinrex.extraction import redex

            return redex.learn(corpus, label, as_keywords(self.protected), self.tiers, self.max_rules)
        from clinrex.extraction.scorecard import learner

        return learner.learn(corpus, label, self.max_rules)

    def _card(self, corpus: Corpus, label: str, learned: Learned) -> Card:
        calibration = calibrate(learned.held_out, learned.threshold, learned.ceiling)
        least: float | None = 0.0
        if self.precision:
            confidences = np.array(
                [calibration.confidence(points, lead) for points, lead, _ in learned.held_out]
            )
            least = confidence_for(self.precision, confidences, learned.held_out[:, 2])
        if least is None:
            raise InputError(f"{label}: held-out folds never reach a precision of {self.precision}.")
        values = [
            each.text[span.start : span.end]
            for each in corpus.examples
            for span in each.spans
            if span.label == label
        ]
        return Card(label, learned.threshold, calibration, least, sizes_of(values))
