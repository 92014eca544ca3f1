"""A trained extractor."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from clinrex.errors import InputError, within
from clinrex.matching.compiling import check_facts
from clinrex.matching.finder import Finder
from clinrex.matching.parts import BatchPart
from clinrex.matching.windows import ModelWindows
from clinrex.models.editing import OWN_POINTS
from clinrex.models.extractor_record import restored_fields, stored_fields
from clinrex.models.link_cards import check_links, keep_link_edits, split_edits
from clinrex.models.model import Model, Results
from clinrex.models.scaling import Limits, check_scale, implausible_term, rescaled
from clinrex.rules.parser import parse, with_terms
from clinrex.rules.pattern import Pattern, Term, choice
from clinrex.rules.readable import readable
from clinrex.rules.rule import Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.rules.terms import keyword_term
from clinrex.runtime.choose import Candidate, Chosen, LabelSettings, choose
from clinrex.runtime.find import EXTENT_PARTS
from clinrex.runtime.link import LinkCard, linked_values, slack_of
from clinrex.runtime.reference import RegexExtractor
from clinrex.text.document import Document
from clinrex.text.keywords import Keywords, as_keywords
from clinrex.text.records import Span, Value

if TYPE_CHECKING:
    from clinrex.display.explanation import Explanation
    from clinrex.display.overview import Overview


@dataclass(frozen=True, kw_only=True, repr=False)
class ExtractorModel(Model[list[Value]]):
    """Each of a label's candidates gets the points of the rules that fire on it.

    It is a value if they reach the label's threshold and no better candidate overlaps it. As a rule, the
    candidates are the reader's quantities. A label whose values are more than that has a learned pattern in
    `candidates`, and the `built_in` rules, the same in every model, then judge where a value starts and ends.
    Each of the `links` then finds what the values of one label belong to.
    """

    kind = "extractor"
    own_points = OWN_POINTS
    joins_numbers = False
    row_type = Value
    result_type = list[Value]
    cards: tuple[LabelSettings, ...]
    candidates: Mapping[str, Pattern]
    exclusive: bool = True
    built_in: tuple[Rule, ...] = ()
    links: tuple[LinkCard, ...] = ()

    def __post_init__(self) -> None:
        labels = [card.label for card in self.cards]
        check_links(self.links, labels, self.rules)
        for rule in self.rules:
            if rule.label not in labels:
                raise InputError(f"rule {rule.id}: its label is not one of: {', '.join(labels)}.")
            if any(place == "mentions" for place, _ in rule.conditions):
                raise InputError(
                    f"rule {rule.id}: 'mentions' is for classifiers. Use 'preceded by' or 'followed by'."
                )

        check_facts(self.rules, self.words)
        for card in self.cards:
            with within(card.label):
                check_scale(card.scale)
            if not all(extent and set(extent.split()) <= set(EXTENT_PARTS) for extent in card.extents):
                raise InputError(f"{card.label}: each of its `extents` is some of: {' '.join(EXTENT_PARTS)}.")
            if not card.extents and card.label not in self.candidates:
                raise InputError(
                    f"{card.label}: it needs `extents` or `candidates`, to say what a value can be."
                )

    @property
    def labels(self) -> tuple[str, ...]:
        """Those of its values, and then those of the names that values belong to."""
        return tuple(
            dict.fromkeys([*(card.label for card in self.cards), *(card.owner for card in self.links)])
        )

    def extract(self, text: str) -> list[Value]:
        """The values in one note."""
        return Results(self.results([text])[0])

    def extract_many(self, texts: Iterable[str]) -> list[list[Value]]:
        """The values in each note. Much faster than `extract` in a loop, and with the same results."""
        return self.results(texts)

    def edit(
        self,
        *,
        unit: str | None = None,
        range: Limits | None = None,
        site_unit: str | None = None,
        add_keywords: str | Iterable[str] = (),
        **changes: Any,
    ) -> Self:
        """A copy with other rules (see `editing.edit`), or another standard unit, range or site's unit.

        `range` is in the new unit. These three hold for `label`, or else for every label.
        `add_keywords` are more names for the same thing. Link rules take `off`, `on` and `points`.
        """
        links, changes = split_edits(self.links, changes)
        if len(self.cards) == 1:  # A name has no rules of this kind, so it need not be told apart.
            changes["label"] = changes.get("label") or self.cards[0].label
        model = replace(super().edit(**changes), links=links)
        if add_keywords:
            model = model._with_keywords(as_keywords(add_keywords))
        if (unit, range, site_unit) == (None, None, None):
            return model
        if (label := changes.get("label")) not in (None, *self.labels):
            raise InputError(f"--label is one of: {', '.join(self.labels)}.")
        cards = tuple(
            card._replace(scale=rescaled(card.scale, unit, range, site_unit))
            if label in (None, card.label)
            else card
            for card in model.cards
        )
        rules = model._rules_with(implausible_term(card.scale for card in cards))  # It follows the range.
        return replace(model, cards=cards, rules=rules, reader_words=model.words)

    def _with_keywords(self, more: tuple[str, ...]) -> Self:
        added = keyword_term(more)
        if not more or added.name not in self.terms:
            raise InputError(
                "--add-keywords needs some words, and a model whose rules have {keyword}. "
                "For another model, train again with --keywords."
            )
        both = Term(added.name, choice([self.terms[added.name].pattern, added.pattern]))
        return replace(self, keywords=as_keywords([*self.keywords, *more]), rules=self._rules_with(both))

    def _rules_with(self, changed: Term) -> tuple[Rule, ...]:
        """The rules, with this in place of the term of its name, also where other terms hold that one."""
        if changed.name not in self.terms:
            return self.rules
        terms: dict[str, Term] = {}
        for name, term in self.terms.items():
            terms[name] = (
                changed if name == changed.name else Term(name, parse(readable(term.pattern), terms))
            )
        return tuple(with_terms(rule, terms) for rule in self.rules)

    def read(self, part: BatchPart) -> dict[int, list[Value]]:
        windows, documents = self.windows(part), part.documents
        on_tokens = any(finder.needs_tokens for finder in self.finders)
        read = windows.tokens.text_of_window().tolist() if on_tokens else windows.texts
        results: dict[int, list[Value]] = {at: [] for at in read}
        for at, chosen in self.chosen(windows, slack_of(self.links)).items() if results else ():
            results[at] = linked_values(documents[at], chosen, self.links, self.words)
        return results

    def chosen(self, windows: ModelWindows, slack: Mapping[str, int]) -> dict[int, list[Chosen]]:
        """Each document's values, with the candidates that are within their label's `slack` of being one."""
        found: dict[int, dict[LabelSettings, list[Candidate]]] = defaultdict(lambda: defaultdict(list))
        for finder in self.finders:
            for at, candidate in finder.find(windows, finder.settings.least(slack)):
                found[at][finder.settings].append(candidate)
        return {at: choose(list(by_label.items()), self.exclusive) for at, by_label in found.items()}

    @cached_property
    def sought(self) -> Sequence[Keywords]:
        slack = slack_of(self.links)
        return [words for each in self.finders for words in each.sought(each.settings.least(slack))]

    def with_other_edits(self, old: RuleSet) -> Self:
        if not isinstance(old, ExtractorModel) or not old.links:
            return self
        return replace(self, links=keep_link_edits(old.links, self.links))

    def extents_of(self, label: str) -> tuple[str, ...]:
        return tuple(extent for card in self.cards if card.label == label for extent in card.extents)

    def unread(self) -> list[Value]:
        return []

    @cached_property
    def finders(self) -> list[Finder]:
        finders = []
        for card in self.cards:
            shape = self.candidates.get(card.label)
            rules = [
                *(self.built_in if shape else ()),
                *(rule for rule in self.rules if rule.label == card.label),
            ]
            finders.append(Finder(card, shape, rules, self.words))
        return finders

    def rows(self, result: list[Value]) -> list[Value]:
        return result

    def reference(self) -> RegexExtractor:
        labels = tuple(finder.reference() for finder in self.finders)
        return RegexExtractor(self.reach(), self.exclusive, labels, self.words, self.links)

    def overview(self) -> "Overview":
        from clinrex.display.overview import of_extractor

        return of_extractor(self, self.tag, self.cards, self.candidates, self.built_in)._replace(
            links=self.links
        )

    def _explain(self, document: Document, about: str | Iterable[Span]) -> "Explanation":
        from clinrex.display.explain_links import explain_links
        from clinrex.display.explain_values import explain_values

        part = BatchPart([document], [self.keywords])
        windows, rows = self.windows(part), self.read(part).get(0, [])
        of_values = partial(explain_values, self, self.finders, document, windows)
        if not self.links:
            return of_values(rows, about)
        chosen = self.chosen(windows, slack_of(self.links)).get(0, [])
        return explain_links(self.overview(), document, chosen, rows, about, of_values)

    def patterns(self) -> list[Pattern]:
        built_in = [pattern for rule in self.built_in for _, pattern in rule.conditions]
        return [*self.candidates.values(), *super().patterns(), *built_in]

    def record(self) -> dict[str, Any]:
        return stored_fields(self.cards, self.candidates, self.exclusive, self.built_in, self.links)

    @classmethod
    def fields_from(cls, record: dict[str, Any], terms: Mapping[str, Term], path: Path) -> dict[str, Any]:
        """The constructor's arguments that `record` stored."""
        return restored_fields(record, terms)
