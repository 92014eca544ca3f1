import csv
import gzip
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import clinrex as library
from clinrex import Value
from clinrex.batch import rows as layout
from clinrex.batch import workers
from clinrex.cli.main import main
from clinrex.data.read import read_rows
from clinrex.data.tables.write import write_rows

pytestmark = pytest.mark.usefixtures("folder")

BOTH = "-m mets.json -m smoking.json"


def header(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return " ".join(next(csv.reader(file)))


def add_lines(*lines):
    with Path("notes.jsonl").open("ab") as file:
        file.writelines(line + b"\n" for line in lines)


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        (
            "-m mets.json",
            "id group date model label start end text comparator value low high unit confidence rules",
        ),
        ("-m smoking.json --carry date", "id group date model label confidence decided_by rules"),
        (
            "-m smoking.json --carry text,id",
            "id group date note_text note_id model label confidence decided_by rules",
        ),
        (
            f"{BOTH} --all-notes",
            "id group date model label start end text comparator value low high unit confidence "
            "decided_by rules status",
        ),
    ],
)
def test_columns_follow_from_the_models_and_options(clinrex, options, columns):
    clinrex(f"apply notes.jsonl {options} -o out.csv")
    assert header("out.csv").removesuffix(" " + " ".join(Value._fields[11:])) == columns


def test_rows_are_the_models_results_in_the_order_of_the_notes(clinrex, small_blocks):
    clinrex(f"apply notes.jsonl {BOTH} --carry date -o out.jsonl")
    mets, smoking = library.load("mets.json"), library.load("smoking.json")
    expected = []
    for note in library.read_notes("notes.jsonl", carry="date"):
        head = (note.id, note.group, *note.carried)
        expected += [(*head, mets.tag, "mets", each.start, each.value) for each in mets.extract(note.text)]
        expected.append((*head, smoking.tag, smoking.classify(note.text).label, None, None))
    rows = list(read_rows("out.jsonl"))
    names = ("id", "group", "date", "model", "label", "start", "value")
    assert [tuple(row[name] for name in names) for row in rows] == expected
    assert len(rows) == 320
    assert [row["rules"] for row in rows if row["id"] == "003"] == ["1", "1", "1@33-37"]
    assert library.tabulate("notes.jsonl", [mets, "smoking.json"], carry="date") == rows


def test_notes_without_ids_or_groups_are_numbered_and_get_no_group_column(clinrex):
    Path("plain.csv").write_text("Text\nnothing\n7 METs\n", encoding="utf-8")
    clinrex("apply plain.csv -m mets.json -o out.csv")
    assert header("out.csv").startswith("id model")
    assert [row["id"] for row in read_rows("out.csv")] == ["2"]


def test_groups_are_kept_whichever_file_has_them(clinrex, small_blocks):
    Path("plain.csv").write_text("text\n7 METs\n", encoding="utf-8")
    clinrex("apply plain.csv notes.jsonl -m mets.json -o out.csv")
    assert [bool(row["group"]) for row in read_rows("out.csv")][:2] == [False, True]


def test_groups_that_begin_too_late_for_a_column_are_refused(clinrex, small_blocks):
    records = '{"text": "He reached 7 METs."}\n' * 100 + '{"text": "He reached 8 METs.", "group": "p"}\n'
    Path("late.jsonl").write_text(records, encoding="utf-8")
    assert "--group-column none" in clinrex("apply late.jsonl -m mets.json -o out.csv", status=2)
    assert not list(Path().glob("out.csv*"))
    clinrex("apply late.jsonl -m mets.json -o out.csv --group-column none")
    Path("late.jsonl").write_text(records.replace("}", ', "group": null}', 1), encoding="utf-8")
    clinrex("apply late.jsonl -m mets.json -o out.csv")
    assert list(read_rows("out.csv"))[-1]["group"] == "p"


@pytest.mark.parametrize("option", ["--output-format", "--format"])
def test_standard_output_can_be_csv(capsys, clinrex, option):
    assert main(["apply", "notes.jsonl", "-m", "mets.json", "-o", "-", option, "csv"]) == 0
    assert capsys.readouterr().out.lstrip("\ufeff").startswith("id,")


def test_a_run_that_finds_nothing_writes_a_header(clinrex):
    Path("plain.csv").write_text("id,text\n", encoding="utf-8")
    assert "0 notes read" in clinrex("apply plain.csv -m mets.json -o out.csv")
    assert header("out.csv").startswith("id model label")


def test_the_run_ends_with_counts(clinrex):
    messages = clinrex(f"apply notes.jsonl {BOTH} -o out.csv")
    assert "200 notes read, 0 failed" in messages
    assert "120 values found in 80 notes, 40 with a keyword but no value, 80 with no keyword" in messages
    assert "80 notes classified, 0 left undecided, 120 with no keyword" in messages


def test_bad_records_are_reported_by_position_and_the_run_goes_on(clinrex, small_blocks):
    add_lines(b'{"id": "x", "text": "Mrs Private', b'{"id": "y", "group": "q"}', b'{"text": "Private \xff"}')
    add_lines(b'{"id": "last", "text": "9 METs"}')
    messages = clinrex("apply notes.jsonl -m mets.json --all-notes -o out.jsonl", status=3)
    assert all(f"notes.jsonl line {line}:" in messages for line in (201, 202, 203))
    assert "201 notes read, 3 failed" in messages
    assert "Private" not in messages
    rows = list(read_rows("out.jsonl"))
    assert Counter(row["status"] for row in rows) == {
        "found": 121,
        "no_value": 40,
        "no_keyword": 80,
        "failed": 3,
    }
    assert [(row["id"], row["group"]) for row in rows[-3:]] == [("y", "q"), ("203", None), ("last", None)]


def test_a_block_read_in_pieces_gives_the_same_rows_and_counts(clinrex, monkeypatch):
    add_lines(b"{", b'{"text": "9 METs"}', b"{")
    whole = clinrex(f"apply notes.jsonl {BOTH} --all-notes -o whole.csv", status=3)
    monkeypatch.setattr("clinrex.batch.run._MOST_NOTES", 3)
    assert clinrex(f"apply notes.jsonl {BOTH} --all-notes -o pieces.csv", status=3) == whole
    assert Path("pieces.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_a_failed_note_gets_no_class(clinrex):
    add_lines(b'{"id": "y"}')
    clinrex("apply notes.jsonl -m smoking.json -o out.jsonl", status=3)
    assert len(list(read_rows("out.jsonl"))) == 200


def test_an_input_with_no_readable_note_is_an_error(clinrex, folder):
    Path("bad.jsonl").write_text('{"text": []}\n{"text": {}}\n', encoding="utf-8")
    assert "not one note" in clinrex("apply bad.jsonl -m mets.json -o out.csv", status=2)
    assert not list(folder.glob("*out*"))


def failing_on(word, monkeypatch):
    real = layout.read_together

    def read_together(models, texts):
        if any(word in text for text in texts):
            raise IndexError(word)
        return real(models, texts)

    monkeypatch.setattr(layout, "read_together", read_together)


def test_a_note_that_trips_a_fault_fails_alone(clinrex, monkeypatch):
    expected = library.tabulate("notes.jsonl", "mets.json")
    add_lines(b'{"id": "odd", "text": "Private 5 METs"}')
    failing_on("Private", monkeypatch)
    messages = clinrex("apply notes.jsonl -m mets.json -o out.jsonl", status=3)
    assert "note odd: unexpected IndexError" in messages
    assert "Private" not in messages
    assert list(read_rows("out.jsonl")) == expected


def test_a_fault_on_many_notes_stops_the_run(monkeypatch):
    failing_on("METs", monkeypatch)
    with pytest.raises(IndexError):
        library.apply("notes.jsonl", "mets.json", "out.csv")


@pytest.mark.parametrize("source", ["notes.jsonl", "notes.jsonl.gz", "notes.csv", "notes.parquet"])
def test_workers_give_the_same_bytes_as_one_process(clinrex, small_blocks, source):
    Path("notes.jsonl.gz").write_bytes(gzip.compress(Path("notes.jsonl").read_bytes()))
    notes = [tuple(row.values()) for row in read_rows("notes.jsonl")]
    for name in ("notes.csv", "notes.parquet"):
        write_rows(name, dict.fromkeys(["id", "group", "date", "text"], str), notes)
    alone = clinrex(f"apply notes.jsonl {BOTH} --all-notes -o one.csv --workers 1")
    assert clinrex(f"apply {source} {BOTH} --all-notes -o two.csv --workers 2") == alone
    assert Path("two.csv").read_bytes() == Path("one.csv").read_bytes()


def test_work_is_shared_with_other_processes_once_it_has_run_long(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    pids = ["__import__('os').getpid()"] * 10
    assert set(workers.in_order(eval, pids, None)) == {os.getpid()}
    monkeypatch.setattr(workers, "ALONE_SECONDS", -1)
    assert len(set(workers.in_order(eval, pids, None))) == 2


def test_a_worker_that_dies_is_reported():
    dying = [f"__import__('os').getpid() == {os.getpid()} or __import__('os')._exit(9)"] * 5
    with pytest.raises(library.InputError, match="fewer --workers"):
        list(workers.in_order(eval, dying, 2))


def test_standard_output_takes_the_rows_and_nothing_else(capsys, folder):
    before = set(folder.iterdir())
    assert main(["apply", "notes.jsonl", "-m", "mets.json", "-o", "-"]) == 0
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert rows == library.tabulate("notes.jsonl", "mets.json")
    assert set(folder.iterdir()) == before


def test_standard_output_takes_another_format(capsys, folder):
    assert main(["apply", "notes.jsonl", "-m", "mets.json", "-o", "-", "--output-format", "tsv"]) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert "rules" in header.split("\t")
    assert len(rows) == len(library.tabulate("notes.jsonl", "mets.json"))


def test_label_studio_tasks_are_the_notes_with_a_keyword(clinrex):
    clinrex(f"apply notes.jsonl {BOTH} --carry date --output-format label-studio -o tasks.json")
    tasks = json.loads(Path("tasks.json").read_text(encoding="utf-8"))
    assert len(tasks) == 120
    assert tasks[0]["predictions"][0]["result"][0]["value"]["text"] == "0"


def test_a_frame_can_be_applied():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": [7, 8], "text": ["5 METs", None]})
    counts = library.apply(frame, library.load("mets.json"), "out.jsonl")
    assert (counts.notes, counts.failed) == (2, 0)
    assert [(row["id"], row["text"]) for row in read_rows("out.jsonl")] == [("7", "5")]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("notes.jsonl -o notes.jsonl", "also an input"),
        ("*.jsonl -o ./notes.jsonl", "also an input"),
        ("notes.jsonl -o mets.json --output-format jsonl", "also an input"),
        ("notes.jsonl -o nowhere/out.csv", "cannot be written"),
        ("notes.jsonl -o . --output-format csv", "cannot be written"),
        ("notes.jsonl -o out.docx", ".parquet"),
        ("notes.jsonl -o out.csv -m mets.json", "given twice"),
        ("notes.jsonl -o out.csv --carry ward", "no column named ward"),
        ("notes.jsonl -o out.csv --workers 0", "--workers"),
        ("notes.jsonl -o out.csv --table results", "--table"),
        ("notes.jsonl -o out.csv --query x", "--query"),
        ("notes.jsonl -o out.csv --fill-snippet", "--omop"),
        ("absent.jsonl -o out.csv", "no such file"),
    ],
)
def test_mistakes_are_found_before_any_work(clinrex, folder, monkeypatch, command, cause):
    monkeypatch.setattr(layout.ResultLayout, "read", None)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert cause in clinrex(f"apply -m mets.json {command}", status=2)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_small_run_imports_no_heavy_library():
    script = (
        "import sys; from clinrex.cli.main import main;"
        f"assert main('apply notes.jsonl {BOTH} -o out.csv'.split()) == 0;"
        "assert not {'sklearn', 'scipy', 'pyarrow', 'sqlalchemy', 'joblib', 'flask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have only Unicode file names")
@pytest.mark.parametrize(("escaped", "cited"), [("ni\udcc3\udcb1o", "niño"), ("ni\udcf1o", r"ni\xf1o")])
def test_file_names_that_the_locale_cannot_spell_are_cited_in_rows(folder, clinrex, escaped, cited):
    (folder / "mets.json").rename(f"{escaped}.json")
    (folder / f"{escaped}.txt").write_bytes(b"7 METs")
    (folder / f"{escaped}-bad.txt").write_bytes(b"\xff")
    messages = clinrex(f"apply *.txt -m {escaped}.json -o out.jsonl", status=3)
    row = json.loads((folder / "out.jsonl").read_bytes())
    assert (row["id"], row["model"].split("@")[0]) == (cited, cited)
    assert f"{cited}-bad.txt" in messages


def test_only_the_first_thousand_bad_records_are_listed(folder, clinrex, small_blocks):
    (folder / "notes.jsonl").write_bytes(b'{"text": "7 METs"}\n' + b"broken\n" * 1500)
    messages = clinrex("apply notes.jsonl -m mets.json -o out.csv --workers 1", status=3)
    assert (messages.count("skipped"), messages.count("counted, not listed")) == (1000, 1)
    assert "1 note read, 1,500 failed" in messages


def test_half_an_emoji_in_a_frame_is_replaced_as_in_a_file(folder):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": ["a\ud83d"], "text": ["\ud83d 5 METs"]}, index=[0], dtype=object)
    assert [(row["id"], row["start"]) for row in library.tabulate(frame, "mets.json")] == [("a\ufffd", 2)]
