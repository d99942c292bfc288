"""Buttons in an Excel that refuses calls, fails or closes: against the COM stand-in, and never Excel itself."""

from itertools import count, cycle

import openpyxl
import pytest
from support.calc import setting
from support.excel_stand_in import FAILED, REFUSALS, REJECTED
from support.flats import write_flats

from amoeba_xl import load
from amoeba_xl.buttons.press import press
from amoeba_xl.sheets.grid.sheet import Area


def test_a_train_in_which_every_call_is_refused_at_first(open_book, runs, tmp_path):
    excel, turns = (
        open_book(write_flats(tmp_path / "flats.xlsx")),
        cycle(each for way in REFUSALS for each in (way, None)),
    )
    sheets = open_book(tmp_path / "flats.xlsx")
    sheets.press("train", "Rent")
    excel.stand_in.interfere = lambda call: next(turns)
    assert excel.press("train", "Rent").startswith("Run 1")
    excel.stand_in.interfere = lambda call: None
    assert excel.book.calc.names() == sheets.book.calc.names()
    assert excel.book.calc.sheet_names() == sheets.book.calc.sheet_names()
    assert excel.live_model().has_weights_of(runs[-1].model)


def test_a_train_in_which_every_call_fails_once(trained, runs):
    """Error 1004 is also how Excel refuses a change while a cell is edited, which may be over when we ask."""
    turns = cycle([FAILED, None])
    trained.stand_in.interfere = lambda call: None if "Interactive" in call or "?" in call else next(turns)
    setting(trained.document, "Hidden layers").String = "7,3"
    assert trained.press("train").startswith("Run 2")
    trained.stand_in.interfere = lambda call: None
    assert trained.live_model().has_weights_of(runs[0].model)


def test_progress_skips_a_cell_being_edited_and_writing_waits(blank):
    host, refusals = blank.host, iter([FAILED] * 20)
    blank.stand_in.interfere = lambda call: next(refusals, None) if call.endswith("=") else None
    host.status("Training")
    assert blank.app.StatusBar is False
    blank.apply(("write", Area("Data", 0, 0), [[1]]))
    assert next(refusals, None) is None and host.read(Area("Data", 0, 0)) == [[1]]
    blank.stand_in.interfere = lambda call: REJECTED
    assert host.is_open()
    blank.stand_in.interfere = lambda call: None
    blank.book.Close(False)
    assert not host.is_open()


def failing(call, nth):
    """An interference: the nth such call fails, and so does its second try."""
    seen = count(1)
    return lambda made: FAILED if made == call and next(seen) in (nth, nth + 1) else None


@pytest.mark.parametrize(
    ("call", "nth"),
    [("Workbooks.Open", 1), ("Worksheet.Copy", 2), ("Range.Copy", 2), ("Names.Add", 20), ("Range.Formula2=", 20)],
)
def test_a_run_that_the_book_cannot_take_is_saved_beside_it(trained, runs, call, nth):
    setting(trained.document, "Hidden layers").String = "7,3"
    (taken := trained.folder / "模型 1 - Amoeba run.xlsx").write_text("mine")
    before, trained.stand_in.interfere = trained.contents(), failing(call, nth)
    told, saved = trained.press("train"), trained.folder / "模型 1 - Amoeba run-2.xlsx"
    assert f"saved as {saved}" in told and "The book is as it was" in told
    assert load(saved).run_.model.has_weights_of(runs[0].model) and taken.read_text() == "mine"
    assert trained.contents() == before and trained.live_model().shape == "5-4-3"


def test_a_change_that_cannot_be_taken_back_says_so(trained):
    trained.stand_in.interfere = lambda call: FAILED if call in ("Names.Add", "Worksheet.Delete") else None
    told = trained.press("train")
    assert "saved as" in told and "could not all be taken back" in told and "as it was" not in told


@pytest.mark.parametrize("call", ["Worksheet.Copy", "Range.Formula2="])
def test_stop_while_the_run_is_written(trained, call):
    def press_stop(made):
        if made == call:
            trained.stand_in.interfere = lambda call: None
            press("stop", trained.host)

    setting(trained.document, "Hidden layers").String = "7,3"
    before, files, trained.stand_in.interfere = trained.contents(), set(trained.folder.iterdir()), press_stop
    assert trained.press("train").startswith("Stopped")
    assert trained.contents() == before and set(trained.folder.iterdir()) == files


def test_a_book_that_is_closed_while_the_run_is_written(trained, runs):
    def close(call):
        if call == "Names.Add?" and not trained.book.is_closed:
            trained.book.Close(False)

    trained.stand_in.interfere = close
    assert "The book was closed" in trained.press("train")
    assert load(trained.folder / "模型 1 - Amoeba run.xlsx").run_.model.has_weights_of(runs[0].model)


def test_an_excel_97_book_is_refused_before_training_but_gets_its_predictions(trained, runs):
    trained.book.Excel8CompatibilityMode = True
    assert "Excel 97-2003" in trained.press("train") and not runs
    assert "Excel 97-2003" in trained.press("predict")
    assert openpyxl.load_workbook(trained.folder / "模型 1 - Amoeba result.xlsx")["Predictions"].max_row == 301
