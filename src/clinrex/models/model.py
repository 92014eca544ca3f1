"""What every trained model has, whatever it does."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from clinrex.data.inputs import as_texts
from clinrex.errors import InputError, NoteError
from clinrex.files import replacing
from clinrex.garbage import collected_seldom
from clinrex.matching.parts import BatchPart, parts
from clinrex.matching.windows import ModelWindows, documents_of
from clinrex.models.editing import edit
from clinrex.models.file_format import encoded
from clinrex.rules.pattern import Term, walk
from clinrex.rules.ruleset import RuleSet
from clinrex.runtime.ratios import link_halves
from clinrex.runtime.reference import RegexClassifier, RegexExtractor
from clinrex.text.document import Document
from clinrex.text.keywords import Keywords
from clinrex.text.records import Decision, Example, Note, Span, Value

if TYPE_CHECKING:
    from clinrex.display.explanation import Explanation
    from clinrex.display.overview import Overview

Result = TypeVar("Result")


class Results(list[Result]):
    """A list that a notebook displays as a table."""

    def _repr_html_(self) -> str:
        from clinrex.display.html import results_html

        return results_html(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Model(RuleSet, Generic[Result]):
    """A rule set that reads notes. `display` is imported on first use, so that applying does not wait."""

    row_type: ClassVar[type[Value] | type[Decision]]
    """The record whose fields are this kind's columns in a table of results."""
    result_type: ClassVar[Any]

    @abstractmethod
    def read(self, part: BatchPart) -> dict[int, Result]:
        """The results for those of the part's documents that have a window, by position."""

    @abstractmethod
    def unread(self) -> Result:
        """The result for a note with no keyword."""

    @abstractmethod
    def rows(self, result: Result) -> Sequence[Value | Decision]:
        """A note's result as a record for each of its rows."""

    @abstractmethod
    def overview(self) -> "Overview":
        """The model as `display` shows it."""

    @abstractmethod
    def reference(self) -> RegexExtractor | RegexClassifier:
        """The same model as regexes, on the reference runtime."""

    @abstractmethod
    def _explain(self, document: Document, about: str | Iterable[Span]) -> "Explanation": ...

    def save_beside(self, path: Path) -> None:
        """Write whatever is too large for the model file at `path`. Most models have nothing."""

    @cached_property
    def tag(self) -> str:
        """The name and a short hash of the contents, as results cite the model."""
        return f"{self.name}@{sha256(encoded(self)).hexdigest()[:8]}"

    @property
    def sought(self) -> Sequence[Keywords]:
        """Words that its rules look for, besides its keywords."""
        return ()

    def windows(self, part: BatchPart) -> ModelWindows:
        """What it reads of these documents."""
        return ModelWindows(part, self.reach())

    def results(self, texts: Iterable[str | Note | Example]) -> list[Result]:
        listed = as_notes(texts)
        (found,) = read_together([self], listed)
        return Results([found[at] if at in found else self.unread() for at in range(len(listed))])

    def save(self, path: str | os.PathLike[str]) -> None:
        named = (node for pattern in self.patterns() for node in walk(pattern) if isinstance(node, Term))
        if clash := next((node.name for node in named if node != self.terms[node.name]), None):
            raise RuntimeError(f"two terms are named {clash}, and a model file could hold only one")
        with replacing(path) as file:
            file.write(encoded(self))
            self.save_beside(Path(path))

    def explain(self, text: str | Example, about: str | Iterable[Span] = ()) -> "Explanation":
        """Why this note gets its result. `about` asks an extractor why a piece of it is not a value."""
        if not isinstance(text, str | Example):
            raise InputError(f"explain takes one note as a string, not a {type(text).__name__}.")
        return replace(self._explain(documents_of([text])[0], about), lead=tuple(self.overview().lead))

    def edit(self, **changes: Any) -> Self:
        """A copy with rules switched off or on, changed, added or removed: see `editing.edit`."""
        return edit(self, **changes)

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write a standard-library module (.py) or, for redex, a list of regexes (.txt)."""
        from clinrex.display.export import export

        export(self.overview(), self.reference, path)

    def __str__(self) -> str:
        from clinrex.display.show import describe

        return describe(self.overview())

    def _repr_html_(self) -> str:
        from clinrex.display.card_html import model_html

        return model_html(self.overview())

    def __getstate__(self) -> dict[str, Any]:
        # Matchers are rebuilt in each worker, and hold words of the notes that they have read.
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}: {self.method}, {len(self.rules)} rules>"


def as_notes(texts: Any) -> Sequence[str | Example]:
    """Examples stay whole, so that they are read with what stood above them."""
    is_examples = isinstance(texts, list | tuple) and all(isinstance(each, Example) for each in texts)
    return texts if is_examples else as_texts(texts)


@collected_seldom()
def read_together(models: Sequence[Model[Any]], texts: Sequence[str | Example]) -> list[dict[int, Any]]:
    """Run several models in one pass. Each gives results by position, for the texts that had a keyword."""
    results: list[dict[int, Any]] = [{} for _ in models]
    sought = [words for model in models for words in model.sought]
    for part in parts(documents_of(texts), [model.keywords for model in models], sought):
        for found, of_part in zip(results, _read_part(models, part), strict=True):
            found.update((part.positions[at], result) for at, result in of_part.items())
    return results


def _read_part(models: Sequence[Model[Any]], part: BatchPart) -> list[dict[int, Any]]:
    try:
        results = [model.read(part) for model in models]
    except NoteError as error:
        raise NoteError(part.positions[error.at], error.cause) from None
    extractors = [pair for pair in zip(models, results, strict=True) if pair[0].row_type is Value]
    for at, document in enumerate(part.documents):
        # One model may take the systolic, and another the diastolic.
        if len(values := [found[at] for _, found in extractors if found.get(at)]) > 1:
            link_halves(document, values, extractors[0][0].words)
        document.readers.clear()  # Or they would take up memory until the whole batch is read.
    return results
