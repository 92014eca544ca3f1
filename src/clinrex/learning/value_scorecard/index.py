"""The scorecard's training index: every condition worth trying, as a sparse column over the candidates."""

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array, numbered, ranges
from clinrex.learning.privacy import support
from clinrex.learning.solver import indicator
from clinrex.learning.training_set import ValueExamples
from clinrex.learning.value_scorecard.token_views import TokenViews
from clinrex.rules.pattern import NUMBER, Gap, Pattern, Range, choice, phrase
from clinrex.rules.readable import readable
from clinrex.rules.rule import Condition, Place
from clinrex.rules.terms import term

_LONGEST_SHAPE = 7
_KEY_BASE = 1_000_003
_NEAR, _CLEAR = Gap(2), Gap(7, (NUMBER, term("stop")))


class Frame(NamedTuple):
    """What conditions must share to become options of one rule: a place, the gap between them and the value,
    and any second condition.
    """

    place: Place
    gap: Gap | None = None
    also: Place | None = None
    also_test: int = 0
    sizes: bool = False


class _Template(NamedTuple):
    """Conditions of one form. At each of `parts`, the condition is the `token_tests`, in a row."""

    frame: Frame
    parts: Array
    token_tests: Sequence[Array]


class ConditionIndex:
    """`parts @ fires` says which conditions fire on which candidates.

    A candidate's parts are its start, its end and itself, so what many candidates share is stored once.
    """

    def __init__(self, training: ValueExamples, first: Array, stop: Array) -> None:
        self._views, self._ids = TokenViews(training), training.tokens.ids
        starts, start_of = np.unique(first, return_inverse=True)
        stops, stop_of = np.unique(stop, return_inverse=True)
        groups = training.group_at[np.concatenate((first, starts, stops - 1))]
        own, start_parts, stop_parts = np.split(
            np.arange(len(groups)), [len(first), len(first) + len(starts)]
        )
        columns = np.concatenate((own, start_parts[start_of], stop_parts[stop_of]))
        self.parts = indicator(np.tile(own, 3), columns, (len(first), len(groups)))

        self._conditions: list[tuple[Frame, list[int]]] = []
        templates = chain(
            self._beside("preceded by", starts, start_parts),
            self._beside("followed by", stops, stop_parts),
            self._edges(starts, start_parts, stops, stop_parts),
            self._inside(first, stop),
        )
        fired = (self._added(each, groups, training.min_support) for each in templates)
        where = list(map(np.concatenate, zip(*fired, strict=True)))
        self.fires = indicator(where[0], where[1], (len(groups), len(self._conditions)), bool)
        self.lengths = np.array([len(tests) - bool(frame.also) for frame, tests in self._conditions], np.intp)

    def frame(self, column: int, by_role: bool = False) -> Hashable:
        """What conditions must share to be joined. `by_role` joins only single words of one kind."""
        frame, tests = self._conditions[column]
        if by_role and not frame.sizes:
            role = self._views.role(tests[0])
            return (frame, role) if len(tests) == 1 and role else ("alone", column)
        return frame._replace(also_test=tests[-1]) if frame.also else frame

    def idea(self, column: int) -> Hashable:
        """The same for a word on one side of the value, however far away, and for a word within it."""
        frame, tests = self._conditions[column]
        if len(tests) > 1:
            return "alone", column
        side = frame.place if frame.place.endswith(" by") else "within"
        return side, readable(self._views.pattern(tests[0]))

    def has_a_word(self, column: int) -> bool:
        _, tests = self._conditions[column]
        return any(map(self._views.role, tests))

    def is_plain(self, column: int) -> bool:
        """Not a word's ending, a rare word, a small word at a distance, or one size among several numbers."""
        frame, tests = self._conditions[column]
        if self._views.any_word in tests:
            return False
        roles = [self._views.role(test) for test in tests]
        return not (frame.sizes or "ending" in roles or (frame.gap and roles[0] in ("small word", "sign")))

    def conditions(self, columns: Array) -> tuple[Condition, ...]:
        """The conditions of the rule that fires where any of these columns, all of one frame, does."""
        (place, gap, also, *_), (*_, also_test) = self._conditions[columns[0]]
        listed = [self._conditions[column][1][: -1 if also else None] for column in columns]
        pattern = either([phrase(map(self._views.pattern, tests)) for tests in listed])
        if gap:
            pattern = phrase([pattern, gap] if place == "preceded by" else [gap, pattern])
        if not also:
            return (Condition(place, pattern),)
        both = Condition(place, pattern), Condition(also, self._views.pattern(also_test))
        return both[::-1] if place == "followed by" else both

    def _added(self, template: _Template, groups: Array, min_support: int) -> tuple[Array, Array]:
        """Add a template's conditions that enough groups share. Returns each part and column that fires."""
        frame, parts, token_tests = template
        seen = np.flatnonzero(reduce(np.logical_and, token_tests))
        if len(token_tests) == 1:
            distinct, which = numbered(token_tests[0][seen], self._views.count)
        else:
            key = reduce(
                lambda key, tests: key * _KEY_BASE + tests, (each[seen] for each in token_tests[::-1])
            )
            distinct, which = np.unique(key, return_inverse=True)
        # A phrase can tell more than its words do, so it must pass the privacy floor as a whole.
        least = max(min_support * (len(token_tests) > 1), 2)
        kept = support(which, groups[parts[seen]], len(distinct)) >= least
        columns = np.cumsum(kept, dtype=np.int32) - 1 + len(self._conditions)
        examples = np.zeros(len(distinct), np.intp)
        examples[which] = seen
        tests = np.column_stack([each[examples[kept]] for each in token_tests])
        self._conditions += [(frame, each) for each in tests.tolist()]
        fires = kept[which]
        return parts[seen[fires]].astype(np.int32), columns[which[fires]]

    def _beside(self, place: Place, edges: Array, parts: Array) -> Iterator[_Template]:
        """Conditions on what stands before a start, or after an end."""
        views, outward = self._views, -1 if place == "preceded by" else 1
        at = (edges - (outward < 0))[:, None] + outward * np.arange(_CLEAR.most + 1)
        at = at.clip(0, len(self._ids) - 1)
        at *= np.logical_and.accumulate(self._ids[at] != 0, axis=1)
        next_to = Frame(place)
        yield _Template(next_to, parts, [views.spacing[edges]])
        yield _Template(next_to, parts, [views.word[at[:, 0]]])
        yield _Template(next_to, parts, [views.ending[at[:, 0]]])
        for view in (views.shape, views.word):
            yield _Template(next_to, parts, [view[at[:, 0]], view[at[:, 1]]][::outward])
        ends = views.is_number[at] | views.is_stop[at]
        for gap, within in (
            (_NEAR, at[:, : _NEAR.most + 1] > 0),
            (_CLEAR, ends.cumsum(axis=1) == ends),
        ):
            rows, steps = np.nonzero(within)
            for view in (views.telling if gap == _CLEAR else views.stem, views.distant):
                yield _Template(Frame(place, gap), parts[rows], [view[at[rows, steps]]])

    def _edges(
        self, starts: Array, start_parts: Array, stops: Array, stop_parts: Array
    ) -> Iterator[_Template]:
        """Conditions on a candidate's first or last token, alone and with its neighbour outside."""
        views = self._views
        for view in (views.word, views.form):
            yield _Template(Frame("starts with"), start_parts, [view[starts]])
            yield _Template(Frame("ends with"), stop_parts, [view[stops - 1]])
        opens, closes = Frame("preceded by", also="starts with"), Frame("followed by", also="ends with")
        yield _Template(opens, start_parts, [views.mixed[starts - 1], views.shape[starts]])
        yield _Template(closes, stop_parts, [views.mixed[stops], views.mixed[stops - 1]])

    def _inside(self, first: Array, stop: Array) -> Iterator[_Template]:
        """Conditions that depend on both ends of a candidate."""
        views, lengths, last, own = self._views, stop - first, stop - 1, np.arange(len(first))
        longer = np.flatnonzero(lengths > 1)
        for frame, view, at in (
            (Frame("starts with"), views.mixed, first[longer]),
            (Frame("ends with"), views.mixed, last[longer] - 1),
            (Frame("ends with"), views.word, last[longer] - 1),
        ):
            yield _Template(frame, longer, [view[at], view[at + 1]])
        where, parts = ranges(first, lengths), np.repeat(own, lengths)
        for view in (views.word, views.lexical):
            yield _Template(Frame("contains"), parts, [view[where]])
        yield _Template(Frame("contains", sizes=True), parts, [views.size[where]])
        for length in range(1, _LONGEST_SHAPE + 1):
            its = np.flatnonzero(lengths == length)
            for view in (views.shape, views.word):
                yield _Template(Frame("is"), its, [view[first[its] + step] for step in range(length)])
        yield _Template(
            Frame("preceded by", also="followed by"), own, [views.mixed[first - 1], views.mixed[stop]]
        )
        yield _Template(
            Frame("preceded by", also="ends with"), own, [views.stem[first - 1], views.word[last]]
        )


def either(options: list[Pattern]) -> Pattern:
    """Any of these options, with ranges in order and those that meet made one."""
    joined: list[Range] = []
    for band in sorted((each for each in options if isinstance(each, Range)), key=lambda band: band.low or 0):
        meets = joined and joined[-1].high == band.low
        joined.append(Range(joined.pop().low, band.high) if meets else band)
    bands = [NUMBER if band == Range() else band for band in joined]
    return choice([*bands, *(each for each in options if not isinstance(each, Range))])
