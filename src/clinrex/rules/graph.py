"""Patterns as one graph of steps, in which a set of steps is the bits of an integer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from clinrex.rules.pattern import (
    ANYTHING,
    LINE_BREAK,
    SAME_LINE,
    Choice,
    Gap,
    Leaf,
    Pattern,
    Phrase,
    Repeat,
    Spacing,
    Term,
    single_tokens,
)
from clinrex.rules.scan import GLUED, NEW_LINE, SPACED

_ALLOWED = {
    "no space": (GLUED,),
    "space": (SPACED, NEW_LINE),
    "line break": (NEW_LINE,),
    "same line": (GLUED, SPACED),
}


class Graph:
    """Step `i` of the first `len(patterns)` means that pattern `i` has matched. The others read a token,
    or test the spacing. `anywhere` lists the patterns that may begin at any later token, too.
    """

    def __init__(self, patterns: Sequence[Pattern], backwards: bool, anywhere: Sequence[int] = ()) -> None:
        self._backwards = backwards
        self._next = [0] * len(patterns)
        self._reads: dict[Leaf, int] = defaultdict(int)
        self._bars: dict[Leaf, int] = defaultdict(int)
        self._passes = [0, 0, 0]
        self._spacings = 0
        self.matched = (1 << len(patterns)) - 1
        entries = [self._add(pattern, 1 << at) for at, pattern in enumerate(patterns)]
        self.start = 0
        for entry in entries:
            self.start |= entry
        if anywhere:
            self.start |= self._read([ANYTHING], 1 << len(self._next))
            for at in anywhere:
                self._next[-1] |= entries[at]
        # For the alphabet: the steps that a leaf lets through and, in the bits above, those that it bars.
        self.tests = {
            leaf: self._reads[leaf] | self._bars[leaf] << len(self._next)
            for leaf in [*self._reads, *self._bars]
        }

    def after_spacing(self, steps: int, spacing: int) -> int:
        """The steps reached once every test of the spacing is settled."""
        while passing := steps & self._passes[spacing]:
            steps = steps & ~self._spacings | self._follow(passing)
        return steps & ~self._spacings

    def after_token(self, steps: int, bits: int) -> int:
        return self._follow(steps & bits & ~(bits >> len(self._next)))

    def _follow(self, steps: int) -> int:
        reached = 0
        for step in members(steps):
            reached |= self._next[step]
        return reached

    def _add(self, pattern: Pattern, then: int) -> int:
        """Add a pattern that leads on to the steps `then`, and return the steps that begin it."""
        match pattern:
            case Phrase(parts):
                for part in parts if self._backwards else reversed(parts):
                    then = self._add(part, then)
                return then
            case Choice(options):
                leaves = [option for option in options if isinstance(option, Leaf)]
                entry = self._read(leaves, then) if leaves else 0
                for option in options:
                    if not isinstance(option, Leaf):
                        entry |= self._add(option, then)
                return entry
            case Term(_, inner):
                return self._add(inner, then)
            case Repeat(part, least, most):
                entry = then
                for _ in range(most - least):
                    entry = self._add(part, entry) | then
                for _ in range(least):
                    entry = self._add(part, entry)
                return entry
            case Gap():
                return self._gap(pattern, then)
            case Spacing(name):
                step = self._step(then)
                self._spacings |= step
                for spacing in _ALLOWED[name]:
                    self._passes[spacing] |= step
                return step
        return self._read([pattern], then)

    def _gap(self, gap: Gap, then: int) -> int:
        def on_the_line(steps: int) -> int:
            return self._add(SAME_LINE, steps) if LINE_BREAK in gap.without else steps

        entry, steps = on_the_line(then), 0
        for _ in range(gap.most):
            step = self._read([ANYTHING], entry)
            entry, steps = on_the_line(step | then), steps | step
        for barrier in gap.without:
            for leaf in single_tokens(barrier):
                self._bars[leaf] |= steps
        return entry

    def _read(self, leaves: list[Leaf], then: int) -> int:
        step = self._step(then)
        for leaf in leaves:
            self._reads[leaf] |= step
        return step

    def _step(self, then: int) -> int:
        self._next.append(then)
        return 1 << len(self._next) - 1


def members(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
