"""Runs many patterns from many tokens at once, by table look-up.

The table is filled as texts need it. Each step moves every run on by one token, whatever the number of
patterns, and no pattern is longer than a fixed number of tokens, so the time is linear in the text.
"""

import threading
from collections.abc import Iterator, Sequence

import numpy as np

from clinrex.rules.alphabet import Alphabet
from clinrex.rules.graph import Graph, members
from clinrex.rules.pattern import Pattern
from clinrex.rules.scan import Array, Tokens, ranges

_MOST_CELLS = 1 << 23
_UNKNOWN, _DEAD, _START = range(3)


class Automaton:
    """A state is the steps that wait for a token, and the patterns that matched before the last one."""

    def __init__(
        self, patterns: Sequence[Pattern], backwards: bool = False, anywhere: Sequence[int] = ()
    ) -> None:
        self._graph = Graph(patterns, backwards, anywhere)
        self._alphabet = Alphabet(self._graph.tests)
        self._backwards = backwards
        self._lock = threading.Lock()
        self.words = len(patterns) // 64 + 1
        """How many 64-bit words a set of patterns takes."""
        self._forget()

    def _forget(self) -> None:
        self._states = [(0, 0), (0, 0), (self._graph.start, 0)]
        self._numbers = {(0, 0): _DEAD}
        self._settled: dict[tuple[int, int], int] = {}
        self._table: Array = np.zeros((0, 0), np.int32)
        self._alive: Array = np.zeros(0, bool)
        self._sets: Array = np.zeros((0, self.words), np.uint64)
        self._counts: Array = np.zeros(0, np.intp)
        self._listed: Array = np.zeros(0, np.intp)

    def matches(self, tokens: Tokens, origins: Array | None = None) -> tuple[Array, Array, Array]:
        """Every match that begins at one of `origins` (default: anywhere): its pattern, origin and length.

        An origin is the position of the first token or, backwards, the position after the last.
        """
        if origins is None:
            origins = np.flatnonzero(tokens.ids) + self._backwards
        with self._lock:
            found = [(origins[:0], origins[:0], origins[:0])]
            for length, (runs, states) in enumerate(self._steps(tokens, origins)):
                hit = np.flatnonzero(self._counts.take(states))
                if len(hit):
                    found.append((states.take(hit), runs.take(hit), np.full(len(hit), length)))
            states, runs, lengths = map(np.concatenate, zip(*found, strict=True))
            counts = self._counts.take(states)
            patterns = self._listed.take(ranges(self._first.take(states), counts))
        return patterns, np.repeat(origins.take(runs), counts), np.repeat(lengths, counts)

    def matched(self, tokens: Tokens, origins: Array) -> Array:
        """For each origin, the set of patterns that match from there, as a row of 64-bit words."""
        sets = np.zeros((len(origins), self.words), np.uint64)
        with self._lock:
            for runs, states in self._steps(tokens, origins):
                hit = np.flatnonzero(self._counts.take(states))
                if len(hit):
                    sets[runs.take(hit)] |= self._sets.take(states.take(hit), axis=0)
        return sets

    def matched_within(self, tokens: Tokens, first: Array, stop: Array) -> tuple[Array, Array]:
        """For each run of tokens, the patterns that match from its start: within it, and to its end."""
        origins, which = np.unique(first, return_inverse=True)
        lengths = stop - first
        limits = np.zeros(len(origins), np.intp)
        np.maximum.at(limits, which, lengths)
        order = np.argsort(lengths.astype(np.uint8), kind="stable")
        bounds = np.cumsum(np.bincount(lengths)).tolist()
        so_far = np.zeros((len(origins), self.words), np.uint64)
        some, whole = np.zeros((2, len(first), self.words), np.uint64)
        state_of = np.zeros(len(origins), np.intp)
        with self._lock:
            steps = self._steps(tokens, origins, limits)
            for begin, end in zip([0, *bounds], bounds, strict=False):
                runs, states = next(steps, (origins[:0], origins[:0]))
                state_of[:] = _DEAD
                state_of[runs] = states
                so_far[runs] |= self._sets.take(states, axis=0)
                done = order[begin:end]
                its_runs = which.take(done)
                some[done] = so_far.take(its_runs, axis=0)
                whole[done] = self._sets.take(state_of.take(its_runs), axis=0)
        return some, whole

    def _steps(
        self, tokens: Tokens, origins: Array, limits: Array | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """For 0, 1, 2... tokens read: the live runs, and states that say what matched at that length."""
        symbols = self._alphabet.table(tokens.vocabulary)
        if self._table.size > _MOST_CELLS:
            self._forget()
        self._make_room()
        # Backwards, the white space to cross is that before the token just read.
        ids, spacing = (tokens.ids, tokens.spacing[1:]) if self._backwards else (tokens.ids, tokens.spacing)
        direction = -1 if self._backwards else 1
        runs, at = np.arange(len(origins)), origins - self._backwards
        states = np.full(len(origins), _START, np.int32)
        length = 0
        while len(runs):
            columns = symbols.take(ids.take(at)) * 3 + spacing.take(at)
            before, states = states, self._table.take(states * self._table.shape[1] + columns)
            if not states.all():
                self._fill(before[states == _UNKNOWN], columns[states == _UNKNOWN])
                states = self._table[before, columns]
            yield runs, states
            alive = self._alive.take(states)
            if limits is not None:
                alive &= limits.take(runs) > length
            if not alive.all():
                going = np.flatnonzero(alive)
                runs, at, states = runs.take(going), at.take(going), states.take(going)
            at, length = at + direction, length + 1

    def _fill(self, states: Array, columns: Array) -> None:
        graph, bits = self._graph, self._alphabet.bits
        states, columns = np.divmod(np.unique(states.astype(np.int64) << 32 | columns), 1 << 32)
        reached = []
        for state, column in zip(states.tolist(), columns.tolist(), strict=True):
            symbol, spacing = divmod(column, 3)
            if (state, spacing) not in self._settled:
                self._settled[state, spacing] = graph.after_spacing(self._states[state][0], spacing)
            steps = self._settled[state, spacing]
            key = graph.after_token(steps, bits[symbol]), steps & graph.matched
            if key not in self._numbers:
                self._numbers[key] = len(self._states)
                self._states.append(key)
            reached.append(self._numbers[key])
        self._make_room()
        self._table[states, columns] = reached

    def _make_room(self) -> None:
        """Grow the arrays to cover the states and symbols met so far."""
        rows, columns = self._table.shape
        wanted = len(self._states), 3 * len(self._alphabet.bits)
        if wanted[0] > rows or wanted[1] > columns:
            shape = [
                had if had >= need else need * 3 // 2
                for had, need in zip(self._table.shape, wanted, strict=True)
            ]
            table = np.zeros(shape, np.int32)
            table[:rows, :columns] = self._table
            self._table = table
        if new := self._states[len(self._alive) :]:
            sets = b"".join(matched.to_bytes(8 * self.words, "little") for _, matched in new)
            listed = [pattern for _, matched in new for pattern in members(matched)]
            self._alive = np.append(self._alive, [steps != 0 for steps, _ in new])
            self._sets = np.append(self._sets, np.frombuffer(sets, np.uint64).reshape(len(new), -1), axis=0)
            self._counts = np.append(self._counts, [matched.bit_count() for _, matched in new])
            self._listed = np.append(self._listed, np.array(listed, np.intp))
            self._first = np.cumsum(self._counts) - self._counts
