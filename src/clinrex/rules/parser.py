"""Reads the readable form of patterns and rules, and refuses what could not be matched in linear time."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import NoReturn

from clinrex.errors import InputError
from clinrex.rules.bounds import PLUS, Bounds, bounds_in
from clinrex.rules.cost import MOST_TOKENS, check_cost
from clinrex.rules.pattern import (
    KINDS,
    LINE_BREAK,
    NUMBER,
    SPACINGS,
    Family,
    Gap,
    Kind,
    Pattern,
    Phrase,
    Repeat,
    ShortWord,
    Spacing,
    Term,
    Word,
    choice,
    literal,
    phrase,
)
from clinrex.rules.readable import readable_conditions
from clinrex.rules.rule import PLACES, Condition, Rule
from clinrex.rules.terms import IN_WORDS, TERMS, or_in_words, term
from clinrex.text.tokens import LETTER, fold

MOST_BRACKETS = 20

_PIECE = re.compile(
    r"""(?P<quoted>'[^']++'|"[^"]++")|(?P<times>\{\d{1,3},\d{1,3}\})|(?P<named>\{[^{}]*+\})"""
    r"""|(?P<bare>[^\s()|&?{}'"]++(?:'[^\s()|&?{}'"]++)?)|\S"""
)
_GAP = re.compile(r"up to (\d{1,3}) words?((?>, no [^,]++)*+)", re.IGNORECASE)
_SHORT_WORD = re.compile(r"word of up to ([1-9]\d?) letters?", re.IGNORECASE)
_UNLIMITED = re.compile(r"\d++ ?,")
_GIVE_A_LIMIT = "a repeat with no limit cannot be matched in linear time. Give one: {1,5} or {up to 5 words}."
_PLACE = re.compile(rf"\s*+({'|'.join(PLACES)})\b".replace(" ", r"\s++"), re.IGNORECASE)
_ONE_NAME = re.compile(r"\s*+\{([^{}]*+)\}\s*+(?=&|\Z)")
_NO_NAME = re.compile(r"([^{}&]*+)(?=&|\Z)")
_REGEX_SYNTAX = re.compile(r"\\|\[[^\[\]]*+\]|[^\d]\+$|\.\*|^\^|\$$")


def parse(source: str, terms: Mapping[str, Term] | None = None) -> Pattern:
    """Read a pattern. `terms` are a model's own named patterns, which go before the lexicon's."""
    reader = _Reader(source, terms or {})
    pattern = reader.whole_pattern()
    reader.expect_end()
    return pattern


def parse_conditions(source: str, terms: Mapping[str, Term] | None = None) -> tuple[Condition, ...]:
    """Read a rule such as `preceded by unable {up to 4 words} & followed by mets`."""
    reader = _Reader(source, terms or {})
    conditions = reader.conditions()
    while reader.take("&"):
        conditions += reader.conditions()
    reader.expect_end()
    return tuple(conditions)


def with_terms(rule: Rule, terms: Mapping[str, Term]) -> Rule:
    """The rule, with each name in it standing for one of these terms, or else for the lexicon's."""
    return replace(rule, conditions=parse_conditions(readable_conditions(rule.conditions), terms))


def nearest(typed: str, known: Iterable[str]) -> str:
    """A question that names what a misspelling most likely meant, or nothing."""
    return "".join(f"Did you mean '{each}'? " for each in get_close_matches(typed.lower(), list(known), 1))


class _Reader:
    def __init__(self, source: str, terms: Mapping[str, Term]) -> None:
        self.source = source
        self.terms = terms
        self.piece = _PIECE.search(source)
        self.place = ""
        self.sees_a_sign = False
        """Whether the next part begins at a fixed token, so that a minus sign cannot be passed over."""

    @property
    def at(self) -> int:
        return self.piece.start() if self.piece else len(self.source)

    def fail(self, cause: str, at: int | None = None) -> NoReturn:
        raise InputError(f"character {(self.at if at is None else at) + 1} of the pattern: {cause}")

    def advance(self) -> None:
        self.piece = self.piece and _PIECE.search(self.source, self.piece.end())

    def take(self, sign: str) -> bool:
        found = self.piece is not None and self.piece[0] == sign
        if found:
            self.advance()
        return found

    def expect_end(self) -> None:
        if self.piece:
            self.fail(f"unexpected {self.piece[0]}. To match the sign itself, put it in quotes.")

    def conditions(self) -> list[Condition]:
        """One condition as it is typed. It becomes two where the reader must tell a number's sign."""
        found = _PLACE.match(self.source, self.at)
        if not found:
            words = self.source[self.at :].split()
            near = nearest(" ".join(words[:2]), PLACES) or nearest("".join(words[:1]), PLACES)
            self.fail(f"a condition begins with one of: {', '.join(PLACES)}. {near}".strip())
        self.piece = _PIECE.search(self.source, found.end())
        typed = " ".join(found[1].casefold().replace("ı", "i").replace("i̇", "i").split())
        self.place = place = next(place for place in PLACES if place == typed)
        self.sees_a_sign = place in ("followed by", "starts with")
        rest = (_ONE_NAME if place == "is" else _NO_NAME).match(self.source, found.end())
        if place == "sized" and rest:
            bounds = self.bounds(rest[1]) or self.bounds(f"number {rest[1]}")
            if not bounds:
                self.fail("after 'sized' comes a range, such as {number > 25} or {number between 5 and 9}.")
            self.piece = _PIECE.search(self.source, rest.end())
            return [Condition(place, self.sizes(bounds))]
        if place == "is" and rest and (bounds := self.bounds(rest[1])) and bounds.is_signed:
            self.piece = _PIECE.search(self.source, rest.end())
            any_number = phrase([Repeat(choice(map(Word, "-+")), 0, 1), NUMBER])
            return [Condition(place, any_number), Condition("sized", bounds.signed(PLUS))]
        return [Condition(place, self.whole_pattern())]

    def bounds(self, source: str) -> Bounds | None:
        try:
            return bounds_in(source)
        except InputError as error:
            self.fail(str(error))

    def sizes(self, bounds: Bounds) -> Pattern:
        if not bounds.is_signed:
            return bounds.unsigned()
        if self.place == "sized":
            return bounds.signed(PLUS)
        if bounds.reaches_zero and not self.sees_a_sign:
            self.fail(
                "here, a range on both sides of 0 would also match the 7 of -7. Put it right after a word, "
                "or test a value with 'sized'."
            )
        return bounds.signed((Repeat(Word("+"), 0, 1),))

    def whole_pattern(self) -> Pattern:
        start = self.at
        pattern = self.options(0)
        try:
            check_cost(pattern)
        except InputError as error:
            self.fail(str(error), start)
        return pattern

    def options(self, depth: int) -> Pattern:
        if depth > MOST_BRACKETS:
            self.fail(f"brackets are nested more than {MOST_BRACKETS} deep.")
        sees_a_sign, options = self.sees_a_sign, [self.parts(depth)]
        while self.take("|"):
            self.sees_a_sign = sees_a_sign
            options.append(self.parts(depth))
        return choice(options)

    def parts(self, depth: int) -> Pattern:
        parts = []
        while self.piece and self.piece[0] not in ("|", ")", "&"):
            parts.append(self.repeated(self.part(self.piece, depth)))
            self.sees_a_sign = not isinstance(parts[-1], Gap | Spacing | Kind | Repeat)
        if not parts:
            self.fail("a word, a quoted sign or a {name} is missing here.")
        return phrase(parts)

    def repeated(self, part: Pattern) -> Pattern:
        if self.take("?"):
            return Repeat(part, 0, 1)
        if not (self.piece and self.piece.lastgroup == "times"):
            return part
        least, most = map(int, self.piece[0][1:-1].split(","))
        if not 0 < most <= MOST_TOKENS or least > most:
            self.fail(f"a repeat is {{least,most}}, with most between 1 and {MOST_TOKENS}.")
        self.advance()
        return Repeat(part, least, most)

    def part(self, piece: re.Match[str], depth: int) -> Pattern:
        if self.take("("):
            pattern = self.options(depth + 1)
            if not self.take(")"):
                self.fail("this ( is never closed.", piece.start())
            return pattern
        match piece.lastgroup:
            case "quoted":
                pattern = literal(piece[0][1:-1])
            case "bare":
                pattern = self.bare(piece[0])
            case "named":
                pattern = self.named(" ".join(piece[0][1:-1].split()))
            case _:
                self.fail(f"unexpected {piece[0]}. To match the sign itself, put it in quotes.")
        if pattern == Phrase(()):
            self.fail("there is nothing to match here. For white space, write {space} or {line break}.")
        self.advance()
        return pattern

    def bare(self, text: str) -> Pattern:
        if "*" in text and text.strip("*") and re.fullmatch(rf"(?>{LETTER}|\*)++", fold(text)):
            return Family(text.lower())
        if "*" in text or text == "+":
            self.fail(f"{_GIVE_A_LIMIT} To match the sign itself, put it in quotes.")
        if _REGEX_SYNTAX.search(text):
            self.fail("this is regex syntax. Write {number}, {word} or smok*, or put the signs in quotes.")
        return literal(text)

    def named(self, name: str) -> Pattern:
        if found := _GAP.fullmatch(name):
            without = [self.plain_name(barrier) for barrier in re.split("(?i), no ", found[2])[1:]]
            if any(isinstance(barrier, Spacing) and barrier != LINE_BREAK for barrier in without):
                self.fail("the only white space that a gap can leave out is a line break.")
            return Gap(int(found[1]), tuple(without))
        if _UNLIMITED.fullmatch(name):
            self.fail(_GIVE_A_LIMIT)
        if found := _SHORT_WORD.fullmatch(name):
            return ShortWord(int(found[1]))
        if name not in self.terms and (bounds := self.bounds(name.lower().removesuffix(IN_WORDS))):
            in_words = name.lower().endswith(IN_WORDS) and not bounds.is_signed
            return or_in_words(bounds.unsigned()) if in_words else self.sizes(bounds)
        return self.plain_name(name)

    def plain_name(self, name: str) -> Kind | Term | Spacing:
        if name not in self.terms:
            name = name.lower()
        if name in KINDS:
            return Kind(name)
        if name in SPACINGS:
            return Spacing(name)
        if name in self.terms:
            return self.terms[name]
        if name in TERMS:
            return term(name)
        known = dict.fromkeys([*KINDS, *SPACINGS, *self.terms, *TERMS])
        self.fail(
            f"{{{name}}} is not known. {nearest(name, known)}Use {{number > 30 and ≤ 40}}, "
            f"{{up to 4 words}}, or one of: {', '.join(known)}."
        )
