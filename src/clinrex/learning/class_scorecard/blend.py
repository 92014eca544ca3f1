"""How far to trust the rules and the base model, so that held-out confidences come true."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from clinrex.arrays import Array

USUAL_TRUST = {"rules alone": [1.0], "rules and base": [0.8, 0.4]}
TRUST_RIDGE = 10.0
"""How firmly the blend is held to the usual one, which matters only with few notes."""
MOST_DOUBT = 0.4


class FittedBlend(NamedTuple):
    """Trust in each set of log odds, a shift for each class, and doubt. `scores` are the held-out notes'.

    Doubt is the share of chance that is spread evenly over the classes, to allow for wrong labels.
    """

    trust: list[float]
    shift: Array
    doubt: float
    scores: Array


def fitted_blend(every: Array, labels: Array) -> FittedBlend:
    """What makes held-out chances true. `every` has log odds by note, class and source (rules, base)."""
    _, classes, count = every.shape
    usual = np.append(USUAL_TRUST["rules alone" if count == 1 else "rules and base"], np.zeros(classes))
    judged = ~np.isnan(every).any(axis=(1, 2))
    opinions, truth = every[judged], np.eye(classes)[labels[judged]]

    def objective(values: Array) -> tuple[float, Array]:
        weights, doubt = values[:-1], np.exp(values[-1])
        chances = softmax(opinions @ weights[:count] + weights[count:], axis=1)
        undoubted = (chances * truth).sum(axis=1)
        right = (1 - doubt) * undoubted + doubt / classes
        slope = (chances - truth) * ((1 - doubt) * undoubted / right)[:, None]
        pull = TRUST_RIDGE * (weights - usual)
        # The last two terms keep doubt near 5% until notes say otherwise, so that a few cannot end it.
        loss = pull @ (weights - usual) / 2 - np.log(right).sum() + 10 * doubt - np.log(doubt) / 2
        by_weight = np.append(np.einsum("nc,nco->o", slope, opinions), slope.sum(axis=0)) + pull
        return loss, np.append(by_weight, doubt * (((undoubted - 1 / classes) / right).sum() + 10) - 0.5)

    bounds = [(0, 10)] * count + [(None, None)] * classes + [(np.log(1e-4), np.log(MOST_DOUBT))]
    best = minimize(objective, np.append(usual, -3), jac=True, method="L-BFGS-B", bounds=bounds).x
    trust, shift = best[:count].round(2), best[count:-1].round(2)
    return FittedBlend(
        trust.tolist(), shift, round(float(np.exp(best[-1])), 4), (every * trust).sum(axis=2) + shift
    )
