import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.data.windows import Panel
from curvefit.forecasting.chain.local_time import learn_local_time
from curvefit.models.distribution import Distribution
from curvefit.settings.schema import DataConfig


def rush_hours(x):
    return 50 + 100 * np.isin(x.hour, [8, 18]) * np.where(x.day_of_week < 5, 1, 0.3)


def read(x, y, rows=None):
    noise = np.random.default_rng(0).normal(0, 2, len(x))
    return open_data(pd.Series(y + noise, x)[:rows], DataConfig())


@pytest.mark.parametrize(
    ("zone", "origin", "frequency"),
    [
        ("Europe/Berlin", "2024-04-02", "h"),
        ("Europe/Berlin", "2024-03-29", "h"),
        ("America/New_York", "2024-11-01", "30min"),
        ("Australia/Adelaide", "2024-04-08", "h"),
    ],
)
def test_last_week_s_values_forecast_peaks_at_their_local_time(zone, origin, frequency):
    origin, week = pd.Timestamp(origin, tz=zone), pd.Timedelta(weeks=1)
    x = pd.date_range(origin - 9 * week, origin + week, freq=frequency, inclusive="left")
    whole, past, steps = read(x, rush_hours(x)), (x < origin).sum(), (x >= origin).sum()
    stage = learn_local_time(read(x, rush_hours(x), past))
    repeated = Distribution(stage.forward(whole).series[0].y[None, past - steps : past])
    forecast = stage.backward(repeated, whole, Panel(whole.series).at([past])).mean[0]
    assert np.abs(forecast - rush_hours(x)[past:]).max() < 15
    assert np.abs(whole.series[0].y[past - steps : past] - rush_hours(x)[past:]).max() > 90


def test_a_series_that_follows_the_sun_is_left_alone():
    x = pd.date_range("2024-02-01", "2024-04-05", freq="h", tz="Europe/Berlin")
    assert learn_local_time(read(x, rush_hours(x.tz_convert("UTC")))) is None


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata"])
def test_clocks_that_never_change_need_no_stage(zone):
    x = pd.date_range("2024-02-01", "2024-04-05", freq="h", tz=zone)
    assert learn_local_time(read(x, rush_hours(x))) is None
