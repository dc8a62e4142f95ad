"""A network takes and gives the data's own units, trained and saved alike."""

from dataclasses import replace

import keras
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.windows import Panel
from curvefit.errors import ConfigError, RunError
from curvefit.models.network.model import NetworkModel
from curvefit.progress import Monitor


@pytest.mark.parametrize(
    ("offset", "size", "dtype"),
    [(50_000, 1000, "float32"), (0, 1e-9, "float32"), (1e9, 1, "float64"), (0, 1e150, "float64")],
)
def test_forecasts_follow_a_change_of_units(curve, split, fit, wave, tmp_path, offset, size, dtype):
    task, test = split(curve(wave))
    expected = fit(task).model.forecast(test)
    task, test = split(curve(offset + size * wave))
    model = fit(task, model={"log": False}).model
    assert_allclose((model.forecast(test) - offset) / size, expected, atol=1e-3)

    model.save(tmp_path)
    saved = keras.saving.load_model(tmp_path / "model.keras", safe_mode=True)
    outputs = saved(test.values(12)[:, :, None]).numpy()
    assert outputs.dtype == dtype
    assert_allclose((outputs - offset) / size, expected, atol=1e-3)


@pytest.mark.parametrize("constant", [0, 0.1, -50_000.123])
def test_a_constant_is_forecast_exactly(curve, split, fit, constant):
    task, test = split(curve(np.full(100, constant)))
    assert_array_equal(fit(task).model.forecast(test), constant)


def test_logs_are_taken_for_growth_and_survive_later_negatives(curve, split, fit, wave, tmp_path):
    y = np.exp(np.arange(400) / 80 + 0.3 * wave)
    y[-30:-20] = np.arange(0, -1000, -100)
    task, test = split(curve(y))
    fitted = fit(task, epochs=30)
    forecasts = fitted.model.forecast(test)
    assert fitted.settings.log
    assert np.isfinite(forecasts).all()
    assert np.abs(forecasts[:40] / test[:40].targets(2) - 1).mean() < 0.06

    fitted.model.save(tmp_path)
    assert_allclose(NetworkModel.load(tmp_path).forecast(test), forecasts, rtol=1e-4)


def test_a_forecast_does_not_depend_on_its_company(curve, split, fit, wave):
    model = fit(split(curve(wave))[0]).model
    windows = Panel([curve(np.tile(wave, 60))]).windows(12, 24_000, 2)
    forecasts = model.forecast(windows)
    assert_array_equal(model.forecast(windows[-3:]), forecasts[-3:])
    assert_array_equal(forecasts[400:], forecasts[:-400])
    assert model.forecast(windows[:0]).shape == (0, 2)


def test_validation_rows_leave_the_scale_and_the_weights_alone(curve, split, fit, wave):
    task, test = split(curve(wave))
    changed, _ = split(curve(np.where(np.arange(400) < 280, wave, 100 * wave)))
    one, other = (fit(each, patience=0).model.forecast(test) for each in (task, changed))
    assert_array_equal(one, other)


def test_many_series_each_keep_their_own_scale(curve, split, fit, wave, tmp_path):
    series = [
        curve(1e-4 * wave, "small"),
        curve(1e6 * wave[::-1], "large"),
        curve(np.full(50, 7), "flat"),
        curve(20 + wave[:10], "short"),
    ]
    task, test = split(*series)
    model = fit(task, epochs=30).model
    errors = np.abs(model.forecast(test) - test.targets(2))
    worst = [errors[test.which == index].mean() for index in range(4)]
    assert (np.array(worst) < [0.2e-4, 0.2e6, 1e-9, 1]).all()

    new = curve(300 * wave, "new")
    windows = Panel([new]).windows(280, 400, 2)
    known = Panel([series[0]]).windows(280, 400, 2)
    assert_allclose(model.forecast(windows) / 300, model.forecast(known) / 1e-4, atol=1e-4)

    model.save(tmp_path)
    loaded = NetworkModel.load(tmp_path)
    assert sorted(loaded.inputs(test)) == ["scale", "window"]
    assert_allclose(loaded.forecast(windows), model.forecast(windows), atol=0.01)
    assert_allclose(loaded.forecast(test), model.forecast(test), rtol=1e-3)


def test_a_refit_learns_from_every_row(curve, split, fit, wave):
    task, test = split(curve(wave))
    model = fit(task, patience=0).model
    whole = replace(task, panel=test.panel, train_rows=test.panel.lengths)
    expected = fit(whole)
    assert expected.history[-1].val_loss is None
    assert_array_equal(model.refit(whole, Monitor()).forecast(test), expected.model.forecast(test))


@pytest.mark.parametrize("name", ["model.keras", "network.json"])
def test_a_damaged_file_is_named(curve, split, fit, wave, tmp_path, name):
    fit(split(curve(wave))[0]).model.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
    with pytest.raises(RunError, match=name):
        NetworkModel.load(tmp_path)


def test_an_anchor_longer_than_the_window_is_refused(curve, split, fit, wave):
    with pytest.raises(ConfigError, match="Raise --window"):
        fit(split(curve(wave), season=19)[0], model={"anchor": "season"})
