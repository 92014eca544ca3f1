"""Where training starts for a declared variable: its own card, which a few labels must not make worse."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array
from clinrex.learning.training_set import ValueExamples
from clinrex.learning.value_scorecard.extents import quantity_runs
from clinrex.learning.value_scorecard.fact_index import FactIndex
from clinrex.learning.value_scorecard.start import Start, listing
from clinrex.matching.compiling import fact_tests
from clinrex.models.extractor import ExtractorModel
from clinrex.rules.parser import with_terms
from clinrex.rules.rule import NEVER, Rule
from clinrex.rules.terms import TERMS

_PATIENTS_TO_OVERRULE, _SHARE_TO_OVERRULE = 2, 0.4
"""A `never` falls if so many patients' values speak against it, and are this share of what it keeps out."""


class DeclaredCard(NamedTuple):
    rules: list[Rule]
    threshold: int
    extents: tuple[str, ...]


def declared_card(model: ExtractorModel, label: str, keywords: tuple[str, ...]) -> DeclaredCard | None:
    """The label's declared rules, if it has any. Keywords that the model lacks become names of it too."""
    if not any(rule.label == label and rule.origin == "defined" for rule in model.rules):
        return None
    if "keyword" in model.terms and (added := [each for each in keywords if each not in model.keywords]):
        model = model.edit(add_keywords=added)
    terms = {name: term for name, term in model.terms.items() if name not in TERMS}
    rules = [
        Rule(with_terms(rule, terms).conditions, "", rule.points, origin="defined")
        for rule in model.rules
        if rule.label == label and rule.enabled and rule.origin in ("defined", "edited")
    ]
    (settings,) = (card for card in model.cards if card.label == label)
    return DeclaredCard(rules, settings.threshold, settings.extents)


def declared_start(training: ValueExamples, label: str, card: DeclaredCard) -> Start:
    """A number is right if a labelled value holds it, wherever that value's edges are.

    The card keeps its extents, as its rules on what follows a value were written for them.
    """
    value_first, value_stop = training.values(label)
    candidates = quantity_runs(training, card.extents)
    first, stop = candidates.first, candidates.stop
    right = np.append(value_first, len(training.tokens))[value_stop.searchsorted(first, side="right")] < stop
    facts = FactIndex(training, first, stop)
    weighed = [rule for rule in card.rules if rule.points > NEVER]
    would_be_taken = facts.fires(weighed) @ np.array([rule.points for rule in weighed]) >= card.threshold

    def stands(fires: Array) -> bool:
        patients = len(set(training.group_at[first[fires & right]].tolist()))
        wrong = (fires & would_be_taken & ~right).sum()
        return patients < _PATIENTS_TO_OVERRULE or patients < _SHARE_TO_OVERRULE * (patients + wrong)

    def vetoes() -> Iterator[Rule]:
        for rule in (rule for rule in card.rules if rule.points <= NEVER):
            if [place for place, _ in rule.conditions] == ["it is"]:
                ((_, traits),) = fact_tests(rule)
                if left := [each for each in traits if stands(facts.having("it is", (each,)))]:
                    yield replace(listing("it is", left, NEVER), origin="defined")
            elif stands(facts.fires([rule])[:, 0]):
                yield rule

    return Start(candidates, right, facts, list(vetoes()), -card.threshold, weighed, is_declared=True)
