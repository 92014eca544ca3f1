"""Labelled notes as the classification methods and base models see them, and what those hand back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from clinrex.extraction.corpus import Corpus
from clinrex.learning.folds import folds
from clinrex.models.bases.base import Base, window_texts
from clinrex.models.deciding import Fallback, Sum
from clinrex.rules.rule import Rule
from clinrex.rules.scan import Array

FOLDS = 5


@dataclass(frozen=True)
class Notes(Corpus):
    """The training notes that have a window. `labels` are positions among the `classes`.

    A class can have no note here, if all of its notes lack a keyword.
    """

    classes: tuple[str, ...]
    labels: Array

    @cached_property
    def texts(self) -> list[str]:
        """What is read of each note."""
        return window_texts([example.text for example in self.examples], self.tokens)

    @cached_property
    def folds(self) -> Array:
        """Each note's fold. Rules and base share them, so that both are judged on notes new to both."""
        return folds(self.groups, FOLDS, self.labels)


class TrainedBase(NamedTuple):
    """`held_out` has each note's probabilities from a fit that left out its fold, or NaN if none did."""

    base: Base
    held_out: Array


class Learned(NamedTuple):
    """What a method learns. The rules are in the order to show them, and not yet numbered."""

    rules: Sequence[Rule]
    blend: Sum | Fallback
