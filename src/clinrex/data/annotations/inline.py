"""Inline markup: `He reached [5](mets) METs`."""

import re
from collections.abc import Iterator

from clinrex.data.annotations.offsets import Annotation, checked_spans
from clinrex.data.contents import BOM, MOST_WHOLE, read_text
from clinrex.data.documents import read_document
from clinrex.data.options import Options
from clinrex.data.paths import File, format_of, stem_of
from clinrex.data.remarks import Remarks
from clinrex.text.records import Example, Span

MARKED = re.compile(r"\[([^\[\]]++)\]\(([^\W\d](?:[\w -]{0,62}\w)?)\)")


def unmark(marked: str) -> tuple[str, tuple[Span, ...]]:
    """The text without its markup, and the spans in that.

    >>> unmark("[x] reached [5](mets) METs")
    ('[x] reached 5 METs', (Span(start=12, end=13, label='mets'),))
    """
    marks, removed = [], 0
    for found in MARKED.finditer(marked):
        start = found.start() - removed
        marks.append(Annotation(((start, start + len(found[1])),), found[2]))
        removed += len(found[0]) - len(found[1])
    text = MARKED.sub(r"\1", marked)
    return text, checked_spans(text, marks, "", Remarks())


def read(file: File, options: Options, by_line: bool) -> Iterator[Example]:
    """An example for each line of a file, or one for the whole of it."""
    if not by_line or format_of(file.path) == "document":
        text = read_document(file, options.encoding)
        yield Example(*unmark(text), id=stem_of(file.name), place=str(file.path))
        return
    content = read_text(file.path, options.encoding, MOST_WHOLE).removeprefix(BOM)
    for number, line in enumerate(re.split("\r\n|\r|\n", content), 1):
        if line.strip():
            yield Example(*unmark(line), id=str(number), place=f"{file.path} line {number}")
