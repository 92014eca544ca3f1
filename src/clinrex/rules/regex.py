"""Prints patterns as regexes for Python's `re`, to be run on folded text with a line break at each end.

Each token takes the white space before it. Tokens are matched possessively and every repeat has a limit,
so the time is linear in the text.
"""

import re
from functools import lru_cache

from clinrex.rules.pattern import (
    LINE_BREAK,
    Choice,
    Family,
    Gap,
    Kind,
    Leaf,
    Pattern,
    Phrase,
    Range,
    Repeat,
    ShortWord,
    Spacing,
    Term,
    Word,
    options_of,
    single_tokens,
)
from clinrex.rules.range_regex import HAS_A_SIZE, at_least, over
from clinrex.rules.readable import plain
from clinrex.rules.rule import Condition
from clinrex.text.tokens import AFTER_A_TOKEN, LETTER, NUMBER, fold

_SIGN = r"(?:[^\w\s]|_)"
_KINDS = {
    "anything": rf"(?>{NUMBER}|{LETTER}++|\S)",
    "word": f"{LETTER}++",
    "number": NUMBER,
    "whole number": r"\d++(?![.,]\d)",
    "decimal": r"\d++(?>[.,]\d++)++",
    "sign": _SIGN,
}
_SPACINGS = {
    "no space": r"(?!\s)",
    "space": r"(?=\s)",
    "line break": r"(?= *+\n)",
    "same line": r"(?! *+\n)",
}


def condition_regex(condition: Condition) -> str:
    """The regex to search for: in the text before a value, in the text after it, in a window of a note, in
    the value with the white space around it, or in what the reader says of it.
    """
    body = regex(condition.pattern)
    match condition.place:
        case "preceded by" | "ends with" | "named" | "not named":
            return rf"{AFTER_A_TOKEN}{body}\s*+\Z"
        case "starts with" | "followed by":
            return rf"\A{body}"
        case "is" | "sized":
            return rf"\A{body}\s*+\Z"
    return AFTER_A_TOKEN + body


@lru_cache(maxsize=4096)
def regex(pattern: Pattern) -> str:
    r"""
    >>> print(regex(Phrase((Word("Años"), Word(":")))))
    \s*+anos(?![^\W\d_])\s*+:
    """
    match pattern:
        case Spacing(name):
            return _SPACINGS[name]
        case Phrase(parts):
            return "".join(map(regex, parts))
        case Term(_, inner):
            return regex(inner)
        case Choice():
            options = options_of(pattern)
            leaves = [option for option in options if isinstance(option, Leaf)]
            longer = [regex(option) for option in options if not isinstance(option, Leaf)]
            single = [r"\s*+" + _any_of(leaves)] if leaves else []
            return f"(?:{'|'.join(single + longer)})" if longer else "".join(single)
        case Repeat(part, least, most):
            return f"(?:{regex(part)}){{{least},{most}}}"
        case Gap(most, without):
            line = _SPACINGS["same line"] if LINE_BREAK in without else ""
            return rf"(?:{line}\s*+{barrier_regex(pattern)}{_KINDS['anything']}){{0,{most}}}{line}"
    return r"\s*+" + _any_of([pattern])


def barrier_regex(gap: Gap) -> str:
    """A test that the next token is none that a gap leaves out."""
    barred = [leaf for barrier in gap.without for leaf in single_tokens(barrier)]
    return f"(?!{_any_of(barred)})" if barred else ""


def _any_of(leaves: list[Leaf]) -> str:
    """One token that passes any of these tests. Plain words share one check that the word ends."""
    words = [fold(leaf.text) for leaf in leaves if _is_plain_word(leaf) and isinstance(leaf, Word)]
    options = [_token(leaf) for leaf in leaves if not _is_plain_word(leaf)]
    if words:
        either = "|".join(dict.fromkeys(words))
        options.insert(0, (f"(?:{either})" if "|" in either else either) + f"(?!{LETTER})")
    return f"(?>{'|'.join(options)})" if len(options) > 1 else options[0]


def _is_plain_word(leaf: Leaf) -> bool:
    return isinstance(leaf, Word) and re.match(LETTER, fold(leaf.text)) is not None


def _token(leaf: Leaf) -> str:
    match leaf:
        case Word(text):
            return re.escape(fold(text)) + (r"(?![.,]?\d)" if fold(text)[:1].isdecimal() else "")
        case Family(text):
            return family_regex(text)
        case Kind(name):
            return _KINDS[name]
        case ShortWord(most):
            return f"{LETTER}{{1,{most}}}+(?!{LETTER})"
        case Range(low, high, without_low, with_high):
            tests = [
                f"(?{sign}{(over if is_over else at_least)(plain(cut or 0))})"
                for sign, cut, is_over in (("=", low, without_low), ("!", high, with_high))
                if cut or is_over
            ]
            return HAS_A_SIZE + "".join(tests) + NUMBER


def family_regex(text: str) -> str:
    """A whole word of a family. Each inner piece is taken where it first fits, so nothing backtracks."""
    first, *inner, last = fold(text).split("*")
    middle = "".join(f"(?>{LETTER}*?{piece})" for piece in inner if piece)
    return first + middle + (f"{LETTER}*?{last}(?!{LETTER})" if last else f"{LETTER}*+")
