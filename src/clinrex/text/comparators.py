"""Comparators: the sign that each stands for, and whether one stands before a number."""

import re
from functools import cache

from clinrex.text.lexicon import (
    AGE_WORDS,
    COMPARATORS,
    COUNTED_WORDS,
    EQUAL_FORMS,
    GRADES,
    LIMIT_WORDS,
    LINKS,
    PEAK_WORDS,
    RATIO_WORDS,
    TRAILING_COMPARATORS,
)
from clinrex.text.phrases import Regexes, any_phrase, tokens_of
from clinrex.text.tokens import LETTER

LOOK_BACK = 50
"""How many characters before a number can belong to it."""
SIMILAR_SIZE = 5
"""A number with no name is another result of the one before it only within this factor."""

_AFTER_A_COMPARATOR = "the age of|los|las|el"
_LIMITS_END_IN = "059"
"""A whole number that is a limit of normal is round, as 40 and 60 are, or just under, as 59 is."""


def _leading_signs() -> dict[tuple[str, ...], str]:
    signs = {entry: sign for sign, entries in COMPARATORS.items() for entry in entries}
    for sign in "<>":
        for entry in COMPARATORS[sign]:
            word, _, link = entry.partition(" ")
            for form in EQUAL_FORMS.get(link, ()) if link or word == sign else ():
                signs.setdefault(form.format(word), sign + "=")
    # Spanish joins "a" and "de" to the article: "superior al 50%".
    signs |= {entry + "l": sign for entry, sign in signs.items() if entry.endswith((" a", " de"))}
    return {tokens_of(entry): sign for entry, sign in signs.items()}


LEADING_SIGNS = _leading_signs()
TRAILING_SIGNS = {
    tokens_of(entry): sign for sign, entries in TRAILING_COMPARATORS.items() for entry in entries
}
_OPPOSITE_SIGNS = {">": "<=", "<": ">=", ">=": "<", "<=": ">"}


@cache
def _regexes() -> Regexes:
    """Those in capitals are searched for in the text before a place."""
    comparator = rf"(?!(?<=[->])>){any_phrase(map(' '.join, LEADING_SIGNS))}"
    filler = any_phrase([*GRADES, *LINKS, *AGE_WORDS, "a", *"=:([."])
    bound = rf"(?:(?<!{LETTER})|(?!{LETTER}))(?P<no>not? +)?(?P<one>{comparator})(?: *(?P<two>{comparator}))?"
    backwards = (" ".join(words)[::-1] for words in LEADING_SIGNS)
    result = r"\d++(?:[.,]\d++)?"
    sources = {
        "BOUND": rf"{bound}(?: +(?:{_AFTER_A_COMPARATOR}))? *\Z",
        # A quick test on the text read backwards, as most numbers have no comparator.
        "backwards": rf" *+(?:(?:{_AFTER_A_COMPARATOR[::-1]}) ++)?{any_phrase(backwards)}",
        "LOOSE BOUND": rf"{bound}(?: *{filler})* *\Z",
        "NUMBER": rf"(?<!{LETTER})(?<![\d.,])(?P<digits>\d[\d.,]*+)%?(?P<space> *)\Z",
        "LIMIT": rf"(?:(?<!{LETTER}){any_phrase(LIMIT_WORDS)}(?: {LETTER}+){{0,2}}|[\]☐☑☒]) \Z",
        "peak": any_phrase(PEAK_WORDS),
        "ratio": rf"{any_phrase(RATIO_WORDS)} *\d",
        "step": rf"(?P<one>{result})%? > (?P<other>{result})(?P<goes_on>%? > \d)?",
        "STEP": r"\d%? > \Z",
        "NO RESULT": rf"(?:\d[/:-]|(?<!{LETTER}){any_phrase([*COUNTED_WORDS, *GRADES])} )\Z",
        "diagram": rf"(?<![\w.]){result} ?> ?(?:{result} ?/ ?{result}|\d\d?[.,]\d) ?< ?\d",
    }
    return Regexes(sources)


def comparator_before(folded: str, first: int, start: int, leniently: bool) -> tuple[int, str | None]:
    """Where the comparator of the number at `first` begins, no earlier than `start`, and its sign."""
    regexes, back = _regexes(), max(first - LOOK_BACK, start)
    if not (leniently or regexes["backwards"].match(folded[back:first][::-1])):
        return first, None
    found = regexes["LOOSE BOUND" if leniently else "BOUND"].search(folded, back, first)
    if not found or (not leniently and _only_looks_like_a_bound(folded, found)):
        return first, None
    signs = [LEADING_SIGNS[tokens_of(written)] for written in found.group("one", "two") if written]
    if len(set(signs) - {"~"}) > 1:
        return found.start("two"), signs[1]
    sign = min(signs, key="~".__eq__)
    return found.start(), _OPPOSITE_SIGNS.get(sign, sign) if found["no"] else sign


def _before(name: str, folded: str, at: int) -> re.Match[str] | None:
    return _regexes()[name].search(folded, max(at - LOOK_BACK, 0), at)


def _only_looks_like_a_bound(folded: str, bound: re.Match[str]) -> bool:
    """As in `fever up to 39`, `142 over 88`, and the arrows of `9.1>8.4` and `35 => 55`."""
    regexes, at = _regexes(), bound.start()
    if regexes["peak"].match(folded, at):
        return not _before("LIMIT", folded, at)
    if not (number := _before("NUMBER", folded, at)):
        return False
    if (
        bound["one"] == "=>"
        or (bound[0] == ">" and not number["space"])
        or regexes["ratio"].match(folded, at)
    ):
        return True
    return _is_in_a_diagram(folded, at) or _is_a_step(folded, number.start())


def _is_in_a_diagram(folded: str, at: int) -> bool:
    """Results that are typed as they would be drawn, with `>` and `<` for lines: `8.2 > 13.1 / 39 < 240`."""
    drawn = _regexes()["diagram"].finditer(folded, max(at - LOOK_BACK, 0), at + LOOK_BACK)
    return any(each.start() < at < each.end() for each in drawn)


def _is_a_step(folded: str, first: int) -> bool:
    """Whether a `>` between spaces leads to the next result, as in `4.1 > 2.2` but not `75 > 60`."""
    step = _regexes()["step"].match(folded, first)
    if not step or _before("NO RESULT", folded, first):
        return False
    if step["goes_on"] or _before("STEP", folded, first):
        return True
    one, other = (each.replace(",", ".") for each in step.group("one", "other"))
    smaller, larger = sorted((float(one), float(other)))
    if ("." in one) != ("." in other) or larger > SIMILAR_SIZE * smaller:
        return False
    return float(other) % 1 > 0 if "." in one else len(one) > 1 and other[-1] not in _LIMITS_END_IN
