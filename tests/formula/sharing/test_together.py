import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

from curvefit import CurvefitError, fit

X = np.tile(np.linspace(0, 10, 12), 3)
GROUP = np.repeat([0, 1, 2], 12)
IDS = np.array(["p", "q", "r"])[GROUP]
NOISE = np.random.default_rng(3).normal(0, 0.1, 36)
LINES = "a*x + b"


def least_squares(design, y):
    values, (rss,), *_ = np.linalg.lstsq(design, y)
    covariance = np.linalg.inv(design.T @ design) * rss / (len(y) - len(values))
    return values, np.sqrt(np.diag(covariance)), rss


@pytest.mark.parametrize("difference", [0, 0.1])
def test_a_shared_slope_is_an_analysis_of_covariance(difference):
    y, own = (2 + difference * GROUP) * X + GROUP + NOISE, np.eye(3)[GROUP]
    values, errors, rss = least_squares(np.c_[X, own], y)
    apart = least_squares(np.c_[own * X[:, None], own], y)[2]
    f = (rss - apart) / 2 / (apart / 30)

    result = fit(X, y, LINES, id=IDS, share="a")
    found = [result.parameters["a"], *(one.parameters["b"] for one in result.fits.values())]
    assert_allclose([(one.value, one.stderr) for one in found], np.c_[values, errors], atol=1e-9)
    assert_allclose([result.rss, result.dof], [rss, 32])
    assert_allclose([result.sharing.f, result.sharing.p], [f, stats.f.sf(f, 2, 30)])
    assert ("the curves differ in a" in " ".join(str(result).split())) == bool(difference)


def test_a_curved_formula_matches_one_large_fit():
    def curves(x, tau, *heights):
        return np.array(heights)[GROUP] * np.exp(-x / tau)

    y = curves(X, 3, 4, -6, 80) + NOISE
    values, covariance = optimize.curve_fit(curves, X, y, [3, 4, -6, 80])
    result = fit(X, y, "a*exp(-x/tau)", id=IDS, share="tau")
    found = [result.parameters["tau"], *(one.parameters["a"] for one in result.fits.values())]
    expected = np.c_[values, np.sqrt(np.diag(covariance))]
    assert_allclose([(one.value, one.stderr) for one in found], expected, rtol=1e-5)
    assert_allclose(result.fits["q"].predict(1), values[2] * np.exp(-1 / values[0]))


def test_many_curves_find_their_own_midpoints_with_no_start():
    rng, ids = np.random.default_rng(1), np.repeat(range(30), 10)
    x, halves = np.tile([0, *np.geomspace(0.01, 100, 9)], 30), 10 ** rng.uniform(-1, 1, 30)
    y = rng.normal(5 + 95 / (1 + (x / halves[ids]) ** 1.2), 1)
    result = fit(x, y, "dose_response", id=ids, share=["top", "bottom", "slope"])
    assert result.converged
    assert_allclose([one.parameters["ec50"].value for one in result.fits.values()], halves, 0.1)


def test_a_curve_too_short_to_stand_alone_borrows_the_shared_value():
    y = 2 * X + GROUP + NOISE
    result = fit(X[:25], y[:25], LINES, id=IDS[:25], share="a")
    assert result.fits["r"].parameters["b"].value == pytest.approx(y[24])


def test_counts_are_tested_by_their_likelihood_ratio():
    y = np.random.default_rng(0).poisson(3 + GROUP)
    means = y.reshape(3, -1).mean(axis=1)[GROUP]
    ratio = 2 * (stats.poisson.logpmf(y, means) - stats.poisson.logpmf(y, y.mean())).sum()
    result = fit(X, y, "c", id=IDS, share="c", noise="poisson")
    assert_allclose(result.sharing.p, stats.chi2.sf(ratio, 2), rtol=1e-6)
    assert_allclose(result.dispersion, y.var(ddof=1) / y.mean(), rtol=1e-6)


def test_curves_with_unlike_noise_are_pointed_out():
    result = fit(X, X + NOISE * 10.0**GROUP, LINES, id=IDS, share="a")
    assert any("same in all" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("formula", "share", "words"),
    [(LINES, "c", "not a parameter"), (None, "a", "needs a formula")],
)
def test_a_name_that_cannot_be_shared_is_refused(formula, share, words):
    with pytest.raises(CurvefitError, match=words):
        fit(X, X, formula, id=IDS, share=share)


def test_separate_fits_count_only_the_values_that_they_determine():
    # At one level of u, a and b make one slope, so three separate lines have six values.
    y, own = (2 + 0.5 * GROUP) * X + 1 + NOISE, np.eye(3)[GROUP]
    rss = least_squares(np.c_[X, GROUP * X, np.ones(36)], y)[2]
    apart = least_squares(np.c_[own * X[:, None], own], y)[2]
    test = fit({"x": X, "u": GROUP}, y, "(a + b*u)*x + c", id=IDS, share="a,b,c").sharing
    assert_allclose([test.f, test.df1, test.df2], [(rss - apart) / 3 / (apart / 30), 3, 30])


def test_overdispersed_counts_are_tested_against_their_own_scatter():
    y = np.random.default_rng(0).negative_binomial(3, 0.03, 36)
    means = y.reshape(3, -1).mean(axis=1)[GROUP]
    ratio = 2 * (stats.poisson.logpmf(y, means) - stats.poisson.logpmf(y, y.mean())).sum()
    dispersion = ((y - means) ** 2 / means).sum() / 33
    test = fit(X, y, "c", id=IDS, share="c", noise="poisson").sharing
    assert_allclose(test.p, stats.f.sf(ratio / 2 / dispersion, 2, 33), rtol=1e-5)


def test_short_curves_of_true_counts_are_not_called_overdispersed():
    x, ids = np.tile([0.0, 1, 2], 8), np.repeat(range(8), 3)
    y = np.random.default_rng(0).poisson(50 + 5 * x + x**2)
    result = fit(x, y, "a + b*x + c*x^2", id=ids, share="a,b,c", noise="poisson")
    assert not any("overdispersed" in warning for warning in result.warnings)


def test_sharing_what_is_fixed_is_pointed_out():
    result = fit(X, X + NOISE, LINES, id=IDS, share="a", fix={"a": 1})
    assert "--share has no effect on a, which --fix holds." in result.notes


@pytest.mark.parametrize("share", ["top,bottom,slope,ec50", "ec50"])
def test_shared_curves_keep_top_above_bottom(share):
    doses = np.tile(np.append(0, 1e4 / 3.0 ** np.arange(9)), 3)
    y = np.random.default_rng(9).normal(5 + 95 / (1 + (doses / 80) ** 1.2), 4)
    result = fit(doses, y, "dose_response", id=np.repeat([1, 2, 3], 10), share=share)
    for one in result.fits.values():
        found = [one.parameters[name].value for name in ("bottom", "top", "slope")]
        assert_allclose(found, [5, 100, 1.2], atol=10)
        assert found[2] > 0
