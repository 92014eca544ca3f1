"""Finds the words of a note that made a condition hold."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, get_args

from clinrex.display.explanation import Mark, Reason
from clinrex.display.language import language_of
from clinrex.display.sentences import sentence
from clinrex.matching.compiling import fact_tests, listed_options
from clinrex.reader.facts import CONTEXT_FLAGS, Facts
from clinrex.reader.mentions import reader_of
from clinrex.reader.roles import Mention
from clinrex.rules.branches import first_fork, parts_of
from clinrex.rules.pattern import ANYTHING, Gap, Repeat, ShortWord, Spacing, asks_for_a_number, reach
from clinrex.rules.readable import readable_conditions
from clinrex.rules.regex import condition_regex, regex
from clinrex.rules.rule import Condition, FactPlace, Rule, by_hit
from clinrex.rules.ruleset import RuleSet
from clinrex.runtime.hits import JudgedHit
from clinrex.runtime.window import Window
from clinrex.text.document import Document
from clinrex.text.keywords import hits, windows
from clinrex.text.phrases import compiled
from clinrex.text.tokens import AFTER_A_TOKEN

Stretch = tuple[int, int]

_MOST_KEYWORDS = 10
_NEAR_A_NAME = 200


class Fired(NamedTuple):
    """Each of the rule's conditions has the value's span. In a classifier, each `mentions` has its hit's."""

    rule: Rule
    spans: Sequence[Stretch]
    in_favour: bool


class Cues:
    """One note, as a model reads it."""

    def __init__(self, document: Document, model: RuleSet) -> None:
        text, joining = document.text, model.reach().joining
        self._text, self._keywords, self.reader = text, model.keywords, reader_of(document, model.words)
        self._language, self._folded = language_of(model), document.folded
        self.hits = hits(document.own_text, model.keywords)
        self.windows = windows(document.own_text, model.keywords, model.window)
        self._window = cache(lambda at: Window(document, *self.windows[at], joining))

    def why_unread(self) -> str | None:
        if self._keywords and not self.hits:
            return f"The note was not read, as it has none of the keywords: {', '.join(self._keywords)}."
        return None if self._text.strip() else "The note is empty."

    def keywords(self) -> list[Mark]:
        return [Mark(*hit, "keyword") for hit in self.hits[:_MOST_KEYWORDS]]

    def reasons(self, fired: Iterable[Fired]) -> tuple[tuple[Reason, ...], list[Mark]]:
        """How these rules fired, and marks for their words, strongest first.

        Beside stronger rules, those of one point get no marks, which would cover every full stop.
        """
        ordered = sorted(fired, key=lambda each: -abs(each.rule.points))
        reasons, marks = [], []
        for rule, spans, in_favour in ordered:
            found = list(self._each_matched(rule, spans))
            stretches = [stretch for _, its_own in found for stretch in its_own]
            words = tuple(f'"{" ".join(self._text[start:end].split())}"' for start, end in stretches)
            reasons.append(self.reason(rule, [branch for branch, _ in found], words))
            if abs(rule.points) > 1 or abs(ordered[0].rule.points) == 1:
                marks += [Mark(*stretch, "for" if in_favour else "against") for stretch in stretches]
        return tuple(reasons), marks

    def _each_matched(
        self, rule: Rule, spans: Sequence[Stretch]
    ) -> Iterator[tuple[Condition, list[Stretch]]]:
        if rule.conditions[0].place != "mentions":
            yield from (self._matched(each, *span) for each, span in zip(rule.conditions, spans, strict=True))
            return
        for (mention, *facts), span in zip(by_hit(rule.conditions), spans, strict=True):
            yield self._matched(mention, *span)
            hit = JudgedHit(self.reader, *span, asks_for_a_number(mention.pattern))
            yield from (self._fact(each, hit) for each in facts if each.place != "not part of")

    def reason(self, rule: Rule, conditions: Sequence[Condition], words: tuple[str, ...] = ()) -> Reason:
        said = sentence(conditions, self._language, self._keywords)
        return Reason(rule, said, words, readable_conditions(conditions))

    def _matched(self, condition: Condition, start: int, end: int) -> tuple[Condition, list[Stretch]]:
        """The branch of a condition that matched, and where its words stand, its gaps aside."""
        if condition.place in get_args(FactPlace):
            return self._fact(condition, Facts(self.reader, start, end))
        window = self._window(bisect_right(self.windows, start, key=lambda each: each[0]) - 1)
        if end > window.end:  # It runs on from a name in the window.
            window = window.moved_to(self.reader.layout.sentence_at(start))
        place = "is" if condition.place == "mentions" else condition.place
        begin, stop = window.stretch(place, *window.tokens_of(start, end), reach(condition.pattern))
        text = window.text[begin:stop]

        def search(each: Condition) -> re.Match[str] | None:
            return compiled(condition_regex(Condition(place, each.pattern))).search(text)

        while fork := first_fork((condition,)):
            (condition,) = next(each for each in map(fork.taking, fork.options) if search(*each))
        matched = search(condition)
        assert matched, "both runtimes match alike"
        parts = "".join(
            regex(part) if _is_filler(part) else f"({regex(part)})" for part in parts_of(condition.pattern)
        )
        to_the_end = r"\s*+\Z" if place in ("preceded by", "ends with", "is") else ""
        found = compiled(parts + to_the_end).match(text, matched.start())
        assert found, "groups change no match"
        runs: list[list[int]] = []
        for at, words in enumerate(found.groups(), 1):
            if runs and runs[-1][1] == found.start(at):
                runs[-1][1] = found.end(at)
            elif words:
                runs.append([found.end(at) - len(words.lstrip()), found.end(at)])
        return condition, [
            (window.offset(begin + first), window.offset(begin + last)) for first, last in runs
        ]

    def _fact(self, condition: Condition, facts: Facts) -> tuple[Condition, list[Stretch]]:
        """The same for a fact: its words are the name, or the cues of its context."""
        while "not" not in condition.place and (fork := first_fork((condition,))):
            branches = map(fork.taking, fork.options)
            (condition,) = next(each for each in branches if facts.holds(*fact_tests(Rule(each, "", 0))[0]))
        if condition.place in ("named", "name has"):
            return condition, self._name_at(condition, facts.mention) if facts.mention else []
        flags = [CONTEXT_FLAGS.get(each) for each in listed_options(condition) if condition.place == "it is"]
        return condition, [(start, end) for flag, start, end in facts.context.cues if flag in flags]

    def _name_at(self, condition: Condition, mention: Mention) -> list[Stretch]:
        """A number may have a name on either side. This is the nearest place with the words asked for."""
        at, pattern = mention.written.first, compiled(AFTER_A_TOKEN + regex(condition.pattern))
        start = max(at - _NEAR_A_NAME, 0)
        found = [
            (start + each.end() - len(each[0].lstrip()), start + each.end())
            for each in pattern.finditer(self._folded[start : at + _NEAR_A_NAME])
        ]
        first = mention.named_at
        if first and (not found or any(begin < first[1] and first[0] < end for begin, end in found)):
            return [first]
        return sorted(found, key=lambda each: min(abs(edge - at) for edge in each))[:1]


def _is_filler(part: object) -> bool:
    if isinstance(part, Repeat):
        return _is_filler(part.part)
    return isinstance(part, Gap | Spacing | ShortWord) or part == ANYTHING
