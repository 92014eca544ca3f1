"""The `Extractor`: checks labelled examples, runs a method for each label, and assembles the model."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from clinrex.data.inputs import as_examples
from clinrex.data.labels import label_key
from clinrex.errors import InputError
from clinrex.garbage import OBJECTS_IN_TRAINING, collected_seldom
from clinrex.learning.calibration import calibrate, confidence_for
from clinrex.learning.links.learner import with_links
from clinrex.learning.links.tasks import link_tasks
from clinrex.learning.options import check_options
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT, privacy_of
from clinrex.learning.training_set import LearnedExtractor, ValueExamples
from clinrex.learning.typed_ratios import with_halves_marked
from clinrex.learning.typed_values import located, with_spans
from clinrex.learning.value_labels import are_exclusive, asked_about, in_reach, with_label, without_overlaps
from clinrex.models.extractor import ExtractorModel
from clinrex.models.scaling import Limits, rescaled
from clinrex.models.store import starting_from
from clinrex.progress import progress
from clinrex.reader.vocabulary import Words
from clinrex.reader.word_files import words_with
from clinrex.runtime.choose import LabelSettings
from clinrex.text.keywords import DEFAULT_WINDOW, as_keywords
from clinrex.text.markup.plain import plain
from clinrex.text.records import Example, Span, Value
from clinrex.text.scales import Scale
from clinrex.text.typed_cells import values_typed
from clinrex.text.values import meaning, sizes_of

if TYPE_CHECKING:
    from clinrex.display.explanation import Explanation

_TYPED_LABEL = "value"

log = logging.getLogger("clinrex")


@dataclass(eq=False, repr=False)
class Extractor:
    """Learns readable rules that find values in notes.

    Args:
        keywords: Read only around these words or phrases; `smok*` is a root. With none, read whole notes.
        method: `scorecard` gives rules points for and against. `redex` is the method of Redd et al. (2016).
        label: Learn only this label, not all of them. For typed values, the name to give them.
        window: How many words to read on either side of a keyword.
        min_support: The privacy floor: how many groups must share a word for it to enter the model.
        max_rules: The most rules for each label.
        precision: Keep only values sure enough to reach this precision in held-out folds, such as 0.95.
        protected: For `redex`, words that are never trimmed from a pattern or replaced in it.
        tiers: For `redex`, 1 keeps only the patterns that had no false positive in training.
        reader_words: A TOML file of words to add to the reader's lists, such as a site's own headings.
        unit: The unit to give standard values in, such as `mg/dL`.
        range: The plausible values in that unit, as `(low, high)`. Others get no standard value.
        site_unit: The unit that the notes mean where they write none.
        start: A model or a variable's name. Its units carry over, and a variable's card is adapted.

    After `fit`, the trained model is `model_`.

    >>> import clinrex.demo
    >>> extractor = Extractor(keywords=["mets"], method="redex").fit(clinrex.demo.mets(200))
    >>> [(value.text, value.value) for value in extractor.extract("He achieved 7.5 METs.")]
    [('7.5', 7.5)]
    """

    keywords: str | Sequence[str] | None = None
    method: Literal["scorecard", "redex"] = "scorecard"
    label: str | None = None
    window: int = DEFAULT_WINDOW
    min_support: int = DEFAULT_MIN_SUPPORT
    max_rules: int | None = None
    precision: float | None = None
    protected: str | Sequence[str] | None = None
    tiers: Literal[1, 2] = 2
    reader_words: str | os.PathLike[str] | Words | None = None
    unit: str | None = None
    range: Limits | None = None
    site_unit: str | None = None
    start: ExtractorModel | str | os.PathLike[str] | None = None

    @collected_seldom(OBJECTS_IN_TRAINING)
    def fit(self, examples: Any) -> Self:
        """Learn from `Example`s, dicts or a frame, with `text` and either `spans` or a `typed` value.

        Their `links` teach what each value belongs to, such as a dose's drug.
        Give each a `group`, such as the patient: the privacy floor counts groups, and folds keep them whole.
        """
        vars(self).pop("model_", None)
        check_options("extractor", self.get_params())
        start = starting_from(self.start, ExtractorModel)
        keywords = as_keywords(self.keywords) or (start.keywords if start else ())
        window, floor = int(self.window), int(self.min_support)
        examples = with_label(as_examples(examples), self.label)
        if start and len(start.cards) > 1 and not self.label and any(each.typed for each in examples):
            examples = with_halves_marked(start, examples)
        typed = {self.label or _TYPED_LABEL for each in examples if each.typed}
        named = sorted({span.label for each in examples for span in each.spans} | typed)
        earlier = _counterparts(start, named)
        scales = {label: self._scale(earlier.get(label)) for label in named}
        for label in typed:
            examples = with_spans(examples, label, keywords, window, scales[label])
        examples = without_overlaps(examples)
        training = ValueExamples.of(examples, keywords, window, floor, words=words_with(self.reader_words))
        links = link_tasks(examples, bool(keywords))
        names = {task.owner for task in links if task.names}
        # Labels keep an earlier model's order, which is that of their columns in a study.
        labels = sorted(in_reach(training, names), key=[*earlier, *named].index)
        learned = {
            label: self._learn(asked_about(training, label, window), label, start, earlier.get(label))
            for label in progress(labels, "labels")
        }
        written = _written(examples)
        rules = [rule for each in learned.values() for rule in each.rules]
        uses_the_reader = self.method == "scorecard" or set(scales.values()) != {Scale()}
        model = ExtractorModel(
            method=self.method,
            rules=tuple(replace(rule, id=number) for number, rule in enumerate(rules, 1)),
            keywords=keywords,
            window=window,
            privacy=privacy_of(examples, floor),
            settings=self._settings(),
            cards=tuple(
                self._label_settings(label, each, written[label])._replace(scale=scales[label])
                for label, each in learned.items()
            ),
            candidates={label: each.candidates for label, each in learned.items() if each.candidates},
            built_in=max((each.built_in for each in learned.values()), key=len),
            reader_words=training.words if uses_the_reader else None,
            exclusive=are_exclusive(examples),
        )
        self.model_ = with_links(model, training, links)
        return self

    def usable(self, examples: Any) -> list[Example]:
        """The examples to train and score on: with this label's spans, and no typed value that is absent."""
        check_options("extractor", self.get_params())
        label = self.label or _TYPED_LABEL
        start = starting_from(self.start, ExtractorModel)
        scale = self._scale(_counterparts(start, [label]).get(label))
        return [each for each, _ in located(with_label(as_examples(examples), self.label), scale)]

    def extract(self, text: str) -> list[Value]:
        """The values in one note."""
        return self._trained().extract(text)

    def extract_many(self, texts: Iterable[str]) -> list[list[Value]]:
        """The values in each note. Much faster than `extract` in a loop, and with the same results."""
        return self._trained().extract_many(texts)

    def explain(self, text: str, about: str | Iterable[Span] = ()) -> "Explanation":
        """Why a note gets its values. `about` asks why a piece of it is not one."""
        return self._trained().explain(text, about)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, for `clinrex.load` and the commands."""
        self._trained().save(path)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options, as `sklearn.clone` asks. Inheriting this would cost a second to import."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        options = ((each.name, repr(getattr(self, each.name)), repr(each.default)) for each in fields(self))
        return f"Extractor({', '.join(f'{name}={its}' for name, its, usual in options if its != usual)})"

    def __str__(self) -> str:
        return str(self.model_) if hasattr(self, "model_") else repr(self)

    def _repr_html_(self) -> str | None:
        return self.model_._repr_html_() if hasattr(self, "model_") else None

    def _trained(self) -> ExtractorModel:
        if not hasattr(self, "model_"):
            raise InputError(
                "this Extractor is not trained yet. Call fit, or read a model with clinrex.load."
            )
        return self.model_

    def _settings(self) -> dict[str, Any]:
        """The options that were given and that the model has no other place for, as JSON would hold them."""
        settings = {
            "label": self.label,
            "max_rules": self.max_rules and int(self.max_rules),
            "precision": self.precision and float(self.precision),
            "protected": list(as_keywords(self.protected)),
            "tiers": 1 if self.tiers == 1 else None,
        }
        return {name: given for name, given in settings.items() if given}

    def _scale(self, earlier: LabelSettings | None) -> Scale:
        return rescaled(earlier.scale if earlier else Scale(), self.unit, self.range, self.site_unit)

    def _learn(
        self, training: ValueExamples, label: str, start: ExtractorModel | None, earlier: LabelSettings | None
    ) -> LearnedExtractor:
        if self.method == "redex":
            from clinrex.learning.redex.learner import learn

            learned = learn(training, label, as_keywords(self.protected), self.tiers, self.max_rules)
        else:
            from clinrex.learning.value_scorecard import learner
            from clinrex.learning.value_scorecard.declared import declared_card

            card = declared_card(start, earlier.label, training.keywords) if start and earlier else None
            learned = learner.learn(training, label, self.max_rules, card)
        if not any(rule.points > 0 for rule in learned.rules) and learned.threshold > 0:
            log.warning(
                f"{label}: no rule tells its values from the rest, so the model finds none. "
                "Label more notes, and run `clinrex check` for labels that disagree."
            )
        return learned

    def _label_settings(self, label: str, learned: LearnedExtractor, written: list[str]) -> LabelSettings:
        calibration = calibrate(learned.held_out, learned.threshold, learned.expected)
        least: float | None = 0.0
        if self.precision:
            confidences = np.array([calibration.confidence(*row[:2]) for row in learned.held_out.tolist()])
            least = confidence_for(self.precision, confidences, learned.held_out[:, 2])
        if least is None:
            raise InputError(
                f"{label}: no held-out values are sure enough for a precision of {self.precision}. "
                "Label more notes, or ask for less."
            )
        return LabelSettings(
            label, learned.threshold, calibration, least, sizes_of(set(written)), learned.extents
        )


def _counterparts(start: ExtractorModel | None, labels: Sequence[str]) -> dict[str, LabelSettings]:
    """Each label's settings in an earlier model. A lone label has a lone one, whatever either is called."""
    cards = start.cards if start else ()
    if len(cards) == len(labels) == 1:
        return {labels[0]: cards[0]}
    return {label: card for card in cards for label in labels if label_key(label) == label_key(card.label)}


def _written(examples: Iterable[Example]) -> dict[str, list[str]]:
    """Each label's values. A typed 12500 says more of their size than the note's 12,500 does."""
    written: dict[str, list[str]] = defaultdict(list)
    for each in examples:
        for span in each.spans:
            text = plain(each.text[span.start : span.end]).text
            written[span.label] += [
                typed
                for typed in values_typed(each.typed)
                if meaning(typed).matches(meaning(text, sizes=sizes_of([typed])))  # And so not converted.
            ] or [text]
    return written
