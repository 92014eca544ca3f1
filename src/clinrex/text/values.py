"""Reads a span of a note as one quantity, and says whether two ways of writing a value mean the same.

A span may stop short of a comparator, a unit or the other end of a range. Read alone, it would give a
number that the note does not state, so it is read in its place.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from clinrex.text.document import Document
from clinrex.text.lexicon import AGE_WORDS, FREQUENCIES, GRADES, LINKS, MONTHS, NEGATIONS, RANGE_OPENERS
from clinrex.text.marks import Sizes, orders_of
from clinrex.text.numbers import FRACTION, numeral_regex, read_numeral
from clinrex.text.phrases import any_phrase
from clinrex.text.quantities import NOT_A_QUANTITY, Quantities, Quantity, Written
from clinrex.text.tokens import LETTER, TOKEN, fold
from clinrex.text.units import unit_regex, units_differ

DOUBTFUL_SIGN = "the dash before it may be a minus"
NOT_ONE_QUANTITY = "it is not one quantity"

_LONGEST_SPAN = 120
_NEAR = 40
_LONGEST_UNIT = 30
_MAY_BE_THOUSANDS = re.compile(r"\d[., ]\d{3}")


class SpanReading(NamedTuple):
    """A span's quantity, or why it has none."""

    quantity: Quantity
    caveat: str | None = None


def quantity(text: str, start: int = 0, end: int | None = None, sizes: Sizes = ()) -> Quantity:
    """Read `text[start:end]`. `sizes` are from `sizes_of`. What is not one quantity gets no number.

    >>> quantity("entre 18 y 65 años")
    Quantity(comparator=None, value=None, low=18.0, high=65.0, unit='años')
    >>> quantity("Weight > 184 lb [83.4 kg]", 9, 12)
    Quantity(comparator='>', value=184.0, low=None, high=None, unit='lb')
    """
    document = document_of(text)
    span = document.from_given(start, len(text) if end is None else end)
    return read_span(document.quantities.for_sizes(sizes), *span).quantity


document_of = lru_cache(maxsize=2)(Document)
"""Spans tend to be read a note at a time."""


def sizes_of(values: Iterable[str]) -> Sizes:
    """The least and greatest order of magnitude of a label's training values: they help settle `1.016`.

    >>> sizes_of(["5000 units", "25000"])
    (3, 4)
    """
    texts = list(values)
    return orders_of((number for text in texts for number in quantity(text)[1:4] if number), map(fold, texts))


def read_span(quantities: Quantities, start: int, end: int) -> SpanReading:
    """Read a span of a plain text, with whatever stands just outside it and belongs to it."""
    text, folded = quantities.text, quantities.folded
    if not 0 < end - start <= _LONGEST_SPAN:
        return SpanReading(NOT_A_QUANTITY, NOT_ONE_QUANTITY)
    if folded[start] == "-" and folded[start - 1 : start].isalnum():
        return SpanReading(NOT_A_QUANTITY, DOUBTFUL_SIGN)
    near = quantities.within(max(start - _NEAR, 0), min(end + _NEAR, len(text)))
    touched = [each for each in near if each.first < end and start < each.last]
    if len(touched) == 1:
        (one,) = touched
        if start > one.first and text[one.first] in "-–":
            return SpanReading(NOT_A_QUANTITY, DOUBTFUL_SIGN)
        if end - start < one.last - one.first and re.fullmatch(FRACTION, folded[one.first : one.last]):
            touched = []  # The 3 of a score of 3/4.
        elif _lies_within(one, start, end):
            return _reading(one)
    widened = min([start, *(each.start for each in touched)]), max([end, *(each.end for each in touched)])
    return _read_whole(quantities, *widened)


def reading_of(written: Written, start: int, end: int, folded: str) -> SpanReading | None:
    """A short cut to `read_span`, for a span that holds all of a plain number that has been read already."""
    is_plain = not _MAY_BE_THOUSANDS.search(folded, max(written.first - 4, 0), written.last + 4)
    holds_it = start <= written.first and written.last <= end and _lies_within(written, start, end)
    return _reading(written) if is_plain and holds_it else None


def _lies_within(written: Written, start: int, end: int) -> bool:
    return written.start <= start and end <= (written.end if written.unit else written.unit_end)


def _reading(written: Written) -> SpanReading:
    has_number = written.quantity != NOT_A_QUANTITY
    return SpanReading(written.quantity, None if has_number else written.caveat or NOT_ONE_QUANTITY)


@cache
def _leftovers() -> dict[str, re.Pattern[str]]:
    """Regexes for the words that a span may have around its quantity."""
    fillers = rf"(?> *(?:{any_phrase([*GRADES, *LINKS, *AGE_WORDS, 'a'])}|[=:(\[.]))*+ *"
    name = rf"(?>(?!{any_phrase([*NEGATIONS, *RANGE_OPENERS, *MONTHS])}){LETTER}++ *)++"
    sources = {
        "fillers": fillers,
        "name": rf"{name}(?P<colon>[:=])?{fillers}",
        "schedule": rf",? *(?:(?:{numeral_regex().pattern}) ?)?{any_phrase(FREQUENCIES)}.*",
        "words": rf"(?>(?!{any_phrase(MONTHS)})(?:{LETTER}++|[-/.,;:'\"×*()\[\]\s](?!\d)))*+",
    }
    return {name: re.compile(source, re.DOTALL) for name, source in sources.items()}


def _read_whole(quantities: Quantities, start: int, end: int) -> SpanReading:
    """The one quantity of a span, if the rest does not change it. Unknown words serve as its unit."""
    alone = quantities.of_span(start, end)
    text = alone.text
    found = list(alone.within(0, len(text), leniently=True))
    if not found or not _only_names_it(alone, found[0]):
        return SpanReading(NOT_A_QUANTITY, NOT_ONE_QUANTITY)
    written, *others = found
    if written.unit and _leftovers()["schedule"].fullmatch(alone.folded, written.end):
        return _reading(written)
    # After a unit, `IV` is a route. Without one, `x` is "times".
    others = [
        each for each in others if each.form != "roman" or not (written.unit or text[each.first] in "xX")
    ]
    rest = alone.folded[written.end :]
    if others or not _leftovers()["words"].fullmatch(rest) or re.match(r" *(?:or|and) ", rest):
        return SpanReading(NOT_A_QUANTITY, NOT_ONE_QUANTITY)
    words = text[written.end :].lstrip(" (").partition("(")[0].strip(" .,;:-)[]")
    if words and words != "inclusive" and not written.unit and written.quantity != NOT_A_QUANTITY:
        return SpanReading(written.quantity._replace(unit=words))
    return _reading(written)


def _only_names_it(alone: Quantities, written: Written) -> bool:
    """Whether what leads to a quantity is harmless, as in `BMI > 30` or `NYHA II`. Other words might be
    comparators of a language that is not known.
    """
    if _leftovers()["fillers"].fullmatch(alone.folded, 0, written.start):
        return True
    name = _leftovers()["name"].fullmatch(alone.folded, 0, written.start)
    is_acronym = re.match("[A-Z]{2,6} ", alone.text)
    return bool(name and (name["colon"] or written.start < written.first or is_acronym))


class Meaning(NamedTuple):
    """`amount` is a quantity's comparator and numbers or, for anything else, its tokens."""

    amount: tuple[object, ...]
    unit: str | None

    @classmethod
    def of(cls, read: Quantity) -> "Meaning":
        """Reviewers type "about 4" as 4, so those are the same."""
        return cls((None if read.comparator == "~" else read.comparator, *read[1:4]), read.unit)

    def matches(self, other: "Meaning") -> bool:
        """A unit that is left out matches any."""
        return self.amount == other.amount and not units_differ(self.unit, other.unit)


def meaning(text: str, start: int = 0, end: int | None = None, sizes: Sizes = ()) -> Meaning:
    """What a span means, read with its surroundings.

    >>> meaning(">4").matches(meaning("greater than four"))
    True
    >>> meaning("120/80").matches(meaning("120 / 80 mmHg"))
    True
    """
    if (read := quantity(text, start, end, sizes)) != NOT_A_QUANTITY:
        return Meaning.of(read)
    document = document_of(text)
    first, last = document.from_given(start, len(text) if end is None else end)
    written = " ".join(document.folded[first:last].split())
    for at in range(max(len(written) - _LONGEST_UNIT, 1), len(written)):
        if written[at - 1].isdecimal() and unit_regex().fullmatch(unit := written[at:].lstrip()):
            return Meaning(plain_tokens(TOKEN.findall(written[:at])), unit)
    return Meaning(plain_tokens(TOKEN.findall(written)), None)


def plain_tokens(tokens: Iterable[str]) -> tuple[object, ...]:
    """Tokens with their numbers read, so that 03/04/1988 is 3/4/1988."""
    numbers = ((token, read_numeral(token).number if token[0].isdecimal() else None) for token in tokens)
    return tuple(token if number is None else number for token, number in numbers)
