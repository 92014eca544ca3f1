"""Finds a label's candidates among the reader's quantities, for both runtimes. Standard library only."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from operator import attrgetter

from clinrex.reader.facts import Facts, last_number_of
from clinrex.reader.mentions import Reader, reader_of
from clinrex.reader.roles import SECOND_OF_RATIO, Mention
from clinrex.reader.vocabulary import Words
from clinrex.runtime.choose import Candidate
from clinrex.runtime.places import Hits, Places
from clinrex.runtime.scoring import RegexRule, Scorer
from clinrex.runtime.window import Window
from clinrex.text.document import Document

EXTENT_PARTS = ("comparator", "number", "ratio", "unit", "ending")
"""What a value's text may take in, as in `over 120/80 mmHg or so`. An extent lists some of these."""


def span_of(mention: Mention, extent: str) -> tuple[int, int] | None:
    """As much of a quantity as an extent takes in. A whole ratio is that of its first number alone."""
    if "ratio" in extent and mention.role == SECOND_OF_RATIO:
        return None
    first, last = mention.written, last_number_of(mention) if "ratio" in extent else mention.written
    start = first.start if "comparator" in extent else first.first
    if "ending" in extent and last.end > last.unit_end:
        return start, last.end
    return start, last.unit_end if "unit" in extent else last.last


def numbers_in(reader: Reader, start: int, end: int) -> Iterator[Mention]:
    """The numbers that lie wholly in a window."""
    return (each for each in reader.mentions(start, end) if _lies_in(each, start, end))


def _lies_in(mention: Mention, start: int, end: int) -> bool:
    return start <= mention.written.first and mention.written.last <= end


class QuantityFinder:
    """Finds the spans that `extents` give for each number of a window, and that reach a threshold.

    A table's column or a list of results may run on past the window of its name. A number there counts if a
    rule on its name fires, and the rules on words then see its sentence.
    """

    def __init__(self, extents: Sequence[str], rules: Sequence[RegexRule], threshold: int) -> None:
        self._extents, self._scorer, self._threshold = extents, Scorer(rules), threshold
        self._places = Places(rules, threshold)
        self._on_names = [rule.id for rule in rules if rule.name_words and rule.points > 0]
        self.sought = self._places.sought

    def find(
        self, document: Document, windows: Sequence[Window], hits: Hits | None, words: Words
    ) -> Iterator[Candidate]:
        """`hits` are those of the `sought` keywords, if they are known."""
        reader, may_be_named = reader_of(document, words), self._scorer.may_be_named
        for (nth, past, sentence), needs_a_name in sorted(self._places.of(reader, windows, hits).items()):
            window = windows[nth]
            for mention in reader.numbers_of(sentence):
                if past:
                    if _runs_on(mention, windows, nth) and may_be_named(mention):
                        found = self._candidates(reader, mention, window.moved_to(sentence))
                        yield from (each for each in found if each.has_any(self._on_names))
                elif _lies_in(mention, window.start, window.end) and (
                    not needs_a_name or may_be_named(mention)
                ):
                    yield from self._candidates(reader, mention, window)

    def _candidates(self, reader: Reader, mention: Mention, window: Window) -> Iterator[Candidate]:
        """As far as the window holds them."""
        for start, end in filter(None, dict.fromkeys(map(span_of, repeat(mention), self._extents))):
            facts = Facts(reader, max(start, window.start), min(end, window.end), mention)
            if candidate := self._scorer.scored(facts, window, self._threshold):
                yield candidate


quantity_finder = lru_cache(maxsize=256)(QuantityFinder)


def _runs_on(mention: Mention, windows: Sequence[Window], nth: int) -> bool:
    """Whether a number ends between this window and the next, and has its name from a window."""
    following = windows[nth + 1].start if nth + 1 < len(windows) else mention.written.last
    if not mention.named_at or not windows[nth].end < mention.written.last <= following:
        return False
    start, end = mention.named_at
    before = bisect_right(windows, end - 1, key=attrgetter("start"))
    return before > 0 and start < windows[before - 1].end
