import csv
import json
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment

from clinrex import Classifier, Extractor, InputError, demo, read_examples
from clinrex.data.annotations.label_studio_tasks import write_tasks
from clinrex.data.read import read_rows
from clinrex.data.tables import workbook_output
from clinrex.data.tables.append import append_rows
from clinrex.data.tables.write import write_rows

COLUMNS = {"id": str, "text": str, "start": int, "value": float}
FORMATS = ["jsonl", "csv", "tsv", "xlsx", "parquet", "csv.gz"]
FORMULAS = ["=30", "+2", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}", "<r>&</r>", "http://example.org"]
TEXTS = st.lists(
    st.sampled_from([*"=+-@'\",;\t\n\r 5é😀\x01", "_x000D_", "_x000D", "<r>", "</r>"]), min_size=1, max_size=6
)


@pytest.mark.parametrize("ending", FORMATS)
@settings(max_examples=15)
@given(st.lists(TEXTS.map("".join), min_size=5, max_size=20))
def test_any_text_is_read_back_as_it_was_written(ending, texts):
    with TemporaryDirectory() as folder:
        path = Path(folder, f"out.{ending}")
        write_rows(path, COLUMNS, (("007", text, 3, None) for text in texts))
        rows = [(row["id"], row["text"], float(row["start"]), row["value"]) for row in read_rows(path)]
        assert rows == [("007", text, 3, None) for text in texts]
        assert list(Path(folder).iterdir()) == [path]


def test_csv_defuses_formulas_and_leaves_numbers_alone(tmp_path):
    write_rows(tmp_path / "o.csv", COLUMNS, [("1", text, -3, -1.5) for text in [*FORMULAS[:6], "-1.5", ">4"]])
    with (tmp_path / "o.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == ["'" + text for text in FORMULAS[:6]] + ["-1.5", ">4"]
    assert {(row["start"], row["value"]) for row in rows} == {("-3", "-1.5")}


def test_a_workbook_has_text_as_text_and_numbers_as_numbers(tmp_path):
    write_rows(tmp_path / "o.xlsx", COLUMNS, [("007", text, 3, -1.5) for text in FORMULAS])
    assert [tuple(row.values()) for row in read_rows(tmp_path / "o.xlsx")] == [
        ("007", text, 3, -1.5) for text in FORMULAS
    ]
    with zipfile.ZipFile(tmp_path / "o.xlsx") as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    assert not sheet.findall(".//{*}f") + sheet.findall(".//{*}hyperlink")


def test_a_workbook_has_its_size_its_filter_and_every_kind_of_cell(tmp_path):
    rows = [(True, 1, 1.0), (None, 10**15, float("nan")), (False, 0, 1e-7)]
    write_rows(tmp_path / "o.xlsx", {"flag": bool, "count": int, "size": float}, rows * 1000)
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx")["results"]
    assert (sheet.dimensions, sheet.auto_filter.ref, sheet.freeze_panes) == ("A1:C3001", "A1:C3001", "A2")
    assert repr(list(sheet.values)[-3:]) == repr([(True, 1, 1), (None, 10**15, None), (False, 0, 1e-7)])


def test_rows_are_added_to_a_workbook_with_no_temporary_folder_and_no_loss(tmp_path, monkeypatch):
    book, path = openpyxl.Workbook(), tmp_path / "o.xlsx"
    book.active.append(["id", "text"])
    book.active["A1"].comment, book.active["B1"].hyperlink = Comment("Ask Ana", "Ben"), "guide.pdf"
    book.save(path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "nowhere"))
    append_rows(path, ["id", "text"], [{"id": "007", "text": "=7 METs"}])
    sheet = openpyxl.load_workbook(path).active
    assert (sheet["A1"].comment.text, sheet["B1"].hyperlink.target) == ("Ask Ana", "guide.pdf")
    assert list(read_rows(path)) == [{"id": "007", "text": "=7 METs"}]


def test_a_parquet_file_with_no_rows_still_has_its_types(tmp_path):
    write_rows(tmp_path / "o.parquet", COLUMNS, [])
    assert list(map(str, pq.read_schema(tmp_path / "o.parquet").types)) == [
        "string",
        "string",
        "int64",
        "double",
    ]


def test_standard_output_gets_json_lines(capfd):
    write_rows("-", COLUMNS, [("1", "=é", 3, None)])
    assert capfd.readouterr().out == '{"id":"1","text":"=é","start":3,"value":null}\n'


@pytest.mark.parametrize("ending", FORMATS)
def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(saved, tmp_path, ending):
    def rows():
        yield "1", "a", 3, 1.0
        raise KeyboardInterrupt

    path = saved(f"o.{ending}", "old")
    with pytest.raises(KeyboardInterrupt):
        write_rows(path, COLUMNS, rows())
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {path: b"old"}


def test_what_a_format_cannot_hold_is_refused_and_not_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_output, "MOST_ROWS", 3)
    for name, rows, message in [
        ("o.xlsx", [("1", "x" * 32_768, 0, 0)], "row 2: a text is over Excel's 32,767 characters"),
        ("o.xlsx", [("1", "x", 0, 0)] * 3, "a sheet holds 3 rows"),
        ("o.doc", [], "End its name with one of .jsonl"),
        ("o.xlsx.gz", [], "already packed"),
        ("nowhere/o.csv", [], "cannot be written"),
    ]:
        with pytest.raises(InputError, match=message):
            write_rows(tmp_path / name, COLUMNS, rows)
    assert not list(tmp_path.iterdir())


def test_label_studio_tasks_fit_their_configuration_and_come_back_as_examples(tmp_path):
    extractor = Extractor(demo.KEYWORDS["mets"], "redex").fit(demo.mets(90)).model_
    classifier = Classifier(demo.KEYWORDS["smoking"], base="none").fit(demo.smoking(90)).model_
    notes = demo.notes(40)
    texts = [note.text for note in notes]
    values, decisions = extractor.extract_many(texts), classifier.classify_many(texts)
    results = zip(notes, zip(values, decisions, strict=True), strict=True)
    write_tasks(tmp_path / "tasks.json", [extractor, classifier], results, ["date"])

    tasks = json.loads((tmp_path / "tasks.json").read_text("utf-8"))
    assert tasks[0]["data"] == {
        "id": notes[0].id,
        "group": notes[0].group,
        "text": texts[0],
        "date": notes[0].carried[0],
    }
    view = ElementTree.parse(tmp_path / "tasks.config.xml").getroot()
    offered = {
        (tag.get("name"), tag.get("toName"), tag.tag.lower(), each.get("value"))
        for tag in view
        for each in tag
    }
    regions = [each for task in tasks for each in task["predictions"][0]["result"]]
    used = {
        (each["from_name"], each["to_name"], each["type"], each["value"][each["type"]][0]) for each in regions
    }
    assert {kind for _, _, kind, _ in used} == {"labels", "choices"}
    assert used <= offered
    assert len({each["id"] for each in regions}) == len(regions)

    accepted = [task | {"annotations": task["predictions"]} for task in tasks]
    (tmp_path / "export.json").write_text(json.dumps(accepted), "utf-8")
    assert [each.spans for each in read_examples(tmp_path / "export.json", kind="extractor")] == [
        tuple((value.start, value.end, value.label) for value in each) for each in values
    ]
    assert [each.label for each in read_examples(tmp_path / "export.json", kind="classifier")] == [
        each.label for each in decisions if each.label
    ]


def test_a_long_text_is_wrapped_in_a_wide_column(tmp_path):
    write_rows(tmp_path / "a.xlsx", {"id": str, "text": str}, [("1", "short"), ("2", "word " * 40)])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
        assert b'wrapText="1"' in book.read("xl/styles.xml")
    assert [int(float(each.get("width"))) for each in sheet.iterfind(".//{*}col")] == [12, 90]
    assert [each.get("r") for each in sheet.iterfind(".//{*}c[@s]")] == ["B3"]
