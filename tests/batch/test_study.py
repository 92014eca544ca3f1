"""`study` and `summarise --wide`, on synthetic notes."""

import json
import re
from datetime import date
from pathlib import Path

import openpyxl
import pytest

import clinrex as library
from clinrex.data.read import read_rows
from clinrex.data.tables import workbook_output

NOTES = [
    ("ann", "2024-01-10", "BP 150/95. Weight 171 lb. EF 55-60%. Current smoker."),
    ("bob", "2024-02-01", "Seen for a rash."),
    ("ann", "2024-06-01", "Marigold came too. Weight 80 kg today, BP 128/76. Her weight was 90 kg in 2019."),
    ("=cy", "2024-03-05", "Ejection fraction >55%. Weight 154."),
    ("=cy", "2024-03-05", "Weight 9000 kg. BP 120/80. Later BP 160/100."),
]
MODELS = ["lvef", "blood_pressure", "weight", "smoking"]
WITH = " ".join(f"-m {name}" for name in MODELS)


@pytest.fixture(autouse=True)
def visits(folder):
    records = [dict(zip(["mrn", "date", "text"], note, strict=True)) for note in NOTES]
    Path("visits.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records), encoding="utf-8")
    return records


def cells(row, names):
    return tuple(row[name] for name in names.split())


def sheets(path):
    book = {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}
    return {name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in book.items()}


def test_every_patient_gets_a_row_of_latest_standard_values(visits):
    ann, bob, cy = library.study(visits, MODELS)
    assert cells(ann, "group systolic diastolic smoking") == ("ann", 128, 76, "current")
    assert cells(ann, "weight weight_unit weight_date weight_note") == (80, "kg", "2024-06-01", "3")
    assert {name: cell for name, cell in bob.items() if cell} == {"group": "bob"}
    assert cells(ann, "lvef lvef_low lvef_high lvef_text") == (None, 55, 60, "55-60%")
    assert cells(cy, "lvef lvef_low lvef_high lvef_text") == (None, 55, None, ">55%")
    assert cells(cy, "weight weight_count weight_caveat") == (
        None,
        0,
        "2 with no standard value, not counted",
    )
    ann, _, cy = library.study(visits, MODELS, midpoints=True, pick={"weight": "lowest"})
    assert cells(ann, "lvef weight weight_text systolic") == (57.5, 77.56, "171 lb", 128)
    assert cy["lvef"] is None


def test_the_terminal_ends_with_counts_and_the_page_shows_the_written_units(clinrex):
    said = clinrex(f"study visits.jsonl {WITH} --pick weight=first -o out.csv --html out.html")
    assert re.search(r"systolic +2 +67% +144 +128 to 160 +mmHg", said)
    page = Path("out.html").read_text("utf-8")
    assert "■ lb: 1" in page and "<script" not in page and "ann" not in page
    assert sorted(path.name for path in Path().glob("*out*")) == ["out.csv", "out.html"]


def test_with_no_patients_each_note_gets_a_row(caplog):
    rows = library.study(["Weight 70 kg", "Well."], "weight")
    assert [cells(row, "id weight") for row in rows] == [("1", 70), ("2", None)]
    assert "a row for each note" in caplog.text


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl", "xlsx"])
def test_a_finished_run_gives_the_same_table(clinrex, ending):
    models, options = f"{WITH} -m mets.json -m creatinine", "--pick weight=highest --bands systolic=a<140<=b"
    clinrex(f"study visits.jsonl {models} {options} -o study.csv")
    clinrex(f"apply visits.jsonl {models} --all-notes -o results.{ending}")
    clinrex(f"summarise results.{ending} --wide {options} -o wide.csv")
    assert Path("wide.csv").read_bytes() == Path("study.csv").read_bytes()
    assert [row["systolic_band"] for row in read_rows("wide.csv")] == ["a", None, "b"]


def test_notes_and_results_can_be_in_a_database(clinrex, visits):
    pytest.importorskip("sqlalchemy", reason="needs the database extra")
    clinrex(f"apply visits.jsonl {WITH} --all-notes --evidence -o sqlite:///a.db --table results")
    clinrex("summarise sqlite:///a.db --wide -o wide.xlsx --query", "SELECT * FROM results")
    clinrex(f"study visits.jsonl {WITH} -o study.xlsx")
    for name in ("patients", "values", "to check"):
        assert sheets("wide.xlsx")[name] == sheets("study.xlsx")[name]
    query = "SELECT 'p' AS mrn, 'Weight 7 lb' AS text"
    assert library.study("sqlite:///a.db", "weight", query=query)[0]["weight"] == 3.175


def test_the_workbook_has_the_values_the_checks_and_the_dictionary(clinrex):
    assert "note text" in clinrex(f"study visits.jsonl {WITH} -o out.xlsx")
    book = sheets("out.xlsx")
    assert list(book) == ["patients", "values", "to check", "dictionary", "holds note text"]
    (picked,) = (row for row in book["values"] if row["picked_for"] == "weight")
    assert cells(picked, "text sentence") == ("80 kg", "Weight 80 kg today, BP 128/76.")
    bounds = [cells(row, "comparator standard_value") for row in book["values"] if row["comparator"]]
    assert bounds == [(">", 55)]
    checks = {(row["check"], row["text"]) for row in book["to check"]}
    conflicts = {("in conflict", text) for text in ("120", "80", "160", "100")}
    assert checks == {("no unit", "154"), ("implausible", "9000 kg"), *conflicts}
    entries, tag = {tuple(row.values()) for row in book["dictionary"]}, library.load("weight").tag
    assert {("weight", "model", tag), ("study", "clinrex version", library.__version__)} <= entries
    assert ("weight", "values to check", "2 (implausible 1, no unit 1)") in entries
    assert any(entry[:2] == (tag, "card") and "named" in entry[2] for entry in entries)
    assert openpyxl.load_workbook("out.xlsx")["patients"]["A4"].data_type == "s"


def test_the_text_can_be_left_out_and_each_sheet_can_be_a_file(clinrex):
    clinrex(f"study visits.jsonl {WITH} --no-text -o bare.xlsx")
    assert "today" not in str(sheets("bare.xlsx")["values"]) and "holds note text" not in sheets("bare.xlsx")
    clinrex(f"study visits.jsonl {WITH} -o a.parquet --values v.jsonl --check c.jsonl --dictionary d.jsonl")
    clinrex(f"study visits.jsonl {WITH} -o a.xlsx")
    files = {"patients": "a.parquet", "values": "v.jsonl", "to check": "c.jsonl", "dictionary": "d.jsonl"}
    for name, path in files.items():
        assert list(read_rows(path)) == sheets("a.xlsx")[name]


def test_rows_past_a_sheets_limit_go_on_in_the_next(clinrex, monkeypatch):
    clinrex("study visits.jsonl -m weight -o whole.xlsx")
    monkeypatch.setattr(workbook_output, "MOST_ROWS", 4)
    assert "more follow in values 2" in clinrex("study visits.jsonl -m weight -o cut.xlsx")
    book = sheets("cut.xlsx")
    assert book["values"] + book["values 2"] == sheets("whole.xlsx")["values"]


SETTINGS = """
nearest = "surgery.csv"
days_after = 0
[variables.weight]
bands = "light < 78 <= heavy"
[variables.last_weight]
model = "weight in lb"
nearest = 2025-01-01
[variables.blood_pressure]
pick = "highest"
"""


def test_a_file_keeps_each_variables_settings(clinrex):
    Path("plan").mkdir()
    Path("plan/study.toml").write_text(SETTINGS, encoding="utf-8-sig")
    Path("plan/surgery.csv").write_text("mrn,surgery_date\nann,2024-02-01\n", encoding="utf-8")
    clinrex("study visits.jsonl --settings plan/study.toml -o study.jsonl")
    ann = next(read_rows("study.jsonl"))
    assert cells(ann, "weight weight_band weight_days") == (77.56, "light", -22)
    assert cells(ann, "last_weight last_weight_unit systolic") == (176.37, "lb", 150)
    clinrex("apply visits.jsonl --all-notes -o results.csv -m weight -m blood_pressure -m", "weight in lb")
    clinrex("summarise results.csv --wide --settings plan/study.toml -o wide.jsonl")
    assert list(read_rows("wide.jsonl")) == list(read_rows("study.jsonl"))


def test_labels_of_one_name_get_columns_of_their_own(visits):
    ann = library.study(visits, ["weight", "weight in lb"])[0]
    assert cells(ann, "weight_kg weight_lb") == (80, 176.37)


@pytest.mark.parametrize(
    ("settings", "options", "cause"),
    [
        ("pik = 'last'", "", "Did you mean pick?"),
        ("[variables.weight]\ndays_before = 'ten'", "", "[variables.weight]: `days_before` is of the wrong"),
        ("[variables.wieght]", "", "weight"),
        ("pick = ", "", "not valid TOML"),
        ("", "--pick lvef=first", "no such variable"),
        ("", "--pick max", "Did you mean highest?"),
        ("", "-m lvef --bands a<1<=b", "suits one label"),
        ("", "--bands height=a<1<=b", "no such label"),
        ("", "--section famly", "family history"),
        ("", "--context old", "hypothetical"),
        ("", "--nearest operated", "no column named operated"),
        ("", "--values out.csv", "same name"),
        ("", "--values visits.jsonl", "also an input"),
    ],
)
def test_mistakes_are_refused_and_nothing_is_left(clinrex, settings, options, cause):
    Path("s.toml").write_text(settings, encoding="utf-8")
    assert cause in clinrex(f"study visits.jsonl -m weight --settings s.toml -o out.csv {options}", status=2)
    assert not list(Path().glob("*out*"))


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    "command",
    ["study notes.jsonl -o {0}.table.csv --values {0}.csv", "apply notes.jsonl --evidence -o {0}.csv"],
)
def test_a_stopped_run_keeps_no_sentence_and_resumes_with_them(clinrex, interrupted, command):
    command += " -m mets.json -m smoking.json"
    clinrex(command.format("whole"))
    assert "resumes it" in interrupted(command.format("resumed"))
    left = b"".join(
        path.read_bytes() for path in Path().rglob("*") if "resumed" in str(path) and path.is_file()
    )
    assert b"mets@" in left and b"Reached" not in left and b"daily" not in left
    assert "Resuming" in clinrex(command.format("resumed"))
    assert Path("resumed.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert {"Reached 5 METs today.", "Quit smoking."} <= {row["sentence"] for row in read_rows("whole.csv")}


def test_a_patient_whose_note_failed_is_said_to_be_unread(clinrex):
    Path("two.jsonl").write_text('{"mrn": "p", "text": "Weight 70 kg"}\n{"mrn": "q"}\n', encoding="utf-8")
    clinrex("study two.jsonl -m lvef -m weight --pick lowest -o out.jsonl", status=3)
    assert [row["weight_caveat"] for row in read_rows("out.jsonl")] == [None, "1 of the notes failed"]


@pytest.mark.parametrize("text", ["=1+1", "<r><t>x</t></r>", "http://a.b", "007"])
def test_text_stays_text_in_a_workbook(text):
    library.study([{"mrn": text, "text": "Weight 70 kg"}], "weight", output="out.xlsx")
    assert [sheets("out.xlsx")[name][0]["group"] for name in ("patients", "values")] == [text, text]


def test_a_long_sentence_is_cut_around_its_value():
    (row,) = library.tabulate(["word " * 500 + "weight 70 kg " + "word " * 500], "weight", evidence=True)
    assert re.fullmatch(r"… (word )+weight 70 kg (word )+…", row["sentence"]) and len(row["sentence"]) < 320


def test_one_label_is_written_alone_from_what_tabulate_returns(visits):
    results = library.tabulate(visits, MODELS, all_notes=True)
    rows = list(library.summarise(results, label="weight", pick="lowest", bands="light < 78 <= heavy"))
    assert [cells(row, "group label count") for row in rows][:2] == [
        ("ann", "weight", 3),
        ("bob", "weight", 0),
    ]
    assert len(rows) == 3
    assert cells(rows[0], "value unit standard_value band") == (171, "lb", 77.56, "light")
    past = next(library.summarise(results, label="weight", context="past"))
    assert cells(past, "value context") == (90, "past")
    assert next(library.summarise(results, label="weight", pick="highest", not_context="past"))["value"] == 80


def test_sections_can_be_kept_or_left_out():
    notes = [{"mrn": "p", "text": "Weight 70 kg.\n\nVITAL SIGNS: Weight 72 kg."}]
    assert library.study(notes, "weight", section="Vital_Signs", pick="first")[0]["weight"] == 72
    assert library.study(notes, "weight", not_section="vital signs")[0]["weight"] == 70


def test_frames_and_timestamps_are_taken(visits):
    pandas = pytest.importorskip("pandas", reason="needs the test extra")
    frame = pandas.DataFrame(visits).assign(date=lambda its: pandas.to_datetime(its["date"]))
    day = pandas.Timestamp("2024-01-12")
    table = pandas.DataFrame({"mrn": ["ann", "bob"], "index_date": [day, pandas.NaT]})
    results = pandas.DataFrame(library.tabulate(frame, "weight", all_notes=True))
    for nearest in (day, day.to_datetime64(), date(2024, 1, 12), table, {"ann": day}):
        assert cells(library.study(frame, "weight", nearest=nearest)[0], "weight weight_days") == (77.56, -2)
        assert next(library.summarise(results, nearest=nearest))["days"] == -2
