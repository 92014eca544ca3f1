"""The two or three sentences that open a card: what a model takes, and what it leaves."""

from collections.abc import Iterable, Iterator, Sequence

from clinrex.display.phrases import Voice, listed
from clinrex.display.sentences import clauses, trait_in_words
from clinrex.matching.compiling import listed_options
from clinrex.rules.pattern import Word
from clinrex.rules.rule import EXCEPTIONS, NEVER, Condition, Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.runtime.choose import LabelSettings
from clinrex.text.records import Decision
from clinrex.text.scales import Scale

_MOST_TRAITS, _MOST_UNITS, _MOST_CLASSES = 2, 3, 4
_LONGEST_CLAUSE = 30
"""In words. A longer rule is no summary."""
_EXTENT_PARTS = {
    "comparator": "comparator",
    "ratio": "ratio's second number",
    "unit": "unit",
    "ending": 'ending such as "or more"',
}


def extractor_lead(model: RuleSet, card: LabelSettings, voice: Voice) -> str:
    rules = _learned(model, card.label)
    if model.method == "redex":  # Its rules are many, and none is the main one.
        how = "It is taken if any rule holds. Each was drawn from labelled values."
        return " ".join(
            [f"{card.label}: {_shape(card)}.", how, "All else is left.", *_own_rules(model, [card.label])]
        )
    around = [rule for rule in rules if rule.points > 0 and reads_context(rule)]
    best = _most_used(around or [rule for rule in rules if rule.points > 0], voice)
    said = [f"{card.label}: {_shape(card)}."]
    said += [f"It is taken mainly when {best}."] * bool(best)
    if traits := _never(rules):
        said.append(f"It is left if it is, say, {listed(traits)}.")
    elif worst := _most_used([rule for rule in rules if rule.points < 0], voice):
        said.append(f"It tends to be left when {worst}.")
    return " ".join(said + _own_rules(model, [card.label]))


def classifier_lead(model: RuleSet, unspoken: Decision | None, voice: Voice) -> str:
    """`unspoken` is the answer where no rule holds, unless a base model gives that."""
    said = [f"The model gives a note one of {len(model.labels)} classes: {listed(model.labels)}."]
    is_declared = any(rule.origin == "defined" for rule in model.rules)
    otherwise = (
        unspoken.label if unspoken and is_declared else None
    )  # The last sentence says when it is given.
    best = {label: _most_used(_leading(model, label), voice) for label in model.labels if label != otherwise}
    reasons = [f"{label} mainly when {clause}" for label, clause in best.items() if clause]
    if model.method == "fallback":
        said.append("Its rules are consulted only where the base model is unsure.")
    elif 0 < len(reasons) <= _MOST_CLASSES:
        said.append(f"It chooses {'; '.join(reasons)}.")
    answer = "its base model decides" if unspoken is None else f"it gives {unspoken.label or 'no class'}"
    if unspoken and not unspoken.label and model.method != "fallback":
        answer += ", whatever the starting points"
    return " ".join([*said, f"Where no rule holds, {answer}.", *_own_rules(model, model.labels)])


def reads_context(rule: Rule) -> bool:
    """Whether a rule looks at more than the value itself."""
    return any(place not in ("is", "starts with", "contains", "ends with") for place, _ in rule.conditions)


def _learned(model: RuleSet, label: str) -> list[Rule]:
    """A user's words passed no privacy floor, so a lead does not quote them."""
    return [rule for rule in model.rules if rule.label == label and rule.enabled and rule.origin != "added"]


def _leading(model: RuleSet, label: str) -> list[Rule]:
    """Rules that may stand for a class. A declaration puts its main rule first."""
    rules = [rule for rule in _learned(model, label) if rule.points > 0]
    return [rule for rule in rules if rule.origin == "defined"][:1] or rules


def _own_rules(model: RuleSet, labels: Sequence[str]) -> list[str]:
    count = sum(rule.enabled and rule.origin == "added" and rule.label in labels for rule in model.rules)
    return [f"You added {count} rule{'s' * (count != 1)} of your own."] * bool(count)


def _most_used(rules: Iterable[Rule], voice: Voice) -> str:
    def weight(rule: Rule) -> int:
        return abs(rule.points) * max(rule.positives if rule.points > 0 else rule.negatives, 1)

    said = (clauses(_in_brief(rule.conditions), voice) for rule in sorted(rules, key=weight, reverse=True))
    return next((each for each in said if len(each.split()) <= _LONGEST_CLAUSE), "")


def _in_brief(conditions: Sequence[Condition]) -> Iterator[Condition]:
    """Of a classifier's many exceptions, a lead names only negation."""
    for each in conditions:
        if conditions[0].place != "mentions" or each.place not in EXCEPTIONS:
            yield each
        elif "negated" in listed_options(each):
            yield each._replace(pattern=Word("negated"))


def _never(rules: Iterable[Rule]) -> list[str]:
    """The first few things that each rule against all such values names."""
    return [
        trait_in_words(trait).replace("a target, plan or condition", "a target")
        for rule in rules
        if rule.points <= NEVER and [place for place, _ in rule.conditions] == ["it is"]
        for trait in listed_options(rule.conditions[0])[:_MOST_TRAITS]
    ]


def _scale(scale: Scale) -> str:
    """Such as ` in kg or lb, from 0.3 to 400 kg`."""
    units = [*dict.fromkeys(filter(None, (scale.unit, *scale.bare_units, *scale.rare_units)))]
    said = f" in {listed([*units[:_MOST_UNITS], 'a like unit'])}" if units else ""
    if (scale.low, scale.high) == (None, None):
        return said
    return f"{said}, {'from ' * (None not in (scale.low, scale.high))}{scale.in_words()}"


def _shape(card: LabelSettings) -> str:
    """What a value's text takes in."""
    if not card.extents:
        return f"a number or short phrase{_scale(card.scale)}"
    extents = [extent.split() for extent in card.extents]
    always = [said for part, said in _EXTENT_PARTS.items() if all(part in each for each in extents)]
    ever = [said for part, said in _EXTENT_PARTS.items() if any(part in each for each in extents)]
    how = {
        "with any": listed(always, "and"),
        "with or without its": listed([said for said in ever if said not in always]),
        "without its": "unit" * ("unit" not in ever),
    }
    taken = ", and ".join(f"{way} {parts}" for way, parts in how.items() if parts)
    return f"a number or range{_scale(card.scale)}, taken {taken}"
