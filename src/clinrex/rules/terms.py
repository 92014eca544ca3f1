"""The named patterns that rules can use: the lexicon's lists, and a model's own keywords."""

from collections.abc import Iterable
from functools import cache

from clinrex.rules.pattern import Pattern, Term, children_of, choice, literal
from clinrex.text import lexicon


@cache
def term(name: str) -> Term:
    """One of the lexicon's lists."""
    return Term(name, choice(map(literal, lexicon.TERMS[name])))


def keyword_term(keywords: Iterable[str]) -> Term:
    return Term("keyword", choice(map(literal, keywords)))


def terms_in(patterns: Iterable[Pattern]) -> dict[str, Term]:
    """The terms that these patterns use, by name, each after those that it uses itself."""
    found: dict[str, Term] = {}

    def visit(node: Pattern) -> None:
        if not (isinstance(node, Term) and node.name in found):
            for child in reversed(children_of(node)):
                visit(child)
            if isinstance(node, Term):
                found.setdefault(node.name, node)

    for pattern in patterns:
        visit(pattern)
    return found
