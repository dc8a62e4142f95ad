import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from curvefit import fit

TRUE_X = np.linspace(0, 10, 15)
NOISE = np.random.default_rng(0).normal(0, 1, (2, 15))


def test_equal_errors_give_the_principal_axis():
    x, y = TRUE_X + NOISE[0], 2 * TRUE_X + NOISE[1]
    along = np.linalg.eigh(np.cov(x, y))[1][:, 1]
    slope = fit(x, y, "line", sigma=1, x_sigma=1).parameters["slope"]
    assert_allclose(slope.value, along[1] / along[0])


def test_a_curve_matches_a_fit_in_which_every_true_x_is_a_parameter():
    x_sigma = np.linspace(0.1, 0.4, 15)
    x, y = TRUE_X + x_sigma * NOISE[0], 5 * np.exp(-TRUE_X / 3) + 0.05 * NOISE[1]

    def misses(p):
        return np.r_[(p[0] * np.exp(-p[2:] / p[1]) - y) / 0.05, (p[2:] - x) / x_sigma]

    whole = optimize.least_squares(misses, np.r_[5, 3, TRUE_X], xtol=1e-14, ftol=1e-14)
    errors = np.sqrt(np.diag(np.linalg.inv(whole.jac.T @ whole.jac)))
    result = fit(x, y, "a*exp(-x/tau)", sigma=0.05, x_sigma=x_sigma)
    found = [(one.value, one.stderr) for one in result.parameters.values()]
    assert_allclose(found, np.c_[whole.x, errors][:2], rtol=1e-5)
    assert_allclose(result.rss, 2 * whole.cost)


def test_no_error_in_x_is_least_squares():
    y = 2 * TRUE_X + NOISE[1]
    found = fit(TRUE_X, y, "line", sigma=1, x_sigma=0).parameters.values()
    assert_allclose([one.value for one in found], np.polyfit(TRUE_X, y, 1))


def test_formulas_are_compared_as_by_least_squares_where_x_is_nearly_exact():
    y, formulas = 5 * np.exp(-TRUE_X / 3) + 0.05 * NOISE[1], ("line", "a*exp(-x/tau)")
    found, plain = ([fit(TRUE_X, y, one, x_sigma=s).bic for one in formulas] for s in (1e-5, None))
    assert_allclose(found, plain, atol=0.05)


def test_r2_is_that_of_the_line_even_where_x_takes_all_the_blame():
    y = 0.3 * TRUE_X + NOISE[1]
    for x_sigma in (0.1, 30):
        result = fit(TRUE_X, y, "line", x_sigma=x_sigma)
        misses = y - result.predict(TRUE_X)
        assert_allclose(result.r2, 1 - np.mean(misses**2) / y.var(), rtol=1e-5)


@pytest.mark.parametrize("size", [1e-15, 1e15])
def test_with_y_s_noise_estimated_its_units_do_not_matter(size):
    x = np.linspace(0, 10, 20)
    y = np.random.default_rng(0).normal(5 * np.exp(-x / 3), 0.05)
    plain, scaled = (fit(x, one * y, "a*exp(-x/tau)", x_sigma=0.02) for one in (1, size))
    assert scaled.converged
    assert vars(scaled.parameters["tau"]) == pytest.approx(vars(plain.parameters["tau"]), rel=1e-3)
