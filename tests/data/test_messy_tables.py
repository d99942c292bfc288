"""Reports as analysts lay them out give the rows of the clean table."""

import random
from datetime import time

import numpy as np
import pytest
import xlsxwriter
from support.calc import cell
from support.desktop import User

from amoeba_xl import load
from amoeba_xl.core import quietly
from amoeba_xl.data.tables.delimited import read_delimited
from amoeba_xl.data.tables.locate import table_from_cells
from amoeba_xl.data.tables.totals import without_summaries
from amoeba_xl.errors import AmoebaError
from amoeba_xl.files.sources import Sources, from_table

HEADER = ["Order", "Region", "Area", "Sales"]
_rng = random.Random(0)
GROUPS = {
    region: [[f"{region}-{n}", region, _rng.randrange(30, 150), _rng.randrange(1000, 9000) / 10] for n in range(count)]
    for region, count in (("North", 14), ("South", 1), ("West", 25))
}
ROWS = [row for rows in GROUPS.values() for row in rows]


def summary(label, rows=ROWS, of=sum, at=0):
    return [*[label if i == at else None for i in (0, 1)], *(round(of([row[i] for row in rows]), 2) for i in (2, 3))]


def grouped(make):
    return [row for region, rows in GROUPS.items() for row in make(region, rows)]


LAYOUTS = {
    "subtotals": [HEADER, *grouped(lambda g, r: [*r, summary(f"{g} Total", r, at=1)]), summary("Grand Total")],
    "subtotals above": [HEADER, summary("Total"), *grouped(lambda g, r: [summary("小计", r), *r])],
    "a total with no label": [HEADER, *ROWS, summary(None)],
    "statistics": [HEADER, *ROWS, summary("Total"), summary("Average", of=np.mean), summary("Max:", of=max)],
    "units": [HEADER, [None, None, "m²", "EUR"], *ROWS],
    "units and dashes": [HEADER, [None, None, "-", "$"], *ROWS],
    "headings above names": [["What", "Where", "Size", "Result"], HEADER, *ROWS],
    "two rows of headings": [["Where", None, None, "Sales"], ["Order", "Region", "Area", None], *ROWS],
    "notes beside": [[*HEADER, None, "Notes"], [*ROWS[0], None, "check"], [*ROWS[1], None, "ask"], *ROWS[2:]],
    "a lookup beside": [[*HEADER, None, "Region", "Goal"], [*ROWS[0], None, "North", 5], *ROWS[1:]],
    "a table beneath": [HEADER, *ROWS, [], ["By region"], ["Region", "Orders", "Area", "Sales"], ["North", 14, 5, 6]],
    "answers to come": [HEADER, *ROWS, ["new", "West", 80, "TBD"]],
}


def assert_clean(data):
    clean = from_table(table_from_cells([HEADER, *ROWS], "Book"), None, None, True)
    assert (data.columns, data.target, data.y.tolist()) == (("Region", "Area"), "Sales", [row[3] for row in ROWS])
    assert np.array_equal(data.x, clean.x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    data = from_table(table_from_cells(LAYOUTS[layout], "Book", "Sheet"), None, None, True)
    assert_clean(data)
    assert len(data.notes) > 2 or "beside" in layout  # the target, the identifier, and what was left out


@pytest.mark.parametrize("seed", range(30))
def test_rows_that_only_look_like_summaries_stay(seed):
    rng = random.Random(seed)
    firms, top = ["Total", "Shell", "Average", "Sum Ltd", None], rng.choice([2, 5, 1000])
    rows = [[rng.choice(firms), *(rng.randrange(top) for _ in range(1 + seed % 4))] for _ in range(60)]
    rows += [["Max", *rows[0][1:]], ["BP", *rows[1][1:]]]
    table = table_from_cells([["Firm", *"abcd"][: len(rows[0])], *rows], "Book")
    assert len(without_summaries(table).lines) == 62


def test_a_larger_table_beneath_is_named():
    with pytest.raises(AmoebaError, match="second table, from row 6"):
        table_from_cells([HEADER, *ROWS[:3], [], ["Id", "Town", "Size", "Rent"], *ROWS], "Book", "Sheet")


def merged(path, cover=()):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in cover:
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
        sheet = book.add_worksheet("Orders")
        for at, row in enumerate([HEADER, *ROWS]):
            sheet.write_row(at, 0, [row[0], None if at > 1 and row[1] == ROWS[at - 2][1] else row[1], *row[2:]])
        sheet.merge_range("B2:B15", "North")
        sheet.merge_range("B17:B41", "West")
    return path


def test_a_merged_cell_fills_its_rows_and_a_summary_sheet_is_passed_over(tmp_path):
    brief = [["Region", "Area", "Sales"], ["North", 1, 2], ["South", 3, 4]]
    path = str(merged(tmp_path / "b.xlsx", [("Summary", brief)]))
    assert_clean(Sources(quietly).load(path, None))
    assert len(Sources(quietly).load(path, "Order").y) == len(ROWS)


def test_the_buttons_on_merged_cells_a_new_selection_and_rows_without_their_header(desktop, tmp_path):
    with desktop.open(merged(tmp_path / "b.xlsx")) as book:
        user, sheet = User(desktop, book), book.Sheets.getByName("Orders")

        def press(cells, *button):
            book.CurrentController.select(sheet.getCellRangeByName(cells))
            return user.press(*button)

        assert "20 rows of Orders!A1:D21" in press("A1:D21", "train", "Sales")
        assert "20 rows of Orders!A1:D21" in press("A1:D41", "train", "Orders!A1:D21")
        assert "40 rows of Orders!A1:D41" in press("A1:D41", "train", "Orders!A1:D41")
        assert "40 rows of Orders!A1:D41" in press("C5", "train")
        press("A1:D41", "predict")
        press("A39:D41", "predict")
        header, *whole = user.book.read(user.book.used("Predictions"))
        assert user.book.read(user.book.used("Predictions (2)")) == [header, *whole[-3:]]
        assert [whole[-1][header.index(name)] for name in ("Order", "From row")] == ["West-24", 41]


def read(*cells, **options):
    text = "".join(f"{text};{n}.5\n" for n, text in enumerate(cells))
    return from_table(read_delimited(f"x;y\n{text}".encode(), "d.csv"), None, None, True, **options)


def test_dashes_times_and_postcodes():
    np.testing.assert_array_equal(read("$5", "-", "$ -", "US$2").x[:, 0], [5, np.nan, 0, 2])
    assert read("6:00", "6:00 PM", "36:00:00").x[:, 0].tolist() == [0.25, 0.75, 1.5]
    assert table_from_cells([["x", "y"], [time(12), 1]], "Book").readings[0][0].tolist() == [0.5]
    assert read(*["02134", "10001"] * 4).kinds == ("category",)
    with pytest.raises(AmoebaError, match=r'line 3.*"¥900".*line 2.*one currency'):
        read("€5", "¥900", "6 EUR")


@pytest.mark.parametrize(
    "cells", [("HK$5", "HKD 6"), ("NT$5", "6元"), ("¥5", "JPY 6"), ("¥5", "6 RMB"), ("£5", "GBP 6"), ("5 kr", "6 kr.")]
)
def test_two_spellings_of_one_currency(cells):
    assert read(*cells).x[:, 0].tolist() == [5, 6]


@pytest.mark.parametrize(
    "cells", [("JPY 5", "CNY 6"), ("$5", "NT$6"), ("5円", "6元"), ("5 zł", "6 Kč"), ("¥4", "5元", "NT$6")]
)
def test_two_currencies_are_refused(cells):
    with pytest.raises(AmoebaError, match="one currency"):
        read(*cells)


def test_a_word_that_is_also_a_currency_code_is_text():
    assert read(*["TOP 10", "TOP 40"] * 4).kinds == ("category",)


def test_a_code_that_lost_its_zeros_is_the_same_category(calc, cli, tmp_path):
    rows = "".join(f"{code},{y + n / 99}\n" for n in range(20) for code, y in (("07030", 5), ("10001", 9)))
    (tmp_path / "d.csv").write_text(f"Zip,y\n{rows}")
    cli("train", tmp_path / "d.csv", "-o", tmp_path / "m.xlsx", "--layers", "none")
    said = load(tmp_path / "m.xlsx").predict([["07030"], [7030]])
    with calc.open(tmp_path / "m.xlsx") as book:
        cell(book, "Input").Value = 7030
        assert said[0] == said[1] == pytest.approx(cell(book, "Answer").Value) and abs(said[0] - 5) < 1


@pytest.mark.parametrize(
    ("header", "first", "usual", "kinds"),
    [
        ("doors,seats,y", "5more,more,1", "2,4,2", ("category", "category")),
        ("Site,08:00,12:00", "a,1,2", "b,3,4", ("category", "number")),
        ("hour,y", "07,1", "13,2", ("number",)),
        ("member,y", "-,1", "1,2", ("number",)),
        ("slot,y", "Walk-in,1", "09:30,2", ("category",)),
        ("cohort,y", "Legacy,1", "Q1 FY23,2", ("category",)),
    ],
)
def test_ordinary_rows_are_not_taken_for_layout(header, first, usual, kinds):
    lines = [header, *[first, usual, usual, usual] * 5]
    data = from_table(read_delimited("\n".join(lines).encode(), "d.csv"), None, None, True)
    assert len(data.x) == 20 and data.kinds == kinds
