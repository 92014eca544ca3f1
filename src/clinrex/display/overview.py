"""A model as plain data, with the sentences that say what it takes and how its kind decides."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from clinrex.display.language import language_of
from clinrex.display.leads import classifier_lead, extractor_lead
from clinrex.display.phrases import listed, quoted
from clinrex.display.voices import lead_voice
from clinrex.rules.pattern import Pattern, Term, options_of, walk
from clinrex.rules.rule import Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.rules.terms import keyword_term
from clinrex.runtime.choose import LabelSettings
from clinrex.runtime.decide import Decider, Fallback
from clinrex.runtime.link import LinkCard
from clinrex.text.records import Decision

Classifying = Callable[[tuple[Rule, ...], list[str]], Sequence[Decision]]
"""Runs a classifier on whole texts, with these rules in place of its own."""


class ShownBase(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def keeps_privacy_floor(self) -> bool: ...
    def words(self) -> list[str]: ...


class Overview(NamedTuple):
    """`lead` says what the model takes and leaves, `deciding` how, and `summaries` what each label needs.

    `counted` heads the count of a rule's right matches in training.
    """

    model: RuleSet
    tag: str
    language: str
    lead: Sequence[str]
    deciding: Sequence[str]
    summaries: dict[str, str]
    counted: str
    cards: Sequence[LabelSettings] = ()
    candidates: Mapping[str, Pattern] = {}
    built_in: Sequence[Rule] = ()
    base: ShownBase | None = None
    classifying: Classifying | None = None
    links: Sequence[LinkCard] = ()

    def headings(self) -> tuple[str, str, str, str]:
        """The names of a rule's `cells`."""
        is_counted = any(rule.positives or rule.negatives for rule in self.model.rules)
        return ("rule", "points", self.counted, "others") if is_counted else ("rule", "points", "", "")

    def identity(self) -> str:
        model = self.model
        enabled = [rule.enabled for rule in model.rules]
        enabled += [rule.enabled for card in self.links for rule in card.rules]
        on = sum(enabled)
        off = f" and {len(enabled) - on} switched off" if on < len(enabled) else ""
        return f"{self.tag}: {model.kind}, method {model.method}, {on} rule{'s' * (on != 1)}{off}."

    def workings(self) -> str:
        """What the model reads, and how it decides."""
        model = self.model
        names = _named_by(model)
        keywords = [each for each in model.keywords if each in names] or model.keywords
        others = [quoted(each) for each in model.keywords if each not in keywords]
        near = f"It reads {model.window} words around each keyword: {listed([*map(quoted, keywords)])}."
        near += f" It also reads around {listed(others)}." * bool(others)
        return " ".join([near if model.keywords else "It reads whole notes.", *self.deciding])

    def privacy(self) -> str:
        privacy = self.model.privacy
        if not privacy.count and any(rule.origin == "defined" for rule in self.model.rules):
            return "Privacy: it was declared, and has learned nothing from any note."
        unit = "groups" if privacy.counted == "groups" else "distinct texts"
        said = [
            f"Privacy: each learned word or number was in at least {privacy.min_support} of the "
            f"{privacy.count:,} {unit} in training, or is a keyword or built in."
        ]
        if privacy.counted == "texts":
            said.append("Notes were counted, not patients.")
        if any(rule.origin == "added" for rule in self.model.rules):
            said.append("Your own rules were not checked.")
        if self.base and not self.base.keeps_privacy_floor:
            said.append("This does not hold for the base model: guard it as you do the notes.")
        return " ".join([*said, "This is not de-identification."])


def _named_by(model: RuleSet) -> set[str]:
    """What "a keyword" means in the rules. A declared variable also reads near words that are no names."""
    nodes = (node for rule in model.rules for _, pattern in rule.conditions for node in walk(pattern))
    terms = {node for node in nodes if isinstance(node, Term) and node.name == "keyword"}
    names = {name for term in terms for name in options_of(term)}
    declared = any(rule.origin == "defined" for rule in model.rules)
    return {each for each in model.keywords if not declared or names >= set(options_of(keyword_term([each])))}


def of_extractor(
    model: RuleSet,
    tag: str,
    cards: Sequence[LabelSettings],
    candidates: Mapping[str, Pattern],
    built_in: Sequence[Rule],
) -> Overview:
    language = language_of(model)
    if model.method == "redex":
        how = "Any rule makes a value. Where two overlap, tier 1 goes first, then the one with more rules."
    else:
        how = "A candidate sums its rules' points. Of overlapping ones, the highest wins, then the longest."
    summaries = {card.label: _needs(card, model.method) for card in cards}
    lead = [extractor_lead(model, card, lead_voice(model, language)) for card in cards]
    return Overview(model, tag, language, lead, [how], summaries, "values", cards, candidates, built_in)


def _needs(card: LabelSettings, method: str) -> str:
    needs = ["one rule" if method == "redex" else f"{card.threshold} points"]
    needs += [f"a confidence of {card.min_confidence:.2f}"] * bool(card.min_confidence)
    has_limits = (card.scale.low, card.scale.high) != (None, None)
    standard = " One outside the range gets no standard value." * has_limits
    site = f" The site's unit is {unit}." if (unit := card.scale.site_unit) else ""
    return f"A value needs {listed(needs, 'and')}.{standard}{site}"


def _sure_enough(threshold: float) -> str:
    if threshold > 1:
        return "The base model is never sure enough: any rule that matches goes first."
    return f"The base model is sure enough from {threshold:.2f}."


def of_classifier(
    model: RuleSet,
    tag: str,
    decider: Decider,
    unread: Decision,
    base: ShownBase | None,
    classifying: Classifying,
    trial: tuple[float, float] | None,
) -> Overview:
    """`trial` has the held-out macro-F1 of the rules alone and with the base, if training compared them."""
    language = language_of(model)
    if isinstance(decider.blend, Fallback):
        said = [_sure_enough(each) for each in decider.blend.thresholds]
        how = [
            f"Where the {base.name if base else 'missing'} base model is sure enough, it decides. Otherwise "
            "the matching rule with the most points does; points are a rule's precision in percent."
        ]
    else:
        said = [
            f"It starts with {round(each, 1):g} point{'s' * (each != 1)}." for each in decider.blend.start
        ]
        how = ["Each class adds the points of its rules that hold, each once. The most points win."]
        if base:
            how.append(
                f"The {base.name} base model adds points too, from words that are not on this page, "
                "and can overrule the rules."
            )
        if base and trial:
            how.append(f"It was kept as it raised held-out macro-F1 from {trial[0]:.2f} to {trial[1]:.2f}.")
        elif not base:
            how.append("Nothing but these rules decides.")
    if decider.min_confidence:
        how.append(f"Below a confidence of {decider.min_confidence:g} it gives no class.")
    if model.keywords:
        how.append(f"A note with no keyword gets {unread.label or 'no class'}.")
    lead = [classifier_lead(model, None if base else decider.decide(()), lead_voice(model, language))]
    summaries = dict(zip(model.labels, said, strict=True))
    return Overview(model, tag, language, lead, how, summaries, "class", base=base, classifying=classifying)
