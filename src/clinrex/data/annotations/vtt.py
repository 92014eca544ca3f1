"""Files of NLM's Visual Tagging Tool: one document, or many snippets by the VA's convention."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clinrex.data.annotations.offsets import Annotation, Counting, as_offset, checked_spans
from clinrex.data.annotations.standoff import Attribute, as_wanted
from clinrex.data.contents import BOM, read_text
from clinrex.data.options import Options
from clinrex.data.paths import File, stem_of
from clinrex.data.remarks import Remarks
from clinrex.errors import InputError
from clinrex.text.records import Example, Span

_RULE = "#<" + "-" * 70 + ">"
_TEXT, _TAGS, _MARKUPS = "#<Text Content>", "#<Tags Configuration>", "#<MarkUps Information>"
_COLUMN = re.compile(r'snippetNumber="([^"]*)".*?columnNumber="(\d+)"')
_PATIENT, _DOCUMENT, _SNIPPET = "1", "2", "4"


def read(files: Sequence[File], options: Options, remarks: Remarks) -> Iterator[Example]:
    for file in files:
        yield from _examples(file, options, remarks)


def _examples(file: File, options: Options, remarks: Remarks) -> Iterator[Example]:
    place = str(file.path)
    lines = re.split("\r\n|\r|\n", read_text(file.path, options.encoding).removeprefix(BOM))
    headings = [(line, at) for at, line in enumerate(lines) if at and lines[at - 1] == _RULE]
    first, last = dict(reversed(headings)), dict(headings)
    if not {_TEXT, _TAGS, _MARKUPS} <= set(first):
        raise InputError(
            f"{place}: lacks the sections of a Visual Tagging Tool file. WebVTT subtitles are not read."
        )
    text = "".join(line + "\n" for line in lines[first[_TEXT] + 1 : last[_TAGS]] if line != _RULE)
    marks = list(_markups(lines, last[_MARKUPS], place))
    spans = checked_spans(text, marks, place, remarks, Counting(utf16=True))
    if any(span.label.startswith("|") for span in spans):
        parts = _snippets(text, spans, place, remarks)
    else:
        parts = [Example(text, spans, id=stem_of(file.name), place=place)]
    for example in parts:
        tagged = tuple(dict.fromkeys(span._replace(label=span.label.split("|")[0]) for span in example.spans))
        named = (span.label.split("|") for span in example.spans)
        categories = [Attribute(tag, tag, category) for tag, category in named]
        yield from as_wanted(replace(example, spans=tagged), categories, options, remarks)


def _markups(lines: Sequence[str], heading: int, place: str) -> Iterator[Annotation]:
    """A mark is labelled "tag|category", and a snippet's column "|snippet|column"."""
    legend = next(
        (line for line in lines[heading : heading + 3] if line.lower().startswith("#<offset")), None
    )
    for number, line in enumerate(lines[heading:], heading + 1):
        if not line.strip() or line.startswith("#"):
            continue
        where = f"{place} line {number}"
        has_category = "category" in legend.lower() if legend else line.count("|") >= 5
        cells = [cell.strip() for cell in line.split("|", 4 + has_category)]
        if len(cells) < 5 + has_category:
            raise InputError(
                f"{where}: is not offset|length|tag|category|annotation|text. Save it again in VTT."
            )
        start, tag, (annotation, quote) = as_offset(cells[0], where), cells[2], cells[-2:]
        if tag != "SnippetColumn":
            label = f"{tag or 'value'}|{cells[3] if has_category else ''}"
        elif (column := _COLUMN.search(annotation)) and column[2] in (_PATIENT, _DOCUMENT, _SNIPPET):
            label = f"|{column[1]}|{column[2]}"
        else:
            continue
        yield Annotation(((start, start + as_offset(cells[1], where)),), label, quote or None, where)


def _snippets(text: str, spans: Sequence[Span], place: str, remarks: Remarks) -> list[Example]:
    columns = {tuple(span.label.split("|")[1:]): span for span in spans if span.label.startswith("|")}
    snippets = [(number, span) for (number, column), span in columns.items() if column == _SNIPPET]
    starts = [span.start for _, span in snippets]
    inside = defaultdict(list)
    for span in spans:
        if span.label.startswith("|"):
            continue
        at = bisect_right(starts, span.start) - 1
        if at < 0 or span.end > snippets[at][1].end:
            remarks.add(f"{place} offset {span.start}", "a span that is in no snippet's text was left out")
        else:
            inside[at].append(Span(span.start - starts[at], span.end - starts[at], span.label))

    def cell(number: str, column: str) -> str | None:
        span = columns.get((number, column))
        return text[span.start : span.end] if span else None

    return [
        Example(
            text[span.start : span.end],
            tuple(inside[at]),
            id=f"{cell(number, _DOCUMENT)}:{number}" if cell(number, _DOCUMENT) else number,
            group=cell(number, _PATIENT),
            note=cell(number, _DOCUMENT),
            place=f"{place} snippet {number}",
        )
        for at, (number, span) in enumerate(snippets)
    ]
