"""Which conditions deserve a place on a card: not one that is there by chance, or that restates another."""

from collections.abc import Callable, Hashable

import numpy as np
from scipy.sparse import csr_array

from clinrex.arrays import Array
from clinrex.learning.solver import SoftmaxGroups, indicator

_SLIGHT = 0.02
"""Keeps a condition that the patients hardly ask for from seeming steady."""


def worthiest(idea_at: Callable[[int], Hashable], worth: Array) -> list[int]:
    """The position of the worthiest condition of each idea, in rising worth. A negative worth bars one."""
    order = [at for at in np.argsort(worth, kind="stable").tolist() if worth[at] >= 0]
    best = set({idea_at(at): at for at in order}.values())
    return [at for at in order if at in best]


def steadiness(
    labels: SoftmaxGroups, patients: Array, scores: Array, fires: csr_array, weights: Array
) -> Array:
    """For each condition, how surely other samples of patients would ask for its sign, as a t statistic.

    A patient asks for it by as much as the model, with that condition left out, falls short on their notes.
    `patients` has the patient of each softmax group, and `scores` are the whole model's.
    """
    without = csr_array(labels.chances(scores) @ fires)
    odds = without.data * np.exp(-weights[without.indices])
    without.data = odds / np.maximum(odds + 1 - without.data, 1e-12)
    by_patient = indicator(patients, np.arange(len(patients)), (patients.max(initial=0) + 1, len(patients)))
    asked = (by_patient * labels.weights) @ (labels.truth @ fires - without)
    return np.sign(weights) * asked.sum(axis=0) / np.sqrt((asked * asked).sum(axis=0) + _SLIGHT)
