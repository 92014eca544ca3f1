"""Lays text out for a terminal: wrapped paragraphs, columns, and a note with marks beneath it."""

import re
import shutil
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest

from wcwidth import wcwidth

_NAME = re.compile(r"\{[^{}]*\}")
_SHORT_OPTION = 40
_SHARE_OF_EXAMPLES = 0.34


def width() -> int:
    return min(max(shutil.get_terminal_size((100, 0)).columns - 1, 50), 120)


def paragraph(text: str, indent: str = "") -> list[str]:
    return columns(indent, text)


def columns(left: str, right: str) -> list[str]:
    """`right`, wrapped beside `left`. No line ends within a `{name}` or a short option of `a b | c`."""
    options = _NAME.sub(lambda name: _glued(name[0]), harmless(right)).split(" | ")
    glued = "\0| ".join(
        _glued(each) if len(each) < _SHORT_OPTION and options[1:] else each for each in options
    )
    lines = textwrap.wrap(
        glued,
        width(),
        initial_indent=harmless(left),
        subsequent_indent=" " * len(left),
        break_on_hyphens=False,
        break_long_words=False,
    )
    return [line.replace("\0", " ") for line in lines]


def _glued(text: str) -> str:
    return text.replace(" ", "\0")


def rule_columns(left: str, wording: str) -> list[str]:
    """A rule beside `left`. If it takes more than a line, each condition begins a new one."""
    if len(left + wording) <= width():
        return columns(left, wording)
    first, *others = re.split(" (?=[&←→] )", wording)
    return columns(left, first) + [line for each in others for line in columns(" " * len(left), each)]


def side_by_side(left: str, wording: str, example: str, right: str) -> list[str]:
    """A rule's row: its wording and its example are each wrapped in a column, between `left` and `right`."""
    room = width() - len(left) - len(right) - 2
    narrow = round(room * _SHARE_OF_EXAMPLES)
    wide = room - narrow
    rows = zip_longest([left], _wrapped(wording, wide), _wrapped(example, narrow), [right], fillvalue="")
    return [f"{a:<{len(left)}}{b:<{wide}}  {c:<{narrow}}{d}".rstrip() for a, b, c, d in rows]


def _wrapped(text: str, room: int) -> list[str]:
    """Each line is wrapped alone, and an item of a list hangs from its dash."""
    return [
        part
        for line in text.split("\n")
        for part in textwrap.wrap(
            harmless(line), room, subsequent_indent="  " * line.startswith("- "), break_on_hyphens=False
        )
    ]


def aligned(rows: Sequence[Sequence[str]], right: Callable[[int], bool] = lambda _: False) -> list[str]:
    """A table's lines. `right` says of each column, by its number, whether it is set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{'>' if right(at) else '<'}{width}}}" for at, width in enumerate(widths))
    return [layout.format(*row).rstrip() for row in rows]


def underlined(pieces: Iterable[tuple[str, str]], indent: str) -> list[str]:
    """Pieces of a note, each with the sign (or space) to draw beneath it."""
    rows: list[list[tuple[str, str]]] = [[]]
    room = width() - len(indent)
    for text, sign in pieces:
        for character in text.replace("\r\n", "\n"):
            if character in "\r\n":
                rows.append([])
                continue
            shown = harmless(character)
            rows[-1].append((shown, sign * wcwidth(shown)))
            if len(row := rows[-1]) > room:
                cut = max((at + 1 for at, (each, _) in enumerate(row) if each == " "), default=room)
                rows[-1:] = row[:cut], row[cut:]
    lines = ["".join(layer).rstrip() for row in rows for layer in zip(*row, strict=True)]
    return [indent + line for line in lines if line]


def harmless(text: str) -> str:
    """Text that cannot move the cursor, reverse a line or otherwise instruct the terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else " " if each.isspace() else "\ufffd" for each in text)
