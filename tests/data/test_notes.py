import csv
import gzip
import io
import json
import pickle
import subprocess
import sys
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinrex import InputError, Note, read_notes
from clinrex.data.notes import note_files, read_blocks
from clinrex.data.options import Options
from clinrex.data.read import is_labelled
from clinrex.data.tables import delimited, paging
from clinrex.text.records import MOST_CHARACTERS

NOTES = [
    Note('Años: 5, "bien";\r\n7 METs|ok\tfin', "00123", "p1"),
    Note("", "2", "p1"),
    Note("  😀 x", "3", "p2"),
]
HEADER = ["id", "group", "text"]
ROWS = [[note.id, note.group, note.text] for note in NOTES]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def with_bad(source, **options):
    bad = []
    notes = list(read_notes(source, on_bad=lambda *report: bad.append(": ".join(report)), **options))
    return [note.text for note in notes], bad


CLEAN = as_csv([HEADER, *ROWS])
SAVED_AS = {
    "commas": CLEAN,
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "pipes": as_csv([HEADER, *ROWS], delimiter="|"),
    "old Mac line ends": as_csv([HEADER, *ROWS], lineterminator="\r"),
    "all quoted, after a byte-order mark": "\ufeff" + as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "a title": "Chart review, 2024; draft\r\n\r\nExported by,someone\r\n" + CLEAN,
    "Excel's separator line": "sep=;\r\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "blank rows": as_csv([HEADER, [], ROWS[0], ["", "", ""], ["  "], *ROWS[1:], []]),
    "headers in capitals": as_csv([["ID ", " Group", "TEXT"], *ROWS]),
    "OMOP's names": as_csv([["note_id", "group", "Note Text"], *ROWS]),
    "a trailing separator": as_csv([[*row, ""] for row in [HEADER, *ROWS]]),
    "another order": as_csv([row[::-1] for row in [HEADER, *ROWS]]),
    "two exports joined": as_csv([HEADER, ROWS[0]]) + "\ufeff" + as_csv([HEADER, *ROWS[1:]]),
    "a space after each comma": "".join(
        ", ".join('"' + cell.replace('"', '""') + '"' for cell in row) + "\n" for row in [HEADER, *ROWS]
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_csv_gives_the_same_notes_however_it_was_saved(saved, way):
    assert list(read_notes(saved("notes.CSV", SAVED_AS[way]))) == NOTES


LINES = "".join(json.dumps(each) + "\n" for each in RECORDS)


@pytest.mark.parametrize("name", ["notes.jsonl", "notes.json"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n").strip(),
        "\n" + LINES + "  \n\n",
        json.dumps(RECORDS),
        "\ufeff" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        json.dumps([{"id": 9, "data": each} for each in RECORDS]),
    ],
)
def test_json_may_be_lines_a_list_or_label_studio_tasks(saved, name, content):
    assert list(read_notes(saved(name, content))) == NOTES


def test_one_json_object_may_take_several_windows_lines(saved):
    path = saved("note.json", json.dumps(RECORDS[0], indent=1).replace("\n", "\r\n"))
    assert list(read_notes(path)) == NOTES[:1]


@pytest.mark.parametrize(("name", "content"), [("n.csv.gz", CLEAN), ("n.jsonl.GZ", LINES)])
def test_gzip_is_unpacked_and_refused_if_cut_short(saved, name, content):
    packed = gzip.compress(content.encode())
    assert list(read_notes(saved(name, packed))) == NOTES
    with pytest.raises(InputError, match="cut short"):
        list(read_notes(saved(name, packed[:-12])))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("n.csv", "id,text\n1,años\n"), ("n.jsonl", '{"text": "años"}\n'), ("1.txt", "años")],
)
def test_other_encodings_are_read_only_when_named(saved, name, content, encoding):
    path = saved(name, content.encode(encoding))
    assert list(read_notes(path, encoding=encoding)) == [Note("años", "1")]
    with pytest.raises(InputError, match="--encoding"):
        list(read_notes(path))


def test_a_file_of_one_column_keeps_its_commas(saved):
    path = saved("n.csv", 'text\nfirst, with a comma\n"second, quoted"\n')
    assert list(read_notes(path)) == [Note("first, with a comma", "1"), Note("second, quoted", "2")]


def test_a_note_may_be_longer_than_the_csv_modules_limit(saved):
    assert [len(note.text) for note in read_notes(saved("n.csv", "id,text\n1," + "x" * 400_000))] == [400_000]


def test_options_name_the_columns_and_cells_are_carried_as_text(tmp_path):
    columns = {"Nota": ["a", None], "n": [7, 8], "paciente": ["007", None], "day": [date(2024, 1, 31), None]}
    pq.write_table(pa.table(columns), tmp_path / "n.parquet")
    options = {"text_column": "nota", "id_column": "n", "group_column": "paciente", "carry": ["day"]}
    assert list(read_notes(tmp_path / "n.parquet", **options)) == [
        Note("a", "7", "007", ("2024-01-31",)),
        Note("", "8", None, (None,)),
    ]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_are_read_like_files(library):
    frame = pytest.importorskip(library).DataFrame(
        {"ID": [1, None], "Text": ["a", None], "group": ["p", None]}
    )
    assert list(read_notes(frame)) == [Note("a", "1", "p"), Note("", "2")]


def test_a_named_pandas_index_a_lazy_frame_and_an_arrow_table_are_frames_too():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    for frame in (
        pandas.DataFrame(RECORDS).set_index("id"),
        polars.LazyFrame(RECORDS),
        pa.Table.from_pylist(RECORDS),
    ):
        assert list(read_notes(frame)) == NOTES


def test_a_folders_notes_come_in_natural_order_named_by_their_paths(saved, tmp_path):
    for name in "n10.txt", "n2.TXT", "ward/n1.txt", "._n2.txt", ".git/x.txt", "n2.ann":
        saved(name, "\ufeffone\r\ntwo")
    assert list(read_notes(tmp_path)) == [Note("one\r\ntwo", name) for name in ("n2", "n10", "ward/n1")]


def test_a_folder_of_both_kinds_is_refused_until_one_is_chosen(saved, tmp_path):
    saved("n1.txt", "A note.")
    saved("part-0.jsonl", RECORDS)
    with pytest.raises(InputError, match=r"both text files and tables.*--format text or --format jsonl"):
        list(read_notes(tmp_path))
    assert list(read_notes(tmp_path, format="jsonl")) == NOTES
    assert list(read_notes(tmp_path, format="text")) == [Note("A note.", "n1")]


@pytest.mark.parametrize(
    ("name", "content", "count"), [("n1.txt", "A note.", 1), ("n.jsonl", RECORDS, len(NOTES))]
)
def test_stray_files_beside_notes_are_passed_over(saved, tmp_path, caplog, name, content, count):
    saved(name, content)
    for stray in (
        "README.txt",
        "LICENSE",
        "Thumbs.db",
        "desktop.ini",
        "out.csv.resume/journal",
        "out.csv.partial",
    ):
        saved(stray, "text\nAbout.")
    assert len(list(read_notes(tmp_path))) == count
    assert not caplog.text


@pytest.mark.parametrize("marks", ["n1.ann", "saved/n1.txt.knowtator.xml"])
def test_the_notes_of_an_annotation_project_are_its_text_files(saved, tmp_path, marks):
    saved("n1.txt", "A note.")
    saved(marks, "")
    saved("patients.jsonl", RECORDS)
    assert list(read_notes(tmp_path)) == [Note("A note.", "n1")]


def test_notes_with_no_id_are_told_apart_across_a_glob(saved, tmp_path):
    paths = [saved(f"{year}/notes.csv", "text\na\nb\n") for year in (2023, 2024)]
    assert [file.path for file in note_files(tmp_path / "*" / "*.csv")] == paths
    assert [note.id for note in read_notes(tmp_path / "**" / "*.csv")] == [
        f"{year}/notes.csv:{number}" for year in (2023, 2024) for number in (1, 2)
    ]


def test_a_name_with_brackets_is_not_a_glob(saved):
    assert list(read_notes(saved("notes [1].jsonl", RECORDS))) == NOTES


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "SECRET', "is not valid JSON"),
        (b'"SECRET"', "is not a JSON object"),
        (b'{"note": "SECRET"}', "has no text"),
        (b'{"text": ["SECRET"]}', "its text is not text"),
        (b'{"text": "SECRET \xf1"}', "has bytes that are not utf-8. Pass --encoding"),
        (b'{"text": "SECRET"} {"text": "SECRET"}', "is not valid JSON"),
        (
            b'{"text": "SECRET", "x": ' + b"[" * 200_000 + b"]" * 200_000 + b"}",
            "is not valid JSON (it is nested",
        ),
        (b'{"text": "' + b"x" * (MOST_CHARACTERS + 1) + b'"}', "is over the limit of 5,000,000 characters"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_line_is_reported_by_its_position_and_the_rest_are_read(saved, line, cause):
    path = saved("n.jsonl", b'{"text": "a"}\n' + line + b'\n{"text": "b"}\n')
    texts, (report,) = with_bad(path)
    assert texts == ["a", "b"]
    assert report.startswith(f"{path} line 2: {cause}")
    assert "SECRET" not in report
    with pytest.raises(InputError, match="line 2"):
        list(read_notes(path))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"2,one, two", "has 3 cells where the header has 2"),
        (b"2,#NAME?", "its text is a spreadsheet error"),
        (b"stray", "has 1 cell where"),
        (b'2,"said "no" twice"', "has a quotation mark"),
        (b"2,a\xf1os", "has bytes that are not utf-8"),
    ],
)
def test_a_bad_row_is_reported_by_the_line_that_it_begins_on(saved, row, cause):
    path = saved("n.csv", b'Title\nid,text\n1,"a\na"\n' + row + b"\n3,b\n")
    texts, (report,) = with_bad(path)
    assert texts == ["a\na", "b"]
    assert report.startswith(f"{path} line 5: {cause}")


def test_an_unclosed_quote_says_how_many_lines_it_swallowed(saved):
    texts, (report,) = with_bad(saved("n.csv", 'id,text\n1,a\n2,"b\n3,c\n4,d\n'))
    assert texts == ["a"]
    assert "line 3: has a quotation mark that is not closed or not doubled (read as far as line 5)" in report


def test_bad_bytes_spoil_one_file_or_one_parquet_row(saved, tmp_path):
    saved("notes/a.txt", b"fine\nbad \xff")
    saved("notes/b.txt", "b")
    texts, (report,) = with_bad(tmp_path / "notes")
    assert (texts, "a.txt: line 2: has bytes" in report) == (["b"], True)
    pq.write_table(pa.table({"text": pa.array([b"\xff", b"b"]).view(pa.string())}), tmp_path / "n.parquet")
    texts, (report,) = with_bad(tmp_path / "n.parquet")
    assert (texts, "row 1: has text that is not UTF-8" in report) == (["b"], True)


def test_json_as_programs_write_it_keeps_its_offsets(saved):
    path = saved("n.jsonl", '{"text": "cut \\ud83d\t5", "id": NaN}\n{"text": NaN, "id": 12.0}\n')
    assert list(read_notes(path)) == [Note("cut \ufffd\t5", "1"), Note("", "12")]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("n.csv", "", {}, "n.csv: is empty"),
        ("n.jsonl", " \n", {}, "n.jsonl: is empty"),
        ("n.xlsx", "", {}, "n.xlsx: is empty"),
        ("n.xlsx", "id,text", {}, "is not .xlsx"),
        ("n.parquet", "id,text", {}, "not Parquet"),
        ("n.xls", "x", {}, r"Save it as \.xlsx"),
        ("n.dat", "x", {}, "Pass --format"),
        (
            "n.csv",
            "id;nota\n1;a\n",
            {},
            "no column named text. Its columns are id, nota. Check --text-column",
        ),
        ("n.csv", "1,John Doe reached 5 METs\n", {}, r"text\. Its first row may not be a header\. Check"),
        ("n.csv", "text,text\na,b\n", {}, "2 columns are named text"),
        ("n.csv", "text\na\n", {"group_column": "patient"}, "no column named patient.*--group-column"),
        ("n.csv", "text\na\n", {"carry": "date"}, "no column named date.*--carry"),
        ("n.csv", "text\na\n", {"encoding": "ansi-ish"}, "no such encoding"),
        ("n.csv", "text\na\n", {"encoding": "hex"}, "no such encoding"),
        ("n.txt", "A note.", {"text_column": "text"}, "--format csv"),
        ("n.json", '[{"text": "a"},\n{"text": }]', {}, "line 2: is not valid JSON"),
        ("n.json", "[{" + '"a":{' * 100_000, {}, "nested too deeply"),
        ("n.jsonl", '{"text": "a"}\r{"text": "b"}\r\n{', {}, "line 1: is not valid JSON"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(saved, name, content, options, message):
    with pytest.raises(InputError, match=message):
        list(read_notes(saved(name, content), **options))


def test_paths_that_give_nothing_are_refused(tmp_path):
    for source, message in (
        (tmp_path / "*.csv", "no such file"),
        (tmp_path, "holds no file"),
        (1, "expected a file"),
    ):
        with pytest.raises(InputError, match=message):
            list(read_notes(source))


@pytest.mark.parametrize(
    ("name", "content"), [("n.jsonl", '{"text": "a"}\n{"text": "'), ("n.csv", "id,text\n1,")]
)
def test_an_endless_line_is_refused(saved, monkeypatch, name, content):
    monkeypatch.setattr(paging, "MOST_LINE", 1000)
    monkeypatch.setattr(paging, "PAGE_BYTES", 100)
    with pytest.raises(InputError, match="runs on for over"):
        list(read_notes(saved(name, content + "x" * 5000)))


@pytest.mark.parametrize("name", ["n.jsonl", "n.jsonl.gz", "n.csv", "n.parquet"])
def test_blocks_cover_the_file_and_can_be_parsed_elsewhere(saved, tmp_path, monkeypatch, name):
    monkeypatch.setattr(paging, "PAGE_BYTES", 300)
    texts = [f"nota número {number}" for number in range(1, 101)]
    content = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
    if name == "n.parquet":
        pq.write_table(pa.table({"text": texts}), tmp_path / name, row_group_size=30)
    else:
        saved(name, {"l": content, "z": gzip.compress(content), "v": "\n".join(["text", *texts])}[name[-1]])
    blocks = [pickle.loads(pickle.dumps(block)) for block in read_blocks(tmp_path / name, Options())]
    assert len(blocks) > 3
    assert sum(block.size for block in blocks) == (tmp_path / name).stat().st_size
    assert [note for block in blocks for note in block.parse().notes] == [
        Note(text, str(number)) for number, text in enumerate(texts, 1)
    ]


@settings(max_examples=300)
@given(
    st.sampled_from(["id,text\n", "id, text\r\n", "\ufeffa title\rid,text\r"]),
    st.lists(
        st.sampled_from(['"', '""', ",", ',"', ", ", " ", "\n", "\r\n", "\r", "é", ',"a\nb"\n', ",a\n"]),
        min_size=20,
    ),
    st.integers(24, 40),
)
def test_where_a_csv_file_is_cut_into_blocks_changes_nothing(tmp_path_factory, header, pieces, size):
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    path.write_bytes((header + "".join(pieces)).encode())
    # The csv module, given the whole file at once, is the reference.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_cut", lambda *_: paging.Cut(0, 0, 0))
        wanted = everything(path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PAGE_BYTES", size)
        assert everything(path) == wanted


def everything(path):
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_HEAD", 18)  # Stray quotes in the head would refuse the whole file.
        found.extend(read_notes(path, on_bad=lambda *report: found.append(report)))
    return found


def test_labelled_data_is_told_from_notes(saved):
    assert not is_labelled(saved("n.jsonl", RECORDS))
    assert not is_labelled(saved("a.txt", "x"))
    assert is_labelled(saved("l.csv", "text,Label\na,b\n"))
    assert is_labelled(saved("a.ann", "").with_suffix(".txt"))


def test_reading_jsonl_loads_no_table_library(saved):
    code = (
        "import clinrex, sys; list(clinrex.read_notes(sys.argv[1]));"
        "print({'pyarrow', 'openpyxl', 'xlsxwriter'} & set(sys.modules))"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, saved("n.jsonl", RECORDS)], capture_output=True, text=True
    )
    assert run.stdout.strip() == "set()"
