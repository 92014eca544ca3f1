"""Scores a classifier's decisions, beside those of its base model alone."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.evaluation import printing
from clinrex.evaluation.intervals import PRIOR, Estimate, Sample, share
from clinrex.evaluation.measures import Detection, calibration_error, f1
from clinrex.learning.privacy import groups_of
from clinrex.text.records import Decision, Example

NO_LABEL = "(no label)"
AVERAGES = (
    "Accuracy is the share of notes that got the reviewer's class. Macro F1 averages the classes' F1, rare "
    "and common alike, and weighted F1 does so by their sizes."
)


class ClassOutcome(NamedTuple):
    """A classifier's decision on one note, and what its base model alone said, if it has one."""

    example: Example
    decision: Decision
    base_label: str | None = None
    base_confidence: float | None = None

    @property
    def correct(self) -> bool:
        return self.decision.label == self.example.label

    @property
    def mistakes(self) -> tuple[int, ...]:
        return (int(not self.correct),)

    def in_brief(self) -> str:
        return self.decision.label or NO_LABEL


class Overall(NamedTuple):
    accuracy: Estimate
    macro_f1: Estimate
    weighted_f1: Estimate

    @classmethod
    def of(cls, counts: Array, groups: Array) -> "Overall":
        sample, prior = Sample(counts, groups), PRIOR / counts.shape[1]
        return cls._make(sample.estimate(figure, prior) for figure in (accuracy, macro_f1, weighted_f1))


class Decided(NamedTuple):
    """The notes that one part of a model decided."""

    notes: int
    share: float
    accuracy: Estimate


@dataclass(frozen=True, repr=False, kw_only=True)
class ClassScores(printing.Printed):
    """A classifier's scores. A note that got no label counts as missed, except in `accuracy_when_labelled`.

    `confusion[a][b]` counts the notes that the reviewer called `a` and the model `b`. Classes are
    keyed as `printable_names` gives them.
    """

    kind: str = "classifier"
    notes: int
    groups: int
    folds: int | None
    accuracy: Estimate
    macro_f1: Estimate
    weighted_f1: Estimate
    base_alone: Overall | None
    coverage: Estimate
    accuracy_when_labelled: Estimate
    by_class: dict[str, Detection]
    decided_by: dict[str, Decided]
    confusion: dict[str, dict[str, int]]
    calibration_error: float | None
    outcomes: Sequence[ClassOutcome] = field(repr=False)

    @classmethod
    def of(
        cls, outcomes: Sequence[ClassOutcome], named: Collection[str], folds: int | None = None
    ) -> "ClassScores":
        groups = groups_of([each.example for each in outcomes])
        names = printable_names(outcomes, named)

        def printable(labels: Iterable[str | None]) -> list[str | None]:
            return [label and names[label] for label in labels]

        wanted = printable(each.example.label for each in outcomes)
        given = printable(each.decision.label for each in outcomes)
        classes, counts = class_counts(wanted, given)
        correct = np.array([each.correct for each in outcomes])
        labelled = np.array([label is not None for label in given])
        deciders = np.array([each.decision.decided_by for each in outcomes])
        base = printable(each.base_label for each in outcomes)
        pairs = Counter(zip(wanted, given, strict=True))
        columns = [*classes, *([] if labelled.all() else [None])]
        sure = [each for each in outcomes if None not in (each.decision.label, each.decision.confidence)]
        return cls(
            notes=len(outcomes),
            groups=int(groups.max()) + 1,
            folds=folds,
            **Overall.of(counts, groups)._asdict(),
            base_alone=Overall.of(class_counts(wanted, base)[1], groups) if any(base) else None,
            coverage=share(labelled, groups),
            accuracy_when_labelled=share(correct[labelled], groups[labelled]),
            by_class={name: Detection.of(counts[:, at], groups) for at, name in enumerate(classes)},
            decided_by={
                name: Decided(int(its.sum()), float(its.mean()), share(correct[its], groups[its]))
                for name in np.unique(deciders).tolist()
                for its in [deciders == name]
            },
            confusion={row: {each or NO_LABEL: pairs[row, each] for each in columns} for row in classes},
            calibration_error=calibration_error(
                [each.decision.confidence or 0.0 for each in sure], [each.correct for each in sure]
            ),
            outcomes=outcomes,
        )

    def headline(self) -> str:
        """The accuracy in words, beside what a guess would get, and without the notes that were not read."""
        right = sum(each.right for each in self.by_class.values())
        commonest = max(each.right + each.missed for each in self.by_class.values())
        read = [each.correct for each in self.outcomes if each.decision.decided_by != "no_keyword"]
        of_those_read = f" Of the {len(read):,} with a keyword, it got {sum(read):,} right."
        return (
            f"The model gave the reviewer's class to {right:,} of the {self.notes:,} notes. "
            f"Giving every note the commonest class would get {commonest:,} right."
        ) + of_those_read * (len(read) < self.notes)

    def paragraphs(self) -> Iterator[str]:
        yield printing.heading(self.notes, self.groups, self.folds)
        yield printing.prose(self.headline())
        rows: list[Sequence[object]] = [
            ("", "accuracy", "macro F1", "weighted F1"),
            ("model", self.accuracy, self.macro_f1, self.weighted_f1),
        ]
        yield printing.table([*rows, ("base alone", *self.base_alone)] if self.base_alone else rows)
        yield printing.prose(AVERAGES)
        if self.coverage.value != 1:
            yield (
                f"Coverage: {self.coverage}. Notes with no label count as missed; "
                f"accuracy on the others is {self.accuracy_when_labelled}."
            )
        yield printing.detections(self.by_class.items())
        yield printing.prose(printing.DETECTION)
        yield printing.table(
            [
                ("reviewer \\ model", *next(iter(self.confusion.values()))),
                *((name, *row.values()) for name, row in self.confusion.items()),
            ]
        )
        yield printing.table(
            [
                ("decided by", "notes", "share", "accuracy"),
                *((name, n, f"{part:.0%}", right) for name, (n, part, right) in self.decided_by.items()),
            ]
        )
        yield printing.calibration(self.calibration_error, "class")


def printable_names(outcomes: Sequence[ClassOutcome], named: Collection[str]) -> dict[str, str]:
    """A name for each class. Those not `named` are numbered, as a reviewer may have typed anything."""
    labels = (one for each in outcomes for one in (each.example.label, each.decision.label, each.base_label))
    others = dict.fromkeys(label for label in labels if label and label not in named)
    numbered = {label: f"(other class {number})" for number, label in enumerate(others, 1)}
    return {label: label for label in named} | numbered


def class_counts(wanted: Sequence[str | None], *answers: Sequence[str | None]) -> tuple[list[str], Array]:
    """The classes, and for each note and class: right, wrong and missed, for each list of answers in turn."""
    classes = sorted({label for labels in (wanted, *answers) for label in labels if label is not None})
    numbers = {name: at for at, name in enumerate(classes)}
    truth, *said = (
        np.array([-1 if label is None else numbers[label] for label in labels])[:, None]
        == range(len(classes))
        for labels in (wanted, *answers)
    )
    cells = [cell for each in said for cell in (truth & each, ~truth & each, truth & ~each)]
    return classes, np.stack(cells, axis=-1)


def accuracy(totals: Array) -> Array:
    return totals[..., 0].sum(axis=1) / _support(totals).sum(axis=1)


def macro_f1(totals: Array) -> Array:
    return np.nanmean(f1(totals), axis=1)


def weighted_f1(totals: Array) -> Array:
    return np.nansum(f1(totals) * _support(totals), axis=1) / _support(totals).sum(axis=1)


def _support(totals: Array) -> Array:
    return totals[..., 0] + totals[..., 2]
