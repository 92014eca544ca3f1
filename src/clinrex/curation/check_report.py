"""The whole of `clinrex check`: faults, doubts, agreement and suggested keywords, as text or as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from clinrex.batch.rows import as_models
from clinrex.curation.doubts import doubts
from clinrex.curation.faults import Case, Fault, difference, faults, is_inside, typed_one_way
from clinrex.curation.items import windows_from, with_windows
from clinrex.curation.keywords import suggest
from clinrex.data.inputs import as_examples
from clinrex.data.labels import label_key, only
from clinrex.data.read import read_examples
from clinrex.data.tables.write import write_rows
from clinrex.errors import InputError
from clinrex.evaluation import Agreement, agreement, printing
from clinrex.evaluation.scoring import Estimator, estimator_for
from clinrex.learning.options import MOST_ACCURATE_RULES
from clinrex.learning.typed_ratios import halves_apart
from clinrex.learning.typed_values import typed_places
from clinrex.models.extractor import ExtractorModel
from clinrex.models.scaling import Limits, rescaled
from clinrex.text.records import Example, Note
from clinrex.text.scales import NO_SCALE, Scale

_SHOWN = 10
_ENOUGH = 0.95


@dataclass(frozen=True, repr=False)
class Suggestion:
    """Keywords, with the shares of the labels and of the text that lie in their windows."""

    keywords: tuple[str, ...]
    reached: float
    read: float


@dataclass(frozen=True, repr=False)
class Check:
    """`counts` has the examples of each class or label. `not_done` says why cross-validation was not."""

    examples: int
    groups: int | None
    counts: dict[str, int]
    findings: list[Fault]
    agreements: list[Agreement]
    suggestion: Suggestion | None
    not_done: str | None

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "findings": [
                each._asdict() | {"cases": [case._asdict() for case in each.cases]} for each in self.findings
            ],
            "agreements": [each.as_dict() for each in self.agreements],
            "suggestion": self.suggestion and vars(self.suggestion),
        }

    def write(self, path: str) -> None:
        """Write every case of every finding as a table."""
        rows = ((each.code, each.serious, *case) for each in self.findings for case in each.cases)
        write_rows(path, {"finding": str, "serious": bool, "place": str, "id": str, "detail": str}, rows)

    def __repr__(self) -> str:
        return "\n\n".join(self._paragraphs())

    def _paragraphs(self) -> Iterator[str]:
        groups = f" in {self.groups:,} groups" if self.groups else ", with no groups"
        counts = printing.table((f"  {label}", count) for label, count in self.counts.items())
        yield f"{self.examples:,} examples{groups}.\n{counts}".strip()
        yield from map(str, self.agreements)
        for each in self.findings:
            lines = [
                f"  {case.place}{f' (id {case.id})' if case.id else ''}: {case.detail}"
                for case in each.cases[:_SHOWN]
            ]
            if len(each.cases) > _SHOWN:
                lines.append(f"  and {len(each.cases) - _SHOWN:,} more, which -o writes out")
            title = f"{'Serious' if each.serious else 'To look at'}: {each.title} ({len(each.cases):,})."
            yield "\n".join([f"{title} {each.advice}", *lines])
        if not self.findings:
            yield "No faults were found."
        if self.not_done:
            yield f"The labels were not cross-validated: {self.not_done}"
        if found := self.suggestion:
            yield (
                f'Suggested: --keywords "{",".join(found.keywords)}"\n'
                f"  They reach {found.reached:.0%} of the labels, in {found.read:.0%} of the text."
                + (" Add others to reach the rest, or train with none." if found.reached < _ENOUGH else "")
            )


def check(
    examples: Any,
    keywords: str | Sequence[str] | None = None,
    window: int | None = None,
    quick: bool = False,
    *,
    start: Any = None,
    unit: str | None = None,
    range: Limits | None = None,
    site_unit: str | None = None,
) -> Check:
    """Check labelled examples as `clinrex check` does. `quick` leaves out cross-validation.

    `start` is the model or variable that you will train from. It gives the keywords, the window and the unit
    that are not given, so that typed values are found in their notes just as training will find them.
    """
    start = None if start is None else as_models(start)[0]
    keywords, window = windows_from(start, keywords, window)
    start = start if isinstance(start, ExtractorModel) else None
    scale = rescaled(start.cards[0].scale if start else NO_SCALE, unit, range, site_unit)
    of_values = {"start": start, "unit": unit, "range": range, "site_unit": site_unit}
    examples = typed_one_way(as_examples(examples), scale)
    sought = list(map(halves_apart, examples)) if start and len(start.cards) > 1 else examples
    findings = [*faults(examples, keywords, window, scale=scale), _absent(sought, scale)]
    agreements = agreement(examples)
    findings += [_disagreements(each) for each in agreements]
    not_done = None
    if not quick:
        try:
            estimator = _estimator(examples, of_values, keywords=keywords, window=window)
            findings.append(doubts(estimator, examples, scale))
        except InputError as error:
            not_done = str(error)
    return Check(
        len(examples),
        len({each.group for each in examples} - {None}) or None,
        dict(Counter(label for each in examples for label in _labels(each)).most_common()),
        sorted((each for each in findings if each.cases), key=lambda each: not each.serious),
        agreements,
        None if keywords else _suggestion(examples, window, scale),
        not_done,
    )


def read_annotators(
    paths: Sequence[str], second_column: str | None, label: str | None, **options: Any
) -> Sequence[Example]:
    """The examples to check. Each of two columns is an annotator's, as is each of several unsigned files."""
    examples: list[Example] = []
    if second_column:
        option = "value_column" if options["value_column"] else "label_column"
        for column in options[option] or "label", second_column:
            options[option] = column
            theirs = read_examples(paths, **options)
            examples += [replace(each, annotator=column) for each in theirs]
    else:
        for path in paths:
            theirs, name = read_examples(path, **options), path if len(paths) > 1 else None
            examples += [replace(each, annotator=each.annotator or name) for each in theirs]
    labels = sorted({span.label for each in examples for span in each.spans})
    if label and label_key(label) not in map(label_key, labels):
        raise InputError(f"--label {label}: no span has it. The labels are {', '.join(labels) or 'none'}.")
    return only(examples, [label]) if label else examples


def _labels(example: Example) -> list[str]:
    if example.label is not None:
        return [example.label]
    return [span.label for span in example.spans] or ["(typed values)" if example.typed else "(no value)"]


def _estimator(examples: Sequence[Example], of_values: dict[str, Any], **options: Any) -> Estimator:
    if all(each.label is not None for each in examples):
        return estimator_for("classifier", **options)
    return estimator_for("extractor", **options, **of_values, max_rules=MOST_ACCURATE_RULES)


def _disagreements(agreed: Agreement) -> Fault:
    first, second = agreed.annotators
    cases = [
        Case.of(one, f"{first} has {differs[0]}; {second} has {differs[1]}")
        for one, other in agreed.disagreements
        if (differs := difference(one, other))
    ]
    return Fault(
        "disagreement",
        f"notes on which {first} and {second} disagree",
        "Settle each, and keep one answer.",
        cases,
    )


def _absent(examples: Sequence[Example], scale: Scale) -> Fault:
    """`train` does not need this finding, as it says the same when it leaves them out."""
    cases = [
        Case.of(each, "the typed value was not found")
        for each, places in zip(examples, typed_places(examples, scale), strict=True)
        if each.typed and not places
    ]
    advice = "Training leaves them out. Correct each."
    if not scale.unit:
        advice += " If they were typed in another unit than the note's, give --from or --unit."
    return Fault("absent", "typed values that are not in their note", advice, cases)


def _suggestion(examples: Sequence[Example], window: int, scale: Scale) -> Suggestion | None:
    # A typed value that stands in one place is as good as a span.
    placed = [
        replace(each, spans=tuple(places)) if len(places) == 1 else each
        for each, places in zip(examples, typed_places(examples, scale), strict=True)
    ]
    keywords = suggest(placed)
    if not keywords:
        return None
    cut = [windows for _, windows in with_windows((Note(each.text) for each in examples), keywords, window)]
    reached = []
    for each, windows in zip(placed, cut, strict=True):
        reached += [is_inside(span, windows) for span in each.spans] + [bool(windows)] * bool(each.label)
    read = sum(end - start for windows in cut for start, end in windows)
    return Suggestion(keywords, sum(reached) / len(reached), read / sum(len(each.text) for each in examples))
