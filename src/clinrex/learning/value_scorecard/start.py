"""Where training starts: a label's candidates, and the defaults that its values leave standing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from clinrex.arrays import Array, paired
from clinrex.learning.training_set import ValueExamples
from clinrex.learning.value_scorecard.extents import CandidateRuns, candidates_of
from clinrex.learning.value_scorecard.fact_index import FactIndex
from clinrex.learning.value_scorecard.priors import Priors, priors
from clinrex.reader.facts import SPAN_EDGES, UNIT_KINDS
from clinrex.rules.never import NEVER_A_VALUE
from clinrex.rules.pattern import choice, literal
from clinrex.rules.rule import NEVER, Condition, Place, Rule

_VALUES_FOR_A_SLIP, _FEW_SLIPS, _VALUES_FOR_A_FURTHER_SLIP = 30, 2, 150
"""A default outlasts a value that speaks against it for each so many values, as the label or the reader may
have slipped. After the first few slips, each takes more values.
"""
_SHARE_OF_BOUNDS = 0.4
"""Where more of the values than this are bounds, they are limits, as in trial criteria."""
_ENOUGH_UNITS = 3
_DOSES = ("mass", "volume", "equivalents", "activity", "tablets")


class Start(NamedTuple):
    """The `vetoes` rule candidates out. `priors.toml` explains the other rules."""

    candidates: CandidateRuns
    right: Array
    facts: FactIndex
    vetoes: Sequence[Rule]
    bias: int
    defaults: Sequence[Rule]
    offered: Sequence[Rule] = ()
    built_in: tuple[Rule, ...] = ()
    is_declared: bool = False


def fresh_start(training: ValueExamples, label: str) -> Start:
    candidates = candidates_of(training, label)
    usual = priors(training.keywords, bool(candidates.pattern))
    right = np.isin(paired(candidates.first, candidates.stop), paired(*training.values(label)))
    facts = FactIndex(training, candidates.first, candidates.stop)
    values = facts.only(right)
    vetoes, defaults = _vetoes(usual, values), [*usual.defaults, _other_units(usual, values)]
    switches = [listing("it is", [edge], 0) for edge in SPAN_EDGES[1:] if len(candidates.extents) > 1]
    offered = [*usual.offered, *switches]
    return Start(candidates, right, facts, vetoes, usual.bias, defaults, offered, usual.built_in)


def listing(place: Place, options: Iterable[str], points: int) -> Rule:
    return Rule((Condition(place, choice(map(literal, options))),), "", points)


def _vetoes(priors: Priors, values: FactIndex) -> list[Rule]:
    """Rules against all that no value is."""

    def having(trait: str) -> int:
        return values.having("it is", (trait,)).sum()

    count = len(values.first)
    slips = min(count // _VALUES_FOR_A_SLIP, _FEW_SLIPS + count // _VALUES_FOR_A_FURTHER_SLIP)
    overruled = {trait for traits in NEVER_A_VALUE for trait in traits if having(trait) > slips}
    overruled |= {"a bound"} if having("a bound") > _SHARE_OF_BOUNDS * count else set()
    overruled |= {other for trait in overruled for other in priors.falls_with.get(trait, ())}
    standing = ([trait for trait in traits if trait not in overruled] for traits in NEVER_A_VALUE)
    return [listing("it is", traits, NEVER) for traits in standing if traits]


def _other_units(priors: Priors, values: FactIndex) -> Rule:
    """A rule against units of a kind that no value has. Where few have any, a dose is still no result."""
    counts = Counter({kind: int(values.having("unit of", (kind,)).sum()) for kind in UNIT_KINDS})
    seen = [kind for kind, count in counts.most_common() if count]
    if counts.total() >= _ENOUGH_UNITS:
        return listing("unit not of", seen, priors.other_unit)
    return listing("unit of", [kind for kind in _DOSES if kind not in seen], priors.other_unit)
