"""A model's card in a terminal: what it takes, how it decides, and each rule as a sentence."""

from collections.abc import Iterator
from typing import NamedTuple

from clinrex.display.card import LISTS_TITLE, cells, sections, summary, wording, worth
from clinrex.display.legend import notes, pattern_legend
from clinrex.display.links import link_lines
from clinrex.display.overview import Overview
from clinrex.display.phrases import Voice
from clinrex.display.regex_parts import RegexParts
from clinrex.display.sentences import sentence
from clinrex.display.terminal import columns, harmless, paragraph, rule_columns, side_by_side
from clinrex.display.trials import examples
from clinrex.display.voices import card_voice, exceptions, spelt_out
from clinrex.reader.facts import LISTED_FACTS
from clinrex.rules.readable import readable, readable_conditions
from clinrex.rules.regex import condition_regex, regex
from clinrex.rules.rule import Condition, Rule

_READ_BY_THE_READER = {
    "named": "name",
    "not named": "name",
    "name has": "whole name",
    "sized": "number",
    "not part of": "sentence",
}
_ABOUT_REGEXES = (
    "Regexes are for Python 3.11 or newer, on lower-case text without accents, with a line break at each "
    "end. Each is searched for in the text before the value, in the value, or after it, as its place "
    "says. Put each part below in place of its (?&name) to get the regex that runs."
)


class View(NamedTuple):
    """What to print beside the sentences. `top` makes a digest, with only so many rules of each section."""

    patterns: bool = False
    regexes: bool = False
    built_in: bool = False
    top: int | None = None


def describe(overview: Overview, view: View | None = None) -> str:
    """The card, wrapped to the terminal."""
    return "\n".join(_Card(overview, view or View()).lines())


class _Card:
    def __init__(self, overview: Overview, view: View) -> None:
        self._overview, self._view = overview, view
        self._parts = RegexParts(overview.model.patterns() if view.regexes else ())
        self._regexes: list[str] = []
        self._voice = card_voice(overview.model, overview.language)
        self._sections = {label: sections(overview.model, label) for label in overview.summaries}
        shown = [
            rule for its in self._sections.values() for rules in its.values() for rule in rules[: view.top]
        ]
        self._examples = examples(overview, shown)

    def lines(self) -> Iterator[str]:
        overview, view = self._overview, self._view
        for said in filter(None, (*overview.lead, overview.workings(), exceptions(self._voice))):
            yield from (*paragraph(said), "")
        for label in overview.summaries:
            yield from self._label(label)
        for card in overview.links:
            yield from link_lines(card, view.top)
        if lists := spelt_out(self._voice):
            yield LISTS_TITLE
            indent = max(len(name) for name, _ in lists)
            for name, lines in lists:
                for at, line in enumerate(lines):
                    yield from columns(f"  {'or' if at else name:>{indent}}  ", line)
            yield ""
        if view.built_in and overview.built_in:
            yield "Built-in rules, on where a value starts and ends"
            for rule in overview.built_in:
                if rule.points:
                    yield from rule_columns(
                        f"{worth(rule.points):>12}  ", sentence(rule.conditions, overview.language)
                    )
                    yield from self._beneath(rule)
            yield ""
        if view.top is None:
            yield from (*paragraph(" ".join(notes(overview))), "")
        if view.patterns:
            yield "How to read the patterns"
            for term, meaning in pattern_legend(overview.model):
                yield from columns(f"  {term:<20}  ", meaning)
            yield ""
        if view.regexes:
            yield from (*paragraph(_ABOUT_REGEXES), "")
            yield from (
                harmless(f"(?&{name}) = {part}")
                for name, part in self._parts.definitions(self._regexes).items()
            )
            yield ""
        yield from paragraph(f"{overview.identity()} {overview.privacy()}")

    def _label(self, label: str) -> Iterator[str]:
        overview, view = self._overview, self._view
        yield from (harmless(label), "=" * len(label)) if len(overview.summaries) > 1 else ()
        yield from paragraph(summary(overview, label))
        if shape := overview.candidates.get(label):
            yield from columns("Candidates: ", readable(shape)) if view.patterns else ()
            yield from [f"Candidates' regex: {self._short(regex(shape))}"] if view.regexes else ()
        elif view.regexes and overview.cards:
            yield "Its candidates come from the reader, and are no regex."
        for at, (title, rules) in enumerate(self._sections[label].items()):
            rule, points, *counts = ("",) * 4 if at else overview.headings()
            yield from side_by_side(
                _left(rule, points), f"{title}:", "" if at else "example", _right(*counts)
            )
            for each in rules[: view.top]:
                yield from rule_lines(each, self._voice, self._examples.get(each.id, ""))
                yield from self._beneath(each)
            if view.top is not None and len(rules) > view.top:
                yield f"{_left('', '')}and {len(rules) - view.top} more"
        yield ""

    def _beneath(self, rule: Rule) -> Iterator[str]:
        if self._view.patterns:
            yield from pattern_lines(rule)
        if self._view.regexes:
            yield from (f"    {self._regex(each)}" for each in rule.conditions)

    def _regex(self, condition: Condition) -> str:
        place = condition.place
        if place in LISTED_FACTS:
            return f"{place}: no regex. The reader decides this."
        short = self._short(condition_regex(condition))
        if place in _READ_BY_THE_READER:
            return (
                f"{place}: the reader finds its {_READ_BY_THE_READER[place]}, with no regex. On that: {short}"
            )
        return f"{place}: {short}"

    def _short(self, whole: str) -> str:
        self._regexes.append(self._parts.short(whole))
        return harmless(self._regexes[-1])


def rule_lines(rule: Rule, voice: Voice, example: str) -> list[str]:
    number, points, *counts = cells(rule)
    return side_by_side(_left(number, points), wording(rule, voice), example, _right(*counts))


def pattern_lines(rule: Rule) -> list[str]:
    return rule_columns(_left("", "") + "  ", readable_conditions(rule.conditions))


def _left(rule: str, points: str) -> str:
    return f"{rule:>4} {points:>6}  "


def _right(positives: str, negatives: str) -> str:
    return f" {positives:>6} {negatives:>6}"
