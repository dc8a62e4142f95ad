import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from curvefit import fit

X = np.linspace(1, 10, 12)
Y = np.random.default_rng(0).normal(2 * X + 1, 0.5)


def test_a_line_matches_the_textbook():
    result, line, n = fit(X, Y, "a*x + b", level=90), stats.linregress(X, Y), len(X)
    a, b = result.parameters.values()
    rss, t = np.sum((Y - line.slope * X - line.intercept) ** 2), stats.t.ppf(0.95, n - 2)
    assert_allclose([a.value, a.stderr, b.stderr], [line.slope, line.stderr, line.intercept_stderr])
    assert_allclose([a.lower, a.upper], line.slope + np.array([-t, t]) * line.stderr)
    assert_allclose([result.rss, result.reduced_chi2], [rss, rss / (n - 2)])
    assert_allclose([result.r2, result.dof], [line.rvalue**2, n - 2])
    assert_allclose([result.aic, result.bic], n * np.log(rss / n) + np.array([4, 2 * np.log(n)]))
    assert_allclose(result.correlations["a"]["b"], -X.mean() / np.sqrt(np.mean(X**2)))


@pytest.mark.parametrize("origin", [0, 1.7e9])
@pytest.mark.parametrize(("of", "own_noise"), [("curve", 0), ("point", 1)])
def test_bands_match_the_textbook_however_far_x_is_from_zero(origin, of, own_noise):
    result, new = fit(X + origin, Y, "a*x + b"), np.array([0.0, 5.0, 20.0])
    leverage = 1 / len(X) + (new - X.mean()) ** 2 / np.sum((X - X.mean()) ** 2)
    reach = stats.t.ppf(0.975, 10) * np.sqrt(result.reduced_chi2 * (own_noise + leverage))
    centre = np.polyval(np.polyfit(X, Y, 1), new)
    assert_allclose(
        result.interval(new + origin, of=of), [centre - reach, centre + reach], atol=1e-4
    )


def test_sigma_is_taken_as_absolute():
    sigma = 0.1 * X
    values, covariance = np.polyfit(X, Y, 1, w=1 / sigma, cov="unscaled")
    found = fit(X, Y, "a*x + b", sigma=sigma).parameters.values()
    assert_allclose([one.value for one in found], values)
    assert_allclose([one.stderr for one in found], np.sqrt(np.diag(covariance)))
    assert_allclose([(one.upper - one.value) / one.stderr for one in found], 1.959964, rtol=1e-6)


def test_a_left_side_is_fitted_on_its_own_scale_and_predicts_y():
    line = np.polyfit(X, np.log(Y), 1, w=Y / 0.5)
    result = fit(X, Y, "log(y) = a*x + b", sigma=0.5)
    assert_allclose(result.predict(X), np.exp(np.polyval(line, X)))


def test_intervals_of_a_curved_formula_cover_as_stated():
    rng, hits = np.random.default_rng(0), []
    for _ in range(50):
        y = rng.normal(np.exp(-X / 3), 0.03)
        tau = fit(X, y, "a*exp(-x/tau)", level=70).parameters["tau"]
        hits.append(tau.lower < 3 < tau.upper)
    assert 0.55 < np.mean(hits) < 0.85


def test_replicates_test_the_lack_of_fit():
    x = np.repeat(X[::2], 3)
    y = np.random.default_rng(0).normal(np.sqrt(x), 0.03)
    pure = 3 * y.reshape(6, 3).var(axis=1).sum()
    f = (np.polyfit(x, y, 1, full=True)[1][0] - pure) / 4 / (pure / 12)
    result = fit(x, y, "line")
    assert_allclose([result.lack_of_fit.f, result.lack_of_fit.p], [f, stats.f.sf(f, 4, 12)])
    assert result.warnings and fit(X, Y, "line").lack_of_fit is None


def test_the_band_follows_a_sigma_that_jumps_from_row_to_row():
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 3000)
    sigma = np.where(np.arange(3000) % 3, 0.5, 5)
    y, new = rng.normal(x, sigma, (2, 3000))
    result = fit(x, y, "line", sigma=sigma)
    for lower, upper in (result.interval(x), result.interval(x + 1e-9)):
        assert 0.93 < np.mean((lower < new) & (new < upper)) < 0.97
    assert_allclose(np.ptp(result.interval(5, sigma=5)), 2 * 1.96 * 5, rtol=1e-3)


def test_a_robust_error_is_that_of_the_rows_that_are_no_outliers():
    rng, x = np.random.default_rng(0), np.linspace(0, 10, 1000)
    outlying = np.arange(1000) % 5 == 0
    y = rng.normal(2 * x + 8 * outlying, 0.5)
    found = fit(x, y, "a*x + b", sigma=0.5, robust=True).parameters["b"]
    clean = stats.linregress(x[~outlying], y[~outlying])
    assert found.value == pytest.approx(clean.intercept, abs=clean.intercept_stderr / 2)
    assert found.stderr == pytest.approx(clean.intercept_stderr / np.sqrt(0.95), rel=0.05)


def test_a_spline_leaves_a_line_on_log_spaced_x_alone():
    x = np.geomspace(1, 1e4, 100)
    result = fit(x, np.random.default_rng(0).normal(x / 100, 1), "spline")
    assert result.points - result.dof <= 4
