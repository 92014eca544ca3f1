"""Links are learned from synthetic notes, and every step after training knows them."""

import json
import logging
import random
import re
import runpy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrex
from clinrex import Example, Extractor, Span
from clinrex.cli.main import main
from clinrex.display.links import link_sentence
from clinrex.display.words import list_words
from clinrex.errors import InputError
from clinrex.evaluation import crossval, evaluate
from clinrex.models.editing import keep_edits
from clinrex.review.report import scored_report, unlabelled_report
from clinrex.runtime.link import LinkRule
from clinrex.runtime.link_cues import KINDS_OF_WORD, STATEMENTS, WORD_TOPICS
from clinrex.text.records import Note

DOSES = [
    "She is on [{a}] <{n} mg> daily.",
    "Continue [{a}] <{n} mg> and [{b}] <{m} mg>.",
    "He was given <{n} mg> of [{a}] in clinic.",
    "The dose of [{a}] was raised to <{n} mg> last week.",
    "Medications: [{a}] <{n} mg>, [{b} sodium] <{m} mg>.",
    "The family lives {n} miles away.",
]


def marked(text, value="dose", name="drug", **fields):
    """The nth <value> belongs to the nth [name]. A lone value belongs to all the names."""
    spans = {"<": [], "[": []}
    for at, found in enumerate(re.finditer(r"[<\[](.*?)[>\]]", text)):
        start = found.start() - 2 * at
        spans[found[0][0]].append(Span(start, start + len(found[1]), value if found[0][0] == "<" else name))
    values, names = spans.values()
    links = zip(values * len(names) if len(values) == 1 else values, names, strict=False)
    return Example(re.sub(r"[<>\[\]]", "", text), tuple(sorted(values + names)), links=tuple(links), **fields)


def notes(templates, count, seed=0, **labels):
    """Each name is made up, and is in one note alone."""
    rng = random.Random(seed)

    def name():
        return "".join(rng.choice("bcfgkmptvz") + rng.choice("aeiou") for _ in range(4)) + "l"

    def filled(template):
        return template.format(a=name(), b=name(), c=name(), n=rng.randint(5, 99), m=rng.randint(100, 180))

    return [marked(filled(templates[at % len(templates)]), group=f"p{at}", **labels) for at in range(count)]


def linked(rows):
    texts = {row.start: row.text for row in rows}
    return [(row.text, texts[row.belongs_to]) for row in rows if row.belongs_to is not None]


@pytest.fixture(scope="module")
def model():
    return Extractor().fit(notes(DOSES, 90)).model_


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("links") / "doses.py"
    model.export(path)
    return runpy.run_path(path)["extract"]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ("Started on metoprolol 25 mg and aspirin 81 mg.", [("25 mg", "metoprolol"), ("81 mg", "aspirin")]),
        ("We gave 40 mg of furosemide in the ward.", [("40 mg", "furosemide")]),
        ("The dose of sertraline was lowered to 50 mg today.", [("50 mg", "sertraline")]),
        ("<p>Continue <b>Lasix</b>&nbsp;20 mg.</p>", [("20 mg", "Lasix")]),
    ],
)
def test_a_name_that_training_never_saw_is_found_by_its_value(model, text, pairs):
    rows = model.extract(text)
    assert linked(rows) == pairs
    assert [text[row.start : row.end] for row in rows if row.label == "drug"] == [name for _, name in pairs]


def test_a_value_with_no_name_near_it_keeps_its_row(model):
    assert [(row.text, row.belongs_to) for row in model.extract("It was raised to 20 mg.")] == [
        ("20 mg", None)
    ]


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(
            ["on", "aspirin", "81 mg", "of", "and", ",", ".", "(", ")", "\n", "5-FU", "<b>", "é"]
        ),
        max_size=14,
    )
)
def test_an_exported_module_gives_the_same_rows_and_each_link_leads_to_one(model, exported, words):
    text = " ".join(words)
    rows = model.extract(text)
    assert [
        (row["label"], row["start"], row["end"], row["belongs_to"], row["confidence"])
        for row in exported(text)
    ] == [(*row[:3], row.belongs_to, row.confidence) for row in rows]
    assert {row.belongs_to for row in rows} - {None} == {row.start for row in rows if row.label == "drug"}


def test_a_saved_model_links_alike_and_training_repeats_it(model, tmp_path):
    model.save(tmp_path / "doses.json")
    assert json.loads((tmp_path / "doses.json").read_text())["clinrex_model"] == 2
    assert clinrex.load(tmp_path / "doses.json") == model == Extractor().fit(notes(DOSES, 90)).model_


@pytest.mark.parametrize(
    ("field", "given", "cause"),
    [
        ("about", "colour", "`about` is one of"),
        ("any_of", ["{colour}"], "unknown option"),
        ("owner", "test", "no link card has"),
        ("id", 1, "two rules have the id 1"),
    ],
)
def test_a_mistake_in_a_link_rule_is_named(model, tmp_path, field, given, cause):
    model.save(path := tmp_path / "doses.json")
    record = json.loads(path.read_text())
    record["link_rules"][0][field] = given
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match=f"doses.json.*{cause}"):
        clinrex.load(path)


def test_no_word_of_too_few_patients_enters_the_card(tmp_path):
    def with_zebulon(patients):
        rare = [marked(f"Continue [zebulon] <{at + 5} mg>.", group=f"z{at % patients}") for at in range(30)]
        trained = Extractor().fit(notes(DOSES, 60) + rare).model_
        trained.save(tmp_path / "doses.json")
        return "zebulon" in (tmp_path / "doses.json").read_text(), "zebulon" in list_words(trained.overview())

    assert with_zebulon(2) == (False, False)
    assert with_zebulon(3) == (True, True)


def test_a_result_in_words_belongs_to_each_test_of_a_list():
    templates = [
        "The [{a}] was <negative> today.",
        "Her [{a}] and [{b}] were <normal>.",
        "[{a}], [{b}] and [{c}] were <negative>.",
        "The [{a}] was <positive>, and the [{b}] was <negative>.",
        "He is <positive> for [{a}].",
    ]
    results = Extractor().fit(notes(templates, 80, value="result", name="test"))
    assert linked(results.extract("ANA, ANCA and RF were negative.")) == [
        ("negative", name) for name in ("ANA", "ANCA", "RF")
    ]
    assert linked(results.extract("The HIV was positive, and the RPR was negative.")) == [
        ("positive", "HIV"),
        ("negative", "RPR"),
    ]
    assert ("positive", "CD20") in linked(results.extract("It is positive for CD3, CD5 and CD20."))
    scores = evaluate(results, [marked("[ANA] and [RF] were <negative>.", "result", "test")])
    assert (scores.links[3:], scores.exact[3:]) == ((2, 0, 0), (3, 0, 0))


def test_a_value_can_belong_to_another_value():
    templates = [
        "Systolic [{m}], diastolic <{n}>.",
        "The systolic was [{m}] with a diastolic of <{n}> today.",
    ]
    pressures = Extractor().fit(notes(templates, 40, value="diastolic", name="systolic"))
    rows = pressures.extract("Systolic 150, diastolic 90. Then systolic 130, diastolic 70.")
    assert linked(rows) == [("90", "150"), ("70", "130")]


def test_a_name_on_the_line_above_is_found_where_the_labels_have_it_so():
    forms = Extractor().fit(notes(["Drug: [{a}]\nDose: <{n} mg>\nRoute: oral"], 30))
    text = "Drug: warfarin\nDose: 5 mg\nRoute: oral\nDrug: heparin\nDose: 40 mg"
    assert linked(forms.extract(text)) == [("5 mg", "warfarin"), ("40 mg", "heparin")]


def test_arrows_drawn_both_ways_teach_one_card(model):
    examples = [
        replace(each, links=tuple(link[::-1] for link in each.links)) if at % 5 else each
        for at, each in enumerate(notes(DOSES, 90))
    ]
    assert Extractor().fit(examples).model_.links == model.links


def test_names_with_no_value_are_learned_only_with_keywords(caplog):
    examples = notes(
        ["She is on [digoxin] <{n} mg>.", "Continue [heparin] <{n} mg>.", "She is on [digoxin] now."], 45
    )
    with caplog.at_level(logging.WARNING, "clinrex"):
        assert [card.label for card in Extractor().fit(examples).model_.cards] == ["dose"]
    assert "15 of its 45 spans have none" in caplog.text
    near = Extractor(keywords="on,continue").fit(examples)
    assert [row.text for row in near.extract("She is on digoxin now.")] == ["digoxin"]
    assert linked(near.extract("She is on digoxin 25 mg daily.")) == [("25 mg", "digoxin")]


def test_links_are_scored_exactly_and_by_overlap(model):
    examples = [
        marked("Continue [aspirin] <81 mg>."),
        marked("[Continue aspirin] <75 mg>."),
        marked("In the [pharmacy], he was given <10 mg> of morphine."),
    ]
    scores = evaluate(model, examples)
    assert (scores.links[3:], scores.links_by_overlap[3:]) == ((1, 2, 2), (2, 1, 1))
    assert re.search(r"\nlinks +0.333", str(scores))
    assert evaluate(model, [replace(examples[0], links=())]).links is None
    assert crossval(Extractor(), notes(DOSES, 48), folds=2).links.f1.value > 0.9


def test_explain_gives_the_link_with_rules_that_add_up(model):
    explanation = model.explain("Continue aspirin 81 mg.", about=[Span(0, 8, "drug"), Span(17, 22, "dose")])
    _, link, missed = explanation.findings
    points = sum(reason.rule.points for reason in link.fired)
    assert link.headline.startswith(
        f'dose: "81 mg" at 17-22 belongs to the drug "aspirin" at 9-16: {points} points'
    )
    assert missed.headline.startswith('drug: "Continue" at 0-8 is not taken')
    assert "belongs to no drug" in str(model.explain("It was raised to 20 mg.", about="20 mg"))


def test_every_cue_has_a_sentence():
    cues = [(about, option) for about, options in STATEMENTS.items() for option in options]
    cues += [(about, kind) for about in WORD_TOPICS for kind in KINDS_OF_WORD]
    sentences = {link_sentence(LinkRule(1, 1, about, (option,))) for about, option in cues}
    assert len(sentences) == len(cues)
    assert not any("{" in each for each in sentences)


def test_the_card_is_shown_and_reported(model):
    first = link_sentence(model.links[0].rules[0])
    assert "dose belongs to drug" in str(model)
    assert first in " ".join(str(model).split())
    wrong = [marked("The [pharmacy] gave <10 mg> of morphine.")]
    report = scored_report(model, wrong, "", with_text=True)
    assert "dose belongs to drug" in report
    assert "“pharmacy” with “10 mg”" in report
    assert "pharmacy" not in scored_report(model, wrong, "", with_text=False)
    assert "dose belongs to drug" in unlabelled_report(model, [Note("On aspirin 81 mg.")], "", with_text=True)


def test_link_rules_are_edited_and_the_edits_outlive_training(model, tmp_path):
    text = "Continue aspirin 81 mg."
    fired = model.extract(text)[0].rules
    assert linked(model.edit(points={fired[0]: -1000}).extract(text)) == []
    assert model.edit(veto="preceded by aspirin").extract(text) == []
    model.save(path := tmp_path / "doses.json")
    assert main(["edit", str(path), "--off", *map(str, fired)]) == 0
    edited = clinrex.load(path)
    assert [rule.id for rule in edited.links[0].rules if not rule.enabled] == list(fired)
    assert edited.edit(on=fired) == model

    def switched_off(each):
        return {(rule.about, rule.any_of) for rule in each.links[0].rules if not rule.enabled}

    retrained = keep_edits(edited, model)
    assert switched_off(retrained) == switched_off(edited)
    assert len(retrained.links[0].rules) == len(model.links[0].rules)
    with pytest.raises(InputError, match="is a link rule"):
        model.edit(remove=fired[0])


def test_edits_of_a_link_that_is_not_learned_again_are_reported(model, caplog):
    unlinked = replace(model, links=())
    keep_edits(model, unlinked)
    assert not caplog.text
    keep_edits(model.edit(off=model.links[0].rules[0].id), unlinked)
    assert "no link from dose to drug" in caplog.text


def test_links_go_to_label_studio_and_come_back(model, tmp_path):
    clinrex.apply(
        [Note("Continue aspirin 81 mg.", "n1")], model, tmp_path / "tasks.json", output_format="label-studio"
    )
    (task,) = json.loads((tmp_path / "tasks.json").read_text())
    (tmp_path / "back.json").write_text(json.dumps([task | {"annotations": task["predictions"]}]))
    (example,) = clinrex.read_examples(tmp_path / "back.json")
    assert example.links == ((Span(17, 22, "dose"), Span(9, 16, "drug")),)
