"""An explanation as data, as text for a terminal, and as HTML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from textwrap import shorten
from typing import Literal, NamedTuple

from clinrex.display.card import worth
from clinrex.display.html import escaped, fragment, styled, table, tag
from clinrex.display.terminal import aligned, columns, paragraph, rule_columns, underlined
from clinrex.rules.rule import Rule

Role = Literal["value", "candidate", "against", "for", "keyword"]
_SIGNS: dict[Role, str] = {"value": "^", "candidate": "?", "for": "+", "against": "-", "keyword": "."}

_CONTEXT = 70
_LONGEST_WORDING = 300
_WORD_END = re.compile(r"\S{0,20}")


class Mark(NamedTuple):
    start: int
    end: int
    role: Role


class Reason(NamedTuple):
    """A rule that fired, with the branch of it that matched and the note's words that it matched.

    `wording` is a sentence, and `pattern` the same in the rule language. For a rule that did not fire, they
    have the conditions that failed.
    """

    rule: Rule
    wording: str
    words: tuple[str, ...] = ()
    pattern: str = ""


class ExplainedResult(NamedTuple):
    """One value, candidate or class. Of `marks` that overlap, the first shows. `table` has headings first."""

    headline: str
    marks: tuple[Mark, ...] = ()
    fired: tuple[Reason, ...] = ()
    lacked: tuple[Reason, ...] = ()
    table: tuple[tuple[str, ...], ...] = ()
    seen: str = ""
    """What the reader saw."""


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a model answered as it did on one note. Print it, or let a notebook display it."""

    text: str
    summary: str
    findings: tuple[ExplainedResult, ...] = ()
    lead: tuple[str, ...] = ()
    """What the model takes and leaves, whatever the note."""

    def __repr__(self) -> str:
        return self.describe()

    def describe(self, patterns: bool = False) -> str:
        """For a terminal. With `patterns`, each rule has its pattern beneath it."""
        lines = [line for said in self.lead for line in (*paragraph(said), "")] + paragraph(self.summary)
        for finding in self.findings:
            lines += ["", *paragraph(finding.headline), *self._details(finding, patterns)]
        if roles := {mark.role for finding in self.findings for mark in finding.marks}:
            lines += ["", "   ".join(f"{sign * 3} {role}" for role, sign in _SIGNS.items() if role in roles)]
        return "\n".join(lines)

    def html(self) -> str:
        """A fragment with everything escaped. `html.STYLE` has the styles of its classes."""
        parts = [tag("p", self.summary)]
        for finding in self.findings:
            parts += [tag("h4", finding.headline), *self._html_details(finding)]
        return fragment(parts)

    def _repr_html_(self) -> str:
        return styled(fragment(tag("p", said) for said in self.lead) + self.html())

    def excerpt(self, finding: ExplainedResult) -> Iterator[tuple[str, Role | None]]:
        """The note around a finding's marks, in pieces that each have one role or none."""
        roles: dict[int, Role] = {}
        for mark in reversed(finding.marks):
            roles.update(dict.fromkeys(range(mark.start, mark.end), mark.role))
        reached = 0
        for mark in sorted(finding.marks):
            start, end = self._widened(mark)
            if start > reached:
                yield " … " if reached else "… ", None
            for role, run in groupby(range(max(start, reached), end), roles.get):
                yield "".join(self.text[at] for at in run), role
            reached = max(reached, end)
        if reached and self.text[reached:].strip():
            yield " …", None

    def _widened(self, mark: Mark) -> tuple[int, int]:
        """A mark with some context, cut between words."""

        def rest_of_word(text: str) -> int:
            return len(_WORD_END.findall(text)[0])

        start, end = max(mark.start - _CONTEXT, 0), min(mark.end + _CONTEXT, len(self.text))
        before = self.text[max(start - 20, 0) : start][::-1]
        return start - rest_of_word(before), end + rest_of_word(self.text[end : end + 20])

    def _details(self, finding: ExplainedResult, patterns: bool) -> list[str]:
        pieces = [(text, _SIGNS[role] if role else " ") for text, role in self.excerpt(finding)]
        lines = ["", *underlined(pieces, "    "), ""] if pieces else []
        lines += paragraph(finding.seen, "  ") if finding.seen else []
        lines += [line for reason in finding.fired for line in _reason_lines(reason, patterns)]
        lines += ["  These did not hold:"] * bool(finding.lacked)
        lines += [line for reason in finding.lacked for line in _reason_lines(reason, patterns)]
        if finding.table and finding.fired:
            lines.append("")
        for row in aligned(finding.table, right=lambda column: column > 0):
            lines += columns("  ", row)
        return lines

    def _html_details(self, finding: ExplainedResult) -> Iterator[str]:
        def cells(reason: Reason) -> tuple[str, str, str]:
            return (
                worth(reason.rule.points),
                str(reason.rule.id) if reason.rule.id >= 0 else "built in",
                reason.wording,
            )

        if finding.marks:
            pieces = [
                f'<mark class="clinrex-{role}" title="{role}">{escaped(text)}</mark>'
                if role
                else escaped(text)
                for text, role in self.excerpt(finding)
            ]
            yield f'<div class="clinrex-note">{"".join(pieces)}</div>'
        if finding.seen:
            yield tag("p", finding.seen)
        if finding.fired:
            rows = [(*cells(each), ", ".join(each.words)) for each in finding.fired]
            yield table(("points", "rule", "when", "matched"), rows, "number number text text")
        if finding.lacked:
            yield table(("points", "rule", "did not hold"), map(cells, finding.lacked), "number number text")
        if finding.table:
            headings, *figures = finding.table
            yield table(headings, figures, "text" + " number" * (len(headings) - 1))


def _reason_lines(reason: Reason, patterns: bool) -> list[str]:
    left, matched = _left(reason.rule), f" ← {', '.join(reason.words)}" if reason.words else ""
    lines = rule_columns(left, shorten(reason.wording, _LONGEST_WORDING, placeholder=" …") + matched)
    return lines + (rule_columns(" " * (len(left) + 2), reason.pattern) if patterns else [])


def _left(rule: Rule) -> str:
    return f"{worth(rule.points):>8}  {f'rule {rule.id}' if rule.id >= 0 else 'built in':<9} "
