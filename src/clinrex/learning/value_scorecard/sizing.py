"""Tries cards of each size on held-out folds, and picks the smallest that is about as good as the best."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.calibration import judged
from clinrex.learning.folds import deal_folds
from clinrex.learning.value_scorecard.problem import Problem
from clinrex.learning.value_scorecard.reduction import LARGEST_CARD, reductions
from clinrex.learning.value_scorecard.threshold import lean_of

_CARD_SIZES = (28, 20, 15, 12, 9, 7, 5, 3)
_USUAL_CARD, _ENOUGH_TO_GO_BELOW = 15, 100
"""A few held-out values do not show all the rules that the edges of a pattern need."""
_FOLDS = 4
_ENOUGH_HELD_OUT, _ENOUGH_TO_CALIBRATE = 300, 100
"""Folds are held out until they have had this many values, to choose a size or only to fit confidences."""
_SHARE_SPARED, _ERRORS_SPARED, _LOSS_SPARED = 0.01, 0.35, 0.12
"""A smaller card is about as good if it makes more mistakes on only this share of the values and so many
standard errors, and if its log loss is only so much higher for each value.
"""


class Trial(NamedTuple):
    """What unseen examples gave: each value's points above the threshold, its lead and its rightness."""

    found: Array
    labelled: int
    loss: float

    @property
    def mistakes(self) -> int:
        right = min(int(self.found[:, 2].sum()), self.labelled)  # Both halves of a ratio may be in one label.
        return len(self.found) + self.labelled - 2 * right

    def plus(self, other: "Trial") -> "Trial":
        return Trial(
            np.vstack((self.found, other.found)), self.labelled + other.labelled, self.loss + other.loss
        )


def best_size(problem: Problem, most: int) -> tuple[list[int], Trial]:
    """The falling sizes that lead to the best one, and what that gave."""
    is_unsure = problem.built_in and len(problem.value_first) < _ENOUGH_TO_GO_BELOW
    smaller = [size for size in _CARD_SIZES if size < most and not (is_unsure and size < _USUAL_CARD)]
    sizes = [most, *smaller] if most <= LARGEST_CARD else [most]
    trials = _tried(problem, sizes)
    fewest, labelled = min(trial.mistakes for trial in trials), trials[0].labelled
    allowed = fewest + _SHARE_SPARED * labelled + _ERRORS_SPARED * fewest**0.5
    losses = {at: trial.loss for at, trial in enumerate(trials) if trial.mistakes <= allowed}
    good = [at for at, loss in losses.items() if loss <= min(losses.values()) + _LOSS_SPARED * labelled]
    chosen = good[-1] if labelled else 0
    return sizes[: chosen + 1], trials[chosen]


def _tried(problem: Problem, sizes: Sequence[int]) -> list[Trial]:
    """A trial for each of these falling sizes."""
    training = problem.training
    values = np.bincount(training.example_at[problem.value_first], minlength=len(training.examples))
    fold_of = deal_folds(training.groups, _FOLDS, values > 0)
    trials = [Trial(np.zeros((0, 3), int), 0, 0.0)] * len(sizes)
    enough = _ENOUGH_HELD_OUT if len(sizes) > 1 else _ENOUGH_TO_CALIBRATE
    for fold in np.unique(fold_of):
        if trials[0].labelled >= enough or (fold_of == fold).all():
            break
        new = _held_out(problem, fold_of == fold, int(values[fold_of == fold].sum()), sizes)
        trials = list(map(Trial.plus, trials, new))
    return trials


def _held_out(problem: Problem, held: Array, labelled: int, sizes: Sequence[int]) -> Iterator[Trial]:
    """What each size gives on the flagged examples, when it is fitted to the others."""
    rows, _, labels = problem.part(held)
    fires = None
    for reduced in reductions(problem, ~held, sizes):
        fires = problem.parts[rows] @ problem.fires[:, reduced.columns] if fires is None else fires
        scores = reduced.merged.fires_in(fires) @ reduced.merged.weights
        points = problem.points(rows, scores) - lean_of(problem, reduced)
        table = np.column_stack((points, problem.first[rows], problem.stop[rows], problem.right[rows]))
        reached = {(first, stop): (worth, right) for worth, first, stop, right in table[points >= 0].tolist()}
        yield Trial(np.array(judged(reached, 0), int).reshape(-1, 3), labelled, labels.loss(scores)[0])
