"""Checks an annotation tool's spans against their text, and mends offsets that count in another way."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from operator import and_
from typing import Any, NamedTuple

from clinrex.data.contents import BOM
from clinrex.data.remarks import Remarks
from clinrex.data.tables.cells import as_name
from clinrex.errors import InputError
from clinrex.text.records import Span


class Annotation(NamedTuple):
    """A span as a tool wrote it: one or more (start, end) pieces, and the text that it says is there.

    `name` is what relations call it.
    """

    pieces: tuple[tuple[int, int], ...]
    label: str
    quote: str | None = None
    place: str | None = None
    name: Hashable = None


Placed = tuple[tuple[Span, ...], ...]
"""The spans of each of a text's marks: none if it holds no text, and several if it has a gap."""


class Counting(NamedTuple):
    """A way to count characters. The default is clinrex's own: each code point is one."""

    utf16: bool = False
    crlf_as_one: bool = False
    skips_bom: bool = False

    def __str__(self) -> str:
        ways = ("UTF-16 units", "CRLF as one character", "no byte-order mark")
        return " and ".join(way for way, used in zip(ways, self, strict=True) if used) or "code points"

    def within(self, matters: "Counting") -> "Counting":
        """This way of counting, less what makes no difference to a text."""
        return Counting(*map(and_, self, matters))


CODE_POINTS = Counting()
COUNTINGS = [
    Counting(utf16, crlf, bom) for bom in (False, True) for utf16 in (False, True) for crlf in (False, True)
]
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d_])[^\W\d_]|(?<=\d)[.,]?\d|(?<=\d[.,])\d")


class _Fit(NamedTuple):
    """Checked spans, and what to tell the user about how they were read."""

    placed: Placed
    remarks: tuple[str, ...]


def as_offset(cell: Any, place: str) -> int:
    text = as_name(cell) or ""
    if not re.fullmatch(r"-?[0-9]{1,12}(\.0*)?", text):
        raise InputError(f"{place}: a span's start or end is missing or not a whole number. Correct it.")
    return int(text.partition(".")[0])


def mark(start: Any, end: Any, label: Any, quote: Any, place: str, name: Hashable = None) -> Annotation:
    """A mark of one piece, from the cells of a record."""
    return Annotation(
        ((as_offset(start, place), as_offset(end, place)),),
        as_name(label) or Span._field_defaults["label"],
        quote if isinstance(quote, str) else None,
        name=name,
    )


def cuts_a_word(text: str, span: Span) -> bool:
    """Whether a span starts or ends inside a word or a number."""
    return any(_INSIDE_A_WORD.match(text, edge) for edge in (span.start, span.end))


def checked_spans(
    text: str, marks: Sequence[Annotation], place: str, remarks: Remarks, usual: Counting = CODE_POINTS
) -> tuple[Span, ...]:
    return spans_in(placed_marks(text, marks, place, remarks, usual))


def spans_in(placed: Placed) -> tuple[Span, ...]:
    return tuple(sorted({span for spans in placed for span in spans}))


def what_matters(text: str) -> Counting:
    return Counting(not text.isascii() and bool(_ASTRAL.search(text)), "\r\n" in text, text.startswith(BOM))


def placed_by(text: str, marks: Sequence[Annotation], counting: Counting) -> Placed | None:
    """The spans under one way of counting, or None if a mark is off its quote or outside the text."""
    found = _read(text, marks, counting.within(what_matters(text)), "", False)
    return found.placed if isinstance(found, _Fit) else None


def placed_marks(
    text: str,
    marks: Sequence[Annotation],
    place: str,
    remarks: Remarks,
    usual: Counting = CODE_POINTS,
    by_word_edges: bool = False,
) -> Placed:
    """The spans of one text, as code points with no white space at their ends.

    Offsets are counted the tool's `usual` way. If a quote disagrees, another way is taken only if it fits
    every mark. `by_word_edges` is for tools that quote nothing, and count in ways that their exports do not
    record: there the evidence is that no span cuts a word.
    """
    if not marks:
        return ()
    first, *others = _ways(usual, what_matters(text))
    quoted = any(each.quote is not None for each in marks)
    by_word_edges = by_word_edges and bool(others) and not quoted
    found = _read(text, marks, first, place, by_word_edges)
    if isinstance(found, _Fit):
        remarks.add(place, *found.remarks)
        return found.placed
    tried = reversed(others) if quoted or by_word_edges else ()
    readings = {_read(text, marks, way, place, by_word_edges): way for way in tried}
    fits = [(each, way) for each, way in readings.items() if isinstance(each, _Fit)]
    if len(fits) == 1:
        fit, way = fits[0]
        remarks.add(place, *fit.remarks, f"offsets were mended, as they fit only by counting {way}")
        return fit.placed
    # A span that cuts a word however it is counted is the annotator's doing, and `check` reports it.
    if by_word_edges and len({_read(text, marks, way, place, False) for way in (first, *others)}) == 1:
        return placed_marks(text, marks, place, remarks, usual)
    raise InputError(found)


@cache
def _ways(usual: Counting, matters: Counting) -> list[Counting]:
    """The ways of counting that differ in what `matters` to a text, the usual one first."""
    return list(dict.fromkeys(each.within(matters) for each in (usual, *COUNTINGS)))


def _read(
    text: str, marks: Iterable[Annotation], counting: Counting, place: str, by_word_edges: bool
) -> _Fit | str:
    """The spans under one way of counting, or the message that says why it does not fit."""
    shifts = shifts_of(text, counting)
    placed = []
    remarks = []
    for each in marks:
        where = f"{each.place or place}: span {';'.join(f'{start}-{end}' for start, end in each.pieces)}"
        if any(not 0 <= start <= end for start, end in each.pieces):
            return f"{where} starts below 0 or after its end. Correct it."
        pieces = [(shifts.at(start), shifts.at(end)) for start, end in each.pieces]
        if each.quote is None and any(end > len(text) for _, end in pieces):
            return (
                f"{where} ends past the text ({len(text)} characters). "
                "Were line ends changed after labelling?"
            )
        if each.quote is not None and not _is_quoted(text, pieces, each.quote):
            return (
                f"{where} is not the text that it quotes, however line ends and emoji are counted. "
                "Was the text changed after labelling?"
            )
        found = [Span(start, end, each.label) for start, end in _joined(text, pieces)]
        if by_word_edges and any(cuts_a_word(text, span) for span in found):
            return (
                f"{where} cuts a word, and no one way of counting line ends and emoji fits every span. "
                "Correct the span, or label a copy of the text that has LF line ends."
            )
        if not found:
            remarks.append("a span that holds no text was left out")
        if len(found) > 1:
            remarks.append("a span with a gap was read as a span for each piece")
        placed.append(tuple(found))
    return _Fit(tuple(placed), tuple(dict.fromkeys(remarks)))


class _Shifts(NamedTuple):
    """An offset past the first n of `after` is short of its code point by `by[n]`."""

    after: list[int]
    by: list[int]

    def at(self, offset: int) -> int:
        return offset + self.by[bisect_left(self.after, offset)]


def shifts_of(text: str, counting: Counting) -> _Shifts:
    shifts = _Shifts([], [int(counting.skips_bom)])
    odd = [_ASTRAL.pattern] * counting.utf16 + ["\r\n"] * counting.crlf_as_one
    for found in re.finditer("|".join(odd), text) if odd else ():
        shifts.after.append(found.start() - shifts.by[-1])
        shifts.by.append(shifts.by[-1] + (1 if found[0] == "\r\n" else -1))
    return shifts


def _is_quoted(text: str, pieces: Sequence[tuple[int, int]], quote: str) -> bool:
    # Tools trim a quote, and write its line breaks as spaces or as \n.
    wanted = _bare(quote)
    return any(
        _bare(" ".join(text[start:end] for start, end in each)) == wanted for each in (pieces, sorted(pieces))
    )


def _bare(text: str) -> str:
    return "".join(text.replace("\\n", "").replace("\\r", "").split())


def _joined(text: str, pieces: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Pieces without white space at their ends, and as one where only white space parts them."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(pieces):
        inside = text[start:end]
        start += len(inside) - len(inside.lstrip())
        end = start + len(inside.strip())
        if start == end:
            continue
        if joined and not text[joined[-1][1] : start].strip():
            start, end = joined[-1][0], max(joined.pop()[1], end)
        joined.append((start, end))
    return joined
