"""Tells the language of a model's notes from its words, and gives the glossary's entries in that language."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from clinrex.rules.pattern import Family, Pattern, Term, Word, children_of
from clinrex.rules.ruleset import RuleSet
from clinrex.rules.terms import TERMS
from clinrex.text.tokens import LETTER, fold

ENGLISH, SPANISH = "english", "spanish"


def language_of(model: RuleSet) -> str:
    """Spanish if more of its keywords and learned words are Spanish than English.

    A declared variable lists its words in both languages, so of those only the first keyword counts.
    """
    rules = [rule for rule in model.rules if rule.origin != "defined"]
    keywords = model.keywords if len(rules) == len(model.rules) else model.keywords[:1]
    patterns = [each.pattern for rule in rules for each in rule.conditions if _quotes_notes(each.place)]
    written = {word for pattern in patterns for word in _own_words(pattern)}
    written |= {word for keyword in keywords for word in keyword.lower().split()}

    def votes(language: str) -> int:
        return sum(bool(completed(word, language)) for word in written)

    accented = sum(not set(word).isdisjoint("áéíóúñ") for word in written)
    return SPANISH if votes(SPANISH) + accented > votes(ENGLISH) else ENGLISH


def _quotes_notes(place: str) -> bool:
    return not place.startswith(("it is", "in section", "unit"))


def _own_words(pattern: Pattern) -> Iterator[str]:
    if isinstance(pattern, Word | Family):
        yield pattern.text
    elif not isinstance(pattern, Term):
        for child in children_of(pattern):
            yield from _own_words(child)


@cache
def completed(word: str, language: str) -> str | None:
    """The shortest built-in word of a language that a word or a family such as `smok*` matches."""
    if "*" not in word:
        return _vocabulary(language).get(fold(word))
    family = re.compile(".*".join(map(re.escape, fold(word).split("*"))))
    return next((spelt for folded, spelt in _vocabulary(language).items() if family.fullmatch(folded)), None)


@cache
def _vocabulary(language: str) -> dict[str, str]:
    """The reader's words in one language, shortest first, by their folded form."""
    lists = _toml("clinrex.reader", f"words/{language}.toml")
    words = re.findall(f"{LETTER}{{2,}}", " ".join(_phrases(lists)))
    return {fold(word): word for word in sorted(words, key=len)}


def _phrases(entry: Any) -> Iterator[str]:
    for each in entry.values() if isinstance(entry, dict) else entry:
        yield from [each] if isinstance(each, str) else _phrases(each)


@cache
def glossary(table: str, language: str | None = None) -> dict[str, Any]:
    """A table of glossary.toml. A language takes from English what it does not list."""
    stored = _toml("clinrex.display", "glossary.toml")[table]
    return dict(stored if language is None else stored[ENGLISH] | stored.get(language, {}))


@cache
def _toml(package: str, name: str) -> dict[str, Any]:
    return tomllib.loads((files(package) / name).read_text("utf-8"))


def is_a_list(term: Term) -> bool:
    """Whether a term is one of the lexicon's lists, whose first few words say more than its name."""
    return term.name in TERMS and term.name in glossary("lists", ENGLISH)
