"""Active learning: chosen items with the model's suggestion, and now and then a random one without."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from clinrex.curation.items import Item
from clinrex.curation.labelling.advice import Outlook, outlook
from clinrex.curation.labelling.resuming import recognised
from clinrex.curation.labelling.retrain import Job, Plan
from clinrex.curation.labelling.templates import ItemsToLabel, copies_of
from clinrex.curation.session import Offer, Session
from clinrex.data.labels_file import Entry, LabelsFile
from clinrex.models.store import TrainedModel

BLIND_EVERY = 6
"""One item in this many is drawn at random, to measure the model."""

# What one round of planning weighs, so that it takes as long for a million notes as for ten thousand.
_MOST_TEMPLATES = 8_000
_MOST_CHARACTERS = 1_000_000
_MOST_OF_NOTES = 30_000_000  # An item brings its whole note along, for the heading above it.
_COMMONEST = 500
_FIRST_CHOICES = 300
"""The person waits for the first plan, so it weighs only so many."""


class Labelling(Session):
    """`job()` says what to learn from. Run it anywhere, and put its result in `plan`; answers never wait."""

    def __init__(self, file: LabelsFile, to_label: ItemsToLabel, start: TrainedModel | None = None) -> None:
        super().__init__(file)
        self.to_label, self.start = to_label, start
        if (items := recognised(to_label.items, file)) is not to_label.items:
            to_label.arrange(items)
        self.plan: Plan = self.job(_FIRST_CHOICES).run()
        self.offer = self._next()

    @property
    def learning(self) -> bool:
        """Whether there are answers that the plan does not know of."""
        return self.plan.revision != self.file.size

    def left(self) -> int:
        return sum(1 for _ in self._to_ask_again()) + len(self.to_label.templates) - len(self._closed())

    def outlook(self) -> Outlook:
        return outlook(list(self.file.entries.values()), self.plan)

    def job(self, most_choices: int = _MOST_TEMPLATES) -> Job:
        entries = [entry for entry in self.file.entries.values() if entry.examples]
        return Job(
            self.task,
            examples=[example for entry in entries if not entry.blind for example in entry.examples],
            checks=[entry.examples[0] for entry in entries if entry.blind],
            choices=list(islice(self._choices(), most_choices)),
            revision=self.file.size,
            start=self.start,
        )

    def _choices(self) -> Iterator[tuple[Item, int]]:
        """The commonest templates that are still open, then a stretch of the rest that moves each round."""
        templates = self.to_label.templates
        common = [each for each in templates[:_COMMONEST] if len(each) > 1]
        rest = templates[len(common) :]
        turn = len(self.file.entries) * _MOST_TEMPLATES % max(len(rest), 1)
        characters, of_notes, notes = 0, 0, set()
        for item in self._open(chain(common, rest[turn:], rest[:turn])):
            yield item, len(self.to_label.template_of[item.key])
            characters += len(item.text)
            of_notes += 0 if item.note in notes else len(item.whole)
            notes.add(item.note)
            if characters >= _MOST_CHARACTERS or of_notes >= _MOST_OF_NOTES:
                return

    def _closed(self) -> set[str]:
        """The templates that were taught or skipped. A blind answer teaches nothing, so it closes one only
        by being its last item.
        """
        entries = self.file.entries
        return {
            template[0].key
            for key, entry in entries.items()
            if (template := self.to_label.template_of.get(key))
            and (not entry.blind or all(item.key in entries for item in template))
        }

    def _open(self, templates: Iterable[list[Item]]) -> Iterator[Item]:
        """An unseen item of each template that is not closed."""
        entries, closed = self.file.entries, self._closed()
        for template in templates:
            if template[0].key not in closed:
                yield from islice((item for item in template if item.key not in entries), 1)

    def _to_ask_again(self) -> Iterator[Entry]:
        entries = self.file.entries.values()
        return (entry for entry in entries if self.unasked(entry) and entry.item not in self.put_off)

    def _next(self) -> Offer | None:
        if entry := next(self._to_ask_again(), None):
            return self.opened(entry.item)
        entries, planned = self.file.entries, self.plan.order
        best_first = chain((self.to_label.template_of[key] for key in planned), self.to_label.templates)
        item = next(self._open(best_first), None)
        if item is None:
            return None
        if len(entries) % BLIND_EVERY < BLIND_EVERY - 1:
            offer = self._offer(item, blind=False)
            if suggestion := planned.get(item.key):
                return offer._replace(filled=suggestion.answer, links=suggestion.links)
            return offer
        # Any unlabelled window may be drawn, so that a template weighs as much as it will in a run.
        copies = {(each.group, each.text) for entry in entries.values() for each in entry.examples[1:]}
        unseen = (each for each in self.to_label.items if each.key not in entries)
        drawn = next((each for each in unseen if (each.group, each.text) not in copies), item)
        return self._offer(drawn, blind=True)

    def find(self, key: str) -> Item | None:
        return self.to_label.find(key)

    def _offer(self, item: Item, blind: bool) -> Offer:
        if blind:
            return super()._offer(item, blind)
        template = self.to_label.template_of[item.key]
        unseen = (each for each in template if each.key not in self.file.entries)
        examples = tuple(each.unanswered(self.task.kind) for each in (item, *copies_of(item, unseen)))
        return Offer(item, examples, alike=len(template) - 1)
