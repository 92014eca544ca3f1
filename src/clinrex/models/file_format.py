"""What a model file holds: versioned UTF-8 JSON with a rule a line."""

import hashlib
import json
from dataclasses import asdict
from typing import Annotated, Any, Literal, get_type_hints

import msgspec

from clinrex.rules.readable import readable, readable_conditions
from clinrex.rules.rule import Rule
from clinrex.rules.ruleset import RuleSet

FORMAT_VERSION = 2
"""Format 2 adds the reader. A model that has no need of it is written as format 1, and so keeps its hash."""

Points = Annotated[int, msgspec.Meta(ge=-10_000, le=10_000)]
Count = Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]


class RuleRecord(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A rule that is not the user's has a `check`, by which a change made in the file is noticed."""

    id: Count | None = None
    label: str
    points: Points
    when: str
    positives: Count = 0
    negatives: Count = 0
    enabled: bool = True
    origin: Literal["learned", "defined", "edited", "added"] | None = None
    check: str | None = None


def record_of(named_tuple: Any, **types: Any) -> Any:
    """How a named tuple is stored: by its fields' names, and without those that have their defaults.

    `types` are for fields that have limits, and for fields that only the file has.
    """
    hints, defaults = get_type_hints(named_tuple) | types, named_tuple._field_defaults
    names = dict.fromkeys([*(name for name in types if name not in defaults), *hints])
    fields = [(name, hints[name], defaults.get(name, msgspec.NODEFAULT)) for name in names]
    return msgspec.defstruct(named_tuple.__name__, fields, forbid_unknown_fields=True, omit_defaults=True)


def dumps(model: RuleSet) -> str:
    rules = [
        RuleRecord(
            id=rule.id,
            label=rule.label,
            points=rule.points,
            when=readable_conditions(rule.conditions),
            positives=rule.positives,
            negatives=rule.negatives,
            enabled=rule.enabled,
            origin=None if rule.origin == "learned" else rule.origin,
            check=None if rule.is_users else check_of(rule),
        )
        for rule in model.rules
    ]
    record = {
        "clinrex_model": 1 if model.reader_words is None else FORMAT_VERSION,
        "kind": model.kind,
        "method": model.method,
        "keywords": model.keywords,
        "window": model.window,
        "privacy": asdict(model.privacy),
        "settings": dict(sorted(model.settings.items())),
        "rules": msgspec.to_builtins(rules),
        **model.record(),
        "terms": {name: readable(term.pattern) for name, term in model.terms.items()},
        **({} if model.reader_words is None else {"reader": dict(model.reader_words)}),
    }
    return _laid_out(record, "") + "\n"


def encoded(model: RuleSet) -> bytes:
    # Half a surrogate pair has no UTF-8 form, and its escape is the same in JSON.
    return dumps(model).encode(errors="backslashreplace")


def check_of(rule: Rule) -> str:
    said = json.dumps([rule.label, rule.points, readable_conditions(rule.conditions)])
    return hashlib.sha256(said.encode()).hexdigest()[:6]


def _laid_out(value: Any, indent: str) -> str:
    """JSON in which each rule, term or other small thing has a line to itself."""
    inner = indent + "  "
    if isinstance(value, dict) and value and len(indent) < 4:
        lines = [f"{inner}{_laid_out(key, inner)}: {_laid_out(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | tuple) and len(indent) < 4:
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
