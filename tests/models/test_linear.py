import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.models.ridge import ridge_path


def test_the_ridge_path_matches_the_normal_equations():
    rng = np.random.default_rng(0)
    inputs, targets = rng.standard_normal((50, 6)), rng.standard_normal((50, 2))
    gram = inputs.T @ inputs
    for penalty, weights in ridge_path(inputs, targets):
        penalised = gram + penalty * np.trace(gram) / 6 * np.eye(6)
        assert_allclose(weights, np.linalg.solve(penalised, inputs.T @ targets))


def test_missing_targets_do_not_count():
    rng = np.random.default_rng(0)
    inputs, truth = rng.standard_normal((400, 5)), rng.standard_normal((5, 3))
    targets = np.where(rng.random((400, 3)) < 0.3, np.nan, inputs @ truth)
    *_, (_, weights) = ridge_path(inputs, targets)
    assert_allclose(weights, truth, atol=0.01)


@pytest.mark.parametrize("validation", [0.15, 0])
def test_a_sum_of_sines_is_continued_exactly(validation, series, split, fit, mae):
    t = np.arange(400)
    task, test = split([series(np.sin(t / 3) + np.sin(t / 7.1))], validation=validation)
    assert mae(fit(task, "linear").model, test) < 1e-4


def test_an_autoregression_is_forecast_nearly_as_well_as_by_its_own_law(series, split, fit, mae):
    y = np.random.default_rng(0).standard_normal(4000)
    for row in range(1, len(y)):
        y[row] += 0.6 * y[row - 1]
    task, test = split([series(y)], window=8, horizon=3)
    best = np.abs(test.values(1) * 0.6 ** np.arange(1, 4) - test.targets(3)).mean()
    assert mae(fit(task, "linear").model, test) < 1.02 * best


def test_a_wandering_level_is_not_pulled_back_to_the_training_mean(series, split, fit, wave):
    task, test = split([series(wave(600))], season=12)
    model = fit(task, "linear", log=False).model
    _, raised = split([series(wave(600) + 1000)], season=12)
    assert_allclose(model.forecast(raised), model.forecast(test) + 1000)


def test_a_known_column_is_read_ahead_and_a_feature_only_behind(series, split, fit, mae):
    price = np.random.default_rng(0).standard_normal(800)
    curve = series(100 - 5 * price, features=price[:, None])
    known, feature = (split([curve], window=6, known=count) for count in (1, 0))
    assert mae(fit(known[0], "linear").model, known[1]) < 0.01
    assert mae(fit(feature[0], "linear").model, feature[1]) > 3

    task, test = split([series(np.roll(price, 4), features=price[:, None])], window=6)
    assert mae(fit(task, "linear").model, test) < 0.01


def test_a_huge_noisy_series_does_not_spoil_a_small_exact_one(series, split, fit, mae):
    t = np.arange(600)
    noisy = 1e9 * (np.sin(t / 3) + 0.05 * np.random.default_rng(0).standard_normal(600))
    task, test = split([series(1e-6 * np.sin(t / 3), "small"), series(noisy, "huge")])
    assert mae(fit(task, "linear").model, test[test.which == 0]) < 1e-6 / 50


def test_a_long_window_is_thinned_but_keeps_its_season(series, split, fit, mae):
    y = np.tile(np.random.default_rng(0).standard_normal(901), 5)
    task, test = split([series(y)], window=2000, horizon=3, season=901)
    model = fit(task, "linear").model
    assert len(model.weights) < 600
    assert mae(model, test) < 1e-9
