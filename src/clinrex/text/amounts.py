"""One number in its text, with the comparator and sign before it and the unit after it."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple, Self

from clinrex.text.comparators import LOOK_BACK, comparator_before
from clinrex.text.lexicon import (
    AGE_ENDINGS,
    COUNTED_WORDS,
    DECADE_WORDS,
    DOUBTFUL_NUMBER_WORDS,
    GRADES,
    ORDINAL_ENDINGS,
    SUBCLASSES,
)
from clinrex.text.marks import Habits, Sizes, marks_thousands, space_marks_thousands
from clinrex.text.numbers import AND_A_HALF, Numeral, next_numeral, read_numeral
from clinrex.text.phrases import WORD_END, Regexes, any_phrase
from clinrex.text.tokens import LETTER, fold
from clinrex.text.unit_table import WORDLIKE_SPELLINGS
from clinrex.text.units import unit_of, unit_regex

YEARS_AND_SEX = r" ?y(?:rs?)? ?(?:[mf]|male|female|man|woman)\b(?![/.-]\w)"
AGE_AND_SEX = re.compile(
    r"(?:[1-8]\d|9[0-3]) ?[MF],? (?:with|w/|p/w|who|present|admitted|hx|h/o|s/p|PMH)"
    rf"|\d{{1,3}}+(?i:{YEARS_AND_SEX})"
)
"""As in `62F with chest pain`, where the letter is no unit, and `45 y F`, but not `1 yr F/U`."""

_DOUBTFUL_WORDS = frozenset(map(fold, DOUBTFUL_NUMBER_WORDS))
_SIGN_ENDINGS = ("-", "+", "- ", "+ ", "minus ", "menos ")
_HIGHEST_GRADE = 4
"""Up to `4+`, a plus with no unit is a grade."""
_FEET_OF_A_PERSON, _INCHES_IN_A_FOOT, _MOST_WHOLE_DIGITS = range(2, 8), 12, 4
_MOST_SECONDS = 60
"""Above this, a bare `80s` is no count of seconds."""


class Amount(NamedTuple):
    """Its offsets are those of the comparator's start, the number's start and end, the unit's end, and the
    end of a word such as `old`. A `decade` such as `130s` reaches so much higher than its number.
    """

    start: int
    first: int
    last: int
    unit_end: int
    end: int
    numeral: Numeral
    comparator: str | None
    unit: str | None
    decade: int = 0


@cache
def _around() -> Regexes:
    """Regexes for what stands by a number. Those in capitals are searched for in the text before it."""
    minus = "(?:minus|(?<!al )(?<!lo )menos) "
    sources = {
        "SIGN": rf"(?:(?<=[^\w\n).%/-])(?<!\n )(?<![\d%] )[-+]|(?<!\d )(?<!\w){minus})\Z",
        "LOOSE SIGN": rf"(?<![\w%])(?<![\d%] )(?:[-+] ?|{minus})\Z",
        "COUNTED": rf"(?:{LETTER}|\d[ /:-]|# ?|(?<!{LETTER}){any_phrase([*COUNTED_WORDS, *GRADES])} )\Z",
        "DECADE": rf"(?:(?<!{LETTER}){any_phrase(DECADE_WORDS)}[ -]|0'?s ?(?:[-/]|to|over) ?)\Z",
        "GRADE": rf"(?<!{LETTER}){any_phrase(GRADES)} \Z",
        "ACRONYM": r"[A-Z]{3}:? \Z",
        "groups": r"[1-9]\d{0,2}(?> \d{3})++(?:[.,]\d++)?(?![.,/:]?\d| \d)",
        "decade": rf"(?<=[1-9]0|00)'?s{WORD_END}(?P<paired> ?(?:[-/]|to|over) ?\d+0'?s)?",
        "raised decimals": r"'(\d\d?)(?![.,]?\d| ?[\"'])",
        "ordinal": any_phrase(ORDINAL_ENDINGS),
        "days": r"(?<=(?<![\d.,])\d\d)w(?:ks?)? ?([0-6]) ?d\b",  # As in 36w2d.
        "plus": r"\+(?! ?[-+/\d])",
        "unit": rf"(?:-(?={LETTER})| ?- (?=year)| {{0,3}}+)(?P<unit>{unit_regex().pattern})",
        "wordlike": rf" ?(?P<unit>{any_phrase(WORDLIKE_SPELLINGS)})",
        "phrase end": r"\.?(?: tall)?(?:[.,;)\]/\n\t]|  | ?\Z| [(\[])",
        "next number": r"(?:(?P<tight> ?[:=] ?|-)"
        r"|(?P<apart> \([a-z]+\):?|\.? rate(?: of| is|:)?| of| was| is))?(?P<space> )?\d",
        "dose form": r" (?:tab|cap|pill|compr)",
        "half": AND_A_HALF,
        "age": rf" ?{any_phrase(AGE_ENDINGS)}",
    }
    return Regexes(sources)


class Amounts:
    """Reads the amounts of one text. `folded` has the same length, and `sizes` are of a model's values.

    Reading `leniently` is for a span that a person or a model has said is one value.
    """

    def __init__(self, text: str, folded: str, sizes: Sizes = ()) -> None:
        self.text, self.folded, self.sizes = text, folded, sizes
        self._habits = Habits(folded)

    def for_sizes(self, sizes: Sizes) -> Self:
        """The same text, for a model whose training values had these sizes."""
        sized = type(self)(self.text, self.folded, sizes)
        sized._habits = self._habits
        return sized

    def of_span(self, start: int, end: int) -> Self:
        """A span alone, with single spaces, that keeps the habits of its note."""
        text = " ".join(self.text[start:end].split())
        alone = type(self)(text, fold(text), self.sizes)
        alone._habits = self._habits
        return alone

    def next(self, start: int, end: int, leniently: bool = False) -> Amount | None:
        """The first amount that lies between these offsets."""
        at = start
        while found := next_numeral(self.folded, at, end):
            if amount := self._amount(found, start, end, leniently):
                return amount
            at = found.end()
        return None

    def number(self, amount: Amount, unit: str | None) -> Decimal | None:
        """An amount's number, with any mark before three digits settled. `unit` may be a range's."""
        number, _, doubtful = amount.numeral
        if number is None or not doubtful:
            return number
        thousands = marks_thousands(doubtful, unit, self._habits[doubtful[-4]], self.sizes)
        return None if thousands is None else number if thousands else number / 1000

    def wordlike_unit(self, at: int, end: int) -> re.Match[str] | None:
        return _around()["wordlike"].match(self.folded, at, end)

    def _amount(self, found: re.Match[str], start: int, end: int, leniently: bool) -> Amount | None:
        folded, around = self.folded, _around()
        first, last = found.span()
        if folded[last + 1 : last + 2].isdigit() and folded[last] == " " and found["digits"]:
            last = self._end_of_groups(first, start, end, leniently) or last
        numeral, decade = read_numeral(folded[first:last]), 0
        is_bound, ordinal, days = False, None, None
        if folded[last : last + 1] not in " ,;)":  # Most numbers have nothing more of their own.
            if folded[last] == "'" and (decimals := self._raised_decimals(first, last, end)):
                numeral = Numeral(Decimal(f"{folded[first:last]}.{decimals[1]}"), "digits")
                last = decimals.end()
            if folded.startswith(("s", "'s"), last) and (decade := self._decade(numeral, first, last, end)):
                last = folded.index("s", last) + 1
            elif around["plus"].match(folded, last):
                is_bound, last = last < end, min(last + 1, end)
            ordinal, days = (
                around["ordinal"].match(folded, last, end),
                around["days"].match(folded, last, end),
            )
        unit, unit_end = (None, ordinal.end()) if ordinal else self._unit(first, last, end, leniently)
        if days and numeral.number:
            numeral, unit, unit_end = read_numeral(f"{folded[first:last]}+{days[1]}"), "wk", days.end()
        if unit and numeral.number and (half := around["half"].match(folded, unit_end, end)):
            numeral, unit_end = numeral._replace(number=numeral.number + Decimal("0.5")), half.end()
        if not unit and not self._stands_alone(found, leniently):
            return None
        if is_bound and not unit and numeral.number is not None and numeral.number <= _HIGHEST_GRADE:
            numeral = numeral._replace(number=None)
        if folded.endswith(_SIGN_ENDINGS, start, first) and found["roman"] is None:
            first, numeral = self._signed(numeral, first, start, leniently)
        begins, comparator = comparator_before(folded, first, start, leniently)
        age = around["age"].match(folded, unit_end, end)
        comparator = comparator or (">=" if is_bound else None)
        return Amount(
            begins, first, last, unit_end, age.end() if age else unit_end, numeral, comparator, unit, decade
        )

    def _stands_alone(self, found: re.Match[str], leniently: bool) -> bool:
        """Whether this is a number even with no unit. Alone, `once` is more likely English than eleven."""
        if leniently:
            return found[0] != "once"
        if found["roman"]:
            return self._is_roman_numeral(*found.span())
        return found[0] not in _DOUBTFUL_WORDS

    def _is_roman_numeral(self, first: int, last: int) -> bool:
        """In small letters it must follow a word such as `class`. `IIIb` may also follow an acronym."""
        back, written = max(first - LOOK_BACK, 0), self.text[first:last]
        if len(written) > 1 and _around()["GRADE"].search(self.folded, back, first):
            return True
        if self.folded[last - 1] in SUBCLASSES:
            return written[:-1].isupper() and bool(_around()["ACRONYM"].search(self.text, back, first))
        return written.isupper()

    def _end_of_groups(self, first: int, start: int, end: int, leniently: bool) -> int | None:
        """Where digits in groups end, such as `215 000`, if they are one number."""
        around = _around()
        if not (groups := around["groups"].match(self.folded, first, end)):
            return None
        # A typesetter's narrow space stands for nothing else.
        if leniently or " " not in self.text[first : groups.end()]:
            return groups.end()
        unit, unit_end = self._unit(first, groups.end(), end, leniently)
        if around["COUNTED"].search(self.folded, max(first - LOOK_BACK, 0), first):
            return groups.end() if " 0" in groups[0] else None
        if around["dose form"].match(self.folded, unit_end):
            unit = None
        return groups.end() if space_marks_thousands(groups[0], unit, self._habits[" "], self.sizes) else None

    def _raised_decimals(self, first: int, last: int, end: int) -> re.Match[str] | None:
        """Spanish also marks decimals as in `36'5`. What could be feet and inches needs another unit."""
        whole, found = self.folded[first:last], _around()["raised decimals"].match(self.folded, last, end)
        if not found or not whole.isdecimal() or len(whole) > _MOST_WHOLE_DIGITS:
            return None
        if unit := _around()["unit"].match(self.folded, found.end(), end):
            return None if unit["unit"].startswith(("inch", "pulg")) else found
        return None if int(whole) in _FEET_OF_A_PERSON and int(found[1]) < _INCHES_IN_A_FOOT else found

    def _decade(self, numeral: Numeral, first: int, last: int, end: int) -> int:
        """How far above its number `130s` reaches, or 0 if the `s` is for seconds."""
        found, number = _around()["decade"].match(self.folded, last, end), numeral.number
        if not found or not number or number % 10:
            return 0
        before = _around()["DECADE"].search(self.folded, max(first - LOOK_BACK, 0), first)
        if not (before or found["paired"] or found[0].startswith("'") or number > _MOST_SECONDS):
            return 0
        return 99 if number % 100 == 0 and number > 100 else 9

    def _unit(self, first: int, last: int, end: int, leniently: bool) -> tuple[str | None, int]:
        around, folded = _around(), self.folded
        if AGE_AND_SEX.match(self.text, first):
            return None, last
        found = around["unit"].match(folded, last, end)
        # In `138/92 / HR 80`, a slash between spaces parts two values.
        slash = folded.rfind(" / ", last, found.end()) if found else -1
        if found and slash >= 0 and self.text[slash + 3].isupper():
            is_a_name = around["next number"].match(folded, found.end())
            found = around["unit"].match(folded, last, slash) if is_a_name else found
        if found:
            unit = self.text[found.start("unit") : found.end()]
            if found.start("unit") == last or not self._is_a_name(unit, first, found.end()):
                return " ".join(unit.split()), found.end()
        elif found := self.wordlike_unit(last, end):
            closes_a_quote = (
                found["unit"] in "\"'" and folded.count(found["unit"], max(first - LOOK_BACK, 0), first) % 2
            )
            is_apart = found.start("unit") > last and not found["unit"].isalpha()
            ends = around["phrase end"].match(folded, found.end()) or (leniently and found.end() == end)
            if not (closes_a_quote or is_apart) and (ends or found["unit"] in ("#", '"', "''")):
                return self.text[found.start("unit") : found.end()], found.end()
        return None, last

    def _is_a_name(self, unit: str, first: int, end: int) -> bool:
        """Whether what looks like a unit names the next number, as in `Na 140 Cl 101` and `132/66 HR78`, or
        is the flag of a high result.
        """
        if unit == "H" or not unit.isalpha():
            return unit == "H"
        found = _around()["next number"].match(self.folded, end)
        if not found:
            return False
        if len(unit) > 2:
            is_a_label = unit.istitle() and self.folded[end] in ":="
            return is_a_label or getattr(unit_of(unit), "name", None) == "beats"
        if found["apart"]:
            return unit.isupper() and len(unit) == 2
        if unit[0].isupper() and (len(unit) == 2 or found["tight"] or not found["space"]):
            return True
        return self.folded[first - 1 : first] == "/"

    def _signed(self, numeral: Numeral, first: int, start: int, leniently: bool) -> tuple[int, Numeral]:
        sign = _around()["LOOSE SIGN" if leniently else "SIGN"].search(
            self.folded, max(first - 6, start), first
        )
        if not sign or numeral.number is None:
            return first, numeral
        return sign.start(), numeral if sign[0][0] == "+" else numeral._replace(number=-numeral.number)
