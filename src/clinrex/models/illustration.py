"""Makes up a short text that a rule matches, for rules that are hard to picture from their terms."""

from collections.abc import Iterator
from itertools import count

from clinrex.models.branches import parts_of
from clinrex.rules.pattern import (
    LINE_BREAK,
    NO_SPACE,
    SPACE,
    Choice,
    Family,
    Gap,
    Kind,
    Pattern,
    Phrase,
    Range,
    Repeat,
    ShortWord,
    Term,
    Word,
)
from clinrex.rules.readable import plain
from clinrex.rules.rule import Rule
from clinrex.text import lexicon

_GLUE = "\0"
_NUMBER = "\1"
_SPACINGS: dict[Pattern, str] = {NO_SPACE: _GLUE, SPACE: "", LINE_BREAK: "↵"}
_KINDS = {"number": _NUMBER, "whole number": _NUMBER, "decimal": "2.5", "word": "word", "sign": ":"}
_AROUND = {"starts with": "{} …", "ends with": "… {}", "contains": "… {} …", "is": "{}"}


def illustration(rule: Rule) -> str | None:
    """Such as `goal … «4»`, with the value between the marks. A rule of plain words needs none."""
    parts = [part for _, pattern in rule.conditions for part in parts_of(pattern)]
    names = {part.name for part in parts if isinstance(part, Term)}
    one_list = len(parts) == 1 and names <= {"keyword", *lexicon.TERMS}
    if not names or one_list or any(isinstance(part, Choice) for part in parts):
        return None
    texts = {place: " ".join(_tokens(pattern)) for place, pattern in rule.conditions}
    inside = [_AROUND[place].format(text) for place, text in texts.items() if place in _AROUND]
    if len(texts) < len(rule.conditions) or len(inside) > 1:
        return None
    value = f"«{inside[0] if inside else _NUMBER}»"
    whole = texts.get("mentions") or f"{texts.get('preceded by', '')} {value} {texts.get('followed by', '')}"
    numbers = count(4)
    spaced = " ".join(whole.split()).replace(f" {_GLUE}", _GLUE).replace(f"{_GLUE} ", "").replace(_GLUE, "")
    return "".join(str(next(numbers)) if each == _NUMBER else each for each in spaced)


def _tokens(pattern: Pattern) -> Iterator[str]:
    """The first option of each choice, and no part that may be left out."""
    match pattern:
        case Word(text) | Family(text):
            yield text
        case Kind(name):
            yield _KINDS.get(name, "…")
        case ShortWord():
            yield "a"
        case Range(low, high):
            yield plain(low if low is not None else (high or 2) / 2)
        case Gap(most):
            yield "…" * bool(most)
        case Phrase(parts):
            for part in parts:
                yield from _tokens(part)
        case Choice((inner, *_)) | Term(_, inner):
            yield from _tokens(inner)
        case Repeat(part, least):
            yield from [*_tokens(part)] * least
        case _:
            yield _SPACINGS.get(pattern, "")
