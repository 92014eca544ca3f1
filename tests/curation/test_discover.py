"""What `discover` lists, what it keeps back, and whether its advice works. The notes are synthetic."""

import csv
import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinrex
from clinrex.cli.main import main
from clinrex.curation.discovery import tally
from clinrex.curation.discovery.names import NamedNumber, named_numbers
from clinrex.curation.discovery.sampling import drawn
from clinrex.errors import InputError
from clinrex.text.records import Note


def notes_of(*kinds):
    """Each kind is a wording, the least and the greatest size in it, and how many patients have it."""
    random = Random(0)
    texts = [
        wording.format(round(random.uniform(low, high), 1))
        for wording, low, high, count in kinds
        for _ in range(count)
    ]
    return [Note(text, f"n{at}", f"p{at}") for at, text in enumerate(texts)]


CLINIC = notes_of(
    ("Her weight today is {} kg.", 55, 95, 20),
    ("Seen on 3/4/2021 at 10:30. Amylase on arrival was {} U/L.", 40, 120, 12),
    ("She was started on sertraline {} mg daily.", 25, 100, 5),
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ({"id": note.id, "patient": note.group, "text": note.text} for note in CLINIC)
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)), "utf-8")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("His heart rate on arrival was 88.", ["heart rate"]),
        ("La fracción de eyección era del 45%.", ["fraccion de eyeccion"]),
        ("Lipase (repeat) 80, amylase 60.", ["lipase", "amylase"]),
        ("Closed with 4-0 nylon on 2/3/2020. Cells express CD20.", []),
        ("Clamp time was 35 minutes. Pain for 3 days.", ["clamp time"]),
        ("The scan showed a 3 cm cyst.", []),
        ("There is a tiny 4 mm nodule.", []),
        ("Walk until 10 and then rest.", ["walk"]),
        ("Pacemaker serial 48213. Covered with gauze, 2 x 2.", []),
        ("She had a lactate of 3.1 on arrival.", ["lactate"]),
    ],
)
def test_a_number_gets_a_name_that_could_be_a_keyword(text, names):
    assert [each.name for each in named_numbers(text, {})] == names


def test_names_come_with_counts_units_sizes_and_their_variable():
    weight, amylase, sertraline = clinrex.discover(CLINIC).names
    assert (weight.name, weight.variable, weight.taken, weight.patients) == ("weight", "weight", 20, 20)
    assert (amylase.name, amylase.kind, amylase.numbers) == ("amylase", "measurement", 12)
    assert amylase.sizes[0].unit == "U/L"
    assert 40 <= amylase.sizes[0].low < amylase.sizes[0].high <= 130
    assert (sertraline.name, sertraline.kind) == ("sertraline", "amount")


@pytest.mark.usefixtures("folder")
def test_the_printed_line_defines_a_variable_that_works(capsys):
    assert main(["discover", "notes.jsonl", "-o", "names.csv"]) == 0
    (line,) = (line for line in capsys.readouterr().out.splitlines() if "clinrex define" in line)
    assert main(shlex.split(line)[1:]) == 0
    assert [row["standard_unit"] for row in clinrex.tabulate(CLINIC, "amylase.json")] == ["U/L"] * 12
    with Path("names.csv").open(encoding="utf-8-sig") as table:
        rows = [(row["name"], row["patients"]) for row in csv.DictReader(table)]
    assert rows == [("weight", "20"), ("amylase", "12"), ("sertraline", "5")]


def test_the_floor_counts_patients_and_takes_copies_for_one():
    rare = [Note(f"Quokka {size} mg/dL", f"q{size}", f"p{size % 2}") for size in range(10, 30)]
    copies = [Note("Wombat 77 mg/dL", f"w{at}", f"w{at}") for at in range(5)]
    assert clinrex.discover(rare).names == clinrex.discover(copies).names == []
    assert [each.name for each in clinrex.discover(rare, min_support=2).names] == ["quokka"]
    by_note = clinrex.discover([note.text for note in rare])
    assert (len(by_note.names), by_note.by_patient) == (1, False)
    assert "--group-column" in str(by_note)


def test_a_rare_unit_and_a_patients_own_number_are_not_shown():
    texts = ["Lipase 1234 U/L", "Lipase 2345 U/L", "Lipase 3456 U/L", "Lipase 77 nmol/L"]
    (lipase,) = clinrex.discover(texts).names
    assert list(map(str, lipase.sizes)) == ["1,000 to 4,000 U/L"]


@given(st.lists(st.sampled_from([0, 1, 10, 20, 0.1]) | st.floats(0.001, 1e7), min_size=1, max_size=20))
def test_usual_sizes_hold_enough_patients_and_end_on_round_or_shared_numbers(sizes):
    in_unit = tally.UnitTally(len(sizes), dict(enumerate(sizes)))
    if usual := in_unit.usual(3):
        assert sum(usual[0] <= size <= usual[1] for size in sizes) >= 3
        assert usual[0] > 0 or 0 in sizes
        assert all(sizes.count(end) >= 3 or end == float(f"{end:.2g}") for end in usual)
    else:
        assert len(sizes) < 5


def test_missed_names_are_found_by_spelling_abbreviation_and_sizes():
    model = clinrex.define("mg", "magnesium", "mg/dL", (0.3, 10))
    notes = notes_of(
        ("Magnesium {} mg/dL.", 1.6, 2.4, 30),
        ("Magnesum {}.", 1.6, 2.4, 6),
        ("Mgs. {}", 1.6, 2.4, 5),
        ("Epsom {} mg/dL.", 1.6, 2.4, 20),
        ("Mangesium {}.", 1.6, 2.4, 2),  # Below the floor.
        ("Magnesia {} mL at night.", 2, 3, 4),  # Another unit.
        ("Lactate {} mg/dL.", 1.0, 3.5, 20),  # Sizes that only overlap.
        ("Mas {}.", 70, 90, 4),  # Other sizes.
        ("Magnesium 2 mg/dL, phosphate {} mg/dL.", 1.9, 2.1, 4),  # It stands beside the model's.
    )
    found = clinrex.discover(notes, model)
    (missed,) = found.missed
    assert [(each.name, each.likeness) for each in missed.names] == [
        ("magnesum", "spelt like magnesium"),
        ("mgs", "short for magnesium"),
        ("epsom", "like units and sizes"),
    ]
    assert (missed.taken, missed.withheld) == (34, 2)
    assert "mangesium" not in f"{found} {found.rows()}"


@pytest.mark.usefixtures("folder")
def test_the_printed_line_adds_a_missed_name_and_keeps_the_variables_own_rules():
    notes = CLINIC + notes_of(("Wieght {} kg.", 55, 95, 4), ("Weigth {} kg.", 55, 95, 3))
    line = str(clinrex.discover(notes, "weight")).splitlines()[-1]
    assert main(shlex.split(line)[1:]) == 0
    mended = clinrex.load("my_weight.json")
    texts = ["Wieght 154 lb.", "Weigth 70 kg.", "The specimen has a wieght of 2 kg."]
    assert [[each.standard_value for each in its] for its in mended.extract_many(texts)] == [
        [69.85],
        [70],
        [],
    ]
    assert clinrex.discover(notes, mended).missed[0].names == []


def test_a_large_input_is_sampled_evenly_and_says_so():
    found = clinrex.discover(CLINIC, sample=10)
    assert (found.read, found.notes) == (10, 37)
    assert "a random 10 of the 37 notes" in str(found)
    sample = [int(note.text) for note in drawn((Note(str(at)) for at in range(10_000)), 400)]
    assert sample == sorted(set(sample))
    assert 160 < sum(at < 5000 for at in sample) < 240
    assert len(drawn([Note("x" * 1_000_000)] * 50, 20)) == 5


def test_rare_names_make_room_for_others(monkeypatch):
    monkeypatch.setattr(tally, "_MOST_NAMES", 10)
    survey = tally.Survey()
    for at in range(100):
        numbers = [NamedNumber(name, at, None, False, False, ()) for name in ("common", f"rare{at}")]
        survey.add(Note(str(at)), numbers)
    assert len(survey.names) <= 10
    assert survey.names["common"].numbers == 100


@pytest.mark.usefixtures("folder")
def test_a_database_gives_what_a_file_does():
    pytest.importorskip("sqlalchemy", reason="needs the database extra")
    with closing(sqlite3.connect("cdm.db")) as database, database:
        database.execute("CREATE TABLE note (note_text, note_id, person_id)")
        database.executemany("INSERT INTO note VALUES (?, ?, ?)", [note[:3] for note in CLINIC])
    counts = [row | {"sizes": None} for row in clinrex.discover("notes.jsonl").rows()]
    query = "SELECT note_text AS text, person_id AS patient FROM note"
    for options in ({"omop": True}, {"query": query}):
        rows = clinrex.discover("sqlite:///cdm.db", **options).rows()
        assert [row | {"sizes": None} for row in rows] == counts


@pytest.mark.usefixtures("folder")
def test_a_bad_record_is_skipped_and_counted(caplog):
    with Path("notes.jsonl").open("a", encoding="utf-8") as file:
        file.write('\n{"text": "Quokka\n')
    found = clinrex.discover("notes.jsonl")
    assert (found.read, found.failed) == (37, 1)
    assert "line 38" in caplog.text
    assert "Quokka" not in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "wieght"}, "nearest ready-made variables: weight"),
        ({"sample": 0}, "--sample"),
        ({"min_support": 0}, "--min-support"),
        ({"query": "SELECT 1"}, "needs a database's URL"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        clinrex.discover(CLINIC, **options)
