"""Labelling a pool: chosen items with the model's suggestion, and now and then a random one without."""

from collections.abc import Iterator
from itertools import chain

from clinrex.curation.planning import FEWEST_CHECKS, Job, Plan
from clinrex.curation.pool import Item, Pool, copies_of
from clinrex.curation.sitting import Offer, Progress, Sitting
from clinrex.formats.labels import Entry, LabelsFile

BLIND_EVERY = 6
"""One item in this many is drawn at random, to measure the model."""

# What one round of planning weighs, so that it takes as long for a million notes as for ten thousand.
_MOST_TEMPLATES = 8_000
_MOST_CHARACTERS = 2_000_000
_COMMONEST = 1_000


class Labelling(Sitting):
    """`job()` says what to learn from. Run it anywhere, and put its result in `plan`; answers never wait."""

    def __init__(self, file: LabelsFile, pool: Pool) -> None:
        super().__init__(file)
        self.pool = pool
        self.plan: Plan = self.job().run()
        self.offer = self._next()

    def progress(self) -> Progress:
        answered = (key for key, entry in self.file.entries.items() if entry.examples)
        templates = filter(None, map(self.pool.template_of.get, answered))
        covered = sum({template[0].key: len(template) for template in templates}.values())
        basis = (
            f"On {self.plan.checks} random items that the model has not learned from, with 95% intervals."
            if self.plan.figures
            else f"One item in {BLIND_EVERY} is drawn at random to test the model. "
            f"Figures appear once there is a model and {FEWEST_CHECKS} of those; so far, {self.plan.checks}."
        )
        progress = self._progress(covered, len(self.pool.items), self.plan.figures, basis)
        return progress._replace(learning=self.plan.revision != self.file.size)

    def job(self) -> Job:
        entries = [entry for entry in self.file.entries.values() if entry.examples]
        return Job(
            self.task,
            examples=[example for entry in entries if not entry.blind for example in entry.examples],
            checks=[entry.examples[0] for entry in entries if entry.blind],
            choices=list(self._choices()),
            revision=self.file.size,
        )

    def _choices(self) -> Iterator[tuple[str, str, int]]:
        """The commonest templates that are still open, then a stretch of the others that moves each round."""
        templates, done = self.pool.templates, self._done()
        others = range(_COMMONEST, len(templates))
        turn = len(self.file.entries) * _MOST_TEMPLATES % max(len(others), 1)
        count = characters = 0
        for at in chain(range(min(_COMMONEST, len(templates))), others[turn:], others[:turn]):
            item = templates[at][0]
            if item.key not in done:
                yield item.key, item.text, len(templates[at])
                count, characters = count + 1, characters + len(item.text)
                if count >= _MOST_TEMPLATES or characters >= _MOST_CHARACTERS:
                    return

    def _done(self) -> set[str]:
        """The first items of the templates that have been answered or skipped."""
        return {template[0].key for template in map(self.pool.template_of.get, self.file.entries) if template}

    def _next(self) -> Offer | None:
        done, template_of = self._done(), self.pool.template_of
        if len(done) == len(self.pool.templates):
            return None
        if len(self.file.entries) % BLIND_EVERY == BLIND_EVERY - 1:
            # Any window may be drawn, so that common templates weigh as much as they will in a run.
            item = next(item for item in self.pool.items if item.key not in self.file.entries)
            return self._offer(item, blind=True)
        unplanned = (template[0].key for template in self.pool.templates)
        key = next(key for key in chain(self.plan.order, unplanned) if key not in done)
        return self._offer(template_of[key][0], blind=False)._replace(filled=self.plan.order.get(key))

    def _again(self, entry: Entry) -> Offer | None:
        for item in self.pool.template_of.get(entry.item, ()):
            if item.key == entry.item:
                return self._offer(item, entry.blind)
        return None

    def _offer(self, item: Item, blind: bool) -> Offer:
        template = self.pool.template_of[item.key]
        answered = sum(self.pool.template_of.get(key) is template for key in self.file.entries)
        return Offer(item, blind, None, () if answered else copies_of(item, template), len(template) - 1)
