"""A user's edits take effect, by command, from Python or in the file, and outlast retraining."""

import json
from dataclasses import replace

import pytest

import clinrex
from clinrex import InputError, demo
from clinrex.cli.main import main
from clinrex.models.editing import keep_edits
from clinrex.rules.readable import readable_conditions


def found(model, text):
    """The values, on which both runtimes must agree."""
    assert model.reference().extract(text) == model.extract(text)
    return [value.text for value in model.extract(text)]


def spelt(model):
    return [(readable_conditions(rule.conditions), rule.points, rule.enabled) for rule in model.rules]


def by_hand(path, change):
    record = json.loads(path.read_text("utf-8"))
    change(record["rules"])
    path.write_text(json.dumps(record, indent=4), "utf-8")
    return clinrex.load(path)


@pytest.mark.parametrize(
    ("options", "text", "before", "after"),
    [
        (["--off", "3"], "goal 9 METs", [], ["9"]),
        (["--points", "1", "-2"], "7 METs", ["7"], []),
        (["--remove", "1", "2"], "7 METs", ["7"], []),
        (["--drop", "3", "Unable to"], "unable to do 4 METs. Goal 9 METs", [], ["4"]),
        (["--veto", "preceded by wife {up to 2 words}"], "wife reached 7 METs", ["7"], []),
        (["--add", "preceded by {keyword} of"], "goal METs of 30 now", [], ["30"]),
        (["--add", "preceded by at", "--worth", "7"], "METs: at 5 or reached at 6", [], ["6"]),
        (["--add", "followed by mets", "--veto", "is 7"], "7 METs", ["7"], []),
    ],
)
def test_an_edit_changes_the_result(saved, options, text, before, after):
    assert found(clinrex.load(saved), text) == before
    assert main(["edit", str(saved), *options]) == 0
    assert found(clinrex.load(saved), text) == after


def test_a_copy_leaves_the_model_as_it_was_and_switching_on_undoes_switching_off(saved):
    copy, original = saved.with_name("copy.json"), saved.read_bytes()
    main(["edit", str(saved), "--off", "1", "-o", str(copy)])
    assert saved.read_bytes() == original != copy.read_bytes()
    main(["edit", str(copy), "--on", "1"])
    assert copy.read_bytes() == original


def test_an_added_rule_finds_a_new_shape_only_where_that_rule_fires(extractor):
    model = extractor.edit(add="preceded by capacity & is poor | {number}")
    assert found(model, "capacity poor; poor METs; capacity 7 METs") == ["poor", "7"]
    assert found(model.edit(veto="is poor"), "capacity poor METs") == []
    assert found(model.edit(off=7), "capacity poor METs") == []


def test_a_classifier_obeys_an_added_rule_and_a_veto(classifier):
    text = "Never smoked, but vapes"
    assert classifier.classify(text).label == "never"
    assert classifier.edit(add="mentions vapes", label="current").classify(text).label == "current"
    assert classifier.edit(veto="mentions vapes", label="never").classify(text).label == "current"
    with pytest.raises(InputError, match="--label and one of: current, never"):
        classifier.edit(add="mentions vapes")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "no change"),
        (["--off", "99"], "no rule 99"),
        (["--off", "1", "--on", "1"], "both off and on"),
        (["--points", "1", "20000"], "whole number from"),
        (["--drop", "3", "go"], "rule 3: it has no such option"),
        (["--drop", "2", "to"], "rule 2: it has no such option"),
        (["--drop", "goal", "3"], "a rule's id"),
        (["--off", "1", "--worth", "3"], "none is added"),
        (["--off", "1", "--add", "followed by (a | b"], "character 13 of the pattern"),
        (["--add", "followed by (a | a a){1,40} b"], "character 13 of the pattern: its gaps"),
        (["--add", "mentions mets"], "for classifiers"),
        (["--add", "is 7", "--label", "met"], "one of: mets"),
    ],
)
def test_a_faulty_edit_is_refused_and_changes_nothing(saved, capsys, options, cause):
    original = saved.read_bytes()
    assert main(["edit", str(saved), *options]) == 2
    assert cause in capsys.readouterr().err
    assert saved.read_bytes() == original


def test_edits_in_the_file_take_effect_and_outlast_retraining(saved, extractor):
    def change(rules):
        rules[0]["points"] = 20
        rules[2]["enabled"] = False
        rules[4]["when"] = "contains {number ≥ 30}"
        rules.append({"label": "mets", "points": 50, "when": "is poor"})
        rules.append(rules[1] | {"id": 40, "points": 50, "when": "is fair"})

    model = by_hand(saved, change)
    origins = [rule.origin for rule in model.rules]
    assert origins == ["edited", "learned", "learned", "learned", "edited", "learned", "added", "added"]
    text = "poor, fair, goal 9 METs"
    assert found(model, text) == found(keep_edits(model, extractor), text) == ["poor", "fair", "9"]


def test_spacing_a_rule_differently_is_no_edit(saved, extractor):
    assert by_hand(saved, lambda rules: rules[0].update(when="Followed by  METS")) == extractor


def test_with_no_edits_the_new_model_is_untouched(extractor, make_extractor):
    new = make_extractor((3, "is 7"))
    assert keep_edits(extractor, new) is new


@pytest.mark.parametrize(
    ("relearned", "left"),
    [
        ("preceded by (aim | goal | target) {up to 3 words}", ["preceded by (aim | target) {up to 3 words}"]),
        ("preceded by (unable to | goal) {up to 3 words}", []),
        ("preceded by unable (to | for) {up to 3 words}", ["preceded by unable for {up to 3 words}"]),
        ("preceded by goal {up to 9 words, no stop} | aim", ["preceded by aim"]),
        (
            "preceded by (goal | aim) ({up to 3 words} | of)",
            ["preceded by aim ({up to 3 words} | of)", "preceded by goal of"],
        ),
        ("followed by {up to 3 words} goal", ["followed by {up to 3 words} goal"]),
    ],
)
def test_a_rule_that_is_off_does_not_come_back_inside_another(make_extractor, relearned, left):
    off = "preceded by (goal | unable to) {up to 3 words}"
    kept = keep_edits(make_extractor((-9, off)).edit(off=1), make_extractor((-7, relearned)))
    assert spelt(kept) == [*((each, -7, True) for each in left), (off, -9, False)]
    assert len({rule.id for rule in kept.rules}) == len(kept.rules)


def test_a_like_rule_that_the_user_left_on_stays_on(make_extractor):
    model = make_extractor((-9, "preceded by goal {up to 3 words}"), (-2, "preceded by goal {up to 9 words}"))
    assert sorted(spelt(keep_edits(model.edit(off=1), model))) == sorted(spelt(model.edit(off=1)))


def test_changed_points_do_not_count_twice_however_often_it_is_retrained(extractor):
    edited = extractor.edit(points={2: 9}, drop={3: "goal"}, veto="is 99")
    assert sorted(spelt(keep_edits(keep_edits(edited, extractor), extractor))) == sorted(spelt(edited))


def test_a_kept_rule_follows_the_new_keywords(extractor, tmp_path):
    kept = keep_edits(extractor.edit(add="preceded by {keyword}"), replace(extractor, keywords=("workload",)))
    kept.save(tmp_path / "kept.json")
    assert found(clinrex.load(tmp_path / "kept.json"), "workload 7") == ["7"]


def test_edits_that_have_no_place_in_the_new_model_are_not_lost_silently(extractor, classifier):
    other = replace(classifier, classes=("current", "former"), rules=())
    with pytest.raises(InputError, match="an edit for never"):
        keep_edits(classifier.edit(off=1), other)
    with pytest.raises(InputError, match="do not fit"):
        keep_edits(extractor, classifier)


def test_training_from_an_edited_model_keeps_its_edits(tmp_path):
    data, path = tmp_path / "mets.jsonl", str(tmp_path / "mets.json")
    rows = [{"text": each.text, "spans": [span._asdict() for span in each.spans]} for each in demo.mets(100)]
    data.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    train = ["train", "extractor", str(data), "-o", path]
    assert main([*train, "--keywords", "met*"]) == 0
    assert main(["edit", path, "--off", "1", "--add", "is excellent"]) == 0
    edited = clinrex.load(path)
    assert main([*train, "--from", path]) == 0
    assert sorted(spelt(clinrex.load(path))) == sorted(spelt(edited))
