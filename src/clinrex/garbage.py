"""Keeps Python's garbage collector from slowing the reading of notes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_SEARCHES = 200_000
OBJECTS_IN_TRAINING = 10_000_000
"""Training keeps all that it has read until its end, so a search would find next to nothing."""


@contextmanager
def collected_seldom(objects: int = _OBJECTS_BETWEEN_SEARCHES) -> Iterator[None]:
    """The reader makes many small objects and no cycles. Searching them for cycles adds up to a fifth."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], objects))
    try:
        yield
    finally:
        gc.set_threshold(*usual)
