"""Folding and tokens: how every part of clinrex sees a text.

Rules are matched on a folded copy: lower case, no accents, one kind of dash, space and line break.
A token is a number, a run of letters or a single sign, so `A1c:7.2` is `a`, `1`, `c`, `:`, `7.2`.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

LETTER = r"[^\W\d_]"
# Before Python 3.11.5, a possessive repeat of a group goes wrong unless the group is atomic.
NUMBER = r"\d++(?>[.,]\d++)*+"
TOKEN = re.compile(rf"{NUMBER}|{LETTER}++|\S")
AFTER_A_TOKEN = rf"(?<!\s)(?!(?<={LETTER}){LETTER}|(?<=\d)[.,]?\d|(?<=\d[.,])\d)"
"""Where a search for tokens may begin: not within white space, a word or a number."""

_LOOKALIKES = {
    **dict.fromkeys("\n\r\v\f\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("\u2018\u2019\u00b4\u2032", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u00ba\u02da", "°"),
    **dict.fromkeys("\u2266\u2a7d", "≤"),
    **dict.fromkeys("\u2267\u2a7e", "≥"),
    **dict.fromkeys("\0\u200b", " "),
    "\u00b5": "\u03bc",
    "\u03c2": "\u03c3",
}


def fold_character(character: str) -> str:
    """One character, or none for a loose accent or an invisible mark."""
    if character in _LOOKALIKES:
        return _LOOKALIKES[character]
    if character.isspace():
        return " "
    if character.isdecimal():
        return str(int(character))
    if "\uff01" <= character <= "\uff5e":  # Full-width forms of ASCII.
        return chr(ord(character) - 0xFEE0).lower()
    category = unicodedata.category(character)
    if category in ("Mn", "Cf"):
        return ""
    if category in ("Lu", "Ll", "Lt"):
        return unicodedata.normalize("NFD", character)[0].lower()[0]
    return "\ufffd" if category == "Cs" else character


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = fold_character(chr(code))
        return self[code]


_FOLDS = _Folds()
# Latin-1 is folded as bytes, which is many times faster, but for a soft hyphen and a micro sign.
_BEYOND_BYTES = re.compile(r"([^\0-\xac\xae-\xb4\xb6-\xff].{0,80})")
"""It takes in what follows, so that a text in another script does not fall into a piece for each letter."""
_BYTE_FOLDS = bytes(code if _BEYOND_BYTES.match(chr(code)) else ord(_FOLDS[code]) for code in range(256))


def fold(text: str) -> str:
    """The copy of a text that rules are matched on.

    >>> fold("Años: 18–65")
    'anos: 18-65'
    """
    if text.isascii():
        return _fold_bytes(text)
    pieces = _BEYOND_BYTES.split(text)
    pieces[::2] = map(_fold_bytes, pieces[::2])
    pieces[1::2] = (piece.translate(_FOLDS) for piece in pieces[1::2])
    return "".join(pieces)


def _fold_bytes(text: str) -> str:
    return text.encode("latin-1").translate(_BYTE_FOLDS).decode("latin-1")


def origins(text: str, folded: str) -> Sequence[int]:
    """For each offset into the folded copy, its end included, the same place in the text."""
    if len(folded) == len(text):
        return range(len(text) + 1)
    return [at for at, character in enumerate(text) if _FOLDS[ord(character)]] + [len(text)]


class Token(NamedTuple):
    """A folded token and its place in the untouched text."""

    text: str
    start: int
    end: int


def tokenise(text: str) -> list[Token]:
    """
    >>> [token.text for token in tokenise("EF=55%, 7.5METs")]
    ['ef', '=', '55', '%', ',', '7.5', 'mets']
    """
    folded = fold(text)
    at = origins(text, folded)
    return [Token(found[0], at[found.start()], at[found.end()]) for found in TOKEN.finditer(folded)]
