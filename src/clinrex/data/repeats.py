"""Finds the keys that a long stream has had before, in eight bytes of memory for each key."""

from collections.abc import Hashable, Sequence

import numpy as np


class Seen:
    """Keys are known by 64-bit hashes: two of 100 million share one in about one run of 4,000.

    >>> seen = Seen()
    >>> seen.add(["a", "b", "a"]), seen.add(["c", "b"])
    ([2], [1])
    """

    def __init__(self) -> None:
        # Sorted, and each over twice as long as the next, so that there are few to search.
        self._runs: list[np.ndarray] = []

    def add(self, keys: Sequence[Hashable]) -> list[int]:
        """The positions of the keys that are repeats."""
        return self.add_hashes(np.fromiter(map(hash, keys), np.int64, len(keys))).tolist()

    def add_hashes(self, keys: np.ndarray) -> np.ndarray:
        hashes, firsts = np.unique(keys, return_index=True)
        for run in self._runs:
            new = run.take(run.searchsorted(hashes), mode="clip") != hashes
            hashes, firsts = hashes[new], firsts[new]
        while self._runs and len(self._runs[-1]) <= 2 * len(hashes):
            hashes = np.concatenate([self._runs.pop(), hashes])
            hashes.sort(kind="stable")
        if len(hashes):
            self._runs.append(hashes)
        repeated = np.ones(len(keys), bool)
        repeated[firsts] = False
        return np.flatnonzero(repeated)
