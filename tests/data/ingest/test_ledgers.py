import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from curvefit.errors import DataError


def orders(first, last, per_day=12, seed=0):
    """Sales at random times from 9 to 21 o'clock."""
    rng = np.random.default_rng(seed)
    days = pd.date_range(first, last)
    count = per_day * len(days)
    x = rng.choice(days, count) + pd.to_timedelta(rng.integers(9 * 3600, 21 * 3600, count), "s")
    return pd.DataFrame({"x": np.sort(x), "y": rng.integers(1, 9, count).astype(float)})


def last_x(found):
    return str(found.series[0].x[-1])[:10]


@pytest.mark.parametrize("statistic", ["sum", "mean", "last", "min", "max", "count"])
def test_each_statistic_agrees_with_pandas(dataset, statistic):
    rows = orders("2024-01-01", "2024-03-01", per_day=2).assign(x=lambda one: one.x.dt.normalize())
    (series,) = dataset(rows, resample="D", aggregate=statistic).series
    expected = rows.set_index("x").y.resample("D").agg(statistic)
    assert expected.isna().any() or (expected == 0).any()
    assert_allclose(series.y, expected.ffill())
    assert list(series.observed) == list(expected.notna())


def test_counting_needs_no_y_and_every_item_spans_the_ledger(dataset):
    rows = {"day": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-02", "2024-01-04"])}
    found = dataset(rows | {"item": list("abba")}, id="item", resample="D", aggregate="count")
    assert {one.id: one.y.tolist() for one in found.series} == {
        "a": [1, 0, 0, 1],
        "b": [0, 2, 0, 0],
    }
    assert found.y_name == "count"


@pytest.mark.parametrize(
    ("last", "step", "kept"),
    [
        ("2024-05-29", "W", "2024-05-20"),
        ("2024-06-02", "W", "2024-05-27"),
        ("2024-05-30", "month", "2024-04-01"),
        ("2024-05-31", "month", "2024-05-01"),
        ("2024-05-31", "D", "2024-05-31"),
    ],
)
def test_only_an_unfinished_last_period_is_left_out(dataset, last, step, kept):
    found = dataset(orders("2024-01-01", last), resample=step, aggregate="sum")
    assert last_x(found) == kept
    unfinished = last in ("2024-05-29", "2024-05-30")
    assert any("unfinished" in note for note in found.notes) == unfinished


def test_a_day_that_stops_at_noon_is_unfinished(dataset):
    rows = orders("2024-01-01", "2024-03-01")
    found = dataset(rows[rows.x < "2024-03-01 12:30"], resample="D", aggregate="sum")
    assert last_x(found) == "2024-02-29"


def test_a_period_is_whole_when_only_closed_days_or_no_further_step_remain(dataset):
    weekdays = {"x": pd.bdate_range("2024-01-01", "2024-03-29"), "y": 1.0}
    assert dataset(weekdays, resample="month", aggregate="sum").series[0].y.tolist() == [23, 21, 21]
    for months in (12, 14):
        monthly = {"x": pd.date_range("2020-01-01", periods=months, freq="MS"), "y": 1.0}
        assert dataset(monthly, resample="Q", aggregate="sum").series[0].y.tolist() == [3] * 4


def test_totals_leave_out_periods_that_are_cut_short_at_either_end(dataset):
    found = dataset({"x": np.arange(5, 47), "y": 1.0}, resample=10, aggregate="sum")
    assert (found.series[0].x.tolist(), found.series[0].y.tolist()) == ([10, 20, 30], [10] * 3)


def test_planned_rows_after_a_ledger_are_not_zeros(dataset):
    x = pd.to_datetime(["2024-01-01", "2024-01-01", "2024-01-03", "2024-01-04", "2024-01-06"])
    rows = {"x": x, "y": [1, 2, 4, np.nan, np.nan], "price": [5, 7, 8, 9, 3]}
    (series,) = dataset(rows, known="price", resample="D", aggregate="sum").series
    assert (series.y.tolist(), series.features.ravel().tolist()) == ([3, 0, 4], [6, 6, 8])
    assert_allclose(series.future.ravel(), [9, np.nan, 3])


def test_repeated_dates_name_the_flags(dataset):
    with pytest.raises(DataError, match="--resample D --aggregate sum"):
        dataset({"x": pd.to_datetime(["2024-01-01"] * 2), "y": [1, 2]})


@pytest.mark.parametrize("step", ["h", "2h", "6h"])
@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Asia/Kathmandu", "America/St_Johns"])
def test_steps_of_hours_begin_on_the_local_hour(dataset, zone, step):
    x = pd.date_range("2024-03-12", "2024-11-20", freq="50min", tz=zone)
    found = dataset({"x": x, "y": 1.0}, resample=step)
    starts = found.step.shown(found.series[0].x)
    assert not starts.minute.any()
    assert not (starts.hour % int(step[:-1] or 1)).any()


def test_a_column_of_order_numbers_called_id_names_no_series(dataset):
    rows = {"id": [1, 1, 2, 3], "x": [0, 0, 0, 1], "y": [1, 2, 3, 4]}
    assert [one.y.tolist() for one in dataset(rows, resample=1, aggregate="sum").series] == [[6, 4]]
