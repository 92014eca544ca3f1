"""One number, however it is written: digits with either mark, fractions, words or Roman numerals.

`1,250` may be a thousand times `1.250` or the same. `marks.py` weighs which.
"""

import re
import unicodedata
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from clinrex.text.lexicon import DECIMAL_WORDS, HUNDREDS, MULTIPLES, NUMBER_WORDS, ROMAN_NUMERALS
from clinrex.text.phrases import WORD_END, any_phrase
from clinrex.text.tokens import LETTER, NUMBER, fold

_WORD_VALUES = {
    **{fold(word): value for word, value in NUMBER_WORDS.items()},
    **{stem + end: 100 * at for at, stem in enumerate(HUNDREDS, 1) for end in ("o", "os", "as")},
    "veintiun": 21,
}
_MULTIPLE_VALUES = {fold(word): value for word, value in MULTIPLES.items()} | {"k": 1000}
_DIGIT_GROUPS = re.compile(r"([1-9]\d{0,2}([., '])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_HALVES = ("half", "medio", "media", "mezzo", "mezza")
_PLAIN_DIGITS = re.compile(r"(?:0|[1-9][0-9]{0,8})(?:[.,][0-9]{1,2})?")
_MOST_DIGITS = 15

TWO_READINGS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
"""A number whose one mark stands before three digits."""

FRACTION = r"(?:[¼-¾⅓-⅞]|(?<!\d[/.,])(?:1[/⁄][2348]|2[/⁄]3|3[/⁄][48]|[57][/⁄]8)(?![.,/-]?\d))"
"""Only the fractions of everyday speech: `5/10` is a score, and `120/80` two numbers."""

_DAYS = r"(?: ?\+ ?|(?: and | y |[ -])(?=./7))(?P<days>[0-6])(?:/7(?:ths?)?)?"
_BARE_SEVENTHS = r"(?<=(?<![\d/.,-])\d\d[-+]\d/7)(?![.,/-]?\d)"
_DAYS_OF_A_WEEK = rf"(?<=\d){_DAYS}(?:(?=[ -]?(?:weeks?|wks?|sem(?:anas?)?)\b)|{_BARE_SEVENTHS})"
"""As in `39+2 weeks`, `40 and 6/7 weeks` and `35-1/7`."""

AND_A_HALF = rf"(?:[ -]and[ -](?:a|one)[ -]half| y medi[oa]| e mezz[oa]){WORD_END}"


class Numeral(NamedTuple):
    """`number` is None for digits that are no number, such as `0630` or `4,5,6`.

    Where the digits have two readings, `number` takes the mark for thousands, and `doubtful` has the digits.
    """

    number: Decimal | None
    form: str
    doubtful: str | None = None


def _words_from(least: int, most: int) -> str:
    return any_phrase(word for word, value in _WORD_VALUES.items() if least <= value <= most)


@cache
def several_words() -> str:
    """A regex for a number in words. It also matches one of a single word."""
    ones, digit = _words_from(1, 9), _words_from(0, 9)
    tens = any_phrase(word for word, value in _WORD_VALUES.items() if value in range(20, 100, 10))
    small = rf"(?:{tens}(?:[ -]| [ye] ){ones}|{_words_from(0, 99)})"
    hundreds = rf"(?:(?:{ones}|a)[ -](?=hundred))?{_words_from(100, 900)}(?: (?:and )?{small})?"
    below_1000 = rf"(?:{hundreds}|{small})"
    decimals = rf" {any_phrase(DECIMAL_WORDS)}(?:(?> {digit})++| {small})"
    return rf"{below_1000}(?: (?:thousand|mil) (?:and )?{below_1000})?(?:{decimals})?"


@cache
def numeral_regex() -> re.Pattern[str]:
    """Finds a number in folded text, without its sign. Spaces within digits are left to `quantities.py`."""
    half = rf"(?:(?:one|a)[ -])?half(?: an?{WORD_END})?|{'|'.join(_HALVES)}"
    digits = rf"[1-9]\d{{0,2}}(?:'\d{{3}})+(?!\d)(?:[.,]\d++)?|{NUMBER}|(?<![^ \n(<>≤≥=~:/-])\.\d++(?![.,]\d)"
    return re.compile(
        rf"(?:(?=[\d.¼-¾⅓-⅞])(?:(?P<fraction>{FRACTION})|(?P<digits>{digits})(?P<exponent>e[-+]?\d\d?(?!\w))?)"
        rf"|(?<!{LETTER})(?:(?P<half>{half}){WORD_END}|(?P<words>{several_words()})"
        rf"|(?P<roman>{any_phrase(ROMAN_NUMERALS)})))"
        rf"(?:(?<![.,]\d)(?<![.,]\d\d)(?(roman)(?!))(?:(?: and |[ -])?(?P<part>{FRACTION})|{_DAYS_OF_A_WEEK})"
        rf"|(?P<and_a_half>{AND_A_HALF}))?"
        rf"(?P<multiple> ?{any_phrase(MULTIPLES)}|(?<=\d)k(?![\w/+]))?"
    )


@cache
def numeral_opening() -> str:
    """A short regex that matches wherever `numeral_regex` could."""
    return rf"[\d¼-¾⅓-⅞]|\.\d|a[ -]h|{any_phrase([*_WORD_VALUES, *ROMAN_NUMERALS, *_HALVES])}"


@cache
def _before_a_numeral() -> re.Pattern[str]:
    """Passes over words and signs that cannot open a number, far faster than `numeral_regex` could."""
    return re.compile(rf"(?>[ ,]*+(?!{numeral_opening()})[a-z]++|[^\w.]++|\.(?!\d))*+")


def next_numeral(folded: str, start: int, end: int) -> re.Match[str] | None:
    """The first match of `numeral_regex` between these offsets."""
    skip, match = _before_a_numeral().match, numeral_regex().match
    end = min(end, len(folded))
    while (start := skip(folded, start, end).end()) < end:  # type: ignore[union-attr]
        if found := match(folded, start, end):
            return found
        start += 1
    return None


@lru_cache(maxsize=1 << 14)
def read_numeral(written: str) -> Numeral:
    """The number that `numeral_regex` found, or digits in groups.

    >>> read_numeral("treinta y cinco").number, read_numeral("two point four").number
    (Decimal('35'), Decimal('2.4'))
    """
    if _PLAIN_DIGITS.fullmatch(written):
        return Numeral(Decimal(written.replace(",", ".")), "digits")
    if found := re.fullmatch(rf"(\d{{1,3}}){_DAYS}", written):
        return Numeral(Decimal(found[1]) + round(Decimal(found["days"]) / 7, 6), "digits")
    found = numeral_regex().fullmatch(written)
    if not found:
        return Numeral(_from_digits(written), "digits")
    digits = found["digits"]
    if digits:
        number = _from_digits(digits)
        if number is None:
            return Numeral(None, "digits")
    else:
        number = Decimal(ROMAN_NUMERALS.get(found["roman"]) or _from_words(found["words"] or ""))
    if fraction := found["fraction"] or found["part"]:
        above, below = re.split("[/⁄]", unicodedata.normalize("NFKC", fraction))
        number += Decimal(above) / Decimal(below)
    if found["half"] or found["and_a_half"]:
        number += Decimal("0.5")
    number *= Decimal("1" + (found["exponent"] or ""))
    number *= _MULTIPLE_VALUES.get((found["multiple"] or "").strip(), 1)
    form = "roman" if found["roman"] else "words" if found["words"] or found["half"] else "digits"
    if digits and TWO_READINGS.fullmatch(digits):
        # Nobody counts thousands of millions.
        return Numeral(number, form, digits) if written == digits else Numeral(number / 1000, form)
    return Numeral(number, form)


def token_size(token: str) -> Decimal | None:
    """The size of a number token to a rule's `{number ≥ 30}`. Rules see it as `respelling.py` leaves it.

    >>> [token_size(token) for token in ("81,5", "12,500", "007", "12.03.2019")]
    [Decimal('81.5'), Decimal('12500'), Decimal('7'), None]
    """
    if re.fullmatch(r"[1-9]\d{0,2}(?:[.,]\d{3})+", token):
        return Decimal(re.sub("[.,]", "", token))
    return Decimal(token.replace(",", ".")) if re.fullmatch(r"\d+(?:[.,]\d+)?", token) else None


def _from_words(words: str) -> Decimal:
    whole, *decimals = re.split(f" (?:{'|'.join(DECIMAL_WORDS)}) ", words)
    if decimals:
        each_a_digit = all(_WORD_VALUES.get(word, 10) < 10 for word in decimals[0].split())
        parts = decimals[0].split() if each_a_digit else decimals
        return Decimal(f"{_from_words(whole)}.{''.join(str(_from_words(part)) for part in parts)}")
    thousands = rest = 0
    for word in re.split("[ -]", whole):
        if word in _MULTIPLE_VALUES:
            thousands, rest = rest, 0
        else:
            rest = max(rest, 1) * 100 if word == "hundred" else rest + _WORD_VALUES.get(word, 0)
    return Decimal(thousands * 1000 + rest)


def _from_digits(digits: str) -> Decimal | None:
    # 0630 is a time or a code.
    if sum(map(str.isdecimal, digits)) > _MOST_DIGITS or re.fullmatch(r"0\d\d+", digits):
        return None
    if grouped := _DIGIT_GROUPS.fullmatch(digits):
        return Decimal(grouped[1].replace(grouped[2], "") + (f".{grouped[3]}" if grouped[3] else ""))
    return Decimal(digits.replace(",", ".")) if re.fullmatch(r"\d*[.,]?\d+", digits) else None
