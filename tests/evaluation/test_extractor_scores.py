import json
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrex
from clinrex import Example, Extractor, InputError, Span, demo
from clinrex.cli.main import main
from clinrex.evaluation import compare, crossval, evaluate
from clinrex.models.extractor import ExtractorModel
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.rule import Rule
from clinrex.runtime.choose import Calibration, LabelSettings


def model(when="followed by mets"):
    """Finds a number wherever the rule holds, with a confidence of one half."""
    return ExtractorModel(
        method="redex",
        rules=(Rule(parse_conditions(when), "mets", 1, id=1),),
        cards=(LabelSettings("mets", 1, Calibration()),),
        candidates={"mets": parse("{number}")},
    )


def example(marked, label="mets", **fields):
    spans = [Span(marked.index("«"), marked.index("»") - 1, label)] if "«" in marked else []
    return Example(marked.replace("«", "").replace("»", ""), tuple(spans), **fields)


NOTES = [
    example("reached «7» METs", id="right"),
    example("reached «> 4» METs", id="cut short"),
    example("METs: «9»", id="missed"),
    example("liver with 3 mets", id="wrong"),
    example("no test", id="nothing"),
]


def test_values_are_scored_by_exact_span_by_overlap_and_by_meaning():
    scores = evaluate(model(), NOTES)
    assert (scores.exact[3:], scores.overlap[3:], scores.by_value[3:]) == ((1, 2, 2), (2, 1, 1), (2, 1, 1))
    assert (scores.precision.value, scores.recall.value) == (1 / 3, 1 / 3)
    assert [each.correct for each in scores.outcomes] == [True, False, False, False, True]
    assert scores.calibration_error == pytest.approx(1 / 2 - 1 / 3)


def test_the_printed_scores_lead_with_the_values_found_and_explain_the_rest():
    scores = evaluate(model(), NOTES)
    printed = " ".join(str(scores).split())
    assert "found 2 of the reviewer's 3 values, and gave 1 that" in printed
    assert printed.index(f"by value {scores.by_value.precision}") < printed.index("exact span")
    assert all(f"{name}: " in printed for name in ("exact span", "overlap", "whole note"))
    assert scores.labels_by_value == {"mets": scores.by_value}


def test_each_note_has_one_outcome_as_in_the_redex_paper():
    by_note = evaluate(model(), [*NOTES, example("«5» then 6 METs")]).by_note
    assert by_note[5:] == (2, 2, 1, 1)
    assert (by_note.specificity.value, by_note.accuracy.value) == (1 / 3, 1 / 2)


def test_one_long_span_overlaps_only_one_value():
    scores = evaluate(model(), [example("«5 METs and 6» METs")])
    assert scores.overlap[3:] == (1, 1, 0)


def test_typed_values_are_scored_by_meaning_and_absent_ones_left_out(caplog):
    rows = [
        {"text": "7 METs, so 7 METs", "typed": "7.0"},
        {"text": "more than 4 METs", "typed": ">4"},
        {"text": "5 on the bike, goal 8 METs", "typed": "five"},
        {"text": "3 mets in the liver", "typed": "None"},
        {"text": "6 METs", "typed": "12"},
    ]
    with caplog.at_level(logging.WARNING):
        scores = evaluate(model(), rows)
    assert (scores.notes, scores.exact, scores.by_value[3:]) == (4, None, (2, 2, 1))
    assert scores.f1 == scores.by_value.f1
    assert "not in the note: 1 (example 5)" in caplog.text


def test_labels_match_in_any_case_and_unknown_ones_are_not_scored(caplog):
    scores = evaluate(model(), [example("«7» METs", "METS "), example("HR «80»", "pulse")])
    assert scores.f1.value == 1
    assert "not scored: example 2" in caplog.text and "pulse" not in caplog.text


def test_with_nothing_to_count_a_figure_is_absent_not_zero():
    scores = evaluate(model(), [example("no test")])
    assert scores.f1 == (None, None, None)
    assert json.loads(json.dumps(scores.as_dict(), allow_nan=False))["by_note"]["accuracy"]["value"] == 1


def test_scores_and_comparisons_quote_no_note():
    for result in evaluate(model(), NOTES), compare(model(), model("preceded by reached"), NOTES):
        assert "liver" not in str(result) + json.dumps(result.as_dict())


@pytest.mark.parametrize(
    ("scored", "examples", "cause"),
    [
        (model(), [], "no examples"),
        (model(), [example("HR «80»", "pulse")], "the model finds mets"),
        (model(), [Example("7 METs", label="fit")], "have classes"),
        (Extractor(), NOTES, "trained model"),
    ],
)
def test_what_cannot_be_scored_is_refused(scored, examples, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(scored, examples)


def test_comparing_lists_the_notes_that_changed_worst_first():
    comparison = compare(model(), model("preceded by mets ':'"), NOTES)
    assert [change[:2] for change in comparison.changes] == [
        ("right", "worse"),
        ("cut short", "worse"),
        ("missed", "better"),
        ("wrong", "better"),
    ]
    assert comparison.figures["f1"].change.value == pytest.approx(1 / 2 - 1 / 3)
    assert comparison.figures["f1_by_value"].change.value == pytest.approx(1 / 2 - 2 / 3)
    assert str(comparison).index("F1 by value") < str(comparison).index("F1 by exact span")


def test_a_model_does_not_differ_from_itself():
    comparison = compare(model(), model(), NOTES * 200)
    value, low, high = comparison.figures["f1"].change
    assert (value, comparison.changes) == (0, [])
    assert -0.02 < low < 0 < high < 0.02


def test_cross_validation_scores_each_note_with_a_model_that_never_saw_its_group():
    class Watched(Extractor):
        def fit(self, examples):
            seen.append({each.group for each in examples})
            return super().fit(examples)

    seen, examples = [], demo.mets(120)
    estimator = Watched(["mets"], "redex")
    scores = crossval(estimator, examples, 3)
    assert [each.example for each in scores.outcomes] == examples
    assert all(sum(each.group not in groups for groups in seen) == 1 for each in examples)
    assert not hasattr(estimator, "model_")
    assert scores.as_dict() == crossval(estimator, examples, 3).as_dict()
    assert scores.as_dict() != crossval(estimator, examples, 3, seed=1).as_dict()


@pytest.mark.parametrize(
    ("options", "cause"), [({"folds": 1}, "2 or more"), ({"folds": 6}, "6 groups"), ({"seed": -1}, "--seed")]
)
def test_impossible_folds_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        crossval(clinrex.Extractor(), NOTES, **options)


@settings(max_examples=8)
@given(st.permutations(NOTES * 2))
def test_the_order_of_the_notes_changes_no_figure(notes):
    assert evaluate(model(), notes).as_dict() == evaluate(model(), NOTES * 2).as_dict()


def typed(*rows):
    return [Example(text, typed=cell) for text, cell in rows]


def test_a_typed_ratio_is_scored_half_by_half_however_the_note_writes_it():
    rows = typed(
        ("BP 120/80.", "120/80"),
        ("Blood pressure is 134 over 86.", "134/86 mmHg"),
        ("SBP 150, DBP 90.", "150 / 90"),
        ("Systolic pressure 92.", "92/"),
        ("Cuff read 110/70.", "110/70"),
        ("BP 141/95.", ""),
    )
    scores = evaluate(clinrex.load("blood_pressure"), rows)
    counts = {label: each[3:] for label, each in scores.labels_by_value.items()}
    assert counts == {"systolic": (4, 1, 1), "diastolic": (3, 1, 1)}
    swapped = evaluate(clinrex.load("blood_pressure"), typed(("BP 120/80.", "80/120")))
    assert swapped.by_value[3:] == (0, 2, 2)
    with pytest.raises(InputError, match=r"example 7: .* as systolic/diastolic"):
        evaluate(clinrex.load("blood_pressure"), [*rows, *typed(("BP 120/80.", "120"))])


def test_a_sheet_of_ratios_trains_a_model_that_it_can_score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"p{n},Pulse {60 + n}; BP {110 + n}/{60 + n} today.,{110 + n}/{60 + n},{60 + n}" for n in range(30)
    ]
    (tmp_path / "bp.csv").write_text("\n".join(["patient,text,bp,Diastolic", *rows]))

    def run(command):
        assert main(command.split()) == 0
        return capsys.readouterr().out

    run("train extractor bp.csv --value-column bp --from blood_pressure -o bp.json")
    found = clinrex.load("bp.json").extract("Pulse 70; BP 128/70 today.")
    assert [(each.label, each.start) for each in found] == [("systolic", 13), ("diastolic", 17)]
    for column, right in ("bp", 60), ("Diastolic", 30):
        counts = json.loads(run(f"evaluate bp.csv --value-column {column} -m bp.json --json"))["by_value"]
        assert (counts["right"], counts["wrong"], counts["missed"]) == (right, 0, 0)


@pytest.mark.parametrize(
    ("variable", "note", "counts"),
    [
        ("weight", example("Weight «154 lb» (70 kg).", "weight"), (1, 0, 0)),
        ("temperature", example("Temp 38.5 C. Temperature «101.3 F».", "temperature"), (1, 0, 0)),
        ("weight", example("Weight 154 lb (70 kg).", "weight"), (0, 1, 0)),
        ("weight", example("Weight «154 lb». Weight 75 kg.", "weight"), (1, 1, 0)),
        ("weight", Example("Weight 154 lb (70 kg).", typed="154 lb (70 kg)"), (1, 0, 0)),
        ("weight", Example("Weight 154 lb. Weight 70 kg.", typed="70 kg; 154 lb"), (1, 0, 0)),
    ],
)
def test_a_value_that_is_repeated_in_another_unit_counts_once(variable, note, counts):
    assert evaluate(clinrex.load(variable), [note]).by_value[3:] == counts


def test_a_number_typed_without_its_comparator_is_the_notes_unless_the_note_has_it_plain():
    rows = typed(("at least 4 METs", "4"), ("over 6 METs, and 6 on the bike", "6"))
    assert [each.by_value for each in evaluate(model(), rows).outcomes] == [(1, 0, 0), (0, 1, 1)]


def test_whole_ratios_can_be_learned_under_the_label_of_a_half():
    rows = [Example(f"BP {110 + n}/{60 + n}.", typed=f"{110 + n}/{60 + n}") for n in range(30)]
    trained = Extractor(label="systolic", start="blood_pressure").fit(rows)
    assert trained.extract("BP 150/95.")[0].start == 3
