"""Files that a release saved still open, and give the same results.

Each folder here holds what one release wrote, from synthetic examples. Never write them again: a new release
gets a new folder.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import clinrex
from clinrex import Span, Value
from clinrex.data.labels_file import Entry, LabelsFile, begun_with

FORMAT_1, FORMAT_2 = (Path(__file__).parent / release for release in ("0.1.0", "0.2.0"))
RESULTS = [json.loads(line) for line in (FORMAT_2 / "results.jsonl").read_text("utf-8").splitlines()]

METS = "Goal is 9 METs. Today he achieved 7.5 METs."
EVERY_KIND = "No fuma. He achieved 7 METs. BP 120/80. Weight 70 kg. Continue aspirin 81 mg."
SMOKING = {"Exfumador desde hace 5 años.": "exfumador", "No fuma.": "no fumador"}


@pytest.mark.parametrize(
    ("method", "confidence", "rules"),
    [("scorecard", 0.9688, (11, 12, 15, 20, 23, 24)), ("redex", 0.8619, (3,))],
)
def test_an_extractor_gives_the_same_value(method, confidence, rules):
    model = clinrex.load(FORMAT_1 / f"extractor-{method}.json")
    assert model.extract(METS) == [
        Value("mets", 34, 37, "7.5", None, 7.5, None, None, None, confidence, rules, standard_value=7.5)
    ]
    assert {rule.origin for rule in model.rules} == {"learned"}


@pytest.mark.parametrize(
    ("method", "confidences"),
    [("scorecard", [0.9661, 0.9579]), ("fallback", [0.9561, 0.94])],
)
def test_a_classifier_gives_the_same_classes(method, confidences):
    model = clinrex.load(FORMAT_1 / f"classifier-{method}.json")
    decisions = model.classify_many(list(SMOKING))
    assert [each.label for each in decisions] == list(SMOKING.values())
    assert [each.confidence for each in decisions] == pytest.approx(confidences, abs=2e-4)
    assert {rule.origin for rule in model.rules} == {"learned"}


def test_applying_them_imports_no_training_code():
    models = sorted([*FORMAT_1.glob("*.json"), *FORMAT_2.glob("*.json")])
    script = (
        "import sys, clinrex\n"
        f"for path in sys.argv[1:]: assert any(clinrex.load(path).results([{EVERY_KIND!r}]))\n"
        "print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", script, *models], text=True).split())
    assert {"clinrex.models.extractor", "clinrex.models.classifier"} <= imported
    assert not imported & {"sklearn", "torch", "clinrex.learning", "clinrex.display"}


def test_a_labels_file_is_read_and_can_be_continued(tmp_path):
    path = shutil.copy(FORMAT_1 / "labels.jsonl", tmp_path)
    examples = clinrex.read_examples(path)
    assert [[each.text[start:end] for start, end, _ in each.spans] for each in examples] == [["4"], []]

    LabelsFile(path, begun_with(path)).add(Entry("e5", (added := clinrex.Example("No METs.", id="n5"),)))
    assert clinrex.read_examples(path) == [*examples, added]


@pytest.mark.parametrize("saved", RESULTS, ids=lambda saved: saved["model"])
def test_a_model_of_format_2_gives_the_same_rows(saved):
    model = clinrex.load(FORMAT_2 / saved["model"])
    rows = json.loads(json.dumps([row._asdict() for row in model.rows(model.results([saved["text"]])[0])]))
    assert [{name: cell for name, cell in row.items() if cell is not None} for row in rows] == saved["rows"]


@pytest.mark.parametrize("path", sorted(FORMAT_2.glob("*.json")), ids=lambda path: path.name)
def test_a_model_of_format_2_loses_nothing_when_saved_again(path, tmp_path):
    clinrex.load(path).save(tmp_path / path.name)
    assert json.loads((tmp_path / path.name).read_bytes()) == json.loads(path.read_bytes())


def test_a_labels_file_of_format_2_keeps_its_links_and_settings(tmp_path):
    path = shutil.copy(FORMAT_2 / "labels.jsonl", tmp_path)
    linked, empty, later = examples = clinrex.read_examples(path)
    assert (linked.above, empty.spans) == ("MEDICATIONS:\n", ())
    assert [(dose.label, drug.label) for dose, drug in linked.links + later.links] == [("dose", "drug")] * 2
    assert begun_with(path).labels == ("dose", "drug", "route")

    added = clinrex.Example("By mouth, 5 mg.", (Span(0, 8, "route"),), id="n5")
    LabelsFile(path, begun_with(path)).add(Entry("e5", (added,)))
    assert clinrex.read_examples(path) == [*examples, added]
