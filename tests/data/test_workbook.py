import re
import zipfile
from datetime import date

import pytest
import xlsxwriter

from clinrex import InputError, Note, read_examples, read_notes
from clinrex.data.tables import sheets

TABLE = [["id", "text"], ["007", "one\ntwo"], [8, "años"]]
NOTES = [Note("one\ntwo", "007"), Note("años", "8")]


def test_the_table_is_found_under_a_title_on_any_sheet(workbook):
    data = [["Chart review"], [], *([None, *row] for row in [["ID", "Text "], TABLE[1], [], TABLE[2]])]
    assert list(read_notes(workbook(about=[["Read me", "first"]], empty=[], data=data))) == NOTES


def test_of_two_sheets_of_notes_one_must_be_named(workbook):
    path = workbook(ana=TABLE, ben=TABLE[:2])
    with pytest.raises(InputError, match=r"several sheets have notes \(ana, ben\). Name one with --sheet"):
        list(read_notes(path))
    assert list(read_notes(path, sheet="Ben")) == NOTES[:1]
    with pytest.raises(InputError, match=r"no sheet named cy. Its sheets are ana, ben"):
        list(read_notes(path, sheet="cy"))


def test_the_sheet_with_the_value_column_is_the_one(workbook):
    path = workbook(raw=TABLE, review=[["text", "mets"], ["5 METs", 5]])
    (example,) = read_examples(path, value_column="mets")
    assert (example.typed, example.place) == ("5", f"{path} sheet review row 2")


def test_numbers_are_read_as_the_reviewer_sees_them(workbook):
    rows = [
        [(123, "00000"), "EF 55%", (0.55, "0%")],
        [1e11, "EF 7.5", (7.5, '0.0"%"')],
        [3, "EF 0.3", 0.1 + 0.2],
    ]
    examples = read_examples(workbook(data=[["id", "text", "ef"], *rows]), value_column="ef")
    assert [(each.id, each.typed) for each in examples] == [
        ("00123", "55%"),
        ("100000000000", "7.5"),
        ("3", "0.3"),
    ]


def test_a_value_that_excel_made_a_date_is_reported_and_left_out(workbook, caplog):
    path = workbook(data=[["text", "mets"], ["4-6 METs", (date(2024, 4, 6), "d-mmm")], ["5 METs", 5]])
    assert [each.typed for each in read_examples(path, value_column="mets")] == ["5"]
    assert "1 record: left out, as the value is a date" in caplog.text
    assert "row 2" in caplog.text


def test_a_merged_cell_belongs_to_each_row_and_an_error_is_no_blank(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["group", "text", "mets"])
        sheet.merge_range("A2:A4", "p1")
        sheet.write_column("B2", ["4 METs", "5 METs", "6 METs"])
        sheet.write("C2", 4)
        sheet.write_formula("C3", "=1/0", None, "#DIV/0!")
        sheet.write("C4", 6)
    examples = read_examples(tmp_path / "b.xlsx", value_column="mets")
    assert [(each.group, each.typed) for each in examples] == [("p1", "4"), ("p1", "6")]
    assert "spreadsheet error" in caplog.text


def test_a_note_that_fills_its_cell_is_said_to_be_cut(workbook, caplog):
    assert len(list(read_notes(workbook(data=[["text"], ["x" * 32_767]])))) == 1
    assert "probably cut 1 of its texts short" in caplog.text


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="reaches over 30,000,000 cells"):
        list(read_notes(tmp_path / "b.xlsx"))


def test_a_workbook_that_unpacks_past_the_limit_is_refused(workbook, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_WHOLE", 100_000)
    path = workbook(data=TABLE)
    assert list(read_notes(path)) == NOTES
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", " " * 100_000)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        list(read_notes(path))
    with pytest.raises(InputError, match="unpacks to over the limit"):
        list(read_notes(workbook(data=[["text"], *[["one shared text " * 1000]] * 20])))


def test_returns_and_what_only_looks_like_their_escape_are_read_exactly(workbook):
    texts = ["one\r\ntwo\x0b", "typed _x000D_ and x005F_", " 😀 "]
    assert [note.text for note in read_notes(workbook(data=[["text"], *zip(texts)]))] == texts


def test_dates_formulas_and_mixed_fonts_are_read_as_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "b.xlsx", {"date_1904": True}) as book:
        sheet, dated = book.add_worksheet(), book.add_format({"num_format": "dd/mm/yyyy"})
        sheet.write_row(0, 0, ["text", "seen", "never", "signed", "ward", "bed"])
        sheet.write_rich_string("A2", "EF ", book.add_format({"bold": True}), "55%", " today")
        sheet.write_datetime("B2", date(2024, 4, 6), dated)
        sheet.write_number("C2", 1e12, dated)
        sheet.write_boolean("D2", True)
        sheet.write_formula("E2", '="I"&"CU"', None, "ICU")
        sheet.write_formula("F2", "=-3-4", None, -7)
    (note,) = read_notes(tmp_path / "b.xlsx", carry=["seen", "never", "signed", "ward", "bed"])
    assert (note.text, *note.carried) == ("EF 55% today", "2024-04-06", "#VALUE!", "true", "ICU", "-7")


def edited(source, path, change):
    with zipfile.ZipFile(source) as plain, zipfile.ZipFile(path, "w") as changed:
        for name in plain.namelist():
            changed.writestr(name, change(name, plain.read(name)))
    return path


def test_cells_need_not_say_where_they_are(workbook, tmp_path):
    path = edited(workbook(data=TABLE), tmp_path / "e.xlsx", lambda _, xml: re.sub(rb' r="\w+"', b"", xml))
    assert list(read_notes(path)) == NOTES


@pytest.mark.parametrize("part", ["xl/sharedStrings.xml", "xl/worksheets/sheet1.xml"])
def test_a_workbook_that_declares_entities_is_refused(workbook, tmp_path, part):
    def declare(name, xml):
        return xml.replace(b"?>", b'?><!DOCTYPE x [<!ENTITY a "b">]>') if name == part else xml

    with pytest.raises(InputError, match="is damaged"):
        list(read_notes(edited(workbook(data=TABLE), tmp_path / "e.xlsx", declare)))


def test_a_range_merged_to_the_last_cell_takes_no_room(workbook, tmp_path):
    merged = b'</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'
    path = edited(
        workbook(data=TABLE), tmp_path / "m.xlsm", lambda _, xml: xml.replace(b"</sheetData>", merged)
    )
    assert list(read_notes(path)) == NOTES
