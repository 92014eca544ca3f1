"""Says which links an extractor's examples ask for, and which labels are names."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clinrex.data.annotations.links import hold_numbers
from clinrex.text.records import Example, Span

log = logging.getLogger("clinrex")

_FEWEST_LINKS = 3
_MANY_UNLINKED = 0.2
"""With a larger share of its spans on which no value hangs, a label is wanted for its own sake."""


class LinkTask(NamedTuple):
    """Values of `label` belong to spans of `owner`, which may be `names` that are found only for a value.

    `links` has each example's pairs of a value and its owner.
    """

    label: str
    owner: str
    names: bool
    links: dict[int, list[tuple[Span, Span]]]


def link_tasks(examples: Sequence[Example], has_keywords: bool) -> list[LinkTask]:
    numbered = _share_with_numbers(examples)
    drawn = Counter((span.label, owner.label) for each in examples for span, owner in each.links)
    pairs: dict[tuple[str, str], dict[int, list[tuple[Span, Span]]]] = defaultdict(lambda: defaultdict(list))
    for at, example in enumerate(examples):
        for span, owner in example.links:
            there, back = (span.label, owner.label), (owner.label, span.label)
            # Where arrows go both ways between two labels, the one with more numbers is the value.
            if drawn[back] and (numbered[owner.label], drawn[back]) > (numbered[span.label], drawn[there]):
                pairs[back][at].append((owner, span))
            else:
                pairs[there][at].append((span, owner))
    for (label, owner_label), links in sorted(pairs.items()):
        if (count := sum(map(len, links.values()))) < _FEWEST_LINKS:
            log.warning(f"{label} to {owner_label}: too few links to learn from ({count}). Label more.")
            del pairs[label, owner_label]

    owners = {(at, owner) for links in pairs.values() for at, its in links.items() for _, owner in its}
    wordy = {owner for _, owner in pairs if numbered[owner] < 0.5} - {label for label, _ in pairs}
    names = [label for label in sorted(wordy) if _is_a_name(examples, label, owners, has_keywords)]
    return [LinkTask(*pair, pair[1] in names, dict(links)) for pair, links in sorted(pairs.items())]


def _share_with_numbers(examples: Sequence[Example]) -> dict[str, float]:
    held = defaultdict(list)
    for each in examples:
        spans = sorted({span for link in each.links for span in link})
        for span, has_a_number in zip(spans, hold_numbers(each, spans), strict=True):
            held[span.label].append(has_a_number)
    return {label: sum(each) / len(each) for label, each in held.items()}


def _is_a_name(
    examples: Sequence[Example], label: str, owners: set[tuple[int, Span]], has_keywords: bool
) -> bool:
    """Without keywords, a label that can be any word takes too much memory to learn on its own."""
    linked = [
        (at, span) in owners for at, each in enumerate(examples) for span in each.spans if span.label == label
    ]
    if linked.count(False) <= _MANY_UNLINKED * len(linked):
        return True
    if not has_keywords:
        log.warning(
            f"{label}: it is found only where a value belongs to it, and {linked.count(False):,} of its "
            f"{len(linked):,} spans have none. To find those too, give --keywords."
        )
    return not has_keywords
