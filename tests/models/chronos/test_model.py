import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import curvefit
from curvefit.data.windows import Panel
from curvefit.errors import ModelError
from curvefit.models.chronos.encoder import Encoder
from curvefit.models.chronos.weights import open_encoder

pytestmark = pytest.mark.usefixtures("pretrained")


def test_gaps_and_inputs_reach_the_network_as_they_were_known(series, split, fit, tiny_chronos):
    y, feature, known = np.random.default_rng(0).standard_normal((3, 60))
    observed = np.arange(60) % 7 != 3
    curve = series(y, observed=observed, features=np.column_stack([feature, known]))
    model = fit(split([curve], known=1)[0], "chronos").model
    group = np.array([np.where(observed, y, np.nan), feature, known])[:, :54]
    group[:2, 50:] = np.nan
    ((_, expected),) = open_encoder(tiny_chronos).quantiles([group], 4)
    assert_allclose(model.distribution(Panel([curve]).at([50])).quantiles[0], np.sort(expected))


def test_a_horizon_beyond_its_reach_is_refused_alone_and_left_out_of_a_blend(
    series, split, fit, wave
):
    task, _ = split([series(wave(400))], horizon=65)
    with pytest.raises(ModelError, match="at most 64 steps"):
        fit(task, "chronos")
    assert list(fit(task, "auto", members="chronos,last").model.members) == ["last"]


def test_its_rivals_in_a_comparison_are_scored_on_the_same_windows(wave, monkeypatch, tmp_path):
    monkeypatch.setattr("curvefit.models.chronos.model.SCORED_VALUES", 1)
    y = wave(400) + np.random.default_rng(0).normal(size=400)
    result = curvefit.compare(["last", "chronos"], y, horizon=4, out=tmp_path / "run")
    files = (result.run / one.runs[0] / "predictions.csv" for one in result.results)
    last, chronos = map(pd.read_csv, files)
    assert last.x.is_unique and last.x.equals(chronos.x)
    assert result.leads


@pytest.fixture
def shop():
    """Sales that follow the heat, and not the moon. The last 8 rows are the plan."""
    heat, moon, noise = np.random.default_rng(0).standard_normal((3, 128))
    sales = np.where(np.arange(128) < 120, 50 + 5 * heat + noise, np.nan)
    days = pd.date_range("2024", periods=128)
    return pd.DataFrame({"day": days, "sales": sales, "heat": heat, "moon": moon})


def forecast_of(shop):
    return curvefit.forecast(shop, y="sales", known=["heat", "moon"], model="chronos")


def test_a_forecast_shows_it_the_drivers_that_have_an_effect_with_their_plan(shop, monkeypatch):
    groups, quantiles = [], Encoder.quantiles
    monkeypatch.setattr(
        Encoder, "quantiles", lambda *given: groups.extend(given[1]) or quantiles(*given)
    )
    forecast_of(shop)
    rest, heat = groups[-1]
    assert_allclose(heat, shop.heat)
    assert np.isnan(rest[120:]).all() and np.std(rest[:120]) < 1.5


def test_a_scenario_is_the_forecast_that_its_plan_would_have_had(shop):
    run, hotter = forecast_of(shop), shop.assign(heat=shop.heat + (shop.index >= 120))
    plan, columns = hotter[120:].drop(columns="sales"), ["prediction", "lower", "upper"]
    expected = forecast_of(hotter).forecast[columns]
    assert_allclose(curvefit.predict(run, future=plan)[columns], expected)
    short = curvefit.predict(run, future=plan[:3], steps=3)
    assert_allclose(short.prediction, expected.prediction[:3], atol=1)


def test_a_scenario_goes_on_without_weights_that_can_no_longer_be_had(shop, monkeypatch, tmp_path):
    run = forecast_of(shop)
    monkeypatch.setenv("CURVEFIT_CHRONOS", str(tmp_path))
    rows = curvefit.predict(run, future=shop[120:].assign(heat=shop.heat + 1).drop(columns="sales"))
    assert_allclose(rows.prediction - run.forecast.prediction, 5, atol=0.5)
    assert "the run's own plan" in rows.attrs["notes"][-1]
