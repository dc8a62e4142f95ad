from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.windows import Windows
from curvefit.forecasting.chain import load_chain
from curvefit.forecasting.chain.repairs.baseline import running_median


@pytest.mark.parametrize("factor", [0, 0.1, 2, 20])
def test_a_typo_is_hidden_and_named(through, weekly, factor):
    mean, noise = weekly(210)
    y = mean * noise
    y[200] *= factor
    run = through(y)
    assert np.flatnonzero(~run.seen.observed).tolist() == [200]
    assert_allclose(run.mean, mean[:14], rtol=0.06)
    assert "on 2021-07-23" in run.notes
    assert "--no-repair" in run.notes
    assert_array_equal(through(y, repair=False).seen.y, y)


@pytest.mark.parametrize(("factor", "rows"), [(0.3, 40), (1.3, 10), (4, 100)])
def test_earlier_rows_are_brought_to_a_new_level(through, weekly, factor, rows):
    mean, noise = weekly(280)
    run = through(mean * noise * np.where(np.arange(280) >= 280 - rows, factor, 1))
    assert_allclose(run.seen.y, factor * mean * noise, rtol=0.04)
    assert f"on {np.datetime64('2021-01-04') + np.timedelta64(280 - rows, 'D')}" in run.notes


def test_a_shift_is_added_where_the_series_crosses_zero(through):
    y = np.random.default_rng(0).normal(0, 1, 200)
    assert_allclose(through(y + 15 * (np.arange(200) >= 150), season=1).seen.y, y + 15, atol=1)


@pytest.mark.parametrize("closed", [slice(0, 200), slice(250, 271)])
def test_zeros_before_a_launch_or_in_a_closure_are_hidden(through, weekly, closed):
    mean, noise = weekly(280)
    y = mean * noise
    y[closed] = 0
    run = through(y)
    assert_array_equal(run.seen.observed, y > 0)
    assert_allclose(run.seen.y, mean, rtol=0.12)
    assert f"{closed.stop - closed.start} zeros from" in run.notes


def test_a_closure_among_strong_effects_is_no_shift(through, weekly):
    mean, noise = weekly(294, noise=0.02)
    snow = (np.arange(294) > 192) & (np.arange(294) < 198) | (np.arange(294) % 17 == 0)
    y = (mean * noise * 0.4**snow)[:280]
    y[200:230] = 0
    assert_allclose(through(y, drivers={"snow": snow * 1}).seen.y, mean[:280], rtol=0.1)


def test_closed_sundays_and_winters_are_no_closure(through, weekly):
    mean, noise = weekly(1100)
    days = np.arange(1100)
    for shut in (days % 7 == 6, days % 365 > 300):
        assert through(mean * noise * ~shut).seen.observed.all()


def test_a_series_that_has_stopped_stays_at_zero_and_may_come_back(through, weekly):
    mean, noise = weekly(280)
    run = through(mean * noise * (np.arange(280) < 250))
    forecast = run.forecast()
    assert_array_equal(forecast.mean, 0)
    assert_allclose(forecast.at([0.05, 0.95])[0].mean(axis=0), [0, 100], atol=8)
    assert "a pause or the end" in run.warnings


@pytest.mark.parametrize(
    "peaks",
    [[326, 690, 1054], [90, 447, 825], [100, 191, 282, 373]],
    ids=["52 weeks", "Easter", "even"],
)
def test_a_peak_that_recurs_is_no_outlier(through, weekly, peaks):
    mean, noise = weekly(1100)
    y = mean * noise
    y[peaks] *= 3
    assert through(y).seen.observed.all()


def test_a_yearly_peak_that_comes_a_week_late_is_no_outlier(through):
    y = np.random.default_rng(0).normal(100, 3, 223)
    y[[40, 92, 144, 197]] *= 4
    assert not through(y, season=52, step="W").chain.stages


@pytest.mark.parametrize(("closed", "share"), [(slice(-3, -1), 0), (slice(-8, -3), 0.05)])
def test_the_way_back_from_a_dip_leaves_the_past_at_its_level(through, closed, share):
    y = np.random.default_rng(0).normal(100, 3, 53)
    y[closed] *= share
    assert_allclose(through(y, season=1, step="MS").seen.y[:40], y[:40], rtol=0.1)


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
@pytest.mark.parametrize("factor", [0.5, 2])
def test_odd_last_rows_widen_the_interval_to_both_readings(through, weekly, rows, factor):
    mean, noise = weekly(210)
    y = mean * noise
    y[-rows:] *= factor
    run = through(y)
    lower, upper = run.forecast().at([0.05, 0.95])[0].T
    for reading in (mean[:14], factor * mean[:14]):
        assert lower.sum() < reading.sum() < upper.sum()
    assert "a spike or a shift" in run.warnings


def test_errors_across_a_shift_or_at_a_spike_are_irregular(through, weekly):
    mean, noise = weekly(280)
    y = mean * noise * np.where(np.arange(280) >= 200, 0.3, 1)
    y[102] *= 10
    run = through(y)
    windows = Windows(run.windows.panel, np.zeros(4, int), np.array([100, 198, 201, 230]))
    expected = [[0, 0, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 0, 0]]
    assert_array_equal(run.chain.irregular(run.ahead, windows, 4), expected)


def test_few_clean_series_get_any_repair(through, weekly):
    rng, repaired = np.random.default_rng(0), 0
    for index in range(60):
        mean, noise = weekly(rows := int(rng.integers(30, 400)), noise=0.1, seed=index)
        kinds = (mean * noise, rng.normal(size=rows).cumsum(), rng.poisson(mean / 20))
        repaired += bool(through(kinds[index % 3]).chain.stages)
    assert repaired < 3


def test_a_saved_chain_forecasts_the_same(through, weekly, tmp_path):
    mean, noise = weekly(294)
    promo = np.arange(294) % 11 == 0
    y = (mean * noise * (1 + promo) * (np.arange(294) > 50))[:280]
    y[-1] *= 3
    run = through(y, drivers={"promo": promo * 1}, holidays="US", limits="0:400")
    run.chain.save(tmp_path)
    assert_array_equal(run.forecast(load_chain(tmp_path)).quantiles, run.forecast().quantiles)


@pytest.mark.parametrize("rows", [3, 6, 10, 13, 30])
@pytest.mark.parametrize("size", [0, 1e-300, 1, 1e300])
@pytest.mark.filterwarnings("error")
def test_short_constant_and_extreme_series_pass_through(through, rows, size):
    rng = np.random.default_rng(rows)
    for y in (np.full(rows, size), size * (5 + rng.normal(size=rows))):
        run = through(y, horizon=1, season=1, drivers={"a": rng.normal(size=rows + 1)})
        assert np.isfinite(run.seen.y).all()


def test_the_running_median_is_that_of_the_nearest_whole_window():
    values = np.random.default_rng(0).normal(size=(3, 20))
    starts = np.clip(np.arange(20) - 2, 0, 15)
    expected = [[np.median(row[start : start + 5]) for start in starts] for row in values]
    assert_array_equal(running_median(values, 5), expected)


@pytest.mark.parametrize("drivers", [None, {"promo": np.arange(200) % 5 == 0}])
@pytest.mark.parametrize("selling", [3, 5, 30])
def test_no_row_before_an_origin_is_filled_from_one_after_it(through, weekly, selling, drivers):
    y = np.prod(weekly(150), axis=0)
    y[:-selling] = 0
    run = through(y, drivers=drivers)
    assert "launch" in run.notes
    [ahead] = run.ahead.series
    seen = []
    for later in (1e3, 1e6):
        went_on = replace(ahead, y=np.append(y, [later] * 14), observed=np.ones(164, dtype=bool))
        seen.append(run.chain.forward(replace(run.ahead, series=(went_on,))).series[0].y[:150])
    assert_allclose(*seen)
    assert seen[0].min() > 50


def test_a_long_stop_does_not_make_shifts_of_the_noise_before_it(through):
    mean = 40 * (1 + 0.3 * np.sin(2 * np.pi * np.arange(90) / 52))
    for seed in range(20):
        y = np.random.default_rng(seed).poisson(mean)
        assert "shift" not in through(np.append(y, np.zeros(80)), season=1, step="W").notes


@pytest.mark.parametrize(("rows", "factor"), [(21, 5), (60, 3)])
def test_a_typo_is_found_in_a_short_series_whatever_its_tail(through, weekly, rows, factor):
    for seed in range(12):
        mean, noise = weekly(rows, noise=0.06, seed=seed)
        y = mean * noise
        y[-4] *= factor
        assert np.flatnonzero(~through(y).seen.observed).tolist() == [rows - 4]


@pytest.mark.parametrize("adds", [False, True])
def test_a_shift_scales_the_season_or_not_whatever_the_noise_does(through, weekly, adds):
    (mean, noise), after = weekly(420, level=1000, noise=0.01), np.arange(420) >= 380
    later = mean - 600 if adds else 0.4 * mean
    y = np.where(after, later, mean)
    y = y * noise if adds else y + 1000 * np.log(noise)
    assert_allclose(through(y).seen.y[:378].reshape(-1, 7).mean(axis=0), later[:7], rtol=0.03)


@pytest.mark.parametrize(
    ("step", "season", "rows", "length"), [("MS", 12, 90, 14), ("D", 7, 400, 45)]
)
def test_a_collapse_with_a_slow_recovery_is_bridged(through, step, season, rows, length):
    times, during = np.arange(rows), slice(30, 30 + length)
    mean = 200 + 90 * times / rows + 30 * np.sin(2 * np.pi * times / season)
    y = mean + np.random.default_rng(0).normal(0, 4, rows)
    y[during] *= np.linspace(0.1, 0.9, length)
    run = through(y, season=season, step=step, start="2019-01-01")
    assert_allclose(run.seen.y, mean, rtol=0.2)
    assert not run.seen.observed[during][: length * 3 // 4].any()
    assert "Left out a disruption" in run.notes and "shift" not in run.notes


def test_an_old_disruption_hides_no_shift_and_is_bridged_alike_in_later_rows(through, weekly):
    mean, noise = weekly(504, noise=0.015)
    y = mean * noise * np.where(np.arange(504) < 490, 1, 0.75)
    y[100:160] *= np.linspace(0.1, 0.9, 60)
    run = through(y)
    assert "Left out a disruption" in run.notes
    assert_allclose(run.mean, 0.75 * mean[:14], rtol=0.03)
    [whole] = run.history.series
    later = replace(whole, x=whole.x[131:], y=whole.y[131:], observed=whole.observed[131:])
    [seen] = run.chain.forward(replace(run.history, series=(later,))).series
    assert_allclose(seen.y, run.seen.y[131:])
