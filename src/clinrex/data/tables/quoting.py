"""Finds the rows that two stray quotation marks have made into one cell, in a table that has no quoting."""

import re
from collections.abc import Sequence

from clinrex.data.tables.cells import as_id

SWALLOWED = (
    "has a quotation mark that takes in the rows below it. If the file's cells are not quoted, pass "
    "--quoting none. If those rows are lines of one note, pass --quoting standard."
)

_DIGIT = re.compile(r"\d")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LENGTH_WITHIN = 2
"""Neighbouring ids are about as long as each other, which tells them from the parts of 1,200,000."""
_TELLING_ROWS = 5


def seems_unquoted(rows: Sequence[Sequence[str]], separator: str) -> bool:
    """Whether there are several rows, and none has a cell that only quoting could explain."""
    plain = sum(not any(map(_has_lines, row)) for row in rows)
    return plain >= _TELLING_ROWS and all(
        reads_as_rows(row, separator) if any(map(_has_lines, row)) else separator not in "".join(row)
        for row in rows
    )


def reads_as_rows(row: Sequence[str], separator: str) -> bool:
    r"""Whether each line of a row would be a whole row, if quotation marks were only text.

    >>> reads_as_rows(["Ames", "Fine.\nBrandt,Height 5'9"], ","), reads_as_rows(["Ames", "Labs:\nNone"], ",")
    (True, False)
    """
    return min(_widths(row, separator), default=0) >= len(row) > 1


def swallows_rows(row: Sequence[str], separator: str) -> bool:
    r"""Whether a cell has a further line that is laid out like the row itself.

    >>> swallows_rows(["3", "p3", "Fine.\n4|p4|Height 5'9"], "|")
    True
    >>> swallows_rows(["3", "p3", "Labs:\nNa|K|Cl\nAll normal."], "|")
    False
    """
    for at, cell in enumerate(row):
        if separator not in cell or not _has_lines(cell):
            continue
        if separator == "," and at:
            # Most lines of a note have a comma, so only the one with the closing mark is looked at.
            if _begins_alike(row[:at], cell[max(cell.rfind("\n"), cell.rfind("\r")) + 1 :], ","):
                return True
            continue
        lines = _LINE_BREAK.split(cell)
        if at and any(_begins_alike(row[:at], line, separator) for line in lines[1:] if separator in line):
            return True
        ends = (line.split(separator)[1 - len(row) :] for line in lines[:-1] if separator in line)
        if not at and any(_alike(row[1:], end, separator) for end in ends):
            return True
        # Whatever the cells hold, a note seldom has just as many tabs or pipes on each line as a row has.
        only_words = not any(map(_DIGIT.search, [*row[:at], *row[at + 1 :]]))
        if separator in "\t|" and (only_words or len(row) > 2) and _widths(row, separator) == {len(row)}:
            return True
    return False


def _has_lines(cell: str) -> bool:
    return "\n" in cell or "\r" in cell


def _widths(row: Sequence[str], separator: str) -> set[int]:
    return {line.count(separator) + 1 for line in _LINE_BREAK.split(separator.join(row)) if line}


def _begins_alike(cells: Sequence[str], line: str, separator: str) -> bool:
    *theirs, rest = line.split(separator, len(cells))
    # Such as "1,000 mg" and "2019, appendectomy".
    if separator in ",;" and len(cells) == 1 and (rest[:1].isdigit() or not rest[:1].strip()):
        return False
    return _alike(cells, theirs, separator)


def _alike(ours: Sequence[str], theirs: Sequence[str], separator: str) -> bool:
    """Whether they have ids, numbers and dates in the same columns, wherever both have anything."""
    if len(ours) != len(theirs):
        return False
    pairs = [
        (one, other) for one, other in zip(ours, theirs, strict=True) if _DIGIT.search(one) and as_id(other)
    ]
    return bool(pairs) and all(
        _DIGIT.search(other)
        and one.count(" ") == other.count(" ")
        and one.isdigit() == other.isdigit()
        and (separator != "," or abs(len(one) - len(other)) <= _LENGTH_WITHIN)
        for one, other in pairs
    )
