"""The reader of numbers: for each one in a note, its extent, kind, unit and name. It reads a sentence at a
time, and only those that it is asked about.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import filterfalse
from operator import attrgetter

from clinrex.reader.context import Context, context_of
from clinrex.reader.further_values import carry_on
from clinrex.reader.kinds import (
    CHANGE,
    CLOCK_TIME,
    CODE,
    DATE,
    GRADE,
    LIST_NUMBER,
    MEASUREMENT,
    REFERENCE_RANGE,
    SUMMAND,
    Kinds,
)
from clinrex.reader.layout import Layout
from clinrex.reader.leads import LONGEST_TAIL, MASK, Lead, Name, lead_of, tail_of
from clinrex.reader.masks import masked_between, masked_sentence
from clinrex.reader.roles import FIRST_OF_LIST, LATER_IN_LIST, Mention
from clinrex.reader.runs import Runs
from clinrex.reader.specimens import Specimens
from clinrex.reader.sums import with_sums
from clinrex.reader.tables import Tables
from clinrex.reader.vocabulary import Words, phrase_key
from clinrex.text.document import Document
from clinrex.text.tokens import LETTER, fold

_LAST = attrgetter("written.last")
_LETTER = re.compile(LETTER)
LONGEST_LEAD = 150
_LONGEST_LABEL_LINE = 50
CLAUSES_BACK, _CLAUSES_IN_A_SENTENCE = 8, 4
"""A name carries over two full stops, or over eight semicolons, as in a diary of results."""
_MOST_CODES = 4
_MOST_KEPT_READ = 100_000
"""Sentences and numbers. Each takes up to a kilobyte."""


class Reader:
    """One document, read with some words. Get it from `reader_of`, so that models share it."""

    def __init__(self, document: Document, words: Words) -> None:
        self.words, self.layout, self.tables = words, Layout(document, words), Tables(document)
        self._folded, self._quantities = document.folded, document.quantities
        self._kinds, self._runs = Kinds(document, words), Runs(document, words)
        self._specimens = Specimens(self.layout)
        self._sentences: dict[tuple[int, int], list[Mention]] = {}
        self._kept = 0
        self._contexts: dict[tuple[int, int], Context] = {}

    def mentions(self, start: int, end: int) -> Iterator[Mention]:
        """The numbers whose digits or words overlap this stretch."""
        for sentence in self.layout.sentences(start, end):
            found = self.numbers_of(sentence)
            for mention in found[bisect_right(found, start, key=_LAST) :]:
                if mention.written.first >= end:
                    return
                yield mention

    def numbers_of(self, sentence: tuple[int, int]) -> list[Mention]:
        return self._sentence(*sentence, CLAUSES_BACK)

    def context(self, start: int, end: int) -> Context:
        if (start, end) not in self._contexts:
            self._contexts[start, end] = context_of(self.layout, start, end)
        return self._contexts[start, end]

    def _sentence(self, start: int, end: int, back: int) -> list[Mention]:
        """`back` is how many earlier clauses a name may come from."""
        if (start, back) not in self._sentences:
            if self._kept > _MOST_KEPT_READ:
                self._kept = 0
                self._sentences.clear()
                self._contexts.clear()
            numbers = list(self._quantities.within(start, end))
            kinds = self._kinds.by_form(numbers, start, end) if numbers else []
            mentions = [
                Mention(number, kind, number.unit) for number, kind in zip(numbers, kinds, strict=True)
            ]
            if mentions:
                mentions = with_sums(mentions, self._folded) if SUMMAND in kinds else mentions
                self._name(mentions, start, end, back)
                self._specimens.mark(mentions, start, end)
            self._sentences[start, back] = mentions
            self._kept += 1 + len(mentions)
        return self._sentences[start, back]

    def _name(self, mentions: list[Mention], start: int, end: int, back: int) -> None:
        masked = masked_sentence(
            self._folded, start, end, [(m.written, m.kind) for m in mentions], self.words
        )
        values: list[Mention] = []
        at = 0
        while at < len(mentions):
            mention, previous = mentions[at], values[-1].written if values else None
            lead_start = max(previous.end if previous else start, mention.written.start - LONGEST_LEAD)
            text = masked[lead_start - start : mention.written.start - start]
            lead = lead_of(text, previous is not None, self.words)
            lead = self._without_a_flag(lead, lead_start, mention.written.start)
            if lead.core and lead.core[1] == len(text) and not mention.written.unit:
                # Digits that are part of a word, as in "test for parvovirus B19", belong to that word alone.
                lead = lead._replace(name=lead.name._replace(heads=lead.name.heads[:1]))
            mention.take_lead(lead, lead_start)
            run = [mention]
            if mention.kind == MEASUREMENT:
                mention.kind = self._kinds.by_lead(mention.written, lead, previous)
            if mention.kind in (MEASUREMENT, DATE):
                run = self._runs.starting_at(mentions, at, text, lead_start)
            at += len(run)
            following = next(filterfalse(self._is_in_a_word, mentions[at : at + _MOST_CODES]), None)
            tail_end = following.written.start if following else end
            named_after = self._name_after(
                run, masked[run[-1].written.end - start : tail_end - start], following, end
            )
            if named_after and not run[-1].written.unit and _leads_to_an_object(lead, self.words):
                mention.named_at = (run[-1].written.end + 1, named_after)
            is_no_value = mention.kind in (DATE, CLOCK_TIME, LIST_NUMBER) or self._is_in_a_word(mention)
            if named_after and not lead.core and not is_no_value:
                # Those words are spent, and do not name the next number.
                masked = masked_between(masked, run[-1].written.end - start, named_after - start, ",")
            in_a_table = [self._name_by_column(each) for each in run]
            has_a_name = named_after or any(in_a_table) or mention.role == FIRST_OF_LIST
            if lead.bare and mention.kind == MEASUREMENT and not has_a_name:
                earlier = values or self._earlier(mention, lead, start, back)
                carry_on(run, lead, earlier, self._folded, self.words)
            if mention.kind == REFERENCE_RANGE:
                masked = masked_between(masked, mention.written.start - start, mention.written.end - start)
            else:
                values += [each for each in run if self._ends_a_lead(each)]

    def _without_a_flag(self, lead: Lead, start: int, end: int) -> Lead:
        """`(H)` flags a high result, and is no hours. `(L)` keeps its capital, as it may be either."""
        if lead.unit in ("h", "l") and f"({lead.unit.upper()})" in self.layout.text[start:end]:
            return lead._replace(unit=None if lead.unit == "h" else "L")
        return lead

    def _is_in_a_word(self, mention: Mention) -> bool:
        """As the 2 of `95% O2 saturation` is, which ends no name."""
        return (
            mention.kind == CODE and self._folded[mention.written.first - 1 : mention.written.first].isalpha()
        )

    @staticmethod
    def _ends_a_lead(mention: Mention) -> bool:
        """A name reaches its number over dates, times and a bare `one` or `IV`, but over no other value."""
        return mention.kind in (MEASUREMENT, CHANGE, GRADE) and (
            mention.written.form == "digits" or bool(mention.unit)
        )

    def _name_after(self, run: list[Mention], text: str, following: Mention | None, end: int) -> int:
        """Add the name that follows, unless it is the next number's. Returns where it ends, or 0.

        The unit may be the name, too.
        """
        tail, last = tail_of(text[:LONGEST_TAIL], self.words), run[-1]
        is_named = last.named_at is not None
        if tail.open and following and following.kind == MEASUREMENT and len(text) <= LONGEST_TAIL:
            next_end = following.written.end
            is_taken = (
                is_named
                or not tail_of(self._folded[next_end : min(next_end + LONGEST_TAIL, end)], self.words).core
            )
        else:
            is_taken = tail.doubtful and is_named
        for mention in run:
            if tail.core and not is_taken and mention.role not in (FIRST_OF_LIST, LATER_IN_LIST):
                mention.name = mention.name.joined(tail.name)
                mention.named_at = mention.named_at or (
                    last.written.end + tail.core[0],
                    last.written.end + tail.core[1],
                )
            if mention.written.unit:
                heads, phrase = mention.name
                mention.name = Name(heads + _unit_heads(mention.written.unit), phrase)
        return last.written.end + tail.core[1] if tail.core and not is_taken else 0

    def _name_by_column(self, mention: Mention) -> bool:
        """Add what a table's header says. Returns whether that names it."""
        header, unit = self.tables.column_at(mention.written.first)
        mention.unit = mention.unit or unit
        if not header or mention.role in (FIRST_OF_LIST, LATER_IN_LIST):
            return False
        text = self._folded[header.start : header.end]
        references = self.words.folded("kinds.references", "kinds.weak_references", "hypothetical.numbers")
        if mention.kind == MEASUREMENT and phrase_key(text) in references:
            mention.kind = REFERENCE_RANGE
        lead = lead_of(text if _LETTER.search(text) else "", False, self.words)  # A date names nothing.
        if lead.core:
            mention.name, mention.unit = mention.name.joined(lead.name), mention.unit or lead.unit
            mention.named_at = mention.named_at or (header.start + lead.core[0], header.start + lead.core[1])
        return bool(lead.core)

    def _earlier(self, mention: Mention, lead: Lead, start: int, back: int) -> list[Mention]:
        """For a sentence's first value, which has no name: the values that it may go on from.

        A short line above with no value of its own, such as `LVEF:`, names it instead. So does the label
        over a list of dated results, and the subject of a sentence that `it` refers back to.
        """
        first, end = self.layout.sentence_at(start - 1) if start and back else (0, 0)
        before = self._folded[first:end].rstrip()
        if not before:
            return []
        refers_back = not self.words.folded("names.anaphors").isdisjoint(lead.between)
        is_a_label = may_be_a_label(before)
        may_go_on = refers_back or before[-1] == ";"
        read = self._sentence(first, end, _further_back(back, before)) if is_a_label or may_go_on else []
        values = [each for each in read if self._ends_a_lead(each)]
        if is_a_label and not values:
            mention.take_label(lead_of(before, False, self.words), first)
        elif MASK in lead.between and not lead.name.heads and (above := self.layout.lead_in(start)):
            mention.take_label(lead_of(self._folded[slice(*above)], False, self.words), above[0])
        elif refers_back and not values and len(before) <= LONGEST_LEAD:
            subject = lead_of(before, False, self.words)
            if not self.words.folded("names.links").isdisjoint(subject.between):
                mention.take_label(subject, first)
        elif may_go_on and len({each.named_at for each in values}) == 1:
            return values[-2:]
        return []


def may_be_a_label(line: str) -> bool:
    return len(line) <= _LONGEST_LABEL_LINE and line[-1] not in ".;!"


def _further_back(back: int, before: str) -> int:
    return max(back - (1 if before[-1] == ";" else _CLAUSES_IN_A_SENTENCE), 0)


def _leads_to_an_object(lead: Lead, words: Words) -> bool:
    """In `she manages 4 flights`, the name to show is the one after the number."""
    said = {word for word in lead.between if word.isalpha()} - words.folded("names.fillers")
    return bool(said) and said.isdisjoint(
        words.folded("names.singular", "names.plural", "names.prepositions")
    )


@lru_cache(maxsize=1 << 10)
def _unit_heads(unit: str) -> tuple[str, ...]:
    """A unit as a name, as in `64 kg` or `2 packs/day`. The K of `K/uL` names nothing."""
    spelt = " ".join(fold(unit).split())
    above = spelt.partition("/")[0].strip()
    return (spelt, above) if 1 < len(above) < len(spelt) else (spelt,)


def reader_of(document: Document, words: Words) -> Reader:
    if words not in document.readers:
        document.readers[words] = Reader(document, words)
    return document.readers[words]
