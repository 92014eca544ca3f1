"""An extractor's explanation: each value with its rules, and the nearest candidates with what they lacked."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TypeVar

from clinrex.display.cues import Cues, Fired, Stretch
from clinrex.display.explanation import ExplainedResult, Explanation, Mark, Reason, Role
from clinrex.display.leads import reads_context
from clinrex.display.reading import what_the_reader_saw
from clinrex.display.trials import ANY_POINTS
from clinrex.errors import InputError
from clinrex.matching.finder import Finder
from clinrex.matching.windows import ModelWindows
from clinrex.reader.facts import Facts
from clinrex.rules.readable import plain
from clinrex.rules.rule import NEVER, VETO, Condition, Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.text.document import Document
from clinrex.text.records import Span, Value

AnySpan = TypeVar("AnySpan", Span, Value)

_NEAREST = 3
"""How many candidates that are not values are explained for a label, and how many rules that each lacked."""


def explain_values(
    model: RuleSet,
    finders: Sequence[Finder],
    document: Document,
    windows: ModelWindows,
    given: Sequence[Value],
    about: str | Iterable[Span],
) -> Explanation:
    """Marks are into the document's text. Headlines have the offsets that rows have."""
    text, cues = document.text, Cues(document, model)
    if unread := cues.why_unread():
        return Explanation(text, f"{unread} It has no value.")
    values = [_in_document(document, value) for value in given]
    labels = {each.settings.label: _Label(model, each, document, windows, values, cues) for each in finders}
    findings = [labels[value.label].value(value) for value in values]
    if asked := _spans(document, about, list(labels)):
        taken = {Span(value.start, value.end, value.label) for value in values}
        findings += [labels[span.label].miss(span.start, span.end) for span in asked if span not in taken]
    else:
        findings += [
            label.miss(*span) for label in labels.values() for span in islice(label.nearest(), _NEAREST)
        ]
    if values:
        summary = f"{len(values)} value{'s' * (len(values) != 1)}."
    elif findings:
        summary = "No value."
    else:
        summary = "No value: nothing that the model read has the shape of one."
        if model.keywords:
            findings = [ExplainedResult("It read around these keywords.", tuple(cues.keywords()))]
    return Explanation(text, summary, tuple(findings))


def _in_document(document: Document, record: AnySpan) -> AnySpan:
    start, end = document.from_given(record.start, record.end)
    return record._replace(start=start, end=end)


def _spans(document: Document, about: str | Iterable[Span], labels: Sequence[str]) -> list[Span]:
    text = document.own_text
    if isinstance(about, str):
        # Not inside a longer number: asking about 7 is not asking about 17 or 7.5.
        places = re.finditer(rf"(?<!\d)(?<!\d[.,]){re.escape(about.strip())}(?![.,]?\d)", text)
        spans = [Span(*place.span(), label) for place in places if place[0] for label in labels]
        if not spans:
            raise InputError("the piece to explain is not in the note. Copy it exactly as it is written.")
        return spans
    spans = [Span(*span) for span in about]
    if not all(0 <= start < end <= len(document.given) and label in labels for start, end, label in spans):
        raise InputError(f"a span to explain must lie in the note, with a label of: {', '.join(labels)}.")
    return [_in_document(document, span) for span in spans]


class _Label:
    """One label's rules and candidates on one note."""

    def __init__(
        self,
        model: RuleSet,
        finder: Finder,
        document: Document,
        windows: ModelWindows,
        values: Sequence[Value],
        cues: Cues,
    ) -> None:
        self._model, self._finder, self._card = model, finder, finder.settings
        self._document, self._windows, self._values, self._cues = document, windows, values, cues
        every_rule = {rule.id: rule for rule in finder.rules}
        self._rules = {number: rule for number, rule in every_rule.items() if number >= 0}
        self._fired = {
            (candidate.start, candidate.end): [every_rule[each] for each in candidate.rules]
            for _, candidate in finder.find(windows, ANY_POINTS)
        }

    def value(self, value: Value) -> ExplainedResult:
        parsed = ", ".join(
            f"{name} {plain(cell) if isinstance(cell, float) else cell}"
            for name in ("comparator", "value", "low", "high", "unit")
            if (cell := getattr(value, name)) is not None
        )
        points = _points(self._fired[value.start, value.end])
        verdict = (
            f"is a value ({parsed or 'no number'}): {points} points, {self._card.threshold} needed, "
            f"confidence {value.confidence:.2f}."
        )
        return self._finding(value.start, value.end, verdict, "value")

    def miss(self, start: int, end: int) -> ExplainedResult:
        """Why this span is not a value."""
        fired, threshold = self._fired.get((start, end)), self._card.threshold
        lacked: tuple[Reason, ...] = ()
        if fired is None and not any(first <= start and end <= last for first, last in self._cues.windows):
            cause = f"it is more than {self._model.window} words from a keyword, so it was not read"
        elif fired is None:
            cause = "it has none of the shapes that a value can have. A rule of your own can add one"
        elif vetoes := [rule.id for rule in fired if rule.points <= VETO]:
            cause = f"rule {vetoes[0]} vetoes it"
        elif (points := _points(fired)) < threshold and (
            nevers := [rule.id for rule in fired if rule.points == NEVER]
        ):
            cause = f"rule {nevers[0]} says never"
        elif points < threshold:
            cause = f"{points} points, {threshold - points} short of the {threshold} needed"
            lacked = self._lacked(start, end)
        elif rival := next((each for each in self._values if each.start < end and start < each.end), None):
            cause = f'{points} points, but it overlaps the better {rival.label}, "{rival.text}"'
        else:
            cause = (
                f"{points} points are enough, but a better candidate overlaps it, or its confidence is below "
                f"the {self._card.min_confidence:.2f} asked for"
            )
        return self._finding(start, end, f"is not a value: {cause}.", "candidate")._replace(lacked=lacked)

    def nearest(self) -> Iterator[Stretch]:
        """The best candidates that touch no value or each other.

        Where the label has a value, only those that their context alone held back are of interest.
        """
        own = [value for value in self._values if value.label == self._card.label]
        taken = {at for value in own for at in range(value.start, value.end)}
        spans = [span for span in self._fired if not own or self._support(span) >= self._card.threshold]
        spans.sort(key=self._nearness, reverse=True)
        for span in spans:
            if taken.isdisjoint(range(*span)):
                taken.update(range(*span))
                yield span

    def _support(self, span: Stretch) -> int:
        """A candidate's points if nothing around it spoke against it."""
        fired = self._fired[span]
        return _points(
            rule for rule in fired if rule.points > VETO and (rule.points > 0 or not reads_context(rule))
        )

    def _nearness(self, span: Stretch) -> tuple[float, ...]:
        keywords = self._cues.hits
        at = bisect_left(keywords, span)
        beside = keywords[max(at - 1, 0) : at + 1]
        distance = min((max(start - span[1], span[0] - end, 0) for start, end in beside), default=0)
        shares = [len(held) / len(self._rules[each].conditions) for each, held in self._held[span].items()]
        points = _points(rule for rule in self._fired[span] if rule.points > VETO)
        # Vetoes aside, the points for it count twice: a likely span that was held back is the one to see.
        return points + self._support(span), max(shares, default=0), -distance, span[1] - span[0]

    def _lacked(self, start: int, end: int) -> tuple[Reason, ...]:
        """The rules in favour that did not fire: those that came closest, then the most often useful."""
        held, fired = self._held[start, end], {rule.id for rule in self._fired[start, end]}
        missed = [rule for rule in self._rules.values() if rule.points > 0 and rule.id not in fired]
        # That a number is not a range is no news, unless the rules know of nothing but shapes.
        missed = list(filter(reads_context, missed)) or missed
        missed.sort(key=lambda rule: -rule.points * rule.positives)
        if self._model.method == "redex":
            missed.sort(key=lambda rule: len(rule.conditions) - len(held.get(rule.id, ())))

        def failed(rule: Rule) -> list[Condition]:
            its_held = held.get(rule.id, ())
            return [each for at, each in enumerate(rule.conditions) if at not in its_held]

        return tuple(self._cues.reason(rule, failed(rule)) for rule in missed[:_NEAREST])

    @cached_property
    def _held(self) -> dict[Stretch, dict[int, list[int]]]:
        """For each candidate, and each rule in favour that has several conditions: which of them hold."""
        several = [rule for rule in self._rules.values() if rule.points > 0 and len(rule.conditions) > 1]
        listed = [(rule, at) for rule in several for at in range(len(rule.conditions))]
        singles = [
            Rule((rule.conditions[at],), rule.label, 1, id=number) for number, (rule, at) in enumerate(listed)
        ]
        held: dict[Stretch, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for _, candidate in self._finder.with_rules(singles).find(self._windows, 1):
            for rule, at in (listed[number] for number in candidate.rules):
                held[candidate.start, candidate.end][rule.id].append(at)
        return held

    def _finding(self, start: int, end: int, verdict: str, role: Role) -> ExplainedResult:
        fired = self._fired.get((start, end), ())
        reasons, marks = self._cues.reasons(
            Fired(rule, [(start, end)] * len(rule.conditions), rule.points > 0)
            for rule in fired
            if rule.id >= 0
        )
        if shape := _points(rule for rule in fired if rule.id < 0):
            reasons += (Reason(Rule((), self._card.label, shape, id=-1), "Where it starts and ends."),)
        first, last = self._document.to_given(start, end)
        headline = f'{self._card.label}: "{self._document.text[start:end]}" at {first}-{last} {verdict}'
        seen = what_the_reader_saw(Facts(self._cues.reader, start, end), self._document.text)
        return ExplainedResult(headline, (Mark(start, end, role), *marks), reasons, seen=seen)


def _points(rules: Iterable[Rule]) -> int:
    return sum(rule.points for rule in rules)
