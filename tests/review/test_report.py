"""The report, written by the command, opened in Chromium and printed as a PDF."""

import csv
import json
import re
from dataclasses import asdict, replace

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.evaluation import evaluate
from clinrex.models.classifier import ClassifierModel
from clinrex.models.extractor import ExtractorModel
from clinrex.review.charts import score_charts
from clinrex.review.listed import MOST_ERRORS
from clinrex.review.report import scored_report
from clinrex.rules.parser import parse, parse_conditions
from clinrex.rules.pattern import Term
from clinrex.rules.rule import Condition, Rule
from clinrex.rules.ruleset import Privacy
from clinrex.runtime.choose import LabelSettings
from clinrex.runtime.decide import Fallback, Sum
from clinrex.text.records import Example, Span

MARKUP = "<img src=x onerror=\"document.title='run'\"></script>"
CHARTS = [
    "Precision against recall",
    "Calibration",
    "F1 against threshold",
    "Probabilities",
    "Rule precisions",
]


def rule(number, label, when, points=5):
    return Rule(parse_conditions(when), label, points, positives=21, negatives=1, id=number)


PLANS = Term(
    "plan", parse(" | ".join([*(f"plan{letter}" for letter in "abcdefghijk"), "objetivo", "aspir*"]))
)
VITALS = ExtractorModel(
    method="scorecard",
    rules=(
        rule(1, "vital", "preceded by bp"),
        rule(12, "vital", "preceded by pulse of"),
        Rule((Condition("followed by", PLANS),), "vital", -9, id=21),
    ),
    keywords=("bp", "pulse"),
    cards=(LabelSettings("vital", 5),),
    candidates={"vital": parse("{number}")},
)


def classifier(cues):
    return ClassifierModel(
        method="scorecard",
        rules=tuple(rule(at, name, f"mentions {cue}") for at, (name, cue) in enumerate(cues.items(), 1)),
        keywords=("tobacco",),
        classes=tuple(cues),
        blend=Sum((0,) * len(cues), 1),
    )


SMOKING = classifier({"smoker": "uses", "ex-smoker": "quit", "never": "denies"})


def marked(text, **fields):
    """An example with a span between each pair of guillemets."""
    found = enumerate(re.finditer("«.*?»", text))
    spans = tuple(Span(each.start() - 2 * at, each.end() - 2 * at - 2, "vital") for at, each in found)
    return Example(re.sub("[«»]", "", text), spans, **fields)


VITAL_NOTES = [
    marked("BP «120» seated", id="right"),
    marked("BP «136» Pulse «117» zither", id="hidden"),
    marked("BP 140 wanted, xylophone", id="extra"),
    marked("BP «118 mmHg»", id="edges"),
]
SMOKING_NOTES = [
    Example("Uses tobacco.", label="smoker", id="a"),
    Example("Uses no tobacco, zither.", label="never", id="b"),
    Example("Quit tobacco, but began again, xylophone.", label="smoker", id="c"),
    Example("Denies tobacco since May.", label="ex-smoker", id="d"),
]


@pytest.fixture(scope="module")
def learned():
    """For each kind of model: the model, and examples to test it on."""

    def smoking(**options):
        model = clinrex.Classifier(demo.KEYWORDS["smoking"], **options).fit(demo.smoking(150)).model_
        return model, demo.smoking(80, seed=1)

    return {
        "extractor": (clinrex.Extractor(keywords="mets").fit(demo.mets(200)).model_, demo.mets(80, seed=1)),
        "scorecard": smoking(),
        "fallback": smoking(method="fallback"),
    }


@pytest.fixture
def write(tmp_path):
    def write(model, rows, *options, name="data"):
        """`rows` are examples, unlabelled texts, records, or the path of a file."""
        data = rows
        if isinstance(rows, list):
            data = tmp_path / f"{name}.jsonl"
            data.write_text("".join(json.dumps(record(each)) + "\n" for each in rows), encoding="utf-8")
        model.save(saved := tmp_path / f"{name}-model.json")
        assert main(["report", str(data), "-m", str(saved), "-o", str(tmp_path / "r.html"), *options]) == 0
        return tmp_path / "r.html"

    return write


@pytest.fixture
def report(page, write):
    return lambda *arguments, **more: page.goto(write(*arguments, **more).as_uri())


def record(row):
    if isinstance(row, Example):
        return {name: cell for name, cell in asdict(row).items() if cell} | {
            "spans": [span._asdict() for span in row.spans]
        }
    return {"text": row} if isinstance(row, str) else row


def listed(page):
    return sorted(page.locator("#notes .findable:visible .id").all_inner_texts())


@pytest.mark.parametrize("case", ["extractor", "scorecard", "fallback"])
def test_a_report_leads_with_what_evaluate_does_and_has_its_charts_and_rules(page, report, learned, case):
    model, examples = learned[case]
    report(model, examples)
    scores = evaluate(model, examples)
    first = scores.by_value.recall if case == "extractor" else scores.accuracy
    assert page.inner_text("body").startswith("This file holds note text.")
    assert page.inner_text(".headline") == " ".join(str(scores).split("\n\n")[1].split())
    assert str(first) in page.inner_text(".tile >> nth=0")
    assert page.locator("figure h3").all_inner_texts() == CHARTS
    assert page.locator("#rules .findable:visible").count() == len(model.rules)


def test_the_matrix_the_tiles_the_curves_and_the_errors_all_go_by_value(page, report):
    report(VITALS, VITAL_NOTES)
    assert page.locator(".matrix td").all_inner_texts() == ["3", "1", "1"]
    assert page.locator(".tile .figure").all_inner_texts() == ["0.750"] * 3
    assert listed(page) == ["extra", "hidden"]
    assert page.locator("summary", has_text="hidden").inner_text().endswith("only the reviewer “117”")
    assert not page.get_by_text("whole note", exact=True).is_visible()
    page.click("text=Other ways to count")
    assert "this recall overlooks values" in page.inner_text("#summary")
    against_recall, _, against_threshold, chances = score_charts(VITALS, evaluate(VITALS, VITAL_NOTES))
    assert against_recall.series[0].points[0] == (0.75, 0.75)
    assert against_threshold.series[0].points[0] == (0, 0.75)
    assert sum(top for _, top in chances.series[-1].points) == 4


def test_among_many_errors_no_kind_is_left_out(page, report):
    extras = [marked(f"BP {number} wanted") for number in range(MOST_ERRORS + 5)]
    report(VITALS, [*extras, *(marked(f"Pulse «{number}»") for number in range(3))])
    kinds = page.locator("#notes .tag").all_inner_texts()
    assert (kinds.count("missed"), len(kinds)) == (3, MOST_ERRORS)
    page.click(".matrix td:nth-of-type(2) a")
    assert f"{MOST_ERRORS - 3} listed, of {len(extras)} in all" in page.inner_text("#notes output")


def test_errors_are_found_by_their_class_their_id_or_their_words(page, report):
    report(SMOKING, SMOKING_NOTES)
    for wanted, ids in {"smoker": "bc", "Ex-Smoker": "cd", "never": "bd", "ZITH": "b", "": "bcd"}.items():
        page.fill("#notes input", wanted)
        assert listed(page) == list(ids)


@pytest.mark.parametrize(
    ("model", "notes", "cells"),
    [
        (
            SMOKING,
            SMOKING_NOTES,
            {"reviewer never, model smoker": ["b"], "reviewer smoker, model smoker": ["a"]},
        ),
        (VITALS, VITAL_NOTES, {"vital, missed": ["hidden"], "vital, right": ["edges", "hidden", "right"]}),
    ],
)
def test_a_cell_of_the_matrix_leads_to_its_notes(page, report, model, notes, cells):
    report(model, notes)
    errors = listed(page)
    for title, ids in cells.items():
        page.get_by_title(title, exact=True).click()
        assert listed(page) == ids and page.url.endswith("#notes")
    page.click("#notes button")
    assert listed(page) == errors


def test_a_rule_is_found_by_its_id_or_any_cue_word_even_one_that_is_not_printed(page, report):
    report(VITALS, VITAL_NOTES)
    for wanted, found in {"1": 1, "rule 12": 12, "pulse": 12, "Objetivo": 21, "aspirando": 21}.items():
        page.fill("#rules input", wanted)
        assert page.locator("#rules .findable:visible td:first-child").all_inner_texts() == [str(found)]


def test_every_class_is_charted_and_keeps_its_colour_beside_its_name(page, report):
    cues = {f"a class with the name {letter}": letter * 3 for letter in "abcdefghi"}
    report(classifier(cues), [Example(f"{cue} tobacco", label=name) for name, cue in cues.items()][:-1])
    figures = page.locator("figure", has_text="Precision against recall")
    assert figures.locator(".key").all_inner_texts() == list(cues)[:-1]
    assert "No line for a class with the name i" in figures.first.inner_text()
    for width in (1200, 1010, 700, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(
            "[...document.querySelectorAll('.key')].every(key => key.getClientRects().length == 1)"
        )


@pytest.mark.parametrize(("threshold", "rings"), [(1.01, False), (0.0, False), (0.34, True)])
def test_rings_are_promised_only_where_they_are_drawn(page, report, learned, threshold, rings):
    model, examples = learned["fallback"]
    blend = Fallback((threshold,) * len(model.classes), model.blend.prior)
    report(
        replace(model, blend=blend), [replace(examples[0], text="No fumador.", label="fumador"), *examples]
    )
    caption = page.locator("figure", has_text="F1 against threshold").inner_text()
    assert bool(page.locator(".ring").count()) == (" ring" in caption) == rings
    assert not re.search(r"\b1\.01\b", page.text_content("main"))


def test_on_unlabelled_notes_hits_beside_an_untaken_number_come_first(page, report):
    report(VITALS, ["BP 136 Pulse 117", *(f"{how} weak pulse." for how in ("Has", "A", "Still"))])
    first, second = (" ".join(each.split()) for each in page.locator("#notes summary").all_inner_texts())
    assert first.startswith("1 ") and first.endswith("pulse {number}") and second == "3 weak pulse"
    page.click("#notes summary >> nth=0")
    assert page.locator("#notes details .clinrex-candidate").all_inner_texts() == ["117"]


def test_on_unlabelled_notes_a_classifier_lists_the_wordings_on_which_no_rule_spoke(page, report):
    report(SMOKING, ["Uses tobacco.", "Chews tobacco.", "Quit tobacco. Chews tobacco."])
    assert page.inner_text("#notes summary").split() == ["2", "chews", "tobacco"]


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    "text", ["<p>Pulse <b>«117»</b> &amp; zither</p>", r"{\rtf1 Pulse {\b «117»} & zither\par}"]
)
def test_a_note_is_shown_without_its_markup(page, report, text, labelled):
    report(VITALS, [marked(text) if labelled else marked(text).text])
    shown = {each.strip() for each in page.locator("#notes .clinrex-note").all_text_contents()}
    assert shown == {"Pulse 117 & zither"}
    assert page.locator("#notes details .clinrex-candidate").all_text_contents() == ["117"]


def test_ids_and_labels_stay_text(page, report):
    report(SMOKING, [*SMOKING_NOTES, Example("Uses tobacco.", label=f"'{MARKUP}", id=MARKUP)])
    assert MARKUP in listed(page)
    assert page.locator("img").count() == 0 and page.title().endswith("clinrex report")


@pytest.mark.parametrize("case", ["spans", "typed", "classes", "unlabelled"])
def test_a_report_without_text_has_nothing_that_was_typed_or_read(page, report, case):
    row = {"text": "Zebulon: BP 70707, pulse 80808, uses tobacco", "id": "zebulon-1", "group": "zebulon"}
    row["annotator"] = "Dr Zebulon"
    spans = [{"start": 0, "end": 7, "label": "ask Zebulon"}, {"start": 25, "end": 30, "label": "vital"}]
    model, rows, options = {
        "spans": (VITALS, [row | {"spans": spans}], []),
        "typed": (VITALS, [row | {"zebulon": "80808"}], ["--value-column", "zebulon"]),
        "classes": (SMOKING, [row | {"label": each} for each in ["never", *["ask Zebulon"] * 3]], []),
        "unlabelled": (VITALS, [row | {"zebulon": "x"}], []),
    }[case]
    when = "mentions zebulon" if model is SMOKING else "preceded by zebulon"
    own = replace(rule(99, model.labels[0], when), origin="added")
    report(replace(model, rules=(*model.rules, own)), rows, "--no-text", *options, name="zebulon")
    assert "holds no note text" in page.inner_text("#notice")
    assert not re.search("zebulon|70707|80808", page.content(), re.IGNORECASE)


def test_without_text_rules_that_were_learned_below_the_usual_floor_are_left_out(write):
    for least, shown in (3, True), (1, False):
        html = write(replace(SMOKING, privacy=Privacy(least)), SMOKING_NOTES, "--no-text").read_text("utf-8")
        assert ("denies" in html) == shown


@pytest.mark.parametrize(("model", "notes"), [(VITALS, VITAL_NOTES), (SMOKING, SMOKING_NOTES)])
def test_print_has_every_reason_the_keys_and_a_warning_on_each_page(page, report, model, notes):
    pdfium = pytest.importorskip("pypdfium2", reason="reading a PDF needs the test extra")
    report(model, notes)
    folded = page.locator("details:not([open]):not([hidden])")
    count, contents = folded.count(), folded.locator("> :not(summary)").all_text_contents()
    with pdfium.PdfDocument(page.pdf()) as pdf:
        pages = ["".join(each.get_textpage().get_text_range().split()) for each in pdf]
    assert all("Guarditasyoudothenotes" in each for each in pages)
    for wanted in "zither", "xylophone", "made-up example", *re.findall(r"[a-z]{4,}", " ".join(contents)):
        assert wanted.replace(" ", "") in "".join(pages)
    assert folded.count() == count


def test_a_sheet_whose_column_of_values_is_not_named_gets_a_hint(page, report, tmp_path, capsys):
    with (tmp_path / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("text", "reading"), ("BP 9, pulse 7", 7), ("BP 4", 44)])
    report(VITALS, tmp_path / "sheet.csv")
    assert re.search("reading.*--value-column", capsys.readouterr().err, re.DOTALL)
    assert "--value-column" in page.inner_text("#summary")
    report(VITALS, tmp_path / "sheet.csv", "--value-column", "reading")
    assert page.inner_text("#notes .tag") == "missed and wrong"
    assert page.locator("#notes details .clinrex-candidate").all_inner_texts() == ["7"]
    assert "the typed value is not in the note: 1 more" in page.inner_text("#summary")


def test_a_model_that_finds_nothing_is_reported(page, report):
    report(replace(VITALS, rules=()), VITAL_NOTES)
    assert page.locator(".tile .figure").all_inner_texts() == ["0.000", "–", "0.000"]


def test_damaged_labels_are_not_taken_for_unlabelled_notes(write, tmp_path, capsys):
    with pytest.raises(AssertionError):
        write(VITALS, [{"text": "BP 9", "spans": [{"start": 0, "end": 99}]}])
    assert "line 1" in capsys.readouterr().err
    assert not (tmp_path / "r.html").exists()


def test_an_error_in_a_snippet_is_explained_with_the_words_that_stood_above_it():
    above = "FAMILY HISTORY:\nHer father "
    weighed = Example("has a weight of 90 kg", (Span(16, 21, "weight"),), above=above)
    smoker = Example("smokes daily", label="current", above=above)
    for name, snippet in ("weight", weighed), ("smoking", smoker):
        page = scored_report(clinrex.load(name), [snippet], "", with_text=True)
        assert "about another person (&quot;father&quot;)" in page
