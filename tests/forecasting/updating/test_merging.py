import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from curvefit.data.ingest.opening import open_data
from curvefit.errors import DataError
from curvefit.forecasting.updating.merging import Revision, merged
from curvefit.settings.schema import DataConfig


def table(freq="D", ids="ab", rows=40, tz=None):
    days = pd.date_range("2024-01-01", periods=rows, freq=freq, tz=tz)
    values = np.random.default_rng(0).random((len(ids), rows))
    frames = [
        pd.DataFrame({"id": i, "day": days, "y": y}) for i, y in zip(ids, values, strict=True)
    ]
    return pd.concat(frames)


def read(frame, like=None, **settings):
    return open_data(frame, DataConfig(x="day", y="y", id="id", **settings), like)


def updated(old, new, **settings):
    before = read(old, **settings)
    return merged(before, read(new, before, **settings), ledger=bool(settings))


def assert_same(found, expected):
    for one, other in zip(found.series, expected.series, strict=True):
        for name in ("id", "x", "y", "observed"):
            assert_array_equal(getattr(one, name), getattr(other, name))


@pytest.mark.parametrize("freq", ["h", "D", "B", "W", "MS", "ME", "QS"])
@pytest.mark.parametrize("first", [0, 25, 39], ids=["whole", "overlapping", "one row"])
def test_new_rows_give_the_series_that_the_whole_file_gives(freq, first):
    whole = table(freq, tz="Europe/Berlin" if freq == "W" else None)
    found = updated(whole[whole.index < max(first, 30)], whole[whole.index >= first])
    assert_same(found.dataset, read(whole))
    assert (found.revised, found.new_ids, found.stopped_ids) == ((), (), ())


def test_revised_values_new_ids_and_stopped_ids_are_found():
    whole = table(ids="abc")
    old = whole[(whole.index < 30) & (whole.id != "c")]
    new = whole[(whole.id != "b") & (whole.index >= 28)].copy()
    new.iloc[0, 2] = 7.0
    found = updated(old, new)
    assert found.revised == (Revision("a", "2024-01-29", old.y.iloc[28], 7.0),)
    assert (found.new_ids, found.stopped_ids) == (("c",), ("b",))
    assert found.dataset.series[0].y[28] == 7


def test_steps_between_the_old_and_the_new_rows_are_missing_and_an_unsold_item_is_zero():
    whole = table()
    old, new = whole[whole.index < 30], whole[whole.index >= 33]
    assert_same(updated(old, new).dataset, read(pd.concat([old, new])))
    assert updated(old, new).missing == 6
    ledger = updated(old, new[new.id == "a"], resample="D", aggregate="sum").dataset
    assert not ledger.series[0].observed[30:33].any()
    assert ledger.series[1].y[30:].tolist() == [0] * 10


def test_an_unfinished_week_of_a_ledger_is_not_taken_for_a_poor_one():
    days, weekly = table(), {"resample": "W", "aggregate": "sum"}
    old = days[days.index < 28]
    found = updated(old, days[(days.index >= 28) & (days.index < 37)], **weekly)
    assert_same(found.dataset, read(days[days.index < 35], **weekly))
    with pytest.raises(DataError, match="no whole step of 1 week"):
        updated(old, days[(days.index >= 28) & (days.index < 31)], **weekly)


@pytest.mark.parametrize("first", [0, 30])
def test_bare_values_follow_the_old_ones_unless_they_begin_with_them(first):
    values = np.random.default_rng(0).random(70)
    old, new = (open_data(one, DataConfig()) for one in (values[:30], values[first:]))
    assert_array_equal(merged(old, new).dataset.series[0].y, values)


def test_rows_that_do_not_continue_the_run_are_refused():
    old = table("W")
    with pytest.raises(DataError, match="steps by 1 day, but the run's data steps by 1 week"):
        updated(old, table("D"))
    one = old[old.index == 39]
    with pytest.raises(DataError, match="not one of the run's steps"):
        updated(old, one.assign(day=one.day + pd.Timedelta(days=10)))
    with pytest.raises(DataError, match="far from the run's"):
        updated(old, one.assign(day=one.day + pd.DateOffset(years=200)))
