"""Turns a declaration into an ordinary extractor: its scales, the default card and its own rules."""

import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from clinrex.errors import InputError, within
from clinrex.models.extractor import ExtractorModel
from clinrex.models.link_cards import nearest_links
from clinrex.models.scaling import IMPLAUSIBLE, implausible_term, rescaled
from clinrex.reader.facts import unit_kind
from clinrex.reader.kinds import AGE, CHANGE, DURATION
from clinrex.reader.specimens import ANOTHER_SPECIMEN, names_a_specimen
from clinrex.reader.vocabulary import READER_WORD
from clinrex.reader.word_files import built_in_words
from clinrex.rules.never import NEVER_A_VALUE
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import KINDS, SPACINGS, Term, choice, literal
from clinrex.rules.rule import Rule
from clinrex.rules.terms import keyword_term
from clinrex.runtime.choose import POINTS_PER_LOGIT, Calibration, LabelSettings
from clinrex.text.keywords import as_keywords
from clinrex.text.scales import Conversion, Scale
from clinrex.text.tokens import fold
from clinrex.text.units import is_known_unit, same_unit, unit_of
from clinrex.variables.declaration import Declaration, DeclaredLabel

LOOK_ALIKE = "look-alike"
NO_UNIT = "none"
"""The unit of a score or a count: a number that has a unit is then something else."""


@cache
def _defaults(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "defaults" / f"{name}.toml").read_text("utf-8"))


def extractor_of(name: str, declared: Declaration) -> ExtractorModel:
    """Its one label is `name`, unless the declaration lists labels."""
    if not (keywords := declared.all_keywords):
        raise InputError("a variable needs keywords: the names that notes give it, as in ferritin,ferritina.")
    labels = declared.labels or {name: DeclaredLabel()}
    scales = {label: _scale(declared, own) for label, own in labels.items()}
    terms = _terms(declared, scales.values())
    rules: list[Rule] = []
    for label, own in labels.items():
        for points, when in _card(declared, own, scales[label]):
            with within(f'the rule "{when}"'):
                conditions = parse_conditions(when, terms)
            rules.append(Rule(conditions, label, points, id=len(rules) + 1, origin="defined"))
    threshold, extent = _defaults("card")["threshold"], _defaults("card")["extent"]
    calibration = Calibration(-threshold / POINTS_PER_LOGIT, 1 / POINTS_PER_LOGIT, 0.0, threshold * 2)
    return ExtractorModel(
        name=name,
        method="scorecard",
        rules=tuple(rules),
        keywords=as_keywords([*keywords, *declared.near]),
        window=declared.window,
        reader_words=built_in_words(),
        cards=tuple(
            LabelSettings(label, threshold, calibration, extents=(extent,), scale=scale)
            for label, scale in scales.items()
        ),
        candidates={},
        links=nearest_links(
            {label: own.belongs_to for label, own in labels.items() if own.belongs_to}, rules
        ),
    )


def _standard_unit(declared: Declaration) -> str | None:
    """A unit that is no more than the keyword, as METs is, leaves nothing to convert."""
    unit = declared.unit
    if unit is None or fold(unit) == NO_UNIT:
        return None
    return None if fold(unit) in map(fold, declared.all_keywords) and not is_known_unit(unit) else unit


def _scale(declared: Declaration, own: DeclaredLabel) -> Scale:
    unit = _standard_unit(declared)
    substance = _substance(declared.all_keywords) if unit_kind(unit) == "concentration" else {}
    facts = Scale(
        bare_units=declared.bare_units,
        rare_units=declared.rare_units,
        usual=declared.usual,
        molar_mass=substance.get("molar_mass") if declared.molar_mass is None else declared.molar_mass,
        valence=substance.get("valence") if declared.valence is None else declared.valence,
        conversions=tuple(
            Conversion(each.unit, str(unit), each.factor, each.offset) for each in declared.conversions
        ),
    )
    return rescaled(facts, unit, own.range or declared.range, declared.site_unit)


def _substance(keywords: Iterable[str]) -> dict[str, Any]:
    spelt = set(map(fold, keywords))
    named = [each for each in _defaults("substances")["substances"] if spelt & set(map(fold, each["names"]))]
    return named[0] if len(named) == 1 else {}


def _terms(declared: Declaration, scales: Iterable[Scale]) -> dict[str, Term]:
    terms = {"keyword": keyword_term(declared.all_keywords), IMPLAUSIBLE: implausible_term(scales)}
    return with_terms(terms | look_alike_terms(declared), _defaults("card")["terms"] | declared.terms)


def look_alike_terms(declared: Declaration) -> dict[str, Term]:
    """The term for its `look_alikes`, if it has any."""
    listed = as_keywords(declared.look_alikes)
    return {LOOK_ALIKE: Term(LOOK_ALIKE, choice(map(literal, listed)))} if listed else {}


def with_terms(terms: dict[str, Term], sources: dict[str, str]) -> dict[str, Term]:
    """These terms, and after them those that a declaration spells out."""
    terms = dict(terms)
    for name, source in sources.items():
        with within(f"term {{{name}}}"):
            if name in (*KINDS, *SPACINGS, *terms):
                raise InputError("that name is taken. Choose another.")
            terms[name] = Term(name, parse(source, terms))
    return terms


def _card(declared: Declaration, own: DeclaredLabel, scale: Scale) -> Iterator[tuple[int, str]]:
    """Each rule's points and conditions. An own rule replaces a default that has the same conditions."""
    kinds = _unit_kinds(declared, scale)
    features = _features(declared, scale, kinds)
    allowed = {*declared.allow, *own.allow}
    if unknown := allowed.difference(*NEVER_A_VALUE):
        known = ", ".join(trait for traits in NEVER_A_VALUE for trait in traits)
        raise InputError(f"`allow` cannot have '{min(unknown)}'. It takes any of: {known}.")
    allowed |= {DURATION, AGE} if "time" in features else set()
    allowed |= {CHANGE} if "change" in features else set()
    allowed |= set() if "of blood" in features else {ANOTHER_SPECIMEN}
    never, in_context = ([trait for trait in traits if trait not in allowed] for traits in NEVER_A_VALUE)
    lists = {"{never}": never, "{never in context}": in_context, "{kinds of unit}": kinds}
    card = {}
    for rule in _defaults("card")["rules"]:
        when = rule["when"]
        for blank, options in lists.items():
            when = when.replace(blank, " | ".join(options) or blank)
        if rule.get("if", "always") in features and not any(blank in when for blank in lists):
            card[when] = rule["points"]
    card |= {rule.when: rule.points for rule in (*declared.rules, *own.rules)}
    return ((points, when) for when, points in card.items() if points)


def _unit_kinds(declared: Declaration, scale: Scale) -> list[str]:
    """The kinds of unit that a value may have. None are known where no unit was declared."""
    if scale.unit is None:
        kinds = ["points"] if declared.unit else []
        kinds += filter(None, map(unit_kind, declared.all_keywords if kinds else ()))  # As for pack-years.
    else:
        units = [scale.unit, *scale.bare_units, *scale.rare_units, *(each.unit for each in scale.conversions)]
        # To the reader a lone L is a flag, of no kind.
        kinds = [unit_kind(unit) or "volume" for unit in units if unit_of(unit)]
    return list(dict.fromkeys(kinds + declared.unit_kinds))


def _features(declared: Declaration, scale: Scale, kinds: list[str]) -> set[str]:
    """What the default card needs to know of a variable."""
    said = {word for keyword in declared.all_keywords for word in READER_WORD.findall(fold(keyword))}
    names_a_time = not said.isdisjoint(map(fold, _defaults("card")["time_words"]))
    may_be_a_result = "concentration" in kinds or not kinds
    asks_for_a_specimen = any(names_a_specimen(each, built_in_words()) for each in declared.all_keywords)
    holds = {
        "always": True,
        "unit": scale.unit is not None,
        "no unit": scale.unit is None,
        "known kinds": bool(kinds),
        "range": (scale.low, scale.high) != (None, None),
        "look-alikes": bool(as_keywords(declared.look_alikes)),
        "concentration": "concentration" in kinds,
        "of blood": may_be_a_result and not asks_for_a_specimen,
        "time": "time" in kinds if kinds else names_a_time,
        "time, not years": "time" in kinds and not same_unit(scale.unit, "years"),
        "change": not said.isdisjoint(built_in_words().folded("changes.words", "changes.directions")),
    }
    return {feature for feature, its in holds.items() if its}
