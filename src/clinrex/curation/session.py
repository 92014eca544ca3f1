"""A person at work: the item on offer, the answers so far, and giving or correcting one."""

from abc import ABC, abstractmethod
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

from clinrex.curation.items import Answer, Item, Links, answer_of, answered, in_words, wording_of
from clinrex.data.labels import was_asked
from clinrex.data.labels_file import Entry, LabelsFile
from clinrex.errors import InputError
from clinrex.text.records import Example


class Offer(NamedTuple):
    """An item to answer. `alike` others are of its template.

    The answer is saved in each of the `examples`: the item's own, then its copies'. `filled` and `links` are
    the model's suggestion or, if the item has a `saved` entry, the person's own answer.
    """

    item: Item
    examples: tuple[Example, ...]
    blind: bool = False
    filled: Answer | None = None
    links: Links = ()
    alike: int = 0
    saved: Entry | None = None

    def holds(self, answer: Answer | None, links: Links = ()) -> bool:
        """Whether it is filled with this answer."""
        return self.filled == answer and set(self.links) == set(links)


class Session(ABC):
    """`offer` is the next item, or None once nothing is left. Threads hold `lock` while they use a session.

    `put_off` has the answered items that lack a new label, and that the person has passed over for now.
    """

    offer: Offer | None

    def __init__(self, file: LabelsFile) -> None:
        self.file, self.task = file, file.task
        self.put_off: set[str] = set()
        self.lock = Lock()

    @abstractmethod
    def left(self) -> int:
        """How many items are still to be offered."""

    @abstractmethod
    def _next(self) -> Offer | None:
        """What to answer next."""

    @abstractmethod
    def find(self, key: str) -> Item | None:
        """The item, if it is among the notes."""

    @property
    def choices(self) -> tuple[str, ...]:
        """The labels that an answer may have."""
        return self.task.labels

    @property
    def answered(self) -> int:
        return sum(bool(entry.examples) for entry in self.file.entries.values())

    @property
    def skipped(self) -> int:
        return len(self.file.entries) - self.answered

    def history(self) -> list[Entry]:
        """The entries that can be opened again. A skip holds no text, so it needs its note."""
        return [entry for entry in self.file.entries.values() if entry.examples or self.find(entry.item)]

    def unasked(self, entry: Entry) -> list[str]:
        """The labels that were added after this answer was given."""
        if not entry.examples or entry.examples[0].asked == self.task.labels:
            return []
        return [label for label in self.task.labels if not was_asked(entry.examples[0], label)]

    def opened(self, key: str) -> Offer | None:
        """An item that has an entry, or the one on offer. To open an item changes nothing."""
        entry = self.file.entries.get(key)
        if entry is None:
            return self.offer if self.offer and self.offer.item.key == key else None
        item = self.find(key)
        if not entry.examples:
            return item and self._offer(item, entry.blind)._replace(saved=entry)
        examples = entry.examples
        if not item or item.text != examples[0].text:
            examples = tuple(map(in_words, examples))
        own = examples[0]
        note = str(own.id) if self.task.kind == "classifier" else str(own.id).rsplit(":", 1)[0]
        shown = item._replace(text=own.text) if item else Item(key, note, own.group or note, 0, own.text)
        return Offer(shown, examples, entry.blind, answer_of(own), own.links, saved=entry)

    def answer(self, answer: Answer | None, links: Links = (), key: str | None = None) -> None:
        """Save the answer to an item, or skip it with None. Without a `key`, it is the item on offer."""
        offer = self.offer if key is None else self.opened(key)
        if offer is None:
            raise InputError("that item is not open.")
        item, saved = offer.item, offer.saved
        if answer is None:
            entry = Entry(item.key, blind=offer.blind, wording=wording_of(item.text))
        else:
            self._check(answer, links, item)
            examples = tuple(answered(each, answer, links, item.text) for each in offer.examples)
            entry = Entry(item.key, examples, offer.blind, self._agreed(offer, answer, links))
        self.file.add(entry)
        # A correction leaves the item on offer as it is, as the person may have begun to read it.
        if not saved or (self.offer and self.offer.item.key == item.key):
            self.offer = self._next()

    def pass_over(self, key: str) -> None:
        """Leave an answer as it is, though it lacks a new label."""
        self.put_off.add(key)
        if self.offer and self.offer.item.key == key:
            self.offer = self._next()

    def _offer(self, item: Item, blind: bool) -> Offer:
        return Offer(item, (item.unanswered(self.task.kind),), blind)

    def _agreed(self, offer: Offer, answer: Answer, links: Links) -> bool | None:
        if offer.saved is None:
            return None if offer.filled is None else offer.holds(answer, links)
        # To add a new label is no verdict on the suggestion. To correct one that was confirmed is.
        return offer.saved.agreed and (bool(self.unasked(offer.saved)) or offer.holds(answer, links))

    def _check(self, answer: Answer, links: Links, item: Item) -> None:
        if isinstance(answer, str) != (self.task.kind == "classifier"):
            raise InputError(f"that is not an answer for {self.task.kind}s.")
        spans = () if isinstance(answer, str) else answer
        if not ({answer} if isinstance(answer, str) else {span.label for span in spans}) <= set(self.choices):
            raise InputError(f"the label is not one of: {', '.join(self.choices)}.")
        if not all(0 <= start < end <= len(item.text) for start, end, _ in spans):
            raise InputError("a span lies outside the text.")
        if any(one.end > other.start for one, other in pairwise(sorted(spans))):
            raise InputError("two spans overlap.")
        if len(dict(links)) < len(links) or any(a == b or not {a, b} <= set(spans) for a, b in links):
            raise InputError("a link joins a marked value to one other marked span.")
