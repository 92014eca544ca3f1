"""Keeps the last digits of a calculation from deciding anything.

`exp`, `log` and long sums round differently on each system. Two conditions that are equally good would then
be told apart by chance, and the model would depend on where it was trained.
"""

import numpy as np

from clinrex.arrays import Array

_STEPS_IN_ONE = 2**20


def snapped(numbers: Array) -> Array:
    """To about six decimals. The step is a power of two, so sums of these are exact in any order.

    >>> snapped(np.array([0.1 + 0.2])) == snapped(np.array([0.3]))
    array([ True])
    """
    return np.rint(numbers * _STEPS_IN_ONE) / _STEPS_IN_ONE
