"""The report, written by the command and opened in Chromium."""

import json
import re
from dataclasses import asdict, replace

import pytest

import clinrex
from clinrex import demo
from clinrex.cli.main import main
from clinrex.evaluation import evaluate
from clinrex.review.charts import score_charts
from clinrex.text.records import Example

MARKUP = "<img src=x onerror=\"document.title='run'\"></script> Zebulon"
CHARTS = [
    "Precision against recall",
    "Calibration",
    "F1 against threshold",
    "Probabilities",
    "Rule precisions",
]


@pytest.fixture(scope="module")
def cases():
    """For each kind of model: the model, and test examples whose first it gets wrong."""

    def classifier(**options):
        model = clinrex.Classifier(demo.KEYWORDS["smoking"], **options).fit(demo.smoking(150)).model_
        return model, [
            Example(f"{MARKUP}. No fumador.", label="fumador", id="id-77"),
            *demo.smoking(80, seed=1),
        ]

    extractor = clinrex.Extractor(keywords="mets").fit(demo.mets(200)).model_
    return {
        "extractor": (
            extractor,
            [Example(f"{MARKUP}. Achieved 9 METs.", id="id-77"), *demo.mets(80, seed=1)],
        ),
        "scorecard": classifier(),
        "fallback": classifier(method="fallback"),
    }


def report(folder, model, records, *options):
    model.save(folder / "model.json")
    (folder / "data.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    paths = [str(folder / name) for name in ("data.jsonl", "model.json", "report.html")]
    assert main(["report", paths[0], "-m", paths[1], "-o", paths[2], *options]) == 0
    return folder / "report.html"


def records(examples):
    return [asdict(each) | {"spans": [span._asdict() for span in each.spans]} for each in examples]


@pytest.mark.parametrize("case", ["extractor", "scorecard", "fallback"])
def test_a_report_has_the_scores_charts_errors_and_searchable_rules(page, tmp_path, cases, case):
    model, examples = cases[case]
    page.goto(report(tmp_path, model, records(examples)).as_uri())
    scores = evaluate(model, examples)
    first = scores.precision if case == "extractor" else scores.accuracy
    assert page.inner_text("body").startswith("This file holds note text.")
    assert (
        f"{first.value:.3f} {first.low:.3f} to {first.high:.3f}" in page.locator(".tile").first.inner_text()
    )
    assert sum(int(cell.split()[0]) for cell in page.locator(".matrix td").all_inner_texts()) == len(examples)
    assert page.locator("figure h3").all_inner_texts() == CHARTS
    assert page.locator("#notes details").count() == sum(not each.correct for each in scores.outcomes)

    page.fill("#notes input", "zebulon")
    assert MARKUP in page.locator("#notes details:visible").text_content()
    assert page.locator("img").count() == 0 and page.title() == "model: clinrex report"

    rules = page.locator("#rules .findable:visible")
    assert rules.count() == len(model.rules)
    page.fill("#rules input", "FOLLOWED by" if case == "extractor" else "exfumador")
    assert 0 < rules.count() < len(model.rules)


def test_the_curves_start_from_the_models_own_scores(cases):
    model, examples = cases["extractor"]
    scores = evaluate(model, examples)
    against_recall, _, against_threshold, chances = score_charts(model, scores)
    assert against_recall.series[0].points[0] == (scores.recall.value, scores.precision.value)
    assert against_threshold.series[0].points[0] == (0, scores.f1.value)
    assert sum(top for _, top in chances.series[-1].points) == scores.exact.right + scores.exact.wrong


def test_unlabelled_notes_give_the_wordings_that_had_no_value(page, tmp_path, cases):
    texts = [
        "Achieved 9 METs.",
        f"{MARKUP}. Liver mets.",
        *[f"{how} bone mets." for how in ("Has", "New", "Old")],
    ]
    page.goto(report(tmp_path, cases["extractor"][0], [{"text": text} for text in texts]).as_uri())
    assert [each.split() for each in page.locator("#notes summary").all_inner_texts()] == [
        ["3", "bone", "mets"],
        ["1", "liver", "mets"],
    ]
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("case", ["extractor", "scorecard"])
def test_a_report_without_text_has_no_word_or_id_of_a_note(tmp_path, cases, case, labelled):
    model, examples = cases[case]
    data = records(examples) if labelled else [{"id": "id-77", "text": "Zebulon mets, Zebulon fuma"}]
    html = report(tmp_path, model, data, "--no-text").read_text(encoding="utf-8")
    assert "holds no note text" in html
    assert not re.search("zebulon|id-77", html, re.IGNORECASE)


def test_typed_values_and_a_model_that_finds_nothing_are_reported(tmp_path, cases):
    model = cases["extractor"][0]
    data = [
        {"text": "Achieved 9 METs, so 9 METs.", "mets": "9"},
        {"text": "Achieved 4 METs. Pain 5/10.", "mets": "5"},
    ]
    assert "wrong value" in report(tmp_path, model, data, "--value-column", "mets").read_text(
        encoding="utf-8"
    )
    silent = replace(model, rules=(), cards=(model.cards[0]._replace(threshold=99),))
    assert "missed value" in report(tmp_path, silent, records(demo.mets(9))).read_text(encoding="utf-8")


def test_damaged_labels_are_not_taken_for_unlabelled_notes(tmp_path, cases, capsys):
    with pytest.raises(AssertionError):
        report(tmp_path, cases["extractor"][0], [{"text": "9 METs", "spans": [{"start": 0, "end": 99}]}])
    assert "line 1" in capsys.readouterr().err
    assert not (tmp_path / "report.html").exists()
