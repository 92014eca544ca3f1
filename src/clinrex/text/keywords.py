"""Keywords, their hits, and the windows of words around them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from os.path import commonprefix
from typing import NamedTuple

from clinrex.errors import InputError
from clinrex.text.records import MOST_CHARACTERS
from clinrex.text.tokens import LETTER, fold, origins

DEFAULT_WINDOW = 20

Keywords = tuple[str, ...]
Offsets = tuple[int, int]

_KEYWORD_START = rf"(?<!{LETTER})(?!(?<=\d)[.,]?\d|(?<=\d[.,])\d)"
"""Not within a word or a number."""
_WILDCARDS = {" ": r"\s++", "*": f"{LETTER}*+"}


class Reach(NamedTuple):
    """What a model reads: `window` words around its keywords. `joining` is for `respelling.py`, and None
    where no rule asks for a number's size.
    """

    keywords: tuple[str, ...]
    window: int
    joining: bool | None = None


def as_keywords(keywords: str | Iterable[str] | None) -> tuple[str, ...]:
    """Checked keywords, from a list or from one comma-separated string.

    >>> as_keywords("BMI, body  mass index,obes*")
    ('BMI', 'body mass index', 'obes*')
    """
    listed = keywords.split(",") if isinstance(keywords, str) else () if keywords is None else keywords
    tidy = tuple(dict.fromkeys(" ".join(keyword.split()) for keyword in listed if keyword.strip()))
    for keyword in tidy:
        root = fold(keyword).removesuffix("*")
        if "*" in root or not root or root != root.strip():
            raise InputError(f"keyword {keyword!r}: a * can only end a word, as in smok*.")
    return tidy


@lru_cache(maxsize=256)
def keyword_regex(keywords: Keywords) -> re.Pattern[str]:
    """The regex that finds these keywords in folded text. Of those that start together, the longest wins."""
    return re.compile(_KEYWORD_START + _any_keyword(keywords))


def _any_keyword(keywords: Iterable[str]) -> str:
    spellings = sorted({" ".join(fold(keyword).split()) for keyword in keywords})
    return f"{_keyword_tree(spellings)}(?!{LETTER})" if spellings else "(?!)"


def _keyword_tree(spellings: list[str]) -> str:
    """Keywords share their first letters, because `re` tries the options of a flat list one by one."""
    stem = commonprefix(spellings)  # noqa: RUF071 - these are no paths
    regex = "".join(_WILDCARDS.get(character) or re.escape(character) for character in stem)
    if len(spellings) == 1:
        return regex
    # The branches that go on are tried before those that end here.
    rests = sorted((each[len(stem) :] for each in spellings), key=lambda rest: (not rest, rest == "*"))
    branches = (_keyword_tree(list(same)) for _, same in groupby(rests, lambda rest: rest[:1]))
    return f"{regex}(?:{'|'.join(branches)})"


class KeywordSearch:
    """Finds the keywords of several models in one pass.

    >>> KeywordSearch([("heart rate", "pulse"), ("rate",), ("bmi",)]).hits("heart rate 80")
    {0: [(0, 10)], 1: [(6, 10)]}
    """

    def __init__(self, keyword_sets: Iterable[Keywords]) -> None:
        self.sets = list(keyword_sets)
        longest = _any_keyword(keyword for keywords in self.sets for keyword in keywords)
        # As the regex opens with a class of characters, `re` skips from word to word.
        self._places = re.compile(f"[^a-z](?=({longest})){_KEYWORD_START}")
        self._openings = [tuple(fold(each).split()[0].rstrip("*") for each in its) for its in self.sets]
        self._sets_at = lru_cache(maxsize=1 << 12)(self._sets_that_open)

    def hits(self, folded: str) -> dict[int, list[Offsets]]:
        """Where each set of keywords that this text has stands in it, by the set's position."""
        found: dict[int, list[Offsets]] = {}
        for place in self._places.finditer(f"\n{folded}"):
            start = place.start()
            for nth, length in self._sets_at(place[1]):
                if nth not in found:
                    found[nth] = [(start, start + length)]
                elif found[nth][-1][1] <= start:
                    found[nth].append((start, start + length))
        return found

    def has_any(self, folded: str) -> bool:
        return self._places.search(f"\n{folded}") is not None

    def _sets_that_open(self, longest: str) -> list[tuple[int, int]]:
        """The sets with a keyword at the start of this hit, each with the length of its own."""
        possible = (nth for nth, openings in enumerate(self._openings) if longest.startswith(openings))
        matches = ((nth, keyword_regex(self.sets[nth]).match(longest)) for nth in possible)
        return [(nth, found.end()) for nth, found in matches if found]


@lru_cache(maxsize=512)
def keyword_search(*keyword_sets: Keywords) -> KeywordSearch:
    return KeywordSearch(keyword_sets)


def folded_hits(folded: str, keywords: Keywords) -> list[Offsets]:
    return keyword_search(keywords).hits(folded).get(0, [])


def hits(text: str, keywords: Keywords) -> list[Offsets]:
    """Where the keywords stand in a text.

    >>> hits("7METs, no helmets", ("mets",))
    [(1, 5)]
    """
    folded = fold(text)
    at = origins(text, folded)
    return [(at[start], at[end]) for start, end in folded_hits(folded, keywords)]


def windows(text: str, keywords: Keywords, words: int = DEFAULT_WINDOW) -> list[Offsets]:
    """The stretches that a model reads: `words` words either side of each hit, joined where they meet.

    A word here is whatever stands between white space. With no keywords, the whole text is one window.

    >>> windows("He walked far and reached 7 METs at the peak", ("mets",), 2)
    [(18, 39)]
    """
    if not keywords:
        return [(0, len(text))]
    folded = fold(text)
    at = origins(text, folded)
    return [(at[start], at[end]) for start, end in around(folded, folded_hits(folded, keywords), words)]


def around(folded: str, found: Sequence[Offsets], words: int) -> Iterator[Offsets]:
    """The windows around these hits. Only the words between one hit and the next are counted."""
    if not found:
        return
    # Each way, the hit's own word is counted too.
    words, backwards, size = min(words + 1, MOST_CHARACTERS), folded[::-1], len(folded)
    first, end = size - _past_words(backwards, size - 1 - found[0][0], words), found[0][1]
    for start, next_end in found[1:]:
        if len(folded[end - 1 : start + 1].split(None, 2 * words)) > 2 * words:
            yield first, _past_words(folded, end - 1, words)
            first = size - _past_words(backwards, size - 1 - start, words)
        end = next_end
    yield first, _past_words(folded, end - 1, words)


def _past_words(text: str, start: int, count: int) -> int:
    """Where so many words from here end."""
    return _words_regex(count).match(text, start).end()  # type: ignore[union-attr]


@lru_cache(maxsize=256)
def _words_regex(count: int) -> re.Pattern[str]:
    return re.compile(rf"(?:[ \n]*+[^ \n]++){{0,{count}}}")
