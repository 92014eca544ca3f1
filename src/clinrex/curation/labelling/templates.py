"""What there is to label, with the items that are near-duplicates grouped into templates."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from clinrex.curation.items import Item, items_of
from clinrex.data.labels_file import Task
from clinrex.errors import InputError
from clinrex.learning.privacy import DEFAULT_MIN_SUPPORT
from clinrex.reader.context import Context
from clinrex.reader.public import context
from clinrex.text.records import Note
from clinrex.text.tokens import NUMBER, fold

LONGEST_ITEM = 50_000
_MOST_COPIES_TRIED = 20
_NUMBER = re.compile(NUMBER)

log = logging.getLogger("clinrex")


class ItemsToLabel:
    """`items` are in random order. `templates` group those that can share an answer, largest first.

    Windows share their spans if they differ only in numbers, case, accents and spacing. A class can hang
    on a number, so notes share one only if their numbers are the same too.
    """

    def __init__(self, notes: Iterable[Note], task: Task) -> None:
        found = {item.key: item for _, items in items_of(notes, task) for item in items}.values()
        if not found:
            lack = "one of the keywords" if task.keywords else "any text"
            raise InputError(f"no note has {lack}, so there is nothing to label. Check the options.")
        items = sorted(item for item in found if len(item.text) <= LONGEST_ITEM)
        if left_out := len(found) - len(items):
            log.warning(
                f"{left_out:,} items are too long to show (over {LONGEST_ITEM:,} characters), and are left "
                "out. Use --keywords, or a smaller --window."
            )
        self._kind = task.kind
        self.arrange(items)

    def arrange(self, items: list[Item]) -> None:
        self.items = items
        templates: dict[str, list[Item]] = defaultdict(list)
        for item in items:
            folded = fold(item.text)
            masked = _NUMBER.sub("0", folded) if self._kind == "extractor" else folded
            templates[" ".join(masked.split())].append(item)
        self.templates = sorted(templates.values(), key=len, reverse=True)
        self.template_of = {item.key: template for template in self.templates for item in template}

    def find(self, key: str) -> Item | None:
        return next((item for item in self.template_of.get(key, ()) if item.key == key), None)


def copies_of(item: Item, template: Iterable[Item]) -> tuple[Item, ...]:
    """Enough copies from other patients for the template's words to pass the privacy floor.

    The same words may need another answer under another heading, or after "Her father".
    """
    chosen = {item.group: item}
    for other in islice((each for each in template if each.group not in chosen), _MOST_COPIES_TRIED):
        if _setting_of(other) == _setting_of(item):
            chosen[other.group] = other
        if len(chosen) == DEFAULT_MIN_SUPPORT:
            break
    return tuple(chosen.values())[1:]


def _setting_of(item: Item) -> Context:
    """The section and context in which an item's text begins."""
    above = item.above() or ""
    return context(above + item.text, len(above), len(above) + 1)._replace(cues=())
