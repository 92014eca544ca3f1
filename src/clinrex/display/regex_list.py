"""REDEx's rules in the form of the paper: a plain list of regexes, each with a group for the value."""

import json
from collections.abc import Iterator
from itertools import product

from clinrex.display.card import sections
from clinrex.display.overview import Overview
from clinrex.errors import InputError
from clinrex.rules.branches import parts_of
from clinrex.rules.pattern import ANYTHING, Choice, Pattern, Phrase, Repeat, reach
from clinrex.rules.regex import regex
from clinrex.rules.rule import Condition, Rule
from clinrex.text.tokens import AFTER_A_TOKEN

_HEAD = """\
# One regex a line, for Python 3.11 or newer. Its one group is the value.
# It expects text in lower case, with no accents and with plain dashes, and a line break at each end.
# Keyword windows, tiers and overlaps are left to you. An exported .py module does all of that.
"""
_Shape = tuple[Pattern, ...]


def regex_list(overview: Overview) -> str:
    """Each rule that is switched on, with a comment line before it."""
    lines = [
        f"# rule {rule.id}, {json.dumps(label)}, {title}\n{_whole_regex(rule, overview.candidates[label])}\n"
        for label in overview.model.labels
        for title, rules in sections(overview.model, label).items()
        for rule in rules
        if rule.enabled
    ]
    return _HEAD + "".join(lines)


def _whole_regex(rule: Rule, candidates: Pattern) -> str:
    by_place = dict(rule.conditions)
    inside = [each for each in rule.conditions if each.place not in ("preceded by", "followed by", "is")]
    shapes = [
        Phrase(shape)
        for shape in _shapes(by_place.get("is", candidates))
        if all(_fits(shape, each) for each in inside)
    ]
    if rule.points <= 0 or len(by_place) < len(rule.conditions) or not shapes:
        raise InputError(
            f"rule {rule.id} cannot stand alone as one regex. Switch it off, or export to a .py file."
        )
    # A regex takes the first option that fits, where the runtimes prefer the longest.
    value = regex(Choice(tuple(sorted(shapes, key=lambda shape: (-len(shape.parts), -reach(shape))))))
    before, after = (regex(by_place.get(place, Phrase(()))) for place in ("preceded by", "followed by"))
    # What follows is left unread, so that it can be the next value's context too.
    return rf"{AFTER_A_TOKEN}{before}\s*+({value})(?={after})"


def _shapes(pattern: Pattern) -> Iterator[_Shape]:
    """A pattern spelt out, with no alternation and no optional part."""
    match pattern:
        case Choice(options):
            for option in options:
                yield from _shapes(option)
        case Phrase(parts):
            yield from (sum(each, ()) for each in product(*map(_shapes, parts)))
        case Repeat(part, 0, 1):
            yield from (*_shapes(part), ())
        case _:
            yield (pattern,)


def _fits(shape: _Shape, condition: Condition) -> bool:
    """Whether the condition is written in the shape, as REDEx takes its conditions from the shapes."""
    sought = parts_of(condition.pattern)
    last = len(shape) - len(sought)
    places = {"starts with": [0], "ends with": [last]}.get(condition.place, range(last + 1))
    return sought == (ANYTHING,) or any(shape[at : at + len(sought)] == sought for at in places)
