"""A model for places where clinrex cannot be installed: a standard-library module, or a list of regexes."""

import json
import os
from collections.abc import Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from clinrex import __version__
from clinrex.errors import InputError
from clinrex.files import replacing
from clinrex.models.bundling import bundle
from clinrex.models.classifier import ClassifierModel
from clinrex.models.extractor import ExtractorModel
from clinrex.models.model import Model
from clinrex.models.show import privacy_statement, sections
from clinrex.rules.pattern import Choice, Pattern, Phrase, Repeat, Term, reach
from clinrex.rules.readable import readable_conditions
from clinrex.rules.regex import AFTER_A_TOKEN, regex
from clinrex.rules.rule import Rule
from clinrex.text.records import cited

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
_LIST_HEAD = """\
# One regex a line, for Python 3.11 or newer. The first group is the value.
# They expect text in lower case, with no accents and plain dashes, and a line break at each end.
# Keyword windows, tiers and overlaps are left to you. An exported .py module does all of this.
"""


def export(model: Model[Any], path: str | os.PathLike[str]) -> None:
    """Write a module, or a list of regexes if the path ends in .txt."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".py", ".txt"):
        raise InputError(f"{path}: end the name in .py for a module, or in .txt for redex's list of regexes.")
    contents = module_source(model) if suffix == ".py" else regex_list(model)
    with replacing(path) as draft:
        draft.write_bytes(contents.encode())


def module_source(model: Model[Any]) -> str:
    """The reference runtime's own source, and the model as data. Nothing of the model becomes code."""
    assert isinstance(model, ExtractorModel | ClassifierModel)
    call = "extract" if model.kind == "extractor" else "classify"
    records: set[type] = set()
    data = {
        "TAG": model.tag,
        "PRIVACY": privacy_statement(model),
        "READABLE_RULES": {
            rule.id: readable_conditions(rule.conditions) for rule in model.rules if rule.enabled
        },
        "MODEL": model.reference(),
    }
    assigned = [f"{name} = {_literal(value, records)}\n" for name, value in data.items()]
    runtime = bundle([cited, *sorted(records, key=lambda record: record.__name__)])
    return "\n".join(
        [_HEAD.format(version=__version__, call=call), runtime, _CALLS[call], _ROW, "", *assigned]
    )


def _literal(value: Any, records: set[type], indent: str = "") -> str:
    """Python source for plain data and named tuples, whose classes are added to `records`."""
    if value is None or isinstance(value, bool):
        return repr(value)
    if isinstance(value, str):
        return repr(str(value))
    if isinstance(value, Real):
        return repr(int(value) if isinstance(value, Integral) else float(value))
    inner = indent + "    "
    if isinstance(value, Mapping):
        opening, closing = "{}"
        items = [f"{_literal(key, records)}: {_literal(each, records, inner)}" for key, each in value.items()]
    elif hasattr(value, "_fields"):
        records.add(type(value))
        opening, closing = f"{type(value).__name__}(", ")"
        items = [f"{name}={_literal(each, records, inner)}" for name, each in value._asdict().items()]
    else:
        opening, closing = "()"
        items = [_literal(each, records, inner) for each in value]
    if sum(map(len, items)) < 80:
        return opening + ", ".join(items) + "," * (opening == "(" and len(items) == 1) + closing
    return "\n".join([opening, *(f"{inner}{item}," for item in items), indent + closing])


def regex_list(model: Model[Any]) -> str:
    """Each of redex's rules as one regex, with a comment line before it."""
    if not isinstance(model, ExtractorModel) or model.method != "redex":
        raise InputError("only redex's rules work one at a time, as a list. Export this model to a .py file.")
    lines = []
    for label, title, rules in sections(model):
        for rule in rules:
            if rule.enabled:
                lines += [f"# rule {rule.id}, {json.dumps(label)}, {title}", _whole_regex(model, rule)]
    return _LIST_HEAD + "".join(f"{line}\n" for line in lines)


def _whole_regex(model: ExtractorModel, rule: Rule) -> str:
    by_place = dict(rule.conditions)
    plain = len(by_place) == len(rule.conditions) and by_place.keys() <= {"preceded by", "is", "followed by"}
    if rule.points <= 0 or not plain:
        raise InputError(
            f"rule {rule.id} cannot be one regex in a list. Switch it off, or export to a .py file."
        )
    before, after = (regex(by_place.get(place, Phrase(()))) for place in ("preceded by", "followed by"))
    value = regex(_longest_first(by_place.get("is", model.candidates[rule.label])))
    # What follows is only looked at, so that it can be the next value's context too.
    return rf"{AFTER_A_TOKEN}{before}\s*+({value})(?={after})"


def _longest_first(pattern: Pattern) -> Pattern:
    """A regex takes the first option that fits, where the runtimes take the longest span."""
    match pattern:
        case Choice(options):
            # The printer moves an option of one token to the front, unless it is a phrase.
            ordered = sorted(map(_longest_first, options), key=reach, reverse=True)
            longer = tuple(each for each in ordered if reach(each) > 1)
            rest = tuple(each for each in ordered if reach(each) <= 1)
            return Choice((*longer, Phrase((Choice(rest),)))) if longer and rest else Choice(tuple(ordered))
        case Phrase(parts):
            return Phrase(tuple(map(_longest_first, parts)))
        case Repeat(part, least, most):
            return Repeat(_longest_first(part), least, most)
        case Term(_, inner):
            return _longest_first(inner)
    return pattern
