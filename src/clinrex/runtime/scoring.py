"""Gives a span the points of the rules that fire on it. Both runtimes share this. Standard library only."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import filterfalse, starmap
from operator import attrgetter
from typing import NamedTuple

from clinrex.reader.facts import Facts, FactTest, asks_for_context, asks_for_edges, is_of_form
from clinrex.reader.roles import Mention
from clinrex.runtime.choose import Candidate
from clinrex.runtime.window import RegexTest, Window
from clinrex.text.keywords import Keywords, keyword_search

_MOST_PLANS = 5_000


class RegexRule(NamedTuple):
    """A rule as the runtimes run it: regexes on the words around a span, and tests of the reader's facts.

    The other fields follow from those, and save reading in vain. It can fire only if the number's name has
    one of each set of `name_words`, the span has one of each set of `own_words`, and each regex of `nearby`
    matches within so many tokens.
    """

    id: int
    label: str
    points: int
    conditions: tuple[RegexTest, ...]
    facts: tuple[FactTest, ...] = ()
    name_words: tuple[Keywords, ...] = ()
    own_words: tuple[Keywords, ...] = ()
    nearby: tuple[tuple[str, int], ...] = ()


class _Step(NamedTuple):
    """A rule that may fire on spans of some form, with its place in the order and the tests that are left."""

    rank: int
    id: int
    points: int
    hoped: int
    facts: tuple[FactTest, ...]
    conditions: tuple[RegexTest, ...]


_HOPED = attrgetter("hoped")


class Scorer:
    """One label's rules. Spans come in few forms, so all that follows from a form is worked out once."""

    def __init__(self, rules: Sequence[RegexRule]) -> None:
        # The weightiest rules in favour dismiss the most spans, and a span's context is slow to read.
        ordered = sorted(
            rules, key=lambda rule: (asks_for_context(rule.facts), rule.points < 0, -abs(rule.points))
        )
        self._steps = list(starmap(_step_of, enumerate(ordered)))
        self._with_edges = any(asks_for_edges(rule.facts) for rule in rules)
        name_words = tuple(
            word for rule in rules if rule.points > 0 for words in rule.name_words for word in words
        )
        self._name_words = keyword_search(name_words)
        self._plans: dict[Hashable, tuple[dict[int, _Step], int]] = {}

    def may_be_named(self, mention: Mention) -> bool:
        """Whether its name has a word that a rule in favour needs."""
        heads, phrase = mention.name
        return self._name_words.has_any(" ; ".join((phrase, *heads)))

    def scored(self, facts: Facts, words: Window | tuple[int, ...], threshold: int) -> Candidate | None:
        """A span with the rules that fire on it, unless it falls short of the threshold.

        `words` is the window to test its words in, or else the ids of the rules whose words have matched.
        """
        plan, possible = self._plan(facts)
        steps: Iterable[_Step] = plan.values()
        if isinstance(words, tuple):
            steps = sorted(filter(None, map(plan.get, words)))
            possible = sum(map(_HOPED, steps))
        if possible < threshold:
            return None
        fired, tokens = [], None
        for _, number, points, hoped, on_facts, on_words in steps:
            fires = not on_facts or facts.all_hold(on_facts)
            if fires and on_words and not isinstance(words, tuple):
                tokens = tokens or words.tokens_of(*facts.span)
                fires = words.all_hold(on_words, *tokens)
            if fires:
                fired.append(number)
            possible += points * fires - hoped
            if possible < threshold:
                return None
        return Candidate(possible, *facts.span, tuple(sorted(fired)))

    def _plan(self, facts: Facts) -> tuple[dict[int, _Step], int]:
        """The steps for a span of this form, by their ids, and the most points that they can give."""
        may_be_named = facts.mention is not None and self.may_be_named(facts.mention)
        key = facts.form(self._with_edges), may_be_named
        if (plan := self._plans.get(key)) is None:
            if len(self._plans) > _MOST_PLANS:
                self._plans.clear()
            steps = {
                step.id: step
                for step, needs_a_name, of_form in self._steps
                if (may_be_named or not needs_a_name) and facts.all_hold(of_form)
            }
            plan = self._plans[key] = steps, sum(map(_HOPED, steps.values()))
        return plan


def _step_of(rank: int, rule: RegexRule) -> tuple[_Step, bool, tuple[FactTest, ...]]:
    """With whether it needs a name that `may_be_named` knows of, and with its tests of a span's form."""
    left = tuple(filterfalse(is_of_form, rule.facts))
    hoped = max(rule.points, 0) if left or rule.conditions else rule.points
    step = _Step(rank, rule.id, rule.points, hoped, left, rule.conditions)
    return step, rule.points > 0 and bool(rule.name_words), tuple(filter(is_of_form, rule.facts))
