"""A note as every step sees it. It is made once, however many models read it."""

from functools import cached_property
from typing import Any

from clinrex.text.markup.plain import PlainText, may_hide_words, plain
from clinrex.text.quantities import Quantities
from clinrex.text.tokens import fold


class Document:
    """`text` has the note's words without their markup. Steps use its offsets, and rows the note's own.

    Where the note is a window cut from a longer one, `text` starts with what stood `above` it, such as a
    heading. That is read for context alone: the note itself `begins` after it.

    >>> document = Document("EF &lt;20%")
    >>> document.text, document.to_given(3, 6)
    ('EF <20%', (3, 9))
    """

    def __init__(self, given: str, above: str | None = None) -> None:
        self.given, self._above = given, plain(above).text if above else ""
        self.begins = len(self._above)
        self.readers: dict[Any, Any] = {}
        """What the reader has made of it, by the words that it read with."""

    @cached_property
    def _plain(self) -> PlainText:
        return plain(self.given)

    @cached_property
    def text(self) -> str:
        return self._above + self._plain.text

    @property
    def rough_text(self) -> str:
        """Quicker to come by than `own_text`. They differ in white space and in characters outside ASCII."""
        return self._plain.text if may_hide_words(self.given) else self.given

    @property
    def own_text(self) -> str:
        """`text` with spaces in place of what stood above."""
        return " " * self.begins + self._plain.text

    @cached_property
    def folded(self) -> str:
        """As long as `text`. A Windows line end becomes a space and a line break."""
        return fold(self.text.replace("\r\n", " \n"))

    @property
    def own_folded(self) -> str:
        """`folded` with spaces in place of what stood above."""
        return " " * self.begins + self.folded[self.begins :]

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.text, self.folded)

    def to_given(self, start: int, end: int) -> tuple[int, int]:
        return self._plain.to_given(start - self.begins, end - self.begins)

    def from_given(self, start: int, end: int) -> tuple[int, int]:
        if self._plain.rewrites:
            start, end = self._plain.to_plain(start, end)
        return start + self.begins, end + self.begins

    def written(self, start: int, end: int) -> str:
        """A span's words, letter for letter as in the note unless markup stands in the way."""
        words, given = self.text[start:end], self.given[slice(*self.to_given(start, end))]
        return given if given == words or fold(given).split() == fold(words).split() else words
