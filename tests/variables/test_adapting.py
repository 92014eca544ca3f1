"""Training from a variable adapts its card to a site's notes, and keeps what the labels do not speak to."""

import random

import pytest

import clinrex
from clinrex import Example, Extractor, Span
from clinrex.cli.main import main
from clinrex.variables.catalogue import variable_file
from clinrex.variables.declaration import read_declaration

USUAL = ["Weight «{} kg», afebrile.", "She weighs «{} kg» today.", "Wt: «{} kg»", "Goal weight {} kg."]


def written(templates, count, label="weight", seed=0):
    chance, examples = random.Random(seed), []
    for at in range(count):
        marked = templates[at % len(templates)].format(chance.randint(50, 110))
        spans = (Span(marked.index("«"), marked.index("»") - 1, label),) if "«" in marked else ()
        examples.append(Example(marked.replace("«", "").replace("»", ""), spans, group=f"patient-{at}"))
    return examples


def standard(model, text):
    return [value.standard_value for value in model.extract(text)]


def agrees_with_the_variable(model):
    weight = clinrex.load("weight")
    return [
        text
        for text in read_declaration(variable_file("weight")).cases
        if standard(model, text) != standard(weight, text)
    ] == []


@pytest.mark.parametrize("count", [1, 4, 20])
def test_labels_that_agree_with_a_variable_change_none_of_its_answers(count):
    assert agrees_with_the_variable(Extractor(start="weight").fit(written(USUAL, count)))


def test_labels_that_leave_out_the_unit_change_no_answer_either():
    bare = [each.replace(" kg»", "» kg") for each in USUAL]
    assert agrees_with_the_variable(Extractor(start="weight").fit(written(bare, 20)))


def test_one_careless_label_overrules_nothing():
    careless = [Example("Her sister weighs 90 kg.", (Span(18, 23, "weight"),), group="careless")]
    missed = [Example("Weight 77 kg.", group="hurried")]
    assert agrees_with_the_variable(Extractor(start="weight").fit(written(USUAL, 20) + careless + missed))


def test_a_site_s_own_wordings_are_learned_and_the_rest_is_kept():
    own = ["Wheelchair weight {} kg.", "Weight not recorded; scale shows «{} kg»."]
    assert [standard(clinrex.load("weight"), each.text) != [] for each in written(own, 2)] == [True, False]
    model = Extractor(start="weight").fit(written(USUAL + own, 36)).model_
    for example in written(USUAL + own, 12, seed=1):
        assert [(value.start, value.end, value.label) for value in model.extract(example.text)] == [
            *example.spans
        ]
    assert standard(model, "He weighs 200 pounds.") == [90.72]
    assert standard(model, "Birth weight 3.4 kg. Her sister weighs 95 kg. Weight loss of 12 lb.") == []


def test_several_patients_overrule_a_default_and_leave_its_neighbours():
    targets = [each.replace("Goal weight {} kg", "Goal weight «{} kg»") for each in USUAL]
    model = Extractor(start="weight").fit(written(targets, 20))
    assert standard(model, "Goal weight 70 kg.") == [70]
    assert standard(model, "Her sister weighs 95 kg.") == []


@pytest.mark.parametrize("settings", [{"start": "weight"}, {"keywords": ["weight", "weighs", "wt"]}])
def test_labels_that_take_general_statements_still_leave_a_relative_s_value(settings):
    general = [*USUAL, "In adults with asthma, weight is «{} kg».", "Most women have a weight of «{} kg»."]
    model = Extractor(**settings).fit(written(general, 60))
    assert [(each.value, each.context) for each in model.extract("Most men have a weight of 80 kg.")] == [
        (80, "other_person")
    ]
    assert model.extract("Her father has a weight of 95 kg.") == []


def test_the_command_adds_keywords_and_trains_on_from_its_own_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [
        f"p{at},{each.text.replace(',', '')},{each.text[slice(*each.spans[0][:2])]}"
        for at, each in enumerate(written(USUAL[:3], 9))
    ]
    (tmp_path / "sheet.csv").write_text("\n".join(["patient,text,kg", *lines]), "utf-8")
    common = ["train", "extractor", "sheet.csv", "--value-column", "kg", "--group-column", "patient"]
    assert not main([*common, "--from", "weight", "--keywords", "weight,weighs,wt,gewicht", "-o", "one.json"])
    assert not main([*common, "--from", "one.json", "-o", "two.json"])
    model = clinrex.load("two.json")
    assert standard(model, "Gewicht 176 lb. Birth weight 3 kg.") == [79.83]


def test_typed_ratios_adapt_a_variable_of_two_labels_which_keep_their_order():
    readings = [f"{110 + at}/{60 + at}" for at in range(20)]
    examples = [clinrex.Example(f"BP {each} today.", typed=each, group=each) for each in readings]
    model = clinrex.Extractor(start="blood_pressure").fit(examples).model_
    assert model.labels == ("systolic", "diastolic")
    assert [(each.label, each.value) for each in model.extract("BP 141/88")] == [
        ("systolic", 141),
        ("diastolic", 88),
    ]
