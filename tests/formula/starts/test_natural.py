import numpy as np
import pytest

from curvefit import fit
from curvefit.formula.language.parser import parse
from curvefit.formula.solve.problem import Problem
from curvefit.formula.starts.natural import natural_form

X = np.linspace(0, 10, 100)
PEAKS = "a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)"


def tidied(formula, point, **start):
    point, ones = np.array(point, dtype=float), np.ones(len(X))
    y = -Problem(parse(formula).tree, {"x": X}, 0 * X, ones).residuals(point)
    with np.errstate(all="ignore"):
        return natural_form(Problem(parse(formula).tree, {"x": X}, y, ones), point, start)


@pytest.mark.parametrize(
    ("formula", "found", "natural"),
    [
        ("a/s*exp(-((x - m)/s)^2)", [-2, -1, 5], [2, 1, 5]),
        ("a*exp(-((x - m)/s)^2)", [-2, 5, -1], [-2, 5, 1]),
        ("a*sin(w*x + p)", [-2, 3, 1 + 20 * np.pi], [2, 3, 1 - np.pi]),
        ("a*sin(w*x + p)", [2, -3, 1], [2, 3, np.pi - 1]),
        ("a*cos(2*pi*(x - t0)/T)", [-2, 10.5, 4], [2, 0.5, 4]),
        ("a*tanh(k*x)", [-2, -1], [2, 1]),
        ("a*exp(-k*x)", [2, -0.3], [2, -0.3]),
        (PEAKS, [1, 7, -0.5, 2, 3, 1], [2, 3, 1, 1, 7, 0.5]),
        ("a*exp(-x/u) + b*exp(-x/v)", [1, 5, 2, 0.5], [2, 0.5, 1, 5]),
    ],
)
def test_equal_fits_are_given_in_their_natural_form(formula, found, natural):
    assert tidied(formula, found) == pytest.approx(natural)


def test_start_values_set_the_order_and_the_signs():
    assert tidied(PEAKS, [2, 3, 1, 1, 7, 0.5], m=8, s=-1) == pytest.approx([1, 7, -0.5, 2, 3, 1])


def test_a_frequency_is_not_aliased_unless_a_bound_asks():
    x = np.arange(60.0)
    y = np.sin(2 * np.pi * 1.45 * x)
    assert fit(x, y, "sine").parameters["frequency"].value == pytest.approx(0.45)
    bounded = fit(x, y, "sine", bounds={"frequency": (1, 1.5)})
    assert bounded.parameters["frequency"].value == pytest.approx(1.45)
