"""Finds the reader's quantities that are candidates for a label. Both runtimes share this.

Reading a sentence is the slowest step, so it reads only those in which the label could have a value.
Standard library only.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from clinrex.reader.facts import Facts, last_number_of
from clinrex.reader.glance import TRAITS_WITH_SIGNS, follows_a_number, named_from, signs_of
from clinrex.reader.mentions import SECOND_OF_RATIO, Mention, Reader, reader_of
from clinrex.reader.vocabulary import Words
from clinrex.runtime.choose import Candidate
from clinrex.runtime.scoring import RegexRule, Scorer
from clinrex.runtime.window import Window
from clinrex.text.document import Document
from clinrex.text.keywords import Offsets

EXTENT_PARTS = ("comparator", "number", "ratio", "unit", "ending")
"""What a value's text may take in, as in `over 120/80 mmHg or so`. An extent lists some of these."""

Hits = Sequence[Sequence[Offsets] | None]
"""Where each of the sought keyword sets stands in a note."""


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
    return (
        each
        for each in reader.mentions(start, end)
        if start <= each.written.first and each.written.last <= end
    )


class _Decisive(NamedTuple):
    """A rule, with the positions of its keyword sets among those that are sought."""

    rule: RegexRule
    name_words: tuple[int, ...] = ()
    last_words: tuple[int, ...] = ()


_ANY_NUMBER = _Decisive(RegexRule(0, "", 0, ()))


class QuantityFinder:
    """Finds the spans that `extents` give for each number, and that reach a threshold.

    No span reaches it without one of the decisive rules, and most of those can fire only near certain words.
    The caller finds these `sought` keywords, in one pass with those of all other models.
    """

    def __init__(self, extents: Sequence[str], rules: Sequence[RegexRule], threshold: int) -> None:
        self._extents, self._scorer, self._threshold = extents, Scorer(rules), threshold
        decisive = _decisive_rules(rules, threshold)
        self.sought = [
            *dict.fromkeys(each for rule in decisive for each in rule.name_words + rule.last_words)
        ]
        position = self.sought.index
        self._decisive = [
            _Decisive(rule, tuple(map(position, rule.name_words)), tuple(map(position, rule.last_words)))
            for rule in decisive
        ]

    def find(
        self, document: Document, windows: Sequence[Window], hits: Hits | None, words: Words
    ) -> Iterator[Candidate]:
        """The candidates, as far as their window holds them. Without `hits`, every sentence is read."""
        reader = reader_of(document, words)
        scored, may_be_named = self._scorer.scored, self._scorer.may_be_named
        for (nth, sentence), needs_a_name in sorted(self._places(reader, windows, hits).items()):
            window = windows[nth]
            low, high = window.start, window.end
            for mention in reader.numbers_of(sentence):
                if low <= mention.written.first and mention.written.last <= high:
                    if needs_a_name and not may_be_named(mention):
                        continue
                    for start, end in filter(
                        None, dict.fromkeys(map(span_of, repeat(mention), self._extents))
                    ):
                        facts = Facts(reader, max(start, low), min(end, high), mention)
                        if candidate := scored(facts, window, self._threshold):
                            yield candidate

    def _places(
        self, reader: Reader, windows: Sequence[Window], hits: Hits | None
    ) -> dict[tuple[int, Offsets], bool]:
        """Each window's sentences in which a decisive rule may fire, and whether only with a name."""
        places: dict[tuple[int, Offsets], bool] = {}
        for each in [_ANY_NUMBER] if hits is None else self._decisive:
            if not (stretches := _stretches(each, reader, windows, hits or ())):
                continue
            needs_a_name = bool(each.name_words)
            for nth, start, end in _overlaps(windows, stretches):
                for sentence in reader.layout.sentences(start, end):
                    is_news = (nth, sentence) not in places or places[nth, sentence] > needs_a_name
                    if is_news and windows[nth].has_nearby(each.rule.nearby, sentence):
                        places[nth, sentence] = needs_a_name
        return places


quantity_finder = lru_cache(maxsize=256)(QuantityFinder)


def _decisive_rules(rules: Sequence[RegexRule], threshold: int) -> list[RegexRule]:
    """Those in favour, but for some that together fall short: the hardest to place, and the weakest."""
    if threshold <= 0:
        return [_ANY_NUMBER.rule]
    decisive, left_out = [], 0
    for rule in sorted(rules, key=lambda rule: (bool(rule.name_words + rule.last_words), rule.points)):
        if left_out + rule.points >= threshold:
            decisive.append(rule)
        elif rule.points > 0:
            left_out += rule.points
    return decisive


def _stretches(each: _Decisive, reader: Reader, windows: Sequence[Window], hits: Hits) -> Sequence[Offsets]:
    """Stretches that overlap each sentence in which a rule could fire, in order."""
    rule, name_words, last_words = each
    for nth in name_words + last_words:
        if not hits[nth]:
            return ()
    if last_words:
        return [hit for hit in hits[last_words[0]] or () if follows_a_number(reader, *hit)]
    if name_words:
        return sorted(named_from(reader, *hit) for hit in hits[name_words[0]] or ())
    for place, traits in rule.facts:
        if place == "it is" and TRAITS_WITH_SIGNS.issuperset(traits):
            return sorted(
                sign for each in windows for sign in signs_of(reader, (*traits,), each.start, each.end)
            )
    if rule.nearby:
        return [stretch for each in windows for stretch in each.around(*rule.nearby[0])]
    return [(each.start, each.end) for each in windows]


def _overlaps(windows: Sequence[Window], stretches: Sequence[Offsets]) -> Iterator[tuple[int, int, int]]:
    """The parts of these stretches that lie in windows, none twice, each with its window's position."""
    nth = reached = 0
    for start, end in stretches:
        start = max(start, reached)
        while nth < len(windows) and start < end and windows[nth].start < end:
            window = windows[nth]
            if start < window.end:
                yield nth, max(start, window.start), min(end, window.end)
            if end < window.end:
                break
            nth += 1
        reached = max(reached, end)
