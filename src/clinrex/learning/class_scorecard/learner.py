"""Trains the rules. Held-out folds choose how many, what they are worth, and whether to keep the base."""

from dataclasses import replace

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.class_scorecard.blend import fitted_blend
from clinrex.learning.class_scorecard.contexts import HitContexts
from clinrex.learning.class_scorecard.cut_points import CutPoints
from clinrex.learning.class_scorecard.held_out import HeldOut
from clinrex.learning.class_scorecard.index import PatternIndex, conditions_of
from clinrex.learning.class_scorecard.number_contexts import NumberContexts
from clinrex.learning.class_scorecard.phrases import Candidates, phrases
from clinrex.learning.class_scorecard.points import FittedRules, Weighing
from clinrex.learning.training_set import ClassExamples, LearnedClassifier, TrainedBase
from clinrex.models.classifier import BaseTrial, ClassifierModel
from clinrex.progress import progress
from clinrex.rules.rule import Rule
from clinrex.runtime.choose import POINTS_PER_LOGIT
from clinrex.runtime.decide import LEAST_PROBABILITY, Sum

RULES_PER_CLASS = (15, 11, 8, 6, 5, 4, 3, 2, 1)
"""The sizes of card that are tried."""
FEW_PER_CLASS, NEARLY_PERFECT = 3, 0.96
"""A card with fewer rules must reach this macro-F1. Otherwise a few notes would choose it by luck."""


def learn(notes: ClassExamples, base: TrainedBase | None, max_rules: int | None) -> LearnedClassifier:
    """With `max_rules`, the most accurate model of that size. Without, the smallest that is about as good."""
    index, contexts, classes = PatternIndex(notes), HitContexts(notes), len(notes.classes)
    wordings, cut_points = phrases(index), CutPoints(notes, NumberContexts(index))
    sizes = [max_rules] if max_rules else [each * classes for each in RULES_PER_CLASS]

    given = [rule for rule in notes.card.rules if rule.enabled and not rule.is_users] if notes.card else []
    offered = contexts.whole_rules(given)

    def weighing(train: Array) -> Weighing:
        return Weighing(
            contexts, (cut_points.candidates(train), offered), wordings, train, is_a_card=not max_rules
        )

    scores = np.full((len(sizes), len(notes.labels), classes), np.nan)
    silent = np.zeros(scores.shape[:2], bool)
    for rest, fold in progress(notes.splits(two_classes=False), "Validating"):
        for at, fitted in enumerate(weighing(rest).at_sizes(sizes)):
            scores[at, fold] = fitted.scores()[fold]
            silent[at, fold] = fitted.patterns.fires.sum(axis=0)[fold] == 0
    held_out = HeldOut(notes, ~np.isnan(scores[0, :, 0]))
    size = held_out.smallest(scores)
    if not max_rules and held_out.macro_f1(scores[size]) < NEARLY_PERFECT:
        size = min(size, RULES_PER_CLASS.index(FEW_PER_CLASS))
    if notes.card and not held_out.is_clearly_better(scores[size], _scores_of(notes.card, given, offered)):
        return _unchanged(notes, notes.card, given, offered)
    final = weighing(np.arange(len(notes.labels)))
    *_, fitted = final.at_sizes(sizes[: size + 1])

    blend, trial = fitted_blend(scores[size, ..., None], notes.labels), None
    alone = blend.scores
    if base is not None:
        opinions = np.stack((scores[size], np.log(np.maximum(base.held_out, LEAST_PROBABILITY))), axis=-1)
        joined = fitted_blend(opinions, notes.labels)
        if base.on_trial:
            trial = BaseTrial(*(round(held_out.macro_f1(each), 4) for each in (alone, joined.scores)))
        is_better = held_out.is_better if max_rules else held_out.is_clearly_better
        blend = joined if not base.on_trial or is_better(joined.scores, alone) else blend
    in_rules, *in_base = blend.trust
    origins = {rule.conditions: rule.origin for rule in given}
    start = (fitted.start * in_rules + blend.shift) * POINTS_PER_LOGIT
    return LearnedClassifier(
        [
            replace(rule, origin=origins.get(rule.conditions, "learned"))
            for rule in _rules(notes, fitted, in_rules)
        ],
        Sum(
            tuple((start - start.min()).round().tolist()),
            1 / POINTS_PER_LOGIT,
            float(sum(in_base)),
            blend.doubt,
        ),
        needs_a_rule=not (
            in_base or held_out.silence_tells(silent[size], int(start.argmax()), final.telling)
        ),
        base_trial=trial,
        keeps_base=bool(in_base),
    )


def _scores_of(card: ClassifierModel, rules: list[Rule], fired: Candidates) -> Array:
    by_class = np.eye(len(card.classes))[[card.classes.index(rule.label) for rule in rules]]
    points = fired.fires.T @ (by_class * np.array([rule.points for rule in rules])[:, None])
    return points + (card.blend.start if isinstance(card.blend, Sum) else 0)


def _unchanged(
    notes: ClassExamples, card: ClassifierModel, rules: list[Rule], fired: Candidates
) -> LearnedClassifier:
    """The card's rules, with their counts in these notes."""
    counted = [_counted(notes, rule, fired.fires[[at]].indices) for at, rule in enumerate(rules)]
    return LearnedClassifier(counted, card.blend, card.needs_a_rule, keeps_base=False)


def _counted(notes: ClassExamples, rule: Rule, fired: Array) -> Rule:
    right = int((notes.labels[fired] == notes.classes.index(rule.label)).sum())
    return replace(rule, positives=right, negatives=len(fired) - right)


def _rules(notes: ClassExamples, fitted: FittedRules, trust: float) -> list[Rule]:
    """The rules that are worth a point, by class, with the most points first."""
    points = np.round(fitted.weights * trust * POINTS_PER_LOGIT).astype(int).tolist()
    parts, fires = fitted.patterns.parts, fitted.patterns.fires
    rules = [
        _counted(notes, Rule(conditions_of(parts[at]), notes.classes[label], points[at]), fires[[at]].indices)
        for at, label in enumerate(fitted.labels.tolist())
        if points[at]
    ]
    return sorted(rules, key=lambda rule: (notes.classes.index(rule.label), -rule.points, -rule.positives))
