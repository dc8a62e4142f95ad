import numpy as np
import pytest
from scipy.special import voigt_profile

from curvefit import fit
from curvefit.errors import FormulaError
from curvefit.formula.language.families import FAMILIES, expand

X = np.linspace(0.1, 10, 80)
CURVES = {
    "constant": (0 * X + 2, [2]),
    "line": (3 * X + 2, [3, 2]),
    "exponential": (3 * np.exp(-X / 4) + 2, [3, 4, 2]),
    "power": (3 * X**0.5 + 2, [3, 0.5, 2]),
    "logistic": (3 / (1 + np.exp(-(X - 4) / 0.5)) + 2, [3, 4, 0.5, 2]),
    "hill": (3 * X**1.5 / (4**1.5 + X**1.5) + 2, [3, 4, 1.5, 2]),
    "gaussian": (3 * np.exp(-((X - 4) ** 2) / (2 * 0.5**2)) + 2, [3, 4, 0.5, 2]),
    "lorentzian": (3 * 0.5**2 / ((X - 4) ** 2 + 0.5**2) + 2, [3, 4, 0.5, 2]),
    "voigt": (3 * voigt_profile(X - 4, 0.5, 0.3) + 2, [3, 4, 0.5, 0.3, 2]),
    "sine": (3 * np.sin(np.pi * X - 1) + 2, [3, 0.5, -1, 2]),
    "damped_sine": (3 * np.exp(-X / 4) * np.sin(np.pi * X - 1) + 2, [3, 4, 0.5, -1, 2]),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_recovers_its_own_curve(name):
    y, expected = CURVES[name]
    result = fit(X, y, name)
    assert [one.value for one in result.parameters.values()] == pytest.approx(expected)
    assert result.converged and not result.warnings


def test_families_that_share_names_are_numbered():
    assert expand("power + Power + line", X) == (
        "amplitude1*x^exponent1 + amplitude2*x^exponent2 + slope*x + intercept"
    )


def test_a_family_mixes_with_written_terms_and_a_left_side():
    assert expand("log(y) = a*(x + line) + polynomial(1)", X) == "log(y) = a*(x + line) + c0 + c1*x"


def test_x_far_from_zero_is_counted_from_its_start():
    result = fit(1.7e9 + 1000 * X, CURVES["exponential"][0], "exponential")
    assert "(x - 1700000100)" in result.formula
    assert result.parameters["tau"].value == pytest.approx(4000)


@pytest.mark.parametrize("text", ["gausian + line", "polynomial(99)"])
def test_a_wrong_family_is_refused(text):
    with pytest.raises(FormulaError, match=r"Did you mean 'gaussian'|degree"):
        expand(text, X)
