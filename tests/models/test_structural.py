import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.models.structural.components import DIMENSIONS, filter_of, variogram


@pytest.mark.parametrize("seed", range(5))
def test_a_filter_is_ordinary_kriging(seed):
    random, rows, horizon = np.random.default_rng(seed), 20, 3
    candidate, y = random.random(DIMENSIONS), random.standard_normal(rows).cumsum()
    half = variogram(candidate, np.arange(rows + horizon + 0.0), [4])
    between = half[np.abs(np.arange(rows)[:, None] - np.arange(rows + horizon))]
    system = np.block([[between[:, :rows], np.ones((rows, 1))], [np.ones(rows), 0]])
    right = np.vstack([between[:, rows:], np.ones(horizon)])
    solved = np.linalg.solve(system, right)

    found = filter_of(candidate, rows - 1, horizon, [4])
    innovations = np.linalg.solve(found.factor, y[-2::-1] - y[-1])
    assert_allclose(y[-1] + found.weights @ innovations, y @ solved[:rows], atol=1e-6)
    assert_allclose(found.variances[:, -1], np.sum(solved * right, axis=0), rtol=1e-6)


def test_it_comes_near_the_noise_of_a_seasonal_trend(series, split, fit, mae, wave):
    task, test = split([series(wave(noise=0.3))], season=12)
    noise = np.abs(wave(noise=0.3) - wave(noise=0))[test.origin[0] :].mean()
    assert mae(fit(task, "structural").model, test) < 1.25 * noise


def test_steady_growth_goes_on_compounding(series, split, fit):
    y = 100 * 1.08 ** np.arange(40) * np.exp(0.005 * np.random.default_rng(0).standard_normal(40))
    task, test = split([series(y)], window=4, horizon=6)
    assert_allclose(fit(task, "structural").model.forecast(test), test.targets(6), rtol=0.04)


def test_its_intervals_hold_a_random_walk(series, split, fit):
    walks = np.random.default_rng(0).standard_normal((100, 60)).cumsum(axis=1)
    task, test = split([series(y, str(place)) for place, y in enumerate(walks)], horizon=3)
    bounds, actual = (
        fit(task, "structural").model.distribution(test).at([0.05, 0.95]),
        test.targets(3),
    )
    assert 0.85 < np.mean((bounds[..., 0] < actual) & (actual < bounds[..., 1])) < 0.95
