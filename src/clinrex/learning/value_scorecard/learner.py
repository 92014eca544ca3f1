"""Learns a label's card."""

import logging
from dataclasses import replace

import numpy as np

from clinrex.learning.merge import counted, whole_points
from clinrex.learning.solver import fit
from clinrex.learning.training_set import LearnedExtractor, ValueExamples
from clinrex.learning.value_scorecard.declared import DeclaredCard, declared_start
from clinrex.learning.value_scorecard.problem import Problem
from clinrex.learning.value_scorecard.reduction import LARGEST_CARD, Reduced, reductions
from clinrex.learning.value_scorecard.sizing import Trial, best_size
from clinrex.learning.value_scorecard.start import Start, fresh_start
from clinrex.learning.value_scorecard.threshold import lean_of
from clinrex.rules.rule import Rule
from clinrex.runtime.choose import POINTS_PER_LOGIT, Calibration

log = logging.getLogger("clinrex")


def learn(
    training: ValueExamples, label: str, max_rules: int | None, declared: DeclaredCard | None = None
) -> LearnedExtractor:
    start = declared_start(training, label, declared) if declared else fresh_start(training, label)
    problem, most = Problem(training, label, start), max_rules or LARGEST_CARD
    sizes, trial = best_size(problem, most)
    if declared:
        rules, as_it_is = _as_declared(problem, start, label)
        if trial.mistakes * as_it_is.labelled >= as_it_is.mistakes * trial.labelled:
            log.info(f"{label}: no new rule did better on held-out notes, so its card keeps its points.")
            return _learned(problem, label, rules, start.bias, 0, as_it_is)
    *_, reduced = reductions(problem, np.ones(len(training.examples), bool), sizes)
    bias, lean, rules = _as_printed(problem, label, reduced)
    learned = _learned(problem, label, rules, bias, lean, trial)
    return replace(learned, rules=learned.rules[:most])


def _learned(
    problem: Problem, label: str, rules: list[Rule], bias: int, lean: int, trial: Trial
) -> LearnedExtractor:
    rules = [*rules, *(replace(rule, label=label) for rule in problem.vetoes)]
    expected = Calibration(bias / POINTS_PER_LOGIT, 1 / POINTS_PER_LOGIT, 0, ceiling=1000)
    held_out, candidates = trial.found + np.array([lean - bias, 0, 0]), problem.candidates
    return LearnedExtractor(
        candidates.pattern, rules, lean - bias, held_out, expected, candidates.extents, problem.built_in
    )


def _as_printed(problem: Problem, label: str, reduced: Reduced) -> tuple[int, int, list[Rule]]:
    """The bias, the lean and the rules, strongest first, from running the rules as they are printed.

    In the index, `{word}` stands only for the words that have no condition of their own.
    """
    merged, columns, softmax, _ = reduced
    printed = problem.conditions(columns, merged.members[1:])
    fires = problem.fires_of([Rule(conditions, label, 0) for conditions in printed])
    weights = fit((fires,), softmax, merged.penalty, merged.weights)
    bias, *points = whole_points(fires, softmax, merged.penalty, weights).tolist()
    listed = zip(printed, points, counted(fires, problem.right)[1:], strict=True)
    origins = {rule.conditions: rule.origin for rule in problem.given}
    rules = [
        Rule(conditions, label, worth, right, wrong, origin=origins.get(conditions, "learned"))
        for conditions, worth, (right, wrong) in listed
        if worth
    ]
    lean = lean_of(problem, reduced._replace(merged=replace(merged, fires=fires, weights=weights)))
    return bias, lean, sorted(rules, key=lambda rule: -abs(rule.points))


def _as_declared(problem: Problem, start: Start, label: str) -> tuple[list[Rule], Trial]:
    """The declared rules with their counts, and what they give on the examples, which they have not seen."""
    fires = problem.parts @ problem.fires[:, problem.default_columns]
    rules = [
        replace(rule, label=label, positives=right, negatives=wrong)
        for rule, (right, wrong) in zip(start.defaults, counted(fires, problem.right), strict=True)
    ]
    points = (fires @ np.array([rule.points for rule in rules], int)).astype(int) + start.bias
    found = np.column_stack((points, points, problem.right))[points >= 0]
    return rules, Trial(found, len(problem.value_first), 0.0)
