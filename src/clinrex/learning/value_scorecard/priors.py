"""Reads priors.toml: what every scorecard starts from, before any label."""

import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import Term
from clinrex.rules.rule import Rule, numbered_apart
from clinrex.rules.terms import keyword_term


class Priors(NamedTuple):
    """priors.toml says what each is. The `defaults` stay on the card, whatever their points become."""

    falls_with: dict[str, list[str]]
    bias: int
    other_unit: int
    defaults: list[Rule]
    offered: list[Rule]
    built_in: tuple[Rule, ...]


@lru_cache(maxsize=8)
def priors(keywords: tuple[str, ...], of_a_pattern: bool) -> Priors:
    stored, terms = _stored()
    terms = terms | {"keyword": keyword_term(keywords)}

    def rules(entries: list[dict], share: float = 1) -> list[Rule]:
        wanted = [each for each in entries if keywords or "{keyword}" not in each["when"]]
        return [
            Rule(parse_conditions(each["when"], terms), "", round(each["points"] * share)) for each in wanted
        ]

    start = stored["pattern" if of_a_pattern else "quantities"]
    return Priors(
        stored["falls_with"],
        start["with_keywords" if keywords else "without_keywords"],
        start["other_unit"],
        rules([{"points": start["named"], "when": "named {keyword}"}]),
        rules(stored["offered"], start["share"]),
        _built_in() if of_a_pattern else (),
    )


@cache
def _built_in() -> tuple[Rule, ...]:
    stored, terms = _stored()
    return numbered_apart(
        (parse_conditions(each["when"], terms), each["points"]) for each in stored["built_in"]
    )


@cache
def _stored() -> tuple[dict[str, Any], dict[str, Term]]:
    """The file's contents, and its terms."""
    stored = tomllib.loads(files(__package__).joinpath("priors.toml").read_text("utf-8"))
    terms: dict[str, Term] = {}
    for name, source in stored["terms"].items():
        terms[name] = Term(name, parse(source, terms))
    return stored, terms
