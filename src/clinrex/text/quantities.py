"""The grammar of quantities: a number, a bound, an estimate, a range or a sum of parts, with its unit."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from clinrex.text.amounts import Amount, Amounts
from clinrex.text.comparators import LOOK_BACK, TRAILING_SIGNS
from clinrex.text.lexicon import (
    AGE_ENDINGS,
    ALTERNATIVES,
    AMOUNT_OF_CHANGE_WORDS,
    CHANGE_WORDS,
    CONJUNCTIONS,
    MARGINS,
    RANGE_JOINERS,
    RANGE_OPENERS,
    SPREAD_WORDS,
)
from clinrex.text.phrases import WORD_END, Regexes, any_phrase, tokens_of
from clinrex.text.tokens import LETTER
from clinrex.text.unit_table import COMPOUNDS, IMPLIED_PARTS, MOST_BEFORE_A_PART
from clinrex.text.units import SIMPLE_UNITS, unit_of, unit_regex, units_differ

UNSETTLED_MARK = "nothing says whether its mark is for thousands or decimals"
_LAST_DAY = 31
_WIDEST_RANGE_OF_CHANGE = 3
"""Its high end, as a multiple of its low end."""
TOPS_OF_SCALES = (5, 6, 10, 30)
"""What scores are usually out of."""


class Quantity(NamedTuple):
    comparator: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    unit: str | None = None


NOT_A_QUANTITY = Quantity()


class Written(NamedTuple):
    """A quantity in its text. In `«over ‹4-6› kg| or more»` the offsets stand at the five marks.

    `form` is digits, words or roman. Where `quantity` has no number, `caveat` may say why. `unit` is there
    even so.
    """

    start: int
    first: int
    last: int
    unit_end: int
    end: int
    quantity: Quantity
    unit: str | None
    form: str
    caveat: str | None = None


def size_of(written: Written) -> float | None:
    """A number without its sign, or the low end of a range."""
    _, value, low, _, _ = written.quantity
    size = low if value is None else value
    return None if size is None else abs(size)


@cache
def _joints() -> Regexes:
    """Regexes for what joins amounts. Those in capitals are searched for in the text before the first."""
    bounds = any_phrase(map(" ".join, TRAILING_SIGNS))
    links = (
        rf"(?!{LETTER}) *+(?:(?P<margin>\(? ?{any_phrase(MARGINS)} ?\)?)"
        rf"|(?P<to>--|{any_phrase(RANGE_JOINERS)})"
        rf"|(?P<or>(?:, ?)?{any_phrase(ALTERNATIVES)})|(?P<slash>/)"
        rf"|(?P<and>(?:, ?)?{any_phrase([*CONJUNCTIONS, 'but', 'pero'])}|[,&]))?(?: l[oa]s| ?=)? *+"
    )
    article = "(?: l[oa]s| the ages of| ages| =)?"
    word = rf"(?: (?P<word>{LETTER}++))??"
    ends_the_bound = rf"(?! *+(?:\d|(?:than|que|de|a){WORD_END}(?! edad)))"
    sources = {
        "link": links,
        "OPENER": rf"(?<!{LETTER})(?P<opener>{any_phrase(RANGE_OPENERS)}){article} *\Z",
        "CHANGE": rf"(?<!{LETTER})(?P<spread>{any_phrase(SPREAD_WORDS)} +)?{any_phrase(CHANGE_WORDS)} *\Z",
        "AMOUNT OF CHANGE": rf"(?<!{LETTER}){any_phrase(AMOUNT_OF_CHANGE_WORDS)} *\Z",
        # "and over" bounds a number only where it ends the phrase, and no bound goes on to another number.
        "bound": rf"{word} ++(?!and \w+ {LETTER})(?P<sign>{bounds}){ends_the_bound}",
        "loose bound": rf"{word},? *+(?P<sign>{bounds})",
        "late unit": rf"(?: +(?P<unit>{unit_regex().pattern}))?(?: {any_phrase(AGE_ENDINGS)})?",
        "ratio": r"/(\d{1,3})",
        "goes on": r"[-:]\d|/\d+/|/\d+-\d+/",
    }
    return Regexes(sources)


class Quantities(Amounts):
    """Reads the quantities of one text."""

    def within(self, start: int, end: int, leniently: bool = False) -> Iterator[Written]:
        """Each quantity between these offsets.

        >>> text = "from 4 to 6 kg, then 7 lb 4 oz"
        >>> [each.quantity.value for each in Quantities(text, text).within(0, len(text))]
        [4.0, 6.0, 7.25]
        """
        one, link_at = self.next(start, end, leniently), _joints()["link"].match
        while one:
            link = link_at(self.folded, one.end, end)
            # A dash or a margin is not the next amount's sign.
            joins = link and (link["margin"] or link["to"] in ("-", "--", "~"))
            other = self.next(link.end() if link and joins else one.end, end, leniently)
            joined = (
                other and other.start - one.end < LOOK_BACK and self._joined(one, other, start, leniently)
            )
            written = self._with_trailing_bound(joined or self._single(one), end, leniently)
            yield written
            start = written.end
            is_next = not leniently and (not other or other.start >= start > one.first)
            one = other if is_next else self.next(start, end, leniently)

    def _single(self, one: Amount) -> Written:
        start, first, last, unit_end, end, numeral, comparator, unit, decade = one
        if (number := self.number(one, unit)) is None:
            return self._written(one, one, NOT_A_QUANTITY)
        if decade:
            return self._written(one, one, Quantity(comparator, None, float(number), float(number + decade)))
        read = Quantity(comparator, float(number), None, None, unit)
        return Written(start, first, last, unit_end, end, read, unit, numeral.form)

    def _written(self, one: Amount, other: Amount, read: Quantity, unit: str | None = None) -> Written:
        unit, caveat = unit or other.unit or one.unit, None
        if read != NOT_A_QUANTITY:
            read = Quantity(*read[:-1], unit)
        elif one.numeral.doubtful or other.numeral.doubtful:
            caveat = UNSETTLED_MARK
        return Written(
            one.start, one.first, other.last, other.unit_end, other.end, read, unit, one.numeral.form, caveat
        )

    def _joined(self, one: Amount, other: Amount, start: int, leniently: bool) -> Written | None:
        """Two amounts as one quantity, if they are one."""
        if one.numeral.number is None or other.numeral.number is None:
            return None
        if not one.unit and (mark := self.wordlike_unit(one.last, other.first)):
            one = one._replace(unit=mark["unit"], end=mark.end())
            return self._compound(one, other)
        link = _joints()["link"].fullmatch(self.folded, one.end, other.start)
        if link and link["margin"]:
            return self._with_margin(one, other)
        return self._compound(one, other) or (link and self._range(one, other, link, start, leniently))

    def _compound(self, one: Amount, other: Amount) -> Written | None:
        """A larger unit and a smaller, as in `7 lb 4 oz` and `5'10`."""
        between = self.folded[one.end : other.start]
        if other.comparator or between.strip(" .,") not in ("", "-", "and", "y"):
            return None
        if not (large := unit_of(one.unit) if one.unit else None):
            return None
        if not other.unit and (mark := self.wordlike_unit(other.last, len(self.folded))):
            other = other._replace(unit=mark["unit"], unit_end=mark.end(), end=mark.end())
        is_implied = not other.unit and len(between) < 2 and between != ","
        is_mistyped = one.unit == other.unit == "'"  # As in 5'7'.
        small_unit = IMPLIED_PARTS.get(large.name) if is_implied or is_mistyped else other.unit
        small = unit_of(small_unit) if small_unit else None
        if not small or not (name := COMPOUNDS.get((large.name, small.name))):
            return None
        whole, part = self.number(one, one.unit), self.number(other, other.unit)
        if whole is None or part is None or whole % 1 or not 0 <= float(part) * small.factor < large.factor:
            return None
        if whole > MOST_BEFORE_A_PART.get(large.name, whole):
            return None
        total = (float(whole) * large.factor + float(part) * small.factor) / SIMPLE_UNITS[name].factor
        spelt = one.unit if name == large.name else other.unit
        unit = spelt if spelt and spelt.isalpha() else name
        return self._written(one, other, Quantity(one.comparator, round(total, 6)), unit)

    def _with_margin(self, one: Amount, margin: Amount) -> Written | None:
        if margin.comparator or units_differ(one.unit, margin.unit) or margin.decade:
            return None
        middle, reach = (self.number(each, one.unit or margin.unit) for each in (one, margin))
        if middle is None or reach is None or reach < 0:
            return self._written(one, margin, NOT_A_QUANTITY)
        read = Quantity(one.comparator, float(middle), float(middle - reach), float(middle + reach))
        return self._written(one, margin, read)

    def _range(
        self, one: Amount, other: Amount, link: re.Match[str], start: int, leniently: bool
    ) -> Written | None:
        if units_differ(one.unit, other.unit) or other.comparator in (">", ">="):
            return None
        low, high = (self.number(each, one.unit or other.unit) for each in (one, other))
        least: Decimal = one.numeral.number if low is None else low  # type: ignore[assignment]
        most: Decimal = other.numeral.number if high is None else high  # type: ignore[assignment]
        if most <= least or self._is_part_of_more(one, other, link):
            return None
        back = max(one.start - LOOK_BACK, start)
        opener = _joints()["OPENER"].search(self.folded, back, one.start)
        bounded = one.comparator in (">", ">=") and other.comparator in ("<", "<=")
        # "2 or 3" leaves no gap, but "2 or 5" does.
        no_gap = most - least == 1 and not (one.comparator or other.comparator)
        if link["or"]:
            fits = no_gap and (
                leniently or not re.search(r"\d, ?\Z", self.folded[max(one.start - 3, 0) : one.start])
            )
        elif link["slash"]:
            fits = no_gap and one.numeral.form == "roman"  # With digits, 4/5 is a score.
        elif link["to"]:
            change = _joints()["CHANGE"].search(self.folded, back, one.start)
            are_two = not change["spread"] if change else self._is_change_and_level(one, other, back)
            fits = leniently or not are_two or not link["to"].isalpha()
        elif leniently:
            fits = bounded or bool(link["and"] and (opener or (no_gap and link["and"] != ",")))
        else:
            is_between = opener and opener["opener"] not in CHANGE_WORDS
            fits = bool(link["and"] and (is_between or (bounded and link["and"] != ",")))
        if not fits:
            return None
        comparator = None if one.comparator in (">", ">=") and (bounded or opener) else one.comparator
        one = one._replace(start=opener.start()) if opener else one
        if low is None or high is None:
            return self._written(one, other, NOT_A_QUANTITY)
        return self._written(one, other, Quantity(comparator, None, float(low), float(high + other.decade)))

    def _is_change_and_level(self, one: Amount, other: Amount, back: int) -> bool:
        """As in `rose by 0.4 to 1.7` and `fell 3 points to 7`, but not `rose by 5 to 10 kg`."""
        if not _joints()["AMOUNT OF CHANGE"].search(self.folded, back, one.start):
            return False
        if one.unit and not other.unit:
            return True
        change, level = one.numeral.number or 0, other.numeral.number or 0
        share_a_unit = other.unit and not one.unit and change % 1 == level % 1 == 0
        return level > _WIDEST_RANGE_OF_CHANGE * change and not share_a_unit

    def _is_part_of_more(self, one: Amount, other: Amount, link: re.Match[str]) -> bool:
        """Whether what looks like a range is in a date, a time, two ratios or a name, such as `SpO2-95%`."""
        folded = self.folded
        before = folded[max(one.first - 2, 0) : one.first]
        if one.start == one.first and (before[-1:].isalpha() or re.fullmatch(r"\d[-:]", before)):
            return True
        if any(re.fullmatch(r"0\d", folded[each.first : each.last]) for each in (one, other)):
            return True
        if _joints()["goes on"].match(folded, other.last):
            return True
        if not (ratio := _joints()["ratio"].match(folded, other.last)):
            return False
        high = other.numeral.number or 0
        is_a_score = high <= int(ratio[1]) and int(ratio[1]) in TOPS_OF_SCALES  # As in 3-4/5.
        return before.endswith("/") or (high <= _LAST_DAY and not is_a_score)

    def _with_trailing_bound(self, written: Written, end: int, leniently: bool) -> Written:
        """With an `or more` that follows, and any unit after that: `18 o más años`."""
        bound = _joints()["loose bound" if leniently else "bound"].match(self.folded, written.end, end)
        if not bound or written.quantity == NOT_A_QUANTITY:
            return written
        sign, read = TRAILING_SIGNS[tokens_of(bound["sign"])], written.quantity
        if read.comparator not in (None, "~", sign) or (bound["word"] and written.unit):
            return written
        if bound["word"] and leniently:
            read = read._replace(unit=self.text[bound.start("word") : bound.end("word")])
        written = written._replace(end=bound.end(), quantity=read._replace(comparator=sign))
        late = _joints()["late unit"].match(self.folded, bound.end(), end)
        if late and late["unit"] and not written.unit:
            unit = self.text[late.start("unit") : late.end("unit")]
            return written._replace(end=late.end(), unit=unit, quantity=written.quantity._replace(unit=unit))
        return written._replace(end=late.end()) if late and not late["unit"] else written
