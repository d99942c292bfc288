import csv
import datetime
import io
import random

import numpy as np
import pytest
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from amoeba_xl.core.layers.raw_rows import numbers_in
from amoeba_xl.core.model.schema import Input, Schema
from amoeba_xl.data.cells.addresses import a1
from amoeba_xl.data.cells.errors import CellError
from amoeba_xl.data.tables.delimited import read_delimited
from amoeba_xl.data.tables.locate import table_from_cells
from amoeba_xl.data.tables.to_dataset import matched_dataset, table_dataset
from amoeba_xl.errors import AmoebaError
from amoeba_xl.files.table_files import read_table

CLEAN = "Area,Rate,Kind\n1250.5,0.25,flat\n-80,0.5,house\n"


def read(text, target=None, columns=(), **options):
    table = read_delimited(text.encode(), "data.csv")
    if columns:
        return matched_dataset(table, Schema(tuple(map(Input, columns))), target=target, **options)
    return table_dataset(table, target=target, **options)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for cell, row in rows.items():
                sheet.write_row(cell, row)
    return path


def test_addresses_agree_with_xlsxwriter():
    assert all(a1(6, column) == xl_rowcol_to_cell(6, column) for column in range(16384))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        "sep=:\n" + CLEAN.replace(",", ":"),
        "Sales, north\nExported,2024-01-31\n\n" + CLEAN + "\nSource: our books\n",
        CLEAN + "Total,0.75,\n",
        "Area;Rate;Kind\n1.250,50 €;25 %;flat\n−80,00 €;50 %;house\n",
        'Area,Rate,Kind\n"$1,250.50",25%,flat\n($80.00),50%,house\n',
        "Area|Rate|Kind\n1'250.5|2.5E-1|flat\n-８０|.5|house\n",
        ",,,,,\n,Area,,Rate,Kind,\n,1250.5,,0.25,flat,\n,,,,,\n,-80,,0.5,house,\n,,,,,\n",
        ",Area,Rate,Kind\n0,1250.5,0.25,flat\n1,-80,0.5,house\n",
        "Area,Rate,Kind\n1250.5,0.25,flat\nArea,Rate,Kind\n-80,0.5,house\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    data = read(text)
    assert (data.columns, data.target) == (("Area", "Rate"), "Kind")
    assert (data.x.tolist(), data.y.tolist()) == ([[1250.5, 0.25], [-80, 0.5]], ["flat", "house"])


@pytest.mark.parametrize(
    ("encoding", "header", "label"),
    [
        ("utf-8", "身高,體重,性別", "女"),
        ("utf-16", "身高,體重,性別", "女"),
        ("big5", "身高,體重,性別", "女"),
        ("gbk", "身高,体重,性别", "女"),
        ("cp1252", "Coût,Durée,Type", "a"),
        ("big5", "ID,PM25濃度,等級", "A級"),
        ("cp1252", "año,tamaño,país", "España"),
    ],
)
@pytest.mark.parametrize("named", [False, True])
def test_encodings(tmp_path, encoding, header, label, named):
    (path := tmp_path / "資料.CSV").write_text(f"{header}\n170,65.5,{label}\n", encoding)
    data = table_dataset(read_table(path, encoding=encoding if named else None), target=None)
    assert (",".join([*data.columns, data.target]), data.y.tolist()) == (header, [label])


@pytest.mark.parametrize("seed", range(150))
def test_random_numbers_survive_any_style_or_are_called_ambiguous(seed):
    rng = random.Random(seed)
    mark, group = rng.choice([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\xa0")])
    separator = rng.choice(";\t|," if mark == "." else ";\t|")
    dress, places = rng.choice(["{}", "{}", " {} ", "{} €", "NT${}"]), rng.choice([0, 2, 3, 3, 5])
    size = 10 ** rng.randint(0, 7)
    rows = [[round(rng.uniform(-size, size), places) for _ in range(3)] for _ in range(rng.randint(1, 6))]
    style = str.maketrans({".": mark, ",": group})
    cells = [[dress.format(f"{value:,.{places}f}".translate(style)) for value in row] for row in rows]
    csv.writer(file := io.StringIO(), delimiter=separator).writerows([["a", "b", "c"], *cells])
    try:
        data = read(file.getvalue())
    except AmoebaError as error:
        assert "could be" in str(error) and places in (0, 3)
    else:
        assert np.column_stack([data.x, data.y]).tolist() == rows


@pytest.mark.parametrize("seed", range(5))
def test_random_text_is_read_or_refused_with_a_message(seed):
    rng = random.Random(seed)
    pieces = [*'0125,,,;;\n\n\n\t ."-%e$', "NA", "a", "Total", "TRUE", "\r", "1.234", "sep=", "#"]
    for _ in range(200):
        try:
            data = read("".join(rng.choices(pieces, k=rng.randint(0, 30))))
        except AmoebaError:
            continue
        assert not np.isinf(numbers_in(data.x)).any() and len(data.x) == len(data.y)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a;y\n1.234;1\n2.5;2\n", 1.234),
        ("a;y\n1.234;1,5\n", 1234),
        ("a;y\n1,234;1,5\n", 1.234),
        ("a,y\n1.234,1\n", 1.234),
        ('a,y\n"1,234",1\n', 1234),
    ],
)
def test_the_decimal_mark_is_settled_by_the_column_then_the_table_then_the_separator(text, first):
    assert read(text).x[0, 0] == first


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("1 2.0", [1, 2]),
        ("1 2.5", [1.0, 2.5]),
        ("007 12", ["007", "12"]),
        ("1 2 other", ["1", "2", "other"]),
        ("true False", ["TRUE", "FALSE"]),
        ("YES yes yes A a", ["yes", "yes", "yes", "A", "a"]),
    ],
)
def test_targets(labels, expected):
    y = read("x,y\n" + "".join(f"1,{label}\n" for label in labels.split())).y
    assert (y.tolist(), y.dtype.kind) == (expected, np.array(expected).dtype.kind)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1,2,3\n4,5,6\n", ("Column 1", "Column 2", "Column 3")),
        ("1.5,2,cat\n4,5,dog\n", ("Column 1", "Column 2", "Column 3")),
        ("0,1,2\n0.5,0.1,6\n", ("0", "1", "2")),
        ("Town,2019,2020\nAyr,5,6\n", ("Town", "2019", "2020")),
        ("y,400,410,425\n1,5,6,2\n", ("y", "400", "410", "425")),
        ("Mass\n1,5\n2,5\n", ("Mass",)),
    ],
)
def test_headers(text, names):
    assert read_delimited(text.encode(), "data.csv").names == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Age,y\n1,"a\nb"\n\nold,c\n', 'data.csv line 5, column "Age" contains "old"'),
        ("Age,y\n1,a\n1_0,b\n", 'contains "1_0"'),
        ("Age,y\n1,a\ninf,b\n", 'contains "inf"'),
        ("5,x,3,1\n1,2,3,4\n1,2,3,4\n", 'line 1, column "Column 2" contains "x"'),
        ("x,y\n1,1.5\n2,2.5\n3,about 3\n", 'contains "about 3"'),
        ("x;y\n1.234;1\n", "could be 1.234 or 1234"),
        ("x;y\n1.5;1\n2,5;1\n3.5;1\n", 'line 3, column "x" contains "2,5".*one decimal mark'),
        ("x,y\n1,2\n1,234,5\n", "line 3 has 3 values, but the header has 2"),
        ('x,y\n1,"a\n2,b\n', "line 2 cannot be split"),
        ("x,x,y\n1,2,3\n", r'more than one column called "x" \(columns A and B\)'),
        ("x,y\na,1\n", "no usable column"),
        ("x,y\n", "no rows"),
        ("", "is empty"),
        ("<html><table>", "does not hold rows"),
        pytest.param("1," * 20_000, "The limits are", id="wide"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, message):
    with pytest.raises(AmoebaError, match=message):
        read(text)


def test_a_misspelt_target_gets_a_suggestion():
    with pytest.raises(AmoebaError, match='Did you mean "Kind"'):
        read(CLEAN, "knd")


def test_a_models_columns_are_matched_by_name():
    model = {"target": "y", "columns": ["Floor area", "Rate"]}
    data = read("RATE,note,floor_area\n2,,1\n", **model, need_target=False)
    assert (data.x.tolist(), data.y, data.columns) == ([[1, 2]], None, ("Floor area", "Rate"))
    assert read("Floor area,Rate,y\n1,2,\n", **model, need_target=False).y is None
    with pytest.raises(AmoebaError, match='no column "Rate"'):
        read("Floor area,y\n1,2\n", **model)
    with pytest.raises(AmoebaError, match='no column "y"'):
        read("Floor area,Rate\n1,2\n", **model)


def test_without_a_header_columns_are_matched_by_position():
    model = {"target": "y", "columns": ["a", "b"]}
    assert read("5,2\n", **model, need_target=False).x.tolist() == [[5, 2]]
    assert read("5,2,9\n", **model).y.tolist() == [9]
    assert read("5,2,9\n", "Column 1", columns=["Column 2", "Column 3"]).y.tolist() == [5]
    with pytest.raises(AmoebaError, match="4 columns and no header"):
        read("5,2,9,1\n", **model)


def test_live_cells():
    day = datetime.date(2024, 1, 31)
    rows = [["Day", "Open", "Size", "y"], [day, True, "2.5", 1.0], [day, False, 3, "b"], [day, True, 4.0, "c"]]
    data = table_dataset(table_from_cells(rows, "Book1"), target=None)
    assert (data.x.tolist(), data.y.tolist()) == ([[45322, 1, 2.5], [45322, 0, 3], [45322, 1, 4]], ["1", "b", "c"])
    assert '"y"' in data.notes[0]
    rows[2][2] = CellError("#N/A")
    assert np.isnan(table_dataset(table_from_cells(rows, "Book1"), target=None).x[1, 2])
    rows[2][2] = "big"
    with pytest.raises(AmoebaError, match="'Al''s'!D7 contains \"big\""):
        table_dataset(table_from_cells(rows, "Book1", "Al's", origin=(4, 1)), target=None)


def test_a_workbooks_table_is_found_behind_its_cover(tmp_path):
    cells = {"A1": ["Title"], "B3": ["x", "y"], "B4": [1.5, 2], "B5": ["2,5", 3]}
    path = workbook(tmp_path / "misnamed.csv", Cover={"A1": ["Read me"], "A2": ["Hello"]}, Data=cells)
    table = read_table(path)
    assert (table.place(1, 1), table_dataset(table, target="Y").x.tolist()) == ("'Data'!C5", [[1.5], [2.5]])
    assert read_table(path, sheet="cover").names == ("Read me",)
    with pytest.raises(AmoebaError, match='Choose from "Cover", "Data"'):
        read_table(path, sheet="Other")


def test_unreadable_files_are_explained(tmp_path):
    path = tmp_path / "book.xlsx"
    with pytest.raises(AmoebaError, match="cannot be opened"):
        read_table(path)
    with pytest.raises(AmoebaError, match="stray cells"):
        read_table(workbook(path, Data={"A1": [1], "XFD1048576": [1]}))
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(AmoebaError, match="damaged"):
        read_table(path)


def test_published_tables(shared):
    def load(name):
        return table_dataset(read_table(shared / "tables" / name), target=None)

    wine = np.loadtxt(shared / "tables/winequality-red.csv", delimiter=";", skiprows=1)
    assert np.array_equal(load("winequality-red.csv").x, wine[:, :-1])
    assert load("Concrete_Data.xls").y == pytest.approx(load("Concrete_Data.csv").y, abs=0.01)
    assert load("ENB2012_data.xlsx").x.shape == (768, 9)
    assert load("adult-train.csv").x.shape == (32561, 14)
    errors = read_table(shared / "formats/workbooks/xlwings_cell_errors.xlsx")
    assert CellError("#REF!") in errors.columns[0]
