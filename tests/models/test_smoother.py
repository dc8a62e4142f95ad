import numpy as np
from numpy.testing import assert_allclose

from curvefit.data.windows import Panel
from curvefit.models.smoothing import Parameters, season_shape, smooth


def holt(values, alpha, beta, phi, horizon):
    level, trend, squares = values[0], 0.0, 0.0
    for y in values[1:]:
        expected = level + phi * trend
        new_level = alpha * y + (1 - alpha) * expected
        trend = beta * (new_level - level) + (1 - beta) * phi * trend
        level, squares = new_level, squares + (y - expected) ** 2
    damping = [sum(phi**k for k in range(1, step + 1)) for step in range(1, horizon + 1)]
    return level + trend * np.array(damping), squares


def test_smoothing_is_holts_damped_trend():
    y = np.random.default_rng(0).standard_normal(30).cumsum()
    past = np.append([np.nan] * 5, y)[:, None]
    forecasts, squares = smooth(past, Parameters(*np.array([0.6, 0.2, 0.9, 0])[:, None, None]), 6)
    expected, expected_squares = holt(y, 0.6, 0.2, 0.9, 6)
    assert_allclose(forecasts.ravel(), expected)
    assert_allclose(squares, expected_squares)


def test_a_season_is_recovered_under_a_trend_and_gaps():
    shape = np.array([3.0, -1, -4, 0, 2])
    past = 0.01 * np.arange(63) + shape[np.arange(-63, 0) % 5]
    past[[20, 41, 42]] = np.nan
    assert_allclose(season_shape(past[:, None], 5).ravel(), shape, atol=0.03)


def test_noise_is_given_next_to_no_season():
    shapes = season_shape(np.random.default_rng(0).standard_normal((48, 300)), 12)
    assert shapes.std() < 0.2  # The plain means of four cycles would have 0.5.


def test_each_series_gets_its_own_parameters(series, split, fit):
    noise = np.random.default_rng(0).standard_normal(500)
    task, _ = split([series(noise, "noise"), series(noise.cumsum(), "walk")])
    alphas = fit(task, "smoother").model.parameters[..., 0]
    assert alphas[0].max() <= 0.1
    assert alphas[1].min() >= 0.75


def test_a_trend_and_a_season_are_continued_from_any_phase(series, split, fit, mae, wave):
    task, test = split([series(wave())], horizon=12, season=12)
    model = fit(task, "smoother").model
    floor = 0.3 * np.sqrt(2 / np.pi)
    assert mae(model, test) < 1.5 * floor
    assert mae(model, Panel([series(wave(seed=1)[5:])]).windows(150, 235, 12)) < 1.5 * floor


def test_filled_points_are_ignored(series, split, fit, wave):
    observed = np.random.default_rng(0).random(240) > 0.2
    forecasts = []
    for filler in (20, 500):
        task, test = split([series(np.where(observed, wave(), filler), "y", observed)], season=12)
        forecasts.append(fit(task, "smoother").model.forecast(test))
    assert_allclose(*forecasts)
