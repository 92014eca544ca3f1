"""Trains the paper's base models, or a scikit-learn classifier of the user's."""

from typing import Any

from clinrex.classification.notes import Notes, TrainedBase


def train(notes: Notes, base: Any, encoder: str | None) -> TrainedBase:
    if base == "bert":
        from clinrex.classification.bases import bert

        return bert.train(notes, encoder)
    from clinrex.classification.bases import bayes, custom, forest, svm

    if isinstance(base, str):
        return {"svm": svm.train, "nb": bayes.train, "rf": forest.train}[base](notes)
    return custom.train(notes, base)
