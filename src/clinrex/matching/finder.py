"""Finds one label's candidates in a batch of notes: by the matcher, by the reader, or by both."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from clinrex.errors import NoteError
from clinrex.matching.compiling import compiled_rule
from clinrex.matching.spans import MOST_CANDIDATES, Matcher
from clinrex.matching.windows import ModelWindows
from clinrex.reader.facts import Facts
from clinrex.reader.mentions import reader_of
from clinrex.reader.vocabulary import Words
from clinrex.rules.pattern import Pattern, reach
from clinrex.rules.regex import regex
from clinrex.rules.rule import Rule, shapes_of
from clinrex.runtime.choose import Candidate, LabelSettings
from clinrex.runtime.find import QuantityFinder, quantity_finder
from clinrex.runtime.reference import RegexLabel, RegexShape
from clinrex.runtime.scoring import RegexRule, Scorer
from clinrex.text.keywords import Keywords


class Finder:
    """Its candidates are the reader's quantities in the label's `extents`, and the matches of `shape`."""

    def __init__(
        self, settings: LabelSettings, shape: Pattern | None, rules: Sequence[Rule], words: Words
    ) -> None:
        self.settings, self._shape, self._words = settings, shape, words
        self.rules = [rule for rule in rules if rule.enabled]
        self._shapes = shapes_of(shape, self.rules)
        self._on_facts = any(rule.on_facts for rule in self.rules)

    def with_rules(self, rules: Sequence[Rule]) -> "Finder":
        return Finder(self.settings, self._shape, rules, self._words)

    def reference(self) -> RegexLabel:
        shapes = tuple(RegexShape(regex(pattern), reach(pattern), needs) for pattern, needs in self._shapes)
        return RegexLabel(self.settings, shapes, self._regex_rules)

    @property
    def needs_tokens(self) -> bool:
        return bool(self._shapes)

    def sought(self, threshold: int) -> list[Keywords]:
        """The keywords whose hits `find` will ask for."""
        return self._quantity_finder(threshold).sought if self.settings.extents else []

    def find(self, windows: ModelWindows, threshold: int) -> Iterator[tuple[int, Candidate]]:
        """The candidates that reach a threshold, each with the number of its document."""
        if self.settings.extents:
            yield from self._quantities(windows, threshold)
        for at, hoped, needs in self._matcher.scored(windows.tokens, threshold) if self._shapes else ():
            found: Candidate | None = hoped
            if self._on_facts:
                facts = Facts(reader_of(windows.documents[at], self._words), hoped.start, hoped.end)
                found = self._scorer.scored(facts, hoped.rules, threshold)
            if found and (not needs or found.has_any(needs)):
                yield at, found

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._shapes, self.rules)

    @cached_property
    def _regex_rules(self) -> tuple[RegexRule, ...]:
        return tuple(map(compiled_rule, self.rules))

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self._regex_rules)

    def _quantity_finder(self, threshold: int) -> QuantityFinder:
        return quantity_finder(self.settings.extents, self._regex_rules, threshold)

    def _quantities(self, windows: ModelWindows, threshold: int) -> Iterator[tuple[int, Candidate]]:
        finder = self._quantity_finder(threshold)
        hits = windows.hits(finder.sought)
        for at, its in windows.texts.items():
            document = windows.documents[at]
            # A name may stand above a window that was cut from its note, where no keywords are sought.
            its_hits = None if document.begins else [each.get(at) for each in hits]
            found = finder.find(document, its, its_hits, self._words)
            for count, candidate in enumerate(found):
                if count == MOST_CANDIDATES:
                    raise NoteError(at, f"has over {MOST_CANDIDATES:,} possible values")
                yield at, candidate
