"""What every base model has, and how one is stored."""

import hashlib
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from clinrex.arrays import Array
from clinrex.files import replacing
from clinrex.matching.tokens import Tokens

DAMAGED = "its base model is damaged. Restore a copy, or train again."
_UNIX = 3


class Base(ABC):
    """Its `record` goes into the model file. Its `files`, if any, go into one archive beside that."""

    name: ClassVar[str]
    keeps_privacy_floor: ClassVar[bool] = True

    @abstractmethod
    def probabilities(self, texts: Sequence[str], windows: Tokens) -> Array:
        """A row for each text that has a window, in order, with a column for each class."""

    @abstractmethod
    def words(self) -> list[str]:
        """Every word, phrase or n-gram of the notes that it holds."""

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """Plain JSON."""

    def files(self) -> Mapping[str, bytes]:
        """What is too large for JSON, by file name."""
        return {}

    @classmethod
    @abstractmethod
    def restore(cls, record: dict[str, Any], files: Mapping[str, bytes], classes: int) -> Self:
        """The base that was stored. A bad record raises `InputError` or msgspec's `ValidationError`."""

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The `base` field of the model file."""
        return {
            "name": self.name,
            "keeps_privacy_floor": self.keeps_privacy_floor,
            "files": {name: file_hash(contents) for name, contents in self.files().items()},
            **self.record(),
        }

    def save_beside(self, model_path: Path) -> None:
        if files := self.files():
            with replacing(archive_of(model_path)) as file, zipfile.ZipFile(file, "w") as archive:
                for name, contents in files.items():
                    # With a fixed date and system, the same base gives the same bytes.
                    entry = zipfile.ZipInfo(name)
                    entry.create_system = _UNIX
                    archive.writestr(entry, contents)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Base) and self.stored == other.stored


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def archive_of(model_path: Path) -> Path:
    return model_path.with_name(f"{model_path.name}.base")


def window_texts(texts: Sequence[str], windows: Tokens) -> list[str]:
    """For each text that has a window, its windows as they were written, with a line break between them."""
    stretches: dict[int, list[str]] = {at: [] for at in windows.text_of_window().tolist()}
    for at, start, end in windows.window_offsets():
        stretches[at].append(texts[at][start:end])
    return ["\n".join(each) for each in stretches.values()]


def file_hash(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()
