"""A trained classifier."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import msgspec
import numpy as np

from clinrex.arrays import Array
from clinrex.errors import InputError
from clinrex.matching.compiling import check_facts, compiled_class_rule, listed_options
from clinrex.matching.mentions import Mentions
from clinrex.matching.parts import BatchPart, parts
from clinrex.matching.tokens import Tokens
from clinrex.matching.windows import documents_of
from clinrex.models.bases.base import Base
from clinrex.models.bases.loading import load_base
from clinrex.models.model import Model, as_notes
from clinrex.reader.facts import CONTEXT_FLAGS
from clinrex.rules.pattern import Term, asks_for_a_number
from clinrex.rules.readable import readable_conditions
from clinrex.rules.rule import Rule, by_hit
from clinrex.runtime.decide import DECISIVE, NO_TEXT, Decider, Fallback, Sum, Vote, cues_as_given
from clinrex.runtime.reference import RegexClassifier
from clinrex.text.document import Document
from clinrex.text.records import Cue, Decision, Example, Span

if TYPE_CHECKING:
    from clinrex.display.explanation import Explanation
    from clinrex.display.overview import Overview

_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _SumRecord(msgspec.Struct, tag_field="by", tag="sum", forbid_unknown_fields=True):
    start: tuple[Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)], ...]
    per_point: Annotated[float, msgspec.Meta(ge=1e-6, le=100)]
    base_weight: Annotated[float, msgspec.Meta(ge=0, le=100)]
    doubt: Annotated[float, msgspec.Meta(ge=0, lt=1)]


class _FallbackRecord(msgspec.Struct, tag_field="by", tag="fallback", forbid_unknown_fields=True):
    thresholds: tuple[Annotated[float, msgspec.Meta(ge=0)], ...]
    prior: tuple[_Share, ...]


class BaseTrial(NamedTuple):
    """Macro-F1 in held-out folds, by which training chose whether to keep the base model."""

    rules_alone: float
    with_base: float


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    classes: Annotated[tuple[str, ...], msgspec.Meta(min_length=2)]
    blend: _SumRecord | _FallbackRecord
    min_confidence: _Share
    no_keyword: tuple[_Share, ...] | None
    base: dict[str, Any] | None
    needs_a_rule: bool = False
    base_trial: tuple[_Share, _Share] | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassifierModel(Model[Decision]):
    """Rules that each speak for or against a class, a base model or none, and the `blend` that joins them.

    `no_keyword` has each class's share of the training groups that had no keyword, if there were enough.
    A model that `needs_a_rule` gives no class to a note on which none fires.
    """

    kind = "classifier"
    own_points = DECISIVE
    joins_numbers = True
    row_type = result_type = Decision
    classes: tuple[str, ...]
    blend: Sum | Fallback
    base: Base | None = None
    no_keyword: tuple[float, ...] | None = None
    min_confidence: float = 0.0
    needs_a_rule: bool = False
    base_trial: BaseTrial | None = None

    def __post_init__(self) -> None:
        by_class = [each for each in (*self.blend, self.no_keyword) if isinstance(each, tuple)]
        if {len(each) for each in (*by_class, set(self.classes))} != {len(self.classes)}:
            raise InputError("each class must be listed once, with one entry in `blend` and `no_keyword`.")
        if self.no_keyword is not None and not any(self.no_keyword):
            raise InputError(
                "`no_keyword` has each class's share, so they cannot all be 0. For none, write null."
            )
        for rule in self.rules:
            if rule.label not in self.classes:
                raise InputError(f"rule {rule.id}: its class is not one of: {', '.join(self.classes)}.")
            check_facts([rule], self.words)
            _check_conditions(rule)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.classes

    def classify(self, text: str) -> Decision:
        """The class of one note, with its confidence and the rules that fired."""
        return self.results([text])[0]

    def classify_many(self, texts: Iterable[str | Example]) -> list[Decision]:
        """The same for each note. Much faster than `classify` in a loop, and with the same results."""
        return self.results(texts)

    def predict(self, texts: Iterable[str | Example]) -> Array:
        """The likeliest class of each note, even where `classify` would not guess."""
        return np.array(self.classes, object)[self.predict_proba(texts).argmax(axis=1)]

    def predict_proba(self, texts: Iterable[str | Example]) -> Array:
        """A row for each note, with the probability of each of the `classes`."""
        listed = as_notes(texts)
        chances = np.tile(self.no_keyword or self.decider.weigh((), None)[0], (len(listed), 1))
        for positions, part, windows in self._parts(listed):
            for at, cues, base in self._evidence(part, windows):
                chances[positions[at]] = self.decider.weigh(cues, base)[0]
        return chances / chances.sum(axis=1, keepdims=True)

    def base_proba(self, texts: Iterable[str | Example]) -> Array | None:
        """What the base model alone says, if there is one. A note with no keyword gets a row of NaN."""
        if self.base is None:
            return None
        listed = as_notes(texts)
        chances = np.full((len(listed), len(self.classes)), np.nan)
        for positions, part, windows in self._parts(listed):
            read = np.take(positions, np.unique(windows.text_of_window()))
            chances[read] = self.base.probabilities([each.text for each in part], windows)
        return chances

    def read(self, part: BatchPart) -> dict[int, Decision]:
        documents, windows = part.documents, self.windows(part).tokens
        if len(windows) == 1:
            return {}
        decisions = {
            at: self.decider.decide(cues_as_given(documents[at], cues), base)
            for at, cues, base in self._evidence(documents, windows)
        }
        empty = windows.text_of_window()[windows.window_sizes() == 0]
        return decisions | dict.fromkeys(empty.tolist(), NO_TEXT)

    def unread(self) -> Decision:
        if self.no_keyword is None:
            return Decision(None, None, "no_keyword", ())
        share = max(self.no_keyword)
        label = self.classes[self.no_keyword.index(share)] if share >= self.min_confidence else None
        return Decision(label, share, "no_keyword", ())

    @cached_property
    def decider(self) -> Decider:
        votes = {
            rule.id: Vote(self.classes.index(rule.label), rule.points, rule.origin == "added")
            for rule in self.rules
            if rule.enabled
        }
        return Decider(self.classes, self.blend, votes, self.min_confidence, self.needs_a_rule)

    def reference(self) -> RegexClassifier:
        if self.base is not None:
            raise InputError(
                f"{self.name} has a base model, which cannot be written as regexes. Train with --base none."
            )
        rules = tuple(compiled_class_rule(rule) for rule in self.rules if rule.enabled)
        return RegexClassifier(self.reach(), rules, self.decider, self.unread(), self.words)

    def rows(self, result: Decision) -> list[Decision]:
        return [result]

    def overview(self) -> "Overview":
        from clinrex.display.overview import of_classifier

        def classifying(rules: tuple[Rule, ...], texts: list[str]) -> list[Decision]:
            return replace(self, rules=rules, base=None, keywords=()).results(texts)

        return of_classifier(
            self, self.tag, self.decider, self.unread(), self.base, classifying, self.base_trial
        )

    def _explain(self, document: Document, about: str | Iterable[Span]) -> "Explanation":
        from clinrex.display.explain_class import explain_class

        if about:
            raise InputError("only an extractor can be asked about a piece of the text. Leave that out.")
        note = [Example(document.given, above=document.text[: document.begins])]
        decision, base = self.results(note)[0], self.base_proba(note)
        return explain_class(
            self, self.decider, document, decision, None if base is None else base[0].tolist()
        )

    def record(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "blend": {"by": type(self.blend).__name__.lower(), **self.blend._asdict()},
            "min_confidence": float(self.min_confidence),
            "no_keyword": self.no_keyword,
            "base": self.base and self.base.stored,
            **({"needs_a_rule": True} if self.needs_a_rule else {}),
            **({"base_trial": self.base_trial} if self.base_trial else {}),
        }

    def save_beside(self, path: Path) -> None:
        if self.base is not None:
            self.base.save_beside(path)

    @classmethod
    def fields_from(cls, record: dict[str, Any], terms: Mapping[str, Term], path: Path) -> dict[str, Any]:
        """The constructor's arguments that `record` stored."""
        stored = msgspec.convert(record, _Record)
        blend = Sum if isinstance(stored.blend, _SumRecord) else Fallback
        return msgspec.structs.asdict(stored) | {
            "blend": blend(*msgspec.structs.astuple(stored.blend)),
            "base": None if stored.base is None else load_base(stored.base, path, len(stored.classes)),
            "base_trial": stored.base_trial and BaseTrial(*stored.base_trial),
        }

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions([rule for rule in self.rules if rule.enabled], self.words)

    def _parts(
        self, texts: Sequence[str | Example]
    ) -> Iterator[tuple[Sequence[int], Sequence[Document], Tokens]]:
        for part in parts(documents_of(texts), [self.keywords]):
            if len(windows := self.windows(part).tokens) > 1:
                yield part.positions, part.documents, windows

    def _evidence(
        self, documents: Sequence[Document], windows: Tokens
    ) -> Iterator[tuple[int, tuple[Cue, ...], list[float] | None]]:
        """For each document that has a window: its position, its cues, and the base's probabilities."""
        texts = [each.text for each in documents]
        read = np.unique(windows.text_of_window()).tolist()
        cues = self._mentions.cues(documents, windows)
        rows = [None] * len(read) if self.base is None else self.base.probabilities(texts, windows).tolist()
        for at, row in zip(read, rows, strict=True):
            yield at, tuple(cues.get(at, ())), row


def _check_conditions(rule: Rule) -> None:
    """Refuse what only an extractor can ask, and what could hold of no hit."""
    if rule.conditions[0].place != "mentions" or any(each.place != "mentions" for each in rule.on_words):
        raise InputError(
            f"rule {rule.id}: a classifier's rule begins with 'mentions'. After & comes another 'mentions', "
            "or a fact about that hit, as in: mentions fever & it is not negated."
        )
    for mention, *facts in by_hit(rule.conditions):
        for fact in () if asks_for_a_number(mention.pattern) else facts:
            on_context = fact.place.startswith("it is") and set(listed_options(fact)) <= set(CONTEXT_FLAGS)
            if not (on_context or fact.place in ("in section", "not part of")):
                raise InputError(
                    f"rule {rule.id}: '{readable_conditions([fact])}' is said of a number, and the pattern "
                    "before it has none. Write, for example: mentions {number ≥ 30} & named bmi."
                )
