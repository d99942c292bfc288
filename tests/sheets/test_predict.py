"""PREDICT, its LAMBDA and the native formulas each give Python's answers for raw rows."""

import json
import re
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from support.calc import cell, named, values
from support.desktop import User
from support.iron import Iron
from support.saved_cells import saved
from support.tables import cars, write_csv

from amoeba_xl import AmoebaError, load
from amoeba_xl.cli import main
from amoeba_xl.sheets.functions.catalogue import call
from amoeba_xl.sheets.functions.lambdas import lambda_names

HEADER = ["Ref", "Power", "Age", "Fuel", "Dealer", "Advert", "Sold"]
ROWS = [
    ["a", "150 bhp", 2.5, "Diesel", "D7", "Mint car, with 很好 keys", 44600.75],
    ["b", 70.0, -999.0, " PETROL", "d12", "rusty", 44300.0],
    ["c", "900BHP", None, 7.0, "D99", None, 47000.5],
    ["d", "NA", 11.0, "Steam", "n/a", "NA", None],
]
WHATS = {"Price": ("answer", "lower", "upper", "flag"), "Bargain": ("answer", "confidence", "yes", "flag")}


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """A model of a number and a model of a label, each in the native form and as LAMBDAs."""
    folder = tmp_path_factory.mktemp("cars")
    data = write_csv(folder / "cars.csv", cars())
    for target, other in (("Price", "Bargain"), ("Bargain", "Price")):
        path = folder / f"{target}.xlsx"
        main(
            ["train", str(data), "--target", target, "--use", f"{other}=leave-out", "--group", "none", "-o", str(path)]
        )
        load(path).save(folder / f"{target} lambda.xlsx", formulas="lambda")
    return folder


@pytest.fixture(params=WHATS)
def case(request, books, cli, tmp_path):
    """A target, its workbook, and what the command says for ROWS: a row of each of its WHATS."""
    target, path = request.param, books / f"{request.param}.xlsx"
    columns = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))
    columns["Fuel"] = ["Diesel", " PETROL", 7, "Steam"]
    said = json.loads(cli("predict", path, write_csv(tmp_path / "rows.csv", columns), "--json")[1])
    if target == "Price":
        return target, path, [said[key] for key in ("predictions", "lower", "upper", "flags")]
    chances = [dict(zip(said["labels"], row, strict=True)) for row in said["probabilities"]]
    confidence = [own[answer] for own, answer in zip(chances, said["predictions"], strict=True)]
    return target, path, [said["predictions"], confidence, [own["yes"] for own in chances], said["flags"]]


def same(expected):
    return [each if isinstance(each, str) else pytest.approx(each, rel=1e-9, abs=1e-9) for each in expected]


def test_the_model_has_every_kind_of_feature(books):
    model = load(books / "Price.xlsx").run_.model
    kinds = {feature.kind for feature in model.encoding.features}
    assert {"category effect", "text effect", "hour", "missing", "year sine"} <= kinds and len(model.layers) == 3
    assert model.schema.targets[0].interval.spread is not None and model.parameters < 3000


def test_the_function_takes_rows_in_any_usual_arrangement(case):
    target, path, expected = case
    model = saved(path, "Model")
    for what, wanted in zip(WHATS[target], expected, strict=True):
        assert call("PREDICT", [[row[1:] for row in ROWS], model, [[what]]])[:, 0].tolist() == same(wanted)
    assert call("PREDICT", [ROWS, model])[:, 0].tolist() == same(expected[0])
    headed = [row[::-1] for row in (HEADER, *ROWS, [None] * 7)]
    assert call("PREDICT", [headed, model])[:, 0].tolist() == same([f"Predicted {target}", *expected[0], ""])
    for arguments, message in (
        ([[row[:3] for row in ROWS], model], "rows has 3 columns"),
        ([[row[:-1] for row in (HEADER, *ROWS)], model], 'lacks "Sold"'),
        ([ROWS, saved(path, "Weights_1")], "not a whole model"),
        ([ROWS, model[1:]], "inserted or deleted"),
        ([ROWS, model, [["median"]]], "use one of: answer"),
    ):
        with pytest.raises(AmoebaError, match=message):
            call("PREDICT", arguments)


def test_the_lambda(case):
    target, path, expected = case
    iron = Iron(path.with_stem(f"{target} lambda"))
    for r, row in enumerate([HEADER, *ROWS], 60):
        for c, value in enumerate(row, 1):
            if value is not None:
                (iron.model.update_cell_with_text if isinstance(value, str) else iron.model.update_cell_with_number)(
                    0, r, c, value
                )
    for what, wanted in zip(WHATS[target], expected, strict=True):
        assert [row[0] for row in iron.spill(f'=PREDICT(B61:G64,Model,"{what}")', (4, 1))] == same(wanted)
    assert [row[0] for row in iron.spill("=PREDICT(A61:G64,Model)", (4, 1))] == same(expected[0])
    assert [row[0] for row in iron.spill("=PREDICT(A60:G65,Model)", (6, 1))] == same(
        [f"Predicted {target}", *expected[0], ""]
    )
    assert iron.spill("=PREDICT(A61:C64,Model)", (1, 1)) == [["#VALUE!"]]
    assert max(map(len, lambda_names().values())) < 8192


def test_the_add_in_and_the_native_formulas_in_calc(desktop, case):
    target, path, expected = case
    with desktop.open(path) as book:
        user, shown = User(desktop, book), [expected[n] for n in ((0, 1, 2, 3) if target == "Price" else (0, 1, 3))]
        window, rows = user.window, [row[1:] for row in ROWS]
        window.write(("New rows", 4, 0, 4, 6), rows)
        for n, wanted in enumerate(shown):
            assert [row[0] or "" for row in window.read(("New rows", 4, 6 + n, 3, 1))] == same(
                v or "" for v in wanted[:3]
            )
        (to_fill,) = re.findall(r"after 7 have no answer.* type (\S+) in", window.read(("New rows", 2, 0, 1, 1))[0][0])
        book.CurrentController.select(book.Sheets.getByName("New rows").getCellRangeByName(to_fill))
        dispatcher = desktop.context.ServiceManager.createInstance("com.sun.star.frame.DispatchHelper")
        dispatcher.executeDispatch(book.CurrentController.Frame, ".uno:FillDown", "", 0, ())
        assert window.read(("New rows", 7, 0, 1, 7)) == [[*rows[3], *same(expected[0][3:])]]
        for n, (what, wanted) in enumerate(zip(WHATS[target], expected, strict=True)):
            window.write_array(("Start", 40, n, 4, 1), f"=PREDICT('New rows'!A5:F8,Model,\"{what}\")")
            assert [row[0] for row in book.Sheets[0].getCellRangeByPosition(n, 40, n, 43).DataArray] == same(wanted)

        book.CurrentController.select(cell(book, "New_rows_input"))
        user.press("predict")
        answers = book.Sheets.getByName("Predictions").getCellRangeByName("A2:B5")
        assert [row[0] for row in answers.DataArray] == same(expected[0])
        assert [row[1] for row in answers.DataArray] == same(expected[1])
        before = answers.DataArray
        cell(book, "New_rows_input").Value, cell(book, "Weights_1").Value = 65, cell(book, "Weights_1").Value + 0.01
        assert answers.DataArray[0] != before[0] and answers.DataArray[1] != before[1]
        live = [row[0] for row in book.Sheets[0].getCellRangeByName("A41:A44").DataArray]
        assert [row[0] for row in answers.DataArray] == same(live)


def test_the_what_if_sheet_explains_as_the_command_does(calc, cli, case, tmp_path):
    target, path, expected = case
    row = write_csv(tmp_path / "row.csv", dict(zip(HEADER, zip(ROWS[0]), strict=True)))
    said = json.loads(cli("predict", path, row, "--explain", "--json")[1])
    with calc.open(path) as book:
        stored = saved(path, "Contributions")
        assert values(book, "Contributions") == pytest.approx(np.array(stored), abs=1e-7)
        named(book, "Input").DataArray = [[value] for value in ROWS[0][1:]]
        assert values(book, "Contributions")[:, 0] == pytest.approx(list(said["contributions"][0].values()), abs=1e-7)
        assert cell(book, "Typical_answer").Value == pytest.approx(said["baseline"])
        assert [named(book, "Answer").DataArray[0][0]] == same(expected[0][:1])
        if target == "Price":
            assert np.ravel(book.Sheets[2].getCellRangeByName("B14:B15").DataArray).tolist() == same(
                [expected[1][0], expected[2][0]]
            )
        charted = book.Sheets[2].getCellRangeByName("I23:J28").DataArray
    assert [name for name, _ in charted] == sorted(HEADER[1:], key=lambda name: -abs(said["contributions"][0][name]))


def test_the_buttons_predict_with_the_function_and_fill_blanks(desktop, tmp_path):
    book, x = openpyxl.Workbook(), np.random.default_rng(0).uniform(0, 9, 60).round(2)
    book.active.title = "My data"
    for row in [
        ["x", "Born", "y"],
        *([v, datetime(1990, 1, 1 + n % 20), 2 * v if n % 6 else None] for n, v in enumerate(x)),
    ]:
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    with desktop.open(tmp_path / "d.xlsx") as document:
        user, data = User(desktop, document), document.Sheets[0]
        for button, *answers in (("fill", "y"), ("train", "y"), ("predict",)):
            document.CurrentController.select(data.getCellRangeByName("A1"))
            user.press(button, *answers)
        filled, predicted = (document.Sheets.getByName(name) for name in ("Filled", "Predictions"))
        assert np.ravel(filled.getCellRangeByName("C2:C61").DataArray) == pytest.approx(2 * x, abs=0.01)
        assert "predict(" in predicted.getCellRangeByName("A2").Formula.lower()
        data.getCellRangeByName("A3").Value = x[1] = 4
        assert np.ravel(predicted.getCellRangeByName("A2:A61").DataArray) == pytest.approx(2 * x, abs=0.01)
