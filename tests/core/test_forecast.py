from dataclasses import replace

import numpy as np
import pytest

from amoeba_xl.core import quietly
from amoeba_xl.core.forecasting.backtest import LAST, OURS, backtests, rolling_origins
from amoeba_xl.core.forecasting.forecast import forecast
from amoeba_xl.core.forecasting.history import History
from amoeba_xl.core.forecasting.network import loss
from amoeba_xl.core.forecasting.totals import forecast_total
from amoeba_xl.core.forecasting.tuning import tuned
from amoeba_xl.data.series.forecaster import bundled_forecaster

NETWORK = bundled_forecaster()


def history(y, calendar=(12,), per_year=12):
    return History(np.asarray(y, float), per_year, calendar, np.empty((len(y) + 1000, 0)))


def ahead(rows, horizon, *calendar, network=NETWORK):
    """Return the (series, horizon) forecasts, lower bounds and upper bounds."""
    made = forecast(network, [history(y, *calendar) for y in rows], horizon)
    return np.array([each.path for each in made]).swapaxes(0, 1)


def test_later_rows_cannot_change_an_earlier_forecast():
    rng = np.random.default_rng(0)
    y, drivers = 50 + 9 * np.sin(np.arange(150) * np.pi / 6) + rng.normal(size=150), rng.normal(size=(150, 1))
    past = replace(history(y), drivers=drivers)
    (before,) = backtests(NETWORK, [past], [np.array([120])], 6)
    y[120:], drivers[126:] = -1e6, 1e6
    (after,) = backtests(NETWORK, [past], [np.array([120])], 6)
    assert (after.actual == -1e6).all()
    np.testing.assert_array_equal(*([t.paths[OURS], t.lower, t.upper] for t in (before, after)))


def seasonal_sales(rng, steps):
    return 100 + 0.3 * steps + 10 * np.sin(steps * np.pi / 6) + rng.normal(0, 3, len(steps))


def random_walk(rng, steps):
    return rng.normal(size=len(steps)).cumsum()


def proportional_growth(rng, steps):
    return 50 * np.exp(0.02 * steps + 0.2 * np.sin(steps * np.pi / 6) + rng.normal(0, 0.05, len(steps)))


def made_up(make, count, steps):
    rng = np.random.default_rng(0)
    return np.array([make(rng, np.arange(steps)) for _ in range(count)])


@pytest.mark.parametrize("make", [seasonal_sales, random_walk, proportional_growth])
def test_90_percent_intervals_hold_about_90_percent_of_what_follows(make):
    y = made_up(make, 200, 78)
    _, lower, upper = ahead(y[:, :72], 6)
    assert 0.83 <= np.mean((lower <= y[:, 72:]) & (y[:, 72:] <= upper)) <= 0.97


@pytest.mark.parametrize(("steps", "calendar"), [(30, ((), 1)), (72, ((12,), 12)), (300, ((5,), 260))])
def test_on_random_walks_we_are_as_good_as_the_last_value_and_claim_no_more(steps, calendar):
    y = 100 + made_up(random_walk, 1000, steps + 6)
    point, _, _ = ahead(y[:, :steps], 6, *calendar)
    assert np.abs(point - y[:, steps:]).mean() < 1.03 * np.abs(y[:, [steps - 1]] - y[:, steps:]).mean()
    tests = backtests(NETWORK, [history(row, *calendar) for row in y[:100]], [rolling_origins(y[0], 6, 8)] * 100, 6)
    assert sum(test.beats(LAST) for test in tests) <= 10


def test_noise_is_forecast_by_its_mean():
    y = np.random.default_rng(0).normal(50, 5, (100, 60))
    assert np.abs(ahead(y, 3)[0] - 50).mean() < 1.5  # the last value is 4 away


@pytest.mark.parametrize("last", [0, 12])
def test_intermittent_demand_is_forecast_by_its_mean_whatever_came_last(last):
    rng = np.random.default_rng(0)
    y = (rng.random((50, 120)) < 0.25) * rng.integers(4, 13, (50, 120))
    y[:, -1] = last
    point, lower, upper = ahead(y, 4, (52,), 52)
    assert point.mean() == pytest.approx(2, abs=0.4) and (lower == 0).all() and upper.mean() > 8


def test_only_a_straight_fall_goes_through_zero():
    steps, noise = np.arange(24), np.random.default_rng(0).normal(size=24)
    (profit, sales), (_, lowest), _ = ahead([240 - 10 * steps + 2 * noise, 240 * 0.85**steps * (1 + noise / 50)], 6)
    assert profit[-1] == pytest.approx(-50, abs=8) and min(sales.min(), lowest.min()) >= 0


def test_hours_have_a_week_and_quiet_nights():
    hours = np.arange(1800 + 48)
    day = 10 + 400 * np.exp(-((hours % 24 - 8) ** 2) / 4)
    truth = np.where(hours // 24 % 7 < 5, day, 10 + 300 * np.exp(-((hours % 24 - 13) ** 2) / 12))
    y = truth * np.exp(np.random.default_rng(0).normal(0, 0.15, len(hours)))
    assert ahead([y[:1800]], 48, (24, 168), 8766)[0, 0] == pytest.approx(truth[1800:], rel=0.3)


def test_a_season_is_found_without_dates():
    y = np.tile([5.0, 9, 2, 7, 1, 1, 8, 3, 12], 12) + np.random.default_rng(3).normal(0, 0.2, 108)
    assert ahead([y], 3, ())[0, 0] == pytest.approx([5, 9, 2], abs=0.5)


def test_any_series_gives_ordered_bounds_in_its_own_units_and_the_same_in_a_batch():
    rng = np.random.default_rng(0)
    for _ in range(60):
        y = rng.standard_t(2, rng.integers(6, 400)).cumsum() * (rng.random() < 0.9) + rng.choice([0, 100])
        y[1:-1][rng.random(len(y) - 2) < rng.choice([0, 0.5])] = np.nan
        calendar, horizon = (tuple(rng.choice([2, 4, 7, 12, 52], rng.integers(3))), 12), rng.integers(1, 40)
        point, lower, upper = alone = ahead([y], horizon, *calendar)[:, 0]
        assert ((lower <= point) & (point <= upper)).all()
        assert ahead([y[::-1], 1024 * y], horizon, *calendar)[:, 1] / 1024 == pytest.approx(alone, rel=1e-7, abs=1e-7)


def test_the_gradient_of_the_loss():
    rng = np.random.default_rng(0)
    outputs, goals = rng.normal(size=(7, 5)), np.abs(rng.normal(size=(7, 7)))
    without_bounds = np.column_stack([goals[:, 0], np.full(7, -9), np.full(7, 9), np.zeros(7), goals[:, 4:]])
    for row, column in np.ndindex(outputs.shape):
        nudge = np.zeros_like(outputs)
        nudge[row, column] = 1e-6
        # With a lower bound that is too high and an upper one that is too low, their pulls on the forecast cancel.
        aims = goals if column < 2 else without_bounds
        slope = (loss(outputs + nudge, aims)[0] - loss(outputs - nudge, aims)[0]) / 2e-6
        assert loss(outputs, aims)[1][row, column] == pytest.approx(slope, abs=1e-6)


def test_the_interval_of_a_total_allows_for_errors_that_cancel():
    y = np.random.default_rng(0).normal(100, 10, (25, 100))
    paths = ahead(y, 4).swapaxes(0, 1)
    past, (point, lower, upper) = forecast_total(NETWORK, list(map(history, y)), list(paths), [0] * 25)
    assert past == pytest.approx(y.sum(axis=0)) and point == pytest.approx(paths[:, 0].sum(axis=0))
    assert upper - lower == pytest.approx(2 * 1.645 * 10 * 25**0.5, rel=0.3)


def zigzag(rng, steps):
    y = np.zeros(len(steps))
    for step in steps[1:]:
        y[step] = -0.9 * y[step - 1] + rng.normal()
    return 50 + y


def test_tuning_learns_what_the_made_up_series_lack():
    y = made_up(zigzag, 260, 29)
    network = tuned(NETWORK, [history(row, (), 1) for row in y[:60]], 1, quietly)
    before, after = (
        np.abs(ahead(y[60:, :-1], 1, (), 1, network=n)[0] - y[60:, -1:]).mean() for n in (NETWORK, network)
    )
    assert after < 0.8 * before
