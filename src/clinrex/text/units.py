"""Units, simple or compound, and which spellings are the same one."""

import re
from functools import cache

from clinrex.text.lexicon import TIME_UNITS, UNITS
from clinrex.text.phrases import WORD_END, any_phrase, tokens_of
from clinrex.text.tokens import LETTER, NUMBER

_SPELLINGS = (
    "% percent",
    "mets met",
    "kg kgs kilo kilos kilogram kilograms kilogramos",
    "g gr gm gms gram grams gramo gramos grammi",
    "mg mgs mgr milligram milligrams miligramos",
    "μg ug mcg microgram micrograms microgramos",
    "lb lbs pound pounds libras",
    "oz ounces",
    "l liter liters litre litres litro litros litri",
    "ml cc milliliter milliliters mililitros",
    "dl",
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
_DIVISORS = "min h hr hrs hs hours horas ore d days dias weeks semanas m m² ml dl l cc g kg"
"""The units that may follow a slash and a number, as in `mg/8 h`."""
_USUAL = {spelling: line.split()[0] for line in _SPELLINGS for spelling in line.split()}


@cache
def unit_regex() -> re.Pattern[str]:
    """Matches a known unit in folded text, with its powers and whatever it is per.

    >>> unit_regex().match("ml/min/1.73 m2 at rest")[0]
    'ml/min/1.73 m2'
    """
    power = r"(?:\^?[23](?![.,]?\d)|\^-?\d)?"
    simple = any_phrase([*UNITS, *TIME_UNITS, "mm hg", "° c", "° f", "kg.m", "por ciento", "per cent"])
    timed = any_phrase(_DIVISORS.split())
    known = rf"(?:cm ?h[2₂]o|{simple}){power}"
    per = (
        rf"(?: ?/ ?| per | por )(?:1[.,]73(?: ?m[2²]?{power})?|{known}(?! ?[:=] ?\d))"
        rf"|/{NUMBER} ?{timed}{power}|/{LETTER}{{2,}}+"
    )
    # A letter, a slash and a letter is shorthand, such as s/p or d/c, unless the second is a usual divisor.
    shorthand = rf"{LETTER}/(?![dhlms]{WORD_END}){LETTER}{WORD_END}"
    scale = r"[x×*] ?10 ?(?:[e^*]\*? ?\d\d?|[⁰¹²³⁴-⁹]+|\(\d\d?\)|\d\d?(?= ?/))"
    return re.compile(rf"(?!{shorthand})(?:(?:{scale} ?|/ ?)?{known}|{scale})(?:{per}){{0,4}}")


def usual_spelling(unit: str) -> str:
    """The same for every spelling of a unit.

    >>> usual_spelling("Milligrams/día")
    'mg / d'
    """
    return " ".join(_USUAL.get(token, token) for token in tokens_of(unit))


def units_differ(one: str | None, other: str | None) -> bool:
    """Whether two units are surely not the same.

    >>> units_differ("kg", "lb"), units_differ("kg", "kilos"), units_differ("kg", None)
    (True, False, False)
    """
    pairs = zip(tokens_of(one or ""), tokens_of(other or ""), strict=False)
    return any(a in _USUAL and b in _USUAL and _USUAL[a] != _USUAL[b] for a, b in pairs)
