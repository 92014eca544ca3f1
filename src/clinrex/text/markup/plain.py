"""A note as a person would see it, with the way back to the note as it was given."""

import re
import unicodedata
from typing import NamedTuple

from clinrex.text.markup.escapes import (
    read_entities,
    read_excel_escapes,
    read_hl7_escapes,
    read_typed_escapes,
)
from clinrex.text.markup.lost_lines import restore_lost_lines
from clinrex.text.markup.rewriting import Rewrite, rewrite_matches
from clinrex.text.markup.rtf import read_rtf
from clinrex.text.markup.tags import read_tags
from clinrex.text.markup.typesetting import RAISE_MARK, read_superscripts
from clinrex.text.tokens import fold


class PlainText(NamedTuple):
    """The words of a note. Folding `text` never changes its length."""

    text: str
    given: str
    rewrites: tuple[Rewrite, ...] = ()

    def to_given(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the plain text stands in the note as given, with no markup at its edges."""
        for rewrite in reversed(self.rewrites):
            start, end = rewrite.to_source(start, end)
        return start, end

    def to_plain(self, start: int, end: int) -> tuple[int, int]:
        """Where a span of the given note stands in the plain text.

        It sheds the markup at its edges and takes in an escape that it cuts.
        Markup alone gives an empty span.
        """
        marked = self.given[start:end]
        for rewrite in self.rewrites:
            start, end = rewrite.from_source(start, end)
        words = self.text[start:end]
        if not marked[:1].isspace():
            start = end - len(words := words.lstrip())
        if not marked[-1:].isspace():
            end = start + len(words.rstrip())
        return start, end


def plain(given: str) -> PlainText:
    """Read a note through its HTML, RTF and escapes. An ordinary note comes back as the same object.

    >>> note = plain("<p>Capacity &lt;<b>4</b> METs</p>")
    >>> note.text
    'Capacity <4 METs'
    >>> note.given[slice(*note.to_given(9, 11))]
    '&lt;<b>4'
    """
    if not may_have_markup(given):
        return PlainText(given, given)
    text, rewrites = given, []
    for read in _MARKUP_READERS:
        if rewrite := read(text):
            text = rewrite.finish()
            rewrites.append(rewrite)
    return PlainText(text, given, tuple(rewrites))


_TAG_START = re.compile(r"<[A-Za-z/!?]")
_ENTITY_START = re.compile(r"&(?:[#A-Za-z0-9]{2,32};|nbsp|[lg]t)")


def may_have_markup(given: str) -> bool:
    """False only when `plain` would leave the note as it is."""
    return bool(
        may_hide_words(given)
        or ("\n" not in given and "  " in given)
        or (not _is_latin(given) and _UNCOMMON_CHARACTER.search(given))
    )


def may_hide_words(given: str) -> bool:
    """False when `plain` would at most change white space and characters outside ASCII."""
    return bool(
        "\\" in given
        or ("<" in given and _TAG_START.search(given, given.find("<")))
        or ("&" in given and _ENTITY_START.search(given, given.find("&")))
        or ("_" in given and "_x00" in given)
        or RAISE_MARK in given
    )


def _is_latin(text: str) -> bool:
    """Whether it is all Latin-1, with no soft hyphen. This is far quicker than a regex."""
    return text.isascii() or ("\xad" not in text and len(text.encode("latin-1", "ignore")) == len(text))


# All but Latin, Greek, Cyrillic and the usual signs, which folding is known to keep.
_UNCOMMON_CHARACTER = re.compile(
    "[^\0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2029\u2030-\u205f\u2070-\u20cf\u2100-\u2bff]"
)
# Normalising a longer run of accents takes quadratic time.
_MOST_ACCENTS = 4


def _compose_or_drop_marks(text: str) -> Rewrite | None:
    """Join loose accents to their letters, and take out the other characters that folding drops."""
    if _is_latin(text):
        return None
    dropped = sorted(sign for sign in set(_UNCOMMON_CHARACTER.findall(text)) if not fold(sign))
    if not dropped:
        return None
    marks = "".join(dropped)
    accents = "".join(sign for sign in dropped if unicodedata.combining(sign))
    accented = rf"(?P<accented>[^\s{marks}][{accents}]++)|" if accents else ""
    return rewrite_matches(text, re.compile(f"{accented}[{marks}]++"), _composed_letter)


def _composed_letter(found: re.Match[str]) -> str:
    if not found.lastgroup:
        return ""
    letter = unicodedata.normalize("NFC", found[0][: 1 + _MOST_ACCENTS])[0]
    return letter if fold(letter) else found[0][0]


# From the outermost wrapping inwards. Tags are read again because a whole page is often escaped once more.
_MARKUP_READERS = (
    read_excel_escapes,
    read_hl7_escapes,
    read_typed_escapes,
    read_rtf,
    read_tags,
    read_entities,
    read_tags,
    read_superscripts,
    _compose_or_drop_marks,
    restore_lost_lines,
)
