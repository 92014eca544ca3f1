"""What a link card learns from: each training value's candidate owners, with their cues."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from clinrex.arrays import Array
from clinrex.data.labels import was_asked
from clinrex.learning.links.tasks import LinkTask
from clinrex.learning.privacy import support
from clinrex.learning.solver import indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.runtime.choose import Chosen
from clinrex.runtime.link import extent_of, margin_of
from clinrex.runtime.link_cues import (
    LINK_WORD,
    NAME_WORD,
    OTHER_WORD,
    UNFAMILIAR_WORD,
    Extent,
    LinkCue,
    LinkCues,
    LinkReach,
    Surroundings,
)

_LEAST_REACH, _MOST_REACH = LinkReach(20, 8, 3, False), LinkReach(60, 30, 8, True)
_WITHIN_REACH = 0.97
"""The share of the training links that the reach is set to cover."""
_NEAR_BEFORE, _NEAR_AFTER = 150, 80
"""Words within so many characters of a value are those that could have been its name."""
_OFTEN, _SELDOM = 0.3, 0.1
"""Of the groups that have a word near a value, the shares that have it in a name."""
_SURE_MARGIN = 100
MOST_LINKED_VALUES = 5000
"""More add nothing to a card, and each takes about 30 kB."""


class TrainingValue(NamedTuple):
    """A value with its owners. A value that the model finds by mistake has none."""

    example: int
    extent: Extent
    margin: int
    owners: frozenset[Extent]


class LinkRows(NamedTuple):
    """A row for each candidate of each value. `parts @ fires` says which `cues` it has.

    `overlaps` marks those that touch a right one. `allowed` marks the cues that pass the privacy floor.
    """

    value_of: Array
    right: Array
    overlaps: Array
    parts: csr_array
    fires: csr_array
    cues: list[LinkCue]
    allowed: Array


def _overlap(one: Extent, other: Extent) -> bool:
    return one[0] < other[1] and other[0] < one[1]


class LinkExamples:
    """One kind of link in a training set. `chosen` has what the model finds in each example."""

    def __init__(self, training: ValueExamples, task: LinkTask, chosen: dict[int, list[Chosen]]) -> None:
        self.training, self.task, self._chosen = training, task, chosen
        self._links = {
            at: [(self._plain(at, value[:2]), self._plain(at, owner[:2])) for value, owner in links]
            for at, links in task.links.items()
        }
        self._near: dict[int, set[str]] = defaultdict(set)
        self._named: dict[int, set[str]] = defaultdict(set)
        for at, links in self._links.items() if task.names else ():
            for (start, end), owner in links:
                named = self._words_in(at, *owner)
                near = self._words_in(at, max(start - _NEAR_BEFORE, 0), end + _NEAR_AFTER)
                self._named[training.groups[at]].update(named)
                self._near[training.groups[at]].update(named, near[1:-1])  # Those at the ends may be cut.
        self._times_near = Counter(word for words in self._near.values() for word in words)
        self._times_named = Counter(word for words in self._named.values() for word in words)

    def words_of(self, kind: str) -> tuple[str, ...]:
        return tuple(sorted(word for word in self._times_near if self._familiar(None, word) == kind))

    def reach(self) -> LinkReach:
        """Far enough for nearly all the links."""
        sizes = []
        for at, links in self._links.items():
            layout, count = self.training.reader(at).layout, partial(self._count, at)
            for value, owner in links:
                apart = layout.sentence_at(value[0]) != layout.sentence_at(owner[0])
                sizes.append((count(owner[0], value[0]), count(value[1], owner[1]), count(*owner), apart))
        needed = np.quantile(sizes, _WITHIN_REACH, axis=0, method="higher")
        before, after, longest, apart = np.clip(needed, _LEAST_REACH, _MOST_REACH).tolist()
        return LinkReach(before, after, longest if self.task.names else 0, bool(apart))

    def share_with_several_owners(self) -> float:
        counts = [
            count for links in self._links.values() for count in Counter(value for value, _ in links).values()
        ]
        return sum(count > 1 for count in counts) / len(counts)

    def share_short(self) -> float:
        """Of the labelled values, the share that the model finds only short of its threshold."""
        margins = [value.margin for at in self._links for value in self._values(at) if value.owners]
        return sum(margin < 0 for margin in margins) / len(margins)

    def rows(self, reach: LinkReach) -> LinkRows:
        parts: dict[LinkCues, int] = {}
        part_ids, table = array("i"), array("i")
        for number, (value, around) in enumerate(self._surroundings(reach)):
            owners = list(
                around.names()
                if reach.longest
                else around.values(self._spans(value.example, self.task.owner))
            )
            if value.owners and value.owners.isdisjoint(each.extent for each in owners):
                continue
            for each in owners:
                part_ids.extend(parts.setdefault(part, len(parts)) for part in (*each.own, each.relation))
                overlaps = any(_overlap(each.extent, owner) for owner in value.owners)
                table.extend(
                    (number, self.training.groups[value.example], each.extent in value.owners, overlaps)
                )
        value_of, groups, right, overlaps_right = np.reshape(table, (-1, 4)).T
        cues: dict[LinkCue, int] = {}
        cue_ids = np.array([cues.setdefault(cue, len(cues)) for part in parts for cue in part], np.intp)
        part_of_cue = np.repeat(np.arange(len(parts)), list(map(len, parts)))
        fires = indicator(part_of_cue, cue_ids, (len(parts), len(cues)))
        row_of_part = np.repeat(np.arange(len(right)), len(part_ids) // max(len(right), 1))
        by_row = indicator(row_of_part, np.array(part_ids), (len(right), len(parts)))
        by_group = indicator(groups, np.arange(len(right)), (groups.max(initial=0) + 1, len(right)))
        in_group, has_cue = (by_group @ by_row @ fires).nonzero()
        allowed = support(has_cue, in_group, len(cues)) >= self.training.min_support
        value_of = np.unique(value_of, return_inverse=True)[1]
        return LinkRows(value_of, right > 0, overlaps_right > 0, by_row, fires, list(cues), allowed)

    def _surroundings(self, reach: LinkReach) -> Iterator[tuple[TrainingValue, Surroundings]]:
        training = self.training
        asked = [
            at
            for at, each in enumerate(training.examples)
            if was_asked(each, self.task.label) and was_asked(each, self.task.owner)
        ]
        values = [value for at in asked for value in self._values(at)]
        others: dict[int, list[Extent]] = {}
        for value in values[:: len(values) // MOST_LINKED_VALUES + 1]:
            at = value.example
            if at not in others:
                others[at] = self._other_values(at)
            # Without a group's own words, the card meets as many unfamiliar ones as it will in use.
            familiar: Callable[[str], str] = partial(self._familiar, training.groups[at])
            yield (
                value,
                Surroundings(
                    training.documents[at],
                    value.extent,
                    value.margin,
                    others[at],
                    reach,
                    familiar,
                    training.words,
                ),
            )

    def _values(self, at: int) -> Iterator[TrainingValue]:
        """Those that the model finds, each with the owners labelled there, and those that it misses."""
        owners_at: dict[int, set[Extent]] = defaultdict(set)
        for value, owner in self._links.get(at, ()):
            for place in range(*value):
                owners_at[place].add(owner)
        found = [each for each in self._chosen.get(at, ()) if each.settings.label == self.task.label]
        covered = {place for each in found for place in range(*extent_of(each))}
        missed = [each for each in self._spans(at, self.task.label) if covered.isdisjoint(range(*each))]
        margins = {extent_of(each): margin_of(each) for each in found} | dict.fromkeys(missed, _SURE_MARGIN)
        for extent, margin in margins.items():
            owners = frozenset(owner for place in range(*extent) for owner in owners_at.get(place, ()))
            yield TrainingValue(at, extent, margin, owners)

    def _other_values(self, at: int) -> list[Extent]:
        if not self.task.names:
            return sorted(self._plain(at, span[:2]) for span in self.training.examples[at].spans)
        return sorted(extent_of(each) for each in self._chosen.get(at, ()) if margin_of(each) >= 0)

    def _familiar(self, without_group: int | None, word: str) -> str:
        near, named = self._times_near[word], self._times_named[word]
        if without_group is not None:
            near -= word in self._near[without_group]
            named -= word in self._named[without_group]
        if near < self.training.min_support or _SELDOM * near < named < _OFTEN * near:
            return UNFAMILIAR_WORD
        return NAME_WORD if named >= _OFTEN * near else OTHER_WORD

    def _spans(self, at: int, label: str) -> list[Extent]:
        return [self._plain(at, span[:2]) for span in self.training.examples[at].spans if span.label == label]

    def _plain(self, at: int, extent: Extent) -> Extent:
        return self.training.documents[at].from_given(*extent)

    def _count(self, at: int, start: int, end: int) -> int:
        return len(LINK_WORD.findall(self.training.documents[at].folded, start, end))

    def _words_in(self, at: int, start: int, end: int) -> list[str]:
        found = LINK_WORD.finditer(self.training.documents[at].folded, start, end)
        return [each[0] for each in found if each["word"]]
