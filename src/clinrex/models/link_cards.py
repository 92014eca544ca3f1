"""An extractor's link cards: in its file, checked, and edited."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Annotated, Any

import msgspec

from clinrex.errors import InputError
from clinrex.models.editing import as_list, checked_points
from clinrex.models.file_format import Count, Points, record_of
from clinrex.rules.rule import Rule
from clinrex.runtime.link import LinkCard, LinkRule
from clinrex.runtime.link_cues import (
    A_CONJUNCTION,
    A_MEASUREMENT,
    ANOTHER_VALUE,
    KINDS_OF_WORD,
    STATEMENTS,
    WORD_KIND,
    WORD_TOPICS,
    LinkReach,
)

log = logging.getLogger("clinrex")

_IDS_APART = 1000
"""Link rules are numbered from a round number, which leaves room for rules that the user adds."""
_NEAREST_REACH = LinkReach(before=12, after=0, longest=0, across_sentences=True)
_NEAREST_RULES = (
    (12, "place", ("before a number",)),
    (-24, "on the way to the value", (".", ANOTHER_VALUE, A_MEASUREMENT)),
    (-24, "word before", (",", "to", A_CONJUNCTION)),
)
"""The last leaves `SBP 120 and 130, DBP 70 and 80` unlinked, where the nearest would be the wrong one."""


_LinkRuleRecord: Any = record_of(
    LinkRule, id=Count, label=str, owner=str, points=Points, positives=Count, negatives=Count
)


class _LinkCardRecord(msgspec.Struct, forbid_unknown_fields=True):
    label: str
    owner: str
    before: Annotated[int, msgspec.Meta(ge=1, le=200)]
    after: Annotated[int, msgspec.Meta(ge=0, le=200)]
    longest: Annotated[int, msgspec.Meta(ge=0, le=20)]
    across_sentences: bool
    threshold: Points
    slack: Annotated[int, msgspec.Meta(ge=0, le=100)]
    lists: bool
    name_words: tuple[str, ...]
    other_words: tuple[str, ...]


class LinksRecord(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """The rules stand apart from their cards, so that each has a line of the file."""

    link_rules: list[_LinkRuleRecord] = []
    links: list[_LinkCardRecord] = []

    @classmethod
    def of(cls, cards: Sequence[LinkCard]) -> "LinksRecord":
        rules = [
            _LinkRuleRecord(label=card.label, owner=card.owner, **rule._asdict())
            for card in cards
            for rule in card.rules
        ]
        return cls(link_rules=rules, links=[msgspec.convert(_flat(card), _LinkCardRecord) for card in cards])

    def link_cards(self) -> tuple[LinkCard, ...]:
        rules: dict[tuple[str, str], list[LinkRule]] = {(card.label, card.owner): [] for card in self.links}
        for rule in self.link_rules:
            if (rule.label, rule.owner) not in rules:
                raise InputError(f"rule {rule.id}: no link card has its label and owner. Correct them.")
            rules[rule.label, rule.owner].append(LinkRule(**_fields(rule, LinkRule._fields)))
        return tuple(
            LinkCard(
                reach=LinkReach(**_fields(card, LinkReach._fields)),
                rules=tuple(rules[card.label, card.owner]),
                **_fields(card, LinkCard._fields),
            )
            for card in self.links
        )


def _flat(card: LinkCard) -> dict[str, Any]:
    fields = card._asdict() | card.reach._asdict()
    return {name: fields[name] for name in _LinkCardRecord.__struct_fields__}


def _fields(record: msgspec.Struct, names: Collection[str]) -> dict[str, Any]:
    return {name: its for name, its in msgspec.structs.asdict(record).items() if name in names}


def first_link_id(rules: Sequence[Rule]) -> int:
    return (len(rules) * 2 // _IDS_APART + 1) * _IDS_APART + 1


def nearest_links(owners: Mapping[str, str], rules: Sequence[Rule]) -> tuple[LinkCard, ...]:
    """Cards that need no training: a label's value belongs to its owner's value just before it."""
    ids = count(first_link_id(rules))
    return tuple(
        LinkCard(
            label, owner, _NEAREST_REACH, rules=tuple(LinkRule(next(ids), *each) for each in _NEAREST_RULES)
        )
        for label, owner in owners.items()
    )


def check_links(cards: Sequence[LinkCard], labels: Sequence[str], rules: Sequence[Rule]) -> None:
    """`labels` are those of the model's values."""
    link_rules = [rule for card in cards for rule in card.rules]
    ids = Counter([*(rule.id for rule in rules), *(rule.id for rule in link_rules)])
    for card in cards:
        if card.label not in labels or (card.owner in labels) == bool(card.reach.longest):
            raise InputError(
                f"the link from {card.label} to {card.owner}: it must start at one of: {', '.join(labels)}. "
                "It must end at one of those with a `longest` of 0, or else at a label of its own."
            )
    for rule in link_rules:
        if ids[rule.id] > 1:
            raise InputError(f"two rules have the id {rule.id}. Give each its own.")
        if rule.about in STATEMENTS:
            known, used = STATEMENTS[rule.about], list(rule.any_of)
        elif rule.about in WORD_TOPICS:
            known, used = KINDS_OF_WORD, WORD_KIND.findall(" ".join(rule.any_of))
        else:
            raise InputError(f"rule {rule.id}: `about` is one of: {', '.join([*WORD_TOPICS, *STATEMENTS])}.")
        if not rule.any_of or not set(used) <= set(known):
            raise InputError(
                f"rule {rule.id}: its `any_of` has an unknown option, or none. Known are: {', '.join(known)}."
            )


def split_edits(
    cards: Sequence[LinkCard], changes: Mapping[str, Any]
) -> tuple[tuple[LinkCard, ...], dict[str, Any]]:
    """The cards with the changes to their rules made, and the changes that are left for `editing.edit`."""
    ids = {rule.id for card in cards for rule in card.rules}
    off, on, removed = (set(as_list(changes.get(name, ()))) for name in ("off", "on", "remove"))
    points = changes.get("points") or {}
    if refused := ids & {*removed, *dict(changes.get("drop", ()))}:
        raise InputError(f"rule {min(refused)} is a link rule. Switch it off, or give it other points.")
    if both := ids & off & on:
        raise InputError(f"rule {min(both)} cannot be switched both off and on. Choose one.")

    def changed(rule: LinkRule) -> LinkRule:
        if rule.id in points:
            rule = rule._replace(points=checked_points(points[rule.id]), edited=True)
        return rule._replace(enabled=rule.id in on or (rule.enabled and rule.id not in off))

    left = {
        "off": off - ids,
        "on": on - ids,
        "points": {number: points[number] for number in points.keys() - ids},
    }
    return tuple(card._replace(rules=tuple(map(changed, card.rules))) for card in cards), {**changes, **left}


def keep_link_edits(old: Sequence[LinkCard], new: Sequence[LinkCard]) -> tuple[LinkCard, ...]:
    """The new cards, in which each rule that the user changed stands in for what they say of its cues."""
    kept = {
        (card.label, card.owner): [rule for rule in card.rules if rule.edited or not rule.enabled]
        for card in old
    }
    lost = kept.keys() - {(card.label, card.owner) for card in new}
    for label, owner in sorted(filter(kept.get, lost)):
        log.warning(
            f"no link from {label} to {owner} was learned, so its edited rules go too. Label such links."
        )
    ids = count(min((rule.id for card in new for rule in card.rules), default=first_link_id(())))

    def rules_of(card: LinkCard, edits: Iterable[LinkRule]) -> Iterator[LinkRule]:
        overruled = {(rule.about, option) for rule in edits for option in rule.any_of}
        for rule in card.rules:
            if left := tuple(option for option in rule.any_of if (rule.about, option) not in overruled):
                yield rule._replace(id=next(ids), any_of=left)
        yield from (rule._replace(id=next(ids)) for rule in edits)

    return tuple(
        card._replace(rules=tuple(rules_of(card, kept.get((card.label, card.owner), ())))) for card in new
    )
