import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.ingest.datasets import dataset_from
from curvefit.data.steps import Step
from curvefit.data.tables import table_from
from curvefit.settings.schema import DataConfig


def found_in(x):
    dataset = dataset_from(table_from({"x": x, "y": np.ones(len(x))}), DataConfig())
    return dataset.step, dataset.series[0]


def continued(x, count):
    step, series = found_in(x)
    return step.shown(step.after(series.x, count))


FREQUENCIES = {
    "250ms": "0.25 seconds", "15min": "15 minutes", "h": "1 hour", "D": "1 day",
    "B": "1 working day", "W-WED": "1 week", "28D": "4 weeks", "30D": "30 days", "MS": "1 month",
    "ME": "1 month", "BME": "1 month", "BMS": "1 month", "QE": "1 quarter",
    "QS-FEB": "1 quarter", "6MS": "6 months", "YE": "1 year", "YS-JUL": "1 year",
    "SMS": "1 half-month", "SMS-16": "1 half-month", "SME": "1 half-month", "14D": "2 weeks",
}  # fmt: skip


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("frequency", FREQUENCIES)
def test_dates_are_filled_and_continued_as_pandas_counts_them(frequency, zone):
    x = pd.date_range("1990-03-24", periods=45, freq=frequency, tz=zone)
    step, series = found_in(x[:30].delete([7, 8, 20]))
    assert str(step) == FREQUENCIES[frequency]
    assert list(step.shown(series.x)) == list(x[:30])
    assert list(step.shown(step.after(series.x, 15))) == list(x[30:])


@pytest.mark.parametrize(
    ("x", "following"),
    [
        (["2021-01-15", "2021-02-15", "2021-03-15"], ["2021-04-15", "2021-05-15"]),
        (["2021-01-16", "2021-02-14", "2021-03-16"], ["2021-04-16", "2021-05-16"]),
        (["2020-11-30", "2020-12-30", "2021-01-30", "2021-02-28"], ["2021-03-30", "2021-04-30"]),
        (["2021-01-31", "2021-02-28"], ["2021-03-31", "2021-04-30"]),
        (["1599-11", "1599-12"], ["1600-01-01", "1600-02-01"]),
        (["2021-01-04", "2021-01-05", "2021-01-08"], ["2021-01-09", "2021-01-10"]),
    ],
)
def test_written_dates_go_on_as_a_person_would_continue_them(x, following):
    assert [str(one.date()) for one in continued(x, 2)] == following


def test_paydays_that_weekends_move_go_on_at_their_usual_days():
    due = pd.date_range("2021-01-01", periods=43, freq="SME")
    paid = np.busday_offset(due[:40].to_numpy("M8[D]"), 0, roll="backward")
    assert list(continued(paid, 3)) == list(due[40:])


def test_days_keep_their_hour_through_a_clock_change_that_lies_ahead():
    x = pd.date_range("2021-03-01", "2021-11-06", tz="America/New_York")
    last = continued([one.isoformat() for one in x], 2)[-1]
    assert last.isoformat() == "2021-11-08T00:00:00-05:00"


def test_a_logger_s_jitter_is_an_even_step():
    seconds = 60 * np.arange(500) + np.random.default_rng(0).uniform(-2, 2, 500)
    assert found_in(pd.Timestamp("2021") + pd.to_timedelta(seconds, "s"))[0] == Step(None, "min")


@pytest.mark.parametrize(
    ("size", "decimals"), [(1 / 12, 2), (1 / 12, 4), (1 / 3, 1), (0.25, 1), (1 / 365, 4), (0.1, 9)]
)
def test_rounded_steps_are_even(size, decimals):
    x = np.round(1990 + size * np.arange(1500), decimals)
    step, series = found_in(np.delete(x, range(100, 140)))
    assert step.size == pytest.approx(size, rel=1e-4)
    assert_allclose(series.x, x, rtol=0, atol=size / 2)


def test_numbers_are_shown_without_the_noise_of_floats():
    assert continued([-0.3, -0.2, -0.1], 4).tolist() == [0, 0.1, 0.2, 0.3]
    assert_array_equal(continued([1e-9, 2e-9], 1), [3e-9])
    assert [str(one) for one in continued([2019, 2020], 1)] == ["2021"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (Step(1 / 12), Step(0.0833), True),
        (Step(1.0), Step(1.1), False),
        (Step(None, "MS"), Step(None, "ME"), True),
        (Step(None, "QS"), Step(None, "3MS"), True),
        (Step(None, "D"), Step(None, "24h", "UTC"), True),
        (Step(None, "D"), Step(None, "B"), False),
        (Step(None, "s"), Step(1.0), False),
    ],
)
def test_steps_match_apart_from_rounding_and_anchors(one, other, same):
    assert one.matches(other) == other.matches(one) == same


@pytest.mark.parametrize(
    ("frequency", "seasons"),
    [("h", (24, 168, 8766)), ("D", (7, 365.25)), ("B", (5, 260.9)), ("3MS", (4,)), ("12MS", ())],
)
def test_calendar_seasons(frequency, seasons):
    assert Step(None, frequency).calendar_seasons() == pytest.approx(seasons, abs=0.01)
