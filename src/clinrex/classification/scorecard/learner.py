"""Trains the rules, and weighs them against the base model on held-out folds."""

import numpy as np
from scipy.optimize import minimize

from clinrex.classification.notes import Learned, Notes, TrainedBase
from clinrex.classification.scorecard.index import Index
from clinrex.classification.scorecard.ladders import Ladders
from clinrex.classification.scorecard.lasso import contests_of
from clinrex.classification.scorecard.phrases import phrases
from clinrex.classification.scorecard.points import Card, weigh
from clinrex.classification.scorecard.slots import Slots
from clinrex.learning.merging import POINTS_PER_LOGIT
from clinrex.models.deciding import LEAST_PROBABILITY, Sum
from clinrex.progress import progress
from clinrex.rules.pattern import phrase
from clinrex.rules.rule import Condition, Rule
from clinrex.rules.scan import Array

RULES_PER_CLASS = 20
USUAL_TRUST = {"rules alone": [1.0], "rules and base": [0.8, 0.4]}
TRUST_RIDGE = 10.0
"""How firmly the blend is held to the usual one, which matters only with few notes."""


def learn(notes: Notes, base: TrainedBase | None, max_rules: int | None) -> Learned:
    index, classes = Index(notes), len(notes.classes)
    wordings, ladders = phrases(index), Ladders(notes, Slots(index))

    def card_of(train: Array) -> Card:
        return weigh(
            notes, ladders.candidates(train), wordings, train, max_rules or RULES_PER_CLASS * classes
        )

    opinions = [np.full((len(notes.labels), classes), np.nan)]
    for fold in progress(notes.held_out_folds(), "Validating the rules"):
        opinions[0][fold] = card_of(~fold).scores()[fold]
    if base is not None:
        opinions.append(np.log(np.maximum(base.held_out, LEAST_PROBABILITY)))
    (in_rules, *in_base), shift = _blend(np.stack(opinions, axis=-1), notes.labels)
    card = card_of(np.ones(len(notes.labels), bool))
    start = (card.start * in_rules + shift) * POINTS_PER_LOGIT
    blend = Sum(tuple((start - start.min()).round().tolist()), 1 / POINTS_PER_LOGIT, float(sum(in_base)))
    return Learned(_rules(notes, card, in_rules), blend)


def _blend(opinions: Array, labels: Array) -> tuple[list[float], Array]:
    """How far to trust each set of held-out log odds, and a shift for each class, to make chances true."""
    _, classes, count = opinions.shape
    usual = np.append(USUAL_TRUST["rules alone" if count == 1 else "rules and base"], np.zeros(classes))
    judged = ~np.isnan(opinions).any(axis=(1, 2))
    opinions, labels = opinions[judged], labels[judged]
    opinions -= opinions.mean(axis=1, keepdims=True)
    columns = np.hstack((opinions.reshape(-1, count), np.tile(np.eye(classes), (len(labels), 1))))
    # A run with no mistake does not prove that there will be none.
    contests = contests_of(labels, classes, doubt=0.5 / (len(labels) + 1))

    def objective(weights: Array) -> tuple[float, Array]:
        loss, slope = contests.loss(columns @ weights)
        pull = TRUST_RIDGE * (weights - usual)
        return loss + pull @ (weights - usual) / 2, slope @ columns + pull

    bounds = [(0, 10)] * count + [(None, None)] * classes
    weights = minimize(objective, usual, jac=True, method="L-BFGS-B", bounds=bounds).x.round(2)
    return weights[:count].tolist(), weights[count:]


def _rules(notes: Notes, card: Card, trust: float) -> list[Rule]:
    """The rules that are worth a point, by class, with the most points first."""
    points = np.round(card.weights * trust * POINTS_PER_LOGIT).astype(int).tolist()
    fired = (card.patterns.fires @ np.eye(len(notes.classes))[notes.labels]).astype(int).tolist()
    patterns = [phrase(card.patterns.parts(at)) for at in range(len(points))]
    rules = [
        Rule((Condition("mentions", pattern),), notes.classes[at], its, counts[at], sum(counts) - counts[at])
        for pattern, at, its, counts in zip(patterns, card.labels.tolist(), points, fired, strict=True)
        if its
    ]
    return sorted(rules, key=lambda rule: (notes.classes.index(rule.label), -rule.points, -rule.positives))
