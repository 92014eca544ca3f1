"""Fits a scorecard: weigh every condition, reduce them to a few rules, and judge those on held-out folds."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from clinrex.extraction.corpus import Corpus, Learned
from clinrex.extraction.scorecard.problem import Problem
from clinrex.learning import merging
from clinrex.learning.fitting import Contests, Penalty, fit, scores_of
from clinrex.learning.folds import folds
from clinrex.learning.merging import Merged, reduce, whole_points
from clinrex.models.choosing import winners
from clinrex.models.matcher import Matcher
from clinrex.rules.rule import Rule
from clinrex.rules.scan import Array

DEFAULT_MAX_RULES = 150
P = dict(
    ridge=0.8,
    sridge=0.3,
    lasso=0.04,
    alpha=0.5,
    bias=-3,
    steps=25,
    soft=0.7,
    cut=0.02,
    lean=-0.3,
    few=10,
    ps=1,
    pull=0.01,
    cal=True,
    refit=True,
)


def learn(corpus: Corpus, label: str, max_rules: int | None) -> Learned:
    problem, most = Problem(corpus, label), max_rules or DEFAULT_MAX_RULES
    columns, merged, contests = _reduced(problem, np.ones(len(corpus.examples), bool), most)

    # From here on the rules run as printed, so their points and counts are those of the product.
    rules = [Rule(problem.conditions(columns[each].tolist()), label, 0) for each in merged.members[1:]]
    matcher = Matcher(problem.language, rules)
    flags = matcher.flags(matcher.fired(corpus.tokens, problem.first, problem.stop))
    fires = csr_array(np.column_stack((np.ones(len(flags), bool), flags)), dtype=float)
    weights = fit((fires,), contests, merged.penalty, merged.weights)
    bias, *points = whole_points(
        fires, contests, merged.penalty, weights, np.arange(len(weights)) == 0
    ).tolist()
    positives, negatives = (
        flags[problem.right].sum(axis=0).tolist(),
        flags[~problem.right].sum(axis=0).tolist(),
    )
    counted = [
        replace(rule, points=worth, positives=right, negatives=wrong)
        for rule, worth, right, wrong in zip(rules, points, positives, negatives, strict=True)
        if worth
    ]
    lean, held_out = _held_out(problem, most)
    held_out[:, 0] -= bias
    return Learned(
        problem.language, sorted(counted, key=lambda rule: -abs(rule.points)), lean - bias, held_out, 1000
    )


def _reduced(problem: Problem, examples: Array, most: int) -> tuple[Array, Merged, Contests]:
    """The rules learned from some examples: the columns that they are made of, and what they were fitted to."""
    example_at = problem.corpus.example_at
    rows = np.flatnonzero(examples[example_at[problem.first]])
    contests = problem.contests.only(np.flatnonzero(examples[example_at[problem.cores]]), rows)
    parts = problem.parts[rows]
    used = np.unique(parts.indices)
    factors = parts[:, used], problem.fires[used]
    penalty = _penalty(problem, contests.wanted @ factors[0] @ factors[1])
    weights = fit(factors, contests, penalty, steps=P["steps"])
    # The few rules learn from the many as well as from the labels, which passes on less of the labels' noise.
    contests = contests.softened(scores_of(factors, weights), P["soft"])
    columns = np.flatnonzero((np.abs(weights) > P["cut"]) | (np.arange(len(weights)) == 0))
    fires = factors[0] @ factors[1][:, columns]
    merged = reduce(fires, contests, penalty.only(columns), weights[columns], problem.frames(columns), most)
    return columns, merged, contests


def _penalty(problem: Problem, positives: Array) -> Penalty:
    """Common conditions overlap most, so each is held more tightly, as dropout would hold it."""
    learned = np.arange(len(positives)) >= problem.given
    prior = np.zeros(len(positives))
    prior[: problem.given] = [
        P["bias"] - 1.5 * bool(problem.corpus.keywords),
        *(rule.points / 4 * P["ps"] for rule in problem.stock),
    ]
    ridge = np.where(learned, P["ridge"], P["sridge"]) * (1 + positives / 5) ** P["alpha"]
    ridge[0] = 0.1
    return Penalty(prior, ridge, learned * P["lasso"])


def _held_out(problem: Problem, most: int) -> tuple[int, Array]:
    """How far from even odds to put the threshold, and the values that unseen examples then give."""
    corpus = problem.corpus
    U = merging.POINTS_PER_LOGIT
    values = np.bincount(corpus.example_at[problem.value_first], minlength=len(corpus.examples))
    lean = round(U * (P["lean"] - P["few"] / (values.sum() + 5)))
    if not P["cal"]:
        return lean, np.zeros((0, 3), int)
    fold_of = folds(corpus.groups, 4, values > 0)
    found, judged = [], 0
    for fold in np.unique(fold_of):
        if judged >= 200 or (fold_of == fold).all():
            break
        columns, merged, _ = _reduced(problem, fold_of != fold, most)
        rows = np.flatnonzero(fold_of[corpus.example_at[problem.first]] == fold)
        fires = merged.fires_in(problem.parts[rows] @ problem.fires[:, columns])
        points = np.round(fires @ merged.weights * U).astype(int)
        kept = rows[points >= lean]
        candidates = zip(
            points[points >= lean].tolist(),
            problem.first[kept].tolist(),
            problem.stop[kept].tolist(),
            kept[:, None].tolist(),
            strict=True,
        )
        found += [
            (won[0], lead, problem.right[won[3][0]])
            for won, lead in winners([(a, b, c, tuple(d)) for a, b, c, d in candidates], lean)
        ]
        judged += values[fold_of == fold].sum()
    return lean, np.array(found, int).reshape(-1, 3)
