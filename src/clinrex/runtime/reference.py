"""The reference runtime: a model's printed regexes, run one by one with `re`. Standard library only."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from clinrex.reader.facts import Facts
from clinrex.reader.mentions import Reader, reader_of
from clinrex.reader.vocabulary import Words
from clinrex.runtime.choose import Candidate, LabelSettings, choose
from clinrex.runtime.decide import NO_TEXT, Decider, cues_as_given
from clinrex.runtime.find import quantity_finder
from clinrex.runtime.hits import HitFacts
from clinrex.runtime.link import LinkCard, linked_values, slack_of
from clinrex.runtime.scoring import RegexRule, Scorer
from clinrex.runtime.window import Window, windows_of
from clinrex.text.document import Document
from clinrex.text.keywords import Reach, keyword_search
from clinrex.text.records import Cue, Decision, Value


class RegexShape(NamedTuple):
    """A shape of candidates: its regex, the most tokens that it can match, and the rules that it `needs`."""

    regex: str
    reach: int
    needs: tuple[int, ...]


class RegexLabel(NamedTuple):
    settings: LabelSettings
    shapes: tuple[RegexShape, ...]
    rules: tuple[RegexRule, ...]

    def find(
        self, document: Document, windows: list[Window], words: Words, least: int
    ) -> Iterator[Candidate]:
        reader = reader_of(document, words)
        if self.settings.extents:
            finder = quantity_finder(self.settings.extents, self.rules, least)
            hits = keyword_search(*finder.sought).hits(document.folded)
            yield from finder.find(document, windows, [*map(hits.get, range(len(finder.sought)))], words)
        scorer = _scorer_for(self.rules)
        for window, shape in product(windows, self.shapes):
            for span in window.matches(shape.regex, shape.reach):
                found = scorer.scored(Facts(reader, *span), window, least)
                if found and (not shape.needs or found.has_any(shape.needs)):
                    yield found


_scorer_for = lru_cache(maxsize=64)(Scorer)


class RegexExtractor(NamedTuple):
    reach: Reach
    exclusive: bool
    labels: tuple[RegexLabel, ...]
    words: Words
    links: tuple[LinkCard, ...] = ()

    def extract(self, text: str) -> list[Value]:
        document = Document(text)
        if not (windows := windows_of(document, self.reach)):
            return []
        slack = slack_of(self.links)
        found = [
            (label.settings, list(label.find(document, windows, self.words, label.settings.least(slack))))
            for label in self.labels
        ]
        return linked_values(document, choose(found, self.exclusive), self.links, self.words)


class RegexHit(NamedTuple):
    """A `mentions` condition: its regex, the most tokens that it can match, and what must hold of a match."""

    regex: str
    reach: int
    facts: HitFacts

    def first(self, reader: Reader, windows: list[Window]) -> tuple[int, int] | None:
        spans = (span for window in windows for span in window.matches(self.regex, self.reach))
        return self.facts.first(reader, spans)


class RegexClassRule(NamedTuple):
    id: int
    hits: tuple[RegexHit, ...]


class RegexClassifier(NamedTuple):
    """`unread` is the answer for a note with no keyword."""

    reach: Reach
    rules: tuple[RegexClassRule, ...]
    decider: Decider
    unread: Decision
    words: Words

    def classify(self, text: str) -> Decision:
        document = Document(text)
        read = windows_of(document, self.reach)
        if not read:
            return self.unread
        if read[0].text.isspace():
            return NO_TEXT
        reader, cues = reader_of(document, self.words), []
        for rule in self.rules:
            found = [hit.first(reader, read) for hit in rule.hits]
            if all(found):
                cues += [Cue(rule.id, *span) for span in found if span]
        return self.decider.decide(cues_as_given(document, cues))
