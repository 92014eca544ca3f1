"""A model's rules and how they were trained: all that is needed to show, edit or save them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

from clinrex.reader.vocabulary import Words
from clinrex.reader.word_files import built_in_words
from clinrex.rules.pattern import Pattern, Range, Term, walk
from clinrex.rules.rule import Rule
from clinrex.rules.terms import terms_in
from clinrex.text.keywords import DEFAULT_WINDOW, Reach


@dataclass(frozen=True)
class Privacy:
    """No word or number is in the rules unless `min_support` of the `count` groups in training had it.

    Where the examples named no groups, distinct texts were counted, not patients.
    """

    min_support: int = 3
    counted: Literal["groups", "texts"] = "texts"
    count: int = 0


@dataclass(frozen=True, kw_only=True, repr=False)
class RuleSet(ABC):
    """`settings` are the training options that retraining starts from.

    A model whose rules depend on the reader keeps its `reader_words`, so that later ones cannot change it.
    """

    kind: ClassVar[Literal["extractor", "classifier"]]
    own_points: ClassVar[int]
    """What a rule that the user adds is worth, so that it decides."""
    joins_numbers: ClassVar[bool]
    """Whether rules on size see `sixty-three` as one token. An extractor's candidates need the note's own."""

    method: str
    rules: tuple[Rule, ...]
    keywords: tuple[str, ...] = ()
    window: int = DEFAULT_WINDOW
    privacy: Privacy = Privacy()
    settings: Mapping[str, Any] = field(default_factory=dict)
    reader_words: Words | None = None
    name: str = field(default="model", compare=False)

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]:
        """An extractor's labels, or a classifier's classes."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """The fields of the model file that are particular to this kind of model."""

    def with_other_edits(self, old: "RuleSet") -> Self:
        """With the edits of an older model that are not in its `rules`."""
        return self

    def extents_of(self, label: str) -> tuple[str, ...]:
        """How much of a quantity a label's values take in, if they are the reader's quantities."""
        return ()

    def patterns(self) -> list[Pattern]:
        return [pattern for rule in self.rules for _, pattern in rule.conditions]

    @cached_property
    def tests_sizes(self) -> bool:
        """Whether a pattern asks how large a number is."""
        on_sizes = {pattern for rule in self.rules for place, pattern in rule.conditions if place == "sized"}
        patterns = set(self.patterns()) - on_sizes | {
            each.pattern for rule in self.rules for each in rule.on_words
        }
        return any(isinstance(node, Range) for pattern in patterns for node in walk(pattern))

    @property
    def words(self) -> Words:
        return built_in_words() if self.reader_words is None else self.reader_words

    def reach(self) -> Reach:
        return Reach(self.keywords, self.window, self.joins_numbers if self.tests_sizes else None)

    @cached_property
    def terms(self) -> dict[str, Term]:
        return terms_in(self.patterns())
