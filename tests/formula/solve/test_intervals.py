import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from curvefit import fit

X = np.linspace(0.2, 2, 10)
NOISE = np.random.default_rng(0).normal(0, 1, 10)
SATURATION = "V*x/(K + x)"


def test_the_profile_of_a_linear_parameter_is_its_symmetric_interval():
    plain, profiled = (fit(X, X + NOISE, "line", profile=flag).parameters for flag in (False, True))
    for name, one in plain.items():
        assert_allclose([profiled[name].lower, profiled[name].upper], [one.lower, one.upper], 1e-5)


def test_at_each_end_the_best_fit_is_just_rejected():
    y = 10 * X / (2 + X) + 0.4 * NOISE
    result = fit(X, y, SATURATION, profile=True, level=90)
    found = result.parameters["K"]
    for end in (found.lower, found.upper):
        (rss,) = np.linalg.lstsq((X / (end + X))[:, None], y)[1]
        assert_allclose((rss / result.rss - 1) * 8, stats.f.ppf(0.9, 1, 8), rtol=1e-3)
    assert found.upper - found.value > 1.5 * (found.value - found.lower)


def test_the_profile_of_a_function_is_that_function_of_the_profile():
    result = fit(X, 10 * X / (2 + X) + 0.4 * NOISE, SATURATION, profile=True, derive="pK=-log10(K)")
    k, pk = result.parameters["K"], result.derived["pK"]
    assert_allclose([pk.upper, pk.lower], -np.log10([k.lower, k.upper]), atol=1e-3)


def test_counts_are_profiled_by_their_likelihood():
    y = np.array([0, 1, 0, 2, 0, 0, 1, 0, 0, 0])
    found = fit(X, y, "c", noise="poisson", profile=True).parameters["c"]
    for end in (found.lower, found.upper):
        drop = (stats.poisson.logpmf(y, 0.4) - stats.poisson.logpmf(y, end)).sum()
        assert_allclose(2 * drop, stats.chi2.ppf(0.95, 1), rtol=1e-3)


def test_a_curve_that_never_levels_off_has_no_upper_end():
    y = 30 * X / (30 + X) + 0.1 * NOISE
    (line,) = np.linalg.lstsq(X[:, None], y)[1]
    result = fit(X, y, SATURATION, profile=True)
    assert (line / result.rss - 1) * 8 < stats.f.ppf(0.95, 1, 8)
    assert result.parameters["K"].upper is None and result.parameters["K"].lower > 0
    assert any("no upper end" in warning for warning in result.warnings)
    assert any("Add --profile" in warning for warning in fit(X, y, SATURATION).warnings)


def test_a_well_measured_curve_is_not_sent_to_the_profile():
    assert fit(X, 10 * X / (0.5 + X) + 0.1 * NOISE, SATURATION).warnings == ()


def test_a_fit_that_did_not_converge_claims_no_profile():
    result = fit(X, X, "a*exp(-x/tau) + c", profile=True)
    assert not result.converged and "profile interval" not in str(result)
    assert any("intervals are symmetric" in warning for warning in result.warnings)
