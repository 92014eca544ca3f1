"""The windows around a model's keywords, for many notes at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from clinrex.arrays import Array, ranges
from clinrex.errors import NoteError
from clinrex.matching.alphabet import Alphabet
from clinrex.matching.parts import BatchPart
from clinrex.matching.tokens import GLUED, Tokens, scan
from clinrex.rules.pattern import NUMBER, Family, Leaf, Word
from clinrex.runtime.window import Window, windows_of
from clinrex.text.document import Document
from clinrex.text.keywords import Keywords, Offsets, Reach, keyword_regex
from clinrex.text.records import MOST_CHARACTERS
from clinrex.text.respelling import respellings
from clinrex.text.tokens import TOKEN, fold


def documents_of(notes: Iterable[Any]) -> list[Document]:
    """A document for each text, or for each record with a `text`."""
    documents = []
    for at, note in enumerate(notes):
        text, above = (note, None) if isinstance(note, str) else (note.text, getattr(note, "above", None))
        if len(text) > MOST_CHARACTERS:
            raise NoteError(at, f"is longer than {MOST_CHARACTERS:,} characters")
        documents.append(Document(text, above))
    return documents


class ModelWindows:
    """What one model reads of a part: as `tokens` for the matcher, or as `texts` for regexes.

    Each is made when first asked for, so a model whose values are the reader's quantities tokenises nothing.
    """

    def __init__(self, part: BatchPart, reach: Reach) -> None:
        self.documents, self._part, self._reach = part.documents, part, reach

    @cached_property
    def tokens(self) -> Tokens:
        keywords, words, joining = self._reach
        windows = in_windows(self._part.tokens, keywords, words)
        return windows if joining is None else respelt(windows, self.documents, joining)

    @cached_property
    def texts(self) -> dict[int, list[Window]]:
        """For each document that has any."""
        keywords, documents = self._reach.keywords, self.documents
        if not keywords:
            return {at: windows_of(document, self._reach, ()) for at, document in enumerate(documents)}
        found = self._part.hits([keywords])[keywords]
        return {at: windows_of(documents[at], self._reach, its) for at, its in found.items()}

    def hits(self, keyword_sets: Sequence[Keywords]) -> list[dict[int, list[Offsets]]]:
        """For each of these, where it stands in each document that has it."""
        found = self._part.hits(keyword_sets)
        return [found[keywords] for keywords in keyword_sets]


def in_windows(tokens: Tokens, keywords: tuple[str, ...], words: int) -> Tokens:
    """The windows of `text.keywords.windows`, for all the texts at once."""
    if not keywords:
        return tokens
    first, stop = keyword_hits(tokens, keywords)
    if not len(first):
        return tokens.windows(first, stop)
    word_starts = np.flatnonzero(tokens.spacing != GLUED)
    low = word_starts.take(word_starts.searchsorted(first, side="right") - 1 - words, mode="clip")
    high = word_starts.take(word_starts.searchsorted(stop) + words, mode="clip")
    before, after = tokens.edges_around(first)
    low, high = np.maximum(low, before + 1), np.minimum(high, after)
    apart = np.concatenate(([True], low[1:] > high[:-1], [True]))
    return tokens.windows(low[apart[:-1]], high[apart[1:]])


def respelt(windows: Tokens, documents: Sequence[Document], joining: bool) -> Tokens:
    """The same windows, with numbers spelt as rules on their size must see them."""
    found = [
        (at, *each)
        for at, start, end in windows.window_offsets()
        for each in respellings(documents[at].quantities, start, end, joining)
    ]
    if not found:
        return windows
    texts, starts, ends, tokens = zip(*found, strict=True)
    first, stop = windows.runs(np.array(texts), np.array(starts), np.array(ends))
    ids, token_ends, kept = windows.ids.copy(), windows.ends.copy(), np.ones(len(windows), bool)
    ids[first], token_ends[first] = scan(tokens, windows.vocabulary).ids[1::2], windows.ends[stop - 1]
    kept[ranges(first + 1, stop - first - 1)] = False
    return replace(
        windows,
        ids=ids[kept],
        spacing=windows.spacing[kept],
        starts=windows.starts[kept],
        ends=token_ends[kept],
    )


def keyword_hits(tokens: Tokens, keywords: tuple[str, ...]) -> tuple[Array, Array]:
    """The runs of tokens that keywords stand on. The regex is tried only where a keyword's first token is."""
    alphabet = _openings(keywords)
    symbols = alphabet.symbols(tokens.vocabulary, tokens.ids)
    tried = np.flatnonzero(np.array(alphabet.bits, bool).take(symbols))
    limits = tokens.starts[tokens.edges_around(tried)[1]]
    match, first, ends, reached = keyword_regex(keywords).match, [], [], 0
    for at, start, limit in zip(tried.tolist(), tokens.starts[tried].tolist(), limits.tolist(), strict=True):
        if start >= reached and (hit := match(tokens.folded, start, limit)):
            reached = hit.end()
            first.append(at)
            ends.append(reached)
    return np.array(first, np.intp), tokens.starts.searchsorted(np.array(ends, np.intp))


@lru_cache(maxsize=64)
def _openings(keywords: tuple[str, ...]) -> Alphabet:
    tests: dict[Leaf, int] = {}
    for keyword in map(fold, keywords):
        head = TOKEN.findall(keyword)[0]
        if head[0].isdecimal():
            tests[NUMBER] = 1
        else:
            tests[Family(keyword) if keyword == f"{head}*" and head.isalnum() else Word(head)] = 1
    return Alphabet(tests)
