import random
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from amoeba_xl.data.cells.dates import moment, read_dates, serial
from amoeba_xl.data.tables.table import Table
from amoeba_xl.errors import AmoebaError


def read(*cells):
    return read_dates(Table("t.csv", ("When",), (cells,), range(1, len(cells) + 1), (0,)), 0)


@pytest.mark.parametrize(
    ("cell", "days"),
    [
        (date(2024, 1, 1), 45292),
        (datetime(2024, 1, 1, 6), 45292.25),
        ("2024-01-01T18:00:00Z", 45292.75),
        ("1/1/2024 12:00 AM", 45292),
        ("2024/1/1 下午 06:00", 45292.75),
        ("Monday, January 1st, 2024", 45292),
        ("２０２４年１月", 45292),
        *((month, 45383) for month in ("2024-04", "2024M04", "4/2024", "Apr-24", "April 2024", "2024 Apr")),
        *((day, 45352) for day in ("1. März 2024", "01-Mrz-24", "1er mars 2024", "1 de marzo de 2024", "Mär 2024")),
        *((day, 45627) for day in ("1 déc. 2024", "DEZEMBER 2024", "1-dic-24")),
        *((day, 45382) for day in ("113/03/31", "113/3/31", "113.03.31", "113年3月31日", "民國113年3月31日")),
        ("中華民國 99 年 3 月 31 日", 40268),
        *((quarter, 45383) for quarter in ("2024Q2", "2024-Q2", "Q2 2024", "2024年第2季度")),
    ],
)
def test_spellings(cell, days):
    assert read(cell).tolist() == [days]


@pytest.mark.parametrize("cells", [(2024, 2025.0), ("2024", "2024.10", "1.2024"), ("May", "June"), ("1-10",), (None,)])
def test_other_columns_are_not_dates(cells):
    assert read(*cells) is None


@pytest.mark.parametrize(
    "cell", ["Julio 23", "Mars 1-10", "Set 2001", "Mai 1850", "INV-2024-01", "5 mar 2024 €", "101-2-3", "101/2"]
)
def test_a_name_with_a_number_is_not_a_date(cell):
    assert read(cell) is None


def test_missing_cells():
    np.testing.assert_array_equal(read("NA", "2024-01-01", None), [np.nan, 45292, np.nan])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("01/02/2024", "01/03/2024"), "line 2.*2024-02-01 or 2024-01-02.*year first"),
        (("13/02/2024", "02/13/2024"), "line 2.*day first.*line 3.*month first"),
        (("2023-02-27", "2023-02-28", "2023-02-29"), 'line 4.*"2023-02-29", which is not a date'),
    ],
)
def test_doubts_name_the_cell(cells, message):
    with pytest.raises(AmoebaError, match=message):
        read(*cells)


def test_any_column_in_any_spelling_reads_back():
    rng = random.Random(0)
    forms = ["%Y-%m-%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y", "%B %d, %Y", "%Y年%m月%d日"]
    for _ in range(300):
        clock = rng.choice(["", " %H:%M:%S", " %I:%M:%S %p"])
        moments = [datetime(2020, 3, 25)] + [
            datetime(1930, 1, 1) + timedelta(rng.randrange(36500), rng.randrange(86400) * bool(clock)) for _ in range(5)
        ]
        rng.shuffle(moments)
        form = rng.choice(forms) + clock
        days = read(*(when.strftime(form) for when in moments))
        assert list(map(moment, days)) == moments, form
        assert days.tolist() == pytest.approx(list(map(serial, moments)), abs=1e-8)
