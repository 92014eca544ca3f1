"""Puts a rule into plain words, from its pattern tree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from clinrex.display.language import ENGLISH, glossary
from clinrex.display.phrases import (
    FEW,
    SPACINGS,
    Voice,
    alternatives,
    described,
    either,
    has_steps,
    limits_of,
    listed,
    within,
)
from clinrex.matching.compiling import listed_options
from clinrex.rules.branches import parts_of
from clinrex.rules.pattern import (
    LINE_BREAK,
    NUMBER,
    SPACE,
    Choice,
    Gap,
    Pattern,
    Spacing,
    Term,
    options_of,
    phrase,
)
from clinrex.rules.rule import Condition, by_hit

_VERBS = {
    "is": "it is just",
    "starts with": "it starts with",
    "ends with": "it ends with",
    "contains": "it contains",
    "mentions": "the note has",
    "named": "it is named",
    "not named": "it is not named",
    "name has": "its name contains",
    "not part of": "it is not part of",
}
_RATIO = ("the first of a ratio", "the second of a ratio")
_ONE_OF = "one of these"
_MOST_TRAITS_IN_A_ROW, _MOST_CLAUSES_IN_A_ROW = 4, 2


class _Clause(NamedTuple):
    """`options` are what "one of these" in its text stands for."""

    text: str
    options: Sequence[str] = ()

    def in_a_line(self) -> str:
        return f"{self.text}: {'; '.join(self.options)}" if self.options else self.text

    def in_lines(self) -> str:
        return "\n- ".join([f"{self.text}:", *self.options]) if self.options else self.text


def sentence(conditions: Iterable[Condition], language: str = ENGLISH, keywords: Sequence[str] = ()) -> str:
    """A rule as an English sentence. `language` is that of the words that it quotes from built-in lists.

    >>> from clinrex.rules.parser import parse_conditions
    >>> print(sentence(parse_conditions("preceded by (goal | aim) {up to 3 words, no number} & it is past")))
    It is the first number within 4 words after "goal" or "aim", and it is in the past.
    """
    return _as_a_sentence(clauses(conditions, Voice(language, keywords=keywords)))


def clauses(conditions: Iterable[Condition], voice: Voice) -> str:
    """The same with no capital and no full stop, to stand within a longer sentence."""
    return ", ".join(each.in_a_line() for each in _clauses(tuple(conditions), voice))


def in_lines(conditions: Sequence[Condition], voice: Voice) -> str:
    """The same for a card, where each of many conditions, and each phrase of a choice, has a line.

    >>> from clinrex.rules.parser import parse_conditions
    >>> print(in_lines(parse_conditions("mentions fever | pyrexia | temp {number} & it is past"), Voice()))
    The note has one of these:
    - "fever" or "pyrexia"
    - "temp", then a number
    and that is in the past.
    """
    said = list(_clauses(conditions, voice))
    if len(said) <= _MOST_CLAUSES_IN_A_ROW and not any(each.options for each in said):
        return _as_a_sentence(", ".join(each.text for each in said))
    lines = [each.in_lines() + "," * (not each.options) for each in said]
    return _as_a_sentence("\n".join(lines).removesuffix(","))


def trait_in_words(trait: str) -> str:
    return str(glossary("traits").get(trait, trait))


def traits_at(place: str, conditions: Iterable[Condition]) -> list[str]:
    """What these conditions list after `it is`, or after `it is not`."""
    return [trait for each in conditions if each.place == place for trait in listed_options(each)]


def _as_a_sentence(said: str) -> str:
    return f"{said[:1].upper()}{said[1:]}."


def _clauses(conditions: Sequence[Condition], voice: Voice) -> Iterator[_Clause]:
    """Each but the first begins with its conjunction."""
    is_of_words = conditions[0].place == "mentions"
    said = (
        [clause for hit in by_hit(tuple(conditions)) for clause in _of_words(hit, voice)]
        if is_of_words
        else [_clause(each, voice) for each in conditions]
    )
    for at, clause in enumerate(said):
        is_joined = not at or clause.text.startswith(("unless", "even if", "in any"))
        yield clause if is_joined else clause._replace(text=f"and {clause.text}")


def _of_words(hit: Sequence[Condition], voice: Voice) -> Iterator[_Clause]:
    """A classifier's facts are of the words found. Exceptions are said where they differ from the card's."""
    for each in hit:
        if each.place != "it is not" and each != ("not part of", voice.look_alike):
            clause = _clause(each, voice)
            yield clause._replace(text=re.sub("^it ", "that ", clause.text))
    asked, barred = traits_at("it is", hit), traits_at("it is not", hit)
    if also := [each for each in barred if each not in voice.passed_over]:
        yield _Clause(f"unless that is {listed(also)}")
    if allowed := [each for each in voice.passed_over if each not in (*asked, *barred)]:
        is_any = len(allowed) == len(voice.passed_over) > 1 and not (asked or barred)
        yield _Clause("in any context" if is_any else f"even if that is {listed(allowed)}")
    if voice.look_alike and ("not part of", voice.look_alike) not in hit:
        yield _Clause(f"even if that is part of {described(voice.look_alike, voice)}")


def _clause(condition: Condition, voice: Voice) -> _Clause:
    place, pattern = condition
    if place in ("preceded by", "followed by"):
        return _beside(parts_of(pattern), place == "preceded by", voice)
    if place == "sized":
        sizes = [re.sub("^a number (of )?", "", described(option, voice)) for option in options_of(pattern)]
        if isinstance(pattern, Term) and pattern.name.endswith(" number"):
            return _Clause(f"its number is {pattern.name.removesuffix(' number')} ({', or '.join(sizes)})")
        return _Clause("it has a number" if pattern == NUMBER else f"its number is {', or '.join(sizes)}")
    if place in _VERBS:
        said, lines = _names(pattern, voice) if place == "named" else _noun(pattern, voice)
        by = " by" * (place.endswith("named") and said[:1] not in "\"'" and not lines)
        verb = "it is" if place == "is" and isinstance(pattern, Term) else _VERBS[place]
        return _Clause(f"{verb}{by} {said}", lines)
    options = listed_options(condition)
    if place == "in section":
        return _Clause(f"it is in the {listed(options)} section")
    if place in ("unit of", "unit not of"):
        kinds = listed(["percentage" if each == "share" else each for each in options])
        return _Clause(f"it has a unit{'' if place == 'unit of' else ', but not one'} of {kinds}")
    return _traits(options, place == "it is")


def _traits(traits: Sequence[str], holds: bool) -> _Clause:
    if list(traits) == ["unitless"]:
        return _Clause(f"it has {'no' if holds else 'a'} unit")
    if set(_RATIO) <= set(traits):
        traits = [*(each for each in traits if each not in _RATIO), "part of a ratio"]
    if not holds:
        said = [*map(trait_in_words, traits)]
        return _Clause(f"it is neither {listed(said, 'nor')}" if said[1:] else f"it is not {said[0]}")
    if len(traits) <= _MOST_TRAITS_IN_A_ROW:
        return _Clause(f"it is {_row(traits)}")
    group_of = {trait: name for name, its in glossary("trait_groups").items() for trait in its}
    groups: dict[str, list[str]] = {}
    for trait in traits:
        groups.setdefault(group_of.get(trait, trait), []).append(trait)
    return _Clause(f"it is {_ONE_OF}", [*map(_row, groups.values())])


def _row(traits: Sequence[str]) -> str:
    """One article serves a row that has only nouns: a date, code or change."""
    said = [*map(trait_in_words, traits)]
    if all(re.fullmatch("an? [^,]+", each) for each in said):
        said[1:] = [each.partition(" ")[2] for each in said[1:]]
    return either(said)


def _noun(pattern: Pattern, voice: Voice) -> _Clause:
    """A choice of phrases would be a nest of brackets in one line."""
    if isinstance(pattern, Choice) and has_steps(pattern, voice):
        return _Clause(_ONE_OF, alternatives(pattern, voice))
    return _Clause(described(pattern, voice))


def _names(pattern: Pattern, voice: Voice) -> _Clause:
    """The rule on a value's name is a card's main one, so it names the first keywords, plurals aside."""
    if not (isinstance(pattern, Term) and pattern.name == "keyword"):
        return _noun(pattern, voice)
    names = [described(each, voice) for each in options_of(pattern)]
    telling = [each for each in names if not (each.endswith('s"') and f'{each[:-2]}"' in names)]
    return _Clause(listed(names if len(names) <= FEW else [*telling[: FEW - 1], "another keyword"]))


def _beside(parts: tuple[Pattern, ...], is_before: bool, voice: Voice) -> _Clause:
    """What stands before a value or after it. A gap or a spacing next to the value says how near."""
    nearest, others = (parts[-1], parts[:-1]) if is_before else (parts[0], parts[1:])
    side = "after" if is_before else "before"
    if parts == (LINE_BREAK,):
        return _Clause(f"it {'begins' if is_before else 'ends'} a line")
    if parts == (SPACE,):
        return _Clause(f"it has a space {'before' if is_before else 'after'} it")
    if not others or not isinstance(nearest, Gap | Spacing):
        what, lines = _noun(phrase(parts), voice)
        return _Clause(f"it comes right {side} {what}", lines)
    what, lines = _noun(phrase(others), voice)
    if isinstance(nearest, Spacing):
        return _Clause(f"it comes right {side} {what}, {SPACINGS[nearest.name]}", lines)
    which = f"is the {'first' if is_before else 'last'} number" if NUMBER in nearest.without else "comes"
    limits = limits_of([each for each in nearest.without if each != NUMBER], voice)
    return _Clause(f"it {which} {within(nearest)} {side} {what}{' ' * bool(limits)}{limits}", lines)
