"""What a card says once for all its rules: named lists, and the contexts that a classifier passes over."""

from collections import Counter
from collections.abc import Iterable, Sequence

from clinrex.display.language import glossary
from clinrex.display.phrases import FEW, Voice, alternatives, described, has_steps, listed
from clinrex.display.sentences import traits_at
from clinrex.reader.facts import CONTEXT_FLAGS
from clinrex.rules.pattern import Choice, Pattern, Range, Term, children_of, options_of
from clinrex.rules.rule import Condition, Rule, by_hit
from clinrex.rules.ruleset import RuleSet
from clinrex.rules.terms import IN_WORDS

Hit = tuple[Condition, ...]

_LONGEST_LIST = 30
"""A list with more words than this is cut short."""
_FEWEST_SHARING = 3


def card_voice(model: RuleSet, language: str) -> Voice:
    """A list of the model's own goes by its name if it is used twice, or is too intricate to quote."""
    plain = Voice(language)
    names = {
        term: f"[{term.name}]"
        for term, uses in _own_lists(model.rules).items()
        if has_steps(term.pattern, plain) or (uses > 1 and len(options_of(term)) > FEW)
    }
    hits = _hits(model.rules)
    return Voice(language, names, _passed_over(hits), model.keywords, _look_alike(hits))


def lead_voice(model: RuleSet, language: str) -> Voice:
    """A lead also stands where no list is spelt out, so it gives a much-used one by its first word."""
    plain = Voice(language)
    names = {
        term: f"a word such as {described(options_of(term)[0], plain)}"
        for term, uses in _own_lists(model.rules).items()
        if uses >= _FEWEST_SHARING and len(options_of(term)) > FEW and not has_steps(term.pattern, plain)
    }
    return Voice(language, names, keywords=model.keywords)


def spelt_out(voice: Voice) -> list[tuple[str, list[str]]]:
    """Each name, with the lines that say what it stands for."""
    return [(name, _contents(term.pattern, voice)) for term, name in voice.names.items()]


def exceptions(voice: Voice) -> str:
    """The sentence that stands for the exceptions that most rules share. Empty if there are none."""
    part = [f"part of {described(voice.look_alike, voice)}"] if voice.look_alike else []
    passed = [*voice.passed_over, *part]
    return f"Unless it says otherwise, a rule passes over words that are {listed(passed)}." * bool(passed)


def _contents(pattern: Pattern, voice: Voice) -> list[str]:
    if not isinstance(pattern, Choice) or len(pattern.options) <= _LONGEST_LIST:
        return alternatives(pattern, voice)
    first = Choice(pattern.options[: _LONGEST_LIST // 2])
    return [
        *alternatives(first, voice),
        f"{len(pattern.options) - len(first.options)} more, in the model file",
    ]


def _own_lists(rules: Iterable[Rule]) -> Counter[Term]:
    """How often each list is used that is not built in. One within another counts once for that."""
    uses: Counter[Term] = Counter()

    def count(pattern: Pattern) -> None:
        if isinstance(pattern, Term):
            is_of_sizes = pattern.name.endswith(IN_WORDS) or isinstance(options_of(pattern)[0], Range)
            if pattern.name in glossary("terms") or is_of_sizes:
                return
            uses[pattern] += 1
            if uses[pattern] > 1:
                return
        for child in children_of(pattern):
            count(child)

    for rule in rules:
        for place, pattern in rule.conditions:
            if place != "sized":
                count(pattern)
    return uses


def _hits(rules: Iterable[Rule]) -> list[Hit]:
    return [
        hit for rule in rules if rule.conditions[0].place == "mentions" for hit in by_hit(rule.conditions)
    ]


def _look_alike(hits: Sequence[Hit]) -> Pattern | None:
    """What most of a classifier's hits may not be part of."""
    barred = Counter(pattern for hit in hits for place, pattern in hit if place == "not part of")
    return next((each for each, sharing in barred.items() if _is_said_once(sharing, hits)), None)


def _passed_over(hits: Sequence[Hit]) -> tuple[str, ...]:
    """The contexts that most of a classifier's rules bar, if most rules then need no word on any of them."""
    barred = Counter(trait for hit in hits for trait in set(traits_at("it is not", hit)))
    usual = tuple(trait for trait in CONTEXT_FLAGS if barred[trait] > len(hits) / 2)
    sharing = sum(set(usual) <= {*traits_at("it is", hit), *traits_at("it is not", hit)} for hit in hits)
    return usual if _is_said_once(sharing, hits) else ()


def _is_said_once(sharing: int, hits: Sequence[Hit]) -> bool:
    """Whether so many of these hits share an exception that the card states it for all."""
    return sharing >= _FEWEST_SHARING and sharing > len(hits) / 2
