"""What a card says of a label and its rules, whether in a terminal or as HTML."""

from collections.abc import Sequence

from clinrex.display.overview import Overview
from clinrex.display.phrases import Voice
from clinrex.display.sentences import in_lines
from clinrex.display.trials import built_in_points
from clinrex.rules.rule import NEVER, VETO, Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.runtime.decide import DECISIVE

_OWN, _FOR, _AGAINST, _OFF = "Your own rules", "For", "Against", "Switched off"
_TIER_1, _TIER_2 = "Tier 1: never wrong in training", "Tier 2: used where tier 1 finds nothing"
_TITLES = (_OWN, _TIER_1, _TIER_2, _FOR, _AGAINST, _OFF)
_NEVER_WRONG = 100
"""A redex rule's points are its precision in percent."""
LISTS_TITLE = "What the names in square brackets stand for"


def summary(overview: Overview, label: str) -> str:
    """What a label needs, with the part that the built-in rules play in that."""
    said = overview.summaries[label]
    if not overview.built_in or label not in overview.candidates:
        return said
    card = next(card for card in overview.cards if card.label == label)
    given = ", ".join(f"{points:+} {text}" for text, points in built_in_points(overview, card).items())
    adding = "Built-in rules (--built-in) score its edges too"
    return f"{said} {adding}{f': {given}' * bool(given)}."


def cells(rule: Rule) -> tuple[str, str, str, str]:
    """A rule's id, points and training counts. A rule that was never counted has none."""
    is_counted = rule.origin != "added" and (rule.positives or rule.negatives)
    counts = (str(rule.positives), str(rule.negatives)) if is_counted else ("", "")
    return str(rule.id), worth(rule.points), *counts


def worth(points: int) -> str:
    named = (
        "veto" if points <= VETO else "always" if points >= DECISIVE else "never" if points == NEVER else ""
    )
    return named or f"{points:+}"


def wording(rule: Rule, voice: Voice) -> str:
    """A rule's sentence, with a remark on any edit."""
    remark = " (off)" if not rule.enabled else " (edited)" if rule.origin == "edited" else ""
    return in_lines(rule.conditions, voice) + remark


def sections(model: RuleSet, label: str) -> dict[str, Sequence[Rule]]:
    """A label's rules, under titles that say what they do, strongest first."""
    grouped: dict[str, list[Rule]] = {title: [] for title in _TITLES}
    for rule in sorted(
        model.rules, key=lambda rule: (rule.points < 0, -abs(rule.points), -rule.positives, rule.id)
    ):
        if rule.label == label:
            grouped[_title(rule, model.method)].append(rule)
    return {title: rules for title, rules in grouped.items() if rules}


def _title(rule: Rule, method: str) -> str:
    if not rule.enabled:
        return _OFF
    if rule.origin == "added":
        return _OWN
    if method == "redex" and rule.points > 0:
        return _TIER_1 if rule.points >= _NEVER_WRONG else _TIER_2
    return _FOR if rule.points > 0 else _AGAINST
