"""Writing a file so that it is either whole or absent."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clinrex.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft beside `path` to write to. It takes the place of `path` only if the block succeeds."""
    target = Path(path)
    draft = target.parent / f".{target.name}.{os.getpid()}.draft"
    try:
        try:
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{target}: cannot be written ({error.strerror}). "
            "Check that its folder exists and has room, and that no other program has it open."
        ) from None
