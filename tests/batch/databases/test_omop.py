"""OMOP's NOTE and NOTE_NLP."""

from datetime import date
from pathlib import Path

import pytest

import clinrex as library
from clinrex.batch.rows import ResultLayout
from clinrex.data.read import read_rows

pytestmark = pytest.mark.usefixtures("folder", "small_blocks")
only_postgres = pytest.mark.parametrize("url", ["psycopg"], indirect=True)
only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)

NOTE_NLP = """CREATE TABLE {name} (
    NOTE_NLP_ID integer NOT NULL PRIMARY KEY, note_id integer NOT NULL, section_concept_id integer,
    snippet varchar(250), "offset" varchar(50), lexical_variant varchar(250) NOT NULL,
    note_nlp_concept_id integer, note_nlp_source_concept_id integer, nlp_system varchar(250),
    nlp_date {date} NOT NULL, nlp_datetime {datetime}, term_exists varchar(1), term_temporal varchar(50),
    term_modifiers varchar(2000), FOREIGN KEY (note_id) REFERENCES note (note_id))"""


def test_omop_notes_give_note_nlp_rows(clinrex, url):
    clinrex(f"apply {url} --omop -m mets.json -m smoking.json -o {url}")
    rows = url.sql("SELECT * FROM note_nlp ORDER BY note_nlp_id")
    assert " ".join(rows[0]) == (
        "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
        "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"
    )
    assert [row["note_nlp_id"] for row in rows] == list(range(1, 201))
    assert not any(row["snippet"] for row in rows)
    value, _, decision = (row for row in rows if row["note_id"] == 3)
    assert (value["offset"], value["lexical_variant"], value["term_exists"]) == ("11", "4", "Y")
    assert value["nlp_system"] == f"clinrex {library.__version__} {library.load('mets.json').tag}"
    assert value["term_modifiers"].startswith("label=mets,value=4.0,confidence=0.9241,")
    assert value["term_modifiers"].endswith(",end=12,rules=1")
    assert decision["term_modifiers"].startswith("label=former,confidence=")


def test_note_nlp_keeps_the_rows_of_others_and_never_doubles_ours(clinrex, url):
    clinrex(f"apply {url} --omop -m smoking.json -o {url}")
    command = f"apply {url} --omop -m mets.json -o {url} --fill-snippet"
    clinrex(command)
    assert "--if-exists" in clinrex(command, status=2)
    clinrex(command, "--if-exists", "replace")
    rows = url.sql("SELECT * FROM note_nlp ORDER BY note_nlp_id")
    assert len({row["note_nlp_id"] for row in rows}) == len(rows) == 200
    assert rows[80]["snippet"] == "Reached 0 METs today."


def test_omop_notes_carry_patient_and_date_to_a_table_that_can_be_summarised(clinrex, url):
    clinrex(f"apply {url} --omop -m mets.json -o {url} --table results")
    clinrex(f"summarise {url} -o patients.jsonl --query", "SELECT * FROM results")
    first = next(read_rows("patients.jsonl"))
    assert (first["group"], first["count"], first["date"]) == ("0", 10, "2024-09-15")


def test_a_study_reads_omop_notes_with_their_patients_and_dates(clinrex, url):
    clinrex(f"study {url} --omop -m mets.json -o patients.jsonl")
    first = next(read_rows("patients.jsonl"))
    assert (first["group"], first["mets_count"], first["mets_date"]) == ("0", 10, "2024-09-15")


@only_postgres
def test_a_schema_can_be_named(clinrex, url):
    url.sql("DROP SCHEMA IF EXISTS cdm CASCADE; CREATE SCHEMA cdm; ALTER TABLE note SET SCHEMA cdm")
    clinrex(f"apply {url} --omop --schema cdm -m mets.json -o {url}")
    assert len(url.sql("SELECT * FROM cdm.note_nlp")) == 120


@only_sqlite
def test_note_nlp_needs_whole_numbers_for_ids(clinrex, url):
    Path("note.csv").write_text("NOTE_ID,NOTE_TEXT\nA7,5 METs\n", encoding="utf-8")
    assert "whole number" in clinrex(f"apply note.csv --omop -m mets.json -o {url}", status=2)
    assert url.tables() == {"note"}


def test_a_standard_note_nlp_is_filled_in_any_letter_case(clinrex, url):
    name = "note_nlp" if url.kind == "mariadb" else "NOTE_NLP"
    url.sql("DELETE FROM note WHERE note_id = 1")  # A made-up row would break the foreign key.
    url.sql(NOTE_NLP.format(name=name, date="date", datetime="timestamp"))
    for _ in range(2):
        clinrex(f"apply {url} --omop -m mets.json -o {url} --if-exists replace")
    rows = url.sql("SELECT nlp_date, nlp_datetime FROM note_nlp")
    assert len(rows) == 120
    assert str(rows[0]["nlp_date"]) == str(rows[0]["nlp_datetime"])[:10]
    assert len(url.tables()) == 2


@only_sqlite
@pytest.mark.parametrize(("declared", "modifier"), [("REAL", "unixepoch"), ("date", "+0 days")])
def test_sqlite_dates_are_written_as_their_columns_keep_them(clinrex, url, declared, modifier):
    url.sql(NOTE_NLP.format(name="note_nlp", date=declared, datetime="REAL"))
    before = str(date.today())
    clinrex(f"apply {url} --omop -m mets.json -o {url}")
    both = f"date(nlp_date, '{modifier}') AS a, date(nlp_datetime, 'unixepoch') AS b"
    (days,) = url.sql(f"SELECT DISTINCT {both} FROM note_nlp")
    assert before <= days["a"] == days["b"] <= str(date.today())


@only_sqlite
@pytest.mark.parametrize(
    ("stored", "read"), [(1705276800.0, "2024-01-15"), (-86400, "1969-12-31"), (20240115, "20240115")]
)
def test_sqlite_dates_in_seconds_are_read_as_dates(clinrex, url, stored, read):
    url.sql("UPDATE note SET note_date = :date", {"date": stored})
    clinrex(f"apply {url} --omop -m mets.json -o out.jsonl")
    assert {row["note_date"] for row in read_rows("out.jsonl")} == {read}


@only_sqlite
def test_a_snippet_of_wide_characters_fits_in_bytes_and_holds_its_value(clinrex, url):
    url.sql("UPDATE note SET note_text = :text", {"text": "жалоб нет " * 40 + "7 METs " + "😀" * 200})
    clinrex(f"apply {url} --omop -m mets.json -o {url} --fill-snippet")
    snippet = url.sql("SELECT snippet FROM note_nlp")[0]["snippet"]
    assert "нет 7 METs 😀" in snippet
    assert 240 < len(snippet.encode()) <= 250


@only_sqlite
@pytest.mark.parametrize(
    ("context", "exists", "temporal"),
    [
        (None, "Y", None),
        ("past", "Y", "past"),
        ("negated", "N", None),
        ("hypothetical", "N", None),
        ("past other_person", "N", "past"),
    ],
)
def test_a_values_context_says_whether_it_exists_and_when(
    clinrex, url, monkeypatch, context, exists, temporal
):
    given = {"section": "plan", "context": context, "sentence": "Zebulon"}
    columns, rows = ResultLayout.columns.fget, ResultLayout.rows

    def given_rows(layout, reading):
        cells = (dict(zip(columns(layout), row, strict=True)) | given for row in rows(layout, reading))
        return [tuple(each.values()) for each in cells]

    monkeypatch.setattr(
        ResultLayout, "columns", property(lambda layout: columns(layout) | dict.fromkeys(given, str))
    )
    monkeypatch.setattr(ResultLayout, "rows", given_rows)
    clinrex(f"apply {url} --omop -m mets.json -o {url} --workers 1")
    row = url.sql("SELECT * FROM note_nlp")[0]
    assert (row["term_exists"], row["term_temporal"]) == (exists, temporal)
    modifiers = dict(pair.split("=", 1) for pair in row["term_modifiers"].split(","))
    assert [modifiers.get(name) for name in given] == ["plan", context, None]


@only_sqlite
def test_a_variables_standard_values_and_links_are_among_the_modifiers(url):
    notes = [library.Note("BP 120/80. Weight 154 lb.", "3")]
    library.apply(
        notes, ["blood_pressure", "weight"], str(url), omop=True, text_column="text", id_column="id"
    )
    rows = url.sql("SELECT * FROM note_nlp ORDER BY note_nlp_id")
    _, diastolic, weight = (
        dict(pair.split("=") for pair in row["term_modifiers"].split(",")) for row in rows
    )
    assert (diastolic["belongs_to"], diastolic["standard_unit"]) == (rows[0]["offset"], "mmHg")
    assert (weight["standard_value"], weight["standard_unit"]) == ("69.85", "kg")
