"""A classifier's hits, and what the reader says of each. Both runtimes share this. Standard library only."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from clinrex.reader.context import Context
from clinrex.reader.facts import Facts, FactTest
from clinrex.reader.mentions import Reader
from clinrex.reader.roles import Mention


class JudgedHit(Facts):
    """The facts of a span that a `mentions` pattern matched.

    They are those of its last number if the pattern asks for one. Otherwise its words are read as words, so
    that `denies type 2 diabetes` is negated.
    """

    def __init__(self, reader: Reader, start: int, end: int, of_number: bool) -> None:
        super().__init__(reader, start, end)
        self._of_number = of_number

    @cached_property
    def mention(self) -> Mention | None:
        numbers = list(self._reader.mentions(self._start, self._end)) if self._of_number else []
        return numbers[-1] if numbers else None

    @cached_property
    def context(self) -> Context:
        return super().context if self.mention else self._reader.context(self._start, self._end)


class HitFacts(NamedTuple):
    """What a rule asks the reader about one of its hits."""

    tests: tuple[FactTest, ...]
    of_number: bool

    def hold(self, reader: Reader, start: int, end: int) -> bool:
        return JudgedHit(reader, start, end, self.of_number).all_hold(self.tests)

    def first(self, reader: Reader, spans: Iterable[tuple[int, int]]) -> tuple[int, int] | None:
        """The first of these spans of which they all hold."""
        return next((span for span in spans if self.hold(reader, *span)), None)
