"""The `Classifier`, as users of Python and of scikit-learn meet it."""

import os
import pickle
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import clinrex
from clinrex import Classifier, InputError, demo

KEYWORDS = demo.KEYWORDS["smoking"]
TEXTS = [f"{who} {did}" for who in ("He", "She", "Pt", "Ann", "Sir") for did in ("smokes", "never smoked")]
LABELS = ["smoker", "never"] * 5


@pytest.fixture(scope="module")
def smoking():
    return Classifier(KEYWORDS, base="linear").fit(demo.smoking())


@pytest.fixture(scope="module")
def unseen():
    examples = demo.smoking(seed=1)
    return [each.text for each in examples], np.array([each.label for each in examples])


def test_words_that_go_with_a_class_by_luck_stay_off_the_card():
    chance = random.Random(0)
    noise = ["".join(chance.choices("bcdfghjklmnpqrstvwz", k=6)) for _ in range(120)]
    # A fifth of the labels are wrong, and luck alone could seem to explain those.
    said = [chance.choice(["denies", "reports"]) for _ in range(80)]
    texts = [f"{' '.join(chance.sample(noise, 8))}. She {each} wheezing." for each in said]
    labels = [each if chance.random() < 0.8 else chance.choice(["denies", "reports"]) for each in said]
    card = str(Classifier("wheez*", base="none").fit(texts, labels).model_)
    assert not [word for word in noise if word in card]


def test_it_learns_the_demo_task_better_than_its_base_alone(smoking, unseen):
    texts, labels = unseen
    base = smoking.classes_[np.nan_to_num(smoking.model_.base_proba(texts)).argmax(axis=1)]
    score = f1_score(labels, smoking.predict(texts), average="macro")
    assert score > max(0.93, f1_score(labels, base, average="macro"))


def test_confidence_is_near_the_share_that_is_right_when_labels_are_noisy():
    pick = random.Random(0)

    def noisy(examples):
        other = ["fumador", "exfumador", "no fumador"]
        return [each.text for each in examples], [
            pick.choice(other) if pick.random() < 0.35 else each.label for each in examples
        ]

    classifier = Classifier(KEYWORDS).fit(*noisy(demo.smoking(500)))
    texts, labels = noisy(demo.smoking(1000, seed=1))
    assert classifier.predict_proba(texts).max(axis=1).mean() == pytest.approx(
        classifier.score(texts, labels), abs=0.04
    )


def test_labels_that_the_text_says_nothing_about_give_no_confidence():
    texts = [each.text for each in demo.smoking(400)]
    classifier = Classifier().fit(texts[:300], random.Random(0).choices("ab", k=300))
    assert classifier.predict_proba(texts[300:]).max(axis=1).mean() < 0.62


def test_a_rule_s_counts_are_those_of_its_pattern_on_the_training_notes():
    examples = demo.obesity_type(150)
    model = Classifier(base="none").fit(examples).model_
    fired = [{cue.rule for cue in decision.rules} for decision in model.classify_many(examples)]
    assert model.rules
    for rule in model.rules:
        right = [
            each.label == rule.label for each, ids in zip(examples, fired, strict=True) if rule.id in ids
        ]
        assert (rule.positives, rule.negatives) == (right.count(True), right.count(False))


def test_max_rules_is_a_limit():
    assert 0 < len(Classifier(KEYWORDS, base="none", max_rules=4).fit(demo.smoking(120)).model_.rules) <= 4


def test_words_and_numbers_of_too_few_patients_stay_out_of_the_file(tmp_path):
    secret = [f"Zyxwvut Qqjjkk, MRN 7351942, ward {visit}: smokes" for visit in range(30)]
    groups = [*range(10), *["a", "b"] * 15]
    Classifier().fit(TEXTS + secret, LABELS + ["heavy"] * 30, groups).save(tmp_path / "m.json")
    saved, _, _built_in_words = (
        (tmp_path / "m.json").read_text(encoding="utf-8").lower().partition('"reader"')
    )
    assert "smok" in saved
    assert not re.search("zy|xw|qq|jj|mrn|7351|ward", saved)


def test_the_same_notes_give_the_same_file_under_any_hash_seed(tmp_path):
    script = (
        "import sys, clinrex; from clinrex import demo; "
        "clinrex.Classifier().fit(demo.obesity_type(90)).save(sys.argv[1])"
    )
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.json"],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        check=True,
    )
    Classifier().fit(demo.obesity_type(90)).save(tmp_path / "b.json")
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()


def test_a_saved_or_pickled_model_gives_the_same_decisions(smoking, unseen, tmp_path):
    smoking.save(tmp_path / "m.json")
    decisions = smoking.classify_many(unseen[0])
    assert clinrex.load(tmp_path / "m.json").classify_many(unseen[0]) == decisions
    assert pickle.loads(pickle.dumps(smoking)).classify_many(unseen[0]) == decisions


def test_a_note_s_probabilities_do_not_depend_on_its_batch(smoking, unseen):
    texts = unseen[0][:40]
    assert smoking.predict_proba(texts).tolist() == [
        smoking.predict_proba([text])[0].tolist() for text in texts
    ]


def test_applying_it_imports_no_training_library(smoking, tmp_path):
    smoking.save(tmp_path / "m.json")
    script = (
        "import sys, clinrex; assert clinrex.load(sys.argv[1]).classify('No fuma.').label; "
        "assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "m.json"], check=True)


@pytest.mark.parametrize(("without", "label", "confidence"), [(9, None, None), (10, "unknown", 0.8)])
def test_a_note_with_no_keyword_gets_a_class_only_after_ten_such_groups(without, label, confidence):
    texts = TEXTS + [f"Visit {at}" for at in range(without)]
    labels = [*LABELS, "never", "never", *["unknown"] * (without - 2)]
    classifier = Classifier("smok*").fit(texts, labels)
    assert classifier.classify("Nothing here") == (label, confidence, "no_keyword", ())
    assert classifier.predict(["Nothing here"])[0] in (classifier.classes_ if label is None else [label])


def test_only_the_windows_are_read():
    classifier = Classifier("smok*", window=1).fit(TEXTS, LABELS)
    text = "Never ill. Never seen before, and he smokes daily, never mind"
    assert classifier.classify(text).label == "smoker"


def test_it_works_in_a_pipeline_a_grid_search_and_a_cross_validation():
    groups = np.arange(10) // 2
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), Classifier(keywords=["smok*"]))
    search = GridSearchCV(pipeline, {"classifier__base": ["none", "linear"]}, cv=GroupKFold(5))
    assert search.fit(np.array(TEXTS)[:, None], LABELS, groups=groups).best_score_ == 1
    scores = cross_val_score(Classifier(), TEXTS, LABELS, cv=5, scoring="roc_auc", params={"groups": groups})
    assert scores.tolist() == [1] * 5


def test_a_clone_has_the_settings_and_nothing_learned(smoking):
    copy = clone(smoking)
    assert copy.get_params() == smoking.get_params()
    with pytest.raises(NotFittedError):
        copy.predict(TEXTS)


@pytest.mark.parametrize("classes", [(10, 9), (True, False), (2.0, 1.0)])
def test_classes_come_back_as_they_were_given(classes):
    classifier = Classifier().fit(TEXTS, classes * 5)
    assert classifier.predict(TEXTS[:2]).tolist() == list(classes)
    assert classifier.classify(TEXTS[0]).label == str(classes[0]).removesuffix(".0")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_series_and_frames_give_what_lists_give(library):
    frame = pytest.importorskip(library).DataFrame({"text": TEXTS, "label": LABELS, "patient": range(10)})[
        ::-1
    ]
    expected = Classifier().fit(TEXTS[::-1], LABELS[::-1], range(10)).model_
    assert Classifier().fit(frame["text"], frame["label"], frame["patient"]).model_ == expected
    assert Classifier().fit(frame, frame[["label"]], frame["patient"]).predict(frame).tolist() == LABELS[::-1]


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, ([], []), "no labelled notes"),
        ({}, (TEXTS,), "no labels"),
        ({}, ("He smokes", "smoker"), "Put it in a list"),
        ({}, (TEXTS, LABELS[1:]), "10 texts but 9 labels"),
        ({}, (TEXTS, LABELS, [1, 2]), "10 texts but 2 groups"),
        ({}, (TEXTS, ["smoker"] * 10), "two classes or more"),
        ({}, (TEXTS, [*LABELS[1:], float("nan")]), "note 10 has no class"),
        ({}, (TEXTS, [" ", *LABELS[1:]]), "note 1 has no class"),
        ({}, (TEXTS, [1, *LABELS[1:]]), "all text, or all numbers"),
        ({}, (TEXTS, [["a", "b"]] * 10), "one column"),
        ({}, (TEXTS * 3, range(30)), "30 different classes"),
        ({}, ([""] * 10, LABELS), "Check the text column"),
        ({"keywords": "tobacco"}, (TEXTS, LABELS), "0 of the 10 notes have a keyword"),
        ({"method": "redex"}, (TEXTS, LABELS), "scorecard or fallback"),
        ({"base": "gpt"}, (TEXTS, LABELS), "--base is one of"),
        ({"method": "fallback", "base": "none"}, (TEXTS, LABELS), "needs a base"),
        ({"encoder": "folder"}, (TEXTS, LABELS), "needs --base bert"),
        ({"monte_carlo": True}, (TEXTS, LABELS), "needs --base bert"),
        ({"window": -1}, (TEXTS, LABELS), "--window"),
        ({"max_rules": 0}, (TEXTS, LABELS), "--max-rules"),
        ({"min_support": 1.5}, (TEXTS, LABELS), "--min-support"),
        ({"min_confidence": 90}, (TEXTS, LABELS), "--min-confidence"),
    ],
)
def test_bad_training_input_is_refused_with_its_cause(options, arguments, message):
    with pytest.raises(InputError, match=message):
        Classifier(**options).fit(*arguments)


def test_a_class_with_too_few_patients_is_named(caplog):
    Classifier().fit([*TEXTS, "Quit"], [*LABELS, "former"])
    assert "class former has notes from only 1" in caplog.text


_PIECES = [
    "no",
    "imc",
    "seis",
    "[x]",
    "0",
    "7.5",
    "31",
    "9" * 30,
    "0.0000000000001",
    ".",
    "\n",
    "'",
    "é",
    "😀",
]
_NOTES = st.lists(st.sampled_from(_PIECES), min_size=1, max_size=6).map(
    lambda pieces: "a " + " ".join(pieces)
)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(_NOTES, st.sampled_from("xyz"), st.integers(0, 5)), max_size=30),
    st.sampled_from([None, "a"]),
    st.integers(1, 3),
)
def test_any_few_odd_notes_give_a_model_that_saves_and_loads(tmp_path_factory, rows, keywords, floor):
    texts, labels, groups = zip(("a", "x", 0), ("a b", "y", 0), *rows, strict=True)
    classifier = Classifier(keywords, min_support=floor).fit(texts, labels, groups)
    classifier.save(path := tmp_path_factory.getbasetemp() / "odd.json")
    assert clinrex.load(path).classify_many(texts) == classifier.classify_many(texts)
    assert classifier.predict_proba(texts).sum(axis=1) == pytest.approx(1)
