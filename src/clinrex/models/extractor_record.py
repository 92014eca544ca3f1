"""The fields of a model file that are particular to an extractor."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec

from clinrex.errors import within
from clinrex.models.file_format import Points, record_of
from clinrex.models.link_cards import LinksRecord
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import Pattern, Term
from clinrex.rules.readable import readable, readable_conditions
from clinrex.rules.rule import Rule, numbered_apart
from clinrex.runtime.choose import Calibration, LabelSettings
from clinrex.runtime.link import LinkCard
from clinrex.text.scales import Scale

_FORMAT_1_FIELDS = ("threshold", "min_confidence", "sizes")
"""Written even where empty. Later fields are left out where they are."""
_Weight = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
_ScaleRecord: Any = record_of(Scale)


class _CalibrationRecord(msgspec.Struct, forbid_unknown_fields=True):
    bias: _Weight
    per_point: _Weight
    per_lead: _Weight
    ceiling: Points


class _LabelRecord(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    label: str
    candidates: str | None = None
    extents: tuple[str, ...] = ()
    threshold: Points
    calibration: _CalibrationRecord
    min_confidence: Annotated[float, msgspec.Meta(ge=0, le=1)]
    sizes: tuple[Annotated[int, msgspec.Meta(ge=-100, le=100)], ...]
    scale: _ScaleRecord = msgspec.field(default_factory=_ScaleRecord)


class _Record(LinksRecord, forbid_unknown_fields=True, kw_only=True):
    exclusive: bool
    labels: Annotated[list[_LabelRecord], msgspec.Meta(min_length=1)]
    built_in: tuple[tuple[Points, str], ...] = ()


def stored_fields(
    cards: Sequence[LabelSettings],
    candidates: Mapping[str, Pattern],
    exclusive: bool,
    built_in: Sequence[Rule],
    links: Sequence[LinkCard],
) -> dict[str, Any]:
    labels = []
    for card in cards:
        fields = card._asdict() | {
            "calibration": card.calibration._asdict(),
            "scale": msgspec.to_builtins(_ScaleRecord(*card.scale)),
            "candidates": card.label in candidates and readable(candidates[card.label]),
        }
        labels.append({name: cell for name, cell in fields.items() if cell or name in _FORMAT_1_FIELDS})
    later = {
        "built_in": [(rule.points, readable_conditions(rule.conditions)) for rule in built_in],
        **msgspec.to_builtins(LinksRecord.of(links)),
    }
    return {"exclusive": exclusive, "labels": labels} | {name: its for name, its in later.items() if its}


def restored_fields(record: dict[str, Any], terms: Mapping[str, Term]) -> dict[str, Any]:
    """The arguments of `stored_fields`, from what it gave."""
    stored = msgspec.convert(record, _Record)
    cards, candidates = {}, {}
    for each in stored.labels:
        fields = msgspec.structs.asdict(each)
        fields["calibration"] = Calibration(*msgspec.structs.astuple(each.calibration))
        fields["scale"] = Scale(*msgspec.structs.astuple(each.scale))
        with within(f"candidates of {each.label}"):
            if (source := fields.pop("candidates")) is not None:
                candidates[each.label] = parse(source, terms)
        cards[each.label] = LabelSettings(**fields)
    with within("built_in"):
        built_in = numbered_apart((parse_conditions(when, terms), points) for points, when in stored.built_in)
    fields = {"cards": tuple(cards.values()), "candidates": candidates, "built_in": built_in}
    return fields | {"exclusive": stored.exclusive, "links": stored.link_cards()}
