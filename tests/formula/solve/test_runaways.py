import numpy as np
import pytest

from curvefit import fit

X = np.linspace(1, 10, 20)
NOISE = np.random.default_rng(0).normal(0, 0.3, 20)
CONVEX, POSITIVE = X**1.5 + NOISE, {"K": (0, None)}


@pytest.mark.parametrize("settings", [{}, {"robust": True}, {"noise": "relative"}])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_saturation_fitted_to_convex_data_heads_for_infinity(unit, settings):
    result = fit(unit * X, CONVEX, "V*x/(K + x)", bounds=POSITIVE, **settings)
    assert not result.converged
    assert "V and K are heading for infinity" in result.warnings[0]
    assert not any("told apart" in warning for warning in result.warnings)


@pytest.mark.parametrize("formula", ["a*x/b", "a*b*x", "a*exp(b + x/5)", "(a + b)*x"])
def test_parameters_that_only_trade_off_do_not(formula):
    result = fit(X, 2 * X + NOISE, formula)
    assert result.converged and "a and b cannot be told apart" in result.warnings[0]


def test_large_values_that_the_data_determines_do_not():
    result = fit(1e18 * X, 1e19 * (20 * X / (3 + X) + NOISE), "V*x/(K + x)", bounds=POSITIVE)
    assert result.converged and result.parameters["K"].value == pytest.approx(3e18, rel=0.1)
