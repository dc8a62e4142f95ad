import numpy as np
import pandas as pd
import pytest

from curvefit.data.features.schedules import is_open
from curvefit.data.features.seasons import find_seasons
from curvefit.data.storage import as_arrays, from_arrays

OPENINGS = {
    "no Sundays": ("D", lambda t: t.day_of_week < 6),
    "Sunday to Thursday": ("D", lambda t: ~t.day_of_week.isin([4, 5])),
    "Monday to Thursday": ("D", lambda t: t.day_of_week < 4),
    "three days": ("D", lambda t: t.day_of_week.isin([0, 2, 4])),
    "weekends": ("D", lambda t: t.day_of_week > 4),
    "shop": ("h", lambda t: (t.hour >= 9) & (t.hour <= 17) & (t.day_of_week < 6)),
    "daylight": ("30min", lambda t: (t.hour >= 6) & (t.hour < 20)),
    "short Saturday": (
        "h",
        lambda t: (t.hour >= 8) & (t.hour < np.where(t.day_of_week == 5, 13, 18)),
    ),
    "lunch break": ("15min", lambda t: t.hour.isin([9, 10, 11, 14, 15]) & (t.day_of_week < 5)),
    "bar": ("h", lambda t: (t.hour >= 18) | (t.hour < 2)),
    "round the clock on weekdays": ("h", lambda t: t.day_of_week < 5),
    "twice a day": ("h", lambda t: t.hour.isin([8, 18])),
}


def times(opening, days, zone=None, start="2024-02-07"):
    frequency, is_due = OPENINGS[opening]
    every = pd.date_range(
        start, pd.Timestamp(start) + pd.Timedelta(days=days), freq=frequency, tz=zone
    )
    return every[is_due(every)]


def ahead(found, count):
    return list(found.step.shown(found.step.after(found.series[0].x, count)))


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("days", [30, 75])
@pytest.mark.parametrize("opening", OPENINGS)
def test_x_goes_on_in_the_opening_hours(dataset, opening, days, zone):
    x, rows = times(opening, 110, zone), len(times(opening, days, zone))
    found = from_arrays(as_arrays(dataset({"x": x[:rows], "y": np.ones(rows)})))
    assert len(found.series[0]) == rows
    assert ahead(found, len(x) - rows) == list(x[rows:])


@pytest.mark.parametrize("opening", ["no Sundays", "shop", "short Saturday"])
def test_holidays_and_lost_rows_are_gaps_in_the_schedule(dataset, opening):
    x = times(opening, 140)
    kept = (np.random.default_rng(0).random(len(x)) > 0.05) & (x.day_of_year != 100)
    kept[[0, -1]] = True
    (series,) = dataset({"x": x[kept], "y": np.ones(kept.sum())}).series
    assert (list(series.x), list(series.observed)) == (list(x), list(kept))


def test_one_week_of_opening_hours_is_enough(dataset):
    x = times("daylight", 6)
    assert ahead(dataset({"x": x[:-28], "y": 1.0}), 28) == list(x[-28:])


@pytest.mark.parametrize("frequency", ["D", "h"])
def test_rows_lost_at_random_make_no_schedule(dataset, frequency):
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = pd.date_range("2024", periods=rng.integers(20, 600), freq=frequency)
        found += bool(dataset({"x": x[rng.random(len(x)) > 0.15], "y": 1.0}).step.schedule)
    assert found <= 1


def test_a_rare_open_sunday_is_left_out_but_a_new_one_is_kept(dataset):
    x = times("no Sundays", 300)
    rare = dataset({"x": x.union(pd.to_datetime(["2024-03-03"])), "y": 1.0})
    assert len(rare.series[0]) == len(x)
    assert "Left out 1 row outside" in rare.notes[0]
    new = dataset({"x": x.union(pd.to_datetime(["2024-11-24", "2024-12-01"])), "y": 1.0})
    assert not new.step.schedule


def test_closed_days_may_be_rows_with_no_value(dataset):
    x = pd.date_range("2024-01-01", periods=55)
    found = dataset({"x": x, "y": np.where(x.day_of_week == 6, np.nan, 1)})
    assert str(found.step) == "1 day, Mon Tue Wed Thu Fri Sat"
    assert found.series[0].observed.all()


def test_seasons_count_open_steps(dataset):
    x = times("shop", 120)
    y = np.sin(x.hour / 2) + (x.day_of_week == 5) + np.random.default_rng(0).normal(0, 0.1, len(x))
    found = dataset({"x": x, "y": y})
    assert find_seasons(found.series, found.step) == (9, 54)


def test_readings_every_six_hours_keep_their_time_when_clocks_change(dataset):
    x = pd.date_range("2024-03-01", "2024-11-10", freq="6h").tz_localize("America/New_York")
    assert ahead(dataset({"x": x[:200], "y": 1.0}), len(x) - 200) == list(x[200:])


def test_new_data_keeps_the_schedule_of_the_run_or_its_lack_of_one(dataset):
    x = times("no Sundays", 60)
    run = dataset({"x": x, "y": 1.0})
    assert dataset({"x": x[-3:], "y": 1.0}, like=run).step == run.step
    daily = dataset({"x": pd.date_range("2024", periods=30), "y": 1.0})
    assert dataset({"x": x, "y": 1.0}, like=daily).step == daily.step
    assert not dataset({"x": daily.series[0].x, "y": 1.0}, like=run).step.matches(run.step)


def test_one_shop_of_a_panel_keeps_its_own_closing_day(dataset):
    x = pd.date_range("2024-01-01", periods=69)
    rows = pd.DataFrame({"id": np.repeat(["a", "b"], 69), "x": [*x, *x], "y": 1.0})
    found = dataset(rows[(rows.id == "a") | (rows.x.dt.day_of_week != 2)])
    week = found.step.after(found.series[0].x, 7)
    assert is_open(found.series[0], found.step, week).all()
    assert list(
        pd.DatetimeIndex(week[~is_open(found.series[1], found.step, week)]).day_of_week
    ) == [2]
