"""Tables of every shape and spelling of time, through the forecast command."""

import calendar
import json
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from amoeba_xl.files.table_files import read_table

MONTHS = [f"{2015 + i // 12}-{i % 12 + 1:02}" for i in range(72)]
GERMAN_MONTHS = ["Januar", "Feb.", "März", "April", "Mai", "Juni", "Juli", "Aug.", "Sept.", "Okt.", "Nov.", "Dezember"]


@pytest.fixture
def run(cli, tmp_path):
    def run(rows, header="When,Sales", target="Sales", *flags):
        text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
        (path := tmp_path / "s.csv").write_text(text, "utf-8")
        status, out, err = cli(
            "forecast", path, *(["--target", target] if target else []), "--horizon", 3, "--json", *flags
        )
        return err if status else json.loads(out)

    return run


def times(start, step, count):
    return [datetime.fromisoformat(start) + n * step for n in range(count)]


def rising(cells):
    """Rows on a line, whose next three values are 5 apart from 100 + 5 * len(cells)."""
    return [(cell, 100 + 5 * n) for n, cell in enumerate(cells)]


def test_trend_season_and_driver_from_unsorted_rows_with_a_gap(run):
    rng = np.random.default_rng(1)
    offer = rng.integers(2, size=72)
    truth = 100 + np.arange(72) + 20 * np.sin(np.arange(72) * np.pi / 6) + 15 * offer
    sales = [*(truth[:69] + rng.normal(0, 0.5, 69)).round(2), "", "", ""]
    rows = list(zip(MONTHS, sales, offer, strict=True))
    result = run((rows[:30] + rows[31:])[::-1], "When,Sales,Offer")
    assert (result["dates"], result["seasons"], result["drivers"]) == (MONTHS[69:], [12], ["Offer"])
    assert result["forecast"] == pytest.approx(truth[69:], abs=2)


def test_a_random_walk_on_trading_days_claims_no_skill(run):
    prices = (100 + np.random.default_rng(2).normal(size=400).cumsum()).round(2)
    result = run(zip(np.busday_offset("2024-03-01", np.arange(-399, 1)), prices, strict=True))
    assert result["dates"] == ["2024-03-04", "2024-03-05", "2024-03-06"]
    assert result["forecast"] == pytest.approx([prices[-1]] * 3, abs=0.3)
    assert result["verdict"].startswith("No skill") and not result["skill"] and result["seasons"] == []


def test_the_shortest_constant_series(run):
    assert run((month, 7) for month in MONTHS[:7])["forecast"] == pytest.approx([7] * 3)


@pytest.mark.parametrize(
    ("dates", "target", "message"),
    [
        (MONTHS[:5], "Sales", "too few rows: 5"),
        (MONTHS, "Sails", 'Did you mean "Sales"'),
        ([*MONTHS, MONTHS[3]], "Sales", "duplicate dates"),
        ([f"Jan-{day}" for day in range(10, 30)], "Sales", "January 2010, or 10 January with no year"),
        ([f"{day}-Jan" for day in range(29, 9, -1)], "Sales", '"29-Jan", which is not a date'),
        ([f"3/{day}" for day in range(29, 9, -1)], "Sales", '"3/29", which is not a date'),
        ([f"{day}.13.2024" for day in range(29, 12, -1)], "Sales", "which is not a date"),
        ([f"01/{month:02}/2024" for month in range(1, 13)], "Sales", "could be 2024-02-01 or 2024-01-02"),
    ],
)
def test_messages(run, dates, target, message):
    assert message in run(((when, i) for i, when in enumerate(dates)), target=target)


@pytest.mark.parametrize(
    ("header", "spell", "following"),
    [
        ("Year,Month", lambda y, m: f"{y},{calendar.month_abbr[m]}", "2019-01"),
        ("Jahr,Monat", lambda y, m: f"{y},{GERMAN_MONTHS[m - 1]}", "2019-01"),
        ("年,月", lambda y, m: f"{y},{m}月", "2019-01"),
        ("When", lambda y, m: f"01/{m:02}/{y}", "2019-01"),
        ("When", lambda y, m: f"{m}/1/{y}", "2019-01"),
        ("Date", lambda y, m: (date(y, m, 1) - date(1899, 12, 30)).days, "2019-01"),
        ("When", lambda y, m: f"FY{3 * (y - 2012) + (m - 1) // 4:02} Q{(m - 1) % 4 + 1}", "2021-Q1"),
        ("When", lambda y, m: f"2020-W{12 * (y - 2015) + m:02}", "2020-11-30"),
        ("When", lambda y, m: f"{calendar.month_abbr[m]}-{y % 100}", "2019-01"),
        ("When", lambda y, m: f"{y - 1911}/{m:02}/01", "2019-01"),
        ("When", lambda y, m: f"民國{y - 1911}年{m}月", "2019-01"),
        ("When", lambda y, m: f"{y - 1917}/{m:02}/01", "2013-01"),
        ("日期", lambda y, m: f"{y - 1911}{m:02}01", "2019-01"),
        ("年,月", lambda y, m: f"{y - 1911},{m}", "2019-01"),
        ("When", lambda y, m: f"{(start := 1940 + 12 * (y - 2015) + m)}/{(start + 1) % 100:02}", "1989"),
        ("Period", lambda y, m: f"P{12 * (y - 2015) + m}", "49"),
    ],
)
def test_periods_in_any_spelling_are_put_in_order(run, header, spell, following):
    rows = [(spell(2015 + n // 12, n % 12 + 1), 100 + 5 * n) for n in range(48)]
    result = run(rows[::-1], f"{header},Sales")
    assert result["dates"][0] == following and result["forecast"] == pytest.approx([340, 345, 350], abs=1)


@pytest.mark.parametrize(
    ("header", "spell"),
    [
        ("Week", lambda n: (n + 26) % 52 + 1),
        ("Day", lambda n: n - 48),
        ("Fiscal year,Month", lambda n: f"{2020 + n // 12},{calendar.month_abbr[(n + 3) % 12 + 1]}"),
        ("Year,Month,Day,Hour", lambda n: f"2024,1,{n // 24 + 1},{n % 24}"),
        ("Quarter", lambda n: 20101 + n // 4 * 10 + n % 4),
        ("Week,Date", lambda n: f"2024-W{n // 7 + 1},{date.fromordinal(738886 + n)}"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_counts_that_wrap_round_keep_the_rows_in_order(run, header, spell, order):
    result = run([(spell(n), 100 + 5 * n) for n in range(48)][::order], f"{header},Sales")
    assert result["forecast"] == pytest.approx([340, 345, 350], abs=1)


def test_one_of_several_series_and_no_subtotal(run, cli, tmp_path):
    rows = [(month, store, k * (n + 10)) for n, month in enumerate(MONTHS[:20]) for store, k in (("A", 1), ("B", 3))]
    rows.insert(24, ("2015 total", "", sum(row[2] for row in rows[:24])))
    assert '--where "Store=A"' in run(rows, "When,Store,Sales")
    out = cli("forecast", tmp_path / "s.csv", "--target", "Sales", "--horizon", 1, "--where", "store=b", "--json")[1]
    assert json.loads(out)["forecast"] == pytest.approx([90], abs=1)


def test_a_dated_log_may_be_wider_than_its_header(tmp_path):
    (path := tmp_path / "log.csv").write_text("Date,Mean\n2024-01,1.5,0.25\n2024-02,2.5,-0.99\n")
    assert list(read_table(path).columns[1]) == ["1.5", "2.5"]


@pytest.mark.parametrize(
    ("header", "form"),
    [("Date,Time", "%Y-%m-%d,%H:%M"), ("Date,Hour", "%Y-%m-%d,%H"), ("year,month,day,hour", "%Y,%m,%d,%H")],
)
def test_a_date_beside_a_time(run, header, form):
    rows = rising([when.strftime(form) for when in times("2024-05-01", timedelta(hours=1), 48)])
    result = run(rows[::-1], f"{header},Sales")
    assert result["dates"][0] == "2024-05-03 00:00" and result["forecast"] == pytest.approx([340, 345, 350], abs=1)


def test_the_hour_that_the_clocks_repeat_but_no_other(run):
    rows = rising(times("2023-10-28", timedelta(hours=1), 48))
    result = run([*rows[:27], *rows[26:]])
    assert result["dates"][0] == "2023-10-30 00:00" and "clocks repeated" in result["notes"][0]
    assert "duplicate dates" in run([*rows[:15], *rows[14:]])


@pytest.mark.parametrize(("step", "following"), [(8, "00:00:00.384"), (1500, "00:01:12.000"), (10_000, "00:08:00")])
def test_steps_under_a_minute(run, step, following):
    stamps = [when.isoformat(" ", "milliseconds") for when in times("2024-01-01", timedelta(milliseconds=step), 48)]
    assert run(rising(stamps))["dates"][0] == f"2024-01-01 {following}"


def test_a_header_of_three_rows(run):
    rows = [(day, value, 2 * value) for day, value in rising(MONTHS[:48])]
    result = run(rows, "Price,Close,Close\nTicker,AB,CD\nDate,,", "Close CD")
    assert result["dates"][0] == "2019-01" and result["forecast"] == pytest.approx([680, 690, 700], abs=2)


def test_notes_under_a_table_of_taiwanese_dates(run):
    rows = rising([f"113/01/{day:02}" for day in range(1, 21)])
    assert run([*rows, ("說明:",), ("符號說明:X表示不比價",)], "日期,Sales")["dates"][0] == "2024-01-21"


def purchases():
    """Two a day, of 1 at North and of 2 at South, from Wednesday 11 January 2023 to Thursday 14 March 2024."""
    days = [when.date() for when in times("2023-01-11", timedelta(days=1), 429)]
    return [(day, store, amount) for day in days for store, amount in (("North", 1), ("North", 1), ("South", 2))]


@pytest.mark.parametrize(
    ("period", "following", "size"), [("day", "2024-03-15", 1), ("week", "2024-03-11", 7), ("month", "2024-03", 30.4)]
)
def test_transactions_are_totalled_without_their_unfinished_periods(run, period, following, size):
    assert "--total day, week or month" in run(purchases(), "When,Store,Sales")
    result = run(purchases(), "When,Store,Sales", "Sales", "--total", period)
    assert result["dates"][0] == following and result["forecast"] == pytest.approx([4 * size] * 3, rel=0.04)
    assert sum("only part" in note for note in result["notes"]) == 2 * (period != "day")
    stores = run(purchases(), "When,Store,Sales", "Sales", "--total", period, "--by", "Store")["series"]
    assert stores["South"]["forecast"] == pytest.approx([2 * size] * 3, rel=0.04)


@pytest.mark.parametrize("day", ["01", "28"])
def test_months_are_totalled_by_whole_quarters(run, day):
    result = run([(f"{month}-{day}", 5) for month in MONTHS[1:-2]], "When,Sales", "Sales", "--total", "quarter")
    assert result["dates"][0] == "2020-Q4" and result["forecast"] == pytest.approx([15] * 3)


def test_a_period_without_transactions_is_a_zero(run):
    days = [when.date() for when in times("2024-01-01", timedelta(days=1), 83) if when.weekday() < 6]
    result = run([(day, 9) for day in days], "When,Sales", "Sales", "--total", "day")
    assert result["dates"][0] == "2024-03-24" and result["forecast"] == pytest.approx([0, 9, 9], abs=0.3)


LINES = {"A": 100 + 5 * np.arange(20), "B": 900 - 7 * np.arange(20), "C": 50 + 0 * np.arange(20)}
NEXT = {"A": [200, 205, 210], "B": [760, 753, 746], "C": [50, 50, 50]}
YEARS = [str(year) for year in range(2000, 2020)]
LONG = [(year, name, line[n]) for n, year in enumerate(YEARS) for name, line in LINES.items()]


@pytest.mark.parametrize(
    ("rows", "header", "target", "flags"),
    [
        (LONG, "Year,Shop,Sales", "Sales", ["--by", "Shop"]),
        (sorted(LONG, key=lambda row: row[1]), "ds,Shop,Sales", "Sales", ["--by", "Shop"]),
        (list(zip(YEARS, *LINES.values(), strict=True)), "Year,A,B,C", None, []),
        (list(zip(YEARS, *LINES.values(), strict=True)), "Year,A,B,C", "A", ["--target", "B", "--target", "C"]),
        (list(zip(YEARS, *LINES.values(), sum(LINES.values()), strict=True)), "Year,A,B,C,All", None, []),
        ([(name, *line) for name, line in LINES.items()], ",".join(["Shop", *YEARS]), "2019", []),
        ([(name, *line[::-1]) for name, line in LINES.items()], ",".join(["Shop", *YEARS[::-1]]), None, []),
    ],
    ids=["long", "long by series", "wide", "named columns", "wide with a total", "across", "across, newest first"],
)
def test_many_series_in_any_layout(run, rows, header, target, flags):
    result = run(rows, header, target, *flags)
    assert list(result["series"]) == list(NEXT)
    for name, each in result["series"].items():
        assert each["dates"] == ["2020", "2021", "2022"] and each["forecast"] == pytest.approx(NEXT[name], abs=1)
    assert result["total"]["forecast"] == pytest.approx(
        np.sum([each["forecast"] for each in result["series"].values()], 0)
    )


def test_a_long_table_is_never_taken_for_one_series(run):
    assert '--by "Shop"' in run(LONG, "Year,Shop,Sales")


def test_series_that_end_early_or_are_too_short(run):
    late = [row for row in LONG if row[:2] != ("2019", "A")]
    others = [(year, "Closed", 1000) for year in YEARS[:10]] + [(year, "New", 1) for year in YEARS[-3:]]
    result = run(late + others, "Year,Shop,Sales", "Sales", "--by", "Shop")
    assert [result["series"][name]["dates"][0] for name in ("A", "B", "Closed")] == ["2019", "2020", "2010"]
    assert result["total"]["forecast"] == pytest.approx(np.sum(list(NEXT.values()), axis=0), abs=2)
    assert '"New"' in result["notes"][0] and 'ended earlier: "Closed"' in result["notes"][-1]


def test_an_unfinished_last_month_is_pointed_out_and_not_followed(run):
    truth = 1000 + 140 * np.sin(np.arange(63) * np.pi / 6)
    sales = (truth[:60] + np.random.default_rng(0).normal(0, 20, 60)).round()
    assert run(zip(MONTHS, sales, strict=False))["notes"] == []
    result = run(zip(MONTHS, [*sales[:-1], 190], strict=False))
    assert result["forecast"] == pytest.approx(truth[60:], rel=0.06) and "190 in 2019-12" in result["notes"][0]


def test_a_peak_on_the_same_days_of_every_year(run):
    days = [when.date() for when in times("2020-01-01", timedelta(days=1), 1451)]
    noise = np.random.default_rng(0).normal(0, 10, 1451)
    rows = [
        (day, 200 + 600 * (day.month == 12 and day.day in (23, 24)) + e) for day, e in zip(days, noise, strict=True)
    ]
    result = run(rows)
    assert result["dates"][0] == "2023-12-22" and result["forecast"] == pytest.approx([200, 800, 800], rel=0.05)


@pytest.mark.parametrize("size", [1e300, 1e-300])
def test_extreme_sizes(run, size):
    result = run((month, n * size) for n, month in enumerate(MONTHS[:30]))
    assert np.array(result["forecast"]) / size == pytest.approx([30, 31, 32], rel=0.01)


@pytest.mark.parametrize("spell", [str, lambda year: f"{year - 1911}年", lambda year: f"{year}{'*' * (year > 2017)}"])
def test_headings_of_years(run, spell):
    rows = [(name, *line) for name, line in LINES.items()]
    header = ",".join(["Shop", *map(spell, range(2000, 2020))])
    assert run(rows, header, None)["series"]["A"]["dates"][0] == "2020"
    assert "too few" in run([row[:7] for row in rows], header.rsplit(",", 14)[0], None)


def test_years_down_and_months_across_are_one_series(run):
    rows = [(2015 + year, *(100 + 5 * (12 * year + np.arange(12)))) for year in range(4)]
    result = run(rows, ",".join(["Year", *calendar.month_abbr[1:]]), None)
    assert result["dates"][0] == "2019-01" and result["forecast"] == pytest.approx([340, 345, 350], abs=1)


def test_rows_of_one_series_that_share_a_year_are_totalled_or_refused(run):
    rows, header = [("East", name, *line) for name, line in LINES.items()], ",".join(["Region", "Shop", *YEARS])
    assert "duplicate dates" in run(rows, header, None, "--by", "Region")
    result = run(rows, header, None, "--by", "Region", "--total", "year")
    assert result["series"]["East"]["forecast"] == pytest.approx([1010, 1008, 1006], abs=1)


def test_fiscal_years_keep_their_order_in_each_series(run):
    months = [f"{2020 + n // 12},{calendar.month_abbr[(n + 3) % 12 + 1]}" for n in range(48)]
    rows = [(shop, *row) for shop in "AB" for row in rising(months)]
    result = run(rows, "Shop,Year,Month,Sales", "Sales", "--by", "Shop")
    assert result["series"]["B"]["forecast"] == pytest.approx([340, 345, 350], abs=1)


def test_series_that_are_dated_on_different_days_or_named_only_once(run):
    rows = [
        (shop * (n == 0), f"{month}-{day}", 7)
        for shop, day in (("A", "01"), ("B", 15))
        for n, month in enumerate(MONTHS)
    ]
    result = run(rows, "Shop,When,Sales", "Sales", "--by", "Shop")
    assert result["series"]["B"]["dates"] == ["2021-01", "2021-02", "2021-03"]


def test_a_flag_that_is_otherwise_blank_and_a_plan_that_stops_past_the_horizon(run):
    offers = [1 if n % 5 == 0 else "" for n in range(64)]
    rows = [(month, (100 + 50 * bool(offers[n])) if n < 60 else "", offers[n]) for n, month in enumerate(MONTHS[:64])]
    assert run(rows, "When,Sales,Offer")["forecast"] == pytest.approx([150, 100, 100], abs=1)


def test_a_mistyped_year_among_transactions(run):
    rows = [*purchases(), ("2052-03-01", "North", 1)]
    assert "line 1289" in run(rows, "When,Store,Sales", "Sales", "--total", "month")


def test_weekends_that_are_always_blank_are_skipped_and_always_zero_stay_so(run):
    days, sales = times("2024-01-01", timedelta(days=1), 82), np.random.default_rng(0).normal(100, 20, 82)

    def rows(closed):
        return [(day.date(), value if day.weekday() < 5 else closed) for day, value in zip(days, sales, strict=True)]

    assert run(rows(""))["dates"][0] == "2024-03-25"
    assert run(rows(0))["forecast"][:2] == pytest.approx([0, 0], abs=1)


def test_a_discontinued_product_does_not_come_back(run):
    sales = [*np.random.default_rng(0).normal(100, 10, 40), *[0] * 8]
    assert max(run(zip(MONTHS, sales, strict=False))["forecast"]) < 2


def test_a_category_that_looks_like_dates_is_not_refused(run):
    result = run(rising(["1-2", "3-4"] * 24), "Rooms,Sales")
    assert result["forecast"] == pytest.approx([340, 345, 350], abs=1)
