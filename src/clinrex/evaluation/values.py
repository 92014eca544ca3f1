"""Scores an extractor's values: by value, by exact span, by overlap, and with one outcome a note."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.evaluation import printing
from clinrex.evaluation.intervals import Estimate, Sample
from clinrex.evaluation.judging import Counts, ValueOutcome, identical, overlapping, span_of, tally
from clinrex.evaluation.links import LINKS_MEAN
from clinrex.evaluation.measures import Detection, calibration_error, f1, precision, recall
from clinrex.learning.privacy import groups_of

_BY_VALUE = (
    "A value is right if the reviewer has the same value in that note, however it is written. "
    "One that a note repeats, in any unit, counts once."
)
_OTHER_WAYS = {
    "exact span": "Each place counts, and must begin and end just where the reviewer's mark does.",
    "overlap": "Each place counts, and need only touch the reviewer's mark.",
    "whole note": (
        "Each note counts once, as in the REDEx paper. A note with values is wrong unless they are all of "
        "the reviewer's and no others. It is missed only if it got none, so this recall overlooks values "
        "that were missed beside others."
    ),
}


class ByNote(NamedTuple):
    """The REDEx paper's figures. A note that gave values is a true positive only if they mean exactly what
    the reviewer's do, and otherwise a false positive.
    """

    precision: Estimate
    recall: Estimate
    f1: Estimate
    specificity: Estimate
    accuracy: Estimate
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def of(cls, outcomes: Sequence[ValueOutcome], groups: Array) -> "ByNote":
        mistaken = np.array([any(each.by_value[1:]) for each in outcomes])
        gave = np.array([bool(each.values) for each in outcomes])
        sample = Sample(
            np.column_stack((gave & ~mistaken, gave & mistaken, ~gave & mistaken, ~gave & ~mistaken)), groups
        )
        return cls._make(
            [
                *map(sample.estimate, (precision, recall, f1)),
                sample.estimate(lambda totals: totals[:, 3] / (totals[:, 3] + totals[:, 1])),
                sample.estimate(lambda totals: (totals[:, 0] + totals[:, 3]) / totals.sum(axis=1)),
                *map(int, sample.totals),
            ]
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class ValueScores(printing.Printed):
    """An extractor's scores. Where values were typed there are no spans, so `exact` and `overlap` are None.

    `by_value` is the measure to quote, and `labels_by_value` has it for each label. `precision`, `recall`,
    `f1` and `by_label` go by exact span, and the first three by value where there are no spans.
    `links` are exact at both ends, and are None where none is labelled.
    """

    kind: str = "extractor"
    notes: int
    groups: int
    folds: int | None
    precision: Estimate
    recall: Estimate
    f1: Estimate
    exact: Detection | None
    overlap: Detection | None
    by_value: Detection
    labels_by_value: dict[str, Detection]
    by_label: dict[str, Detection]
    by_note: ByNote
    links: Detection | None
    links_by_overlap: Detection | None
    calibration_error: float | None
    outcomes: Sequence[ValueOutcome] = field(repr=False)

    @classmethod
    def of(cls, outcomes: Sequence[ValueOutcome], folds: int | None = None) -> "ValueScores":
        groups = groups_of([each.example for each in outcomes])

        def detection(counts: Iterable[Counts]) -> Detection:
            return Detection.of(np.array(list(counts)), groups)

        by_value = detection(each.by_value for each in outcomes)
        labels_by_value = {
            label: detection(tally(one for one in each.judged if one.label == label) for each in outcomes)
            for label in sorted({one.label for each in outcomes for one in each.judged})
        }
        exact, overlap, by_label = None, None, {}
        if all(each.example.typed is None for each in outcomes):
            pairs = [(list(map(span_of, each.values)), each.example.spans) for each in outcomes]
            exact = detection(each.counts for each in outcomes)
            overlap = detection(overlapping(*pair) for pair in pairs)
            for label in sorted({span.label for pair in pairs for spans in pair for span in spans}):
                by_label[label] = detection(
                    identical(*({span for span in spans if span.label == label} for spans in pair))
                    for pair in pairs
                )
        has_links = any(each.example.links for each in outcomes)
        return cls(
            notes=len(outcomes),
            groups=int(groups.max()) + 1,
            folds=folds,
            precision=(exact or by_value).precision,
            recall=(exact or by_value).recall,
            f1=(exact or by_value).f1,
            exact=exact,
            overlap=overlap,
            by_value=by_value,
            labels_by_value=labels_by_value,
            by_label=by_label,
            by_note=ByNote.of(outcomes, groups),
            links=detection(each.links.exact for each in outcomes) if has_links else None,
            links_by_overlap=detection(each.links.overlapping for each in outcomes) if has_links else None,
            calibration_error=calibration_error(
                [value.confidence for each in outcomes for value in each.values],
                [right for each in outcomes for right in each.right],
            ),
            outcomes=outcomes,
        )

    def headline(self) -> str:
        """The result by value, in words."""
        right, wrong, missed = self.by_value[3:]
        return (
            f"The model found {right:,} of the reviewer's {right + missed:,} values, and gave {wrong:,} that "
            f"the reviewer does not have. {_BY_VALUE}"
        )

    def other_ways(self) -> list[tuple[str, Detection, str]]:
        """The other ways to count: each one's name, its figures, and what it means."""
        note = self.by_note
        whole = Detection(*note[:3], note.true_positives, note.false_positives, note.false_negatives)
        ways = zip(_OTHER_WAYS.items(), (self.exact, self.overlap, whole), strict=True)
        return [(name, figures, means) for (name, means), figures in ways if figures]

    def paragraphs(self) -> Iterator[str]:
        def with_labels(
            name: str, total: Detection, labels: Mapping[str, Detection]
        ) -> list[tuple[str, Detection]]:
            return [(name, total), *((f"  {label}", its) for label, its in labels.items() if len(labels) > 1)]

        yield printing.heading(self.notes, self.groups, self.folds)
        yield printing.prose(self.headline())
        yield printing.detections(with_labels("by value", self.by_value, self.labels_by_value))
        yield printing.prose(printing.DETECTION)
        if self.links and self.links_by_overlap:
            yield printing.detections([("links", self.links), ("  by overlap", self.links_by_overlap)])
            yield printing.prose(LINKS_MEAN)
        yield "Other ways to count, for comparing with published work:"
        yield printing.detections(
            row
            for name, figures, _ in self.other_ways()
            for row in with_labels(name, figures, self.by_label if figures is self.exact else {})
        )
        yield "\n".join(printing.prose(f"{name}: {means}") for name, _, means in self.other_ways())
        yield printing.prose(
            f"By whole note, {self.by_note.true_negatives:,} notes rightly got no value. "
            f"Specificity is {self.by_note.specificity}, and accuracy {self.by_note.accuracy}."
        )
        yield printing.calibration(self.calibration_error, "exact span" if self.exact else "value")
