"""Finds faults in labels before training. None holds any text of a note."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from clinrex.curation.items import with_windows
from clinrex.data.annotations.offsets import cuts_a_word
from clinrex.data.inputs import some
from clinrex.data.labels import labels_in, only
from clinrex.evaluation.annotators import typed_counts
from clinrex.learning.typed_values import typed_places
from clinrex.text.records import Example, Note, Span
from clinrex.text.scales import NO_SCALE, Scale
from clinrex.text.typed_cells import are_alike, values_typed

FEW = 10
"""A class or label with fewer examples than this is rare."""


class Case(NamedTuple):
    """One instance of a fault. `place` is in the user's file, or is the label concerned."""

    place: str
    id: str | None
    detail: str

    @classmethod
    def of(cls, example: Example, detail: str) -> "Case":
        return cls(str(example.place), example.id, detail)


class Fault(NamedTuple):
    """`code` is for programs. A serious fault is one that training should not go on from unread."""

    code: str
    title: str
    advice: str
    cases: list[Case]
    serious: bool = True


def serious(examples: Sequence[Example], label: str | None) -> list[str]:
    """A line for each serious fault, for `train`. What the keywords miss is left to training to say."""
    found = faults(only(examples, [label]) if label else examples, (), 0, across_annotators=True)
    return [
        f"{each.title}: {len(each.cases):,} ({some((case.place for case in each.cases), 3)}). {each.advice} "
        "`clinrex check` says more."
        for each in found
        if each.serious
    ]


def faults(
    examples: Sequence[Example],
    keywords: tuple[str, ...],
    window: int,
    across_annotators: bool = False,
    scale: Scale = NO_SCALE,
) -> list[Fault]:
    """What can be found without training. Each annotator is compared only with themselves, unless asked."""
    found = [
        Fault(
            "conflict",
            "copies of a text with different labels",
            "Settle each, and keep one answer.",
            list(_conflicts(examples, across_annotators)),
        ),
        Fault(
            "rare",
            f"classes or labels with fewer than {FEW} examples",
            "Label more of them, or join them to others.",
            list(_rare(examples)),
        ),
        Fault(
            "cut_word",
            "spans that cut a word or a number",
            "Training widens them to whole words. If there are many, the offsets may have drifted.",
            [
                Case.of(each, _named(span))
                for each in examples
                for span in each.spans
                if cuts_a_word(each.text, span)
            ],
        ),
        Fault(
            "out_of_reach",
            "labels that the keywords would miss",
            "Add a keyword, or widen --window.",
            list(_out_of_reach(examples, keywords, window, scale)) if keywords else [],
        ),
        Fault(
            "overlap",
            "spans that overlap another of the same label",
            "A model finds only one of the two. Keep the one that you want.",
            list(_overlaps(examples)),
            serious=False,
        ),
        Fault(
            "shared_text",
            "copies of a text in different groups",
            "They can fall in different folds and flatter the scores. Keep one, unless such notes do recur.",
            list(_shared(examples)),
            serious=False,
        ),
    ]
    return [each for each in found if each.cases]


def typed_one_way(examples: Sequence[Example], scale: Scale) -> list[Example]:
    """Where copies of a text have one value typed in different units, each gets it as first typed."""
    earlier: defaultdict[str, list[str]] = defaultdict(list)

    def respelt(example: Example) -> Example:
        known = earlier[_loosely(example.text)]
        values = [
            next((each for each in known if are_alike(each, typed, scale)), typed)
            for typed in values_typed(example.typed)
        ]
        known += [each for each in values if each not in known]
        return replace(example, typed="; ".join(values))

    return [respelt(each) if each.typed and scale.unit else each for each in examples]


def difference(one: Example, other: Example) -> tuple[str, str] | None:
    """What each of two answers for a text says that the other does not, or None if they agree."""
    if one.typed is not None and other.typed is not None:
        same = not any(typed_counts(one.typed, other.typed)[1:])
        return None if same else _typed_answers(one, other)
    if one.label != other.label:
        return str(one.label), str(other.label)
    mine, theirs = (sorted(set(a.spans) - set(b.spans)) for a, b in ((one, other), (other, one)))
    if not mine and not theirs:
        return None
    return some(map(_named, mine)) or "no such span", some(map(_named, theirs)) or "no such span"


def _typed_answers(one: Example, other: Example) -> tuple[str, str]:
    """A typed value is copied from a note, or is anything at all, so it is not quoted."""
    if one.typed and other.typed:
        return "one typed value", "another"
    return "a typed value" if one.typed else "no value", "a typed value" if other.typed else "no value"


def is_inside(span: Span, windows: Sequence[tuple[int, int]]) -> bool:
    at = bisect_right(windows, span.start, key=lambda window: window[0]) - 1
    return at >= 0 and span.end <= windows[at][1]


def _named(span: Span) -> str:
    return f"{span.label} at {span.start}-{span.end}"


def _loosely(text: str) -> str:
    return " ".join(text.casefold().split())


def _copies(examples: Iterable[Example], by_annotator: bool) -> Iterator[tuple[Example, Example]]:
    """Each later copy of a text, after the first."""
    firsts: dict[tuple[str, str | None], Example] = {}
    for each in examples:
        # Spacing and case move offsets or mean nothing, so they matter only to spans.
        text = each.text if each.label is None and each.typed is None else _loosely(each.text)
        first = firsts.setdefault((text, each.annotator if by_annotator else None), each)
        if first is not each and text.strip():
            yield first, each


def _conflicts(examples: Sequence[Example], across_annotators: bool) -> Iterator[Case]:
    for first, copy in _copies(examples, not across_annotators):
        if differs := difference(copy, first):
            yield Case.of(copy, f"{differs[0]}, but {first.place} has {differs[1]}")


def _shared(examples: Sequence[Example]) -> Iterator[Case]:
    for first, copy in _copies(examples, True):
        if first.group and copy.group and first.group != copy.group:
            yield Case.of(copy, f"the same as {first.place}")


def _rare(examples: Sequence[Example]) -> Iterator[Case]:
    counts = Counter(labels_in(examples))
    if any(each.typed is not None for each in examples):
        counts["typed values"] = sum(bool(each.typed) for each in examples)
    common = [label for label, count in counts.items() if count >= FEW]
    for label in sorted(counts.keys() - common):
        from rapidfuzz import fuzz, process

        alike = process.extractOne(label, common, scorer=fuzz.ratio, score_cutoff=85)
        yield Case(label, None, f"has {counts[label]}" + (f"; is it a slip for {alike[0]}?" if alike else ""))


def _overlaps(examples: Sequence[Example]) -> Iterator[Case]:
    for each in examples:
        reached: defaultdict[str, int] = defaultdict(int)
        for span in sorted(each.spans):
            if span.start < reached[span.label]:
                yield Case.of(each, _named(span))
            reached[span.label] = max(reached[span.label], span.end)


def _out_of_reach(
    examples: Sequence[Example], keywords: tuple[str, ...], window: int, scale: Scale
) -> Iterator[Case]:
    cut = with_windows((Note(each.text) for each in examples), keywords, window)
    read = [(each, windows) for each, (_, windows) in zip(examples, cut, strict=True)]
    # Notes with no keyword can all be given one class. Only those of other classes are lost.
    unread = Counter(each.label for each, windows in read if not windows)
    usual = max(unread, key=unread.__getitem__) if unread.total() >= FEW else None
    for (each, windows), places in zip(read, typed_places(examples, scale), strict=True):
        where = "is too far from a keyword" if windows else "is in a note with no keyword"
        for span in each.spans:
            if not is_inside(span, windows):
                yield Case.of(each, f"{_named(span)} {where}")
        if places and not any(is_inside(span, windows) for span in places):
            yield Case.of(each, f"the typed value {where}")
        if not windows and each.label not in (None, usual):
            yield Case.of(each, f"{each.label} {where}")
