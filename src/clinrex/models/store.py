"""Model files: versioned UTF-8 JSON with a rule a line. Loading one runs no code."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from clinrex.errors import InputError
from clinrex.files import as_written, replacing
from clinrex.models.model import Model, Privacy
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import KINDS, SPACINGS, Term, walk
from clinrex.rules.readable import readable, readable_conditions
from clinrex.rules.rule import Rule
from clinrex.text.keywords import as_keywords

FORMAT_VERSION = 1
MOST_BYTES = 100_000_000

Points = Annotated[int, msgspec.Meta(ge=-10_000, le=10_000)]
_Count = Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]
_CLASSES = {"extractor": "ExtractorModel", "classifier": "ClassifierModel"}


class _RuleRecord(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """A learned rule has a `check` of what it says, by which a change made in the file is noticed."""

    id: _Count | None = None
    label: str
    points: Points
    when: str
    positives: _Count = 0
    negatives: _Count = 0
    enabled: bool = True
    origin: Literal["learned", "edited", "added"] | None = None
    check: str | None = None


class _Record(msgspec.Struct):
    clinrex_model: Literal[1]
    kind: Literal["extractor", "classifier"]
    method: Literal["scorecard", "redex", "fallback"]
    keywords: list[str]
    window: _Count
    privacy: Privacy
    settings: dict[str, Any]
    rules: list[_RuleRecord]
    terms: dict[str, str]


def save(model: Model[Any], path: str | os.PathLike[str]) -> None:
    named = (node for pattern in model.patterns() for node in walk(pattern) if isinstance(node, Term))
    if clash := next((node.name for node in named if node != model.terms[node.name]), None):
        raise RuntimeError(f"two terms are named {clash}, and a model file could hold only one")
    contents = _encoded(model)
    with replacing(path) as draft:
        draft.write_bytes(contents)
        model.save_beside(Path(path))


def dumps(model: Model[Any]) -> str:
    rules = [
        _RuleRecord(
            id=rule.id,
            label=rule.label,
            points=rule.points,
            when=readable_conditions(rule.conditions),
            positives=rule.positives,
            negatives=rule.negatives,
            enabled=rule.enabled,
            origin=None if rule.origin == "learned" else rule.origin,
            check=_check(rule) if rule.origin == "learned" else None,
        )
        for rule in model.rules
    ]
    record = {
        "clinrex_model": FORMAT_VERSION,
        "kind": model.kind,
        "method": model.method,
        "keywords": model.keywords,
        "window": model.window,
        "privacy": asdict(model.privacy),
        "settings": dict(sorted(model.settings.items())),
        "rules": msgspec.to_builtins(rules),
        **model.record(),
        "terms": {name: readable(term.pattern) for name, term in model.terms.items()},
    }
    return _laid_out(record, "") + "\n"


def digest(model: Model[Any]) -> str:
    return hashlib.sha256(_encoded(model)).hexdigest()


def _encoded(model: Model[Any]) -> bytes:
    # Half a surrogate pair has no UTF-8 form, and its escape is the same in JSON.
    return dumps(model).encode(errors="backslashreplace")


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file: an extractor or a classifier, ready to apply."""
    path = Path(path)
    with within(str(path)):
        try:
            if path.stat().st_size > MOST_BYTES:
                raise InputError(f"over {MOST_BYTES // 10**6} MB, so it is not a model. Check the path.")
            record = json.loads(path.read_text(encoding="utf-8-sig"), object_pairs_hook=_object)
            json.dumps(record, allow_nan=False)  # Python reads NaN and Infinity, which are not JSON.
            return _model(record, path)
        except OSError as error:
            raise InputError(f"cannot be read ({error.strerror}). Check the path.") from None
        except InputError:
            raise
        except json.JSONDecodeError as error:
            cause = f"line {error.lineno}: {error.msg}"
        except msgspec.ValidationError as error:
            cause = str(error)
        except (ValueError, RecursionError):
            cause = "it is not plain UTF-8 JSON"
        raise InputError(f"not a model, or a damaged one ({cause}). Mend it, restore a copy or train again.")


@contextmanager
def within(place: str) -> Iterator[None]:
    """Add a place to the errors raised in a block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last of two fields with one name, and so lose an edit without a word."""
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"`{name}` is given twice in one place. Keep one.")
    return fields


def _model(record: Any, path: Path) -> Model[Any]:
    if not isinstance(record, dict) or "clinrex_model" not in record:
        raise InputError("not a clinrex model. Give the file that `clinrex train` wrote.")
    if isinstance(version := record["clinrex_model"], int) and version > FORMAT_VERSION:
        raise InputError(
            f"saved by a newer clinrex (model format {version}; this one reads {FORMAT_VERSION}). "
            "Upgrade clinrex."
        )
    stored = msgspec.convert(record, _Record)
    terms: dict[str, Term] = {}
    for name, source in stored.terms.items():
        with within(f"term {{{name}}}"):
            if name in (*KINDS, *SPACINGS):
                raise InputError("that name is part of the rule language. Choose another.")
            terms[name] = Term(name, parse(source, terms))
    model_class = getattr(import_module(f"clinrex.models.{stored.kind}"), _CLASSES[stored.kind])
    particular = {name: value for name, value in record.items() if name not in _Record.__struct_fields__}
    return model_class(
        method=stored.method,
        rules=_rules(stored.rules, terms),
        keywords=as_keywords(stored.keywords),
        window=stored.window,
        privacy=stored.privacy,
        settings=stored.settings,
        name=as_written(path.stem),
        **model_class.fields_from(particular, terms, path),
    )


def _rules(records: list[_RuleRecord], terms: dict[str, Term]) -> tuple[Rule, ...]:
    ids = Counter(record.id for record in records if record.id is not None)
    if repeated := [number for number, times in ids.items() if times > 1]:
        raise InputError(f"two rules have the id {repeated[0]}. Give each its own, or leave the id out.")
    new_ids = count(max(ids, default=0) + 1)
    rules = []
    for record in records:
        fields = msgspec.structs.asdict(record)
        fields["id"] = next(new_ids) if record.id is None else record.id
        fields["origin"] = record.origin or "learned"
        del fields["check"]
        with within(f"rule {fields['id']}"):
            rules.append(Rule(parse_conditions(fields.pop("when"), terms), **fields))
    intact = {
        record.check for record, rule in zip(records, rules, strict=True) if record.check == _check(rule)
    }

    def as_found(rule: Rule, check: str | None) -> Rule:
        if rule.origin != "learned" or check == _check(rule):
            return rule
        # With no check it was typed in, and with another rule's it was copied from that rule's line.
        if check is None or check in intact:
            return replace(rule, origin="added", positives=0, negatives=0)
        return replace(rule, origin="edited")

    return tuple(as_found(rule, record.check) for record, rule in zip(records, rules, strict=True))


def _check(rule: Rule) -> str:
    said = json.dumps([rule.label, rule.points, readable_conditions(rule.conditions)])
    return hashlib.sha256(said.encode()).hexdigest()[:6]


def _laid_out(value: Any, indent: str) -> str:
    """JSON in which each rule, term or other small thing has a line to itself."""
    inner = indent + "  "
    if isinstance(value, dict) and value and len(indent) < 4:
        lines = [f"{inner}{_laid_out(key, inner)}: {_laid_out(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict) and len(indent) < 4:
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
