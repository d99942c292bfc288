"""Reading and writing cells through Excel's host: against the COM stand-in, and never Excel itself."""

from datetime import datetime

import numpy as np
import pytest
import xlsxwriter
from support import excel_stand_in
from support.flats import write_flats

from amoeba_xl.data.cells.errors import CellError
from amoeba_xl.hosts import excel_main
from amoeba_xl.hosts.excel import addresses
from amoeba_xl.sheets.grid.sheet import Area


def test_text_stays_text_across_chunks(blank, monkeypatch):
    monkeypatch.setattr(addresses, "CHUNK_CELLS", 6)
    rows = [["=1+1", "007", "1/2"], ["#N/A", "'quoted", "TRUE"], [None, True, -2146826246.0]]
    blank.apply(("write", area := Area("Data", 1, 1, 3, 3), rows))
    assert repr(blank.host.read(area)) == repr(rows)
    assert not blank.host.has_formula(area.part(0, 0))


def test_errors_dates_and_currency_are_read_as_they_are(blank):
    area = Area("Data", 0, 0, 1, 4)
    blank.apply(("write_formulas", area, [["=NA()", "=1/0", "=DATE(2024,2,29)", "=1/3"]]))
    blank.document.Sheets[0].getCellByPosition(2, 0).NumberFormat = 36  # a date
    blank.book.has_currency = True
    assert blank.host.read(area) == [[CellError("#N/A"), CellError("#DIV/0!"), datetime(2024, 2, 29), 1 / 3]]
    errors = [(area.part(0, 0), "=NA()"), (area.part(0, 1), "=1/0")]
    assert blank.host.failing_formulas(1) == errors[:1]
    blank.document.Sheets[0].protect("")
    assert blank.host.failing_formulas(9) == errors


def test_a_legacy_array_is_one_formula_and_can_be_entered_again(blank):
    blank.app.year, area = 2019, Area("Data", 0, 0, 3, 1)
    blank.apply(("write_array", area, "=ROW(B1:B3)*2" + "+0" * 200), ("reenter", area.part(0, 0)))
    assert blank.host.read(area) == [[2], [4], [6]]
    blank.apply(("clear", area), ("write_array", area, "=ROW(B1:B3)/0"))
    assert blank.host.failing_formulas(9) == [(area.part(0, 0), "=ROW(B1:B3)/0")]


def test_gaps_cost_few_calls_and_merged_cells_are_still_filled(open_book, runs, tmp_path):
    rng = np.random.default_rng(0)
    with xlsxwriter.Workbook(path := tmp_path / "gaps.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 0, 0, 30, "A title")
        sheet.write_row(1, 0, [f"x{n}" for n in range(31)])
        for row in range(2, 202):
            sheet.write_row(row, 0, [None if rng.random() < 0.2 else x for x in rng.normal(size=30)] + [row % 7 / 3])
        sheet.merge_range(190, 30, 195, 30, 0.5)
    excel = open_book(path)
    assert "200 rows" in excel.press("new", "x30") and len(excel.stand_in.calls) <= 1000
    held_out = sum(score.rows for score in runs[0].scores.values())
    assert runs[0].training_rows + held_out == 200  # none was left out for want of a target


def test_a_sheets_own_names_are_not_the_books(trained):
    network = trained.book.Worksheets.Item("Network")
    network.Names.Add("Weights_1", "='Network'!$A$1")
    network.Activate()
    trained.apply(("set_name", "Weights_1", "'Start'!$B$2"))
    assert trained.host.names()["Weights_1"] == "Start!$B$2"
    assert network.Names.Item("Weights_1").RefersTo == "=Network!$A$1"
    assert trained.book.ActiveSheet.Name == "Network"


def test_dialogs_and_their_cancelling(blank):
    host, blank.app.answers = blank.host, [2.0, 0.0, "/a b.png\n/c.png", "", "", "/d"]
    assert [host.choose("Which?", ["one\nline", "two"], 1) for _ in range(2)] == [1, None]
    assert blank.app.asked[0] == ("AmoebaChoose", "Which?", "one line\ntwo", "2")
    assert [host.pick_files("Pictures") for _ in range(2)] == [["/a b.png", "/c.png"], []]
    assert [host.pick_folder("Folder") for _ in range(2)] == [None, "/d"]


def test_a_wrong_book_button_or_command_is_explained(blank, monkeypatch):
    monkeypatch.setattr(excel_main, "_candidates", lambda window: [blank.connect()])
    assert excel_main.main(["train", "gone.xlsx".encode("utf-16-be").hex(), "0"]) == 1
    assert excel_main.main(["fly", "blank.xlsx".encode("utf-16-be").hex(), "0"]) == 1
    assert excel_main.main(["train", "not hex", "0"]) == 2
    assert "gone.xlsx is no longer open" in blank.app.told[0] and 'no button "fly"' in blank.app.told[1]


def test_the_stand_in_refuses_what_excel_would(open_book, tmp_path):
    excel = open_book(write_flats(tmp_path / "flats.xlsx"), year=2016, language="German")
    application, cells = excel.connect().application, excel.host._cells(Area("Flats", 0, 9))
    wrong = [
        lambda: cells.get("Colour"),
        lambda: cells.get("Formula2"),
        lambda: cells.put("Address", "A1"),
        lambda: cells.call("Clear", 1),
        lambda: cells.put("FormulaArray", "=1" + "+1" * 200),
        lambda: cells.dispatch.Invoke(cells.dispatch.GetIDsOfNames(0, "Formula"), 0, 4, False, "=SUM(1,2)"),
        lambda: application.call("Evaluate"),
    ]
    for call in wrong:
        with pytest.raises(excel_stand_in.ComError):
            call()
    excel.stand_in.faults.clear()
