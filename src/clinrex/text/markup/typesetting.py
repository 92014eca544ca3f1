"""What HTML and RTF share: lines, table cells, superscripts and symbol fonts, set as plain text."""

import re

from clinrex.text.markup.rewriting import Rewrite

# Noncharacters that bracket a superscript until the text on both sides of it is known.
RAISE_MARK, _LOWER_MARK = "\ufdd0", "\ufdd1"

# What a character looks like in these fonts. Read as it is stored, Symbol's "mg" would be 1,000 times "μg".
FONT_GLYPHS = {
    "symbol": str.maketrans(
        "\xb3\xa3\xb1\xb4\xb8\xb9\xbb\xb7\xae\xac\xad\xaf\xa2\xb2abgdeklmpcD", "≥≤±×÷≠≈•→←↑↓′″αβγδεκλμπχΔ"
    ),
    "wingdings": str.maketrans("\xa8oq\xfe\xfdx\xfc\xfb\xa7\xd8l\xe0\xe1\xe2", "☐☐☐☑☒☒✓✗•••→↑↓"),
}

_BREAK_IN_CELL = "\v"


class Typesetter:
    """Writes words, and holds white space back until the next words show whether it is needed.

    A table row becomes one line with tabs between its cells, so a line break in a cell becomes a space.
    A row of one cell only frames its text, and keeps its lines.
    """

    def __init__(self) -> None:
        self.rewrite = Rewrite()
        self.waiting: list[tuple[str, int, int]] = []
        self._has_columns = False
        self._breaks_in_first_cell: list[int] = []

    def write(self, words: str, start: int, end: int, *, raised: bool = False) -> None:
        if self.waiting:
            self._write_waiting()
        if raised:
            self.rewrite.put(RAISE_MARK, start, start)
        self.rewrite.put(words, start, end)
        if raised:
            self.rewrite.put(_LOWER_MARK, end, end)

    def space(self, start: int, end: int) -> None:
        if not self.waiting:
            self.waiting.append((" ", start, end))

    def end_line(self, start: int, end: int, *, in_cell: bool = False, even_if_empty: bool = False) -> None:
        self._drop_waiting(" " if in_cell else " \t" + _BREAK_IN_CELL)
        if not self.waiting or (even_if_empty and not in_cell):
            self.waiting.append((_BREAK_IN_CELL if in_cell else "\n", start, end))

    def end_cell(self, start: int, end: int) -> None:
        self._drop_waiting(" " + _BREAK_IN_CELL)
        self.waiting.append(("\t", start, end))

    def _drop_waiting(self, kinds: str) -> None:
        while self.waiting and self.waiting[-1][0] in kinds:
            self.waiting.pop()

    def _write_waiting(self) -> None:
        pieces = self.rewrite.pieces
        for gap, start, end in self.waiting:
            if gap == "\t":
                self._has_columns = True
                while self._breaks_in_first_cell:
                    pieces[self._breaks_in_first_cell.pop()] = " "
            elif not pieces:
                continue
            elif gap == "\n":
                self._has_columns = False
                self._breaks_in_first_cell.clear()
            elif gap == _BREAK_IN_CELL:
                gap = " " if self._has_columns else "\n"
                self._breaks_in_first_cell.append(len(pieces))
            self.rewrite.put(gap, start, end)
        self.waiting.clear()


_RAISED_RUN = re.compile(
    f"{RAISE_MARK}(?>[^{RAISE_MARK}{_LOWER_MARK}]|{_LOWER_MARK}{RAISE_MARK})*+{_LOWER_MARK}?"
)
_RAISED_CONTEXT = 12
_ENDS_IN_TEN = re.compile(r"(?<![\d.,])10\Z")
_RAISED_EXPONENT = re.compile(r"[-−–+]\d\d?|[2-9]|1\d")
_ENDS_IN_SQUARABLE = re.compile(r"(?<![^\W\d])(?:[cdkmµμu]?m|[crsxχ]|ft|in|sec|met(?:er|re)s?)\Z", re.I)
_FOOTNOTE_NUMBERS = re.compile(r"\d{1,3}(?>[,–-] ?\d{1,3})*+")


def read_superscripts(text: str) -> Rewrite | None:
    """Write a power of ten with `^`, drop footnote numbers, and keep the rest clear of numbers nearby."""
    if RAISE_MARK not in text and _LOWER_MARK not in text:
        return None
    marks = re.compile(f"[{RAISE_MARK}{_LOWER_MARK}]")
    rewrite, done = Rewrite(), 0

    def copy(start: int, end: int) -> None:
        for part in marks.split(text[start:end]):
            rewrite.put(part, start, start + len(part))
            start += len(part) + 1

    for found in _RAISED_RUN.finditer(text):
        start, end = found.span()
        before, after = text[max(start - _RAISED_CONTEXT, 0) : start], text[end : end + 2]
        raised = marks.sub("", found[0])
        lead = _superscript_lead(before, raised.strip(), after)
        copy(done, start)
        if lead is not None:
            rewrite.put(lead, start, start + 1)
            copy(start, end)
        if (after[:1].isdigit() and lead != "^") or (lead is None and raised[-1].isspace()):
            rewrite.put(" ", end, end)
        done = end
    copy(done, len(text))
    return rewrite


def _superscript_lead(before: str, raised: str, after: str) -> str | None:
    """What to write in front of a superscript, or None for a footnote mark."""
    follows_number = before[-1:].isdigit()
    if _ENDS_IN_TEN.search(before) and _RAISED_EXPONENT.fullmatch(raised):
        return "^"
    if not _FOOTNOTE_NUMBERS.fullmatch(raised):
        is_letter_mark = len(raised) == 1 and raised.isalpha() and raised not in "oaeºª"
        return " " if follows_number and (raised[:1].isdigit() or is_letter_mark) else ""
    if after[:1] in ("/", "⁄") and after[1:].isdigit():  # The numerator of a fraction.
        return " " if follows_number else ""
    is_square_or_cube = raised in ("2", "3") and _ENDS_IN_SQUARABLE.search(before)
    is_isotope = after[:1].isupper() and len(raised) > 1 and not before[-1:].isalnum()
    is_meant_as_subscript = (before.endswith("O") and raised == "2") or (
        before[-1:].isalpha() and after[:1].islower()
    )
    return "" if is_square_or_cube or is_isotope or is_meant_as_subscript else None


_PRIVATE_GLYPH = re.compile("[\uf020-\uf0ff]")
_PRIVATE_GLYPH_BASE = 0xF000


def in_font(text: str, font: str) -> str:
    """The text as a font shows it, at the same length. Word stores such signs from U+F000 on."""
    if font not in FONT_GLYPHS:
        return text
    stored = _PRIVATE_GLYPH.sub(lambda found: chr(ord(found[0]) - _PRIVATE_GLYPH_BASE), text)
    return stored.translate(FONT_GLYPHS[font])
