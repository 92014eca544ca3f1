"""What can be told at a glance, without reading any number: where a certain kind of value cannot be.

Each answer may take in too much, and never too little. So each must allow for all that the reader does.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from clinrex.reader.kinds import AGE, YEARS_OLD
from clinrex.reader.leads import LONGEST_TAIL
from clinrex.reader.mentions import CLAUSES_BACK, LONGEST_LEAD, Reader, may_be_a_label
from clinrex.reader.roles import FIRST_OF_RATIO, SECOND_OF_RATIO
from clinrex.reader.vocabulary import Words
from clinrex.text.amounts import YEARS_AND_SEX
from clinrex.text.keywords import Offsets, keyword_search
from clinrex.text.lexicon import AGE_BOUNDS, AGE_ENDINGS
from clinrex.text.numbers import next_numeral, numeral_opening
from clinrex.text.phrases import any_phrase

TRAITS_WITH_SIGNS = frozenset([AGE, FIRST_OF_RATIO, SECOND_OF_RATIO])

_LONGEST_FRINGE = 60
"""How far a quantity reaches on either side of its number."""


def named_from(reader: Reader, start: int, end: int) -> Offsets:
    """A stretch that overlaps each sentence in which a number could be named by these words."""
    layout, folded = reader.layout, reader.layout.folded
    own = first, last = layout.sentence_at(start)
    if layout.may_lead_in(*own) or reader.tables.may_be_a_header(*own):
        return first, len(folded)
    furthest = min(end + LONGEST_LEAD + _LONGEST_FRINGE, last)
    has_numbers = next_numeral(folded, _before_a_tail(reader, start), furthest) is not None
    refers_back, reached = keyword_search(reader.words.get("names.anaphors", ())).has_any, last
    for _ in range(CLAUSES_BACK):
        if reached >= len(folded) or not (before := folded[first:reached].rstrip()):
            break
        first, further = layout.sentence_at(reached)
        goes_on = may_be_a_label(before) or (before[-1] == ";" and (has_numbers or reached > last))
        if not (goes_on or refers_back(folded[first:further])):
            break
        reached = further
    return own[0] if has_numbers else last, reached


def may_be_in_a_quantity(reader: Reader, start: int, end: int) -> bool:
    """Whether these words could be part of a quantity: its comparator, its unit or the like."""
    folded = reader.layout.folded
    comma = folded.find(", ", end, end + _LONGEST_FRINGE)
    return bool(
        next_numeral(folded, _before_a_tail(reader, start), comma if comma > 0 else end + _LONGEST_FRINGE)
    )


def _before_a_tail(reader: Reader, at: int) -> int:
    """The earliest that a number can stand whose unit or name starts here. No comma parts the two."""
    earliest = max(at - LONGEST_TAIL - _LONGEST_FRINGE, reader.layout.sentence_at(at)[0])
    return max(reader.layout.folded.rfind(", ", earliest, at), earliest)


def signs_of(reader: Reader, traits: tuple[str, ...], start: int, end: int) -> Iterator[Offsets]:
    """Stretches that overlap each sentence between these offsets whose numbers could have such a trait."""
    layout, reach = reader.layout, LONGEST_TAIL + _LONGEST_FRINGE
    first = max(start - reach, 0) - 1
    for sign in _signs_regex(traits, reader.words).finditer(" " + layout.folded[first + 1 : end + reach]):
        # The sign's number may open the next sentence.
        last = min(first + sign.end() + len(": "), len(layout.folded) - 1)
        yield layout.sentence_at(min(first + sign.start() + 1, last))[0], layout.sentence_at(last)[1]


@lru_cache(maxsize=16)
def _signs_regex(traits: tuple[str, ...], words: Words) -> re.Pattern[str]:
    joints = (re.escape(joint).replace("\\ ", r"\s*") for joint in sorted(words.folded("names.ratios")))
    ratio = rf"(?:{'|'.join(joints) or '(?!)'})\s*(?=[-+]|minus|menos|{numeral_opening()})"
    ages = [*AGE_ENDINGS, *YEARS_OLD, *AGE_BOUNDS, *sorted(words.folded("kinds.ages"))]
    age = rf"[^a-z](?:{any_phrase(ages)}|(?<=\d)(?: ?[mf]\b|{YEARS_AND_SEX}))"
    return re.compile("|".join(dict.fromkeys(age if trait == AGE else ratio for trait in traits)))
