"""One round of learning from the answers so far: a model, what to offer next, and how good it is."""

from collections.abc import Sequence
from typing import NamedTuple

from clinrex.curation.items import Answer, Item, Links
from clinrex.curation.labelling.ranking import most_useful
from clinrex.data.labels import spellings
from clinrex.data.labels_file import Task
from clinrex.errors import InputError
from clinrex.evaluation import Estimate
from clinrex.evaluation.intervals import share
from clinrex.evaluation.scoring import estimator_for, outcomes_of, quiet
from clinrex.learning.options import combined, options_of
from clinrex.models.editing import keep_edits
from clinrex.models.store import TrainedModel
from clinrex.text.records import Decision, Example, Span, Value

FEWEST_CHECKS = 5
FEWEST_TO_REPLACE = 20
"""A starting model goes on suggesting until there are so many examples: one trained on fewer is worse."""
_PLANNED = 60


class SuggestedAnswer(NamedTuple):
    answer: Answer
    links: Links = ()


class Plan(NamedTuple):
    """Items to offer, best first, each with its suggestion, and the model that made them.

    `card` is the model as HTML. `right` is the share of the `checks` that it answers as the person did.
    """

    order: dict[str, SuggestedAnswer | None]
    card: str | None
    right: Estimate | None
    checks: int
    revision: int


class Job(NamedTuple):
    """`checks` are the blind answers, which the model never learns from. A choice is an item and how
    many it stands for. `revision` is the size of the labels file, which grows with each change.
    """

    task: Task
    examples: Sequence[Example]
    checks: Sequence[Example]
    choices: Sequence[tuple[Item, int]]
    revision: int
    start: TrainedModel | None = None

    def run(self) -> Plan:
        model = self._model()
        right = self._right(model) if model and len(self.checks) >= FEWEST_CHECKS else None
        order = self._order(model) if self.choices else {}
        return Plan(order, model._repr_html_() if model else None, right, len(self.checks), self.revision)

    def _model(self) -> TrainedModel | None:
        """What `train` would give or, while there is too little to learn from, the starting model."""
        task, start = self.task, self.start
        if len(self.examples) < (FEWEST_TO_REPLACE if start else 1):
            return start
        options = (options_of(start) if start else {}) | {"keywords": task.keywords, "window": task.window}
        options.pop("label", None)  # The page suggests every label.
        try:
            with quiet():
                model = estimator_for(task.kind, **combined(task.kind, {}, options)).fit(self.examples).model_
                return keep_edits(start, model) if start else model
        except InputError:
            return start

    def _order(self, model: TrainedModel | None) -> dict[str, SuggestedAnswer | None]:
        items, sizes = zip(*self.choices, strict=True)
        windows = [item.unanswered(self.task.kind) for item in items]
        chosen = most_useful(model, self.task.keywords, windows, sizes, self.examples, _PLANNED)
        if model is None:
            return {items[at].key: None for at in chosen}
        spelt = spellings(model.labels, self.task.labels)
        names = {label: name for label, name in spelt.items() if name in self.task.labels}
        results: Sequence[Decision | list[Value]] = model.results([windows[at] for at in chosen])
        return {items[at].key: _suggestion(result, names) for at, result in zip(chosen, results, strict=True)}

    def _right(self, model: TrainedModel) -> Estimate:
        return share([outcome.correct for outcome in outcomes_of(model, self.checks, self.task.labels)])


def _suggestion(result: Decision | list[Value], names: dict[str, str]) -> SuggestedAnswer | None:
    """`names` has the task's spelling of each of the model's labels that is being labelled."""
    if isinstance(result, Decision):
        return SuggestedAnswer(names[result.label]) if result.label in names else None
    values: list[Value] = []
    for value in sorted(result, key=lambda value: (value.start, -value.end)):
        if value.label in names and (not values or values[-1].end <= value.start):  # Marks cannot overlap.
            values.append(value)
    spans = {value.start: Span(value.start, value.end, names[value.label]) for value in values}
    owners = {value.start: value.belongs_to for value in values}
    links = tuple((spans[start], spans[owner]) for start, owner in owners.items() if owner in spans)
    return SuggestedAnswer(tuple(spans.values()), links)
