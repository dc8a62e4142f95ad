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
    assert not any("unlike the rest" in one for one in result.warnings)

    cut = curvefit.predict(result, future=frame[140:].assign(price=0.8 * price[140:]))
    assert_allclose(cut["prediction"] / planned["prediction"], 0.8**-1.5, rtol=0.02)


def test_a_model_that_reads_no_inputs_follows_a_driver_and_no_note_denies_it(weekly):
    mean, noise = weekly(147)
    promo = np.arange(147) % 5 == 0
    y = np.append((mean * noise * 1.5**promo)[:140], np.full(7, np.nan))
    frame = pd.DataFrame({"date": pd.date_range("2023", periods=147), "y": y, "promo": promo})
    result = curvefit.forecast(frame, y="y", known="promo", model="smoother")
    assert_allclose(result.forecast["prediction"], (mean * 1.5**promo)[140:], rtol=0.05)
    assert not any("No effect" in one for one in result.notes)


def test_a_change_of_the_clocks_is_no_recent_change():
    x = pd.date_range("2023-02-10", "2023-03-30", freq="h", tz="Europe/Berlin")
    y = 20 + 60 * np.isin(x.hour, (8, 17)) + np.random.default_rng(0).normal(0, 1, len(x))
    result = curvefit.forecast(pd.DataFrame({"x": x, "y": y}), horizon=24, pretrained=False)
    assert not any("unlike the rest" in one for one in result.warnings)


def test_a_falling_line_goes_on_below_zero():
    line = 300 - 4.0 * np.arange(92)
    y = line[:80] + np.random.default_rng(0).normal(0, 1, 80)
    rows = curvefit.forecast(y, horizon=12, pretrained=False).forecast
    assert_allclose(rows["prediction"], line[80:], atol=4)
    assert (rows["upper"] - rows["lower"]).mean() < 20


def test_one_dip_in_steady_growth_does_not_upset_it():
    truth = 500 * 1.03 ** np.arange(46) * np.where(np.arange(46) >= 35, 0.85, 1)
    rows = curvefit.forecast(truth[:40], horizon=6, pretrained=False).forecast
    assert_allclose(rows["prediction"], truth[40:], rtol=0.1)


def test_a_training_takes_holidays_limits_and_repairs(weekly, tmp_path):
    days = pd.date_range(end="2023-07-07", periods=1100)
    mean, noise = weekly(1100, noise=0.01)
    mean[days.strftime("%m-%d") == "07-04"] /= 2
    y = mean * noise
    y[1090] *= 20
    flags = {"holidays": "US", "limits": ":110", "repair": True, "model": "seasonal"}
    frame = pd.DataFrame({"date": days, "y": y})[:-7]
    result = curvefit.train(frame, horizon=7, out=tmp_path / "run", **flags)
    assert_allclose(curvefit.predict(result)["prediction"], mean[-7:].clip(max=110), rtol=0.06)


def test_a_training_closes_on_closed_days_and_doubts_a_rare_event(tmp_path):
    days = pd.date_range("2024-01-01", periods=207)
    shut, fair = days[[9, 33, 58, 91, 170, 201]], days[[40, 204]]
    events = pd.DataFrame({"name": ["Shut"] * 6 + ["Fair"] * 2, "day": [*shut, *fair]})
    y = (np.random.default_rng(0).normal(100, 5, 207) + 80 * days.isin(fair)) * ~days.isin(shut)
    frame = pd.DataFrame({"date": days, "y": y})[:200]
    run = curvefit.train(frame, horizon=7, events=events, model="linear", out=tmp_path / "run")
    rows = curvefit.predict(run)
    assert rows.loc[1, ["lower", "prediction", "upper"]].tolist() == [0, 0, 0]
    # One past fair is as noisy as the coming one, which at least doubles the variance.
    widths = rows["upper"] - rows["lower"]
    assert 1.2 < widths[4] / widths[[3, 5]].mean() < 2.3


@pytest.mark.parametrize(
    ("name", "flags", "bar"),
    [("month-end", {}, 50), ("moving-holiday", {"holidays": "US"}, 100), ("level-shift", {}, 15)],
)
def test_a_known_case_misses_no_day_by_much(shared_data, name, flags, bar):
    truth = pd.read_csv(shared_data.parent / "cases" / f"{name}.truth.csv").iloc[:, -1]
    file = shared_data.parent / "cases" / f"{name}.csv"
    result = curvefit.forecast(file, horizon=len(truth), model="linear", **flags)
    assert_allclose(result.forecast["prediction"], truth, atol=bar)
