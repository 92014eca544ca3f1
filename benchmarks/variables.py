"""Scores the variables that need no labels, beside an analyst's regexes.

    python -m benchmarks.variables DATA CASES [--held-out | --blind] [--errors]

A value is right if it overlaps a labelled one of its label, and has its standard value. `--held-out` scores
the notes that are labelled in held_out_measurements.jsonl, by a model, in place of DATA/measurements.
`--blind` scores the case reports of blind_measurements.jsonl. Their errors are never printed, so that
nothing is tuned on them.
"""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from math import isclose
from pathlib import Path

import clinrex
from benchmarks.context import records
from benchmarks.measurements import KEYWORDS, by_regex, f1, labelled, outcomes
from clinrex.models.extractor import ExtractorModel
from clinrex.text.values import quantity

DEFINED = {
    "chloride": ("chloride,cl", "mmol/L", "60..150"),
    "calcium": ("calcium,ca", "mg/dL", "3..20"),
    "albumin": ("albumin,alb", "g/dL", "0.5..7"),
    "blood_loss": ("blood loss,ebl", "mL", "0..20000"),
}
"""The keywords, unit and range of each one-line `define`."""
READY_MADE = [label for label in KEYWORDS if label not in DEFINED]
TOLERANCE = 0.005


def model_of(label: str) -> ExtractorModel:
    if label in DEFINED:
        return clinrex.define(label, *DEFINED[label])
    model = clinrex.load("blood_pressure" if label in ("systolic", "diastolic") else label)
    assert isinstance(model, ExtractorModel)
    return model


def has_standard_value(value: clinrex.Value, wanted: dict) -> bool:
    found = (value.standard_value, value.standard_low, value.standard_high)
    return all(
        one == other if one is None or other is None else isclose(one, other, rel_tol=TOLERANCE)
        for one, other in zip(found, map(wanted.get, ("standard", "low", "high")), strict=True)
    )


def judged(label: str, note: dict, values: list[clinrex.Value]) -> Iterator[tuple[str, tuple[int, int]]]:
    """As `outcomes`, but a value in the right place with another standard value is `off`."""
    found = {(value.start, value.end): value for value in values if value.label == label}
    for outcome, (start, end) in outcomes(list(found), labelled(note, label)):
        there = (each for each in note["values"] if each["start"] < end and start < each["end"])
        is_off = outcome == "right" and not any(has_standard_value(found[start, end], each) for each in there)
        yield "off" if is_off else outcome, (start, end)


def print_scores(title: str, labels: Iterable[str], notes: list[dict], show_errors: bool) -> None:
    ours, regexed = Counter[str](), Counter[str]()
    for label in labels:
        found = model_of(label).extract_many([note["text"] for note in notes])
        for note, values in zip(notes, found, strict=True):
            text = note["text"]
            regexed.update(outcome for outcome, _ in outcomes(by_regex(label, text), labelled(note, label)))
            for outcome, (start, end) in judged(label, note, values):
                ours[outcome] += 1
                if show_errors and outcome != "right":
                    around = f"{text[max(start - 90, 0) : start]}«{text[start:end]}»{text[end : end + 40]}"
                    print(f"{label}, {outcome}: {around!r}")
    off = ours.pop("off", 0)
    by_value, by_place = ours + Counter(false=off, missed=off), ours + Counter(right=off)
    size = by_place["right"] + by_place["missed"]
    print(f"| {title} | {size} | {f1(by_value):.3f} | {f1(by_place):.3f} | {f1(regexed):.3f} |")


def with_texts(labels: str, notes: Path) -> list[dict]:
    texts = {note["id"]: note["text"] for note in records(notes)}
    return [note | {"text": texts[note["id"]]} for note in records(Path(__file__).with_name(labels))]


def passes_by_standard_value(case: dict) -> bool:
    values, wanted = model_of(case["variable"]).extract(case["text"]), case["expect"]
    return len(values) == len(wanted) and all(
        value.label == each["label"] and has_standard_value(value, each)
        for value, each in zip(values, wanted, strict=True)
    )


def passes_by_value(case: dict) -> bool:
    """A snippet of the REDEx paper's Table 1, whose spans are read as the values that they stand for."""
    text = case["text"]
    wanted = [quantity(text, span["start"], span["end"])[:4] for span in case["spans"]]
    return wanted == [(it.comparator, it.value, it.low, it.high) for it in model_of("mets").extract(text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--held-out", action="store_true", help="score 60 further sample notes")
    parser.add_argument("--blind", action="store_true", help="score case reports that nothing was tuned on")
    parser.add_argument("--errors", action="store_true", help="print each error")
    options = parser.parse_args()
    data = options.data
    print("| Variables | Values | Place and standard value | Place | Regexes, place |\n|---|---|---|---|---|")
    if options.blind:
        reports = with_texts("blind_measurements.jsonl", data / "notes/notes.jsonl")
        for language in ("English", "Spanish"):
            print_scores(
                language, READY_MADE, [each for each in reports if each["language"] == language], False
            )
        return
    if options.held_out:
        notes = with_texts("held_out_measurements.jsonl", data / "notes/mtsamples.jsonl")
    else:
        notes = records(data / "measurements/notes.jsonl")
    print_scores("Ready-made", READY_MADE, notes, options.errors)
    print_scores("Defined in one line", DEFINED, notes, options.errors)
    for name, passes in (("variables", passes_by_standard_value), ("table1", passes_by_value)):
        cases = records(options.cases / f"{name}.jsonl")
        failed = [case["text"] for case in cases if not passes(case)]
        print(f"{name}.jsonl: {len(cases) - len(failed)} of {len(cases)} right", *failed, sep="\n  ")


if __name__ == "__main__":
    main()
