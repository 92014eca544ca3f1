"""A user's changes to a model's rules, and carrying them over to a model that was trained again."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from clinrex.errors import InputError, within
from clinrex.models.edit_checks import check_rule, check_source
from clinrex.rules.branches import Conditions, branches, parts_of, without
from clinrex.rules.parser import parse, parse_conditions, with_terms
from clinrex.rules.pattern import Gap, Pattern, Term
from clinrex.rules.readable import readable
from clinrex.rules.rule import EXCEPTIONS, VETO, Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.rules.terms import TERMS, keyword_term, term, terms_in
from clinrex.runtime.decide import DECISIVE
from clinrex.text.tokens import fold

AnyModel = TypeVar("AnyModel", bound=RuleSet)

OWN_POINTS = 1000
"""What an extractor's added rule gets: more than learned rules can take away, far less than a veto."""

log = logging.getLogger("clinrex")


def edit(
    model: AnyModel,
    *,
    off: int | Iterable[int] = (),
    on: int | Iterable[int] = (),
    points: Mapping[int, int] | None = None,
    drop: Mapping[int, str] | Iterable[tuple[int, str]] = (),
    remove: int | Iterable[int] = (),
    add: str | Iterable[str] = (),
    veto: str | Iterable[str] = (),
    worth: int | None = None,
    label: str | None = None,
) -> AnyModel:
    """A copy of the model with these changes. Rules are named by their ids.

    `drop` names an option of a rule's `a | b | c`, which becomes a switched-off rule of its own.
    `add` and `veto` are rules in the readable form, for `label`, which a model with one label does not need.
    An added rule is decisive unless it is `worth` some other number of points.
    """
    off, on, remove, points = as_list(off), as_list(on), as_list(remove), points or {}
    dropped = list(drop.items() if isinstance(drop, Mapping) else drop)
    rules = {rule.id: rule for rule in model.rules}
    new_ids = count(max(rules, default=0) + 1)
    if unknown := [number for number in (*off, *on, *points, *dict(dropped), *remove) if number not in rules]:
        raise InputError(f"there is no rule {unknown[0]!r}. `clinrex show` gives each rule's id.")
    if both := set(off) & set(on):
        raise InputError(f"rule {min(both)} cannot be switched both off and on. Choose one.")
    if worth is not None and not add:
        raise InputError("points were given for an added rule, but none is added. Give the rule too.")
    for number in (*off, *on):
        rules[number] = replace(rules[number], enabled=number in on)
    for number, given in points.items():
        origin = rules[number].origin if rules[number].is_users else "edited"
        rules[number] = replace(rules[number], points=checked_points(given), origin=origin)
    for number, words in dropped:
        with within(f"rule {number}"):
            rules[number], *others = _split(rules[number], parse(_as_pattern(words), _terms(model)))
        rules |= {new: replace(rule, id=new) for rule, new in zip(others, new_ids, strict=False)}
    for number in sorted(set(remove)):
        if rules.pop(number).origin != "added":
            log.warning("retraining may learn rule %d again. Only switching a rule off keeps it out.", number)

    added = [
        (source, model.own_points if worth is None else checked_points(worth)) for source in as_list(add)
    ]
    added += [(source, VETO) for source in as_list(veto)]
    for (source, given), number in zip(added, new_ids, strict=False):
        with within("the new rule" if len(added) == 1 else f"new rule {number}"):
            conditions = parse_conditions(_as_pattern(source), _terms(model))
            check_source(source)
            rules[number] = Rule(conditions, _label(model, label), given, id=number, origin="added")
            check_rule(rules[number], model)
    return _with_rules(model, list(rules.values()))


def _with_rules(model: AnyModel, rules: list[Rule]) -> AnyModel:
    """A model that comes to ask the reader keeps the reader's words."""
    uses_the_reader = model.reader_words is not None or any(rule.on_facts for rule in rules)
    return replace(model, rules=tuple(rules), reader_words=model.words if uses_the_reader else None)


def _split(rule: Rule, option: Pattern) -> list[Rule]:
    """The rule without the branches that hold this option, and then those branches, switched off."""
    sought = _spelt(option)

    def holds(branch: Conditions) -> bool:
        spelt = [_spelt(pattern) for _, pattern in branch]
        return any(parts[at : at + len(sought)] == sought for parts in spelt for at in range(len(parts)))

    rest = list(without(rule.conditions, holds))
    dropped = list(without(rule.conditions, lambda branch: not holds(branch)))
    if not dropped:
        raise InputError("it has no such option. Write the option as `clinrex show --patterns` prints it.")
    return [replace(rule, conditions=each, enabled=rule.enabled and each in rest) for each in rest + dropped]


def _as_pattern(typed: str) -> str:
    """A word family may be copied from a card, which prints `smok*` as `smok…`."""
    return re.sub(r"(?<=[^\W\d])…", "*", typed)


def as_list(given: Any) -> list[Any]:
    return [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)


def checked_points(points: int) -> int:
    if points not in range(VETO, DECISIVE + 1):
        raise InputError(f"points are a whole number from {VETO:,} (a veto) to {DECISIVE:,}.")
    return int(points)


def _label(model: RuleSet, label: str | None) -> str:
    labels = model.labels
    if label is None and len(labels) == 1:
        return labels[0]
    if label not in labels:
        raise InputError(f"say which the new rule is about, with --label and one of: {', '.join(labels)}.")
    return label


def _terms(model: RuleSet) -> dict[str, Term]:
    return ({"keyword": keyword_term(model.keywords)} if model.keywords else {}) | model.terms


def keep_edits(old: RuleSet, new: AnyModel) -> AnyModel:
    """The newly trained model, with the rules that the user added, changed or switched off in the old one.

    Whatever the new rules repeat of a changed or switched-off rule is taken out of them, so that it neither
    comes back nor counts twice.
    """
    if old.kind != new.kind:
        raise InputError(f"the edits of {old.name}, whose kind is {old.kind}, do not fit a new {new.kind}.")
    for name, each in old.terms.items():
        if name in TERMS and each != term(name):
            log.warning(
                f"{{{name}}} in {old.name} differs from the built-in list, which the new rules were learned "
                "with. If that change was yours, make it again."
            )
    new = new.with_other_edits(old)
    kept = [rule for rule in old.rules if rule.is_users or not rule.enabled]
    for rule in kept:
        if rule.label not in new.labels:
            raise InputError(
                f"rule {rule.id} of {old.name} is an edit for {rule.label}, which the new model lacks. "
                "Remove that rule, or train with that label."
            )
        if old.method != new.method and rule.enabled and abs(rule.points) < OWN_POINTS:
            log.warning("rule %d of %s has points set for another method. Check them.", rule.id, old.name)
    if not kept:
        return new

    overruled = _Overruled(old.rules)
    learned = [
        replace(rule, conditions=conditions)
        for rule in new.rules
        for conditions in overruled.taken_from(rule)
    ]
    # A name such as {keyword} has one meaning in a model: the new one.
    terms = terms_in(pattern for rule in kept for _, pattern in rule.conditions) | _terms(new)
    kept = [with_terms(rule, terms) for rule in kept]
    log.info("kept %d edited rule%s of %s", len(kept), "s" * (len(kept) != 1), old.name)
    return _with_rules(new, [replace(rule, id=at) for at, rule in enumerate(learned + kept, 1)])


class _Overruled:
    """The branches of learned rules that the user changed or switched off.

    A branch that differs only in the length of a gap is the same cue, unless the user saw it and left it.
    """

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._alike, self._left = set(), set()
        for rule in rules:
            for branch in branches(rule.conditions) if rule.origin != "added" else ():
                if rule.enabled and not rule.is_users:
                    self._left.add(_key(branch, rule.label))
                else:
                    self._alike.add(_key(branch, rule.label, any_gap=True))

    def taken_from(self, rule: Rule) -> Iterator[Conditions]:
        def overruled(branch: Conditions) -> bool:
            seen_and_left = _key(branch, rule.label) in self._left
            return not seen_and_left and _key(branch, rule.label, any_gap=True) in self._alike

        return without(rule.conditions, overruled)


def _key(branch: Conditions, label: str, any_gap: bool = False) -> tuple[str, frozenset[tuple[str, ...]]]:
    """A classifier's cue is the same one, whichever contexts its rule leaves out."""
    if branch[0].place == "mentions":
        branch = tuple(each for each in branch if each.place not in EXCEPTIONS)
    return label, frozenset((place, *_spelt(pattern, any_gap)) for place, pattern in branch)


def _spelt(pattern: Pattern, any_gap: bool = False) -> list[str]:
    """A branch's parts, in a form in which accents make no difference."""
    return [
        "{gap}" if any_gap and isinstance(part, Gap) else fold(readable(part)) for part in parts_of(pattern)
    ]
