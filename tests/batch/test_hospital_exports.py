"""From notes as hospitals export them to a row for each patient."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import clinrex as library
from clinrex.data.read import read_rows

pytestmark = pytest.mark.usefixtures("folder")

SPLIT = [
    (f"P{at % 7}", f"N{at}", line, text)
    for at in range(150)
    for line, text in ((2, f"{at % 10}.5 ME"), (1, "On the treadmill she reached 1"), (3, "Ts."))
]
VALUES = [(f"N{at}", 10.5 + at % 10) for at in range(150)]


def save(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def save_split(rows):
    save("split.csv", "PAT_ID,NOTE_ID,LINE,NOTE_TEXT", *(",".join(map(str, row)) for row in rows))


def values(path):
    return [(row["id"], float(row["value"])) for row in read_rows(path)]


def patients(*lines, **options):
    save("n.csv", *lines)
    library.apply("n.csv", "mets.json", "results.csv")
    return {row["group"]: row for row in library.summarise("results.csv", **options)}


@pytest.mark.usefixtures("small_blocks")
def test_rows_are_joined_across_blocks_workers_and_a_resume(clinrex, interrupted):
    save_split(SPLIT)
    interrupted("apply split.csv -m mets.json -o out.csv")
    messages = clinrex("apply split.csv -m mets.json -o out.csv --workers 2")
    assert "Resuming" in messages and "150 notes read" in messages and "repeated" not in messages
    assert values("out.csv") == VALUES


@pytest.mark.usefixtures("small_blocks")
def test_the_rows_of_a_query_are_joined(clinrex):
    pytest.importorskip("sqlalchemy", reason="needs the database extra")
    with closing(sqlite3.connect("notes.db")) as connection, connection:
        connection.execute("CREATE TABLE hno (pat_id, note_id, part, note_text)")
        connection.executemany("INSERT INTO hno VALUES (?, ?, ?, ?)", SPLIT)
    clinrex(
        "apply sqlite:///notes.db -m mets.json -o out.csv --line-column part --query", "SELECT * FROM hno"
    )
    assert values("out.csv") == VALUES


@pytest.mark.usefixtures("small_blocks")
def test_scattered_rows_leave_nothing_to_resume(clinrex):
    save_split(sorted(SPLIT, key=lambda row: row[2]))
    messages = clinrex("apply split.csv -m mets.json -o out.csv", status=2)
    assert "Sort the rows" in messages and "resume" not in messages
    assert not list(Path().glob("out.csv*"))


@pytest.mark.usefixtures("small_blocks")
def test_repeated_ids_draw_one_warning_however_far_apart(clinrex):
    save("n.csv", "id,text", *(f"{at % 120},A note of some length" for at in range(300)))
    messages = clinrex("apply n.csv -m mets.json -o out.csv")
    assert messages.count("ids are repeated, first by note 121") == messages.count("--line-column") == 1


def test_a_repeated_note_counts_once():
    twice = "5,A,4 METs then 4 METs"
    found = patients("id,mrn,text", twice, "6,A,8 METs", twice, "5,B,2 METs", pick="highest")
    assert {patient: row["count"] for patient, row in found.items()} == {"A": 3, "B": 1}


@pytest.mark.parametrize("name", ["date", "CONTACT_DATE", "Note Date", "chartdate"])
def test_last_is_latest_with_no_option(name):
    row = patients(f"mrn,{name},text", "A,2023-03-01,6 METs", "A,NULL,5 METs", "A,2019-03-01,2 METs")["A"]
    assert (row["value"], row["date"], row["caveat"]) == (6, "2023-03-01", "1 with no date")


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, {"date": "2020-01-01"}),
        ({"carry": "note_date"}, {"note_date": "2020-01-01"}),
        ({"carry": "signed"}, {"date": "2020-01-01", "signed": "2021-01-01"}),
        ({"date_column": "signed"}, {"date": "2021-01-01"}),
        ({"date_column": "none"}, {}),
    ],
)
def test_the_date_is_carried_once(options, wanted):
    save("n.csv", "note_date,signed,text", "2020-01-01,2021-01-01,6 METs")
    (row,) = library.tabulate("n.csv", "mets.json", **options)
    assert {name: row[name] for name in ("date", "note_date", "signed") if name in row} == wanted


@pytest.mark.parametrize("files", ["a.csv b.csv c.txt d.csv", "c.txt b.csv d.csv a.csv"])
def test_the_dates_and_patients_of_any_file_are_kept_whatever_the_order(files):
    save("a.csv", "visit_date,text", "2020-01-01,6 METs")
    save("b.csv", "text", "7 METs")
    save("c.txt", "8 METs")
    save("d.csv", "mrn,text", "A,9 METs")
    rows = library.tabulate(files.split(), "mets.json")
    found = {row["value"]: (row["group"], row["date"]) for row in rows}
    assert found == {6: (None, "2020-01-01"), 7: (None, None), 8: (None, None), 9: ("A", None)}


def test_a_folders_other_files_draw_one_warning(clinrex):
    Path("dump").mkdir()
    save("dump/a.csv", "text", "6 METs")
    save("dump/report.html", "<p>Exported today.</p>")
    assert clinrex("apply dump -m mets.json -o out.csv").count("not its other files") == 1


def test_a_table_with_no_dates_says_so():
    lines = "mrn,text", "A,6 METs", "A,2 METs"
    assert patients(*lines)["A"]["caveat"] == "no dates, so last goes by the order of the rows"
    assert patients(*lines, pick="lowest")["A"]["caveat"] is None


def test_null_is_no_patient_and_is_counted_apart(caplog):
    assert list(patients("mrn,text", "NULL,6 METs", "A,2 METs", "NULL,3 METs")) == ["A"]
    assert "of no patient: 2" in caplog.text
    save("old.csv", "group,label,value", "NULL,mets,4")
    assert not list(library.summarise("old.csv"))


@pytest.mark.parametrize(("ours", "theirs"), [("0042", "42"), ("42", "0042"), ("42", "42.0")])
def test_ids_that_differ_only_by_lost_zeros_are_refused(ours, theirs):
    save("surgery.csv", "operated,PAT_ID", f"2020-01-05,{theirs}")
    lines = "mrn,date,text", f"{ours},2020-01-01,6 METs"
    with pytest.raises(library.InputError, match=r"results\.csv line 2.*surgery\.csv line 2.*leading zeros"):
        patients(*lines, nearest="surgery.csv")
    with pytest.raises(library.InputError, match="leading zeros"):
        patients(*lines, f"{theirs},2020-01-02,7 METs")


def test_ids_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(library.InputError, match=r"line 3: its patient's id has been rounded"):
        patients("mrn,text", "12E45,6 METs", "4.00123E+11,7 METs", "4.00123E+11,2 METs")


def test_a_patient_whose_id_lost_its_zeros_is_one_for_the_privacy_floor():
    groups = ["0042", "42", "42.0"] * 2 + [str(at) for at in range(100, 130)]
    texts = ["Zelda smokes"] * 6 + ["He smokes", "He never did"] * 15
    labels = ["zed"] * 6 + ["yes", "no"] * 15
    library.Classifier(base="none").fit(texts, labels, groups).save("classes.json")
    assert library.load("classes.json").privacy.count == 31
    assert "zelda" not in Path("classes.json").read_text("utf-8").lower()


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("index.txt", "who\twhen\nA\t2020-01-05"),
        ("index.csv", "who,when,\nA,2020-01-05,"),
        ("index.csv", "remarks,Birth date,Surgery date,MRN\nnone,1950-01-01,2020-01-05,A"),
    ],
)
def test_the_dates_to_be_near_are_read_however_they_were_saved(name, table):
    lines = "mrn,date,text", "A,2020-01-01,6 METs"
    save(name, table)
    assert patients(*lines, nearest=name)["A"]["days"] == -4
    save(name, table.partition("\n")[0])
    with pytest.raises(library.InputError, match="has no patient with a date"):
        patients(*lines, nearest=name)


def test_texts_and_notes_in_a_list_are_applied():
    rows = library.tabulate(["No test.", "She reached 6 METs."], "mets.json")
    assert [(row["id"], row["value"]) for row in rows] == [("2", 6)]
    assert library.apply(library.read_notes("notes.jsonl"), "mets.json", "listed.csv").notes == 200
    library.apply("notes.jsonl", "mets.json", "file.csv", date_column="none")
    assert Path("listed.csv").read_bytes() == Path("file.csv").read_bytes()


def test_a_note_in_place_of_a_model_is_not_quoted():
    with pytest.raises(library.InputError) as caught:
        library.tabulate("mets.json", ["SECRET reached 6 METs."])
    assert "SECRET" not in str(caught.value)
