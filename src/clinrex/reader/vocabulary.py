"""The reader's words: named lists of plain phrases, and the means to find them in a text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

from clinrex.text.phrases import any_phrase
from clinrex.text.tokens import fold

# Unlike a rule's token, a word keeps its digits, so that the 2 of "O2" is no number.
READER_WORD = re.compile(r"([^\W\d_][^\W_]*+|\d++(?>[.,]\d++)*+|\S)")
_YEAR_WORDS = frozenset(map(str, range(1900, 2100)))
# The key of a phrase tree's node that holds the names of the lists in which a phrase ends there.
LISTS_HERE = ""


def word_keys(words: Iterable[str]) -> list[str]:
    """Folded words as phrases spell them: "#" for a number and "yyyy" for a year."""
    return [("yyyy" if word in _YEAR_WORDS else "#") if "0" <= word < ":" else word for word in words]


def phrase_key(folded: str) -> str:
    return " ".join(READER_WORD.findall(folded))


class Words(Mapping[str, tuple[str, ...]]):
    """An immutable mapping from a list's name to its phrases. `Words(dict(words))` is equal to `words`.

    >>> Words({"negated.words": ["no", "denies"]})["negated.words"]
    ('no', 'denies')
    """

    _made: ClassVar[dict[tuple[tuple[str, tuple[str, ...]], ...], "Words"]] = {}
    _lists: dict[str, tuple[str, ...]]
    _keys: dict[tuple[str, ...], frozenset[str]]

    def __new__(cls, lists: Mapping[str, Iterable[str]]) -> "Words":
        """Equal lists give the very same object, so models share what is read with them."""
        listed = tuple((name, tuple(lists[name])) for name in sorted(lists))
        if listed not in cls._made:
            words = cls._made[listed] = super().__new__(cls)
            words._lists, words._keys = dict(listed), {}
        return cls._made[listed]

    def __getitem__(self, name: str) -> tuple[str, ...]:
        return self._lists[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._lists)

    def __len__(self) -> int:
        return len(self._lists)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __reduce__(self) -> tuple[type, tuple[dict[str, tuple[str, ...]]]]:
        return Words, (self._lists,)

    def folded(self, *names: str) -> frozenset[str]:
        """The phrases of these lists, each as `phrase_key` gives it."""
        if names not in self._keys:
            self._keys[names] = frozenset(phrase_key(fold(p)) for name in names for p in self.get(name, ()))
        return self._keys[names]

    def regex(self, name: str) -> str:
        """Matches any phrase of a list in folded text. An empty list matches nothing."""
        return any_phrase(sorted(self.folded(name))) if self.folded(name) else "(?!)"

    @cached_property
    def section_kinds(self) -> dict[str, str]:
        """The kind of section that each known heading opens."""
        names = [name for name in self if name.startswith("sections.")]
        return {key: name.removeprefix("sections.") for name in names for key in self.folded(name)}

    @cached_property
    def cue_tree(self) -> dict[str, Any]:
        """The phrases that bear on context, word by word. Unlike a regex, it takes no time to compile."""
        groups = (
            "negated",
            "hypothetical",
            "past",
            "present",
            "uncertain",
            "other_person",
            "general",
            "unticked",
            "scope",
        )
        tree: dict[str, Any] = {}
        for name in self:
            if name.partition(".")[0] in groups and not name.endswith(".beginnings"):
                for phrase in self.folded(name):
                    node = tree
                    for key in word_keys(phrase.split()):
                        node = node.setdefault(key, {})
                    node[LISTS_HERE] = node.get(LISTS_HERE, frozenset()) | {name}
        return tree
