"""A model for places where clinrex cannot be installed: a standard-library module, or a list of regexes."""

import os
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from clinrex.display.bundling import bundle
from clinrex.display.links import link_sentence
from clinrex.display.overview import Overview
from clinrex.display.regex_list import regex_list
from clinrex.errors import InputError
from clinrex.files import replacing
from clinrex.reader.vocabulary import Words
from clinrex.rules.readable import readable_conditions
from clinrex.runtime.reference import RegexClassifier, RegexExtractor
from clinrex.version import __version__

Reference = RegexExtractor | RegexClassifier

_HEAD = '''\
"""A model exported by clinrex {version}. It needs Python 3.11 or newer, and nothing else.

`{call}(text)` gives the rows that `clinrex apply` writes for a note, as dicts.
The model is the data at the end of this file. To change it, edit the model and export it again.
"""
'''
_CALLS = {
    "extract": '''
def extract(text: str) -> list[dict]:
    """A row for each value in a note."""
    return [_row(value) for value in MODEL.extract(text)]
''',
    "classify": '''
def classify(text: str) -> dict:
    """The row for a note."""
    return _row(MODEL.classify(text))
''',
}
_ROW = """
def _row(result) -> dict:
    return {"model": TAG, **result._asdict(), "rules": cited(result.rules)}
"""


def export(overview: Overview, reference: Callable[[], Reference], path: str | os.PathLike[str]) -> None:
    """Write a module, or a list of regexes if the path ends in .txt."""
    suffix = Path(path).suffix.lower()
    if suffix == ".py":
        contents = module_source(overview, reference())
    elif suffix != ".txt":
        raise InputError(f"{path}: end the name in .py for a module, or in .txt for redex's list of regexes.")
    elif overview.links:
        raise InputError("a list of regexes cannot link values. Export this model to a .py file.")
    elif overview.candidates and overview.model.method == "redex":
        contents = regex_list(overview)
    else:
        raise InputError("only redex's rules work one at a time, as a list. Export this model to a .py file.")
    with replacing(path) as file:
        file.write(contents.encode())


def module_source(overview: Overview, reference: Reference) -> str:
    """The reference runtime's own source, and the model as data. Nothing of the model becomes code."""
    call = "extract" if isinstance(reference, RegexExtractor) else "classify"
    wordings = {
        rule.id: readable_conditions(rule.conditions) for rule in overview.model.rules if rule.enabled
    }
    wordings |= {
        rule.id: link_sentence(rule) for card in overview.links for rule in card.rules if rule.enabled
    }
    data = {
        "TAG": overview.tag,
        "PRIVACY": overview.privacy(),
        "READABLE_RULES": wordings,
        "MODEL": reference,
    }
    assigned = [f"{name} = {_literal(value)}\n" for name, value in data.items()]
    runtime = bundle(RegexExtractor.__module__, reserved=[*data, *_CALLS, "_row"])
    head = _HEAD.format(version=__version__, call=call)
    return "\n".join([head, runtime, _CALLS[call], _ROW, "", *assigned])


def _literal(value: Any, indent: str = "") -> str:
    """Python source for plain data and named tuples."""
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    inner = indent + "    "
    if isinstance(value, Mapping):
        opening, closing = ("Words({", "})") if isinstance(value, Words) else ("{", "}")
        items = [f"{_literal(key)}: {_literal(each, inner)}" for key, each in value.items()]
    elif hasattr(value, "_fields"):
        opening, closing = f"{type(value).__name__}(", ")"
        items = [f"{name}={_literal(each, inner)}" for name, each in value._asdict().items()]
    else:
        opening, closing = "()"
        items = [_literal(each, inner) for each in value]
    if sum(map(len, items)) < 80 or (opening == "(" and all(isinstance(each, str) for each in value)):
        return opening + ", ".join(items) + "," * (opening == "(" and len(items) == 1) + closing
    return "\n".join([opening, *(f"{inner}{item}," for item in items), indent + closing])
