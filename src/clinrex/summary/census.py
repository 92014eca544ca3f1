"""Who was read by which model, and whose notes failed."""

from collections import Counter

import numpy as np

from clinrex.arrays import Array, distinct
from clinrex.summary.observations import Observations


class Census:
    """A patient who was read and had nothing still belongs in the denominator."""

    def __init__(self) -> None:
        self.failed: Counter[tuple[int, int]] = Counter()
        """By patient and model."""
        self._pairs = [np.zeros((2, 0), np.int64)]
        """Each has a row of patients and a row of models."""

    def add(self, rows: Observations) -> None:
        self.failed.update(
            zip(rows.patient[rows.failed].tolist(), rows.model[rows.failed].tolist(), strict=True)
        )
        self._pairs.append(np.array(distinct(rows.patient, rows.model)))
        if sum(each.size for each in self._pairs[1:]) > self._pairs[0].size:
            self._pairs = [self._merged()]

    def pairs(self) -> list[list[int]]:
        """Each patient with each model that has a row of theirs, in order."""
        return self._merged().T.tolist()

    def _merged(self) -> Array:
        return np.array(distinct(*np.hstack(self._pairs)))


def failed_notes(count: int) -> str | None:
    return f"{count} of the notes failed" if count else None
