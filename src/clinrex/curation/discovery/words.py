"""Folded words that help to cut a name out of what the reader found before a number."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


MEASURE_NOUNS = _words("rate count score index scale class grade stage time indice escala tasa tiempo")
"""The reader passes over these, but they are part of what a thing is called: `heart rate`."""

GENITIVES = _words("of de del")
"""The prepositions that a name may hold: `fracción de eyección`."""

CLAUSE_WORDS = _words(
    """
    where whereby until till unless once whether can could will would shall should must might able unable
    donde cuando hasta mientras puede pudo debe
    """
)
"""Conjunctions and auxiliary verbs, which no name holds."""

OPENERS = _words("a an using un una mediante")
"""These open a noun phrase of its own."""

CODE_WORDS = _words("# code codes cpt icd serial model lot codigo cie modelo lote")
"""A bare number after one of these identifies something."""

NOT_NAMES = _words(
    """
    patient patients he she we you him them who whom what those each every any other others another several
    additional further extra approximate small large big little times
    adicional aproximado pequeno pequena gran grande veces
    multiple single second third twice given made put set use used using make take takes took
    gets got give gave size number numbers case figure fig table image images page item
    paciente pacientes varon mujer hombre nino nina el ella ello cada otro otra otros otras cual cuales donde
    caso figura tabla imagen numero dia dias diario diaria diarios diarias
    """
)
"""Pronouns, common verbs and adjectives. A phrase of these alone names nothing that is measured."""

TIME_NOUNS = _words("time duration stay interval latency tiempo duracion estancia intervalo latencia")
"""With one of these in its name, a length of time is a measurement."""

DOSE_UNITS = ("mg", "mcg", "g", "mEq", "mmol", "U", "IU")
"""With whatever they are per, unless that is a volume."""

VERB_ENDINGS = ("aron", "ieron", "aban")
"""Spanish ones, beside the reader's."""
