"""Scores a trained model on labelled notes, or a way of training by cross-validation."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from clinrex.data.inputs import as_examples, places
from clinrex.data.labels import only, spellings, spelt_alike, was_asked
from clinrex.errors import InputError, within
from clinrex.evaluation.classes import ClassOutcome, ClassScores
from clinrex.evaluation.judging import ValueOutcome, Yardstick
from clinrex.evaluation.links import LinkOutcome, kinds_of
from clinrex.evaluation.values import ValueScores
from clinrex.learning.extractor import Extractor
from clinrex.learning.folds import deal_folds
from clinrex.learning.privacy import groups_of
from clinrex.learning.typed_ratios import in_their_notes, typed_labels
from clinrex.models.classifier import ClassifierModel
from clinrex.models.extractor import ExtractorModel
from clinrex.models.store import TrainedModel
from clinrex.progress import progress
from clinrex.text.records import Example

if TYPE_CHECKING:
    from clinrex.learning.classifier import Classifier

DEFAULT_FOLDS = 5

Estimator: TypeAlias = "Extractor | Classifier"
Scores = ValueScores | ClassScores
Outcome = ValueOutcome | ClassOutcome
log = logging.getLogger("clinrex")


def evaluate(model: "TrainedModel | Estimator", examples: Any) -> Scores:
    """Score a model, or a fitted estimator, on examples that it was not trained on."""
    trained = model_of(model)
    return scores_of(outcomes_of(trained, scorable(trained, as_examples(examples))), trained.labels)


def crossval(estimator: Estimator, examples: Any, folds: int = DEFAULT_FOLDS, seed: int = 0) -> Scores:
    """Score each example with a copy of the estimator that never saw its group, and pool the outcomes."""
    if folds < 2:
        raise InputError("--folds must be 2 or more.")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}.")
    if isinstance(estimator, Extractor):
        examples = estimator.usable(examples)
        strata = [bool(each.spans or each.typed) for each in examples]
    else:
        examples = _with_classes(as_examples(examples), ())
        strata = np.unique([str(each.label) for each in examples], return_inverse=True)[1].tolist()
    groups = groups_of(examples)
    if groups.max() + 1 < folds:
        raise InputError(
            f"{folds} folds need {folds} groups, and there are {groups.max() + 1}. "
            "Label more patients, or lower --folds."
        )
    fold_of = deal_folds(groups, folds, np.array(strata), seed)
    outcomes: dict[int, Any] = {}
    for fold in progress(np.unique(fold_of).tolist(), "cross-validating"):
        held = np.flatnonzero(fold_of == fold).tolist()
        with within(f"training without fold {fold + 1} of {folds}"), quiet():
            model = copy(estimator).fit([examples[at] for at in np.flatnonzero(fold_of != fold)]).model_
        outcomes.update(zip(held, outcomes_of(model, [examples[at] for at in held]), strict=True))
    # There is no one model to say which classes are real, so the privacy floor does.
    support = Counter(label for label, _ in set(zip((each.label for each in examples), groups, strict=True)))
    named = [label for label, count in support.items() if label and count >= model.privacy.min_support]
    return scores_of([outcomes[at] for at in range(len(examples))], named, folds)


def estimator_for(kind: str, **options: Any) -> Estimator:
    if kind == "extractor":
        return Extractor(**options)
    from clinrex.learning.classifier import Classifier  # scikit-learn takes a second to import.

    return Classifier(**options)


def model_of(model: "TrainedModel | Estimator") -> TrainedModel:
    found = getattr(model, "model_", model)
    if not isinstance(found, TrainedModel):
        raise InputError(
            f"expected a trained model, but got {type(model).__name__}. Call fit or clinrex.load first."
        )
    return found


def scorable(model: TrainedModel, examples: list[Example]) -> list[Example]:
    """The examples as this model can be scored on them."""
    examples = spelt_alike(examples, model.labels)
    if isinstance(model, ClassifierModel):
        return _with_classes(examples, model.classes)
    if all(each.label is not None and each.typed is None and not each.spans for each in examples):
        raise InputError(
            "the model is an extractor, but these notes have classes. Give spans or typed values."
        )
    labelled = {span.label for each in examples for span in each.spans}
    others = sorted(labelled.difference(model.labels))
    where = places(each for each in examples if any(span.label in others for span in each.spans))
    if others and len(others) == len(labelled):
        raise InputError(
            f"the model finds {', '.join(model.labels)}, but the spans have other labels ({where}). "
            "Use the same names."
        )
    if others:
        log.warning(f"spans with a label that the model lacks are not scored: {where}.")
    return in_their_notes(model, only(examples, model.labels))


def outcomes_of(model: TrainedModel, examples: Sequence[Example], known: Sequence[str] = ()) -> list[Any]:
    """The outcome on each example. `known` has the examples' spellings, if they are not the model's own."""
    spelt = spellings(model.labels, known or model.labels)
    if isinstance(model, ExtractorModel):
        return list(_value_outcomes(model, examples, spelt))
    return _class_outcomes(model, examples, spelt)


def yardsticks_of(model: ExtractorModel) -> dict[str, Yardstick]:
    return {card.label: Yardstick(card.sizes, card.scale) for card in model.cards}


def _value_outcomes(
    model: ExtractorModel, examples: Sequence[Example], spelt: dict[str, str]
) -> Iterator[ValueOutcome]:
    yardsticks = {spelt[label]: its for label, its in yardsticks_of(model).items()}
    kinds, typed = kinds_of(examples), [spelt[label] for label in typed_labels(model, examples)]
    for example, values in zip(examples, model.results(examples), strict=True):
        rows = [each._replace(label=spelt[each.label]) for each in values if was_asked(example, each.label)]
        rows = [each for each in rows if example.typed is None or each.label in typed]
        outcome = ValueOutcome.of(example, rows, yardsticks, typed)
        yield outcome._replace(links=LinkOutcome.of(example, rows, kinds)) if kinds else outcome


def _class_outcomes(
    model: ClassifierModel, examples: Sequence[Example], spelt: dict[str, str]
) -> list[ClassOutcome]:
    decisions = (each._replace(label=each.label and spelt[each.label]) for each in model.results(examples))
    pairs = list(zip(examples, decisions, strict=True))
    chances = model.base_proba(examples)
    if chances is None:
        return [ClassOutcome(*pair) for pair in pairs]
    # Neither part reads a note with no keyword, so the base alone gets the same answer as the whole.
    return [
        ClassOutcome(example, decision, decision.label)
        if np.isnan(row).any()
        else ClassOutcome(example, decision, spelt[model.classes[row.argmax()]], float(row.max()))
        for (example, decision), row in zip(pairs, chances, strict=True)
    ]


def scores_of(outcomes: Sequence[Any], named: Collection[str], folds: int | None = None) -> Scores:
    """`named` has the classes whose names may be printed."""
    if isinstance(outcomes[0], ValueOutcome):
        return ValueScores.of(outcomes, folds)
    return ClassScores.of(outcomes, named, folds)


def _with_classes(examples: list[Example], known: Sequence[str]) -> list[Example]:
    """The examples, which must each have a class, and some of them one of those that are `known`."""
    if lacking := [each for each in examples if each.label is None]:
        raise InputError(f"{places(lacking)}: no class. A classifier is scored on notes that each have one.")
    if known and (unknown := [each for each in examples if each.label not in known]):
        if len(unknown) == len(examples):
            raise InputError(
                f"none of the notes has one of the model's classes ({', '.join(known)}). Use the same names."
            )
        log.warning(
            f"notes of a class that the model lacks, and always misses: {len(unknown):,} ({places(unknown)})."
        )
    return examples


@contextmanager
def quiet() -> Iterator[None]:
    """What training has to say about the labels would be repeated for every fold, with partial counts."""

    def serious(record: logging.LogRecord) -> bool:
        return record.levelno > logging.WARNING

    log.addFilter(serious)
    try:
        yield
    finally:
        log.removeFilter(serious)
