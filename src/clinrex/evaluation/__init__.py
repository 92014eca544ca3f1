"""Scores with their intervals, cross-validation, comparing models, and annotators' agreement."""

from clinrex.evaluation.annotators import Agreement, agreement
from clinrex.evaluation.classes import ClassOutcome, ClassScores
from clinrex.evaluation.comparing import Comparison, compare
from clinrex.evaluation.intervals import Estimate
from clinrex.evaluation.judging import ValueOutcome
from clinrex.evaluation.measures import calibration_error
from clinrex.evaluation.scoring import Scores, crossval, evaluate
from clinrex.evaluation.values import ValueScores

__all__ = [
    "Agreement",
    "ClassOutcome",
    "ClassScores",
    "Comparison",
    "Estimate",
    "Scores",
    "ValueOutcome",
    "ValueScores",
    "agreement",
    "calibration_error",
    "compare",
    "crossval",
    "evaluate",
]
