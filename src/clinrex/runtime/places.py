"""The sentences in which a label could have a value. Reading one is the slowest step, so no others are read.

Standard library only.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clinrex.reader.glance import TRAITS_WITH_SIGNS, may_be_in_a_quantity, named_from, signs_of
from clinrex.reader.mentions import Reader
from clinrex.runtime.scoring import RegexRule
from clinrex.runtime.window import Window
from clinrex.text.keywords import Offsets

Hits = Sequence[Sequence[Offsets] | None]
"""Where each of the sought keyword sets stands in a note."""


class PlaceToRead(NamedTuple):
    """A sentence, as far as it lies in the window at this position or else `past` it, before the next."""

    window: int
    past: bool
    sentence: Offsets


class _Decisive(NamedTuple):
    """A rule, with the positions of its keyword sets among those that are sought."""

    rule: RegexRule
    name_words: tuple[int, ...]
    own_words: tuple[int, ...]


class Places:
    """No span reaches the threshold without a decisive rule, and most of those fire only near certain words.

    The caller finds these `sought` keywords, in one pass with those of all other models.
    """

    def __init__(self, rules: Sequence[RegexRule], threshold: int) -> None:
        decisive = _decisive_rules(rules, threshold)
        self.sought = list(dict.fromkeys(each for it in decisive for each in it.name_words + it.own_words))
        position = self.sought.index
        self._decisive = [
            _Decisive(rule, tuple(map(position, rule.name_words)), tuple(map(position, rule.own_words)))
            for rule in decisive
        ]

    def of(self, reader: Reader, windows: Sequence[Window], hits: Hits | None) -> dict[PlaceToRead, bool]:
        """Each place, and whether only a rule on names may fire there. Without `hits`, all is read."""
        places: dict[PlaceToRead, bool] = {}
        everything = [(0, len(reader.layout.text))]
        for each in self._decisive:
            stretches = everything if hits is None else _stretches(each, reader, windows, hits)
            needs_a_name = bool(each.name_words)
            for nth, past, start, end in _overlaps(windows, stretches) if stretches else ():
                for sentence in reader.layout.sentences(start, end) if needs_a_name or not past else ():
                    place = PlaceToRead(nth, past, sentence)
                    is_news = place not in places or places[place] > needs_a_name
                    if is_news and (past or windows[nth].has_nearby(each.rule.nearby, sentence)):
                        places[place] = needs_a_name
        return places


def _decisive_rules(rules: Sequence[RegexRule], threshold: int) -> list[RegexRule]:
    """Those in favour, but for some that together fall short: the hardest to place, and the weakest."""
    decisive = [] if threshold > 0 else [RegexRule(0, "", 0, ())]  # Any number will do.
    left_out = 0
    in_favour = (rule for rule in rules if rule.points > 0)
    for rule in sorted(in_favour, key=lambda rule: (bool(rule.own_words), rule.points)):
        if rule.name_words or 0 < threshold <= left_out + rule.points:
            decisive.append(rule)
        else:
            left_out += rule.points
    return decisive


def _stretches(each: _Decisive, reader: Reader, windows: Sequence[Window], hits: Hits) -> Sequence[Offsets]:
    """Stretches that overlap each sentence in which a rule could fire, in order."""
    rule, name_words, own_words = each
    for nth in name_words + own_words:
        if not hits[nth]:
            return ()
    if own_words:
        return [hit for hit in hits[own_words[0]] or () if may_be_in_a_quantity(reader, *hit)]
    if name_words:
        return sorted(named_from(reader, *hit) for hit in hits[name_words[0]] or ())
    bounds = [(window.start, window.end) for window in windows]
    for place, traits in rule.facts:
        if place == "it is" and isinstance(traits, tuple) and TRAITS_WITH_SIGNS.issuperset(traits):
            return sorted(sign for stretch in bounds for sign in signs_of(reader, traits, *stretch))
    return [near for window in windows for near in window.around(*rule.nearby[0])] if rule.nearby else bounds


def _overlaps(
    windows: Sequence[Window], stretches: Sequence[Offsets]
) -> Iterator[tuple[int, bool, int, int]]:
    """Cuts stretches at the windows' edges. Each piece comes once, with its window and if it is past it."""
    edges = [edge for window in windows for edge in (window.start, window.end)]
    reached = edges[0]
    for start, end in stretches:
        start = max(start, reached)
        while start < end:
            after = bisect_right(edges, start)
            reached = min(end, edges[after]) if after < len(edges) else end
            yield (after - 1) // 2, after % 2 == 0, start, reached
            start = reached
