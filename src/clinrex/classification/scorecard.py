"""The scorecard method: rules that each give whole points to a class, joined with the base model."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from clinrex.classification.notes import Learned, Notes, TrainedBase
from clinrex.models.deciding import Sum
from clinrex.rules.rule import Condition, Rule


def learn(notes: Notes, base: TrainedBase | None, max_rules: int | None) -> Learned:
    at = np.flatnonzero(notes.allowed[notes.tokens.ids])
    cells = notes.example_at[at].astype(np.int32), notes.tokens.ids[at].astype(np.int32)
    words = (csr_array((np.ones(len(at)), cells), (len(notes.labels), len(notes.allowed))) > 0) * 1.0
    rules, start = [], []
    for number, name in enumerate(notes.classes):
        right = notes.labels == number
        fit = LogisticRegression(l1_ratio=1, solver="liblinear", C=3, random_state=0).fit(words, right)
        start.append(round(float(fit.intercept_[0]) * 4, 2))
        for word in np.flatnonzero(points := (fit.coef_[0] * 4).round()):
            fired = words[:, [word]].toarray()[:, 0] > 0
            counts = int((fired & right).sum()), int((fired & ~right).sum())
            rules.append(Rule((Condition("mentions", notes.word(word)),), name, int(points[word]), *counts))
    rules.sort(key=lambda rule: -abs(rule.points) * (rule.positives + rule.negatives))
    return Learned(rules[: max_rules or 60], Sum(tuple(start), 0.25, 1.0 if base else 0.0))
