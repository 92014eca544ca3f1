"""Progress bars, on standard error and only in a terminal."""

from collections.abc import Iterable
from typing import Any


def progress(items: Iterable[Any] | None, doing: str, **options: Any) -> Any:
    """A tqdm bar that appears once work has taken a second, and leaves nothing behind."""
    from tqdm import tqdm

    return tqdm(items, desc=doing, disable=None, delay=1, leave=False, **options)
