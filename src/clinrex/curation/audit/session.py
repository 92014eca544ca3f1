"""The audit of one variable: a random sample of what a run found and passed over, reviewed blind."""

from collections import Counter

import numpy as np

from clinrex.curation.audit.estimate import Stratum, detection
from clinrex.curation.audit.sample import FOUND, Result
from clinrex.curation.items import Answer, Item, answer_of, in_words
from clinrex.curation.session import Offer, Session
from clinrex.data.labels_file import NONE_OF_THESE, LabelsFile
from clinrex.evaluation.judging import Counts, by_value, identical, tally
from clinrex.evaluation.measures import Detection
from clinrex.evaluation.scoring import yardsticks_of
from clinrex.models.extractor import ExtractorModel
from clinrex.models.store import TrainedModel
from clinrex.text.records import Example

Reviewed = dict[str, list[tuple[Result, Answer | None]]]
"""For each stratum, its items that were reviewed, each with the reviewer's answer, or None for a skip."""


class Audit(Session):
    """`sample` was drawn from strata of these `sizes`: windows with and without a value, or each class."""

    def __init__(
        self, file: LabelsFile, model: TrainedModel, sample: dict[str, Result], sizes: Counter[str]
    ) -> None:
        super().__init__(file)
        self.model, self.sample, self.sizes = model, sample, sizes
        self.offer = self._next()

    @property
    def choices(self) -> tuple[str, ...]:
        return (*self.task.labels, NONE_OF_THESE) if self.task.kind == "classifier" else self.task.labels

    def left(self) -> int:
        return sum(key not in self.file.entries for key in self.sample)

    def reviewed(self) -> Reviewed:
        reviewed: Reviewed = {name: [] for name in sorted(self.sizes)}
        for key, entry in self.file.entries.items():
            if each := self.sample.get(key):
                reviewed[each.stratum].append((each, _answer(each, entry.examples)))
        return reviewed

    def figures(self, exact: bool = False, at_worst: bool = False) -> dict[str, Detection]:
        """For each label: estimates for the whole run, and the counts in the sample.

        A value is right if it means what the reviewer's does or, if `exact`, only if it is the same span.
        Skipped items are left out or, `at_worst`, count as mistakes. There are no figures until each
        stratum has an answer.
        """
        reviewed = {
            name: [(each, wanted) for each, wanted in answers if at_worst or wanted is not None]
            for name, answers in self.reviewed().items()
        }
        if not all(reviewed.values()):
            return {}
        return {
            label: detection(
                Stratum(
                    self.sizes[name],
                    np.array([self._counts(each, wanted, label, exact) for each, wanted in answers]),
                    finds=name == (FOUND if self.task.kind == "extractor" else label),
                    misses=self.task.kind == "extractor" or name != label,
                )
                for name, answers in reviewed.items()
            )
            for label in self.task.labels
        }

    def _counts(self, drawn: Result, wanted: Answer | None, label: str, exact: bool) -> Counts:
        if isinstance(drawn.said, str) or isinstance(wanted, str):
            gave = drawn.said == label
            meant = not gave if wanted is None else wanted == label
            return gave and meant, gave and not meant, meant and not gave
        found = tuple(span for span in drawn.said if span.label == label)
        if wanted is None:
            return 0, len(found), 1
        assert isinstance(self.model, ExtractorModel), "only its answers are spans"
        marked = [span for span in wanted if span.label == label]
        if exact:
            return identical(set(found), set(marked))
        return tally(by_value(drawn.item.text, found, marked, yardsticks_of(self.model)))

    def _next(self) -> Offer | None:
        waiting = (each.item for key, each in self.sample.items() if key not in self.file.entries)
        return next((self._offer(item, blind=True) for item in waiting), None)

    def find(self, key: str) -> Item | None:
        return self.sample[key].item if key in self.sample else None


def _answer(drawn: Result, examples: tuple[Example, ...]) -> Answer | None:
    """A file of format 1 has its windows with their markup."""
    if not examples:
        return None
    return answer_of(examples[0] if examples[0].text == drawn.item.text else in_words(examples[0]))
