"""Files as people save them give the result of a clean file, and their text stays text."""

import csv
import datetime
import io
import json
import random
import shutil
import unicodedata

import openpyxl
import pytest
from support.calc import named, setting
from support.desktop import User

from amoeba_xl.files.table_files import read_table

HEADER = ["Day", "Region", "Price", "Share", "Sales"]
CHINESE = ["日期", "地區", "價格", "比例", "銷售量"], {"North": "台北", "South": "高雄", "Café": "新竹"}
SIMPLIFIED = ["日期", "地区", "价格", "比例", "销售量"], {"North": "北京", "South": "上海", "Café": "广州"}
_rng = random.Random(0)
ROWS = [
    [
        datetime.date(2024, 1, 13) + datetime.timedelta(5 * i),
        ["North", "South", "North", "Café", "South", "North"][i % 6],
        None if i % 9 == 4 else _rng.randrange(3600, 12000) / 4,
        _rng.randrange(8) / 8,
        _rng.randrange(100, 900) / 10,
    ]
    for i in range(36)
]
QUICK = ("--layers", 4, "--epochs", 2)


def spelt(column, spell):
    return [[spell(cell) if i == column and cell is not None else cell for i, cell in enumerate(row)] for row in ROWS]


def as_text(rows=ROWS, header=HEADER, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *rows])
    return text.getvalue()


def translated(header, regions):
    return as_text(spelt(1, regions.get), header)


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in [["Sales, by day"], [], HEADER, *rows]:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


CLEAN = as_text()
FORMS = {
    "semicolons and decimal commas": as_text(delimiter=";").replace(".", ","),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": as_text(delimiter="\t").encode("utf-16"),
    "cp1252 with pounds": as_text(spelt(2, "£{:,.2f}".format)).encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "title and empty rows": "Sales report\n\n" + CLEAN.replace("\r\n2024-03", "\r\n,,,,\r\n\r\n2024-03"),
    "capitals": CLEAN.upper(),
    "percentages": as_text(spelt(3, "{:.1%}".format)),
    "currency": as_text(spelt(2, "£{:,.2f}".format)),
    "day first": as_text(spelt(0, "{:%d/%m/%Y}".format)),
    "month names": as_text(spelt(0, "{:%b %d, %Y}".format)),
    "chinese dates": as_text(spelt(0, lambda day: f"{day.year}年{day.month}月{day.day}日")),
    "workbook": as_workbook(ROWS),
    "numbers stored as text": as_workbook([[cell if cell is None else str(cell) for cell in row] for row in ROWS]),
}


@pytest.fixture
def predict(cli, tmp_path):
    """Trains on one content, and predicts for another."""

    def run(trained_on, asked):
        (folder := tmp_path / "我的 資料").mkdir(exist_ok=True)
        for name, content in (("銷售.csv", trained_on), ("新.csv", asked)):
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        status, _, error = cli("train", folder / "銷售.csv", "-o", folder / "模型.xlsx", "--force", *QUICK)
        assert status == 0, error
        return json.loads(cli("predict", folder / "模型.xlsx", folder / "新.csv", "--json")[1])["predictions"]

    return run


def test_each_form_trains_and_predicts_as_the_clean_file(predict):
    expected = predict(CLEAN, CLEAN)
    assert [name for name, form in FORMS.items() if predict(form, CLEAN) != expected] == []
    assert predict(CLEAN, as_text([row[::-1] for row in ROWS], HEADER[::-1]).upper()) == expected


@pytest.mark.parametrize(("words", "encoding"), [(CHINESE, "big5"), (SIMPLIFIED, "gbk")])
def test_chinese_names_and_labels(predict, words, encoding):
    text = translated(*words)
    assert predict(text.encode(encoding), text) == predict(text, text)


@pytest.mark.parametrize("sign", "£¥°µ½")
def test_a_tiny_utf8_file_is_never_taken_for_big5(tmp_path, sign):
    (path := tmp_path / "t.csv").write_text("a,b\n" + f"{sign}1,{sign}2\n" * 3, "utf-8")
    assert read_table(path).columns[0][0] == f"{sign}1"


WORKBOOKS = {
    "calamine_any_sheets": "",
    "calamine_errors": "have no value",
    "calamine_inventory-table": "",
    "calamine_pictures_in_cell_and_over_cell": "no rows",
    "calamine_pivots": "'DataSheet'!J4 contains \"2024-02-01\"",
    "xlsxwriter_chart_line01": "",
    "xlsxwriter_dynamic_array01": "no usable column",
    "xlsxwriter_embed_image01": "no rows",
    "xlsxwriter_image01": "is empty",
    "xlsxwriter_table01": "no rows",
    "xlwings_cell_errors": "have no value",
}


@pytest.mark.parametrize("name", WORKBOOKS)
def test_other_peoples_workbooks_train_or_are_refused_for_what_they_hold(cli, shared, tmp_path, name):
    status, _, error = cli("train", shared / f"formats/workbooks/{name}.xlsx", "-o", tmp_path / "m.xlsx", *QUICK)
    assert status == (2 if WORKBOOKS[name] else 0) and WORKBOOKS[name] in error, error


def contents(book, sheets, names):
    found = {name: book.NamedRanges.getByName(name).Content for name in names}
    for sheet in map(book.Sheets.getByName, sheets):
        (cells := sheet.createCursor()).gotoEndOfUsedArea(True)
        charts = [(chart.Name, [(r.StartRow, r.EndRow) for r in chart.Ranges]) for chart in sheet.Charts]
        drawn = sheet.DrawPage.Count, sheet.DataPilotTables.ElementNames, sheet.IsVisible
        found[sheet.Name] = cells.AbsoluteName, cells.FormulaArray, cells.DataArray, charts, drawn
    return found, book.DatabaseRanges.ElementNames


def test_training_in_an_open_book_leaves_what_was_in_it(calc, shared, tmp_path):
    path = shutil.copyfile(shared / "formats/workbooks/xlsxwriter_chart_line01.xlsx", tmp_path / "mine.xlsx")
    with calc.open(path) as book:
        book.Sheets.insertNewByName("Mine", book.Sheets.Count)
        table = book.Sheets.getByName("Mine").getCellRangeByName("A1:B13")
        table.setDataArray([["x", "y"], *([i % 5, i / 4] for i in range(12))])
        table.Spreadsheet.getCellRangeByName("D1").Formula = "=SUM(B2:B13)"
        book.NamedRanges.addNewByName("My_rows", table.AbsoluteName, table.getCellByPosition(0, 0).CellAddress, 0)
        mine = book.Sheets.ElementNames, book.NamedRanges.ElementNames
        before, user = contents(book, *mine), User(calc, book)
        book.CurrentController.select(table)
        assert "not trained yet" in user.press("new", "y")
        setting(book, "Epochs").Value = 2
        assert user.press("train").startswith("Run 2")
        assert contents(book, *mine) == before


ODD = ["=1+1", "<b>", "a\"b'c", "{=2+2}", "a,b", "*"]


@pytest.mark.parametrize("target", ["=3+3", "@x\"y'"])
def test_odd_text_stays_text_in_every_sheet_and_in_results(calc, cli, tmp_path, target):
    header = ["=5+5", "<i>\"q'", "=3+3", "@x\"y'"]
    rows = [[ODD[i % 6], i % 7 / 2, ODD[i // 2 % 6], i % 11 + 0.5] for i in range(48)]
    (data := tmp_path / "=4+4&'.csv").write_text(as_text(rows, header))
    cli("train", data, "-o", model := tmp_path / "m.xlsx", f"--target={target}", *QUICK)
    cli("predict", model, data, "-o", results := tmp_path / "p.xlsx")
    for path in (model, results):
        cells = [cell for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row]
        formulas = [getattr(cell.value, "text", cell.value) for cell in cells if cell.data_type == "f"]
        assert not [formula for formula in formulas if formula[1:4] in ("1+1", "2+2", "3+3", "4+4", "5+5")]
    for sheet in openpyxl.load_workbook(model):
        assert not [rule for rule in sheet.data_validations.dataValidation if "1+1" in rule.formula1]
    with calc.open(model) as book:
        assert not [s.Name for s in book.Sheets if s.queryFormulaCells(4).Count]  # 4: those that give an error
        seen = {
            cell for row in named(book, "Encoding").Spreadsheet.getCellRangeByName("A1:Z60").DataArray for cell in row
        }
        assert {*ODD, *header} - {target} <= seen
    written = [cell for row in csv.reader(cli("predict", model, data)[1].splitlines()) for cell in row]
    assert written and not [cell for cell in written if cell.startswith(("=", "@"))]
