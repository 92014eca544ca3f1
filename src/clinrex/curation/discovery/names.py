"""The numbers of a note, each under a short name that could be a keyword."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from clinrex.curation.discovery.words import (
    CLAUSE_WORDS,
    CODE_WORDS,
    DOSE_UNITS,
    GENITIVES,
    MEASURE_NOUNS,
    NOT_NAMES,
    OPENERS,
    TIME_NOUNS,
    VERB_ENDINGS,
)
from clinrex.reader.facts import unit_kind
from clinrex.reader.kinds import AGE, DURATION, MEASUREMENT
from clinrex.reader.mentions import reader_of
from clinrex.reader.roles import FIRST_OF_RATIO, SECOND_OF_RATIO, Mention
from clinrex.reader.word_files import built_in_words
from clinrex.text.document import Document
from clinrex.text.lexicon import NUMBER_WORDS
from clinrex.text.quantities import size_of
from clinrex.text.records import Value
from clinrex.text.tokens import fold
from clinrex.text.units import same_unit

_WORD_OR_SIGN = re.compile(r"[^\W_]+(?:[-/.'+][^\W_]+)*\+?|\S")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_LABEL = re.compile(
    r"(?<=[a-z])\d\d?|\d\d?(?=-0\b)|(?<=\d-)0|(?<=[a-z]\d-)\d\d?|\d\d?(?= ?x ?\d)|(?<=\d x )\d\d?"
)
_A_WORD_FOLLOWS = re.compile(r"[ -][a-z]")
_MOST_WORDS, _LONGEST_NAME = 5, 50
_SHORTEST_VERB = 6
_KINDS_THAT_NAME = (None, "points", "pack-years")
"""Such a unit says what is measured, as `pounds` does not."""


class NamedNumber(NamedTuple):
    """An `amount` is a dose, or so much of a thing that is named after it: `1% lidocaine`, `3 screws`.

    `takers` are the keys of the models that take it as a value. Only then can its `name` be empty.
    """

    name: str
    size: float
    unit: str | None
    is_amount: bool
    is_ratio: bool
    takers: tuple[str, ...]


def named_numbers(text: str, values: Mapping[str, Sequence[Value]]) -> Iterator[NamedNumber]:
    """A note's measurements, and any other number that is among some model's `values`."""
    document = Document(text)
    reader = reader_of(document, built_in_words())
    takers: dict[int, dict[str, None]] = {}
    for key, its in values.items():
        for value in its:
            for mention in reader.mentions(*document.from_given(value.start, value.end)):
                takers.setdefault(mention.written.first, {})[key] = None
    for mention in reader.mentions(0, len(document.text)):
        written, taken_by = mention.written, tuple(takers.get(mention.written.first, ()))
        if mention.role == SECOND_OF_RATIO or (size := size_of(written)) is None:
            continue
        is_dose = _is_dose_unit(mention.unit)
        name = "age" if mention.kind == AGE else name_in(mention.name.phrase, nearest=is_dose)
        if taken_by and not name and unit_kind(mention.unit) in _KINDS_THAT_NAME:
            name = name_in(fold(mention.unit or ""))  # As in "7 METs".
        is_amount = is_dose or (_is_named_after(mention) and unit_kind(mention.unit) != "concentration")
        if taken_by or (
            name
            and _is_measured(mention, name)
            and not _is_a_label(mention, document.folded)
            and (is_amount or not _describes_what_follows(mention, name, document.folded))
        ):
            yield NamedNumber(name, size, mention.unit, is_amount, mention.role == FIRST_OF_RATIO, taken_by)


def _is_named_after(mention: Mention) -> bool:
    before, _, after = mention.name.phrase.partition(" ; ")
    if after and not name_in(before):
        return True
    return mention.named_at is not None and mention.named_at[0] > mention.written.first


def _is_measured(mention: Mention, name: str) -> bool:
    if name in built_in_words().section_kinds and not mention.unit:  # The first number of a list.
        return False
    if not CODE_WORDS.isdisjoint(_WORD_OR_SIGN.findall(mention.name.phrase)) and not mention.unit:
        return False
    if mention.kind == DURATION:
        is_brief = same_unit(mention.unit, "s") or same_unit(mention.unit, "ms")
        return is_brief or not TIME_NOUNS.isdisjoint(name.split())
    return mention.kind == MEASUREMENT and (mention.written.form == "digits" or bool(mention.unit))


def _is_a_label(mention: Mention, folded: str) -> bool:
    """Whether it is part of a name, as in `CD20` and `L4-5`, or of a make, as in `3-0` and `4 x 4`."""
    found = _LABEL.match(folded, mention.written.first)
    return not mention.unit and found is not None and found.end() == mention.written.last


def _describes_what_follows(mention: Mention, name: str, folded: str) -> bool:
    """Whether the words before it are not its name, as in `showed a 2 cm mass` and `a small 2 cm cyst`."""
    before = mention.name.phrase.partition(" ; ")[0]
    if before.rpartition(" ")[2] in OPENERS:
        return True
    opening = before.removesuffix(name).split()[-1:] if before.endswith(name) else []
    return not OPENERS.isdisjoint(opening) and _A_WORD_FOLLOWS.match(folded, mention.written.end) is not None


@lru_cache(maxsize=1 << 10)
def _is_dose_unit(unit: str | None) -> bool:
    if not unit or unit_kind(unit) == "concentration":
        return False
    return any(same_unit(unit.partition("/")[0], each) for each in DOSE_UNITS)


@lru_cache(maxsize=1 << 14)
def name_in(phrase: str, nearest: bool = False) -> str:
    """The first noun phrase, on which the others hang, or else the one `nearest` the number. It may be empty.

    >>> name_in("his heart rate on arrival was"), name_in("pain on morphine", nearest=True)
    ('heart rate', 'morphine')
    """
    for part in phrase.split(" ; "):  # The words before the number, and then those after it.
        names = [name for words in _noun_phrases(part) if (name := _trimmed(words))]
        if names:
            return names[-1 if nearest else 0]
    return ""


def is_a_verb(word: str) -> bool:
    """By its ending alone."""
    return len(word) >= _SHORTEST_VERB and word.endswith(_lists().endings)


class _Lists(NamedTuple):
    ends: frozenset[str]
    soft: frozenset[str]
    endings: tuple[str, ...]


@cache
def _lists() -> _Lists:
    words = built_in_words()
    ends = words.folded(
        "names.links", "names.prepositions", "names.breaks", "changes.directions", "scope.and", "scope.or"
    )
    soft = words.folded("names.fillers") | NOT_NAMES | GENITIVES | set(map(fold, NUMBER_WORDS))
    endings = (*words.folded("names.endings"), *VERB_ENDINGS)
    return _Lists((ends | CLAUSE_WORDS) - GENITIVES - MEASURE_NOUNS, soft, endings)


def _noun_phrases(phrase: str) -> list[list[str]]:
    phrases: list[list[str]] = [[]]
    for word in _WORD_OR_SIGN.findall(_BRACKETED.sub(" ", phrase)):
        if word in _lists().ends or not any(map(str.isalpha, word)):
            phrases.append([])
        else:
            phrases[-1].append(word.removesuffix("'s"))
    return phrases


def _trimmed(words: list[str]) -> str:
    """Without the words at either end that any name could have."""
    soft = _lists().soft
    plain = [at for at, word in enumerate(words) if word not in soft]
    nouns = [at for at in plain if not is_a_verb(words[at])]
    if not plain:
        return ""
    first, last = (nouns or plain)[0], (nouns or plain)[-1]
    following = words[last + 1 : last + 2]
    if following and following[0] in MEASURE_NOUNS:
        last += 1
    name = " ".join(words[first : last + 1])
    return name if last - first < _MOST_WORDS and len(name) <= _LONGEST_NAME else ""
