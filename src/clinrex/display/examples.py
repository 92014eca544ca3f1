"""Makes up a short text for each rule. Drafts come from the pattern tree, and the model itself checks them.

No word comes from a note, beyond those that the rule and the keywords already show.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from clinrex.display.language import completed, glossary
from clinrex.display.phrases import first_words, joined
from clinrex.matching.compiling import listed_options
from clinrex.reader.vocabulary import Words
from clinrex.rules.pattern import (
    LINE_BREAK,
    NO_SPACE,
    NUMBER,
    SIGN,
    Choice,
    Family,
    Gap,
    Kind,
    Pattern,
    Phrase,
    Range,
    Repeat,
    ShortWord,
    Spacing,
    Term,
    Word,
)
from clinrex.rules.readable import plain
from clinrex.rules.rule import Condition, Rule
from clinrex.text.lexicon import CONJUNCTIONS, NUMBER_WORDS, RANGE_JOINERS, ROMAN_NUMERALS
from clinrex.text.units import unit_of

_GLUE = "\0"
"""In a draft, it takes away the spaces beside it."""
_PLAIN_FRAME = "{name} «{value}»"
_MOST_SPELLINGS, _MOST_DRAFTS = 4, 24
_LONGEST_UNSAID_GAP = 3


class MadeUp(NamedTuple):
    """A text, and the span of it that a rule is about."""

    text: str
    start: int
    end: int

    def marked(self) -> str:
        return f"{self.text[: self.start]}«{self.text[self.start : self.end]}»{self.text[self.end :]}"


Check = Callable[[Sequence[tuple[Rule, MadeUp]]], list[MadeUp | None]]
"""For each draft on which its rule fires, the draft with the span that it fired on."""


class _Draft(NamedTuple):
    name: str
    value: str
    after: str = ""
    frame: str = _PLAIN_FRAME


class Author:
    """Writes one label's examples. `number` and `unit` are typical of its values, where that is known."""

    def __init__(
        self, language: str, keywords: Sequence[str], words: Words, number: float = 45, unit: str = ""
    ) -> None:
        self._language, self._words, self._number, self._unit = language, words, number, unit
        self._stems: set[str] = set()
        self._samples = glossary("samples", language)
        names = [self._word(each) for each in keywords if not unit_of(each)]
        self._name = names[0] if names else self._samples["name"][0]
        self._keywords = [*names[:1], *(self._word(each) for each in keywords if unit_of(each))]

    def examples(self, rules: Sequence[Rule], check: Check) -> dict[int, str]:
        """By rule id, each rule's first draft that passes. A rule for which none does has no example."""
        waiting = {rule: islice(self._texts(rule), _MOST_DRAFTS) for rule in rules}
        found: dict[int, str] = {}
        while tried := [(rule, text) for rule, texts in waiting.items() if (text := next(texts, None))]:
            for (rule, _), passed in zip(tried, check(tried), strict=True):
                if passed:
                    is_mention = any(place == "mentions" for place, _ in rule.conditions)
                    found[rule.id] = self._shown(passed.text if is_mention else passed.marked())
                    del waiting[rule]
        return found

    def _shown(self, text: str) -> str:
        with_stems = re.sub(r"\w+", lambda word: word[0] + "…" * (word[0] in self._stems), text)
        return with_stems.replace("\n", "↵")

    def _texts(self, rule: Rule) -> Iterator[MadeUp]:
        is_mention = any(place == "mentions" for place, _ in rule.conditions)
        first = _Draft("", "") if is_mention else _Draft(self._name, "{n}")
        for draft in self._drafts(first, [*rule.on_words, *rule.on_facts], is_mention):
            text = draft.frame.replace(
                "»", f"» {draft.after}{_GLUE * (draft.frame[-1] != '»')}", bool(draft.after)
            )
            text = self._filled(text.replace("{name}", draft.name).replace("{value}", draft.value))
            text = re.sub(r" (?=/|[.,:;)%](?!\d))|(?<=[(/]) ", "", re.sub(" +", " ", text))
            text = re.sub(rf" ?{_GLUE} ?", "", re.sub(r" ?\n ?", "\n", text)).strip(" ")
            before, _, rest = text.partition("«")
            value, _, after = rest.rpartition("»")
            yield MadeUp(before + value + after, len(before), len(before) + len(value))

    def _filled(self, text: str) -> str:
        larger = plain(round(self._number * 1.25 + 0.5, 1 if self._number < 4 else 0))
        fields = {"{n}": plain(self._number), "{m}": larger, "{unit}": self._unit or "mg"}
        return re.sub(r"\{(?:n|m|unit)\}", lambda field: fields[field[0]], text)

    def _drafts(self, draft: _Draft, conditions: list[Condition], is_mention: bool) -> Iterator[_Draft]:
        if not conditions:
            yield draft
            return
        first, *others = conditions
        met = self._meeting(draft, first, is_mention)
        for each in islice(met, _MOST_SPELLINGS * 2 if others else _MOST_DRAFTS):
            yield from islice(self._drafts(each, others, is_mention), _MOST_SPELLINGS * 2)

    def _meeting(self, draft: _Draft, condition: Condition, is_mention: bool) -> Iterator[_Draft]:
        """Ways to change a draft so that a condition may hold, the most natural first."""
        place, pattern = condition
        if place in ("it is", "it is not", "in section", "unit of", "unit not of"):
            yield from self._with_fact(draft, condition, is_mention)
            return
        if place == "not part of":
            yield draft
            return
        if place == "not named":
            yield from (draft, draft._replace(name=""))
            return
        for text in self._spellings(pattern):
            if place == "mentions":
                yield from [draft] * (text in draft.value)
                yield draft._replace(value=f"{draft.value}, {text}".removeprefix(", "))
            elif place == "preceded by":
                before = text.replace("{n}", "{m}")
                yield from [draft._replace(name=f"{draft.name} {before}")] * (not re.match(r"\w", before))
                yield draft._replace(name=before)
            elif place == "followed by":
                name = "" if self._name in text and draft.name == self._name else draft.name
                after = text.replace("{n}", "{m}")
                for value in (draft.value, f"{draft.value} {{unit}}"):
                    yield draft._replace(
                        name=name, after=after + "kg" * after.endswith(f"/{_GLUE}"), value=value
                    )
            elif place == "named":
                yield draft._replace(name=text)
            elif place == "name has":
                beside = [] if text in self._keywords else [f"{text} {self._name}", f"{self._name} {text}"]
                beside = [text] * (self._name in text.split()[1:]) + beside
                other = f"{text} {self._samples['other thing'][0]}"
                yield from (draft._replace(name=name) for name in [*beside, other])
            else:
                yield from [draft] * (draft.value != "{n}")  # An earlier condition may have met this one too.
                for value in self._values(place, text, draft.value):
                    yield draft._replace(value=value, name=draft.name * (self._name not in value))

    def _values(self, place: str, text: str, value: str) -> list[str]:
        """Values that have this text in this place."""
        if place in ("is", "sized"):
            return [text if place == "is" else value.replace("{n}", text)]
        after_a_number = f"{value}{_GLUE * text.startswith('-')} {text.replace('{n}', '{m}')}"
        if re.search(r"\{n\}|\d", text):
            completed_text = (
                f"{text}{_GLUE * (text[-1] == '-')} {{m}}"
                if re.search(r"[/-]$| \w{1,2}$", text) and place != "ends with"
                else text
            )
            return [after_a_number] * text.startswith("-") + [completed_text, text, after_a_number]
        if text in NUMBER_WORDS:
            return [f"{text} {{unit}}", text, f"{text} {value}", after_a_number]
        if place == "starts with":
            return [f"{text} {value}", f"{text} {{unit}}", f"{text} mg", text, f"{text} {value}-{{m}}"]
        with_unit = f"{value} {{unit}} {text}"
        if text.startswith("/"):
            return [f"{value} {{unit}}", f"{value} mg{text.replace('{unit}', 'kg')}", with_unit]
        if text.endswith("/"):
            return [f"{value} {{unit}}", f"{value} {text}kg"]
        if unit_of(self._filled(text)):
            return [after_a_number, text]
        ends = [with_unit, after_a_number] if self._unit else [after_a_number, with_unit]
        if place == "ends with":
            return [f"{value} ({{m}})"] * (text == ")") + [text] * (text in ROMAN_NUMERALS) + [*ends, text]
        inside = [f"{value} {text} {{m}}"] * (text in (*CONJUNCTIONS, *RANGE_JOINERS))
        return [*inside, *[text] * (text in ROMAN_NUMERALS), f"{text} {value}", *ends, text]

    def _with_fact(self, draft: _Draft, condition: Condition, is_mention: bool) -> Iterator[_Draft]:
        place, options = condition.place, listed_options(condition)
        units = glossary("units", self._language)
        if place == "in section":
            for heading in (each for kind in options for each in self._headings(kind)):
                yield draft._replace(frame=f"{heading.upper()}: {draft.frame}")
        elif place.startswith("unit"):
            kinds = [kind for kind in ("mass", "length", *units) if (kind in options) == (place == "unit of")]
            for unit in dict.fromkeys(
                [*filter(None, [self._unit]), *(units.get(kind, "") for kind in kinds)]
            ):
                yield draft._replace(value=f"{draft.value} {unit}")
                yield draft._replace(after=unit)
        elif place == "it is not":
            yield from (draft, draft._replace(value=f"{draft.value} {{unit}}"))
            yield from (draft._replace(frame=each) for each in self._frames(["a date"], is_mention))
        else:
            for frame in self._frames(options, is_mention):
                yield draft._replace(frame=draft.frame.replace(_PLAIN_FRAME, frame))
            yield draft

    def _frames(self, traits: Sequence[str], is_mention: bool) -> list[str]:
        if is_mention:
            frames = glossary("mention_frames", self._language)
            return [
                each.replace("{value}", _PLAIN_FRAME) for trait in traits for each in frames.get(trait, ())
            ]
        # A negated number is rare, and reads oddly for most things, so any other trait goes first.
        traits = sorted(traits, key=lambda trait: trait == "negated")
        return [each for trait in traits for each in glossary("frames", self._language).get(trait, ())]

    def _headings(self, kind: str) -> list[str]:
        """Those in the model's language first."""

        def is_foreign(heading: str) -> bool:
            return not all(completed(word, self._language) for word in heading.split() if word[1:])

        return sorted(self._words.get(f"sections.{kind}", ()), key=is_foreign)[:2]

    def _word(self, text: str) -> str:
        """A family is spelt as a built-in word of it, or else as its stem, to be shown with an ellipsis."""
        if "*" not in text:
            return text
        if whole := completed(text.lower(), self._language):
            return whole
        self._stems.add(text.replace("*", ""))
        return text.replace("*", "")

    def _spellings(self, pattern: Pattern) -> list[str]:
        return list(islice(dict.fromkeys(self._all_spellings(pattern)), _MOST_SPELLINGS))

    def _all_spellings(self, pattern: Pattern) -> list[str]:
        match pattern:
            case Word(text) | Family(text):
                return [self._word(text) if isinstance(pattern, Family) else text]
            case Term("keyword", inner):
                return [*self._keywords, *self._spellings(inner)]
            case Term("unit" | "one unit") if self._unit:
                return ["{unit}", "mg"]
            case Kind(name) | Term(name) if name in self._samples:
                return list(self._samples[name])
            case Kind(name):
                return {"decimal": ["2.5"], "whole number": ["{n}", "4"]}.get(name, ["{n}"])
            case Term(_, inner):
                return first_words(pattern, self._language) or self._spellings(inner)
            case ShortWord(most):
                return [self._samples["link"][0][:most], "a"]
            case Range():
                return [plain(size) for size in _sizes_in(pattern, self._number)]
            case Spacing():
                return [{NO_SPACE: _GLUE, LINE_BREAK: "\n"}.get(pattern, "")]
            case Gap():
                return [""]
            case Choice():
                each = [self._spellings(option) for option in pattern.options[:_MOST_SPELLINGS]]
                return [its[0] for its in each if its] + [text for its in each for text in its[1:]]
            case Repeat(part, least, _):
                return [""] * (not least) + [
                    " ".join([text] * max(least, 1)) for text in self._spellings(part)
                ]
            case Phrase(parts):
                steps = [self._step(parts, at) for at in range(len(parts))]
                return [_in_a_row(texts) for texts in islice(product(*steps), _MOST_SPELLINGS)]

    def _step(self, parts: Sequence[Pattern], at: int) -> list[str]:
        """A gap before a value gets a linking word, and one that is long gets an ellipsis."""
        part = parts[at]
        if isinstance(part, Gap) and part.most:
            is_keyword = at == len(parts) - 1 and getattr(parts[at - 1], "name", "") == "keyword"
            is_long = part.most > _LONGEST_UNSAID_GAP and SIGN not in part.without
            return [self._samples["link"][0] if is_keyword else "…" * is_long, ""]
        spellings = self._spellings(part)
        # A second word of a kind reads better if it is another one.
        return spellings[1:] + spellings[:1] if part in parts[:at] and part != NUMBER else spellings


def _in_a_row(texts: Sequence[str]) -> str:
    """The second number of a phrase is the larger one."""
    first, found, rest = joined(filter(None, texts)).partition("{n}")
    return first + found + rest.replace("{n}", "{m}")


def _sizes_in(span: Range, typical: float) -> list[float]:
    low, high = span.low or 0, span.high
    middle = low * 1.2 + 1 if high is None else (low + high) / 2
    return [
        size
        for size in (typical, round(middle) or float(f"{middle:.1g}"), round(middle, 1), middle, low)
        if span.holds(size)
    ]
