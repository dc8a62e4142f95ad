"""Through the real pipeline, where the chain is learned inside the backtest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit


def test_another_plan_gives_another_forecast_and_the_typo_does_not_widen_it(weekly):
    mean, noise = weekly(147)
    price = np.exp(np.random.default_rng(3).normal(0, 0.1, 147))
    y = np.append((mean * noise * price**-1.5)[:140], np.full(7, np.nan))
    y[130] *= 20
    frame = pd.DataFrame({"date": pd.date_range("2023", periods=147), "y": y, "price": price})
    result = curvefit.forecast(frame, y="y", known="price", pretrained=False)
    planned = result.forecast
    assert_allclose(planned["prediction"], (mean * price**-1.5)[140:], rtol=0.05)
    assert ((planned["upper"] - planned["lower"]) / planned["prediction"]).max() < 0.25

    cut = curvefit.predict(result, future=frame[140:].assign(price=0.8 * price[140:]))
    assert_allclose(cut["prediction"] / planned["prediction"], 0.8**-1.5, rtol=0.02)


@pytest.mark.parametrize(
    ("name", "flags", "bar"),
    [("month-end", {}, 50), ("moving-holiday", {"holidays": "US"}, 100), ("level-shift", {}, 15)],
)
def test_a_known_case_misses_no_day_by_much(shared_data, name, flags, bar):
    truth = pd.read_csv(shared_data.parent / "cases" / f"{name}.truth.csv").iloc[:, -1]
    file = shared_data.parent / "cases" / f"{name}.csv"
    result = curvefit.forecast(file, horizon=len(truth), model="linear", **flags)
    assert_allclose(result.forecast["prediction"], truth, atol=bar)
