"""Finds the header of the column that a number stands in, whether tabs, pipes or spaces lay the table out."""

import re
from typing import NamedTuple

from clinrex.text.document import Document
from clinrex.text.units import unit_regex

_LONGEST_ROW = 400
_ROWS_KEPT_READ = 2000
_MARKED_CELL = re.compile(r"(?:^|(?<=[\t|]))[^\t|]*")
_SPACED_CELL = re.compile(r"\S+(?: \S+)*")
_WORD_CELL = re.compile(r"\S+(?: [(\[][^()\[\]]*[)\]])?")
_PROSE_LINE = re.compile(r" *+[^\W\d_]++:? [^\W\d_]{2}(?>[^ \t|\n]++| (?! ))*+ *+$", re.MULTILINE)
"""It opens with two words, and only single spaces divide it."""
_RULE_LINE = re.compile(r"[\s|+:]*[-=_]{3}[-=_\s|+:]*")
_NUMBER_CELL = re.compile(r"[<>≤≥(]? ?\d[\d.,/:+ -]*\)?(?: ?[^\d\s]{1,6}\d?){0,2}|-+|n/a", re.IGNORECASE)
_DATE_CELL = re.compile(r"\d+[/-]\d+[/-]\d+.*|\d\d?/\d\d?")


class TableCell(NamedTuple):
    """Its offsets are into the document."""

    start: int
    end: int
    text: str


class TableLine(NamedTuple):
    """A line as cells. `layout` is what divides them: marks, runs of spaces, or single spaces.

    Dates may head columns, but a line with other numbers is no header. A rule is a line of dashes.
    """

    start: int
    end: int
    cells: list[TableCell]
    layout: re.Pattern[str]
    is_data: bool
    is_rule: bool
    can_be_header: bool


class Column(NamedTuple):
    """What a table says of a number: the header above it, and a unit in a later cell of its row."""

    header: TableCell | None = None
    unit: str | None = None


_NO_COLUMN = Column()


class Tables:
    def __init__(self, document: Document) -> None:
        self._text, self._folded = document.text, document.folded
        self._rows: dict[int, TableLine | None] = {}
        self._last_prose = -1
        self._headers: dict[int, TableLine | None] = {}

    def column_at(self, at: int) -> Column:
        if not (row := self._data_at(at)):
            return _NO_COLUMN
        which = next((nth for nth, cell in enumerate(row.cells) if cell.start <= at < cell.end), None)
        if which is None:
            return _NO_COLUMN
        later = (cell for cell in row.cells[which + 1 :] if len(cell.text) > 1 or cell.text == "%")
        unit = next((each.text for each in later if unit_regex().fullmatch(self._folded, *each[:2])), None)
        header = self.header_of(row)
        return Column(header and self._above(row, which, header), unit if header else None)

    def header_above(self, at: int) -> TableLine | None:
        """The header of the table that this place is in."""
        row = self._data_at(at)
        return self.header_of(row) if row else None

    def may_be_a_header(self, start: int, end: int) -> bool:
        """Whether any line of this stretch has a row of data or a rule beneath it."""
        while start < end and (start := self._folded.find("\n", start, end + _LONGEST_ROW) + 1):
            if self._folded[start - 2] != "." and not _PROSE_LINE.match(
                self._text, start, start + _LONGEST_ROW
            ):
                below = self._row_at(start)
                if below and (below.is_data or below.is_rule):
                    return True
        return False

    def header_of(self, row: TableLine) -> TableLine | None:
        """The first line above that is no row of data."""
        passed, header = [], None
        line: TableLine | None = row
        while line:
            if line.start in self._headers:
                header = self._headers[line.start]
                break
            passed.append(line.start)
            line = self._row_at(line.start - 1) if line.start else None
            if line and line.cells and line.can_be_header:
                header = None if self._text[line.start : line.end].rstrip().endswith(".") else line
                break
            line = line if line and line.cells and (line.is_rule or line.is_data) else None
        self._headers.update(dict.fromkeys(passed, header))
        return header

    def _above(self, row: TableLine, which: int, header: TableLine) -> TableCell | None:
        if len(header.cells) != len(row.cells) and header.layout is _SPACED_CELL and row.layout is _WORD_CELL:
            header = self._row(header.start, header.end, _WORD_CELL)
        cells, lacking = header.cells, len(row.cells) - len(header.cells)
        if len(cells) < 2:
            return None
        if not lacking or (row.layout is header.layout is _MARKED_CELL and lacking < 0):
            return cells[which]
        if row.layout is header.layout is _SPACED_CELL:
            start, end = (offset - row.start + header.start for offset in row.cells[which][:2])
            below = [cell for cell in cells if cell.start < end and start < cell.end]
            return below[0] if len(below) == 1 else None
        # The column of labels or dates often has no header, and the header may have a title before it.
        label = row.cells[0].text
        if lacking == 1 and which and (_DATE_CELL.fullmatch(label) or not _NUMBER_CELL.fullmatch(label)):
            return cells[which - 1]
        return cells[which + 1] if lacking == -1 and cells[0].text.endswith(":") else None

    def _data_at(self, at: int) -> TableLine | None:
        """The row of data at this place. Most lines are plainly prose, and need not be cut into cells."""
        start = self._folded.rfind("\n", max(at - _LONGEST_ROW, 0), at) + 1
        if at - start > _LONGEST_ROW or start == self._last_prose:
            return None
        if _PROSE_LINE.match(self._text, start, start + _LONGEST_ROW):
            self._last_prose = start
            return None
        row = self._row_at(at)
        return row if row and row.is_data else None

    def _row_at(self, at: int) -> TableLine | None:
        if len(self._rows) > _ROWS_KEPT_READ:
            self._rows.clear()
        start = self._folded.rfind("\n", max(at - _LONGEST_ROW, 0), at) + 1
        if at - start > _LONGEST_ROW:
            return None
        if start not in self._rows:
            end = self._folded.find("\n", start, start + _LONGEST_ROW)
            end = len(self._folded) if end < 0 else end
            self._rows[start] = self._row(start, end) if end - start <= _LONGEST_ROW else None
        return self._rows[start]

    def _row(self, start: int, end: int, layout: re.Pattern[str] | None = None) -> TableLine:
        line = self._text[start:end].rstrip(" \r|")
        if not layout:
            is_marked = "\t" in line.strip() or "|" in line
            layout = _MARKED_CELL if is_marked else _SPACED_CELL if "  " in line.strip() else _WORD_CELL
        found = [
            each for each in layout.finditer(line) if each.start() or each[0].strip() or line[:1] == "\t"
        ]
        cells = []
        for each in found:
            text = each[0].strip()
            first = start + each.start() + each[0].find(text)
            cells.append(TableCell(first, first + len(text), text))
        numbers, dates = (
            sum(bool(kind.fullmatch(cell.text)) for cell in cells) for kind in (_NUMBER_CELL, _DATE_CELL)
        )
        # Where single spaces divide them, all cells but a label must be numbers, or it is prose.
        is_data = len(cells) > 1 and numbers >= (max(len(cells) - 1, 2) if layout is _WORD_CELL else 1)
        is_rule = bool(_RULE_LINE.fullmatch(line))
        return TableLine(start, end, cells, layout, is_data, is_rule, numbers <= dates and not is_rule)
