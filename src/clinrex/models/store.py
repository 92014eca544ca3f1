"""Loads models: from their files, from a variable's declaration, or by name. That runs no code."""

import json
import logging
import os
import re
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from clinrex.data.paths import shown
from clinrex.errors import InputError, within
from clinrex.files import as_written
from clinrex.models.classifier import ClassifierModel
from clinrex.models.extractor import ExtractorModel
from clinrex.models.file_format import FORMAT_VERSION, Count, RuleRecord, check_of
from clinrex.reader.vocabulary import Words
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import KINDS, SPACINGS, Term
from clinrex.rules.rule import Rule
from clinrex.rules.ruleset import Privacy
from clinrex.text.keywords import as_keywords
from clinrex.variables.card import extractor_of
from clinrex.variables.catalogue import nearest_variables, variable_file
from clinrex.variables.class_card import classifier_of
from clinrex.variables.declaration import read_declaration

MOST_BYTES = 100_000_000

TrainedModel = ExtractorModel | ClassifierModel
OfAKind = TypeVar("OfAKind", ExtractorModel, ClassifierModel)
_KINDS: dict[str, type[TrainedModel]] = {"extractor": ExtractorModel, "classifier": ClassifierModel}
_WITH_UNITS = re.compile(
    r"(?P<source>.+?)(?: in (?P<unit>(?:(?! in ).){1,50}?))?(?:,? assuming (?P<site_unit>.{1,50}))?",
    re.IGNORECASE | re.DOTALL,
)

_is_file = os.path.isfile
"""Unlike `Path.is_file`, it never raises, whatever the text."""

log = logging.getLogger("clinrex")


class _Record(msgspec.Struct):
    clinrex_model: Literal[1, 2]
    kind: Literal["extractor", "classifier"]
    method: Literal["scorecard", "redex", "fallback"]
    keywords: list[str]
    window: Count
    privacy: Privacy
    settings: dict[str, Any]
    rules: list[RuleRecord]
    terms: dict[str, str]
    reader: dict[str, list[Annotated[str, msgspec.Meta(max_length=200)]]] | None = None


def load(
    path: str | os.PathLike[str], *, unit: str | None = None, site_unit: str | None = None
) -> TrainedModel:
    """A model, ready to apply: from its file, a variable's TOML file, or the name of a ready-made variable.

    `unit` is the one to give standard values in, and `site_unit` the one that the site's notes leave out.
    Both may follow the name instead, as in `"weight in kg assuming lb"`.

    >>> load("creatinine in umol/L").extract("Creatinine 1.5 mg/dL")[0].standard_value
    132.6
    """
    source, units = os.fspath(path), {"unit": unit, "site_unit": site_unit}
    found = None if _is_file(source) else _WITH_UNITS.fullmatch(source)
    # A path that is only mistyped may have an "in" too.
    if found and (_is_file(found["source"]) or _is_a_name(found["source"])):
        source, units = found["source"], {name: given or found[name] for name, given in units.items()}
    model = _read(_file_of(source))
    if units == {"unit": None, "site_unit": None}:
        return model
    with within(model.name):
        if not isinstance(model, ExtractorModel) or not all(card.scale.unit for card in model.cards):
            raise InputError("it has no unit to convert from. `clinrex edit --unit` gives an extractor one.")
        return model.edit(unit=units["unit"], site_unit=units["site_unit"])


def starting_from(start: object, kind: type[OfAKind]) -> OfAKind | None:
    """The model that an estimator's `start` stands for, if it has one."""
    model = load(start) if isinstance(start, str | os.PathLike) else start
    if model is None or isinstance(model, kind):
        return model
    raise InputError(f"`start` must be a trained {kind.kind}, its file, or the name of a ready-made one.")


def _is_a_name(source: str) -> bool:
    return re.fullmatch(r"[\w -]{1,60}", source) is not None


def _file_of(source: str) -> Path:
    """A file goes before a ready-made variable of its name, and neither hides the other without a word."""
    ready_made = variable_file(source)
    if _is_file(source):
        if ready_made:
            log.warning(
                f"{source} is a file here, which is used in place of the ready-made variable. "
                f"Write ./{source} to say so, or rename the file to get the variable."
            )
        return Path(source)
    if ready_made:
        for own in filter(_is_file, (f"{source}.json", f"{source}.toml")):
            log.warning(f"{source} is the ready-made variable. For the file here, write {own}.")
        return ready_made
    if _is_a_name(source) and not Path(source).is_dir():
        raise InputError(f"{source}: there is no such file or variable. {nearest_variables(source)}")
    return Path(source)


def _read(path: Path) -> TrainedModel:
    with within(shown(path)):
        try:
            if path.stat().st_size > MOST_BYTES:
                raise InputError(f"over {MOST_BYTES // 10**6} MB, so it is not a model. Check the path.")
            if path.suffix.lower() == ".toml":
                declared = read_declaration(path)
                return (classifier_of if declared.classes else extractor_of)(as_written(path.stem), declared)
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


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep the last of two fields with one name, and so lose an edit without a word."""
    if len(fields := dict(pairs)) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise InputError(f"`{name}` is given twice in one place. Keep one.")
    return fields


def _model(record: Any, path: Path) -> TrainedModel:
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
    model_class = _KINDS[stored.kind]
    particular = {name: value for name, value in record.items() if name not in _Record.__struct_fields__}
    return model_class(
        method=stored.method,
        rules=_rules(stored.rules, terms),
        keywords=as_keywords(stored.keywords),
        window=stored.window,
        privacy=stored.privacy,
        settings=stored.settings,
        reader_words=None if stored.reader is None else Words(stored.reader),
        name=as_written(path.stem),
        **model_class.fields_from(particular, terms, path),
    )


def _rules(records: list[RuleRecord], terms: dict[str, Term]) -> tuple[Rule, ...]:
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
        record.check for record, rule in zip(records, rules, strict=True) if record.check == check_of(rule)
    }

    def as_found(rule: Rule, check: str | None) -> Rule:
        if rule.is_users or check == check_of(rule):
            return rule
        # With no check it was typed in, and with another rule's it was copied from that rule's line.
        if check is None or check in intact:
            return replace(rule, origin="added", positives=0, negatives=0)
        return replace(rule, origin="edited")

    return tuple(as_found(rule, record.check) for record, rule in zip(records, rules, strict=True))
