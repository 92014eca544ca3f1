"""A stretch of a note as a rule's regexes see it. Standard library only."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from clinrex.text.document import Document
from clinrex.text.keywords import Offsets, Reach, around, folded_hits
from clinrex.text.phrases import compiled
from clinrex.text.respelling import Respelling, respellings
from clinrex.text.tokens import AFTER_A_TOKEN, LETTER, NUMBER, TOKEN

RegexTest = tuple[str, str, int]
"""A condition on words: its place, its regex, and the most tokens that the regex can match."""

_LONGEST_TESTED = 1000
"""A longer sentence may be a piece of one endless token, and each piece would step over all of it."""
_REST_OF_A_TOKEN = re.compile(rf"(?:(?<={LETTER}){LETTER}++|(?:(?<=\d)[.,]?|(?<=\d[.,])){NUMBER})?").match
"""Tokens read the same backwards, so this and `_so_many_tokens` work both ways."""


@lru_cache(maxsize=256)
def _so_many_tokens(count: int) -> Callable[[str, int], Any]:
    """Passes over that many tokens, and the white space after them."""
    return re.compile(rf"(?>\s*+(?>{TOKEN.pattern})){{0,{count}}}+\s*+").match


class Window:
    """Most windows have no number that a rule on words is asked about, so each part is made when needed."""

    def __init__(self, document: Document, start: int, end: int, joining: bool | None) -> None:
        self.start, self.end, self._document, self._joining = start, end, document, joining
        self._searched: dict[tuple[str, int, int], bool] = {}

    def moved_to(self, span: Offsets) -> "Window":
        return Window(self._document, *span, self._joining)

    @cached_property
    def text(self) -> str:
        """Folded and respelt, with a line break at each end."""
        folded, at, pieces = self._document.folded, self.start, []
        for first, last, token in self._respellings:
            pieces += [folded[at:first], token]
            at = last
        return "".join(["\n", *pieces, folded[at : self.end], "\n"])

    @cached_property
    def _respellings(self) -> list[Respelling]:
        if self._joining is None:
            return []
        return list(respellings(self._document.quantities, self.start, self.end, self._joining))

    @cached_property
    def _origins(self) -> Sequence[int]:
        at, origins = self.start, []
        for first, last, token in self._respellings:
            origins += [*range(at, first), *[first] * len(token)]
            at = last
        return [*origins, *range(at, self.end + 1)] if origins else range(at, self.end + 1)

    @cached_property
    def _backwards(self) -> str:
        return self.text[::-1]

    def offset(self, at: int) -> int:
        """The place in the document of a place in this window."""
        return self._origins[min(max(at, 1), len(self._origins)) - 1]

    def tokens_of(self, start: int, end: int) -> Offsets:
        """Where in `text` the tokens start and end that a span of the document stands on."""
        size, origins = len(self.text), self._origins
        first = size - _REST_OF_A_TOKEN(self._backwards, size - bisect_left(origins, start + 1)).end()  # type: ignore[union-attr]
        return first, _REST_OF_A_TOKEN(self.text, bisect_left(origins, end) + 1).end()  # type: ignore[union-attr]

    def _before(self, at: int, tokens: int) -> int:
        size = len(self.text)
        return size - _so_many_tokens(tokens)(self._backwards, size - at).end()

    def _after(self, at: int, tokens: int) -> int:
        return _so_many_tokens(tokens)(self.text, at).end()

    def matches(self, regex: str, reach: int) -> Iterator[Offsets]:
        """Every span of the document that the regex matches whole, by start and then by end."""
        text, at = self.text, 0
        whole, search = compiled(regex + r"\s*+\Z").match, compiled(AFTER_A_TOKEN + regex).search
        while (found := search(text, at)) and (first := TOKEN.search(text, found.start())):
            for last in islice(TOKEN.finditer(text, found.start()), reach):
                if whole(text, found.start(), self._after(last.end(), 0)):
                    yield self.offset(first.start()), self.offset(last.end())
            at = first.end()

    def stretch(self, place: str, first: int, last: int, reach: int) -> Offsets:
        """The part of `text` to search for a condition on the tokens between these places."""
        if place == "preceded by":
            return self._before(first, reach), first
        if place == "followed by":
            return last, self._after(last, reach)
        return self._before(first, 0), self._after(last, 0)

    def around(self, regex: str, reach: int) -> Iterator[Offsets]:
        """The stretches of the document that are within so many tokens of a match."""
        for found in compiled(regex).finditer(self.text):
            yield (
                self.offset(self._before(found.start(), reach)),
                self.offset(self._after(found.end(), reach)),
            )

    def has_nearby(self, regexes: Iterable[tuple[str, int]], span: Offsets) -> bool:
        """Whether each regex may match within so many tokens of a span of the document."""
        if span[1] - span[0] > _LONGEST_TESTED:
            return True
        for regex, reach in regexes:
            first, last = self.tokens_of(max(span[0], self.start), min(span[1], self.end))
            if not self._has(regex, self._before(first, reach), self._after(last, reach)):
                return False
        return True

    def all_hold(self, tests: Iterable[RegexTest], first: int, last: int) -> bool:
        """Whether conditions hold for the tokens between these places."""
        return all(
            self._has(regex, *self.stretch(place, first, last, reach)) for place, regex, reach in tests
        )

    def _has(self, regex: str, start: int, end: int) -> bool:
        """Candidates share their edges, and so most searches."""
        key = regex, start, end
        if key not in self._searched:
            self._searched[key] = compiled(regex).search(self.text[start:end]) is not None
        return self._searched[key]


def windows_of(document: Document, reach: Reach, found: Sequence[Offsets] | None = None) -> list[Window]:
    """What a model reads of a note. `found` has the hits of its keywords, if they are known."""
    if not reach.keywords:
        return [Window(document, document.begins, len(document.text), reach.joining)]
    folded = document.own_folded
    spans = around(folded, folded_hits(folded, reach.keywords) if found is None else found, reach.window)
    return [Window(document, start, end, reach.joining) for start, end in spans]
