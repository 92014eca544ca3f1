"""A note's layout: its headings, sections, sentences and lists, each found when first asked for."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from clinrex.reader.vocabulary import READER_WORD, Words, phrase_key
from clinrex.text.document import Document
from clinrex.text.tokens import fold

# Sentence breaks are found a block at a time. Every block has one, so no sentence is over two blocks long.
_SENTENCE_BLOCK = 1024
_LONGEST_HEADING = 70
_MOST_HEADING_WORDS = 5
_LONGEST_ACRONYM = 4
_LONGEST_LIST = 800
# A line shorter than this was ended by its writer, and not by wrapping.
_WRAPPED_LINE = 45

_BULLET = r"(?:[-*•·▪◦+]|\(?\d{1,2}[.)](?!\d)|\(?[a-z]\))"
_LABELLED = re.compile(r"(?! *[\d/.-]{3,10} *:)[^:]*:")
"""A line with a label of its own. A date is none."""
_BEFORE_A_LIST = re.compile(r":(?: ?\n|  [-•] )")
_LONGEST_BULLET = len("  - ")
_LIST_ITEM = re.compile(rf" *{_BULLET} *")
_FORM_LINE = re.compile(rf" *(?:{_BULLET} |[\[☐☑☒□■○]|[^\n:.,]{{1,30}}:)")
_OPENS_AN_ITEM = re.compile(r"[-*•]|\d\d?\) [A-Z]")
_AFTER_A_STOP = r"(?<=[\n;])|(?<=[.!?])(?=[\s\"')]|[A-Z][a-z])"
_POSSIBLE_STOP = re.compile(rf"[\n.;!?](?:{_AFTER_A_STOP})")
_POSSIBLE_BREAK = re.compile(rf"[\n.;!? ](?:{_AFTER_A_STOP}|(?<=[^\s:]\s) (?=\S))")
"""It also finds two spaces, and is several times slower."""
_NEXT_WORD = re.compile(r"\s{0,20}(\w{0,20})")
_LABEL_EDGE = re.compile(r"(?s:.*)(?:\n|  |[.;:!?|] |\.,)")
_LABEL_TITLE = re.compile(r"[ #*=_-]*+(?:\d{1,2}[.)] *)?([^\W\d_].*?)[ *=_]*$")
_BARE_LINE = re.compile(r"\n([^\n:,]{3,45})(?=\n)")
_BLANK_LINE_AT_END = re.compile(r"\n *\n *$")
# These sections are made of labelled parts, too many to list.
_SECTIONS_WITH_PARTS = ("physical examination", "review of systems", "vital signs", "results", "findings")


class Heading(NamedTuple):
    """A heading's place, without its colon, and the kind of section that it opens, if it is a known one."""

    start: int
    end: int
    kind: str | None


class Layout:
    """A document's parts, as these words mark them."""

    def __init__(self, document: Document, words: Words) -> None:
        self.text, self.folded, self.words = document.text, document.folded, words
        self.cues: dict[int, Any] = {}  # The cues of the sentences last read, by where each starts.
        self._breaks: dict[int, list[int]] = {}
        self._latest = 0, 0  # The sentence last asked for.

    @property
    def headings(self) -> list[Heading]:
        return self._outline[0]

    def section_at(self, offset: int) -> str | None:
        """The kind of section that this place stands in."""
        _, starts, openers = self._outline
        return openers[bisect_right(starts, offset) - 1].kind

    def heading_at(self, offset: int) -> tuple[int, int]:
        """The span of the heading that opens this place's section. It is empty before the first."""
        _, starts, openers = self._outline
        return openers[bisect_right(starts, offset) - 1][:2]

    def sentence_at(self, offset: int) -> tuple[int, int]:
        """The sentence, list item or line of a form around this place. Sentences tile the note."""
        if not self._latest[0] <= offset < self._latest[1]:
            block = offset // _SENTENCE_BLOCK
            breaks = self._breaks_in(block)
            at = bisect_right(breaks, offset)
            start = breaks[at - 1] if at else self._breaks_in(block - 1)[-1]
            self._latest = start, breaks[at] if at < len(breaks) else self._breaks_in(block + 1)[0]
        return self._latest

    def sentences(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Those that overlap a stretch."""
        while start < end:
            yield (sentence := self.sentence_at(start))
            start = sentence[1]

    def may_lead_in(self, start: int, end: int) -> bool:
        """Whether this sentence has a colon after which a list could start."""
        return _BEFORE_A_LIST.search(self.folded, start, end + _LONGEST_BULLET) is not None

    def lead_in(self, start: int) -> tuple[int, int] | None:
        """The sentence, such as "Call if:", that opens the list in which an item starts here."""
        window = max(0, start - _LONGEST_LIST)
        if not self.may_lead_in(window, start):
            return None
        above = (
            self.folded[window : self.sentence_at(start)[1]].replace("  - ", " \n- ").replace("  • ", " \n• ")
        )
        colon = max(above.rfind(":\n", 0, start - window), above.rfind(": \n", 0, start - window))
        if colon < 0:
            return None
        lines = above[colon + 1 :].strip().split("\n")
        if _LIST_ITEM.match(lines[0]):
            listed = all(_LIST_ITEM.match(line) or (line[:1] == " " and line.strip()) for line in lines)
        else:
            listed = all(
                0 < len(line.strip()) < _WRAPPED_LINE and not _LABELLED.match(line) for line in lines
            )
            listed = listed and not any(line.rstrip().endswith(".") for line in lines[:-1])
        if listed or (len(lines) == 1 and ":" not in lines[0]):
            return self.sentence_at(window + colon)[0], window + colon + 1
        return None

    def _breaks_in(self, block: int) -> list[int]:
        if block not in self._breaks:
            size = len(self.text)
            start, end = block * _SENTENCE_BLOCK, (block + 1) * _SENTENCE_BLOCK
            stretch = max(0, start - 2), end + 2
            possible = _POSSIBLE_STOP if self.text.find("  ", *stretch) < 0 else _POSSIBLE_BREAK
            candidates = possible.finditer(self.text, *stretch)
            breaks = [
                at for found in candidates if start <= (at := found.end()) < end and self._breaks_at(at)
            ]
            breaks = [0] * (block == 0) + breaks + [size] * (size < end)
            self._breaks[block] = breaks or [max(start, self.folded.find(" ", start, end))]
        return self._breaks[block]

    def _breaks_at(self, at: int) -> bool:
        folded, sign = self.folded, self.folded[at - 1]
        if sign in ";!":
            return not (sign == "!" and folded.endswith(("(!", "(!!"), 0, at))  # That flags a result.
        if sign == " ":  # Two spaces, perhaps in place of a line break.
            label = _FORM_LINE.match(folded, at)
            opens = self.text[at].isupper() or _OPENS_AN_ITEM.match(self.text, at)
            return bool(label and opens) and folded[at - 3] != ","
        following = _NEXT_WORD.match(self.text, at)[1]  # type: ignore[index]
        if sign == "?":
            return following[:1].isupper() and not self._is_answer(following)
        before = folded[max(0, at - _WRAPPED_LINE - 1) : at - 1]
        if sign == "\n":
            return self._line_ends(at, before, following)
        if before.endswith("..") and following[:1].isdigit():  # Dots that lead from a label to its value.
            return False
        if folded.startswith(")", at) and not self.text[at + 1 : at + 4].strip()[:1].isupper():
            return False
        word = before.rpartition(" ")[2].rpartition("\n")[2].lstrip("(")
        if word.replace(".", " . ") in self.words.folded("sentences.abbreviations"):
            return False
        if word.isdigit():
            return before[: -len(word)].rstrip(" ")[-1:] not in ("", "\n")
        # After a short word or "b.i.d", only a capital starts a sentence.
        return following[:1].isupper() or (len(word) > 3 and "." not in word) or not word.islower()

    def _is_answer(self, word: str) -> bool:
        return fold(word) in self.words.folded("negated.answers", "past.answers", "scope.yes")

    def _line_ends(self, at: int, before: str, following: str) -> bool:
        """Whether a line break was meant, or only wraps a sentence."""
        last = before.rstrip(" ")
        if last[-1:] in ("", "\n", ".") or self.folded[at : at + 20].lstrip(" ")[:1] in ("", "\n"):
            return True
        if last[-1] in ":?":
            line = self.folded[at : at + _WRAPPED_LINE].partition("\n")[0]
            return ":" in line or not self._is_answer(following)
        if _FORM_LINE.match(self.folded, at):
            return True
        if last[-1] == "," or last.rpartition(" ")[2] in self.words.folded("sentences.unfinished"):
            return False
        is_long = len(before) == _WRAPPED_LINE and "\n" not in before
        return not (following.islower() and (is_long or self._is_prose(last)))

    @staticmethod
    def _is_prose(before: str) -> bool:
        line = before.rpartition("\n")[2]
        return line.count(" ") >= 4 and not _FORM_LINE.match(line)

    @cached_property
    def _outline(self) -> tuple[list[Heading], list[int], list[Heading]]:
        """The headings, then where each section starts, and the heading that opens it."""
        headings: list[Heading] = []
        starts: list[int] = [0]
        openers = [Heading(0, 0, None)]
        parts = self.words.folded("headings.subheadings", "other_person.people")
        opened_in_capitals = False
        for start, end, key in sorted([*self._labels(), *self._bare_titles()]):
            kind = self.words.section_kinds.get(key)
            capitals = self.text[start:end].isupper()
            opens = kind is not None
            if not opens:
                before = self.folded[max(0, start - 8) : start]
                set_apart = not before.strip() or bool(_BLANK_LINE_AT_END.search(before))
                is_part = key in parts or key.rpartition(" ")[2] in self.words.folded("other_person.people")
                if set_apart:
                    is_heading = capitals or (not opened_in_capitals and key.count(" ") < _MOST_HEADING_WORDS)
                else:
                    like_known = key.rpartition(" ")[2] in self.words.section_kinds
                    is_heading = (capitals and len(key) > _LONGEST_ACRONYM) or (
                        like_known and not opened_in_capitals
                    )
                    is_heading = is_heading and before.endswith(("\n", "  ", ". "))
                    is_heading = is_heading and not is_part and openers[-1].kind not in _SECTIONS_WITH_PARTS
                if not is_heading:
                    continue
                opens = not is_part
            headings.append(Heading(start, end, kind))
            if opens:
                starts.append(start)
                openers.append(headings[-1])
                opened_in_capitals = capitals
        return headings, starts, openers

    def _labels(self) -> Iterator[tuple[int, int, str]]:
        """The words before each colon, where they start a line or a sentence, or are a known heading."""
        folded, colon = self.folded, -1
        while (colon := folded.find(":", (previous := colon) + 1)) >= 0:
            if folded[colon + 1 : colon + 2].isdigit() and folded[colon - 1 : colon].isdigit():
                continue
            window = max(previous + 1, colon - _LONGEST_HEADING)
            edge = _LABEL_EDGE.match(folded, window, colon)
            title = _LABEL_TITLE.match(folded, edge.end() if edge else window, colon)
            if title:
                start, end = title.span(1)
                key = phrase_key(title[1])
                starts_clause = bool(edge) or window in (0, previous + 1)
                if starts_clause and key in self.words.section_kinds:
                    yield start, end, key
                elif known := self._known_ending(start, end):
                    yield known
                elif starts_clause and self.text[start].isupper():
                    yield start, end, key

    def _known_ending(self, start: int, end: int) -> tuple[int, int, str] | None:
        """A known heading with no stop before it, as a note has whose line breaks were lost."""
        capitals = self.text[start:end].isupper()
        if capitals and self.folded[start - 1 : start] in ("", "\n"):
            return None
        for word in READER_WORD.finditer(self.folded, start, end):
            at = word.start()
            key = phrase_key(self.folded[at:end]) if self.text[at].isupper() else ""
            marked = " " in key or (self.text[at:end].isupper() and not capitals)
            if marked and key in self.words.section_kinds and self.folded[at - 1] == " ":
                return at, end, key
        return None

    def _bare_titles(self) -> Iterator[tuple[int, int, str]]:
        """Known headings that have a line to themselves, and no colon."""
        for line in _BARE_LINE.finditer(f"\n{self.folded}\n"):
            title = _LABEL_TITLE.match(self.folded, line.start(1) - 1, line.end(1) - 1)
            if title and len(title[1]) > 2 and not _LIST_ITEM.match(line[1].replace("**", "")):
                key = phrase_key(title[1])
                if key in self.words.section_kinds and self.text[title.start(1)].isupper():
                    yield *title.span(1), key
