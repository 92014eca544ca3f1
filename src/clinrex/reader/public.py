"""`clinrex.context` and `clinrex.sections`: the reader, for any text."""

from operator import index

from clinrex.errors import InputError
from clinrex.reader.context import Context, ContextCue, context_of
from clinrex.reader.layout import Heading, Layout
from clinrex.reader.word_files import built_in_words
from clinrex.text.document import Document


def context(text: str, start: int, end: int) -> Context:
    """Whether `text[start:end]` is negated, hypothetical, past, general or another person's, and its section.

    >>> context("Denies fever or cough.", 16, 21).negated
    True
    """
    document = _document_of(text)
    try:
        start, end = index(start), index(end)
    except TypeError:
        raise TypeError("start and end must be whole numbers: the span's offsets in the text.") from None
    if not 0 <= start < end <= len(text):
        raise InputError(
            f"{start}-{end} is no span of this text ({len(text)} characters). "
            "Give offsets from 0, with start before end."
        )
    found = context_of(Layout(document, built_in_words()), *document.from_given(start, end))
    return found._replace(
        cues=tuple(ContextCue(flag, *document.to_given(*span)) for flag, *span in found.cues)
    )


def sections(text: str) -> list[Heading]:
    """Each heading's start and end, and its kind if it is a known one.

    >>> sections("FHx: none")
    [Heading(start=0, end=3, kind='family history')]
    """
    document = _document_of(text)
    headings = Layout(document, built_in_words()).headings
    return [Heading(*document.to_given(start, end), kind) for start, end, kind in headings]


def _document_of(text: str) -> Document:
    if not isinstance(text, str):
        raise TypeError(f"text must be a str, not {type(text).__name__}. Pass one note's text.")
    return Document(text)
