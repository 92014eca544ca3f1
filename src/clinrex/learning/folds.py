"""Seeded folds that keep each group whole."""

import numpy as np

from clinrex.arrays import Array


def deal_folds(groups: Array, count: int, strata: Array | None = None, seed: int = 0) -> Array:
    """A fold for each example. `groups` and `strata` (such as classes) are numbered from 0.

    Each group in turn, largest first, joins the fold that has least of its strata. There are fewer than
    `count` folds only if there are fewer groups.
    """
    strata = np.zeros(len(groups), np.intp) if strata is None else strata.astype(np.intp)
    sizes = np.zeros((groups.max() + 1, strata.max() + 1))
    np.add.at(sizes, (groups, strata), 1)
    shares = sizes / np.maximum(sizes.sum(axis=0), 1)
    # RandomState's stream is frozen, so folds are the same in every version of NumPy.
    shuffled = np.random.RandomState(seed).permutation(np.unique(groups))
    filled = np.zeros((count, sizes.shape[1]))
    fold_of = np.zeros(len(sizes), np.intp)
    for group in shuffled[np.argsort(-shares[shuffled].max(axis=1), kind="stable")]:
        fold_of[group] = np.argmin((filled * (shares[group] / shares[group].sum() + 1e-3)).sum(axis=1))
        filled[fold_of[group]] += shares[group]
    return fold_of[groups]
