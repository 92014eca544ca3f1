"""Writes synthetic text from templates.

In a template, `{a|b}` is one of its options, `{2..9}` a whole number, `{2.0..9.0}` a number with a decimal,
and `{name}` one of the templates of that name. `«...»` marks a value, and `¦` stands for a `|`.
"""

import re
from collections.abc import Mapping, Sequence
from random import Random

from clinrex.text.records import Span

Grammar = Mapping[str, Sequence[str]]

_INNERMOST = re.compile(r"\{([^{}]*)\}")
_MARKED = re.compile("«([^»]*)»")


def write(template: str, grammar: Grammar, random: Random) -> str:
    """
    >>> write("{verb} {5..5} METs", {"verb": ["{Reached|Reached}"]}, Random(0))
    'Reached 5 METs'
    """

    def filled(slot: re.Match[str]) -> str:
        if "|" in slot[1]:
            return random.choice(slot[1].split("|"))
        if ".." not in slot[1]:
            return write(random.choice(grammar[slot[1]]), grammar, random)
        low, high = slot[1].split("..")
        if "." in low:
            return f"{random.uniform(float(low), float(high)):.1f}"
        return str(random.randint(int(low), int(high)))

    changes = 1
    while changes:
        template, changes = _INNERMOST.subn(filled, template)
    return template


def unmark(marked: str, label: str) -> tuple[str, tuple[Span, ...]]:
    """
    >>> unmark("Reached «7» METs", "mets")
    ('Reached 7 METs', (Span(start=8, end=9, label='mets'),))
    """
    spans = tuple(
        Span(found.start() - 2 * earlier, found.end() - 2 * earlier - 2, label)
        for earlier, found in enumerate(_MARKED.finditer(marked))
    )
    return _MARKED.sub(r"\1", marked).replace("¦", "|"), spans
