"""What every registered model promises. The networks, which are slow, get its core at the end."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.windows import Panel
from curvefit.errors import ConfigError, ModelError
from curvefit.models import LEVELS
from curvefit.models.registry import load_model, model_specs
from curvefit.progress import Monitor

pytestmark = pytest.mark.usefixtures("pretrained")
every_model = pytest.mark.parametrize(
    "name", [one.name for one in model_specs() if not one.tensorflow]
)


@every_model
def test_a_saved_model_forecasts_and_refits_the_same(name, series, split, fit, wave, tmp_path):
    task, test = split([series(wave(), "007"), series(50 * wave(150), "NA")], season=12)
    model = fit(task, name).model
    model.save(tmp_path)
    opened = load_model(tmp_path)
    assert {file.suffix for file in tmp_path.rglob("*.*")} <= {".json", ".npz"}
    assert_array_equal(opened.forecast(test), model.forecast(test))
    whole = replace(task, panel=test.panel, train_rows=test.panel.lengths)
    assert_array_equal(*(one.refit(whole, Monitor()).forecast(test) for one in (opened, model)))


@every_model
def test_a_forecast_never_reads_its_future(name, series, split, fit, wave):
    y, feature = wave(), wave(seed=1)[:, None]
    task, test = split([series(y, features=feature)], season=12)
    model = fit(task, name).model
    y[210:], feature[210:] = -1e6, 1e6
    changed = Panel([series(y, features=feature)])
    assert_array_equal(model.forecast(changed.at([210])), model.forecast(test.panel.at([210])))


@every_model
def test_a_forecast_does_not_depend_on_its_company(name, series, split, fit, wave):
    task, test = split([series(wave(), "a"), series(wave(25), "b")], season=12)
    model = fit(task, name).model
    alone = [model.forecast(test[index : index + 1])[0] for index in range(len(test))]
    assert_allclose(alone, model.forecast(test), rtol=1e-6)


@every_model
@pytest.mark.parametrize("value", [0.0, -7.5, 3e-9, 5e12])
def test_a_constant_forecasts_itself(name, value, series, split, fit, wave):
    # A model that all series share may carry a trace of the others over.
    for company, tolerance in (([], 1e-12), ([series(wave(), "other")], 1e-4)):
        task, test = split([series(np.full(100, value)), *company], season=12)
        forecasts = fit(task, name).model.forecast(test[test.which == 0])
        assert_allclose(forecasts, value, rtol=0, atol=tolerance * (abs(value) or 1))


@every_model
@pytest.mark.parametrize("factor", [1e-200, 1e-9, 5e4, 1e200])
def test_units_do_not_matter(name, factor, series, split, fit, wave):
    forecasts = []
    for unit in (1, factor):
        task, test = split([series(unit * wave())], season=12)
        forecasts.append(fit(task, name).model.forecast(test) / unit)
    assert_allclose(*forecasts, rtol=1e-6)


@every_model
@pytest.mark.parametrize("rows", [1, 2, 5, 13])
def test_a_new_series_shorter_than_the_window_is_forecast(name, rows, series, split, fit, wave):
    task, _ = split([series(wave(), "a"), series(wave(seed=1), "b")], season=12)
    new = Panel([series(1000 * wave(rows), "new")])
    assert_allclose(fit(task, name).model.forecast(new.at([rows])), 20_000, rtol=0.5)


@every_model
@pytest.mark.parametrize("seed", range(12))
def test_awkward_tasks_get_finite_forecasts(name, seed, series, split, fit):
    rng = np.random.default_rng(seed)
    window, horizon, season = rng.integers(1, 9, 3).tolist()
    lengths = [(window + horizon + 2) * 2, *rng.integers(2, 40, seed % 3)]
    curves = [
        series(rng.poisson(1, rows) * 10.0**i, str(i), rng.random(rows) < 0.6, np.ones((rows, 2)))
        for i, rows in enumerate(lengths)
    ]
    task, test = split(curves, window, horizon, season, known=1, validation=0.1 * (seed % 2))
    forecasts = fit(task, name).model.forecast(test.panel.at(test.panel.lengths))
    assert forecasts.shape == (len(curves), horizon)
    assert np.isfinite(forecasts).all()


@pytest.mark.parametrize("name", [one.name for one in model_specs() if one.tensorflow])
def test_a_network_survives_awkward_series_saving_and_a_changed_future(
    name, series, split, fit, wave, tmp_path, uncompiled
):
    gappy = series(wave(60), "gappy", observed=np.arange(60) % 3 > 0)
    curves = [gappy, series(np.full(60, 7.0), "constant"), series(wave(5), "short")]
    task, test = split(curves, window=6, horizon=2, season=3)
    settings = {"layers": [{"Dense": {"units": 2}}]} if name == "custom" else {}
    model = fit(task, name, {"epochs": 1, "steps": 1}, **settings).model
    windows = test.panel.at([50, 50, 5])
    expected = model.forecast(windows)
    assert np.isfinite(expected).all()

    model.save(tmp_path)
    changed = Panel([replace(one, y=np.where(one.x < 50, one.y, -1e6)) for one in curves])
    assert_allclose(load_model(tmp_path).forecast(changed.at(windows.origin)), expected, rtol=1e-4)


@pytest.fixture
def uncompiled():
    import tensorflow as tf

    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@every_model
def test_quantiles_never_cross_and_go_with_the_forecast(name, series, split, fit, wave):
    task, test = split([series(wave())], season=12)
    model = fit(task, name).model
    found = model.distribution(test)
    assert_allclose(found.mean, model.forecast(test))
    assert (np.diff(found.at(LEVELS)) >= 0).all()


def test_naive_models_repeat_the_past(series, split, fit):
    task, test = split([series(np.arange(50))], horizon=5, season=3)
    assert fit(task, "last").model.forecast(test[:1]).tolist() == [[39] * 5]
    assert fit(task, "seasonal").model.forecast(test[:1]).tolist() == [[37, 38, 39, 37, 38]]
    assert fit(task, "seasonal").model.forecast(test.panel.at([2])).tolist() == [[1] * 5]


def test_a_misspelt_name_gets_the_right_one(series, split, fit, wave):
    task, _ = split([series(wave())])
    with pytest.raises(ConfigError, match="Did you mean 'linear'"):
        fit(task, "liner")
    with pytest.raises(ConfigError, match=r"model\.members.*Did you mean 'smoother'"):
        fit(task, "auto", members="last,smother")


@pytest.mark.parametrize("file", ["model.json", "arrays.npz"])
def test_a_damaged_model_is_reported(file, series, split, fit, wave, tmp_path):
    fit(split([series(wave())])[0], "linear").model.save(tmp_path)
    path = tmp_path / "model" / file
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ModelError, match="damaged"):
        load_model(tmp_path)
