"""The items that a person labels or audits: the keyword windows of some notes."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple

from clinrex.data.labels_file import Task
from clinrex.errors import InputError
from clinrex.matching.parts import parts
from clinrex.matching.windows import documents_of, in_windows
from clinrex.reader.above import text_above
from clinrex.rules.ruleset import RuleSet
from clinrex.text.keywords import DEFAULT_WINDOW, as_keywords, hits
from clinrex.text.markup.plain import plain
from clinrex.text.records import Example, Note, Span
from clinrex.text.tokens import tokenise

Answer = tuple[Span, ...] | str
"""An item's spans, or its class."""
Links = tuple[tuple[Span, Span], ...]
"""Pairs of spans: a value, and the span that it belongs to."""

_A_FEW_WORDS = re.compile(r"(?:\s*+\S++){0,8}")
# A word of its own, so that cutting the joined text again gives the same windows.
_BETWEEN_WINDOWS = "\n[…]\n"

log = logging.getLogger("clinrex")


class Item(NamedTuple):
    """What is answered at once: one window for spans, and all of a note's windows for a class.

    `key` is a hash, so sorting by it shuffles items in a way that the order of the notes cannot change.
    `start` counts in the note as given. `text` is cut at `windows` from `whole`, the note without markup.
    """

    key: str
    note: str
    group: str
    start: int
    text: str
    whole: str = ""
    windows: tuple[tuple[int, int], ...] = ()

    def unanswered(self, kind: str) -> Example:
        name = self.note if kind == "classifier" else f"{self.note}:{self.start}"
        return Example(self.text, id=name, group=self.group, above=self.above())

    def above(self) -> str | None:
        """The heading and such that a model reads over the first window. It is slow to find, so it waits."""
        return text_above(self.whole, self.windows[0][0]) if self.windows else None


def windows_from(
    earlier: Task | RuleSet | None, keywords: str | Sequence[str] | None, window: int | None
) -> tuple[tuple[str, ...], int]:
    """The keywords and the window that are given or, failing that, those of a model or a labels file."""
    if window is None:
        window = earlier.window if earlier else DEFAULT_WINDOW
    return earlier.keywords if earlier and keywords is None else as_keywords(keywords), window


def answer_of(example: Example) -> Answer:
    return example.spans if example.label is None else example.label


def items_of(
    notes: Iterable[Note], task: Task, ends: Callable[[str], Iterable[int]] = lambda _: ()
) -> Iterator[tuple[Note, list[Item]]]:
    """Each note, with an id, and its items. An audit's keys, and so its sample, are unlike any other's.

    `ends` gives the ends of a note's known values, by its id. A window goes on to any that runs on past it.
    """
    warned = bool(task.audit)
    for number, (note, spans) in enumerate(with_windows(notes, task.keywords, task.window), 1):
        if not note.group and not warned:
            warned = True
            log.warning(
                "each note with no patient will count as one, so one patient's words could pass the privacy "
                "floor. If the notes have a column of patients, name it with --group-column."
            )
        named = note._replace(id=note.id or str(number))
        yield (
            named,
            list(_cut(named, _reaching(note.text, spans, ends(str(named.id))), task)) if spans else [],
        )


def _reaching(text: str, windows: list[tuple[int, int]], ends: Iterable[int]) -> list[tuple[int, int]]:
    """A window that goes on takes in a few more words, so that its edge does not point at the value."""
    reached = dict(windows)
    for end in ends:
        if (before := bisect_left(windows, (end, 0))) and end > windows[before - 1][1]:
            limit = windows[before][0] if before < len(windows) else len(text)
            start, more = windows[before - 1][0], _A_FEW_WORDS.match(text, end, limit)
            reached[start] = max(reached[start], more.end() if more else end)
    return list(reached.items())


def _cut(note: Note, spans: list[tuple[int, int]], task: Task) -> Iterator[Item]:
    words, name = plain(note.text), str(note.id)
    for its in [spans] if task.kind == "classifier" else [[span] for span in spans]:
        start, given = its[0][0], _BETWEEN_WINDOWS.join(note.text[start:end] for start, end in its)
        windows = tuple(words.to_plain(*span) for span in its)
        text = _BETWEEN_WINDOWS.join(_in_their_settings(words.text, windows, task.keywords))
        key = digest(task.audit, name, start, given)
        yield Item(key, name, note.group or name, start, text, words.text, windows)


def _in_their_settings(
    whole: str, windows: Sequence[tuple[int, int]], keywords: tuple[str, ...]
) -> Iterator[str]:
    """Each later window comes after what stood above it, or it would be read under the first one's heading.

    A line with a keyword is left out, as it is in an earlier window, and would be read as one more.
    """
    for at, (start, end) in enumerate(windows):
        lines = text_above(whole, start).splitlines(keepends=True) if at else []
        above = "".join(line for line in lines if not hits(line, keywords))
        yield above + " " * bool(above[-1:].strip()) + whole[start:end]


def in_words(example: Example) -> Example:
    """The example without the markup of its text."""
    words = plain(example.text)
    if not words.rewrites:
        return example
    moved = {span: Span(*words.to_plain(span.start, span.end), span.label) for span in example.spans}
    return _with_spans(replace(example, text=words.text), moved, example.links)


def with_windows(
    notes: Iterable[Note], keywords: tuple[str, ...], words: int
) -> Iterator[tuple[Note, list[tuple[int, int]]]]:
    """Each note with the windows that a model would read. A blank note has none."""
    if words < 0:
        raise InputError("--window is a number of words, so it is 0 or more.")
    notes = iter(notes)
    while batch := list(islice(notes, 2000)):
        found = defaultdict(list)
        for part in parts(documents_of(batch), [keywords]):
            for at, start, end in in_windows(part.tokens, keywords, words).window_offsets():
                found[part.positions[at]].append(part.documents[at].to_given(start, end))
        yield from ((note, found[at]) for at, note in enumerate(batch))


def digest(*things: object) -> str:
    return blake2b(ascii(things).encode(), digest_size=8).hexdigest()


def wording_of(text: str) -> str:
    """A hash by which a window is known again, whatever its note is called."""
    return digest(text.split())


def answered(example: Example, answer: Answer, links: Links, text: str) -> Example:
    """The example with the answer that was given to `text`, of its template: spans go to the same tokens.

    >>> answered(Example("10.5  mets"), (Span(0, 1),), (), "7 METs").spans
    (Span(start=0, end=4, label='value'),)
    """
    if isinstance(answer, str):
        return replace(example, label=answer)
    if example.text == text:
        return replace(example, spans=answer, links=links)
    _, starts, ends = zip(*tokenise(text), strict=True)
    tokens = tokenise(example.text)
    runs = [(bisect_right(ends, span.start), bisect_left(starts, span.end) - 1, span) for span in answer]
    moved = {
        span: Span(tokens[first].start, tokens[last].end, span.label)
        for first, last, span in runs
        if first <= last < len(tokens)
    }
    return _with_spans(example, moved, links)


def _with_spans(example: Example, moved: dict[Span, Span], links: Links) -> Example:
    kept = {old: new for old, new in moved.items() if new.start < new.end}
    linked = tuple((kept[value], kept[owner]) for value, owner in links if value in kept and owner in kept)
    return replace(example, spans=tuple(kept.values()), links=linked)
