"""Catches a new rule that is well formed, but would not do what its author means."""

import logging
import re
from collections.abc import Iterator

from clinrex.errors import InputError
from clinrex.matching.compiling import listed_options
from clinrex.reader.facts import CONTEXT_FLAGS, TRAITS, UNIT_KINDS, unit_kind
from clinrex.reader.vocabulary import phrase_key
from clinrex.rules.bounds import MINUS, PLUS
from clinrex.rules.branches import parts_of
from clinrex.rules.pattern import NUMBER, Range, Term, Word, options_of, walk
from clinrex.rules.readable import readable
from clinrex.rules.rule import PLACES, Condition, Rule
from clinrex.rules.ruleset import RuleSet
from clinrex.text.keywords import hits
from clinrex.text.tokens import fold

log = logging.getLogger("clinrex")

_QUOTED = re.compile(r"""(?<!\w)'[^']++'|"[^"]++"|\{[^{}]*+\}""")
_LONG_PLACES = "|".join(place for place in PLACES if " " in place or place in ("named", "sized", "mentions"))
_AND_FOR_AMPERSAND = re.compile(rf"\b(and|or|but) ({_LONG_PLACES})\b")
_NOT_A_PATTERN = re.compile(
    rf"(?:^|&) ?(?:it )?is (in section|(?:not )?named|preceded by|followed by)\b"
    rf"|(?:^|&) ?is ((?:not )?(?:{'|'.join(TRAITS)})) ?(?:$|[&|])"
)
_OTHER_NAMES = {flag.replace("_", " _ "): trait for trait, flag in CONTEXT_FLAGS.items() if flag != trait}


def check_source(source: str) -> None:
    """Refuse English that would be taken as words to look for."""
    bare = " ".join(_QUOTED.sub("''", source).lower().split())
    if found := _AND_FOR_AMPERSAND.search(bare):
        how = "as two rules" if found[1] == "or" else "with & between"
        raise InputError(
            f"'{found[0]}' would be words to look for. Write the two {how}, or put the words in quotes."
        )
    if found := _NOT_A_PATTERN.search(bare):
        meant = found[1] or f"it is {found[2]}"
        raise InputError(
            f"did you mean '{meant}'? After 'is' comes a value's own text: if so, put it in quotes."
        )
    if re.search(r"[^\s|(] or [^\s|)]", bare) and not re.search(
        r" or (more|less|older|younger|equal)\b", bare
    ):
        raise InputError("'or' would be a word to look for. Part options with |, or put the words in quotes.")


def check_rule(rule: Rule, model: RuleSet) -> None:
    """Refuse a condition that can never hold, and warn of one that will hold less often than it seems."""
    for condition in rule.conditions:
        _check_fact(condition, model)
        for doubt in _doubts(condition, rule, model):
            log.warning("rule %d: %s", rule.id, doubt)


def _check_fact(condition: Condition, model: RuleSet) -> None:
    """Name the reader's own term for a unit, a heading or a column's flag."""
    place = condition.place
    if place == "sized":
        parts = [part for option in options_of(condition.pattern) for part in parts_of(option)]
        if not all(isinstance(part, Range) or part in (NUMBER, *MINUS, *PLUS) for part in parts):
            raise InputError("after 'sized' comes a range, such as {number > 25}, and no unit or other word.")
    for option in listed_options(condition) if place.startswith(("unit", "in section", "it is")) else ():
        if place.startswith("unit"):
            meant = None if option in UNIT_KINDS else unit_kind(option.replace(" ", ""))
        elif place == "in section":
            kinds = model.words.section_kinds
            meant = None if option in kinds.values() else kinds.get(phrase_key(fold(option)))
        else:
            meant = _OTHER_NAMES.get(option)
        if meant:
            raise InputError(f"the reader never says '{place} {option}'. Did you mean '{place} {meant}'?")


def _doubts(condition: Condition, rule: Rule, model: RuleSet) -> Iterator[str]:
    place, pattern = condition
    options = options_of(pattern)
    if place in ("named", "mentions") and model.keywords and rule.points > 0 and len(rule.conditions) == 1:
        has_a_keyword = any(isinstance(node, Term) and node.name == "keyword" for node in walk(pattern))
        if not has_a_keyword and not all(hits(readable(each), model.keywords) for each in options):
            yield (
                f"it holds only within {model.window} words of a keyword ({', '.join(model.keywords)}), "
                "as the model reads nothing else. To read more, train with another keyword."
            )
    if place == "is" and rule.points < 0 and all(isinstance(each, Range) for each in options):
        yield "'is' tests a value's whole text, so misses one with a unit. 'sized' tests its number."
    if (
        place == "it is"
        and rule.conditions[0].place != "mentions"
        and "uncertain" in listed_options(condition)
    ):
        yield "the reader calls only words uncertain, and never a number."
    first = parts_of(pattern)[0]
    if (
        place == "followed by"
        and isinstance(first, Word)
        and unit_kind(first.text)
        and _takes_units(rule, model)
    ):
        yield "a value of this label takes in its unit, so none follows it. Use 'ends with' or 'unit of'."


def _takes_units(rule: Rule, model: RuleSet) -> bool:
    """A rule against a span is also escaped by a longer candidate, where a label has a learned pattern."""
    extents = model.extents_of(rule.label)
    return any("unit" in each for each in extents) if extents else rule.points < 0 and model.method != "redex"
