"""`snippets` keeps what reviewers typed, and note ids never pass for patients. All the data is synthetic."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment

import clinrex
from clinrex.cli.main import main
from clinrex.data.labels_file import Entry, LabelsFile, Task
from clinrex.data.read import read_rows
from clinrex.data.tables.write import write_rows
from clinrex.learning.privacy import privacy_of

CUT = "snippets notes.jsonl --keywords lvef --window 3"
OUTPUTS = ["s.csv", "s.tsv", "s.csv.gz", "s.jsonl", "s.xlsx", "s.parquet"]


def save(name, records):
    Path(name).write_text("".join(json.dumps(each) + "\n" for each in records), "utf-8")


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(
        "notes.jsonl",
        ({"id": f"{at:04}", "text": f"=LVEF {at + 20};\r\n\f“así” _x0041_"} for at in range(30)),
    )


@pytest.fixture
def run(capsys):
    def run(command, status=0):
        given, said = main(command.split()), capsys.readouterr().err
        assert given == status, said
        return said

    return run


def answer(output, *answers):
    rows = list(read_rows(output))
    cells = [[None if cell is None else str(cell) for cell in row.values()] for row in rows]
    typed = [(*row, answers[at] if at < len(answers) else None) for at, row in enumerate(cells)]
    write_rows(output, dict.fromkeys([*rows[0], "ef"], str), typed)


@pytest.mark.parametrize("output", OUTPUTS)
def test_answers_are_never_replaced_and_a_larger_sample_goes_below_them(run, output):
    run(f"{CUT} --sample 3 -o {output}")
    answer(output)
    run(f"{CUT} --sample 5 -o {output}")
    answer(output, "35", "none")
    before = Path(output).read_bytes()
    assert "holds answers, which would be lost. Pass --add" in run(f"{CUT} --sample 12 -o {output}", 2)
    assert Path(output).read_bytes() == before
    assert "added: 7 of 30" in run(f"{CUT} --sample 12 --add -o {output}")
    assert "added: 0 of 30" in run(f"{CUT} --sample 12 --add -o {output}")
    run(f"{CUT} --sample 12 -o fresh.jsonl")
    rows = list(read_rows(output))
    assert [(row["id"], row["text"]) for row in rows] == [
        (row["id"], row["text"]) for row in read_rows("fresh.jsonl")
    ]
    assert [row.get("ef") or None for row in rows] == ["35", "none", *[None] * 10]
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    "work",
    [
        lambda book: book.active.cell(2, 7, "under no header"),
        lambda book: book.active.cell(2, 5, "LVEF [35](ef)"),
        lambda book: book.create_sheet("answers").cell(1, 1, 35),
        lambda book: setattr(book.active["E2"], "comment", Comment("35", "ana")),
    ],
)
def test_work_anywhere_in_a_workbook_is_kept(run, work):
    def contents():
        sheets = openpyxl.load_workbook("s.xlsx")
        cells = (cell for sheet in sheets for row in sheet["A1:G2"] for cell in row)
        return [(cell.value, bool(cell.comment)) for cell in cells]

    run(f"{CUT} --sample 3 -o s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    work(book)
    book.save("s.xlsx")
    before = contents()
    assert "holds answers" in run(f"{CUT} -o s.xlsx", 2)
    assert "added: 27" in run(f"{CUT} --add -o s.xlsx")
    assert contents() == before


def test_rows_are_added_to_a_sheet_as_excel_saved_it(run):
    run(f"{CUT} --sample 4 -o s.csv")
    rows = [["-", row["text"], int(row["note"]), row["offset"]] for row in read_rows("s.csv")]
    with Path("s.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Review"], ["EF", "Text", "Note", "Offset"], *rows[::-1]])
    before = Path("s.csv").read_bytes()
    assert "added: 2 of" in run(f"{CUT} --sample 6 --add -o s.csv")
    assert Path("s.csv").read_bytes().startswith(before)
    assert len({row["Text"] for row in read_rows("s.csv")}) == 6
    assert "cut in another way" in run("snippets notes.jsonl --keywords lvef --window 0 --add -o s.csv", 2)


@pytest.mark.parametrize("content", [b"id,text\n1,a,35\n", b"text,ef\nas\xed,35\n", b"text,,\na,,35\n"])
def test_a_file_that_may_hold_answers_is_not_replaced(run, content):
    Path("s.csv").write_bytes(content)
    assert "answers, which would be lost" in run(f"{CUT} -o s.csv", 2)
    run(f"{CUT} --add -o s.csv", 2)
    assert Path("s.csv").read_bytes() == content


def test_labelled_snippets_keep_their_links_and_replace_only_what_they_repeat(run):
    text = "Far 1 away. " + "So on. " * 5 + "LVEF as it was seen on the echo: 35"
    spans = [[text.index(word), text.index(word) + len(word), "a"] for word in ("35", "LVEF", "Far", "1")]
    save("labels.jsonl", [{"text": text, "spans": spans, "links": [[0, 1], [3, 2]]}])
    for output in "s.jsonl", "s.parquet", "s.jsonl", "s.parquet":
        said = run(f"snippets labels.jsonl --keywords lvef --window 1 -o {output}")
        assert "links left out, being near no keyword: 1" in said
        (example,) = clinrex.read_examples(output)
        assert [[example.text[start:end] for start, end, _ in link] for link in example.links] == [
            ["35", "LVEF"]
        ]
    assert "holds answers" in run("snippets labels.jsonl --keywords far -o s.jsonl", 2)


@pytest.mark.parametrize("as_group", [False, True])
def test_the_windows_of_one_note_count_once_and_not_as_a_patient(run, as_group):
    rows = []
    for note in range(12):
        for offset in range(3):
            text = f"{'Zelda LVEF' if note == 0 else 'Goal'} {20 + 3 * note + offset} then LVEF {note + 60}"
            value = 20 + offset if note == 0 else note + 60
            ids = {"id": f"n{note}:{offset}", "group": f"n{note}" if as_group else None, "note": f"n{note}"}
            rows.append(ids | {"offset": offset, "text": text, "ef": value})
    save("s.jsonl", rows)
    assert "notes were counted, not patients" in run("train extractor s.jsonl --value-column ef -o m.json")
    model = clinrex.load("m.json")
    assert (model.privacy.counted, model.privacy.count) == ("texts", 12)
    assert "zelda" not in Path("m.json").read_text("utf-8").lower()


@pytest.mark.parametrize(
    ("groups", "counted"),
    [(["1", "2", "3"], "texts"), (["p1", "p1", "3"], "texts"), (["1", "1", "2"], "groups")],
)
def test_a_patient_may_happen_to_have_the_number_of_a_note(groups, counted):
    rows = [{"id": at, "group": group, "text": f"a {at}", "label": "x"} for at, group in enumerate(groups, 1)]
    save("s.jsonl", rows)
    assert privacy_of(clinrex.read_examples("s.jsonl"), 3).counted == counted


def test_note_ids_in_a_labels_file_or_named_as_groups_are_not_patients():
    file = LabelsFile("labels.jsonl", Task("extractor", ("ef",), ("lvef",), 20))
    file.add(Entry("a", (clinrex.Example("LVEF", id="a.csv:7:120", group="a.csv:7"),)))
    save("s.jsonl", [{"NOTE_ID": "a.csv:7", "text": "LVEF", "spans": []}])
    examples = clinrex.read_examples("labels.jsonl") + clinrex.read_examples(
        "s.jsonl", group_column="note_id"
    )
    assert [(each.group, each.note) for each in examples] == [(None, "a.csv:7")] * 2


def test_a_formula_is_neither_replaced_nor_left_without_its_result(run):
    run(f"{CUT} --sample 3 -o s.xlsx")
    book = openpyxl.load_workbook("s.xlsx")
    book.active.cell(2, 7, "=5*7")
    book.save("s.xlsx")
    before = Path("s.xlsx").read_bytes()
    assert "holds answers" in run(f"{CUT} -o s.xlsx", 2)
    assert "cell G2: adding rows would blank" in run(f"{CUT} --add -o s.xlsx", 2)
    assert Path("s.xlsx").read_bytes() == before
