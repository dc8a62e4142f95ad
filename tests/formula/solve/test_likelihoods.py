import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from curvefit import CurvefitError, fit

X = np.linspace(0, 10, 60)
MEAN = np.exp(2 - 0.3 * X)
DESIGN = np.c_[np.ones(60), X]
GROWTH = "exp(a + b*x)"


def generalised(y, curve, slope, variance, scaled=False):
    """Values and errors of a generalised linear model, by iteratively reweighted least squares."""
    values = np.array([2, -0.3])
    for _ in range(60):
        mean = curve(DESIGN @ values)
        jacobian = DESIGN * (slope(mean) / np.sqrt(variance(mean)))[:, None]
        pearson = (y - mean) / np.sqrt(variance(mean))
        values += np.linalg.lstsq(jacobian, pearson)[0]
    scale = pearson @ pearson / 58 if scaled else 1
    return np.c_[values, np.sqrt(scale * np.diag(np.linalg.inv(jacobian.T @ jacobian)))]


def table(result):
    return [(one.value, one.stderr) for one in result.parameters.values()]


def warned(result, words):
    return any(words in warning for warning in result.warnings)


def test_poisson_noise_is_poisson_regression():
    y = np.random.default_rng(0).poisson(MEAN)
    result = fit(X, y, GROWTH, noise="poisson")
    assert_allclose(table(result), generalised(y, np.exp, abs, abs), rtol=1e-6)
    assert_allclose(result.rss, 2 * special.kl_div(y, result.predict(X)).sum())
    assert result.warnings == ()


@pytest.mark.parametrize("out_of", [1, 20])
def test_binomial_noise_is_logistic_regression_on_counts_or_shares(out_of):
    y = np.random.default_rng(0).binomial(20, MEAN / (1 + MEAN))
    result = fit(X, y / out_of, "1/(1 + exp(-a - b*x))", noise="binomial", trials=20)
    expected = generalised(y / 20, special.expit, lambda p: p - p * p, lambda p: (p - p * p) / 20)
    assert_allclose(table(result), expected, rtol=1e-6)


@pytest.mark.parametrize("rate", [0.3, 6])
def test_relative_noise_is_gamma_regression_over_any_number_of_decades(rate):
    noise = np.random.default_rng(0).normal(1, 0.1, 60)
    expected = generalised(MEAN * noise, np.exp, abs, np.square, scaled=True)
    expected[1, 0] += 0.3 - rate
    result = fit(X, np.exp(2 - rate * X) * noise, GROWTH, noise="relative")
    assert_allclose(table(result), expected, rtol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_overdispersion_is_reported(seed):
    rng = np.random.default_rng(seed)
    y = rng.poisson(10 * MEAN * rng.gamma(4, 0.25, 60))
    result = fit(X, y, GROWTH, noise="poisson")
    assert_allclose(
        result.dispersion, np.sum((y - result.predict(X)) ** 2 / result.predict(X)) / 58
    )
    assert warned(result, "overdispersed")


def test_litters_that_differ_are_overdispersed():
    rng = np.random.default_rng(0)
    y = rng.binomial(20, rng.beta(2, 2, 60))
    assert warned(fit(X, y, "p", noise="binomial", trials=20), "overdispersed")


def test_a_background_of_no_counts_is_not_known_exactly():
    y = np.where(X < 2, 30, 0)
    result = fit(X, y, "a*heaviside(2 - x) + b*heaviside(x - 2)", noise="poisson")
    assert_allclose(result.parameters["b"].stderr, 1 / np.sum(y == 0), rtol=1e-3)
    assert warned(result, "the error of b is only a rough guide")


def test_tails_that_fall_to_zero_by_their_shape_are_no_fault():
    y = np.random.default_rng(0).poisson(50 * np.exp(-((X - 5) ** 2)))
    assert fit(X, y, "a*exp(-((x - m)/s)^2)", noise="poisson").warnings == ()


@pytest.mark.parametrize("noise", ["poisson", "relative"])
def test_residuals_that_grow_name_their_flag(noise):
    rng, x = np.random.default_rng(0), np.linspace(0, 15, 200)
    mean = 500 * np.exp(-x / 3)
    y = rng.poisson(mean) if noise == "poisson" else rng.normal(mean, mean / 10)
    assert warned(fit(x, y, "a*exp(-x/tau)"), f"--noise {noise}")


@pytest.mark.parametrize(
    ("y", "settings", "words"),
    [
        (X - 1, {"noise": "poisson"}, "cannot be negative"),
        (X, {"noise": "poisson", "sigma": 1}, "Leave out"),
        (X - 1, {"noise": "relative"}, "one side of zero"),
        (X.round(), {"noise": "binomial"}, "number of trials"),
        (X.round(), {"noise": "binomial", "trials": 5}, "6 successes in 5 trials"),
        (X, {"trials": 5}, "belongs to"),
        (X, {"noise": "poison"}, "Did you mean 'poisson'"),
    ],
)
def test_bad_input_is_explained(y, settings, words):
    with pytest.raises(CurvefitError, match=words):
        fit(X, y, "line", **settings)


def test_single_outcomes_with_a_few_ties_show_no_lack_of_fit():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 600).round(3)
    y = rng.random(600) < special.expit(x)
    assert fit(x, y, "1/(1 + exp(-k*x))", noise="binomial").lack_of_fit.p > 0.05


@pytest.mark.parametrize("height", [1, 100])
def test_counts_low_or_high_show_a_real_lack_of_fit(height):
    x = np.repeat(X[::2], 4)
    y = np.random.default_rng(0).poisson(height * (1 + np.sin(x)))
    test = fit(x, y, "c", noise="poisson").lack_of_fit
    assert test.p < 0.001 and (test.df1, test.df2) == (29, None)


def test_overdispersed_replicates_are_no_lack_of_fit():
    y = np.random.default_rng(0).negative_binomial(3, 0.03, 60)
    result = fit(np.repeat(range(10), 6), y, "a + b*x", noise="poisson")
    assert result.lack_of_fit.p > 0.05 and result.lack_of_fit.df2 == 50
    assert warned(result, "overdispersed")
