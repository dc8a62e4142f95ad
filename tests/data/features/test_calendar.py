from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from curvefit.data.features.calendar import calendar_helps, with_calendar
from curvefit.data.generators import generate
from curvefit.data.steps import Step


def dated(start, rows, frequency, timezone=None):
    dataset = generate("noise", rows)
    x = pd.date_range(start, periods=rows, freq=frequency, unit="us").to_numpy()
    series = replace(dataset.series[0], x=x, features=np.full((rows, 1), 9.0))
    step = Step(frequency=frequency, timezone=timezone)
    return replace(dataset, series=(series,), step=step, known_names=("price",))


def table(dataset):
    dataset = with_calendar(dataset)
    series = dataset.series[0]
    return pd.DataFrame(series.features, pd.DatetimeIndex(series.x), dataset.known_names)


def test_holidays_and_weekdays_fall_on_their_dates():
    columns = table(dated("2024-01-01", 366, "D"))

    def days(name):
        return list(columns.index[columns[f"calendar:{name}"] == 1].strftime("%m-%d"))

    assert days("easter") == ["03-29", "04-01"]
    assert days("ascension-and-whitsun") == ["05-09", "05-20"]
    assert days("christmas-and-new-year") == ["01-01", "12-25", "12-26"]
    assert days("sunday")[:2] == ["01-07", "01-14"]
    assert (columns.iloc[:, 0] == 9).all()


@pytest.mark.parametrize("frequency", ["15min", "h", "D", "B", "W", "MS", "YS"])
def test_a_row_gets_the_same_inputs_whatever_comes_before(frequency):
    whole = table(dated("2019-12-02", 60, frequency))
    assert table(dated(whole.index[50], 10, frequency)).equals(whole[50:])
    assert ("calendar:monday" in whole) == (frequency in ("15min", "h", "D", "B"))


def test_the_time_of_day_is_local():
    columns = table(dated("2024-07-01 04:00", 2, "h", "Europe/Berlin"))
    assert columns["calendar:day-sin-1"].iloc[0] == pytest.approx(1)


def test_the_default_needs_short_steps_over_years():
    assert calendar_helps(dated("2020-01-01", 800, "D"))
    assert not calendar_helps(dated("2020-01-01", 600, "D"))
    assert not calendar_helps(dated("1950-01-01", 800, "MS"))
    assert not calendar_helps(generate("sine"))
