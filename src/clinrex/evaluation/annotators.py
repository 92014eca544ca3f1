"""How far annotators agree: Cohen's kappa for classes, and F1 between their spans or typed values."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from clinrex.arrays import Array
from clinrex.data.inputs import as_examples
from clinrex.evaluation import printing
from clinrex.evaluation.classes import accuracy, class_counts
from clinrex.evaluation.intervals import PRIOR, Estimate, Sample, share
from clinrex.evaluation.judging import Counts, identical, overlapping
from clinrex.evaluation.measures import f1
from clinrex.learning.privacy import groups_of
from clinrex.text.records import Example
from clinrex.text.typed_cells import are_alike, values_typed

Pair = tuple[Example, Example]
_TITLES = {
    "kappa": "Cohen's kappa",
    "exact_f1": "span agreement (exact F1)",
    "overlap_f1": "span agreement (overlap F1)",
    "value_f1": "value agreement (F1)",
    "same": "notes with the same answer",
}


@dataclass(frozen=True, repr=False, kw_only=True)
class Agreement(printing.Printed):
    """Two annotators, on the notes that both labelled. `disagreements` pairs their examples."""

    annotators: tuple[str, str]
    notes: int
    figures: dict[str, Estimate]
    disagreements: Sequence[Pair] = field(repr=False)

    def paragraphs(self) -> Iterator[str]:
        rows = printing.table((f"  {_TITLES[name]}", figure) for name, figure in self.figures.items())
        yield (
            f"{' and '.join(self.annotators)} disagree on {len(self.disagreements):,} of the "
            f"{self.notes:,} notes that both labelled.\n{rows}"
        )


def agreement(examples: Any) -> list[Agreement]:
    """An `Agreement` for each two annotators who labelled some of the same texts."""
    labelled: dict[str, dict[tuple[str, int], Example]] = defaultdict(dict)
    copies: Counter[tuple[str, str]] = Counter()
    # Exports number their records apart, so notes are paired by text, and copies of a text by order.
    for example in as_examples(examples):
        if example.annotator is not None:
            copies[example.annotator, example.text] += 1
            labelled[example.annotator][example.text, copies[example.annotator, example.text]] = example
    agreements = []
    for one, other in combinations(sorted(labelled), 2):
        if shared := [key for key in labelled[one] if key in labelled[other]]:
            pairs = [(labelled[one][key], labelled[other][key]) for key in shared]
            agreements.append(_between((one, other), pairs))
    return agreements


def _between(annotators: tuple[str, str], pairs: list[Pair]) -> Agreement:
    groups = groups_of([one for one, _ in pairs])
    everyone = [each for pair in pairs for each in pair]
    if all(each.label is not None and each.typed is None and not each.spans for each in everyone):
        labels = [each.label for each in everyone]
        classes, counts = class_counts(labels[::2], labels[1::2])
        figures = {"kappa": Sample(counts, groups).estimate(_kappa, PRIOR / len(classes))}
    elif all(each.typed is not None for each in everyone):
        counts = np.array([typed_counts(str(one.typed), str(other.typed)) for one, other in pairs])
        figures = {"value_f1": Sample(counts, groups).estimate(f1)}
    else:
        counts = np.array([identical(set(one.spans), set(other.spans)) for one, other in pairs])
        near = np.array([overlapping(one.spans, other.spans) for one, other in pairs])
        figures = {
            "exact_f1": Sample(counts, groups).estimate(f1),
            "overlap_f1": Sample(near, groups).estimate(f1),
        }
    differ: Any = counts[..., 1:].reshape(len(pairs), -1).any(axis=1)
    return Agreement(
        annotators=annotators,
        notes=len(pairs),
        figures=figures | {"same": share(~differ, groups)},
        disagreements=[pairs[at] for at in np.flatnonzero(differ)],
    )


def _kappa(totals: Array) -> Array:
    one, other = (totals[..., 0] + totals[..., side] for side in (1, 2))
    chance = (one * other).sum(axis=1) / (one.sum(axis=1) * other.sum(axis=1))
    return (accuracy(totals) - chance) / (1 - chance)


def typed_counts(one: str, other: str) -> Counts:
    """How many values two cells share, and how many each has alone."""
    first, second = values_typed(one), values_typed(other)
    shared = 0
    for typed in first:
        if (same := next((each for each in second if are_alike(typed, each)), None)) is not None:
            second.remove(same)
            shared += 1
    return shared, len(first) - shared, len(second)
