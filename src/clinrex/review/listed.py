"""The notes that a report lists, with the model's reasons. All of a report's note text comes from here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from textwrap import shorten
from typing import NamedTuple

from clinrex.curation.wordings import Hit, Stretch
from clinrex.data.inputs import some
from clinrex.display.explanation import Explanation
from clinrex.evaluation import ClassOutcome, ValueOutcome
from clinrex.evaluation.classes import NO_LABEL
from clinrex.evaluation.judging import VERDICTS, Judged
from clinrex.evaluation.scoring import Outcome, yardsticks_of
from clinrex.models.extractor import ExtractorModel
from clinrex.models.store import TrainedModel
from clinrex.text.document import Document
from clinrex.text.locate import occurrences
from clinrex.text.records import Example, Note, Span

MOST_ERRORS = 200
MOST_AGREED = 10
"""How many notes with no error are listed for each cell."""
_MOST_VALUES = 10
_PASSAGE = 100
"""How many characters are shown either side of a hit."""
_OPENING = 400
_LINKS = "(link)"
"""The row of the matrix for links. The brackets keep it apart from any label."""
_WHO_HAS_IT = {"missed": "only the reviewer", "wrong": "only the model", "right": "both"}


class Cell(NamedTuple):
    """A cell of the matrix: the reviewer's class and the model's, or a label and a verdict on its values."""

    row: str
    column: str
    agreed: bool


class Listed(NamedTuple):
    """A labelled note: what was `said` and by whom, and the model's reasons as HTML.

    `classes` are those that either side gave it. `opening` stands in where the reasons quote nothing.
    """

    note: str
    kind: str
    said: dict[str, str]
    classes: list[str]
    cells: set[Cell]
    reasons: str
    opening: str


class Passage(NamedTuple):
    """A hit in an unlabelled note, with the words around it, and the model's reasons as HTML."""

    note: str | None
    before: str
    keyword: str
    after: str
    reasons: str


def cells_of(outcome: Outcome, names: Mapping[str, str]) -> set[Cell]:
    """`names` has each class's name in the matrix."""
    if isinstance(outcome, ValueOutcome):
        return {Cell(each.label, each.verdict, each.verdict == "right") for each in _judged(outcome)}
    given = outcome.decision.label
    return {Cell(names[str(outcome.example.label)], names[given] if given else NO_LABEL, outcome.correct)}


def _judged(outcome: ValueOutcome) -> list[Judged]:
    """A note's values, and then its links."""
    links = zip(VERDICTS, outcome.links, strict=True)
    return [*outcome.judged, *(Judged(_LINKS, verdict, link) for verdict, its in links for link in its)]


def is_error(cells: Iterable[Cell]) -> bool:
    return not all(cell.agreed for cell in cells)


def listed_notes(
    model: TrainedModel, outcomes: Sequence[Outcome], cells: Sequence[set[Cell]]
) -> list[Listed]:
    """The errors, and then a few notes with none. Cells take turns, so none crowds out another."""
    errors: dict[Cell, list[int]] = defaultdict(list)
    agreed: dict[Cell, list[int]] = defaultdict(list)
    for at in sorted(range(len(outcomes)), key=lambda at: -_confidence_of_mistake(outcomes[at])):
        for cell in sorted(cells[at]):
            if cell.agreed != is_error(cells[at]):
                (agreed if cell.agreed else errors)[cell].append(at)
    in_turn = dict.fromkeys(at for turn in zip_longest(*errors.values()) for at in turn if at is not None)
    samples = dict.fromkeys(at for its in agreed.values() for at in its[:MOST_AGREED])
    return [_listed(model, outcomes[at], cells[at]) for at in chain(list(in_turn)[:MOST_ERRORS], samples)]


def passage(model: TrainedModel, note: Note, hit: Hit) -> Passage:
    document = Document(note.text)
    text, (start, end) = document.text, hit.keyword
    reasons = ""
    if not isinstance(model, ExtractorModel):
        reasons = model.explain(note.text).html()
    elif hit.number:
        # The model's own nearest candidate may be longer than the number, and says more. With several
        # labels, each must answer for the number, or the one that it belongs to could be left out.
        explanation = _about(model.explain(note.text), [hit.number])
        if not explanation.findings or len(model.labels) > 1:
            asked = [Span(*document.to_given(*hit.number), label) for label in model.labels]
            explanation = _about(model.explain(note.text, asked), [hit.number])
        reasons = replace(explanation, summary="Why the number was not taken:").html()
    before, after = text[max(start - _PASSAGE, 0) : start], text[end : end + _PASSAGE]
    if start > _PASSAGE:
        before = "… " + before.split(" ", 1)[-1]
    if end + _PASSAGE < len(text):
        after = after.rsplit(" ", 1)[0] + " …"
    return Passage(note.id, before, text[start:end], after, reasons)


def _confidence_of_mistake(outcome: Outcome) -> float:
    if isinstance(outcome, ClassOutcome):
        return 0 if outcome.correct else outcome.decision.confidence or 0
    return max((value.confidence for value in outcome.values_that_are("wrong")), default=0)


def _listed(model: TrainedModel, outcome: Outcome, cells: set[Cell]) -> Listed:
    example = outcome.example
    if isinstance(outcome, ClassOutcome):
        classes = [str(example.label), outcome.in_brief()]
        said = dict(zip(("reviewer", "model"), classes, strict=True))
        kind = "right" if outcome.correct else "wrong class" if outcome.decision.label else "no class"
        explanation = model.explain(example)
    else:
        assert isinstance(model, ExtractorModel), "only it gives values"
        disputed = [each for each in _judged(outcome) if each.verdict != "right"] or outcome.judged
        classes, kind = [], " and ".join(sorted({each.verdict for each in disputed}))
        said, explanation = _of_values(model, example, disputed)
    has_words = any(finding.marks for finding in explanation.findings)
    opening = "" if has_words else shorten(explanation.text[: 2 * _OPENING], _OPENING, placeholder=" …")
    note = example.id or example.place or ""
    return Listed(note, kind, said, classes, cells, explanation.html(), opening)


def _of_values(
    model: ExtractorModel, example: Example, disputed: Sequence[Judged]
) -> tuple[dict[str, str], Explanation]:
    """Who has which of these values, and the model's reasons for each."""
    document, yardsticks = Document(example.text, example.above), yardsticks_of(model)

    def quoted(value: Judged) -> str:
        texts = [document.text[slice(*document.from_given(*span[:2]))] for span in value.spans]
        words = "” with “".join(texts) if value.label == _LINKS else value.typed or texts[0]
        return f"{value.label} " * (len(model.labels) > 1) + f"“{words}”"

    def spans_of(value: Judged) -> Sequence[Span]:
        if not value.typed:
            return value.spans
        found = occurrences(example.text, value.typed, *yardsticks[value.label])
        return [Span(start, end, value.label) for start, end, _ in found]

    said = {
        who: some(quotes, _MOST_VALUES)
        for verdict, who in _WHO_HAS_IT.items()
        if (quotes := [quoted(each) for each in disputed if each.verdict == verdict])
    }
    spans = islice(chain.from_iterable(map(spans_of, disputed)), _MOST_VALUES)
    places = {span: document.from_given(span.start, span.end) for span in spans}
    asked = [span for span, (start, end) in places.items() if start < end]  # Markup alone has no place.
    return said, _about(model.explain(example, asked), list(places.values()))


def _about(explanation: Explanation, places: Sequence[Stretch]) -> Explanation:
    """The explanation, with only those values and candidates that touch one of these places."""
    kept = (
        finding
        for finding in explanation.findings
        if any(
            mark.role in ("value", "candidate") and mark.start < end and start < mark.end
            for mark in finding.marks
            for start, end in places
        )
    )
    return replace(explanation, findings=tuple(kept))
