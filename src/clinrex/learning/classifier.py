"""The `Classifier`: checks labelled notes, trains a base model and a method, and assembles the model."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from clinrex.arrays import Array
from clinrex.data.inputs import as_column, as_examples, name_of
from clinrex.data.labels import label_key, spellings
from clinrex.data.tables.columnar import is_frame
from clinrex.errors import InputError
from clinrex.garbage import OBJECTS_IN_TRAINING, collected_seldom
from clinrex.learning.options import check_options
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT, groups_of, privacy_of, support
from clinrex.learning.training_set import ClassExamples, TrainedBase
from clinrex.matching.parts import parts
from clinrex.matching.windows import documents_of, in_windows
from clinrex.models.classifier import ClassifierModel
from clinrex.models.model import as_notes
from clinrex.models.store import starting_from
from clinrex.reader.vocabulary import Words
from clinrex.reader.word_files import words_with
from clinrex.text.keywords import DEFAULT_WINDOW, as_keywords
from clinrex.text.records import Decision, Example

if TYPE_CHECKING:
    from clinrex.display.explanation import Explanation

_BASE_MODULES = {
    "auto": "linear",
    "linear": "linear",
    "svm": "svm",
    "nb": "bayes",
    "rf": "forest",
    "bert": "bert",
}
"""Only the one in use is imported, as some take seconds."""
_METHOD_FOLDERS = {"scorecard": "class_scorecard", "fallback": "hybrid"}
ENOUGH_WITHOUT_KEYWORD = 10
"""So many training groups must lack a keyword before a note that lacks one gets a class."""
MOST_CLASSES = 100

log = logging.getLogger("clinrex")


class Classifier(ClassifierMixin, BaseEstimator):
    """Learns to put notes in classes. A scikit-learn estimator; after `fit`, the trained model is `model_`.

    `reader_words` is a TOML file of a site's own headings and cues. `start` is a model to start from, its
    file, or a name such as `"smoking"`. It is kept unless the labels do better on held-out notes.

    >>> texts = [f"{who} {did}" for who in ("He", "She", "Pt", "Ann") for did in ("smokes", "never smoked")]
    >>> classifier = Classifier().fit(texts, ["smoker", "never"] * 4)
    >>> classifier.classify("Bob never smoked").label
    'never'
    """

    def __init__(
        self,
        keywords: str | Sequence[str] | None = None,
        method: Literal["scorecard", "fallback"] = "scorecard",
        base: str | BaseEstimator | None = "auto",
        window: int = DEFAULT_WINDOW,
        min_support: int = DEFAULT_MIN_SUPPORT,
        max_rules: int | None = None,
        min_confidence: float = 0.0,
        encoder: str | None = None,
        reader_words: str | os.PathLike[str] | Words | None = None,
        start: ClassifierModel | str | os.PathLike[str] | None = None,
        monte_carlo: bool = False,
    ) -> None:
        self.keywords = keywords
        self.method = method
        self.base = base
        self.window = window
        self.min_support = min_support
        self.max_rules = max_rules
        self.min_confidence = min_confidence
        self.encoder = encoder
        self.reader_words = reader_words
        self.start = start
        self.monte_carlo = monte_carlo

    @collected_seldom(OBJECTS_IN_TRAINING)
    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from texts, their classes and their patients, or from `Example`s, which hold all three."""
        check_options("classifier", self.get_params(deep=False))
        examples, labels = _labelled(X, y, groups)
        start = starting_from(self.start, ClassifierModel)
        keywords = as_keywords(self.keywords) or (start.keywords if start else ())
        classes, numbers = _numbered(labels)
        if card := _fitting(start, classes) if start and self.method == "scorecard" else None:
            positions = [list(map(_key, card.classes)).index(_key(each)) for each in classes]
            classes, numbers = np.array(card.classes), np.take(positions, numbers)
        names = tuple(str(name_of(each)) for each in classes)
        groups, read = groups_of(examples), _readable([each.text for each in examples], keywords)
        if len(set(numbers[read].tolist())) < 2:
            raise InputError(
                f"{read.sum()} of the {len(examples)} notes have {'a keyword' if keywords else 'any text'}, "
                f"and not two classes among them. Check the {'keywords' if keywords else 'text column'}."
            )
        kept = [examples[at] for at in np.flatnonzero(read)]
        more = {
            "classes": names,
            "labels": numbers[read],
            "card": card,
            "words": words_with(self.reader_words),
        }
        notes = ClassExamples.of(kept, keywords, self.window, self.min_support, **more)
        # Groups keep the order that they have among all the notes, read or not.
        notes = replace(notes, groups=np.unique(groups[read], return_inverse=True)[1])
        no_keyword = _shares(numbers[~read], groups[~read], len(names)) if keywords else None
        _warn_of_unread(notes, len(examples), no_keyword)
        _warn_of_rare_classes(notes, numbers, groups)
        no_keyword = no_keyword or (card.no_keyword if card else None)
        base = self._train_base(notes)
        learner = import_module(f"clinrex.learning.{_METHOD_FOLDERS[self.method]}.learner")
        learned = learner.learn(notes, base, self.max_rules)
        self.classes_ = classes
        self.model_ = ClassifierModel(
            method=self.method,
            rules=tuple(replace(rule, id=number) for number, rule in enumerate(learned.rules, 1)),
            keywords=keywords,
            window=int(self.window),
            privacy=privacy_of(examples, int(self.min_support)),
            settings={
                "base": "auto" if self.base == "auto" else base.base.name if base else "none",
                "encoder": self.encoder and str(self.encoder),
                "max_rules": self.max_rules and int(self.max_rules),
                "min_confidence": float(self.min_confidence),
                **({"monte_carlo": True} if self.monte_carlo else {}),
            },
            classes=names,
            reader_words=notes.words if self.method == "scorecard" else None,
            blend=learned.blend,
            base=base.base if base and learned.keeps_base else None,
            base_trial=learned.base_trial,
            needs_a_rule=learned.needs_a_rule,
            no_keyword=no_keyword,
            min_confidence=self.min_confidence,
        )
        return self

    def predict(self, X: Any) -> Array:
        """The likeliest class of each note, even where `classify` would not guess."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Array:
        """A row for each note, with the probability of each of the `classes_`."""
        return self._fitted().predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`. A label is right in any of its spellings."""
        predicted = self.predict(X).tolist()
        pairs = zip(predicted, as_column(y, "label", len(predicted)), strict=True)
        right = [ours == theirs or _key(ours) == _key(theirs) for ours, theirs in pairs]
        return float(np.average(right, weights=sample_weight))

    def classify(self, text: str) -> Decision:
        """The class of one note, with its confidence and the rules that fired."""
        return self._fitted().classify(text)

    def classify_many(self, texts: Iterable[str]) -> list[Decision]:
        """The same for each note: the fast path."""
        return self._fitted().classify_many(texts)

    def explain(self, text: str) -> "Explanation":
        """Why a note gets its class."""
        return self._fitted().explain(text)

    def save(self, path: str | os.PathLike[str]) -> None:
        self._fitted().save(path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _fitted(self) -> ClassifierModel:
        check_is_fitted(self)
        return self.model_

    def _train_base(self, notes: ClassExamples) -> TrainedBase | None:
        if self.base in (None, "none"):
            return None
        if not isinstance(self.base, str):
            return import_module("clinrex.learning.bases.custom").train(notes, self.base)
        train = import_module(f"clinrex.learning.bases.{_BASE_MODULES[self.base]}").train
        trained = train(notes, self.encoder, bool(self.monte_carlo)) if self.base == "bert" else train(notes)
        return trained._replace(on_trial=self.base == "auto")


def _fitting(start: ClassifierModel, classes: Array) -> ClassifierModel | None:
    if set(map(_key, classes)) <= set(map(_key, start.classes)):
        return start
    log.warning(
        f"the labels have classes that {start.name} lacks, so its rules go unused. To adapt them, "
        f"label with: {', '.join(start.classes)}."
    )
    return None


def _labelled(X: Any, y: Any, groups: Any) -> tuple[list[Example], list[Any]]:
    """The texts with their groups, and their labels in the caller's own types."""
    if y is None:
        X = as_examples(X) if is_frame(X) else list(X)
        if not all(isinstance(each, Example) for each in X):
            raise InputError("there are no labels. Call fit(texts, labels), or fit(examples).")
        y, groups = [each.label for each in X], [each.group for each in X] if groups is None else groups
    notes = [Example(each) if isinstance(each, str) else each for each in as_notes(X)]
    labels = as_column(y, "label", len(notes))
    groups = [None] * len(notes) if groups is None else as_column(groups, "group", len(notes))
    examples = [
        Example(
            each.text, group=name_of(groups[at]), place=f"example {at + 1}", note=each.note, above=each.above
        )
        for at, each in enumerate(notes)
    ]
    return examples, labels


def _key(label: object) -> str:
    return label_key(name_of(label) or "")


def _numbered(labels: list[Any]) -> tuple[Array, Array]:
    """The classes in order, and the position of each label among them."""
    if None in labels:
        raise InputError(f"note {labels.index(None) + 1} has no class. Label it, or leave it out.")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise InputError("some classes are text and some are not. Make them all text, or all numbers.")
    if labels and isinstance(labels[0], str):
        labels = list(map(spellings(labels).get, labels))
    classes, numbers = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        found = f"every note has the class {classes[0]}" if labels else "there are no labelled notes"
        raise InputError(f"{found}. A classifier needs examples of two classes or more.")
    if len(classes) > MOST_CLASSES or 20 < len(labels) < len(classes) * 1.25:
        raise InputError(
            f"{len(labels)} notes have {len(classes)} different classes. A classifier learns up to "
            f"{MOST_CLASSES}, from several notes each. Check the label column, or train an extractor."
        )
    return classes, numbers


def _readable(texts: list[str], keywords: tuple[str, ...]) -> Array:
    """Which texts have a keyword or, with no keywords, any word at all."""
    read = np.zeros(len(texts), bool)
    for part in parts(documents_of(texts), [keywords]):
        windows = in_windows(part.tokens, keywords, 0)
        read[np.take(part.positions, windows.text_of_window()[windows.window_sizes() > 0])] = True
    return read


def _shares(labels: Array, groups: Array, classes: int) -> tuple[float, ...] | None:
    """Each class's share of the groups, if there are enough of them."""
    if len(np.unique(groups)) < ENOUGH_WITHOUT_KEYWORD:
        return None
    counts = support(labels, groups, classes)
    return tuple((counts / counts.sum()).round(4).tolist())


def _warn_of_unread(notes: ClassExamples, given: int, no_keyword: tuple[float, ...] | None) -> None:
    if (unread := given - len(notes.labels)) and no_keyword is None:
        lack, advice = ("keyword", " Add a keyword.") if notes.keywords else ("text", "")
        log.warning(
            f"{unread} of the {given} notes have no {lack}, so nothing was learned from them.{advice}"
        )
    elif no_keyword and notes.keywords and (lost := 1 - max(no_keyword)):
        log.warning(
            f"{unread} of the {given} notes have no keyword, and {lost:.1%} of those are not of their usual "
            f"class, {notes.classes[np.argmax(no_keyword)]}. Add a keyword; `clinrex check` lists them."
        )


def _warn_of_rare_classes(notes: ClassExamples, numbers: Array, groups: Array) -> None:
    """Counted over all the notes, read or not: the file names every class."""
    counts = support(numbers, groups, len(notes.classes))
    for at in np.flatnonzero(counts < max(notes.min_support, 2)) if notes.card is None else ():
        log.warning(
            f"class {notes.classes[at]} has notes from only {counts[at]} patient(s) or distinct text(s), too "
            "few to learn it well, and the model file will hold its name. Label more of them, and check that "
            "the name identifies no one."
        )
