from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import curvefit
from curvefit.errors import ModelError
from curvefit.forecasting.pipeline import batches


@pytest.fixture
def walks(monkeypatch):
    monkeypatch.setattr(batches, "PART_SERIES", 3)
    y = np.random.default_rng(0).normal(size=(7, 40)).cumsum(axis=1)
    ids, t = np.repeat([f"s{at}" for at in range(7)], 40), np.tile(np.arange(40), 7)
    return pd.DataFrame({"shop": ids, "t": t, "y": y.ravel()})


def forecast(frame, **settings):
    return curvefit.forecast(frame, id="shop", horizon=2, model="last", season=1, **settings)


def failing_on(monkeypatch, bad):
    real = batches.forecast_part

    def forecast_part(dataset, *rest):
        if bad & {one.id for one in dataset.series}:
            raise FloatingPointError("Out of luck.")
        return real(dataset, *rest)

    monkeypatch.setattr(batches, "forecast_part", forecast_part)


def test_parts_in_other_processes_give_the_same_rows_in_the_same_order(walks):
    here, apart = forecast(walks), forecast(walks, jobs=2)
    assert here.forecast.prediction.tolist() == walks[walks.t == 39].y.repeat(2).tolist()
    assert_frame_equal(here.forecast, apart.forecast)
    assert here.test == apart.test


def test_one_bad_series_is_reported_and_the_rest_go_on(walks, monkeypatch):
    failing_on(monkeypatch, {"s1"})
    result = forecast(walks)
    assert result.failures == {"s1": "FloatingPointError: Out of luck."}
    assert "No forecast could be made for s1" in result.warnings[0]
    last = walks[(walks.t == 39) & (walks.shop != "s1")]
    assert curvefit.predict(result, steps=1).prediction.tolist() == last.y.tolist()
    assert "<svg" in result._repr_html_()


def test_when_every_series_fails_the_command_does(walks, monkeypatch):
    failing_on(monkeypatch, set(walks.shop))
    with pytest.raises(ModelError, match=r"No series could be forecast.*Out of luck"):
        forecast(walks)


def test_a_worker_needs_no_shared_disk_for_the_events(tmp_path, monkeypatch):
    days, events = pd.date_range("2023-01-01", periods=210), tmp_path / "events.csv"
    pd.DataFrame({"date": days[3::20], "name": "fair"}).to_csv(events, index=False)
    y = 100 + 50.0 * (np.arange(200) % 20 == 3) + np.random.default_rng(0).normal(size=200)

    def elsewhere(function, shared, parts):
        events.unlink()
        return enumerate(function(shared, part) for part in parts)

    executor = nullcontext(SimpleNamespace(map=elsewhere))
    monkeypatch.setattr("curvefit.jobs.forecast.open_executor", lambda *_: executor)
    frame = pd.DataFrame({"day": days[:200], "y": y})
    result = curvefit.forecast(frame, horizon=5, events=events, members="smoother", jobs=2)
    np.testing.assert_allclose(result.forecast.prediction, [100, 100, 100, 150, 100], atol=3)
