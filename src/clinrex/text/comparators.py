"""The lexicon's comparators with their regular variants, each with the sign that it stands for."""

from clinrex.text.lexicon import COMPARATORS, TRAILING_COMPARATORS
from clinrex.text.phrases import tokens_of

_EQUALS = {
    "than": (
        "{0} or equal to",
        "{0} or equal than",
        "{0} than or equal to",
        "equal or {0} than",
        "equal to or {0} than",
    ),
    "de": ("{0} o igual a", "{0} o igual que", "{0} o igual de", "igual o {0} de", "igual o {0} que"),
    "a": ("{0} o igual a", "{0} o iguales a", "{0} o uguale a", "igual o {0} a", "iguales o {0} a"),
    "que": ("{0} ou igual a", "{0} ou igual que"),
    "": ("{0} or equal to", "{0} or equal", "{0} or =", "{0} o igual a", "{0} o =", "= or {0}", "= / {0}"),
}


def _comparing() -> dict[tuple[str, ...], str]:
    signs = {entry: sign for sign, entries in COMPARATORS.items() for entry in entries}
    for sign in "<>":
        for entry in COMPARATORS[sign]:
            word, _, link = entry.partition(" ")
            for form in _EQUALS.get(link, ()) if link or word == sign else ():
                signs.setdefault(form.format(word), sign + "=")
    # Spanish joins "a" and "de" to the article: "superior al 50%".
    signs |= {entry + "l": sign for entry, sign in signs.items() if entry.endswith((" a", " de"))}
    return {tokens_of(entry): sign for entry, sign in signs.items()}


LEADING_SIGNS = _comparing()
TRAILING_SIGNS = {
    tokens_of(entry): sign for sign, entries in TRAILING_COMPARATORS.items() for entry in entries
}
