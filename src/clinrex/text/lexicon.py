"""The built-in words: how quantities are written. The cues that change what a mention means are the reader's.

English and Spanish come first, with the commonest Italian, Portuguese, French and German beside them.
Nothing here names a disease, a drug or a test. Entries match in any letter case, with or without accents.
"""


def _listed(entries: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry.strip() for entry in entries.split(",")))


def _counted(first: int, step: int, *languages: str) -> dict[str, int]:
    return {word: first + step * at for words in languages for at, word in enumerate(words.split())}


_PLAIN_NUMBER_WORDS = {
    **_counted(
        0,
        1,
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
        "sixteen seventeen eighteen nineteen",
        "cero uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis "
        "diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro veinticinco "
        "veintiséis veintisiete veintiocho veintinueve",
    ),
    **_counted(
        20,
        10,
        "twenty thirty forty fifty sixty seventy eighty ninety hundred",
        "veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa cien",
    ),
}
NUMBER_WORDS = {
    **_PLAIN_NUMBER_WORDS,
    **_counted(
        0,
        1,
        "zero uno due tre quattro cinque sei sette otto nove dieci undici dodici",
        "zéro un deux trois quatre cinq six sept huit neuf dix onze douze",
        "zero um dois três quatro cinco seis sete oito nove dez onze doze",
        "zero eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
    ),
    "una": 1,
}
DOUBTFUL_NUMBER_WORDS = (
    *(word for word in NUMBER_WORDS if word not in _PLAIN_NUMBER_WORDS and word not in ("três", "zéro")),
    *_listed("once, half, medio, media, mezzo, mezza"),
)
"""More often another word than a number, unless a unit follows: `due to`, `once daily`, `una masa`."""

HUNDREDS = _listed(
    "cient, doscient, trescient, cuatrocient, quinient, seiscient, setecient, ochocient, novecient"
)
MULTIPLES = {
    **dict.fromkeys(_listed("thousand, mil, mila, mille, tausend"), 10**3),
    **dict.fromkeys(_listed("million, millions, millón, millones, milione, milioni, millionen"), 10**6),
}
DECIMAL_WORDS = _listed("point, coma, punto, virgola, virgule, komma")
ROMAN_NUMERALS = {
    **_counted(1, 1, "i ii iii iv v vi vii viii ix x xi xii"),
    **_counted(2, 1, "iia iiia iva", "iib iiib ivb", "iic iiic"),
}
"""Some have a subclass, as in `class IIIb`. With one, the rest are more often words: `via`, `IVC`."""
SUBCLASSES = "abc"

COMPARATORS = {
    ">": _listed(
        ">, greater than, more than, higher than, older than, longer than, larger than, above, over, "
        "exceeding, exceeds, in excess of, mayor de, mayor que, mayor a, mayores de, mayores a, más de, "
        "superior a, superiores a, por encima de, maggiore di, superiore a, più di, oltre, maior que, "
        "mais de, acima de, supérieur à, supérieure à, plus de, größer als, mehr als, über"
    ),
    "<": _listed(
        "<, less than, fewer than, lower than, younger than, shorter than, smaller than, below, under, "
        "menor de, menor que, menor a, menores de, menores a, menos de, inferior a, inferiores a, "
        "por debajo de, minore di, inferiore a, meno di, abaixo de, inférieur à, inférieure à, moins de, "
        "kleiner als, weniger als, unter"
    ),
    ">=": _listed(
        "≥, >=, =>, >/=, > or =, at least, no less than, not less than, minimum of, minimum, "
        "greater than or equal to, greater or equal to, more than or equal to, equal to or greater than, "
        "al menos, por lo menos, como mínimo, mínimo de, mínimo, a partir de, mayor o igual a, "
        "mayor o igual que, igual o mayor a, igual o superior a, superior o igual a, almeno, pelo menos, "
        "au moins, mindestens"
    ),
    "<=": _listed(
        "≤, <=, =<, </=, < or =, at most, up to, no more than, not more than, no greater than, maximum of, "
        "maximum, less than or equal to, less or equal to, equal to or less than, hasta, como máximo, "
        "máximo de, máximo, no más de, menor o igual a, menor o igual que, igual o menor a, "
        "igual o inferior a, inferior o igual a, fino a, até, höchstens"
    ),
    "~": _listed(
        "~, ≈, ∼, about, around, approximately, approx, roughly, nearly, almost, aproximadamente, aprox, "
        "alrededor de, cerca de, en torno a, unos, unas, casi, circa, environ, etwa"
    ),
}
"""What stands before a number to make it a bound or an estimate."""

TRAILING_COMPARATORS = {
    ">=": _listed(
        "or more, or greater, or higher, or above, or older, or over, or longer, and above, and older, "
        "and over, and up, o más, o mayor, o mayores, o superior, en adelante, o più, ou mais, ou plus, "
        "oder mehr"
    ),
    "<=": _listed(
        "or less, or fewer, or lower, or below, or younger, or under, and below, and under, and younger, "
        "o menos, o menor, o menores, o inferior, o meno, ou menos, ou moins, oder weniger"
    ),
}

EQUAL_FORMS = {
    "than": _listed(
        "{0} or equal to, {0} or equal than, {0} than or equal to, equal or {0} than, equal to or {0} than"
    ),
    "de": _listed("{0} o igual a, {0} o igual que, {0} o igual de, igual o {0} de, igual o {0} que"),
    "a": _listed("{0} o igual a, {0} o iguales a, {0} o uguale a, igual o {0} a, iguales o {0} a"),
    "que": _listed("{0} ou igual a, {0} ou igual que"),
    "": _listed("{0} or equal to, {0} or equal, {0} or =, {0} o igual a, {0} o =, = or {0}, = / {0}"),
}
"""How "or equal to" is added to a comparator, by the word that the comparator ends in."""

PEAK_WORDS = _listed("maximum, minimum, máximo, mínimo, up to, hasta, fino a, até")
"""Comparators that begin so more often give a peak that was reached than a bound: "fever up to 39"."""
LIMIT_WORDS = _listed("can, could, may, able to, allowed, manages, tolerates, puede, capaz de, tolera")
"""Soon after one of these, they give a bound all the same: "can walk up to 2 miles"."""

RATIO_WORDS = _listed("over, sobre")
ALTERNATIVES = _listed("or, o, u, ou, oder")
MARGINS = _listed("±, +/-, +-, plus or minus, más menos")
AGE_ENDINGS = _listed("old, - old, of age, de edad, di età")
AGE_BOUNDS = _listed(
    "or older, or younger, and older, and younger, and above, and below, and over, and under, and up, "
    "o mayor, o mayores, o menor, o menores, en adelante"
)
"""After a length of time, these make it an age. `or more` does not."""
AGE_WORDS = _listed("age, aged, ages, edad")
ORDINAL_ENDINGS = _listed("st, nd, rd, th")
DECADE_WORDS = _listed("the, her, his, their, low, lower, mid, high, upper, early, late")
"""Before `30s`, these say that it means 30 to 39 and not 30 seconds."""

SPREAD_WORDS = _listed(
    "range, ranges, ranged, ranging, vary, varies, varied, varying, anywhere, runs, running, ran, "
    "fluctuates, fluctuated, fluctuating, oscila, oscilan, oscilaba, oscilando, rango"
)
CHANGE_WORDS = _listed(
    "from, desde, da, aumentó de, aumento de, subió de, pasó de, pasando de, ascendió de, mejoró de, "
    "incremento de, aumentando de, ascenso de"
)
"""After one of these, `5 to 10` is two values, unless a word of spread goes first: `ranging from 5 to 10`."""

AMOUNT_OF_CHANGE_WORDS = _listed("by, up, down, rose, risen, fell, fallen, dropped, increased, decreased")
"""After one of these, `0.4 to 1.7` may be a change and the level that it led to."""

COUNTED_WORDS = _listed("day, week, cycle, dose, visit, bed, room, number, día, semana, ciclo, número")
"""What a small number names, and so is not the thousands of the next: `day 3 250 mg`."""

RANGE_OPENERS = _listed("between, from, entre, desde, tra, fra, zwischen")
RANGE_JOINERS = _listed("-, ~, to, through, thru, a, hasta, bis")
CONJUNCTIONS = _listed("and, or, y, o, e, u, ou, et, ed, und, oder")

MONTHS = _listed(
    "january, february, march, april, may, june, july, august, september, october, november, december, jan, "
    "feb, apr, aug, oct, nov, dec, enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, "
    "octubre, noviembre, diciembre, gennaio, febbraio, aprile, maggio, giugno, luglio, settembre, ottobre, "
    "novembre, dicembre, janeiro, fevereiro, março, maio, junho, julho, setembro, outubro, novembro, "
    "dezembro, janvier, février, mars, avril, mai, juin, juillet, août, septembre, octobre, décembre"
)
FREQUENCIES = _listed(
    "daily, weekly, monthly, hourly, nightly, once, twice, times, every, each, per, q, qd, bid, tid, qid, "
    "qhs, prn, cada, vez, veces, diario, diaria, diarios, diarias, semanal, semanales, mensual, ogni, volte, "
    "fois, täglich"
)
GRADES = _listed(
    "class, classes, grade, grades, stage, stages, type, level, score, clase, clases, grado, estadio, tipo, "
    "nivel, puntuación, classe, stadio, punteggio, stade, grau, grad, stadium"
)

NEGATIONS = _listed(
    "no, not, non, never, none, without, denies, denied, deny, denying, negative, neither, nor, unable, "
    "cannot, can't, couldn't, doesn't, didn't, don't, isn't, wasn't, hasn't, won't, absent, absence, failed, "
    "fails, sin, ni, nunca, jamás, niega, negó, negativo, negativa, ningún, ninguna, ninguno, ausencia, "
    "incapaz, tampoco, senza, nega, assenza, não, sem, pas, sans, aucun, aucune, kein, keine, nicht, ohne"
)
"""Before a number, these are no name of it: a span that reads `not 5` is not the value 5."""
REFERENCES = _listed(
    "normal, reference, ref, range, limit, limits, uln, nv, vn, normales, referencia, rango, límite, lsn, "
    "normale, normali, riferimento, norme"
)
STOPS = _listed("., ;, !, ?")
LINKS = _listed(
    "of, was, is, were, are, at, with, the, an, as, in, on, for, by, de, del, la, el, los, las, en, con, "
    "por, para, al, es, era, fue, di, della, il, da, do, com, du, des, le, les, avec, von, mit, der"
)
