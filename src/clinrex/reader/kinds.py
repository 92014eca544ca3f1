"""Says what kind of number each is: a measurement, or a date, a code, a change or the like."""

import re
from functools import lru_cache

from clinrex.reader.leads import BOX, Lead
from clinrex.reader.vocabulary import READER_WORD, Words
from clinrex.text.amounts import AGE_AND_SEX
from clinrex.text.document import Document
from clinrex.text.lexicon import AGE_BOUNDS, AGE_ENDINGS, GRADES, MONTHS, SPREAD_WORDS
from clinrex.text.phrases import Regexes, any_phrase
from clinrex.text.quantities import NOT_A_QUANTITY, Written
from clinrex.text.tokens import LETTER
from clinrex.text.units import unit_of

MEASUREMENT = "a measurement"
DATE, CLOCK_TIME, DURATION, AGE = "a date", "a clock time", "a duration", "an age"
LIST_NUMBER, CODE, FREQUENCY, SUMMAND = "a list number", "a code", "a frequency", "a part of a sum"
REFERENCE_RANGE, CHANGE, GRADE, SUM = "a reference range", "a change", "a grade", "a sum"
SCAN = "the name of a scan"
OTHER_KINDS = (
    DATE,
    CLOCK_TIME,
    DURATION,
    AGE,
    LIST_NUMBER,
    CODE,
    FREQUENCY,
    SUMMAND,
    REFERENCE_RANGE,
    CHANGE,
    GRADE,
    SUM,
    SCAN,
)

YEARS_OLD = ("yo", "yom", "yof", "y/o", "y.o")
_CLOSE_BY = 24
_SAME_CLAUSE = 60
_LONGEST_MEASUREMENT = 7
"""In digits with no mark. Longer numbers are identifiers."""
_ALSO_ABBREVIATIONS = ("I", "IV", "V", "X")
_FLATTENED_POWERS = ("109", "1012")
"""What is left of a power of ten that has lost its superscript."""
_GOES_ON_AS_PROSE = re.compile(r"'| [a-z]{3}| ?\d")
_AROUND_A_RESULT = frozenset([*"()[|*!hl", "hh", "ll", "low", "high"])
"""The flags and column marks that may stand between a result and its reference range."""

_LONGEST_BRACKET = 120


@lru_cache(maxsize=8)
def _signs_of_kinds(words: Words) -> Regexes:
    """Regexes on folded text. Those in capitals are searched for in the text before a number."""
    listed = words.regex
    day, month, year = r"(?:[0-2]?\d|3[01])", r"(?:0?\d|1[0-2])", r"(?:19|20)\d\d"
    month_name, start = rf"(?:{any_phrase(MONTHS)}\.?)", rf"(?<!{LETTER})"
    day_of_month = rf"{day}(?:st|nd|rd|th)?"
    dates = (
        rf"(?:{month}(?P<mark>[-/.]){day}(?P=mark)|{day}(?P<other>[-/.]){month}(?P=other))(?:{year}|\d\d)"
        rf"|{year}[-/.]{month}[-/.]{day}|{month}[-/]{year}"
        rf"|{day_of_month}(?: of | de |[ /-])?{month_name}(?:(?: del? |,? |[/-]){year}|[/-]\d\d)?"
    )
    clock = rf"(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?|{month}(?:[.:][0-5]\d)? ?{listed('kinds.times')}"
    flag = r"\*| ?\([a-z!]{1,2}\)| (?:hh?|ll?|high|low|abnormal|critical)\b"
    heads_a_value = r"(?P<labels>\)? ?[:=-]| (?:was |is )?\d[\d.]*+(?!/))"
    changed = rf"{listed('changes.directions')}|{any_phrase(SPREAD_WORDS)}|improved|worsened|reduced|went"
    sources = {
        "fixed": rf"(?=\d)(?<![\d.,/:])(?:(?P<date>{dates})|(?P<time>{clock}))(?![.,/]?\d)",
        "MONTH": rf"{start}(?:(?!may ){month_name} ?(?:{day_of_month},? |of |del? )?|may (?:\d\d?, )?)\Z",
        "DATE": rf"{start}{listed('kinds.dates')}:? ?\(?\Z",
        "CHANGED": rf"{start}(?:{changed}) from \Z",
        "short date": rf"(?:{month}/{day}|{day}/{month}|{month}/\d\d)(?![.,/]?\d){heads_a_value}?",
        "year": rf"(?:(?P<recent>199\d|20(?!00)[0-3]\d)|{year})(?![.,]?\d)",
        "LATEST": rf"{start}{listed('kinds.latest')}(?: [^\s,:]+){{1,4}}?(?<! of)(?<! de)(?<! to):? \Z",
        "LINK": rf"(?:[:=<>]|{start}(?:of|de|to|at|{listed('names.links')})) ?\Z",
        "heads a result": rf" ?[:=] ?[<>]?\d| {listed('names.singular')}",
        "AT": rf"(?:{start}(?:at|a las)|@) ?\Z",
        "military time": r"(?:[01]\d|2[0-3])[0-5]\d(?= ?h(?:rs?|ours|oras)?\b| ?[:=,-]? (?:was |is |of )?\d)",
        "NUMBERED": rf"(?:{start}{listed('kinds.numbered')} ?#? ?|#|@ ?)\Z",
        "DE-IDENTIFIED": r"\[\*\*[^\]]*\Z",
        "AGE": rf"{start}{listed('kinds.ages')}:? ?\Z",
        "of an age": any_phrase([*AGE_ENDINGS, *AGE_BOUNDS]),
        "COUNTING": rf"{start}{listed('kinds.counting')} \Z",
        "plural": rf" {LETTER}{{3,}}s\b",
        "GRADE": rf"(?:{start}{any_phrase([*GRADES, 'of', 'de', 'is', 'was'])}|[:=<>≤≥]) ?\Z",
        "SUM": r"(?:\d ?\+ ?|\b\d plus )\Z",
        "sum": r" ?\+ ?\d|(?<=\b\d) plus \d\b",
        "plus grade": r"(?:[0-4](?: ?(?:-|to|a) ?[1-4])?\+(?! ?[-\d]|/-)|(?<=\+/)[2-4](?![.,]?\d))",
        "list number": r"\d\d?(?:\.(?= +[^\d ])|\)|\.-)",
        "item": r"\d\d?\) +[^\W\d]",
        "times": rf" ?(?:{listed('kinds.repeats')}(?! (?:the|el|la|upper|uln|normal)\b)"
        r"|x(?: ?/|(?= (?:a |per |daily|day|week))))",
        "goes on as a code": rf"(?![xy]){LETTER}(?!{LETTER})|\.\.\)",
        "scan": rf"(?:(?:/| and | y )t\d)?\*?[ -]{listed('kinds.scans')}",
        "goes on as a word": rf"-{LETTER}{{3}}",
        "TIMES": r"(?:\d|[a-z]s) ?[x×] ?\Z",
        "has its own value": r"\)?(?: total)?(?: score| level)?(?: ?[:=]| (?:of|de|was|is))? ?[<>]? ?\d"
        r"(?!\d\d?\.\d ?[cf]\b)",  # Not a temperature, which needs no name.
        "REFERENCE": rf"{start}(?:(?P<strong>{listed('kinds.references')})|{listed('kinds.weak_references')})"
        r"(?: ?(?:[:=.,()\]]|is|of|de|up to|hasta|from|for \w+))* ?\Z",
        "then a result": r"(?:\)/\([\d -]{1,9})?[^()\[\]\d]{0,12}[)\]]:? *[<>]?\d",
        "then only results": rf"(?> ++(?!{year}\b)[<>]?\d[\d.,]*+(?P<flag>{flag})?){{1,12}}+ *+(?:\n|\Z)",
        "change": rf"[ -]{listed('changes.after')}(?! *\d)",
    }
    return Regexes(sources)


class Kinds:
    """Tells the kinds of one document's numbers."""

    def __init__(self, document: Document, words: Words) -> None:
        self._text, self._folded, self._words = document.text, document.folded, words
        self._signs = _signs_of_kinds(words)

    def by_form(self, numbers: list[Written], start: int, end: int) -> list[str]:
        """The kinds of a sentence's numbers, as far as their own form and their next neighbours tell."""
        fixed = list(self._signs["fixed"].finditer(self._folded, numbers[0].first, end))[::-1]
        kinds: list[str] = []
        reached, kind = 0, MEASUREMENT
        for number in numbers:
            while fixed and fixed[-1].end() <= number.first:
                fixed.pop()
            if fixed and fixed[-1].start() < number.last:
                kind, reached = DATE if fixed[-1]["date"] else CLOCK_TIME, fixed[-1].end()
            elif number.first >= reached:
                reached = self._end_of_date(number)
                kind = DATE if reached else self._by_neighbours(number, start)
            kinds.append(kind)
        return kinds

    def by_lead(self, number: Written, lead: Lead, previous: Written | None) -> str:
        """What a measurement turns out to be, given its name and the measurement before it."""
        if not number.unit and self._after("plus grade", number.first):
            return GRADE
        if BOX not in lead.between and self._is_reference(number, lead, previous):
            return REFERENCE_RANGE
        return CHANGE if self._is_change(number, lead) else MEASUREMENT

    def _before(self, sign: str, at: int, reach: int = _CLOSE_BY) -> re.Match[str] | None:
        return self._signs[sign].search(self._folded, max(at - reach, 0), at)

    def _after(self, sign: str, at: int) -> re.Match[str] | None:
        return self._signs[sign].match(self._folded, at)

    def _end_of_date(self, number: Written) -> int:
        """Where a date ends that only its neighbours show to be one, as in `on 3/14` or `in 2019`. Else 0."""
        folded, first, last = self._folded, number.first, number.last
        if number.form != "digits" or number.unit:
            return 0
        year = self._after("year", first)
        if (year or last - first <= 2) and self._before("MONTH", first):
            return last
        short = self._after("short date", first)
        if short and (short["labels"] or self._before("DATE", first)) and not self._before("CHANGED", first):
            return short.end() - len(short["labels"] or "")
        is_alone = folded[first - 1 : first] + folded[last : last + 1] == "()"
        return last if year and (is_alone or self._before("DATE", first) or self._dates_a_test(year)) else 0

    def _dates_a_test(self, year: re.Match[str]) -> bool:
        """As in `last ferritin 2017` and `ferritin 2019 was 45`, but not `a ferritin of 2019 was noted`."""
        if not year["recent"]:
            return False
        first, last = year.span()
        if self._after("heads a result", last) and not self._before("LINK", first):
            return True
        return bool(self._before("LATEST", first, _SAME_CLAUSE))

    def _by_neighbours(self, number: Written, sentence_start: int) -> str:
        folded, first, last = self._folded, number.first, number.last
        if self._after("military time", first) and (folded[first] == "0" or self._before("AT", first)):
            return CLOCK_TIME
        if number.unit and (unit := unit_of(number.unit)) and unit.dimension == "time":
            ending = number.end > last and self._signs["of an age"].search(folded, last, number.end)
            is_age = ending or number.unit.lower() in YEARS_OLD
            return AGE if is_age or self._before("AGE", number.start) else DURATION
        if AGE_AND_SEX.match(self._text, first):
            return AGE
        if self._is_code(number):
            return SCAN if self._after("scan", last) else CODE
        if number.unit:
            return MEASUREMENT
        if self._after("list number", first) and not folded[sentence_start:first].strip(" \n("):
            return LIST_NUMBER
        if self._after("item", first) and _opens_an_item(folded[max(first - _LONGEST_BRACKET, 0) : first]):
            return LIST_NUMBER
        if self._after("times", last) or (self._after("plural", last) and self._before("COUNTING", first)):
            return FREQUENCY
        if self._after("sum", last) or self._before("SUM", first):
            return SUMMAND
        return AGE if self._before("AGE", number.start) else MEASUREMENT

    def _is_code(self, number: Written) -> bool:
        folded, first, last = self._folded, number.first, number.last
        digits = folded[first:last]
        if number.form != "digits":
            return self._is_abbreviation(number) or folded.startswith("one of ", first)
        if self._before("DE-IDENTIFIED", first) or (
            digits in _FLATTENED_POWERS and self._before("TIMES", first)
        ):
            return True
        if not digits.isdecimal():
            return number.quantity == NOT_A_QUANTITY and not number.caveat and digits[-1] != "+"
        if folded[first - 1 : first].isalpha() or self._follows_a_hyphen(first):
            return self._is_in_a_word(number)
        if number.unit:
            return False
        if number.unit_end > last:  # An ordinal, which measures only as a percentile.
            return "centil" not in folded[last : last + _CLOSE_BY]
        if len(digits) > _LONGEST_MEASUREMENT or number.quantity == NOT_A_QUANTITY:
            return True
        return bool(self._after("goes on as a code", last) or self._before("NUMBERED", first))

    def _follows_a_hyphen(self, at: int) -> bool:
        return at > 1 and self._folded[at - 1] == "-" and self._folded[at - 2].isalpha()

    def _is_in_a_word(self, number: Written) -> bool:
        """Digits after letters are in a word, as in A1c, SpO2 and `PHQ-9: 12`, or its value, as in HR78."""
        if number.unit and len(number.unit) > 1:
            return False
        if self._after("goes on as a word", number.last):
            return True
        is_short = number.last - number.first == 1 or self._folded[number.last : number.last + 1].isalpha()
        if is_short and not self._follows_a_hyphen(number.first):
            return True
        return not number.unit and bool(self._after("has its own value", number.last))

    def _is_abbreviation(self, number: Written) -> bool:
        """`IV` is a route and `I` a person, unless they follow a word like `class`, or an acronym."""
        first, last = number.first, number.last
        if self._text[first:last] not in _ALSO_ABBREVIATIONS or self._before("GRADE", first):
            return False
        follows_an_acronym = self._text[max(first - 3, 0) : first - 1].isupper()
        return not follows_an_acronym or bool(_GOES_ON_AS_PROSE.match(self._text, last))

    def _is_reference(self, number: Written, lead: Lead, previous: Written | None) -> bool:
        folded, (comparator, _, low, *_) = self._folded, number.quantity
        cue = self._before("REFERENCE", number.start)
        if cue and cue["strong"]:
            return True
        if low is None and comparator in (None, "~"):
            return False
        before = folded[max(number.start - _CLOSE_BY, 0) : cue.start() if cue else number.start]
        in_brackets = before.rstrip(" ").endswith(("(", "["))
        result = previous if previous and lead.bare and previous.quantity.low is None else None
        if cue:
            return in_brackets or result is not None
        if result and result.quantity.comparator is None:
            return _AROUND_A_RESULT.issuperset(READER_WORD.findall(folded[result.end : number.start]))
        if in_brackets:
            return bool(self._after("then a result", number.end))
        # A report's line, as in "Sodium 135 - 145 mmol/L 138".
        results = self._after("then only results", number.end)
        return bool(
            results and (results["flag"] or number.unit or " - " in folded[number.first : number.last])
        )

    def _is_change(self, number: Written, lead: Lead) -> bool:
        words = self._words
        if self._after("change", number.end) and (number.unit or not lead.core):
            return True
        said = READER_WORD.findall(lead.name.phrase) or lead.between
        hedges = words.folded("names.hedges")
        nearest = next((word for word in lead.between[::-1] if word.isalpha() and word not in hedges), None)
        if not words.folded("changes.levels").isdisjoint((nearest, *lead.between[-1:])):
            return False
        if not words.folded("changes.words").isdisjoint(said):
            return True
        directions = words.folded("changes.directions")
        if nearest == "by":
            clause = self._folded[max(number.start - _SAME_CLAUSE, 0) : number.start]
            return not directions.isdisjoint(READER_WORD.findall(clause) if lead.core else said)
        if nearest == "of":  # "A drop in weight of 5" is one, and "a decreased weight of 50" is none.
            return any(not word.endswith(("ed", "ing")) for word in directions.intersection(said))
        is_apart = lead.between[-1:] == ("(",)  # "It rose (132 mg/L)".
        return nearest in directions and not is_apart and bool(number.unit or nearest in ("up", "down"))


def _opens_an_item(before: str) -> bool:
    """As in `gout, 2) asthma`, where no bracket is open."""
    return before.rstrip().endswith((",", ":", ";", " and", " y")) and before.rfind("(") <= before.rfind(")")
