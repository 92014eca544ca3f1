"""Checks an extractor's labels, and says which of them can be learned."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from clinrex.data.inputs import places
from clinrex.data.labels import label_key, only, was_asked
from clinrex.errors import InputError
from clinrex.learning.training_set import ValueExamples
from clinrex.runtime.choose import best_spans
from clinrex.text.records import Example, Span

log = logging.getLogger("clinrex")


def asked_about(training: ValueExamples, label: str, window: int) -> ValueExamples:
    """The training set without the examples that say nothing about this label."""
    asked = [each for each in training.examples if was_asked(each, label)]
    if len(asked) == len(training.examples):
        return training
    return ValueExamples.of(asked, training.keywords, window, training.min_support, words=training.words)


def with_label(examples: Sequence[Example], label: str | None) -> list[Example]:
    """The examples with only the spans of one label, or with all. There must be a value to learn from."""
    named = sorted({span.label for each in examples for span in each.spans})
    is_typed = any(each.typed for each in examples)
    if not named and not is_typed:
        if any(each.label for each in examples):
            raise InputError("these notes have classes, not values. Train a classifier, or label spans.")
        raise InputError(f"none of the {len(examples):,} examples has a value. Label some notes that do.")
    if label is None:
        return list(examples)
    if label_key(label) not in map(label_key, named) and not is_typed:
        raise InputError(f"--label {label}: no span has that label. Choose one of: {', '.join(named)}.")
    return only(examples, [label])


def without_overlaps(examples: Sequence[Example]) -> list[Example]:
    """A model never gives two values of one label that overlap, so only the longer can be learned."""
    kept = [replace(each, spans=_longest(each.spans)) if len(each.spans) > 1 else each for each in examples]
    if changed := [old for old, new in zip(examples, kept, strict=True) if len(old.spans) != len(new.spans)]:
        log.warning(f"spans of one label overlap in {places(changed)}. The longer is learned.")
    return kept


def are_exclusive(examples: Sequence[Example]) -> bool:
    """Whether no two spans overlap, whatever their labels."""
    return all(one.end <= other.start for each in examples for one, other in pairwise(sorted(each.spans)))


def in_reach(training: ValueExamples, names: Collection[str] = ()) -> list[str]:
    """The labels, but for `names`, that have a value in the keywords' windows. Others are reported."""
    spans = [(at, span) for at, each in enumerate(training.examples) for span in each.spans]
    spans = [(at, span) for at, span in spans if span.label not in names]
    inside = training.runs(*np.array([(at, span.start, span.end) for at, span in spans]).T)[2].tolist()
    labels = {span.label for (_, span), is_inside in zip(spans, inside, strict=True) if is_inside}
    outside = [
        training.examples[at] for (at, _), is_inside in zip(spans, inside, strict=True) if not is_inside
    ]
    if not labels:
        raise InputError(
            f"no labelled value is near a keyword ({places(outside)}). "
            "Check the spelling of --keywords, widen --window, or train without keywords."
        )
    if outside:
        lost = sorted({span.label for _, span in spans} - labels)
        log.warning(
            f"values not learned from, as no keyword is near them: {len(outside):,} of {len(spans):,} "
            f"({places(outside)}). "
            + (f"That leaves out all of: {', '.join(lost)}. " if lost else "")
            + "Add a keyword, or widen --window."
        )
    return sorted(labels)


def _longest(spans: Sequence[Span]) -> tuple[Span, ...]:
    """Of spans of one label that overlap, the longest, and of those the first."""
    kept = []
    for label in {span.label for span in spans}:
        its = [(span.start, span.end) for span in spans if span.label == label]
        kept += [Span(*its[at], label) for at in best_spans(its, points=[0] * len(its))]
    return tuple(sorted(kept))
