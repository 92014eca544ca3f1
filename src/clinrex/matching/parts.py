"""A batch of notes, in parts. Each is searched for keywords and tokenised at most once, for all models."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from clinrex.matching.prefilter import MOST_KEYWORD_CHARACTERS, prefilter
from clinrex.matching.tokens import Tokens, scan
from clinrex.text.document import Document
from clinrex.text.keywords import Keywords, Offsets, keyword_search

BATCH_CHARACTERS = 250_000
"""About how much text is tokenised at once: small enough for the processor's cache."""


class BatchPart:
    """Some documents, for models with these keywords. `positions` are theirs in the batch."""

    def __init__(
        self, documents: Sequence[Document], keyword_sets: Sequence[Keywords], positions: Sequence[int] = ()
    ) -> None:
        self.documents, self.positions, self._keyword_sets = documents, positions, keyword_sets
        self._hits: dict[Keywords, dict[int, list[Offsets]]] = {}

    @cached_property
    def tokens(self) -> Tokens:
        return scan([document.own_text for document in self.documents])

    def hits(self, keyword_sets: Sequence[Keywords]) -> dict[Keywords, dict[int, list[Offsets]]]:
        """Where each of these stands, in each document that has it. One search finds all that are known."""
        if not all(map(self._hits.__contains__, keyword_sets)):
            self._hits |= self._searched([*self._keyword_sets, *keyword_sets])
        return self._hits

    def _searched(self, keyword_sets: Sequence[Keywords]) -> dict[Keywords, dict[int, list[Offsets]]]:
        search = keyword_search(*dict.fromkeys(keyword_sets))
        found: list[dict[int, list[Offsets]]] = [{} for _ in search.sets]
        for at, document in enumerate(self.documents):
            for nth, its in search.hits(document.own_folded).items():
                found[nth][at] = its
        return dict(zip(search.sets, found, strict=True))


def parts(
    documents: Sequence[Document], keyword_sets: Sequence[Keywords], sought: Sequence[Keywords] = ()
) -> Iterator[BatchPart]:
    """The documents that any of these models may have something to read in, a part at a time.

    Each model has one of the `keyword_sets`. Their rules look for the `sought` ones too.
    """
    lengths = [len(document.given) for document in documents]
    wanted: Iterable[int] = range(len(documents))
    if all(keyword_sets) and sum(lengths) > BATCH_CHARACTERS:
        keywords = tuple(keyword for keywords in keyword_sets for keyword in keywords)
        if sum(map(len, keywords)) <= MOST_KEYWORD_CHARACTERS:
            wanted = prefilter([document.rough_text for document in documents], keywords)
    for positions in _runs(wanted, lengths):
        yield BatchPart([documents[at] for at in positions], [*keyword_sets, *sought], positions)


def _runs(positions: Iterable[int], lengths: Sequence[int]) -> Iterator[list[int]]:
    run, size = [], 0
    for at in positions:
        run.append(at)
        size += lengths[at] + 3
        if size >= BATCH_CHARACTERS:
            yield run
            run, size = [], 0
    if run:
        yield run
