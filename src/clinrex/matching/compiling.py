"""Turns rules into the plain data that the runtimes run, and checks what they ask of the reader."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, dropwhile, pairwise, takewhile

from clinrex.errors import InputError
from clinrex.reader.facts import LISTED_FACTS, TRAITS, UNIT_KINDS, FactTest
from clinrex.reader.vocabulary import Words
from clinrex.rules.branches import parts_of
from clinrex.rules.pattern import (
    Choice,
    Family,
    Gap,
    Kind,
    Pattern,
    Phrase,
    Range,
    Spacing,
    Term,
    Word,
    asks_for_a_number,
    options_of,
    phrase,
    reach,
)
from clinrex.rules.readable import readable
from clinrex.rules.regex import condition_regex, regex
from clinrex.rules.rule import Condition, Rule, by_hit
from clinrex.runtime.hits import HitFacts
from clinrex.runtime.reference import RegexClassRule, RegexHit
from clinrex.runtime.scoring import RegexRule
from clinrex.text.keywords import Keywords
from clinrex.text.tokens import fold
from clinrex.text.unit_table import COMPOUNDS

_NAME_PLACES = ("named", "name has")
_OUTER_PLACES = ("preceded by", "followed by")
_MOST_SPELT_TOKENS = 3
_TOKENS_PAST_A_SENTENCE = 2
"""The mark for inches may stand just past the sentence of its number."""


def compiled_rule(rule: Rule) -> RegexRule:
    on_words = [(each.place, condition_regex(each), reach(each.pattern)) for each in rule.on_words]
    name_words = (_needed_words(pattern) for place, pattern in rule.on_facts if place in _NAME_PLACES)
    own_words = {
        each: _needed_words(each.pattern) for each in rule.on_words if each.place not in _OUTER_PLACES
    }
    nearby = (
        (_quick_regex(each.pattern), reach(each.pattern) + _TOKENS_PAST_A_SENTENCE)
        for each in rule.on_words
        if not own_words.get(each)
    )
    return RegexRule(
        rule.id,
        rule.label,
        rule.points,
        tuple(on_words),
        fact_tests(rule),
        tuple(filter(None, name_words)),
        tuple(filter(None, own_words.values())),
        tuple(nearby),
    )


def _quick_regex(pattern: Pattern) -> str:
    """It matches wherever the pattern does. If it can, it opens with a word, which `re` finds fast."""
    rest = phrase(dropwhile(lambda part: isinstance(part, Gap | Kind | Range | Spacing), parts_of(pattern)))
    if parts_of(rest) and all(isinstance(each, Word) for each in options_of(parts_of(rest)[0])):
        return regex(rest).removeprefix(r"\s*+")
    return condition_regex(Condition("contains", rest if parts_of(rest) else pattern))


@lru_cache(maxsize=1 << 12)
def _needed_words(pattern: Pattern) -> Keywords:
    """Keywords of which a text must have one to match. Empty if no such list is known."""
    match pattern:
        case Word(text) | Family(text):
            root, star, _ = fold(text).partition("*")
            # The reader itself spells the unit of `5'10"`, and a unit is also a name.
            is_own = any(unit == root or (star and unit.startswith(root)) for unit in COMPOUNDS.values())
            return (root + star,) if root.isalpha() and not is_own else ()
        case Choice(options):
            each = list(map(_needed_words, options))
            return tuple(dict.fromkeys(chain(*each))) if all(each) else ()
        case Phrase(parts):
            known = filter(None, [*map(_needed_words, parts), _spellings(parts)])
            return max(known, key=lambda words: min(map(len, words)), default=())
        case Term(_, inner):
            return _needed_words(inner)
    return ()


def _spellings(parts: Sequence[Pattern]) -> Keywords:
    """The words that a phrase opens with, as keywords. Beside a number or a sign there may be no space."""
    tokens = [fold(part.text) for part in takewhile(lambda part: isinstance(part, Word), parts)]  # type: ignore[union-attr]
    tokens = tokens[:_MOST_SPELT_TOKENS]
    while tokens and not tokens[-1].isalpha():
        tokens.pop()
    if len(tokens) < 2 or not tokens[0].isalpha() or "*" in tokens:
        return ()
    spellings = tokens[:1]
    for before, token in pairwise(tokens):
        gaps = (" ",) if before.isalpha() and token.isalpha() else ("", " ")
        spellings = [each + gap + token for each in spellings for gap in gaps]
    return tuple(spellings)


def fact_tests(rule: Rule) -> tuple[FactTest, ...]:
    return tuple(
        (each.place, listed_options(each) if each.place in LISTED_FACTS else condition_regex(each))
        for each in rule.on_facts
    )


def hit_facts(hit: tuple[Condition, ...]) -> HitFacts:
    """`hit` is a `mentions` condition and its facts, as `by_hit` gives them."""
    return HitFacts(fact_tests(Rule(hit, "", 0)), asks_for_a_number(hit[0].pattern))


def compiled_class_rule(rule: Rule) -> RegexClassRule:
    hits = [
        RegexHit(condition_regex(hit[0]), reach(hit[0].pattern), hit_facts(hit))
        for hit in by_hit(rule.conditions)
    ]
    return RegexClassRule(rule.id, tuple(hits))


def listed_options(condition: Condition) -> tuple[str, ...]:
    """What a condition such as `it is a date | a code` chooses from its list."""
    return tuple(
        " ".join(
            part.text if isinstance(part, Word) else readable(part) for part in parts_of(option)
        ).replace(" - ", "-")
        for option in options_of(condition.pattern)
    )


def check_facts(rules: Iterable[Rule], words: Words) -> None:
    """Refuse a condition that could never hold, as the reader says no such thing."""
    sections = sorted(set(words.section_kinds.values()))
    for rule in rules:
        for condition in rule.on_facts:
            place = condition.place
            known = sections if place == "in section" else UNIT_KINDS if place.startswith("unit") else TRAITS
            for option in listed_options(condition) if place in LISTED_FACTS else ():
                if option not in known:
                    near = "".join(f"Did you mean {each}? " for each in get_close_matches(option, known, 1))
                    raise InputError(
                        f"rule {rule.id}: the reader never says '{place} {option}'. "
                        f"{near}After '{place}' comes one of: {', '.join(known)}."
                    )
