"""Units, simple or compound, and which spellings are the same one."""

import re
import unicodedata
from functools import cache, lru_cache

from clinrex.text.lexicon import TIME_UNITS, UNITS
from clinrex.text.phrases import WORD_END, any_phrase, tokens_of
from clinrex.text.tokens import LETTER, NUMBER, fold

_SPELLINGS = (
    "% percent",
    "mets met",
    "kg kgs kilo kilos kilogram kilograms kilogramos",
    "g gr gm gms gram grams gramme grammes gramo gramos grammi",
    "mg mgs mgr milligram milligrams miligramos",
    "μg ug mcg microgram micrograms microgramos",
    "lb lbs pound pounds libras",
    "oz ounces",
    "l liter liters litre litres litro litros litri",
    "ml cc milliliter milliliters mililitros",
    "dl deciliter deciliters decilitre decilitres decilitro",
    "iu ui",
    "mmol",
    "μmol umol",
    "m meter meters metres metro metros",
    "cm cms centimeters centimetres centimetros",
    "mm millimeters millimetres milimetros",
    "inch inches",
    "ft feet",
    "min mins minute minutes minuto minutos minuti minuten",
    "h hr hrs hs hour hours hora horas ora ore heure heures stunden",
    "d day days dia dias giorno giorni die jour jours tag tage tagen",
    "wk wks week weeks semana semanas settimana settimane semaine semaines woche wochen",
    "mo mos month months mes meses mese mesi mois monat monate monaten",
    "yr yrs yo year years ano anos anno anni ans jahr jahre jahren",
)
_BEYOND_THE_LEXICON = (
    "mm hg, ° c, ° f, por ciento, per cent, gramme, grammes, deciliter, deciliters, decilitre, "
    "decilitres, decilitro, g %, gr %, gm %, gms %, mg %, µg %, mcg %, vol %, ℓ, u.i, i.u, c.c, "
    "pack-year, pack-years, pack year, pack years, paquetes-año"
)
_DIVISORS = "min h hr hrs hs hours horas ore d days dias weeks semanas m m² ml dl l cc g kg"
"""The units that may follow a slash and a number, as in `mg/8 h`."""
_USUAL = {spelling: line.split()[0] for line in _SPELLINGS for spelling in line.split()}
_REWRITINGS = (
    (r"(?: [.·*])? (\S+)(?: \^)? - 1\b", r" / \1"),
    (r"(?: [.·*])? (\S+)(?: \^)? - ([23])\b", r" / \1 \2"),
    (r"\b(?:per cent|por ciento)\b", "%"),
    (r"\b(?:per|por)\b|\\", "/"),
    (r" [.^](?!\S)", ""),
    (r"\bmm hg\b", "mmhg"),
    (r"\b(?:u i|i u)\b", "iu"),
    (r"\bc c\b", "ml"),
    (r"\b(?:packs?|paquetes) (?:- )?yr\b", "pack-yr"),
    (r"(?<=g) (?:(?:/ )?%|/ 100 ml)", " / dl"),
)
"""Other notations for the same unit, such as `kg.m-2`, `g per dl` and `g%`, as tokens with spaces between."""


@cache
def unit_regex() -> re.Pattern[str]:
    """Matches a known unit in folded text, with its powers and whatever it is per.

    >>> unit_regex().match("ml/min/1.73 m2 at rest")[0]
    'ml/min/1.73 m2'
    """
    power = r"(?:\^?[23](?![.,]?\d)|\^-?\d)?"
    inverse = r"(?:\^?-[123](?![.,]?\d)|⁻[¹²³])"
    simple = any_phrase([*UNITS, *TIME_UNITS, *_BEYOND_THE_LEXICON.split(", ")])
    timed = any_phrase(_DIVISORS.split())
    known = rf"(?:cm ?h[2₂]o|kg\.m(?=[2²])²?|{simple}){power}"
    per = (
        rf"(?:\.?/ ?| / ?|\\| per | por )(?:1[.,]73(?: ?m[2²]?{power})?|{known}(?! ?[:=] ?\d))"
        rf"|(?<!%)/{NUMBER} ?{timed}{power}|/{LETTER}{{2,}}+|[.·* ]{timed}{inverse}"
    )
    # A letter, a slash and a letter is shorthand, such as s/p or d/c, unless the second is a usual divisor.
    shorthand = rf"{LETTER}/(?![dhlms]{WORD_END}){LETTER}{WORD_END}"
    scale = r"[x×*] ?10 ?(?:[e^*]\*? ?\d\d?|[⁰¹²³⁴-⁹]+|\(\d\d?\)|\d\d?(?= ?/))"
    return re.compile(rf"(?!{shorthand})(?:(?:{scale} ?|/ ?)?{known}|{scale})(?:{per}){{0,4}}")


@lru_cache(maxsize=1 << 12)
def usual_spelling(unit: str) -> str:
    """The same for every spelling of a unit.

    >>> usual_spelling("Milligrams/día")
    'mg / d'
    """
    tokens = tokens_of(unicodedata.normalize("NFKC", fold(unit)))
    spelt = " ".join(_USUAL.get(token, token) for token in tokens)
    for written, usual in _REWRITINGS:
        spelt = re.sub(written, usual, spelt)
    return spelt


def units_differ(one: str | None, other: str | None) -> bool:
    """Whether two units are surely not the same.

    >>> units_differ("kg", "lb"), units_differ("kg", "kilos"), units_differ("kg", None)
    (True, False, False)
    """
    pairs = zip(usual_spelling(one or "").split(), usual_spelling(other or "").split(), strict=False)
    return any(a in _USUAL and b in _USUAL and a != b for a, b in pairs)
