"""Tables as database tools save them, the usual names of columns, and texts in a list."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinrex import InputError, Note, read_examples, read_notes
from clinrex.data.tables import delimited, paging

ROWS = [["71", "A04", "Sodium was 139 today."], ["72", "A05", "Feels well, no complaints."]]
NOTES = [Note(text, id, group) for id, group, text in ROWS]


def dump(rows, separator="|"):
    return "".join(separator.join(row) + "\r\n" for row in rows)


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        list(read_notes(source, **options))
    return str(caught.value)


@pytest.mark.parametrize("separator", "|\t;")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_table_saved_as_txt_is_read_as_a_table(saved, tmp_path, separator, encoding):
    path = saved("dump/n.txt", dump([["NoteID", "MRN", "NoteText"], *ROWS], separator).encode(encoding))
    assert list(read_notes(path, encoding=encoding)) == NOTES
    assert list(read_notes(tmp_path / "dump", encoding=encoding)) == NOTES
    if "16" in encoding:
        assert "--encoding" in refusal(path)


def test_a_table_saved_as_txt_with_other_names_is_refused_with_its_options(saved):
    path = saved("n.txt", dump([["doc_no", "mrn", "body"], *ROWS], "\t"))
    assert "Its columns are doc_no, mrn, body. Check --text-column" in refusal(path)
    assert "--format text" in refusal(path)
    assert list(read_notes(path, text_column="body", id_column="doc_no")) == NOTES
    assert len(list(read_notes(path, format="text"))) == 1


@pytest.mark.parametrize(
    "note",
    [
        "BP\t120/80\nHR\t70\nRR\t16\n",
        "HPI:\tShe has had a cough.\nPlan:\tRest and fluids today.\n",
        "1.\tTake aspirin every day.\n2.\tCome back in May.\n",
        "Seen today, feels well overall.\nNo pain, no cough at all.\n",
        "Prefers phone, text, or mail\nSeen today.",
        "2024-01-05, seen in the clinic.\n2024-02-05, seen on the ward.\n",
        "Test|Value|Unit\nNa|139|mmol/L\nK|4.1|mmol/L\n",
        "MSH|^~\\&|LAB|A|B\rPID|1||77\rOBX|1|TX|||Seen in the clinic.|||F\r",
    ],
)
def test_a_note_with_tabs_or_commas_is_still_a_note(saved, note):
    assert list(read_notes(saved("n.txt", note))) == [Note(note, "n")]


def test_a_table_among_text_files_is_a_bad_record(saved, tmp_path):
    saved("a.txt", "A note.")
    saved("z.txt", dump([["id", "mrn", "text"], *ROWS]))
    assert "z.txt: is a table" in refusal(tmp_path)


@pytest.mark.parametrize(("name", "text"), [("n.txt", "Pulse 88."), ("n.jsonl", '{"text": "Pulse 88."}\n')])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_refused_until_it_is_named(saved, name, text, encoding):
    path = saved(name, text.encode(encoding))
    assert "--encoding" in refusal(path)
    assert [note.text for note in read_notes(path, encoding=encoding)] == ["Pulse 88."]


@pytest.mark.parametrize("name", ["n.csv", "n.txt", "book.xlsx"])
def test_a_table_with_no_header_is_refused_unquoted_until_its_columns_are_named(saved, workbook, name):
    rows = [["Ottoline Marsh", "Has lupus flares"], ["Ivo Brandt", "Feels well, no pain."]]
    path = workbook(notes=rows) if name == "book.xlsx" else saved(name, dump(rows, "\t"))
    message = refusal(path)
    assert "--columns" in message and "Ottoline" not in message and "lupus" not in message
    assert list(read_notes(path, columns="patient, text")) == [
        Note(text, str(at), patient) for at, (patient, text) in enumerate(rows, 1)
    ]
    assert "and --columns names 5" in refusal(path, columns=list("abcde"))


def test_what_a_sql_client_prints_around_the_rows_is_passed_over(saved):
    rows = [["id", "mrn", "text"], ["--", "---", "----"], *ROWS, [""], ["(2 rows affected)"]]
    assert list(read_notes(saved("n.txt", dump(rows)))) == NOTES


UNQUOTED = [["8", "A1", '"No pain. INR 2.1'], ["9", "A2", "INR 3.3"], ["10", "A3", "INR 4.4 height 6'1\""]]


@pytest.mark.parametrize("separator", "|\t,;")
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1), (2, 0, 1), (0, 2), (1, 2)], ids=str)
def test_stray_quotes_never_make_one_note_of_several_patients(saved, separator, order):
    rows = [[row[at] for at in order] for row in [["id", "mrn", "text"], *UNQUOTED]]
    path = saved("n.csv", dump(rows, separator))
    assert "line 2: has a quotation mark" in refusal(path) and "--quoting none" in refusal(path)
    assert [note.text for note in read_notes(path, quoting="none")] == [row[2] for row in UNQUOTED]


@pytest.mark.parametrize("cells", [("120455", "NULL"), ("NULL", "NULL"), ("x", "Ivo Brandt")], ids=str)
def test_a_row_that_is_unlike_the_one_above_is_not_taken_into_it(saved, cells):
    path = saved("n.psv", dump([["id", "mrn", "text"], UNQUOTED[0], [*cells, UNQUOTED[2][2]]]))
    assert "--quoting none" in refusal(path)


@pytest.mark.parametrize("separator", "|\t,;")
@pytest.mark.parametrize("text_first", [False, True])
@pytest.mark.parametrize(
    "ids", [("Ames", "Ivo Brandt"), ("7", "123456"), ("7", "NULL"), ("7", "c0ffee")], ids=str
)
def test_in_a_file_that_quotes_nothing_stray_quotes_are_refused_whatever_the_ids(
    saved, separator, text_first, ids
):
    rows = [
        ["mrn", "text"],
        *([f"p{at}", "No pain."] for at in range(5)),
        [ids[0], '"Fine'],
        [ids[1], "6'1\""],
    ]
    path = saved("n.csv", dump([row[:: -1 if text_first else 1] for row in rows], separator))
    assert "line 7: has a quotation mark" in refusal(path)


def test_in_a_file_that_quotes_a_note_may_look_like_rows(saved):
    texts = [*["No pain."] * 5, "No pain, no cough.", "Seen today.\nAmes, attending"]
    out = io.StringIO()
    csv.writer(out).writerows([["id", "text"], *enumerate(texts)])
    assert [note.text for note in read_notes(saved("n.csv", out.getvalue()))] == texts


def test_stray_quotes_far_into_a_file_are_a_bad_record(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_HEAD", 40)
    path, bad = saved("n.csv", dump([["id", "mrn", "text"], *ROWS, *UNQUOTED])), []
    assert list(read_notes(path, on_bad=lambda _, cause: bad.append(cause))) == NOTES
    assert "--quoting none" in bad[0]
    assert len(list(read_notes(path, quoting="standard"))) == 3


@pytest.mark.parametrize("separator", "|\t,;")
@pytest.mark.parametrize("last", ["1,000 mg daily", "19, a fall", "Na|139|4.1", "BP\t120/80\t70", "a; b; c"])
def test_a_quoted_note_may_have_lines_with_separators(saved, separator, last):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([["id", "text"], ["12", f"Seen.\n{last}"]])
    assert list(read_notes(saved("n.csv", out.getvalue()))) == [Note(f"Seen.\n{last}", "12")]


@settings(max_examples=100)
@given(st.lists(st.text('a5 ",', min_size=1, max_size=6), min_size=1, max_size=14), st.integers(20, 60))
def test_an_unquoted_table_never_moves_a_text_to_another_patient(tmp_path_factory, texts, size):
    path = tmp_path_factory.getbasetemp() / "unquoted.psv"
    rows = [[str(at), f"P{at}", text] for at, text in enumerate(texts)]
    path.write_bytes(dump([["id", "mrn", "text"], *rows]).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PAGE_BYTES", size)
        assert list(read_notes(path, quoting="none")) == [Note(text, id, group) for id, group, text in rows]
        patch.setattr(delimited, "_HEAD", 13)
        assert not any("|" in note.text for note in read_notes(path, on_bad=lambda *_: None))


@pytest.mark.parametrize("name", ["patient_id", "PAT_ID", "MRN", "person_id", "Subject ID", "PatientID"])
def test_the_patient_is_found_by_its_usual_names_in_plain_and_labelled_notes(saved, name):
    path = saved("n.csv", f"{name},text,label\n007,a,x\nNULL,b,x\n\\N,c,x\n")
    assert [note.group for note in read_notes(path)] == ["007", None, None]
    assert [example.group for example in read_examples(path)] == ["007", None, None]
    assert [note.group for note in read_notes(path, group_column="none")] == [None] * 3


def test_a_column_of_classes_is_not_taken_for_the_patients(saved):
    (example,) = read_examples(saved("n.csv", "text,group\na,control\n"), label_column="group")
    assert (example.label, example.group) == ("control", None)


@pytest.mark.parametrize("holder", ["list", "generator", "pandas", "polars", "numpy"])
def test_texts_may_be_in_a_list_or_a_series(holder):
    texts = ["Pulse 88.", None, "ok"]
    if holder in ("list", "generator"):
        source = texts if holder == "list" else iter(texts)
    else:
        library = pytest.importorskip(holder)
        source = library.array(texts) if holder == "numpy" else library.Series(texts)
    assert list(read_notes(source)) == [Note("Pulse 88.", "1"), Note("", "2"), Note("ok", "3")]


def test_notes_keep_their_ids_patients_and_carried_cells():
    notes = [Note("a b", "n1", "p1", ("ICU",)), Note("c d", None, None, (None,))]
    assert list(read_notes(notes, carry="ward")) == [notes[0], notes[1]._replace(id="2")]
    assert list(read_notes([])) == []


@pytest.mark.parametrize("note", ["SECRET has a cough.", "SECRET: BP 120/80 [sitting]?", "SECRET\n" * 900])
def test_a_note_in_place_of_a_path_is_never_quoted(saved, note):
    assert "give texts in a list" in refusal(note) and "SECRET" not in refusal(note)
    mixed = [str(saved("n.txt", "A note.")), note]
    assert "item 2 is no file" in refusal(mixed) and "SECRET" not in refusal(mixed)


@pytest.mark.parametrize("path", ["notes_2024", "My notes/jan.csv", r"C:\My notes\2024", "old dump/*"])
def test_a_missing_path_in_a_list_is_not_read_as_a_note(path):
    assert f"{path}: no such file" in refusal([path]).replace("old dump\\", "old dump/").replace(
        "s\\j", "s/j"
    )
