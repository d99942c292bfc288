"""Each button's action, on live Calc."""

import numpy as np
import openpyxl
import pytest
from PIL import Image, ImageDraw
from support.calc import cell, named, setting, values
from support.desktop import User
from support.flats import write_flats
from support.live import assert_live

from amoeba_xl import load
from amoeba_xl.sheets.grid.sheet import Area


@pytest.fixture
def user(desktop, cli, blobs_csv, tmp_path):
    cli("train", blobs_csv, "-o", tmp_path / "m.xlsx", "--layers", 4, "--epochs", 3, "--patience", 0)
    with desktop.open(tmp_path / "m.xlsx") as book:
        yield User(desktop, book)


def snapshot(user):
    window = user.window
    cells = {name: window.document.Sheets.getByName(name).getCellRangeByName("A1:Z60") for name in window.sheet_names()}
    return window.names(), {name: (area.FormulaArray, area.DataArray) for name, area in cells.items()}


def test_train_starts_from_unsaved_edits_and_leaves_the_input_alone(user, tmp_path):
    book = user.window.document
    cell(book, "Weights_1", 1, 1).Value, cell(book, "Input").Formula = 0.125, "=1+1"
    setting(book, "Epochs").Value = 0
    book.enableAutomaticCalculation(False)
    assert user.press("train").startswith("Run 2")
    assert not book.isAutomaticCalculationEnabled()
    assert named(book, "Weights_1").Spreadsheet.Name == "Run 2 Weights" and cell(book, "Input").Formula == "=1+1"
    assert assert_live(user, tmp_path).model.layers[0].weights[1, 1] == 0.125
    assert len(named(book, "Runs").DataArray) == 3


def test_another_shape_rebuilds_the_formulas_and_use_run_goes_back(user, tmp_path):
    book = user.window.document
    first = values(book, "Output")
    book.Sheets.getByName("Network").getCellRangeByName("A40").String = "mine"
    setting(book, "Hidden layers").String = "7,3"
    assert "began afresh" in user.press("train")
    assert assert_live(user, tmp_path).model.shape == "5-7-3-3"
    cell(book, "Weights_2").String = "spoilt"
    assert f"{Area.parse(user.window.names()['Weights_2']).place()} contains the text 'spoilt'" in user.press("check")
    assert user.press("use_run", "Run 1") == ""
    assert values(book, "Output") == pytest.approx(first) and "Weights_3" not in book.NamedRanges
    assert book.Sheets.getByName("Network").getCellRangeByName("A40").String == "mine"
    assert assert_live(user, tmp_path).number == 1


def test_a_cell_in_the_way_of_new_formulas_is_kept(user, tmp_path):
    book = user.window.document
    layer = named(book, "Layer_1")
    (mine := layer.Spreadsheet.getCellByPosition(layer.RangeAddress.StartColumn, 14)).String = "mine"
    setting(book, "Hidden layers").String = "20"
    assert "'Network (2)'" in user.press("train")
    assert mine.String == "mine" and assert_live(user, tmp_path).number == 2


def test_categories_that_look_like_dates_stay_text_when_typed(desktop, tmp_path):
    with desktop.open(write_flats(tmp_path / "flats.xlsx")) as book:
        User(desktop, book).press("train", "Rent")
        rooms, district = cell(book, "Input", 3), cell(book, "Input", 1)
        rooms.FormulaLocal, district.FormulaLocal = "3-4", '="Hi"&"lls"'  # as if typed
        assert (rooms.String, district.String) == ("3-4", "Hills") and not any(map(any, named(book, "Flags").DataArray))
        assert book.NumberFormats.getByKey(rooms.NumberFormat).FormatString == "@"


def test_switch_formulas(user, tmp_path):
    book = user.window.document
    for choice, word in (("Add-in", "propagate"), ("Native", "coefficients_1")):
        assert user.press("switch", choice) == ""
        assert word in cell(book, "Layer_1").Formula.lower()
        user.press("train")
        assert word in cell(book, "Layer_1").Formula.lower() and assert_live(user, tmp_path)


def test_an_edit_during_training_stays_in_use(user):
    book = user.window.document
    user.meanwhile = lambda: cell(book, "Biases_1").setValue(7)
    assert "run 1 stays in use" in user.press("train")
    assert cell(book, "Biases_1").Value == 7 and book.Sheets.hasByName("Run 2 Weights")


@pytest.mark.parametrize(("button", "answer", "outcome"), [("stop", "", "Stopped"), ("train", "already", "Run 2")])
def test_a_click_during_training(desktop, user, button, answer, outcome):
    before, other = snapshot(user), User(desktop, user.window.document)
    user.meanwhile = lambda: other.press(button)
    assert user.press("train").startswith(outcome) and answer in "".join(other.told)
    assert (snapshot(user) == before) == (button == "stop") and "Run 3 Report" not in user.window.sheet_names()


def test_closing_the_book_ends_the_run_quietly(desktop, cli, blobs_csv, tmp_path):
    cli("train", blobs_csv, "-o", path := tmp_path / "m.xlsx", "--epochs", 2)
    before = path.read_bytes()
    book = desktop.desktop.loadComponentFromURL(path.as_uri(), "_blank", 0, desktop.properties(Hidden=True))
    user = User(desktop, book)
    user.meanwhile = lambda: book.close(True)
    assert user.press("train") == "" and path.read_bytes() == before


@pytest.mark.parametrize("trouble", ["Start", "structure", "a fault at the last step"])
def test_a_change_that_cannot_be_made_leaves_the_book_as_it_was(user, trouble, tmp_path):
    book = user.window.document
    setting(book, "Hidden layers").String = "7,3"
    before = snapshot(user)
    if "fault" in trouble:
        user.window.show = None
    else:
        (book if trouble == "structure" else book.Sheets.getByName(trouble)).protect("")
    told = user.press("train")
    assert ("The book is as it was" if "fault" in trouble else "protected") in told
    assert snapshot(user) == before and book.isAutomaticCalculationEnabled()
    saved = tmp_path / "m - Amoeba run.xlsx"
    if trouble == "structure":  # which is refused before training
        assert not saved.exists()
    else:
        assert f"saved as {saved}" in told and load(saved).run_.model.shape == "5-7-3-3"


def test_from_a_users_own_sheet_to_predictions(desktop, blobs, tmp_path):
    with desktop.window() as book:
        user, sheet = User(desktop, book), book.Sheets.getByIndex(0)
        sheet.Name = "Settings"
        rows = [["=kind", *"abcde"], *([str(y), *x] for x, y in zip(blobs[0].tolist(), blobs[1], strict=True))]
        (table := sheet.getCellRangeByName("B3:G303")).setDataArray(rows)
        book.CurrentController.select(table)
        assert "not trained yet" in user.press("new", "=kind")
        assert cell(book, "Formula_form").String == "addin" and book.Sheets.hasByName("Settings (2)")
        user.press("train")
        assert assert_live(user, tmp_path).headline[1].measures["accuracy"] > 0.9
        book.CurrentController.select(table)
        user.press("predict")
        header, *said = user.book.read(user.book.used("Predictions"))
        assert (header[0], said[0][header.index("From row")]) == ("Predicted =kind", 4)
        assert np.mean([row[0] for row in said] == blobs[1]) > 0.9
        assert list(map(list, table.DataArray)) == rows


def test_import_images_into_a_sheet_and_into_the_grid(desktop, tmp_path):
    for n in range(12):
        picture = Image.new("L", (90, 90), 255)
        ImageDraw.Draw(picture).line([(40 + n, 10), (45, 80)][::1] if n % 2 else [(10, 40 + n), (80, 45)], 0, 7)
        (folder := tmp_path / "marks" / ("07" if n % 2 else "=flat")).mkdir(parents=True, exist_ok=True)
        picture.save(last := folder / f"{n}.png")
    (folder / "broken.png").write_text("not a picture")
    with desktop.window() as book:
        user = User(desktop, book)
        said = user.press("import_images", "A folder", str(tmp_path / "marks"))
        assert "Imported 12 pictures" in said and "broken.png" in said
        user.press("train")
        assert user.press("import_images", "One or more", [str(last)]) == ""
        assert cell(book, "Answer").String == "07" and assert_live(user, tmp_path).model.schema.labels == (
            "07",
            "=flat",
        )


def test_save_copy_only_makes_new_files(user, tmp_path):
    before = (tmp_path / "m.xlsx").read_bytes()
    assert "already exists" in user.press("save_copy", str(tmp_path / "m"))
    assert (tmp_path / "m.xlsx").read_bytes() == before


def test_a_copy_for_anyone_is_native_and_the_book_stays_as_it_is(user, calc, tmp_path):
    user.press("switch", "Add-in")
    named(user.window.document, "Loss_value").setArrayFormula("=SUM(Output)*2")
    before = snapshot(user)
    assert user.press("save_copy", str(tmp_path / "theirs"), "Anyone").startswith("Saved") and snapshot(user) == before
    with calc.open(tmp_path / "theirs.xlsx") as book:  # where there is no extension
        cell(book, "Input").Value = 2.5
        expected = load(tmp_path / "m.xlsx").predict_proba(values(book, "Input").T)
        assert pytest.approx(expected, abs=1e-9) == values(book, "Output").T


def test_train_reads_the_sheet_that_the_command_line_named(desktop, cli, tmp_path):
    book = openpyxl.Workbook()
    for sheet, count in ((book.active, 50), (book.create_sheet("Later"), 35)):
        for row in [["x", "y"], *([n % 9, n / 2] for n in range(count))]:
            sheet.append(row)
    book.save(tmp_path / "d.xlsx")
    cli("train", tmp_path / "d.xlsx", "--sheet", "Later", "-o", tmp_path / "m.xlsx", "--layers", 2, "--epochs", 1)
    with desktop.open(tmp_path / "m.xlsx") as model:
        assert "35 rows of d.xlsx" in User(desktop, model).press("train")
