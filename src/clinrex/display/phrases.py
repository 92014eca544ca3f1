"""Puts a pattern into plain words, as a noun phrase."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from clinrex.display.language import ENGLISH, glossary, is_a_list
from clinrex.rules.bounds import MINUS, PLUS
from clinrex.rules.pattern import (
    LINE_BREAK,
    NO_SPACE,
    Choice,
    Family,
    Gap,
    Kind,
    Pattern,
    Phrase,
    Range,
    Repeat,
    ShortWord,
    Spacing,
    Term,
    Word,
    literal,
    options_of,
    reach,
)
from clinrex.rules.readable import plain
from clinrex.rules.terms import IN_WORDS

FEW = 3
"""How many words of a list are named in place."""
SPACINGS = {
    "no space": "with no space",
    "space": "with a space",
    "same line": "on the same line",
    "line break": "across a line break",
}
_TIGHT = re.compile(r" (?=[/:,.;)\]%'^-])|(?<=[/(\['^-]) ")


class Voice(NamedTuple):
    """How rules are worded. `language` is that of the words quoted from built-in lists.

    A card says some things once, so that its rules need not: the lists that go by `names`, the contexts
    in which a classifier's words are `passed_over`, and the `look_alike` of which they may not be part.
    """

    language: str = ENGLISH
    names: Mapping[Term, str] = {}
    passed_over: tuple[str, ...] = ()
    keywords: Sequence[str] = ()
    look_alike: Pattern | None = None

    def spelt(self, text: str) -> str:
        """A pattern holds tokens, such as `hba 1 c`. Where they make a keyword, that has their spelling."""
        run_on = text.replace(" ", "")
        same = [each for each in self.keywords if each.lower().replace(" ", "") == run_on]
        return text if text in same or not same else same[0]


def listed(items: Sequence[str], last: str = "or") -> str:
    """
    >>> listed(["a", "b", "c"])
    'a, b or c'
    """
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def quoted(text: str) -> str:
    """An ellipsis stands for any letters."""
    shown = re.sub(r"(?<=[^\W\d])\*|\*(?=[^\W\d])", "…", text)
    return f"'{shown}'" if '"' in shown else f'"{shown}"'


def joined(words: Iterable[str]) -> str:
    """Tokens as they are usually written: `kg/m`, not `kg / m`."""
    return _TIGHT.sub("", " ".join(words))


def within(gap: Gap) -> str:
    return f"within {gap.most + 1} words" if gap.most else "directly"


def limits_of(barriers: Sequence[Pattern], voice: Voice) -> str:
    """What a gap may not hold: `in the same sentence with no number between`."""
    stop = [each for each in barriers if isinstance(each, Term) and each.name == "stop"]
    same = ["sentence"] * bool(stop) + ["line"] * (LINE_BREAK in barriers)
    others = [
        re.sub("^an?y? ", "", described(each, voice)) for each in barriers if each not in (*stop, LINE_BREAK)
    ]
    said = {f"in the same {listed(same, 'and')}": same, f"with no {listed(others)} between": others}
    return " ".join(phrase for phrase, things in said.items() if things)


def described(pattern: Pattern, voice: Voice) -> str:
    """A pattern as a noun phrase."""
    match pattern:
        case Word(text) | Family(text):
            return quoted(text)
        case Kind(name):
            return str(glossary("terms")[name])
        case ShortWord(most):
            return f"a word of at most {most} letter{'s' * (most != 1)}"
        case Range():
            return _sizes(pattern)
        case Term():
            return _term(pattern, voice)
        case Spacing(name):
            return {"same line": "no line break", "no space": name}.get(name, f"a {name}")
        case Gap(most, without):
            limits = limits_of(without, voice)
            return f"at most {most} word{'s' * (most != 1)}" + f" ({limits})" * bool(limits)
        case Repeat(part, least, most):
            if most == 1 and not least and not has_steps(part, voice):
                return f"perhaps {described(part, voice)}"
            inner = _grouped(part, voice)
            if most == 1:
                return inner if least else f"perhaps {inner}"
            return f"{inner} {most if least == most else f'{least} to {most}'} times"
        case Choice(options):
            return either([_grouped(option, voice) for option in options])
        case Phrase(parts):
            return _in_a_row(parts, voice)


def either(options: Sequence[str]) -> str:
    """Semicolons part options that have commas of their own."""
    if any(", " in re.sub(r'"[^"]*"|\([^)]*\)', "", each) for each in options):
        return "; ".join(options[:-1]) + "; or " * bool(options[1:]) + options[-1]
    return listed(options)


def has_steps(pattern: Pattern, voice: Voice) -> bool:
    """Whether its wording has one thing and then another."""
    return ", then " in described(pattern, voice)


def alternatives(pattern: Pattern, voice: Voice) -> list[str]:
    """A choice as lines: one for its plain words, and one for each other option."""
    options = pattern.options if isinstance(pattern, Choice) else (pattern,)
    said = [described(each, voice) for each in options]
    words = [each for each in said if re.fullmatch('"[^"]*"', each)]
    return [listed(words)] * bool(words) + [each for each in said if each not in words]


def _grouped(pattern: Pattern, voice: Voice) -> str:
    """In brackets if it has several steps or options, which could be taken for those around it."""
    said = described(pattern, voice)
    return f"({said})" if isinstance(pattern, Choice) or " then " in said else said


def _in_a_row(parts: Sequence[Pattern], voice: Voice) -> str:
    """A gap or a spacing says how near the part after it is. At either end, it is a step of its own."""
    steps, nearness = _with_opening_last(list(_steps(parts, voice)), voice), ""
    said: list[str] = []
    for at, step in enumerate(steps):
        is_between = bool(said) and at < len(steps) - 1 and not nearness
        if isinstance(step, Gap) and is_between:
            limits = limits_of(step.without, voice)
            nearness = f" {within(step)}{f' {limits}' * bool(limits)}"
        elif isinstance(step, Spacing) and is_between:
            nearness = f" {SPACINGS[step.name]}"
        elif isinstance(step, Spacing) and not at and steps[1:]:
            nearness = f" {SPACINGS[step.name]} before it"
        elif step == NO_SPACE and said:
            said[-1] += " and text attached to that"
        else:
            said.append((step if isinstance(step, str) else described(step, voice)) + nearness)
            nearness = ""
    return ", then ".join(said) or "nothing"


def _with_opening_last(steps: list[Pattern | str], voice: Voice) -> list[Pattern | str]:
    """An opening that may be missing is said after what matters: `"man" (perhaps after ",")`."""
    match steps:
        case [Repeat(opening, 0, 1), main, *rest] if not isinstance(main, Gap | Spacing | Repeat):
            said = main if isinstance(main, str) else described(main, voice)
            return [f"{said} (perhaps after {described(opening, voice)})", *rest]
    return steps


def _steps(parts: Sequence[Pattern], voice: Voice) -> Iterator[Pattern | str]:
    """The parts of a phrase, with a signed number, or words in a row, already put as one."""
    for sign in (MINUS, PLUS):
        for at, size in enumerate(parts[len(sign) :]):
            if isinstance(size, Range) and tuple(parts[at : at + len(sign)]) == sign:
                yield from _steps(parts[:at], voice)
                yield _sizes(size, negative=True) if sign == MINUS else _sizes(size)
                yield from _steps(parts[at + len(sign) + 1 :], voice)
                return
    for are_words, run in groupby(parts, lambda part: isinstance(part, Word | Family)):
        if are_words:
            yield quoted(voice.spelt(joined(each.text for each in run if isinstance(each, Word | Family))))
        else:
            yield from run


def _sizes(span: Range, negative: bool = False) -> str:
    low, high, has_low, has_high = span.low, span.high, not span.without_low, span.with_high
    if negative:
        low, high, has_low, has_high = high and -high, -low if low else 0, has_high, has_low
    if low is not None and low == high:
        return f"a number equal to {plain(low)}"
    bounds = [f"{'at least' if has_low else 'over'} {plain(low)}"] if low is not None else []
    bounds += [f"{'at most' if has_high else 'under'} {plain(high)}"] if high is not None else []
    return re.sub("^a number at", "a number of at", f"a number {' and '.join(bounds)}".strip())


def _term(term: Term, voice: Voice) -> str:
    if term in voice.names:
        return voice.names[term]
    options, called = options_of(term), glossary("terms").get(term.name)
    if term.name.endswith(IN_WORDS):
        return f"{described(options[0], voice)} (in digits or words)"
    if term.name == "keyword" and sum(map(reach, options)) <= FEW:
        return described(term.pattern, voice)
    if called and not is_a_list(term):
        return str(called)
    if not called and len(options) <= FEW + 1:
        return described(term.pattern, voice)
    few = [*map(quoted, first_words(term, voice.language))] or [
        _grouped(each, voice) for each in options[:FEW]
    ]
    if not called:
        return f"{', '.join(few)} or {len(options) - len(few)} more"
    return f"{called} ({', '.join(few)}{'…' * (len(options) > len(few))})"


@lru_cache(maxsize=256)
def first_words(term: Term, language: str) -> list[str]:
    """The most telling words of a built-in list, of those that this model's copy of it has."""
    options = set(options_of(term))
    return [word for word in glossary("lists", language).get(term.name, ()) if literal(word) in options]
