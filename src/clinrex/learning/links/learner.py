"""Learns a link card. A value's candidate owners compete with each other, and with "none", in a softmax.

The penalties were chosen by cross-validation on the training sets of three public tasks.
"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack

from clinrex.arrays import Array
from clinrex.learning.links.rows import LinkExamples, LinkRows
from clinrex.learning.links.tasks import LinkTask
from clinrex.learning.merge import Merged, counted, reduce, whole_points
from clinrex.learning.solver import Penalty, SoftmaxGroups, fit, indicator, scores_of
from clinrex.learning.training_set import ValueExamples
from clinrex.matching.parts import parts
from clinrex.models.extractor import ExtractorModel
from clinrex.models.link_cards import first_link_id
from clinrex.progress import progress
from clinrex.runtime.choose import POINTS_PER_LOGIT, Chosen
from clinrex.runtime.link import LINK_LEAN, LinkCard, LinkRule
from clinrex.runtime.link_cues import (
    A_CONJUNCTION,
    A_FILLER,
    A_NUMBER,
    A_PREPOSITION,
    A_VERB,
    A_VERB_FORM,
    ANOTHER_VALUE,
    NAME_WORD,
    OTHER_WORD,
    WORD_TOPICS,
    LinkCue,
)

log = logging.getLogger("clinrex")

SLACK = 8
"""How far short of its threshold a value may be and yet be taken for its name."""
MOST_LINK_RULES = 40

_DEFAULT_POINTS = {
    ("reader", "name of a number"): 4,
    ("reader", "name in a list"): 4,
    ("reader", "same end"): 2,
    ("phrase", "whole"): 4,
    ("phrases between", "1"): -2,
    ("phrases between", "2"): -2,
    ("words between", "3"): -2,
    ("words between", "9"): -2,
    ("on the way to the value", ANOTHER_VALUE): -2,
    ("on the way from the value", ANOTHER_VALUE): -2,
    ("alone on the way from the value", "of"): 4,
    ("alone on the way from the value", "de"): 4,
    ("value", "short"): -6,
    ("value", "far short"): -4,
    **{
        (edge, kind): -4
        for edge in ("first word", "last word")
        for kind in (A_VERB, A_PREPOSITION, A_CONJUNCTION, A_NUMBER)
    },
    ("first word", A_FILLER): -2,
    ("first word", A_VERB_FORM): -3,
}
"""What holds before any label is seen, so that a few labels go far."""
_RIDGE, _LASSO, _BIAS_RIDGE = 0.4, 0.15, 0.05
_WORD_LASSO = 10
"""A single word needs this much more evidence than a kind of word, or cards fill with chance words."""
_COMMON_POWER = 0.3
_WITH_NO_OWNER = 0.1
"""Each value also counts this much with its owner hidden, so that "none" is learned where no label has it."""
_FROM_THE_MANY, _DISTILLED_RIDGE = 0.5, 0.3
"""The few rules learn partly from the many cues, and so need less holding back."""
_LEAST_WEIGHT = 0.03
_LINKS_PER_RULE, _FEWEST_RULES = 8, 15
_LENGTH_OF_AN_OPTION = 2
"""In the words that `reduce` counts, so that a rule has at most six."""
_OFTEN_SHORT = 0.03
"""Values short of their threshold are considered only if so many of the labelled ones are."""
_OFTEN_LISTED = 0.02
"""Names in a list share a value if so many of the labelled values have several."""


def with_links(model: ExtractorModel, training: ValueExamples, tasks: Sequence[LinkTask]) -> ExtractorModel:
    """The model with a card for each of these links between labels that it finds."""
    tasks = [
        task for task in tasks if task.label in model.labels and (task.names or task.owner in model.labels)
    ]
    if not tasks:
        return model
    doubtful = {task.label for task in tasks if task.names and model.method == "scorecard"}
    slack = {label: SLACK * (label in doubtful) for label in model.labels}
    chosen: dict[int, list[Chosen]] = {}
    for part in parts(training.documents, [model.keywords]):
        found = model.chosen(model.windows(part), slack)
        chosen.update((part.positions[at], values) for at, values in found.items())
    cards: list[LinkCard] = []
    for task in progress(tasks, "links"):
        first_id = first_link_id(model.rules) + sum(len(card.rules) for card in cards)
        if card := learn_links(LinkExamples(training, task, chosen), first_id):
            cards.append(card)
        else:
            log.warning(f"{task.label} to {task.owner}: the spans are too long or far apart to learn from.")
    return replace(model, links=tuple(cards), reader_words=training.words)


def learn_links(examples: LinkExamples, first_id: int) -> LinkCard | None:
    """None if no labelled owner is among the candidates."""
    task, reach = examples.task, examples.reach()
    rows = examples.rows(reach)
    if not rows.right.any():
        return None
    kept = np.flatnonzero(rows.allowed | [cue in _DEFAULT_POINTS for cue in rows.cues])
    cues = [("", ""), *(rows.cues[at] for at in kept)]
    # Column 0 is the bias. A row is the sum of its parts, so each of those has a share of it.
    bias = np.full((rows.fires.shape[0], 1), rows.parts.shape[0] / rows.parts.sum())
    factors = rows.parts, hstack([csr_array(bias), rows.fires[:, kept]], format="csr")
    labels = _softmax(rows)
    penalty = _penalty(cues, labels.wanted @ factors[0] @ factors[1])
    weights = fit(factors, labels, penalty)

    softmax = labels.softened(scores_of(factors, weights), _FROM_THE_MANY)
    columns = np.union1d([0], np.flatnonzero(np.abs(weights) > _LEAST_WEIGHT))
    cues, penalty = [cues[at] for at in columns], penalty.only(columns)
    most = int(np.clip(rows.right.sum() // _LINKS_PER_RULE, _FEWEST_RULES, MOST_LINK_RULES))
    merged = reduce(
        factors[0] @ factors[1][:, columns],
        softmax,
        replace(penalty, ridge=penalty.ridge * _DISTILLED_RIDGE),
        weights[columns],
        _frames(cues),
        most,
        np.full(len(cues), _LENGTH_OF_AN_OPTION),
    )
    start, *points = whole_points(merged.fires, softmax, merged.penalty, merged.weights).tolist()
    rules = sorted(_rules(merged, points, cues, rows.right), key=lambda rule: (-abs(rule.points), rule.about))
    return LinkCard(
        task.label,
        task.owner,
        reach,
        threshold=-start - LINK_LEAN,
        slack=SLACK if task.names and examples.share_short() >= _OFTEN_SHORT else 0,
        lists=task.names and examples.share_with_several_owners() >= _OFTEN_LISTED,
        rules=tuple(rule._replace(id=number) for number, rule in enumerate(rules, first_id)),
        name_words=examples.words_of(NAME_WORD),
        other_words=examples.words_of(OTHER_WORD),
    )


def _softmax(rows: LinkRows) -> SoftmaxGroups:
    count, every, right = rows.value_of.max() + 1, np.arange(len(rows.right)), np.flatnonzero(rows.right)
    owners = np.bincount(rows.value_of[right], minlength=count)
    hidden = np.flatnonzero(~rows.overlaps & (owners == 1)[rows.value_of])
    shape = 2 * count, len(every)
    members = indicator(
        np.append(rows.value_of, count + rows.value_of[hidden]), np.append(every, hidden), shape
    )
    truth = csr_array((1 / owners[rows.value_of[right]], (rows.value_of[right], right)), shape)
    return SoftmaxGroups(members, truth, np.repeat([1, _WITH_NO_OWNER], count))


def _penalty(cues: Sequence[LinkCue], positives: Array) -> Penalty:
    """Common cues overlap most, so each is held more tightly."""
    prior = np.array([_DEFAULT_POINTS.get(cue, 0) for cue in cues]) / POINTS_PER_LOGIT
    common = (1 + positives / 5) ** _COMMON_POWER
    is_word = np.array([about in WORD_TOPICS and option[0].isalnum() for about, option in cues])
    ridge, lasso = _RIDGE * common, _LASSO * common * (prior == 0) * np.where(is_word, _WORD_LASSO, 1)
    ridge[0], lasso[0] = _BIAS_RIDGE, 0
    return Penalty(prior, ridge, lasso)


def _frames(cues: Sequence[LinkCue]) -> Array:
    """Cues with words may be joined if they are about the same thing. Each other is a sentence of its own."""
    frames: dict[object, int] = {}
    numbers = [frames.setdefault(cue[0] if cue[0] in WORD_TOPICS else cue, len(frames)) for cue in cues]
    return np.array(numbers) - 1  # So the bias has -1, and is never dropped.


def _rules(
    merged: Merged, points: Sequence[int], cues: Sequence[LinkCue], right: Array
) -> Iterator[LinkRule]:
    for members, worth, counts in zip(
        merged.members[1:], points, counted(merged.fires, right)[1:], strict=True
    ):
        if worth:
            about, options = cues[members[0]][0], tuple(sorted(cues[at][1] for at in members))
            yield LinkRule(0, worth, about, options, *counts)
