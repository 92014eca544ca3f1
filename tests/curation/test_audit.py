"""An audit's sample, and the estimates that come of it."""

from dataclasses import replace

import numpy as np
import pytest

import clinrex
from clinrex.curation.audit.estimate import Stratum, detection
from clinrex.curation.audit.findings import as_text
from clinrex.curation.audit.opening import open_audits
from clinrex.errors import InputError
from clinrex.models.classifier import ClassifierModel
from clinrex.models.extractor import ExtractorModel
from clinrex.rules.pattern import NUMBER
from clinrex.runtime.choose import LabelSettings
from clinrex.runtime.decide import Sum
from clinrex.text.records import Note, Span

MODEL = ExtractorModel(
    method="scorecard",
    rules=(),
    keywords=("mets",),
    cards=(LabelSettings("mets", 0),),
    candidates={"mets": NUMBER},
)
# The model takes every number: 30 are right and 10 wrong, and it misses 20 that are words.
TEXTS = ["7 METs"] * 30 + ["2 liver mets"] * 10 + ["ten METs"] * 20 + ["bone mets"] * 340 + ["no hit"] * 9
NOTES = [Note(text, f"n{at}") for at, text in enumerate(TEXTS)]
ROWS = [
    {"id": note.id, "model": MODEL.tag, **value._asdict()}
    for note in NOTES
    for value in MODEL.extract(note.text)
]


def audit_of(path, model, rows, notes, size):
    (audit,) = open_audits(path, [model], rows, notes, size)
    return audit


def reviewed(path, size, whole=False):
    audit = audit_of(path, MODEL, ROWS, NOTES, size)
    while audit.offer:
        text = audit.offer.item.text
        audit.answer((Span(0, len(text) if whole else text.index(" "), "mets"),) if "METs" in text else ())
    return audit


def test_reviewing_everything_gives_the_exact_figures(tmp_path):
    found = reviewed(tmp_path / "audit", 500).figures()["mets"]
    assert (found.precision, found.recall) == ((0.75,) * 3, (0.6,) * 3)


def test_each_stratum_counts_by_its_size_in_the_run(tmp_path):
    audit = reviewed(tmp_path / "audit", 40)
    found = audit.figures()["mets"]
    assert audit.sizes == {"with a value": 40, "with no value": 360}
    assert found.recall.value == pytest.approx(30 / (30 + 9 * found.missed))
    assert found.recall.low < 0.6 < found.recall.high
    assert "METs" not in as_text([audit])


def test_a_value_marked_with_other_edges_is_right_by_value_only(tmp_path):
    audit = reviewed(tmp_path / "audit", 500, whole=True)
    assert [audit.figures(exact)["mets"].precision.value for exact in (False, True)] == [0.75, 0]


def test_a_larger_sample_keeps_the_answers_and_another_run_is_refused(tmp_path):
    reviewed(tmp_path / "audit", 10)
    larger = audit_of(tmp_path / "audit", MODEL, ROWS[::-1], NOTES[::-1], 15)
    assert (larger.answered, larger.left()) == (20, 10)
    with pytest.raises(InputError, match="another run"):
        audit_of(tmp_path / "audit", MODEL, ROWS[1:], NOTES, 10)


def test_the_sample_is_remembered_and_cannot_shrink_past_its_answers(tmp_path):
    reviewed(path := tmp_path / "audit", 12)
    assert len(audit_of(path, MODEL, ROWS, NOTES, None).sample) == 24
    before = path.read_bytes()
    with pytest.raises(InputError, match="would leave out 4 of its answers"):
        audit_of(path, MODEL, ROWS, NOTES, 10)
    assert path.read_bytes() == before


def test_skips_are_counted_and_the_worst_that_they_could_hide_is_given(tmp_path):
    audit = audit_of(tmp_path / "audit", MODEL, ROWS, NOTES, 500)
    while audit.offer:
        audit.answer({"7 METs": (Span(0, 1, "mets"),), "2 liver mets": None}.get(audit.offer.item.text, ()))
    assert audit.figures()["mets"].precision.value == 1
    assert (
        "10 skipped items were left out; were each a mistake, precision and recall would be 75.0%"
        in as_text([audit])
    )


def test_notes_with_markup_are_reviewed_as_words(tmp_path):
    notes = [Note(f"<p>Peak&nbsp;<b>{n}</b> <i>METs</i></p>", f"n{n}") for n in range(5)]
    rows = [{"id": each.id, "model": MODEL.tag, **MODEL.extract(each.text)[0]._asdict()} for each in notes]
    audit = audit_of(tmp_path / "audit", MODEL, rows, notes, 10)
    while audit.offer:
        assert audit.offer.item.text.split()[::2] == ["Peak", "METs"]
        audit.answer((Span(5, 6, "mets"),))
    assert audit.figures(exact=True)["mets"][3:] == (5, 0, 0)


def test_a_variable_keeps_its_answers_when_others_join_its_audit_or_leave_it(tmp_path):
    other = replace(MODEL, name="liver", keywords=("liver",))
    rows = ROWS + [
        {"id": note.id, "model": other.tag, **value._asdict()}
        for note in NOTES
        for value in other.extract(note.text)
    ]
    reviewed(path := tmp_path / "audit.jsonl", 3)
    first, second = open_audits(path, [MODEL, other], rows, iter(NOTES))
    assert (first.answered, second.left(), second.file.path.name) == (6, 3, "audit-liver.jsonl")
    second.answer(())
    assert audit_of(path, other, rows, NOTES, None).answered == 1


def test_values_that_run_on_past_their_window_are_audited_too(tmp_path):
    model = clinrex.load("potassium")
    note = Note("Date\tK\tNa\n" + "".join(f"1/{day}/2020\t4.1\t140\n" for day in range(1, 21)), "n")
    rows = [{"id": "n", "model": model.tag, **value._asdict()} for value in model.extract(note.text)]
    (result,) = audit_of(tmp_path / "audit", model, rows, [note], 10).sample.values()
    assert [result.item.text[start:end] for start, end, _ in result.said] == ["4.1"] * 20


def test_the_order_does_not_betray_the_stratum(tmp_path):
    strata = [each.stratum for each in audit_of(tmp_path / "audit", MODEL, ROWS, NOTES, 40).sample.values()]
    assert 12 <= strata[:40].count("with a value") <= 28


@pytest.mark.parametrize(
    ("rows", "notes", "cause"),
    [
        (ROWS, NOTES[1:], "n0 is in the results but not in the notes"),
        (ROWS, [Note("9 METs", "n0"), *NOTES[1:]], "n0 has other text at 0-1"),
        (ROWS, [Note("7 days", "n0"), *NOTES[1:]], "n0 has no keyword near"),
        (ROWS[:3], NOTES[:40], r"finds a value in note n\d+, which the results lack"),
        (ROWS, [NOTES[0], *NOTES], "two notes have the id n0"),
        ([ROWS[0] | {"model": "mets@0"}], NOTES, "no row of model@"),
        ([{"id": "n0", "value": 7}], NOTES, "row 1 of the results lacks"),
    ],
)
def test_results_that_are_not_of_these_notes_are_refused(tmp_path, rows, notes, cause):
    with pytest.raises(InputError, match=cause):
        audit_of(tmp_path / "audit", MODEL, rows, notes, 10)
    assert not (tmp_path / "audit").exists()


def test_a_classifier_is_audited_class_by_class(tmp_path):
    model = ClassifierModel(method="scorecard", rules=(), classes=("no", "yes"), blend=Sum((0, 0), 1, 0))
    pairs = (
        [("yes", "yes")] * 6
        + [("yes", "no")] * 2
        + [("no", "yes")] * 3
        + [("no", "no")] * 9
        + [(None, "yes")]
    )
    rows = [{"id": str(at), "model": model.tag, "label": said} for at, (said, _) in enumerate(pairs)]
    audit = audit_of(
        tmp_path / "audit", model, rows, [Note(text, str(at)) for at, (_, text) in enumerate(pairs)], 20
    )
    while audit.offer:
        audit.answer(audit.offer.item.text)
    found = audit.figures()["yes"]
    assert (found.precision.value, found.recall.value) == (0.75, 0.6)


@pytest.mark.parametrize("missing", [0.002, 0.05])
def test_the_intervals_cover_the_truth_about_95_times_in_100(missing):
    random = np.random.RandomState(1)
    kinds = np.array([(1, 0, 0), (2, 0, 0), (0, 1, 0), (0, 1, 1), (1, 0, 1)])
    found = kinds[random.choice(5, 2000, p=[0.8, 0.1, 0.04, 0.03, 0.03])]
    passed = (random.rand(10_000, 1) < missing) * [0, 0, 1]
    right, wrong, missed = found.sum(axis=0) + passed.sum(axis=0)
    truth, covered = (right / (right + wrong), right / (right + missed)), []
    for _ in range(100):
        strata = [
            Stratum(len(each), each[random.choice(len(each), 100, False)], each is found)
            for each in (found, passed)
        ]
        covered.append(
            [each.low <= true <= each.high for each, true in zip(detection(strata), truth, strict=False)]
        )
    assert np.mean(covered, axis=0).min() >= 0.9
