"""Every summary picks a whole reading, whatever the batches and the reader of the file."""

from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinrex as library
from clinrex.data.read import read_rows
from clinrex.data.tables import table
from clinrex.data.tables.write import write_rows
from clinrex.summary import batches, pick
from clinrex.text.values import quantity

PICKS = [{"pick": name} for name in ("first", "last", "lowest", "highest")] + [{"nearest": "2024-01-03"}]


def results(*notes, models=None):
    """A note is a patient, a day of January, and readings. Later parts belong to a reading's first."""
    rows = []
    for id, (patient, day, *readings) in enumerate(notes):
        for at, reading in enumerate(readings):
            for offset, (label, text) in enumerate(reading.items()):
                row = {
                    "id": f"n{id}",
                    "group": patient,
                    "date": f"2024-01-0{day}",
                    "label": label,
                    "text": text,
                }
                row |= {"model": (models or {}).get(label, "m@1"), "start": 10 * at + offset}
                rows.append(row | quantity(text)._asdict() | {"belongs_to": 10 * at if offset else None})
    return rows


def pressure(systolic, diastolic=None):
    return {"sys": str(systolic)} | ({"dia": str(diastolic)} if diastolic else {})


@pytest.mark.parametrize("options", PICKS, ids=str)
@pytest.mark.parametrize("models", [None, {"dia": "other@2"}], ids=["one model", "two"])
def test_a_threshold_never_takes_a_readings_diastolic(options, models):
    notes = ("p", 1, pressure(170), pressure(218, 97), pressure(170)), ("p", 3, pressure(170))
    rows = results(*notes, ("q", 1, pressure(170)), ("q", 2, {"dia": "97"}), models=models)
    p, q = library.summarise(rows, wide=True, **options)
    assert (p["sys"], p["dia"]) == (218, 97)
    assert (q["sys"], q["dia"]) in [(170, None), (None, 97)]
    long = {(row["group"], row["label"]): row["value"] for row in library.summarise(rows, **options)}
    assert long == {(row["group"], label): row[label] for row in (p, q) for label in ("sys", "dia")}


def test_a_part_that_was_passed_over_is_said_and_can_be_asked_for():
    rows = results(("p", 1, pressure(120, 80), pressure(85)))
    assert "stands alone" in next(library.summarise(rows, wide=True, pick="lowest"))["sys_caveat"]
    assert next(library.summarise(rows, pick="lowest", label="sys"))["value"] == 85


def test_the_parts_of_a_reading_cannot_be_picked_in_different_ways():
    rows = results(("p", 1, pressure(120, 80)), models={"dia": "other@2"})
    with pytest.raises(library.InputError, match="parts of one reading"):
        library.summarise(rows, wide=True, pick={"other": "highest"})


def test_a_dose_keeps_its_drug():
    doses = [("aspirin", "81 mg"), ("metformin", "500 mg"), ("digoxin", "900 mcg"), ("Aspirin", "325 mg")]
    rows = results(("p", 1, *({"drug": drug, "dose": dose} for drug, dose in doses)))

    def picked(**options):
        (row,) = library.summarise(rows, wide=True, **options)
        return row["drug"], row["dose"]

    assert picked() == ("Aspirin", 325)
    assert picked(pick="highest") == ("metformin", 500)
    assert picked(pick="lowest", belongs_to="ASPIRIN") == ("aspirin", 81)
    assert "other units" in next(library.summarise(rows, wide=True, pick="highest"))["dose_caveat"]
    long = library.summarise(rows, pick="highest", label="dose")
    assert [(row["belongs_to_text"], row["value"]) for row in long] == [("digoxin", 900), ("metformin", 500)]


@pytest.mark.parametrize(
    ("options", "listed"),
    [
        ({}, ["81 mg", "325 mg", "500 mg", "850 mg"]),
        ({"belongs_to": "aspirin"}, ["81 mg", "325 mg"]),
        ({"nearest": "2024-01-06", "days_before": 2}, ["500 mg", "850 mg"]),
        ({"not_section": "plan"}, ["81 mg", "325 mg"]),
    ],
    ids=str,
)
def test_values_that_the_options_leave_out_are_not_to_be_checked(tmp_path, options, listed):
    aspirin = ({"drug": "aspirin", "dose": dose} for dose in ("81 mg", "325 mg"))
    metformin = ({"drug": "metformin", "dose": dose} for dose in ("500 mg", "850 mg"))
    rows = results(("p", 1, *aspirin), ("p", 5, *metformin))
    rows = [row | {"section": "plan" if row["text"] == "850 mg" else None} for row in rows]
    library.summarise(rows, wide=True, check=tmp_path / "check.csv", **options)
    assert [row["text"] for row in read_rows(tmp_path / "check.csv")] == listed


def test_readings_that_a_sort_has_torn_apart_are_refused_and_filtered_ones_are_not(monkeypatch):
    rows = results(*(("p", day, pressure(120 + day, 80 + day)) for day in range(1, 6)))
    by_label = sorted(rows, key=lambda row: row["label"])
    assert list(library.summarise(by_label, wide=True)) == list(library.summarise(rows, wide=True))
    monkeypatch.setattr(table, "PAGE_RECORDS", 3)
    with pytest.raises(library.InputError, match="Sort the results by id"):
        library.summarise(by_label, wide=True)
    assert next(library.summarise(by_label[:5], wide=True))["dia"] == 85


def test_the_table_cannot_replace_its_results(tmp_path):
    rows, path = results(("p", 1, pressure(120, 80))), tmp_path / "results.csv"
    write_rows(path, dict.fromkeys(rows[0], str), (list(row.values()) for row in rows))
    for source in path, [path]:
        with pytest.raises(library.InputError, match="also an input"):
            library.summarise(source, wide=True, output=path)


def test_a_unit_that_repeats_its_label_is_no_other_unit():
    rows = results(("p", 1, {"mets": "7 METs"}, {"mets": "5 METs"}, {"mets": "9"}))
    assert next(library.summarise(rows, wide=True, pick="highest"))["mets"] == 9


def test_an_unknown_class_does_not_hide_a_known_one():
    said = [("p", "former"), ("p", "unknown"), ("q", "unknown")]
    rows = [{"group": who, "model": "smoker@1", "label": label, "decided_by": "rules"} for who, label in said]
    assert [row["smoker"] for row in library.summarise(rows, wide=True, pick="highest")] == [
        "former",
        "unknown",
    ]


READINGS = st.builds(pressure, st.sampled_from([110, 140, 170, ">150"]), st.sampled_from([None, 60, 80, 95]))
NOTES = st.lists(
    st.tuples(st.sampled_from("pq"), st.integers(1, 5), READINGS, READINGS), min_size=1, max_size=8
)


@settings(max_examples=40)
@given(NOTES, st.sampled_from(PICKS))
def test_the_pick_is_a_reading_that_was_written_and_batches_make_no_difference(notes, options):
    rows = results(*notes)
    whole = [list(library.summarise(rows, wide=wide, **options)) for wide in (True, False)]
    with patch.object(table, "PAGE_RECORDS", 3), patch.object(pick, "MERGED_FROM", 0):
        assert [list(library.summarise(rows, wide=wide, **options)) for wide in (True, False)] == whole
    for row in whole[0]:
        patient, _, *readings = notes[int(row["sys_note"][1:])]
        assert patient == row["group"] and pressure(row["sys_text"], row.get("dia_text")) in readings
        days = [day for who, day, *its in notes if who == patient and any("dia" in each for each in its)]
        if days and options.get("pick") == "last":
            assert row["dia_date"] == f"2024-01-0{max(days)}"


@pytest.mark.parametrize(
    "oddity",
    [
        "",
        "\r\n",
        ",,,,,,,,,,,,\r\n",
        "HEADER",
        'x,p,,sys,5 "tall",m@1,0,,5,,,,\r\n',
        'x,p,,sys,"open,m@1\r\n',
    ],
)
def test_a_large_csv_file_is_read_as_a_small_one_is(tmp_path, monkeypatch, oddity):
    rows = results(
        *((f"=p{at % 7}", at % 5 + 1, pressure(100 + at, 50 + at), {"w": 'a,\n"b"'}) for at in range(30))
    )
    path = Path(tmp_path / "results.csv")
    write_rows(path, dict.fromkeys(rows[0], str), (list(row.values()) for row in rows))
    lines = path.read_bytes().splitlines(keepends=True)
    lines.insert(81, lines[0] if oddity == "HEADER" else oddity.encode())
    path.write_bytes(b"".join(lines))

    def outcome():
        try:
            return list(library.summarise(path, wide=True))
        except library.InputError as error:
            return str(error)

    small = outcome()
    assert "line 82" in small if "open" in oddity else small[0]["group"] == "=p0"
    monkeypatch.setattr(batches, "ARROW_FROM", 0)
    monkeypatch.setattr(batches, "ARROW_BYTES", 700)
    with patch.object(batches, "_coded_csv", wraps=batches._coded_csv) as by_arrow:
        assert outcome() == small
    assert by_arrow.called
