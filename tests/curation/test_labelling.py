"""What is offered for labelling, in what order, and what is saved."""

import json
from collections import Counter
from dataclasses import replace
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.curation.items import answer_of, items_of, with_windows
from clinrex.curation.labelling.active_learning import BLIND_EVERY, Labelling
from clinrex.curation.labelling.advice import outlook
from clinrex.curation.labelling.retrain import Plan
from clinrex.curation.labelling.templates import ItemsToLabel
from clinrex.data.labels_file import Entry, LabelsFile, Task
from clinrex.errors import InputError
from clinrex.evaluation import Estimate, evaluate
from clinrex.evaluation.scoring import outcomes_of
from clinrex.text.keywords import windows
from clinrex.text.markup.plain import plain
from clinrex.text.records import Note, Span

SPANS = Task("extractor", ("mets",), ("mets",), 20)
CLASSES = Task("classifier", ("fumador", "exfumador", "no fumador"), tuple(demo.KEYWORDS["smoking"]), 20)
texts = st.lists(st.sampled_from(["mets", "METs ", " ", "\r\n", "7.5", "e\u0301", "😀", " a b c d "])).map(
    "".join
)


def session(folder, notes, task=SPANS):
    return Labelling(LabelsFile(folder / "labels.jsonl", task), ItemsToLabel(notes, task))


@given(st.lists(texts, max_size=4), st.integers(0, 2))
def test_the_windows_are_those_that_a_model_reads(notes, words):
    cut = with_windows(map(Note, notes), ("mets",), words)
    assert [spans for _, spans in cut] == [windows(note, ("mets",), words) for note in notes]


@given(texts, st.integers(0, 2))
def test_a_note_to_classify_is_read_in_training_as_the_whole_note_would_be(text, words):
    def read(text):
        return [text[start:end] for start, end in windows(text, ("mets",), words)]

    ((_, items),) = items_of([Note(text)], Task("classifier", ("a", "b"), ("mets",), words))
    assert [window for item in items for window in read(item.text)] == read(plain(text).text)


def test_windows_that_differ_in_numbers_share_spans_but_not_classes():
    notes = [Note("Peak 7 METs"), Note("PEAK  10.5 mets"), Note("peak 7 mets"), Note("Goal 7 METs")]
    assert [len(each) for each in ItemsToLabel(notes, SPANS).templates] == [3, 1]
    classes = Task("classifier", ("low", "high"), ("mets",), 20)
    assert [len(each) for each in ItemsToLabel(notes, classes).templates] == [2, 1, 1]


def test_a_template_is_saved_for_enough_patients_to_pass_the_privacy_floor(tmp_path):
    notes = [Note(f"Quokka {n * 7} METs", f"n{n}", f"p{n // 4}") for n in range(16)]
    labelling = session(tmp_path, notes)
    labelling.answer((Span(7, len(labelling.offer.item.text) - 5, "mets"),))
    examples = clinrex.read_examples(labelling.file.path)
    assert len({each.group for each in examples}) == len(examples) == 3
    assert all(each.text[slice(*each.spans[0][:2])] == each.text.split()[1] for each in examples)
    assert labelling.offer is None


def test_a_template_is_taught_once_and_no_window_is_saved_twice(tmp_path):
    notes = [Note(f"{a}{b} {n} METs", f"{a}{b}{n}") for a in "abcdef" for b in "ghijk" for n in range(4)]
    labelling, taught = session(tmp_path, notes), []
    while offer := labelling.offer:
        taught += [offer.item.text[:2]] * (not offer.blind)
        labelling.answer(())
    assert len(taught) == len(set(taught)) == 30
    assert Counter(each.id for each in clinrex.read_examples(labelling.file.path)).most_common(1)[0][1] == 1


def test_an_item_too_long_to_show_is_left_out_and_counted(tmp_path, caplog):
    labelling = session(tmp_path, [Note("7 METs " * 20_000)])
    assert labelling.offer is None
    assert "1 items are too long" in caplog.text


def test_a_note_with_no_patient_is_counted_as_a_note(tmp_path):
    labelling = session(tmp_path, [Note("7 METs", "n1")])
    labelling.answer(())
    assert [(each.group, each.note) for each in clinrex.read_examples(labelling.file.path)] == [(None, "n1")]


def test_a_restart_goes_on_whatever_the_order_of_the_notes_and_can_still_correct(tmp_path):
    notes = demo.notes(60)
    labelling = session(tmp_path, notes)
    seen = []
    for _ in range(4):
        seen.append(labelling.offer.item)
        labelling.answer(())
    again = session(tmp_path, notes[::-1])
    assert again.answered == 4 and again.offer.item not in seen
    earlier = again.opened(seen[1].key)
    assert (earlier.item, earlier.filled) == (seen[1], ())


@pytest.mark.parametrize(("task", "examples"), [(SPANS, demo.mets(400)), (CLASSES, demo.smoking(300))])
def test_the_items_offered_are_those_that_the_model_gets_wrong(tmp_path, task, examples):
    gold = {
        each.id: each for each in examples if windows(each.text, task.keywords, 20) == [(0, len(each.text))]
    }
    labelling = session(tmp_path, [Note(each.text, each.id, each.group) for each in gold.values()], task)
    estimator = clinrex.Extractor if task.kind == "extractor" else clinrex.Classifier

    def share_right(model, keys):
        outcomes = outcomes_of(model, [gold[labelling.to_label.find(key).note] for key in keys])
        return sum(each.correct for each in outcomes) / len(outcomes)

    offers, gaps = [], []
    for at in range(66):
        offers.append(labelling.offer)
        labelling.answer(answer_of(gold[labelling.offer.item.note]))
        if at % 12 == 11:
            job = labelling.job()
            labelling.plan, model = job.run(), estimator(task.keywords).fit(job.examples).model_
            among_all = share_right(model, (item.key for item, _ in job.choices))
            gaps.append(among_all - share_right(model, list(labelling.plan.order)[:30]))
    blind = [each for each in offers if each.blind]
    assert len(blind) == 66 // BLIND_EVERY and {each.filled for each in blind} == {None}
    job = labelling.job()
    assert {each.id for each in job.checks}.isdisjoint(each.id for each in job.examples)
    assert sum(gaps) > 0


def test_a_label_added_later_is_learned_only_from_the_windows_that_were_asked_about_it(tmp_path):
    names = [a + b for a in "bcdfghjk" for b in ("aa", "ee", "oo", "uu", "ii", "yy")]
    notes = [Note(f"{name} BP {110 + at}/{50 + at} today", name, name) for at, name in enumerate(names)]
    one, both = Task("extractor", ("systolic",), ("bp",), 20), Task("extractor", ("diastolic",), ("bp",), 20)
    labelling = session(tmp_path, notes, one)
    while labelling.offer:
        labelling.answer((Span(7, 10, "systolic"),))
    labelling.file.settle(both)
    labelling = session(tmp_path, notes, both)
    assert labelling.task.labels == ("systolic", "diastolic") and labelling.left() == len(notes)
    for _ in range(12):
        labelling.answer((*labelling.offer.filled, Span(11, 13, "diastolic")))

    examples = clinrex.read_examples(labelling.file.path)
    model = clinrex.Extractor("bp").fit(examples)
    found = [(each.label, each.text) for each in model.extract("zed BP 131/77 today")]
    assert found == [("systolic", "131"), ("diastolic", "77")]
    assert evaluate(model, examples).precision.value == 1
    assert (
        main(["snippets", str(labelling.file.path), "--keywords", "bp", "-o", str(tmp_path / "s.jsonl")]) == 2
    )


def test_windows_stay_answered_or_skipped_when_their_notes_get_other_ids(tmp_path):
    texts = [f"{word} 7 METs" for word in ("Peak", "Goal", "Max", "Only")]
    labelling = session(tmp_path, [Note(text, str(at)) for at, text in enumerate(texts)])
    for answer in [(), None, ()]:
        labelling.answer(answer)
    again = session(tmp_path, [Note(text, f"a.csv:{at}") for at, text in enumerate(texts)])
    assert (again.offer.item.text, again.left(), len(again.history())) == (labelling.offer.item.text, 1, 3)


def test_links_are_saved_for_copies_too(tmp_path):
    task = Task("extractor", ("drug", "dose"), ("aspirin",), 20)
    labelling = session(tmp_path, [Note(f"aspirin {n} mg", str(n), str(n)) for n in (5, 81, 325)], task)
    drug, dose = Span(0, 7, "drug"), Span(8, len(labelling.offer.item.text), "dose")
    with pytest.raises(InputError, match="a link joins"):
        labelling.answer((dose,), ((dose, drug),))
    labelling.answer((drug, dose), ((dose, drug),))
    linked = {
        tuple(each.text[span.start : span.end] for span in link)
        for each in clinrex.read_examples(labelling.file.path)
        for link in each.links
    }
    assert linked == {("5 mg", "aspirin"), ("81 mg", "aspirin"), ("325 mg", "aspirin")}


@pytest.mark.parametrize(
    ("agreed", "right", "checks", "verdict"),
    [
        ([1] * 5, None, 1, "Keep going"),
        ([1] * 20, 1.0, 5, "Nearly there"),
        ([0] * 30 + [1] * 20, 0.95, 20, "You can stop"),
        ([1] * 20, 0.6, 20, "Keep going"),
        ([0] * 20 + [0, 1] * 10, 0.7, 8, "Still improving"),
        ([0, 1] * 40, 0.7, 16, "Levelling off"),
    ],
)
def test_the_advice_follows_the_suggestions_and_the_random_checks(agreed, right, checks, verdict):
    entries = [Entry(str(at), agreed=bool(each)) for at, each in enumerate(agreed)]
    plan = Plan({}, "a card", right and Estimate(right, 0.5, 1), checks, 0)
    assert outlook(entries, plan).verdict == verdict


def test_snippets_hold_the_words_and_their_spans_follow(tmp_path):
    text = "<p>Intro one two</p><p>Peak &lt;<b>4</b> METs</p>"
    start = text.index("&lt;")
    (source := tmp_path / "in.jsonl").write_text(json.dumps({"text": text, "spans": [[start, start + 8]]}))
    assert (
        main(
            [
                "snippets",
                str(source),
                "--keywords",
                "mets",
                "--window",
                "2",
                "-o",
                str(tmp_path / "out.jsonl"),
            ]
        )
        == 0
    )
    (example,) = clinrex.read_examples(tmp_path / "out.jsonl")
    assert (example.text, example.spans) == ("Peak <4 METs", (Span(5, 7),))
    assert example.id == f"1:{text.index('Peak')}"


@pytest.mark.parametrize("sheet", ["out.csv", "out.xlsx", "out.jsonl"])
def test_a_window_keeps_its_heading_and_the_start_of_its_sentence(tmp_path, sheet):
    text, above = (
        "FAMILY HISTORY:\nUnknown. Her father once reached 7 METs",
        "FAMILY HISTORY:\nHer father once ",
    )
    labelling = session(tmp_path, [Note(text)], Task("extractor", ("mets",), ("mets",), 2))
    labelling.answer(())
    (saved,) = clinrex.read_examples(labelling.file.path)
    assert (saved.above.split(), saved.text) == (above.split(), "reached 7 METs")

    (source := tmp_path / "in.jsonl").write_text(json.dumps({"text": text, "label": "fit"}))
    assert (
        main(["snippets", str(source), "--keywords", "mets", "--window", "2", "-o", str(tmp_path / sheet)])
        == 0
    )
    assert clinrex.read_examples(tmp_path / sheet)[0].above == saved.above


@pytest.mark.parametrize("windows", [*permutations(["daily tobacco user", "heavy cigar habit"])])
def test_the_order_goes_by_the_models_doubt_once_it_has_read_the_words_above_a_window(tmp_path, windows):
    model = replace(clinrex.load("smoking"), window=1)
    task = Task("classifier", model.labels, model.keywords, 1)
    texts = [f"Her brother is one with a {windows[0]}", f"She is one with a {windows[1]}"]
    assert model.classify(texts[0]).confidence < model.classify(texts[1]).confidence
    notes = ItemsToLabel(map(Note, texts), task)
    assert Labelling(LabelsFile(tmp_path / "labels.jsonl", task), notes, model).offer.item.text == windows[0]


def test_an_answer_is_not_copied_to_the_same_words_under_another_heading(tmp_path):
    headings = {"a": "ASSESSMENT", "b": "FAMILY HISTORY"}
    notes = [
        Note(f"{headings[name[0]]}:\nSeen. Then reached 7 METs", name) for name in ("a1", "a2", "b1", "b2")
    ]
    labelling = session(tmp_path, notes, Task("extractor", ("mets",), ("mets",), 2))
    labelling.answer(())
    assert {each.note for each in clinrex.read_examples(labelling.file.path)} in ({"a1", "a2"}, {"b1", "b2"})


def test_each_window_of_a_note_to_classify_is_read_under_its_own_heading():
    model = replace(clinrex.load("smoking"), window=2)
    text = "FAMILY HISTORY: Gout, flu, nicotine use, acne, stroke.\nHABITS: Runs. Naps well. Smokes daily."
    ((_, (item,)),) = items_of([Note(text)], Task("classifier", model.labels, model.keywords, 2))
    assert len(item.windows) == 2
    assert model.results([item.unanswered("classifier")])[0].label == model.classify(text).label == "current"


def test_crossval_says_that_the_pages_items_are_no_random_sample(tmp_path, caplog):
    labelling = session(tmp_path, [Note(f"7 METs {word}", word) for word in "abcdefgh"])
    while labelling.offer:
        labelling.answer((Span(0, 1, "mets"),))
    assert main(["crossval", "extractor", str(labelling.file.path), "--folds", "2"]) == 0
    assert "not at random" in caplog.text
