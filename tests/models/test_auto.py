import subprocess
import sys
from dataclasses import replace

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.windows import Panel
from curvefit.models.registry import load_model
from curvefit.models.weighting import Standing
from curvefit.progress import Monitor


def logistic_map(rows):
    y = np.full(rows, 0.3)
    for row in range(1, rows):
        y[row] = 3.9 * y[row - 1] * (1 - y[row - 1])
    return y


def test_weights_go_from_the_prior_to_the_best_members_as_evidence_grows():
    errors, prior = np.array([[1, 1, 3.0]]), np.array([2.0, 3, 5])
    none, thin, ample = (Standing(errors, np.array([one])).weights(prior) for one in (0, 0.3, 100))
    assert_allclose(none, [[0.2, 0.3, 0.5]])
    assert 0.3 < thin[0, 2] < 0.5
    assert_allclose(ample, [[0.4, 0.6, 0]], atol=1e-3)


def test_a_short_series_leans_on_the_statistical_members_and_says_so(series, split, fit, wave):
    task, _ = split([series(wave(70, noise=1))], window=16, horizon=8, season=12)
    fitted = fit(task, "auto")
    assert sum(fitted.model.weights[one] for one in ("smoother", "structural")) >= 0.7
    assert "few validation rows" in fitted.choice
    assert "No network was tried" in fitted.choice


def test_an_exact_model_is_not_blended_with_lesser_ones(series, split, fit, mae):
    task, test = split([series(np.tile([1, 5, 2, 8], 50))], season=4)
    assert mae(fit(task, "auto").model, test) < 1e-9


def test_the_smoother_is_left_out_where_it_adds_nothing(series, split, fit):
    y = np.random.default_rng(0).standard_normal(3000).cumsum()
    task, _ = split([series(y)], horizon=1)
    assert "smoother" not in fit(task, "auto", members="last,linear,smoother").model.members


def test_held_out_forecasts_owe_nothing_to_their_targets(series, split, fit, wave):
    y, forecasts = wave(), []
    for _ in range(2):
        task, _ = split([series(y)], season=12)
        fitted = fit(task, "auto", members="smoother")
        windows, held = fitted.held_out
        assert_array_equal(windows.origin, task.validation().origin)
        forecasts.append(held.mean[0])
        y[task.train_rows[0] :] += np.arange(240 - task.train_rows[0]) % 2 * 9
    assert_array_equal(*forecasts)


def test_a_curve_that_was_never_negative_is_not_forecast_so(series, split, fit):
    task, _ = split([series(np.arange(100.0)[::-1])], horizon=10)
    falling = Panel([series(np.arange(100.0)[::-1])]).at([100])
    assert fit(task, "linear").model.forecast(falling).max() < 0
    assert_array_equal(fit(task, "auto", members="linear").model.forecast(falling), 0)


def test_a_short_time_budget_leaves_tensorflow_alone(tmp_path):
    script = """
import sys, curvefit
result = curvefit.train("mackey-glass", noise=0.05, time_budget=2)
assert "time budget" in result.choice and "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_networks_win_on_chaos_and_survive_saving(series, split, fit, mae, tmp_path):
    task, test = split([series(logistic_map(1200))], window=3, horizon=1)
    fitted = fit(task, "auto", {"epochs": 40}, units=32, anchor="none", members="linear,dense")
    blend = fitted.model
    assert blend.weights == {"dense-none": 1}
    assert len(fitted.history) <= 40
    assert mae(blend, test) < mae(fit(task, "linear").model, test) / 5

    blend.save(tmp_path)
    assert (tmp_path / "model" / "dense-none" / "model.keras").is_file()
    opened = load_model(tmp_path)
    assert_allclose(opened.forecast(test), blend.forecast(test), atol=1e-5)

    whole = replace(task, panel=test.panel, train_rows=test.panel.lengths)
    refit = opened.refit(whole, Monitor())
    first, second, third = (member.forecast(test) for member in refit.members.values())
    assert not np.allclose(first, second) and not np.allclose(second, third)
    assert_allclose(refit.forecast(test), (first + second + third) / 3)
    assert mae(refit, test) < 1.5 * mae(blend, test)
