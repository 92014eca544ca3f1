"""The privacy floor: which words and numbers may enter a model."""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np

from clinrex.arrays import Array, distinct
from clinrex.data.tables.cells import unpadded
from clinrex.matching.tokens import Tokens
from clinrex.rules.ruleset import Privacy
from clinrex.rules.terms import TERMS
from clinrex.text.records import Example
from clinrex.text.tokens import TOKEN, fold

DEFAULT_MIN_SUPPORT = 3
SIGNS = frozenset(string.punctuation)


def groups_of(examples: Sequence[Example]) -> Array:
    """A number for each example's group, in order of appearance.

    One with no group is one with its copies, and with the other pieces of its note.
    """
    numbers: dict[tuple[bool, object], int] = {}
    first_piece = {each.note: each.text for each in reversed(examples) if each.note}
    keys = [
        (False, first_piece[each.note] if each.note else each.text)
        if each.group in (None, "")
        else (True, unpadded(str(each.group)))
        for each in examples
    ]
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def privacy_of(examples: Sequence[Example], min_support: int) -> Privacy:
    """What a model says of its floor. It claims groups only if every example had one."""
    grouped = all(each.group not in (None, "") for each in examples)
    return Privacy(min_support, "groups" if grouped else "texts", int(groups_of(examples).max()) + 1)


def support(items: Array, groups: Array, size: int) -> Array:
    """For each item number below `size`, how many distinct groups it is paired with."""
    return np.bincount(distinct(items, groups)[0], minlength=size)


def allowed_words(tokens: Tokens, groups: Array, keywords: Sequence[str], min_support: int) -> Array:
    """For each token id, whether a model may hold it. `groups` has the group of each of the tokens' texts."""
    words = tokens.vocabulary.words
    of_token = tokens.per_token(groups[tokens.text_of_window()])
    public = public_words() | {word for keyword in keywords for word in TOKEN.findall(fold(keyword))}
    allowed = support(tokens.ids[1:], of_token, len(words)) >= min_support
    allowed |= [word in public or word in SIGNS for word in words]
    allowed[0] = False
    return allowed


@cache
def public_words() -> frozenset[str]:
    """The folded tokens of the built-in lexicon, which say nothing about any patient."""
    return frozenset(TOKEN.findall(fold(" ".join(" ".join(entries) for entries in TERMS.values()))))
