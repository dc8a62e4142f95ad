import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.report.forecast.summary import summary
from curvefit.settings.schema import DataConfig


def months(**columns):
    frame = pd.DataFrame({"month": pd.date_range("2020", periods=24, freq="MS")} | columns)
    return open_data(frame, DataConfig(x="month", y=list(columns)))


@pytest.mark.parametrize(
    ("shift", "forecast", "says"),
    [
        (0, [15.4] * 3, "15.40, 10.0% above the same stretch 12 months earlier."),
        (0, [18.5] * 12, "18.50, level with the last 12 months."),
        (-5, [9.0] * 12, "9.000, against 13.50 in the last 12 months."),
        (0, [9.0] * 25, "9.000."),
    ],
)
def test_a_forecast_is_set_against_the_same_part_of_the_season(shift, forecast, says):
    dataset = months(sales=np.arange(1.0, 25) + shift)
    assert (
        summary(dataset, np.array([forecast]), 12, DataConfig())
        == f"sales is forecast to average {says}"
    )


def test_series_that_may_differ_in_their_units_are_not_added_up():
    dataset = months(a=np.ones(24), b=np.ones(24), c=np.ones(24))
    said = summary(dataset, np.array([[2.0], [3.0], [0.5]]), 1, DataConfig())
    assert said.endswith("higher for 2 series and lower for 1.")
    said = summary(dataset, np.full((3, 1), 2.0), 1, DataConfig())
    assert said == "Against the last month, the forecast is higher for all 3 series."


def test_a_ledgers_forecast_is_given_as_a_sum():
    ledger = DataConfig(resample="MS", aggregate="sum")
    said = summary(months(sales=np.full(24, 10.0)), np.full((1, 3), 11.0), 1, ledger)
    assert said == "sales is forecast to add up to 33.00, 10.0% above the last 3 months."
