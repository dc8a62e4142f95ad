import numpy as np
import pandas as pd
import pytest
from scipy import stats

from curvefit.data.ingest.opening import open_data
from curvefit.errors import ConfigError
from curvefit.forecasting.totals.dependence import ErrorPaths, Patterns
from curvefit.forecasting.totals.periods import sum_by
from curvefit.models.distribution import LEVELS, SCORES, Distribution
from curvefit.progress import Monitor
from curvefit.settings.schema import DataConfig


class Notes(Monitor):
    def __init__(self):
        self.said = ""

    def note(self, text):
        self.said += text


def history(start="2024-01-01", rows=50, freq="D", tz=None):
    days = pd.date_range(start, periods=rows, freq=freq, tz=tz)
    return open_data(pd.DataFrame({"day": days, "y": np.arange(rows) + 1.0}), DataConfig())


def paths(errors):
    count, steps = errors.shape
    return ErrorPaths(np.zeros(count, dtype=int), steps * np.arange(count), errors)


def normal(deviations, mean=10.0):
    quantiles = mean + np.multiply.outer(deviations, SCORES)
    return Distribution(np.full((1, len(deviations)), mean), quantiles[None])


def noise(count, steps):
    return np.random.default_rng(0).normal(size=(count, steps))


def width(totals):
    return np.diff(totals.forecast.at([0.05, 0.95])).item()


def test_fourteen_poisson_counts_sum_to_an_interval_of_67_and_not_of_252():
    quantiles = np.tile(stats.poisson(30).ppf(LEVELS), (1, 14, 1))
    forecast = Distribution(np.full((1, 14), 30.0), quantiles)
    totals = sum_by("all", history(), forecast, paths(noise(40, 14)), Monitor())
    assert totals.forecast.mean.item() == 420
    assert width(totals) == pytest.approx(67, rel=0.08)


@pytest.mark.parametrize("steps", [12, 24])
def test_the_sum_of_a_random_walk_has_its_known_variance_past_the_backtest_too(steps):
    errors = noise(60, 12).cumsum(axis=1) / np.sqrt(np.arange(1, 13))
    forecast = normal(np.sqrt(np.arange(1, steps + 1)))
    deviation = np.sqrt(steps * (steps + 1) * (2 * steps + 1) / 6)
    totals = sum_by("all", history(), forecast, paths(errors), Monitor())
    assert width(totals) == pytest.approx(2 * 1.645 * deviation, rel=0.05)


def test_every_pattern_gives_the_variance_of_its_own_matrix():
    patterns, deviations = Patterns.listed(5, 3), np.arange(1.0, 6)
    found = patterns.variances(deviations[None])[0]
    for share, link, variance in zip(patterns.share, patterns.link, found, strict=True):
        rows = range(5)
        links = np.array([[link[min(i, j) + 1 : max(i, j) + 1].prod() for j in rows] for i in rows])
        matrix = np.sqrt(np.outer(share, share)) * links + np.diag(1 - share)
        assert variance == pytest.approx(deviations @ matrix @ deviations)


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
def test_a_month_that_is_partly_past_includes_its_actual_values_and_says_so(zone):
    notes = Notes()
    totals = sum_by("month", history(tz=zone), normal(np.ones(45)), paths(noise(9, 45)), notes)
    rows = totals.rows
    assert list(rows.x) == list(pd.date_range("2024-02", periods=3, freq="MS", tz=zone))
    assert totals.forecast.mean[:, 0].tolist() == [sum(range(32, 51)) + 100, 310, 40]
    assert rows.steps_past.tolist() == [19, 0, 0]
    assert rows.complete.tolist() == [True, True, False]
    assert "actual values of 19 rows" in notes.said
    assert "from 2024-04-01 is of only 4 rows" in notes.said


def test_a_period_of_one_step_keeps_that_steps_interval():
    quantiles = np.tile(stats.lognorm(1).ppf(LEVELS), (1, 3, 1))
    forecast = Distribution(np.full((1, 3), np.exp(0.5)), quantiles)
    totals = sum_by("month", history(freq="MS"), forecast, paths(noise(9, 3)), Monitor())
    np.testing.assert_allclose(totals.forecast.quantiles[:, 0], quantiles[0])


def test_with_no_backtest_the_interval_lies_between_independence_and_lockstep():
    totals = sum_by("all", history(), normal(np.ones(16)), paths(noise(0, 16)), Monitor())
    assert 1.5 * 4 < width(totals) / (2 * 1.645) < 16


def test_a_period_that_the_steps_cannot_fill_is_refused():
    arguments = normal(np.ones(4)), paths(noise(9, 4)), Monitor()
    with pytest.raises(ConfigError, match="longer than a month"):
        sum_by("month", history(freq="QS"), *arguments)
    with pytest.raises(ConfigError, match="needs dates"):
        sum_by("year", open_data(np.arange(30.0), DataConfig()), *arguments)
