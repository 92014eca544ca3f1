import json
from dataclasses import asdict, replace

import pytest

from clinrex import Example, Span, demo
from clinrex.cli.main import main
from clinrex.curation.check_report import check
from clinrex.data.read import read_rows


def saved(path, examples):
    records = [asdict(each) | {"spans": [span._asdict() for span in each.spans]} for each in examples]
    path.write_text("".join(json.dumps(each) + "\n" for each in records), "utf-8")
    return str(path)


def mets(text, value=None):
    return Example(text, (Span(text.index(value), text.index(value) + len(value), "mets"),) if value else ())


def cases(examples, **options):
    findings = check(examples, quick=True, **options).findings
    return {each.code: [(case.place, case.detail) for case in each.cases] for each in findings}


CLEAN = [mets(f"He reached {number} METs", str(number)) for number in range(10, 22)]
FAULTY = [*CLEAN, mets("He reached 10 METs"), mets("SECRET 7.5 METs", "7"), mets("SECRET workload 9", "9")]


def test_clean_labels_have_no_findings():
    assert cases(CLEAN, keywords="mets") == {}


def test_conflicts_cut_words_and_missed_values_are_found_with_their_places():
    assert cases(FAULTY, keywords="mets") == {
        "conflict": [("example 13", "no such span, but example 1 has mets at 11-13")],
        "cut_word": [("example 14", "mets at 7-8")],
        "out_of_reach": [("example 15", "mets at 16-17 is in a note with no keyword")],
    }


def test_a_value_past_the_window_is_missed_and_digits_against_letters_cut_nothing():
    examples = [*CLEAN, mets("METs were at peak 9", "9"), mets("7METs", "7")]
    assert cases(examples, keywords="mets", window=2) == {
        "out_of_reach": [("example 13", "mets at 18-19 is too far from a keyword")]
    }


def test_overlaps_and_copies_across_patients_are_pointed_out():
    both = Example("4-6 METs", (Span(0, 3, "mets"), Span(2, 3, "mets")))
    assert cases([*CLEAN, replace(both, group="a"), replace(both, group="b")]) == {
        "overlap": [("example 13", "mets at 2-3"), ("example 14", "mets at 2-3")],
        "shared_text": [("example 14", "the same as example 13")],
    }


def test_a_rare_class_is_asked_about_and_copies_may_differ_in_case():
    examples = [Example(f"smokes {number}", label="smoker") for number in range(10)]
    assert cases([*examples, Example("SMOKES  3", label="smokr")]) == {
        "conflict": [("example 11", "smokr, but example 4 has smoker")],
        "rare": [("smokr", "has 1; is it a slip for smoker?")],
    }


def test_notes_with_no_keyword_are_lost_only_if_their_class_is_not_the_usual_one():
    examples = [Example(f"{text} {n}", label=text) for text in ("smoker", "unknown") for n in range(10)]
    assert cases([*examples, Example("2 ppd", label="smoker")], keywords="smok*") == {
        "out_of_reach": [("example 21", "smoker is in a note with no keyword")]
    }


def test_typed_values_conflict_only_if_they_mean_different_things():
    examples = [Example(f"{number} or 30 METs", typed=str(number)) for number in range(10)]
    copies = [replace(examples[5], typed="5.0"), replace(examples[6], typed="30")]
    assert cases(examples + copies) == {
        "conflict": [("example 12", "one typed value, but example 7 has another")]
    }


def test_typed_values_must_be_in_the_note_and_near_a_keyword():
    examples = [Example(f"workload {number} METs", typed=str(number)) for number in range(10)]
    examples += [Example("5 METs", typed="6"), Example("METs not done, but 8 before", typed="8")]
    assert cases(examples, keywords="mets", window=2) == {
        "out_of_reach": [("example 12", "the typed value is too far from a keyword")],
        "absent": [("example 11", "the typed value was not found")],
    }
    assert check(examples, quick=True).suggestion.keywords[0] in ("workload", "mets")


def doubted(examples, task):
    (finding,) = (each for each in check(examples, demo.KEYWORDS[task]).findings if each.code == "doubt")
    return [case.id for case in finding.cases]


def test_cross_validation_finds_classes_that_were_swapped():
    examples = demo.obesity(200)
    classes = {each.label for each in examples}
    wrong = {each.id: replace(each, label=min(classes - {each.label})) for each in examples[::40]}
    found = doubted([wrong.get(each.id, each) for each in examples], "obesity")
    assert len(set(found[:8]) & set(wrong)) >= 4


def test_cross_validation_finds_values_that_were_not_labelled():
    examples = demo.mets(240)
    wrong = {each.id: replace(each, spans=()) for each in [each for each in examples if each.spans][::30]}
    found = doubted([wrong.get(each.id, each) for each in examples], "mets")
    assert len(set(found) & set(wrong)) >= len(wrong) / 2
    assert len(found) <= 3 * len(wrong)


def test_a_typed_value_is_doubted_if_the_model_finds_another_but_not_if_it_finds_a_part():
    rows = [(f"Room {n + 30}, reached {n % 9 + 2} METs.", str(n % 9 + 2)) for n in range(80)]
    rows += [("Room 31, reached 6 METs plus.", "6 METs plus"), ("Room 32, reached 7 METs.", "32")]
    rows += [("Room 33, reached 8 METs.", "")]
    examples = [Example(text, typed=typed, id=typed) for text, typed in rows]
    (finding,) = (each for each in check(examples, "mets").findings if each.code == "doubt")
    assert sorted(case.detail.partition(" (")[0] for case in finding.cases) == [
        "has a value typed, but the right one seems to be at characters 17-18",
        "has no value typed, but seems to have one at characters 17-18",
    ]


def test_a_name_is_suggested_before_a_unit():
    names = ["albumin"] * 7 + ["alb"] * 3
    examples = [mets(f"{name} {n} g/dl", str(n)) for n, name in enumerate(names * 3)]
    assert check(examples, quick=True).suggestion.keywords == ("albumin", "alb")


def test_too_little_to_cross_validate_is_said_and_is_no_error():
    assert "were not cross-validated" in str(check([Example("a", label="x"), Example("b", label="x")]))


def test_keywords_are_suggested_from_words_that_several_patients_share():
    examples = [
        replace(
            mets(f"Zelda seen today. Plan made and sent on. {phrase} 7 at the peak", "7"), group=str(number)
        )
        for number, phrase in enumerate(["Workload", "workloads", "Tolerance"] * 6)
    ]
    examples += [Example(f"seen today {number}, plan made and sent at the peak") for number in range(30)]
    examples += [replace(mets(f"Quentin {number}", str(number)), group="q") for number in range(6)]
    suggestion = check(examples, quick=True).suggestion
    assert (suggestion.keywords, suggestion.reached) == (("workload*", "tolerance"), 18 / 24)
    assert check(examples, "workload", quick=True).suggestion is None


def test_a_classifier_is_suggested_the_words_that_tell_its_classes_apart():
    words = {"current": "smokes", "former": "cessation"}
    examples = [
        Example(f"Seen {n}, patient {word}", label=name) for name, word in words.items() for n in range(10)
    ]
    assert set(check(examples, quick=True).suggestion.keywords) == {"smokes", "cessation"}


def test_the_command_prints_and_writes_findings_with_no_note_text(tmp_path, capsys):
    data = saved(tmp_path / "l.jsonl", FAULTY)
    assert main(["check", data, "--keywords", "mets", "--quick", "-o", str(tmp_path / "f.csv")]) == 0
    printed = capsys.readouterr().out
    assert "Serious: spans that cut a word or a number (1)" in printed
    assert f"{data} line 14 (id 14): mets at 7-8" in printed
    assert "SECRET" not in printed
    assert [row["finding"] for row in read_rows(tmp_path / "f.csv")] == [
        "conflict",
        "cut_word",
        "out_of_reach",
    ]


def test_train_shows_the_serious_findings_about_its_label(tmp_path, capsys):
    other = Example("age 61", (Span(4, 5, "age"),))
    data = saved(tmp_path / "l.jsonl", [*FAULTY, other])
    assert main(["train", "extractor", data, "--label", "mets", "-o", str(tmp_path / "m.json")]) == 0
    shown = capsys.readouterr().err
    assert f"copies of a text with different labels: 1 ({data} line 13)" in shown
    assert f"spans that cut a word or a number: 1 ({data} line 14)" in shown


@pytest.mark.parametrize("layout", ["files", "columns", "rows"])
def test_two_annotators_get_kappa_and_their_disagreements(tmp_path, monkeypatch, capsys, layout):
    monkeypatch.chdir(tmp_path)
    # They agree on 8 of 10, and would on 5 by chance: kappa is 0.6.
    answers = {"ana": "yyyyynnnnn", "ben": "yyyynynnnn"}
    tables = {
        **{
            name: ["text,label", *(f"n{at},{each}" for at, each in enumerate(given))]
            for name, given in answers.items()
        },
        "columns": [
            "text,ana,ben",
            *(f"n{at},{answers['ana'][at]},{answers['ben'][at]}" for at in range(10)),
        ],
        "rows": [
            "text,label,annotator",
            *(f"n{at},{answers[name][at]},{name}" for name in answers for at in range(10)),
        ],
    }
    for name, lines in tables.items():
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    given = {
        "files": ["ana", "ben"],
        "columns": ["columns", "--label-column", "ana", "--second-column", "ben"],
    }
    assert main(["check", *given.get(layout, [layout]), "--format", "csv", "--quick", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["agreements"][0]["figures"]["kappa"]["value"] == pytest.approx(0.6)
    (finding,) = result["findings"]
    assert [(case["id"], case["detail"]) for case in finding["cases"]] == [
        ("5", "ana has y; ben has n"),
        ("6", "ana has n; ben has y"),
    ]


def test_two_annotators_of_spans_get_their_agreement():
    theirs = [*CLEAN[:-1], mets(CLEAN[-1].text, "21 METs")]
    result = check(
        [replace(each, annotator=name) for name, own in (("a", CLEAN), ("b", theirs)) for each in own],
        quick=True,
    )
    assert result.agreements[0].figures["exact_f1"].value == pytest.approx(11 / 12)
    assert "a has mets at 11-13; b has mets at 11-18" in str(result)


def test_a_typed_ratio_is_in_a_note_that_writes_its_halves_apart():
    examples = [Example(f"SBP {120 + n}, DBP 80", typed=f"{120 + n}/80") for n in range(10)]
    assert cases([*examples, Example("BP 120/70", typed="120/80")], start="blood_pressure") == {
        "absent": [("example 11", "the typed value was not found")]
    }
