"""The scorecard method: rules that each give whole points to a class, joined with the base model."""

import numpy as np

from clinrex.classification.notes import Learned, Notes, TrainedBase
from clinrex.classification.scorecard.index import Index
from clinrex.classification.scorecard.ladders import Ladders
from clinrex.classification.scorecard.phrases import phrases
from clinrex.classification.scorecard.points import Card, contests_of, weigh
from clinrex.classification.scorecard.slots import Slots
from clinrex.learning.fitting import Penalty, fit
from clinrex.learning.merging import POINTS_PER_LOGIT
from clinrex.models.deciding import LEAST_PROBABILITY, Sum
from clinrex.rules.rule import Condition, Rule
from clinrex.rules.scan import Array

RULES_PER_CLASS = 20
BLEND_RIDGE = 3.0
BLEND_BALANCE = 0.0
BIAS_RIDGE = 3.0
PRIOR = (0.7, 0.4)


def learn(notes: Notes, base: TrainedBase | None, max_rules: int | None) -> Learned:
    index, classes = Index(notes), len(notes.classes)
    wordings, ladders = phrases(index), Ladders(notes, Slots(index))

    def card_of(train: Array) -> Card:
        most = max_rules or RULES_PER_CLASS * classes
        return weigh(ladders.candidates(train), wordings, notes.labels, classes, train, most)

    held_out = np.full((len(notes.labels), classes), np.nan)
    for fold in notes.held_out_folds():
        held_out[fold] = card_of(~fold).scores()[fold]
    opinions = (
        [held_out] if base is None else [held_out, np.log(np.maximum(base.held_out, LEAST_PROBABILITY))]
    )
    (rule_weight, *base_weight), shift = _blend(np.stack(opinions, axis=-1), notes.labels)
    card = card_of(np.ones(len(notes.labels), bool))
    start = (card.start * rule_weight + shift) * POINTS_PER_LOGIT
    blend = Sum(
        tuple((start - start.min()).round().tolist()), 1 / POINTS_PER_LOGIT, round(sum(base_weight), 3)
    )
    return Learned(_rules(notes, card, rule_weight), blend)


def _blend(opinions: Array, labels: Array) -> tuple[list[float], Array]:
    """How far to trust each set of held-out log odds, and a shift for each class, so that chances are true.

    With few notes the weights stay near ones that suit most tasks.
    """
    _, classes, count = opinions.shape
    trust = np.array(PRIOR if count == 2 else [0.9])
    judged = ~np.isnan(opinions).any(axis=(1, 2))
    if not judged.any():
        return trust.tolist(), np.zeros(classes)
    opinions, labels = opinions[judged], labels[judged]
    opinions -= opinions.mean(axis=1, keepdims=True)
    columns = np.hstack((opinions.reshape(-1, count), np.tile(np.eye(classes), (len(labels), 1))))
    w = np.bincount(labels)[labels] ** -BLEND_BALANCE
    # A run with no mistake does not prove that there will be none.
    contests = contests_of(labels, classes, w / w.mean(), doubt=0.5 / (len(labels) + 1))
    prior = np.append(trust, np.zeros(classes))
    ridge = np.append(np.full(count, BLEND_RIDGE), np.full(classes, BIAS_RIDGE))
    from scipy.optimize import minimize

    def objective(weights: Array) -> tuple[float, Array]:
        loss, slope = contests.loss(columns @ weights)
        pull = ridge * (weights - prior)
        return loss + pull @ (weights - prior) / 2, slope @ columns + pull

    bounds = [(0, 10)] * count + [(None, None)] * classes
    weights = minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x.round(3)
    return weights[:count].tolist(), weights[count:]


def _rules(notes: Notes, card: Card, weight: float) -> list[Rule]:
    """The rules that are worth a point, by class, with the most points first."""
    points = np.round(card.weights * weight * POINTS_PER_LOGIT).astype(int).tolist()
    fired = (card.fires @ np.eye(len(notes.classes))[notes.labels]).astype(int).tolist()
    rules = [
        Rule(
            (Condition("mentions", pattern),),
            notes.classes[label],
            its,
            counts[label],
            sum(counts) - counts[label],
        )
        for pattern, label, its, counts in zip(
            card.patterns, card.labels.tolist(), points, fired, strict=True
        )
        if its
    ]
    return sorted(rules, key=lambda rule: (notes.classes.index(rule.label), -rule.points, -rule.positives))
