"""Cells of any table as text, and text that a spreadsheet must not run."""

import json
import re
import unicodedata
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

_SHEET_ERROR = re.compile(r"#(N/A|(DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!|NAME\?)")
NULLS = {
    *("", "NULL", "null", "Null", "(null)", "<null>", "[NULL]", r"\N"),
    *("NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "None", "none", "."),
}
"""How databases, R, pandas, Excel and SAS write a cell that holds nothing."""
_PADDED = re.compile(r"0*+([0-9]*+)(?:\.0++)?")
_RISKY = re.compile(r"(?!-[0-9]+(?:\.[0-9]+)?\Z)'*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")


def as_text(cell: Any) -> str | None:
    """A cell as its owner would type it, or None if it is empty.

    >>> as_text(5.0), as_text(0.1 + 0.2), as_text(datetime(2024, 1, 31)), as_text(float("nan"))
    ('5', '0.3', '2024-01-31', None)
    """
    if cell is None or isinstance(cell, str):
        return cell or None
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits. Pandas makes floats of whole numbers in a column that has blanks.
        return None if cell != cell else str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, Decimal):
        # A warehouse pads its ids with zeros after the point. `normalize` would round to 28 digits.
        whole, _, fraction = f"{cell:f}".partition(".")
        return None if cell.is_nan() else f"{whole}.{fraction.rstrip('0')}".removesuffix(".")
    if isinstance(cell, datetime) and cell.time() == time() and not cell.tzinfo:
        cell = cell.date()
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def as_name(cell: Any) -> str | None:
    """An id or a label: the spaces around it are no part of it."""
    text = cell if cell is None or isinstance(cell, str) else as_text(cell)
    return (text.strip() or None) if text else None


def as_id(cell: Any) -> str | None:
    """An id or a date, or None where the export says that there is none.

    >>> as_id(" 007"), as_id("NULL"), as_id("nan")
    ('007', None, None)
    """
    text = cell.strip() if type(cell) is str else as_name(cell)
    return None if text in NULLS else text


def unpadded(id: str) -> str:
    """What an id has in common with itself once a spreadsheet or a numeric column has changed it.

    >>> unpadded("0042"), unpadded("42.0"), unpadded("042a")
    ('42', '42', '042a')
    """
    return number[1] if (number := _PADDED.fullmatch(id)) else id


def is_error(text: str) -> bool:
    """Whether a cell is a formula's error, such as #REF!."""
    return bool(_SHEET_ERROR.fullmatch(text))


def key_of(name: Any) -> str:
    """What names have in common if they differ only in letter case, spacing or Unicode form.

    >>> key_of(" Ex  Fumador") == key_of("ex fumador")
    True
    """
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def column_key(name: Any) -> str:
    """What the spellings of a column's name have in common.

    >>> column_key("Patient ID") == column_key("patient_id") == column_key("PatientID")
    True
    """
    return re.sub("[ _-]", "", key_of(name))


def defused(text: str) -> str:
    """Text for a CSV cell, which a spreadsheet will not take for a formula.

    >>> defused("=30"), defused("-1.5"), defused(">4")
    ("'=30", '-1.5', '>4')
    """
    return "'" + text if _RISKY.match(text) else text


def restored(text: str) -> str:
    """The inverse of `defused`."""
    return text[1:] if text.startswith("'") and _RISKY.match(text, 1) else text


def as_above(cell: Any) -> str | None:
    """What stood above a snippet. A spreadsheet may have trimmed the space that parts it from the text."""
    above = restored(as_text(cell) or "")
    return above + " " * (not above[-1].isspace()) if above else None
