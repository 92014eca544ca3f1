"""Finds a typed value in its note, by meaning."""

from collections.abc import Iterator, Sequence
from math import floor, log10
from typing import NamedTuple

from clinrex.text.meaning import Meaning, meaning, plain_tokens
from clinrex.text.numerals import read_numeral
from clinrex.text.quantities import NOT_A_QUANTITY
from clinrex.text.tokens import TOKEN, fold, origins
from clinrex.text.values import quantity

_MOST_BEFORE, _MOST_AFTER = 7, 16
_RUNS = sorted(
    ((before, after) for before in range(_MOST_BEFORE + 1) for after in range(1, _MOST_AFTER + 1)), key=sum
)


class Occurrence(NamedTuple):
    """Where a value stands, and where its first number does (or its first word, if it has none)."""

    start: int
    end: int
    anchor: int


def occurrences(text: str, typed: str, sizes: tuple[int, ...] = ()) -> list[Occurrence]:
    """Every place where a note states a typed value, in order. None overlaps another.

    A place that reads just as typed is taken with the same edges. Elsewhere the span is the shortest that
    means the same, with its unit if one was typed.

    >>> occurrences("Room 4. Did more than four METs.", ">4")
    [Occurrence(start=12, end=26, anchor=22)]
    """
    folded = fold(text)
    at, tokens = origins(text, folded), list(TOKEN.finditer(folded))
    starts, ends = [at[each.start()] for each in tokens], [at[each.end()] for each in tokens]
    wanted, read = meaning(typed, sizes=sizes), quantity(typed, sizes=sizes)
    words = [each[0] for each in tokens]
    literal = [
        Occurrence(starts[first], ends[stop - 1], starts[anchor])
        for first, stop, anchor in _spelt(words, TOKEN.findall(fold(typed)))
    ]
    if read == NOT_A_QUANTITY:
        runs = () if literal else _spelt(plain_tokens(words), wanted.amount)
        return literal or [Occurrence(starts[first], ends[stop - 1], starts[at]) for first, stop, at in runs]

    # The typed number itself settles what 12,500 is in the note.
    number = abs(read.low or 0 if read.value is None else read.value)
    sizes = (floor(log10(number or read.high or 1)),)

    def fits(start: int, end: int) -> bool:
        return meaning(text, start, end, sizes).matches(wanted)

    found = [each for each in literal if fits(each.start, each.end)]
    for anchor, token in enumerate(tokens):
        numeral = read_numeral(folded, token.start(), sizes)
        if numeral and abs(float(numeral[0])) == number:
            span = _shortest(text, starts, ends, anchor, wanted, sizes)
            found += [Occurrence(*span, starts[anchor])] if span and fits(*span) else []
    # A reviewer may have typed 4 for "> 4". That is the place, if the note has no plain 4.
    return _apart(found) or [each for each in literal if _has_amount(text, each, read[1:4], sizes)]


def _spelt(words: Sequence[object], typed: Sequence[object]) -> Iterator[tuple[int, int, int]]:
    """The runs of tokens that equal the typed ones, each with the place of its first number."""
    anchor = next((at for at, word in enumerate(typed) if str(word)[0].isdecimal()), 0)
    stop = 0
    for first, word in enumerate(words if typed else ()):
        if word == typed[0] and first >= stop and list(words[first : first + len(typed)]) == list(typed):
            stop = first + len(typed)
            yield first, stop, first + anchor


def _shortest(
    text: str, starts: list[int], ends: list[int], anchor: int, wanted: Meaning, sizes: tuple[int, ...]
) -> tuple[int, int] | None:
    """The shortest span around a number that means what was typed, even when read alone."""
    for before, after in _RUNS:
        if before <= anchor <= len(starts) - after:
            start, end = starts[anchor - before], ends[anchor + after - 1]
            alone = meaning(text[start:end], sizes=sizes)
            if alone.amount == wanted.amount and (
                not wanted.unit or alone.unit == quantity(text, start, end, sizes).unit
            ):
                return start, end
    return None


def _has_amount(text: str, place: Occurrence, numbers: tuple[object, ...], sizes: tuple[int, ...]) -> bool:
    read = quantity(text, place.start, place.end, sizes)
    return read == NOT_A_QUANTITY or read[1:4] == numbers


def _apart(found: list[Occurrence]) -> list[Occurrence]:
    """Of places that overlap, the one listed first."""
    taken: set[int] = set()
    kept = []
    for each in found:
        if taken.isdisjoint(range(each.start, each.end)):
            taken.update(range(each.start, each.end))
            kept.append(each)
    return sorted(kept)
