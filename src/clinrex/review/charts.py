"""The report's charts, as data. templates/charts.html draws them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.evaluation import ClassScores, Scores, ValueScores, measures
from clinrex.evaluation.judging import span_of
from clinrex.models.classifier import ClassifierModel
from clinrex.models.store import TrainedModel
from clinrex.runtime.decide import Fallback

_CUTS = np.arange(101) / 100
_MOST_SERIES = 6
"""As many as there are colours. More labels get more charts."""


class Series(NamedTuple):
    """Points, and perhaps one that is `ringed`. In a histogram, each point is the left top of a bar.

    Where points are drawn as dots, `sizes` has how many answers each stands for.
    """

    name: str
    points: Sequence[tuple[float, float]]
    ringed: tuple[float, float] | None = None
    sizes: Sequence[int] = ()


class Chart(NamedTuple):
    """x runs from 0 to 1, and y from 0 to `top`. `style` is lines, dots (on a diagonal) or bars (stacked)."""

    title: str
    caption: str
    x: str
    y: str
    series: Sequence[Series]
    style: str = "lines"
    top: int = 1


class _Ranking(NamedTuple):
    """One label's answers: the probability of each, whether it is right, and how many there are to find."""

    chances: Array
    right: Array
    wanted: int

    def counts(self, cuts: Array) -> Array:
        """Right, wrong and missed, if answers are kept from each of these probabilities up."""
        right, wrong = (
            len(its) - np.sort(its).searchsorted(cuts)
            for its in (self.chances[self.right], self.chances[~self.right])
        )
        return np.column_stack((right, wrong, self.wanted - right))

    def curve(self, *figures: Any, cuts: Array = _CUTS) -> list[tuple[float, float]]:
        """One figure against the cut, or against another figure. It ends where no answer is left."""
        kept = self.counts(cuts)[:, :2].any(axis=1)
        columns = [cuts[kept], *(figure(self.counts(cuts[kept])) for figure in figures)]
        return list(zip(columns[-2].tolist(), columns[-1].tolist(), strict=True))


def score_charts(model: TrainedModel, scores: Scores) -> list[Chart]:
    thresholds: Mapping[str, float] = {}
    whose = "the model"
    if isinstance(scores, ValueScores):
        rankings = by_threshold = _value_rankings(scores, model.labels)
        chances = answers = [
            pair for each in rankings.values() for pair in zip(each.chances, each.right, strict=True)
        ]
        kept = "values are kept only from a given confidence up, counted by value"
    else:
        assert isinstance(model, ClassifierModel), "only it gets scores of classes"
        examples = [each.example for each in scores.outcomes]
        rankings = by_threshold = _class_rankings(scores, model.classes, model.predict_proba(examples))
        chances = answers = [
            (each.decision.confidence or 0, each.correct) for each in scores.outcomes if each.decision.label
        ]
        kept = "a class is given to every note from a given probability up"
        if isinstance(model.blend, Fallback) and (from_base := model.base_proba(examples)) is not None:
            by_threshold = _class_rankings(scores, model.classes, np.nan_to_num(from_base))
            thresholds = dict(zip(model.classes, model.blend.thresholds, strict=True))
            whose = "the base model"
            chances = [
                (each.base_confidence, each.base_label == each.example.label)
                for each in scores.outcomes
                if each.base_confidence is not None
            ]
    sure, right = np.array(answers).reshape(-1, 2).T
    bins, gap = measures.reliability(sure, right), measures.calibration_error(sure, right)
    absent = [name for name, each in rankings.items() if not each.wanted]
    no_line = f" No line for {', '.join(absent)}: the reviewer has none." * bool(absent)
    against_recall = [
        Series(name, each.curve(measures.recall, measures.precision))
        for name, each in rankings.items()
        if each.wanted
    ]
    against_threshold = [
        Series(name, each.curve(measures.f1), _at(each, thresholds.get(name)))
        for name, each in by_threshold.items()
        if each.wanted
    ]
    return [
        *_in_parts(
            Chart(
                "Precision against recall",
                f"What is traded when {kept}.{no_line}",
                "recall",
                "precision",
                against_recall,
            )
        ),
        Chart(
            "Calibration",
            "On the diagonal, a confidence of 0.8 is right 8 times in 10. The number beside a dot says how "
            "many answers it stands for." + (f" The mean gap is {gap:.3f}." if bins else ""),
            "confidence",
            "share that was right",
            [
                Series(
                    "", [(each.confidence, each.right) for each in bins], sizes=[each.size for each in bins]
                )
            ],
            "dots",
        ),
        *_in_parts(
            Chart(
                "F1 against threshold",
                f"The F1 of {whose} when {kept}.{no_line}",
                "threshold",
                "F1",
                against_threshold,
            )
        ),
        histogram(
            "Probabilities",
            f"How sure {whose} was of its right and its wrong answers.",
            "probability",
            "answers",
            {
                name: [(sure, 1) for sure, right in chances if right == (name == "right")]
                for name in ("right", "wrong")
            },
        ),
    ]


def rule_precisions(model: TrainedModel) -> Chart:
    counted = [rule for rule in model.rules if rule.enabled and rule.positives + rule.negatives]
    return histogram(
        "Rule precisions",
        "Of all that a rule matched in training, the share that had its label. This is not the "
        "model's precision, which comes from all the rules together.",
        "precision in training",
        "rules",
        {
            name: [
                (rule.positives / (rule.positives + rule.negatives), 1)
                for rule in counted
                if (rule.points > 0) == (name == "rules for")
            ]
            for name in ("rules for", "rules against")
        },
    )


def histogram(
    title: str, caption: str, x: str, y: str, shares: Mapping[str, Iterable[tuple[float, int]]]
) -> Chart:
    """`shares` has, for each series, numbers from 0 to 1 and how often each occurs."""
    series, total = [], np.zeros(measures.BINS)
    for name, counted in shares.items():
        for share, count in counted:
            total[min(int(share * measures.BINS), measures.BINS - 1)] += count
        series.append(Series(name, [(at / measures.BINS, top) for at, top in enumerate(total.tolist())]))
    # Five ticks at a round step.
    step = max(total.max() / 5, 1)
    size = 10 ** floor(log10(step))
    return Chart(title, caption, x, y, series, "bars", 5 * size * ceil(step / size))


def _in_parts(chart: Chart) -> Iterator[Chart]:
    starts = range(0, max(len(chart.series), 1), _MOST_SERIES)
    for number, start in enumerate(starts, 1):
        title = chart.title + f" ({number} of {len(starts)})" * (len(starts) > 1)
        yield chart._replace(title=title, series=chart.series[start : start + _MOST_SERIES])


def _value_rankings(scores: ValueScores, labels: Sequence[str]) -> dict[str, _Ranking]:
    """By value: one that a note repeats is kept as long as its surest place is."""
    answers: dict[str, list[tuple[float, bool]]] = {label: [] for label in labels}
    wanted = dict.fromkeys(labels, 0)
    for outcome in scores.outcomes:
        confidences = {span_of(value): value.confidence for value in outcome.values}
        for label, verdict, spans, _ in outcome.judged:
            wanted[label] += verdict != "wrong"
            if verdict != "missed":
                answers[label].append((max(confidences[span] for span in spans), verdict == "right"))
    columns = {label: np.array(its).reshape(-1, 2).T for label, its in answers.items()}
    return {label: _Ranking(sure, right > 0, wanted[label]) for label, (sure, right) in columns.items()}


def _class_rankings(scores: ClassScores, classes: Sequence[str], chances: Array) -> dict[str, _Ranking]:
    wanted = np.array([each.example.label for each in scores.outcomes], object)
    return {
        name: _Ranking(column, wanted == name, int((wanted == name).sum()))
        for name, column in zip(classes, chances.T, strict=True)
    }


def _at(ranking: _Ranking, cut: float | None) -> tuple[float, float] | None:
    """Where the rules take over, if that is on the curve. At a threshold of 0 they never do."""
    return next(iter(ranking.curve(measures.f1, cuts=np.array([cut]))), None) if cut else None
