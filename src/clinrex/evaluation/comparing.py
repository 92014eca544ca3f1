"""Two models on the same labelled notes: which is better, and on which notes they differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.data.inputs import as_examples
from clinrex.data.labels import label_key, labels_in
from clinrex.errors import InputError
from clinrex.evaluation import classes, measures, printing
from clinrex.evaluation.intervals import PRIOR, Estimate, Figure, Sample
from clinrex.evaluation.scoring import Estimator, Outcome, Scores, model_of, outcomes_of, scorable, scores_of
from clinrex.evaluation.values import ValueScores
from clinrex.learning.privacy import groups_of
from clinrex.models.store import TrainedModel

_MOST_LISTED = 50
_BY_VALUE = "_by_value"
_FIGURES: dict[str, dict[str, Figure]] = {
    "extractor": {"precision": measures.precision, "recall": measures.recall, "f1": measures.f1},
    "classifier": {
        "accuracy": classes.accuracy,
        "macro_f1": classes.macro_f1,
        "weighted_f1": classes.weighted_f1,
    },
}


class Difference(NamedTuple):
    """One figure for both models. `change` is second minus first, with an interval from paired resampling."""

    first: Estimate
    second: Estimate
    change: Estimate


class Change(NamedTuple):
    """A note whose result changed: `better`, `worse` or just `different`. Results are classes or offsets."""

    note: str
    verdict: str
    first: str
    second: str


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(printing.Printed):
    """`scores` has each model's own, with its outcomes."""

    models: tuple[str, str]
    notes: int
    groups: int
    figures: dict[str, Difference]
    changes: list[Change]
    scores: Sequence[Scores] = field(repr=False)

    def paragraphs(self) -> Iterator[str]:
        yield printing.heading(self.notes, self.groups, None)
        rows = [(title, *self.figures[name]) for name, title in self._titles().items()]
        yield printing.table([("", *self.models, "change"), *rows])
        if not self.changes:
            yield "No note's result changed."
            return
        verdicts = Counter(change.verdict for change in self.changes)
        yield (
            f"{len(self.changes):,} of the notes changed: {verdicts['better']:,} better, "
            f"{verdicts['worse']:,} worse, {verdicts['different']:,} neither."
        )
        yield printing.table([("note", "", *self.models), *self.changes[:_MOST_LISTED]])
        if len(self.changes) > _MOST_LISTED:
            yield f"And {len(self.changes) - _MOST_LISTED:,} more, which --json lists."

    def _titles(self) -> dict[str, str]:
        """The figures to print. An extractor's own names go by exact span, if it has any spans."""
        titles = {name: name.replace("_", " ").replace("f1", "F1") for name in self.figures}
        if isinstance(self.scores[0], ValueScores):
            for name in _FIGURES["extractor"]:
                title = titles.pop(name)
                if self.scores[0].exact:
                    titles[name] = f"{title} by exact span"
        return titles


def compare(
    first: "TrainedModel | Estimator", second: "TrainedModel | Estimator", examples: Any
) -> Comparison:
    """Score two models of one kind on the same examples. Changes are listed worst first."""
    first, second = model_of(first), model_of(second)
    if first.kind != second.kind:
        raise InputError("one model is an extractor and the other a classifier. Compare two of a kind.")
    if first.kind == "extractor" and set(map(label_key, first.labels)) != set(map(label_key, second.labels)):
        raise InputError("the two models find different labels. Evaluate each by itself.")
    examples = scorable(first, as_examples(examples))
    before = outcomes_of(first, examples)
    after = outcomes_of(second, examples, known=[*labels_in(examples), *first.labels])
    named, groups = [*first.labels, *second.labels], groups_of(examples)
    scores: Any = scores_of(before, named), scores_of(after, named)

    def differences(counts: Array, one: object, other: object, suffix: str = "") -> dict[str, Difference]:
        """`counts` has each note's right, wrong and missed for both models. Their figures follow."""
        sample = Sample(counts, groups)
        return {
            name + suffix: Difference(getattr(one, name), getattr(other, name), _change_in(figure, sample))
            for name, figure in _FIGURES[first.kind].items()
        }

    if first.kind == "extractor":
        by_value = np.array([one.by_value + other.by_value for one, other in zip(before, after, strict=True)])
        exact = np.array([one.counts + other.counts for one, other in zip(before, after, strict=True)])
        figures = differences(by_value, scores[0].by_value, scores[1].by_value, _BY_VALUE)
        figures |= differences(exact, *scores)
    else:
        answers = ([each.decision.label for each in outcomes] for outcomes in (before, after))
        figures = differences(classes.class_counts([each.label for each in examples], *answers)[1], *scores)

    changes = [_change(*pair) for pair in zip(before, after, strict=True)]
    return Comparison(
        models=(first.tag, second.tag),
        notes=scores[0].notes,
        groups=scores[0].groups,
        figures=figures,
        changes=sorted(
            (change for change in changes if change.first != change.second),
            key=lambda change: change.verdict,
            reverse=True,
        ),
        scores=scores,
    )


def _change_in(figure: Figure, sample: Sample) -> Estimate:
    return sample.estimate(
        lambda totals: figure(totals[..., 3:]) - figure(totals[..., :3]),
        PRIOR * 6 / sample.totals.size,
        paired=True,
    )


def _change(before: Outcome, after: Outcome) -> Change:
    had, has = before.mistakes, after.mistakes
    verdict = "better" if has < had else "worse" if has > had else "different"
    return Change(
        str(before.example.id or before.example.place), verdict, before.in_brief(), after.in_brief()
    )
