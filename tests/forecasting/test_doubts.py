from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.forecasting import doubts
from curvefit.forecasting.chain.stage import hide
from curvefit.scoring.metrics import Errors
from curvefit.settings.schema import DataConfig


def dataset(y):
    return open_data(np.asarray(y, dtype=float), DataConfig())


def unlike(data, season, horizon):
    return doubts.recent_past_differs(data, doubts.unlike_rows(data.series, season, horizon))


def errors(mae=1.0, coverage=None):
    return Errors(None, None, mae, None, None, None, coverage, wape=mae / 100)


@pytest.mark.parametrize(
    ("coverage", "evidence", "said"),
    [(0.59, 5, "more of the future outside"), (0.82, 500, "outside"), (0.99, 500, "wider")],
)
def test_coverage_far_from_its_level_is_named(coverage, evidence, said):
    assert said in doubts.coverage_is_off(errors(coverage=coverage), 90, evidence)


@pytest.mark.parametrize(("coverage", "evidence"), [(0.82, 10), (1.0, 10), (0.87, 1e6)])
def test_coverage_within_chance_or_near_its_level_is_not(coverage, evidence):
    assert doubts.coverage_is_off(errors(coverage=coverage), 90, evidence) is None


def test_only_a_baseline_that_really_did_better_is_named():
    assert "2.000 against 3.000" in doubts.baseline_did_better(errors(3), errors(2), 12)
    assert doubts.baseline_did_better(errors(2), errors(3), 12) is None
    assert doubts.baseline_did_better(errors(2e-9), errors(1e-9), 12) is None


def test_a_guess_of_zero_does_not_beat_the_expected_value_of_rare_sales():
    expected = replace(errors(1.3), rmse=2.1, bias=0.01)
    assert doubts.baseline_did_better(expected, replace(errors(0.7), rmse=2.2, bias=-1), 1) is None


@pytest.mark.parametrize("ending", ["noisy", "shifted", "stuck"])
def test_a_recent_past_unlike_the_rest_is_named(ending):
    rng = np.random.default_rng(0)
    y = 100 + 10 * np.sin(np.arange(300) * 2 * np.pi / 12) + rng.normal(size=300)
    y[-30:] = {"noisy": y[-30:] + rng.normal(0, 8, 30), "shifted": y[-30:], "stuck": 90}[ending]
    y[-10:] += 30 * (ending == "shifted")
    assert "unlike the rest" in unlike(dataset(y), 12, 12).warning


def test_steady_noise_walks_and_growth_are_seldom_called_unlike():
    rng = np.random.default_rng(1)
    noise = rng.normal(size=(60, 120))
    curves = [*noise[:20], *noise[20:40].cumsum(1), *np.exp((0.05 + 0.02 * noise[40:]).cumsum(1))]
    assert sum(bool(unlike(dataset(y), 1, 6)) for y in curves) <= 2


def test_rows_that_were_filled_in_have_not_stopped_moving():
    y = (
        100
        + 10 * np.sin(np.arange(300) * 2 * np.pi / 12)
        + np.random.default_rng(0).normal(size=300)
    )
    data = dataset(y)
    closed = hide(data.series[0], np.arange(300) >= 280, 12, end=np.inf)
    assert unlike(replace(data, series=(closed,)), 12, 12) is None


def test_a_runaway_forecast_is_implausible_and_a_continued_trend_is_not():
    line = dataset(np.arange(50))
    assert doubts.implausible(line, np.arange(50.0, 150)[None]) is None
    assert "1.000e27" in doubts.implausible(line, np.array([[50, 1e27]])).warning
    assert doubts.implausible(line, np.full((1, 2), np.nan)) is None


@pytest.mark.parametrize(("step", "price"), [("D", 1), ("D", 4.99), ("W", 1), ("MS", 1)])
def test_an_export_without_its_zeros_is_named_with_flags_that_restore_them(step, price):
    sold = np.r_[1, 1, np.random.default_rng(0).poisson(1.2, 96), 1, 1] * price
    rows = pd.DataFrame({"x": pd.date_range("2015-01-05", periods=100, freq=step), "y": sold})
    doubt = doubts.zeros_left_out(open_data(rows[sold > 0], DataConfig()))
    assert f"{np.mean(sold == 0):.0%} of the steps" in doubt.warning
    flag = doubt.warning.split("--resample ")[1].split()[0]
    mended = open_data(rows[sold > 0], DataConfig(resample=flag, aggregate="sum"))
    np.testing.assert_allclose(mended.series[0].y, sold)
    assert doubts.zeros_left_out(mended) is None


def test_gaps_in_a_steady_measurement_are_not_taken_for_zeros():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": pd.date_range("2015", periods=200), "y": rng.poisson(80, 200)})
    assert doubts.zeros_left_out(open_data(rows[rng.random(200) < 0.7], DataConfig())) is None
