"""A fine-tuned transformer as it is stored. PyTorch takes seconds to import, so it waits for a note."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec

from clinrex.arrays import Array
from clinrex.errors import InputError
from clinrex.garbage import collected_seldom
from clinrex.matching.tokens import Tokens
from clinrex.models.bases.base import DAMAGED, Base, window_texts

if TYPE_CHECKING:
    from clinrex.models.bases.network import Network

_NOTICE = "The privacy floor does not hold for these weights. Guard them as you guard the notes."


class _Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    notice: str
    monte_carlo: bool = True
    """Files saved by 0.1.0 do not say, and all have it."""


class _Config(msgspec.Struct):
    id2label: dict[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class BertBase(Base):
    """`contents` has the network's settings, its tokeniser and its weights, by file name.

    With `monte_carlo`, a probability is the mean of several passes with dropout left on, as in the paper.
    """

    name = "bert"
    keeps_privacy_floor = False
    contents: Mapping[str, bytes]
    monte_carlo: bool

    def probabilities(self, texts: Sequence[str], windows: Tokens) -> Array:
        return self.network.chances(window_texts(texts, windows))

    def words(self) -> list[str]:
        """None that can be listed: its vocabulary is the encoder's own."""
        return []

    def record(self) -> dict[str, Any]:
        return msgspec.to_builtins(_Record(_NOTICE, self.monte_carlo))

    def files(self) -> Mapping[str, bytes]:
        return self.contents

    @classmethod
    def restore(cls, record: dict[str, Any], files: Mapping[str, bytes], classes: int) -> Self:
        try:
            config = msgspec.json.decode(files["config.json"], type=_Config)
        except (KeyError, msgspec.DecodeError):
            raise InputError(DAMAGED) from None
        if len(config.id2label) != classes:
            raise InputError(DAMAGED)
        return cls(files, msgspec.convert(record, _Record).monte_carlo)

    def __getstate__(self) -> dict[str, Any]:
        # The network is rebuilt in each worker.
        return {"contents": self.contents, "monte_carlo": self.monte_carlo}

    @cached_property
    def network(self) -> "Network":
        with collected_seldom():
            from clinrex.models.bases.network import Network

            return Network(self.contents, self.monte_carlo)
