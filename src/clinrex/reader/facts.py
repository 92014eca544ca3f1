"""What the reader says of a span, in the words that rules use: `named weight`, `it is a date`."""

from collections.abc import Hashable, Iterable
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import compress, repeat, starmap
from typing import Any

from clinrex.reader.context import Context
from clinrex.reader.kinds import MEASUREMENT, OTHER_KINDS
from clinrex.reader.leads import Name
from clinrex.reader.mentions import Reader
from clinrex.reader.roles import FIRST_OF_RATIO, ROLES, Mention
from clinrex.reader.specimens import ANOTHER_SPECIMEN
from clinrex.reader.vocabulary import Words
from clinrex.text.phrases import compiled
from clinrex.text.quantities import Written, size_of
from clinrex.text.tokens import TOKEN
from clinrex.text.unit_table import LOOSE_DIMENSIONS
from clinrex.text.units import SIMPLE_UNITS, unit_of

LISTED_FACTS = ("it is not", "it is", "in section", "unit not of", "unit of")
"""The places whose pattern is a choice from a fixed list. The others match it as a regex."""

ANOTHER_PERSON, GENERAL = "about another person", "a general statement"
CONTEXT_FLAGS = {
    "negated": "negated",
    "hypothetical": "hypothetical",
    ANOTHER_PERSON: "other_person",
    GENERAL: "general",
    "unticked": "unticked",
    "past": "past",
    "uncertain": "uncertain",
}
"""Each with its field of `Context`."""
NUMBER_FORMS = ("a number", "a range", "a bound", "in words", "a roman numeral", "unitless")
SPAN_EDGES = (
    "a whole quantity",
    "a whole ratio",
    "with its unit",
    "without its unit",
    "with its comparator",
    "without its comparator",
    "with its ending",
    "without its ending",
)
TRAITS = (*CONTEXT_FLAGS, ANOTHER_SPECIMEN, MEASUREMENT, *OTHER_KINDS, *ROLES, *NUMBER_FORMS, *SPAN_EDGES)
"""All that can follow `it is`."""

_COMPOUND_KINDS = {"mass/area": "mass per area", "count/time": "rate", "amount/amount": "share"}
UNIT_KINDS = tuple(
    dict.fromkeys(
        ["concentration", *_COMPOUND_KINDS.values()]
        + [
            each.dimension
            for each in SIMPLE_UNITS.values()
            if each.dimension not in ("degrees", "count/time")
        ]
    )
)
"""All that can follow `unit of`."""

FactTest = tuple[str, str | tuple[str, ...]]
"""A place, and its regex or its options."""


@lru_cache(maxsize=1 << 10)
def unit_kind(written: str | None) -> str | None:
    """What a unit measures, coarsely: a result may be in mg/dL or mmol/L, and a dose in mg or mg/kg.

    A lone `L` says nothing, as it also flags a low result.
    """
    unit = unit_of(written) if written and written != "L" else None
    if not unit:
        return None
    above, _, below = unit.dimension.partition("/")
    if below == "volume":
        return "concentration"
    return _COMPOUND_KINDS.get(unit.dimension) or (LOOSE_DIMENSIONS[above] if above == "degrees" else above)


def number_traits(mention: Mention) -> set[str]:
    """Those that hold for any span on this number."""
    written = mention.written
    forms = (
        True,
        written.quantity.low is not None,
        written.quantity.comparator in ("<", "<=", ">", ">="),
        written.form == "words",
        written.form == "roman",
        mention.unit is None,
    )
    others = mention.kind, mention.role, mention.specimen and ANOTHER_SPECIMEN
    return {*compress(NUMBER_FORMS, forms), *filter(None, others)}


def edge_traits(start: Any, end: Any, number: Any, last_number: Any) -> dict[str, Any]:
    """How a span's edges lie on its number, or on a ratio up to `last_number`. It works on arrays too."""

    def ends_on(one: Written) -> Any:
        return (end == one.last) | (end == one.unit_end) | (end == one.end)

    starts_well = (start == number.start) | (start == number.first)
    has_unit, has_ending = last_number.last < last_number.unit_end, last_number.unit_end < last_number.end
    tests = (
        starts_well & ends_on(number),
        starts_well & ends_on(last_number) & (last_number.first > number.first),
        has_unit & (end >= last_number.unit_end),
        has_unit & (end < last_number.unit_end),
        (number.start < number.first) & (start <= number.start),
        (number.start < number.first) & (start > number.start),
        has_ending & (end >= last_number.end),
        has_ending & (end < last_number.end),
    )
    return dict(zip(SPAN_EDGES, tests, strict=True))


def last_number_of(mention: Mention) -> Written:
    return mention.partner if mention.partner and mention.role == FIRST_OF_RATIO else mention.written


def is_named(regex: str, name: Name, words: Words) -> bool:
    """Whether a head of the name ends in the pattern. `pre-albumin` and `urea/albumin` are other things."""
    return any(map(_ends_in, name.heads, repeat(regex), repeat(words)))


@lru_cache(maxsize=1 << 16)
def _ends_in(head: str, regex: str, words: Words) -> bool:
    if not (found := compiled(regex).search(f"\n{head}\n")):
        return False
    others = ("/", *(f"{prefix}-" for prefix in words.folded("names.prefixes")))
    return not found.string[: found.start()].endswith(others)


@lru_cache(maxsize=1 << 14)
def _has_size(regex: str, size: float, sign: str) -> bool:
    """A pattern that begins with a sign is tested on the number with its own."""
    # Six decimals, so that none are taken for thousands.
    return any(compiled(regex).search(f"\n{each}{Decimal(size):.6f}\n") for each in ("", sign))


@lru_cache(maxsize=1 << 16)
def _has_match(regex: str, text: str) -> bool:
    return compiled(regex).search(f"\n{text}\n") is not None


@lru_cache(maxsize=1 << 10)
def _sorted_traits(traits: tuple[str, ...]) -> tuple[set[str], set[str], list[str]]:
    """Those of a number, those of a span's edges, and the fields of `Context` for the rest."""
    of_context = [CONTEXT_FLAGS[trait] for trait in traits if trait in CONTEXT_FLAGS]
    return set(traits).difference(SPAN_EDGES, CONTEXT_FLAGS), set(traits) & set(SPAN_EDGES), of_context


def asks_for_context(tests: Iterable[FactTest]) -> bool:
    return any(trait in CONTEXT_FLAGS for trait in _listed_traits(tests))


def asks_for_edges(tests: Iterable[FactTest]) -> bool:
    return any(trait in SPAN_EDGES for trait in _listed_traits(tests))


def _listed_traits(tests: Iterable[FactTest]) -> Iterable[str]:
    return (trait for place, traits in tests if place in LISTED_FACTS for trait in traits)


def is_of_form(test: FactTest) -> bool:
    """Whether a test comes out the same for all spans with the same `Facts.form`."""
    return test[0] in LISTED_FACTS and test[0] != "in section" and not asks_for_context([test])


class Facts:
    """The facts of one span, each worked out when first asked for. Most are those of its first number."""

    def __init__(self, reader: Reader, start: int, end: int, mention: Mention | None = None) -> None:
        self._reader, self._start, self._end = reader, start, end
        self.span = start, end
        if mention:
            self.mention = mention

    @cached_property
    def mention(self) -> Mention | None:
        return next(self._reader.mentions(self._start, self._end), None)

    @cached_property
    def context(self) -> Context:
        """That of its number or, if it has none, of its first word."""
        if not self.mention:
            return self._reader.context(self._start, self._start + 1)
        return self._reader.context(self.mention.written.first, last_number_of(self.mention).end)

    @cached_property
    def _edges(self) -> dict[str, bool]:
        if not self.mention:
            return {}
        return edge_traits(self._start, self._end, self.mention.written, last_number_of(self.mention))

    def form(self, with_edges: bool) -> Hashable:
        """All that its number's traits and unit follow from. Edges are slow to tell, so may be left out."""
        if not (mention := self.mention):
            return None
        written = mention.written
        edges = tuple(self._edges.values()) if with_edges else None
        sort = mention.kind, mention.role, mention.specimen is None, mention.unit
        return sort, written.form, written.quantity.comparator, written.quantity.low is None, edges

    def has_trait(self, trait: str) -> bool:
        return self._has_any((trait,))

    def _has_any(self, traits: tuple[str, ...]) -> bool:
        """The quickest to tell are tried first."""
        of_number, of_edges, of_context = _sorted_traits(traits)
        return bool(
            (of_number and self.mention and not of_number.isdisjoint(number_traits(self.mention)))
            or (of_edges and any(map(self._edges.get, of_edges)))
            or (of_context and any(getattr(self.context, flag) for flag in of_context))
        )

    def all_hold(self, tests: Iterable[FactTest]) -> bool:
        return all(starmap(self.holds, tests))

    def holds(self, place: str, wanted: str | tuple[str, ...]) -> bool:
        mention = self.mention
        if isinstance(wanted, str):
            if place == "not part of":
                return not self._overlaps(wanted)
            name = mention.name if mention else Name()
            if place == "name has":
                return _has_match(wanted, name.phrase)
            if place == "sized":
                return self._is_sized(wanted)
            return is_named(wanted, name, self._reader.words) == (place == "named")
        if place == "in section":
            return self._reader.layout.section_at(self._start) in wanted
        if place in ("it is", "it is not"):
            return self._has_any(wanted) == (place == "it is")
        kind = unit_kind(mention.unit) if mention else None
        return kind is not None and (kind in wanted) == (place == "unit of")

    def _overlaps(self, regex: str) -> bool:
        """Whether a match in the span's own sentences shares a character with it."""
        layout = self._reader.layout
        start, end = layout.sentence_at(self._start)[0], layout.sentence_at(self._end - 1)[1]
        sentences = layout.folded[start:end]
        if not compiled(regex).search(sentences):
            return False
        # Matches may overlap each other, so the longest that ends at each token is tried.
        ends = (token.end() for token in TOKEN.finditer(sentences, self._start - start))
        matches = (compiled(rf"{regex}\Z").search(sentences, 0, at) for at in ends)
        return any(start + found.end() - len(found[0].lstrip()) < self._end for found in matches if found)

    def _is_sized(self, regex: str) -> bool:
        if not self.mention or (size := size_of(self.mention.written)) is None:
            return False
        quantity = self.mention.written.quantity
        return _has_size(regex, size, "-" if (quantity.value or quantity.low or 0) < 0 else "+")
