import re

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.special import voigt_profile

from curvefit import fit
from curvefit.cli import main
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.expression import evaluate
from curvefit.formula.language.families import FAMILIES
from curvefit.formula.language.parser import parse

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
    "polynomial": (1 + 2 * X - 3 * X**2, [1, 2, -3]),
    "broken_line": (np.interp(X, [0, 4, 10], [0, 8, 2]), [8, 2, 4, -1]),
    "biexponential": (3 * np.exp(-2 * X) + np.exp(-X / 4), [3, 0.5, 1, 4]),
    "stretched_exponential": (3 * np.exp(-np.sqrt(X / 4)) + 2, [3, 4, 0.5, 2]),
    "arrhenius": (3 * np.exp(-5 / X), [3, 5 * 8.314462618]),
    "gompertz": (3 * stats.gumbel_r.cdf(X, 4, 0.5), [3, 2, 4]),
    "weibull": (3 * stats.weibull_min.cdf(X, 2.5, scale=4), [3, 4, 2.5]),
    "michaelis_menten": (3 / (1 + 2 / X), [3, 2]),
    "dose_response": (1 + 4 * X**2 / (9 + X**2), [1, 5, 3, 2]),
    "dose_response5": (1 + 4 * stats.burr.cdf(X, 3, 0.5, scale=4), [1, 5, 4, 3, 0.5]),
    "pseudo_voigt": (
        0.9 * stats.cauchy.pdf(X, 4, 0.5) + 2.1 * stats.norm.pdf(X, 4, np.log(256) ** -0.5) + 2,
        [3, 4, 1, 0.3, 2],
    ),
    "tailing_peak": (3 * stats.exponnorm.pdf(X, 2, 4, 0.5) + 2, [3, 4, 0.5, 1, 2]),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_recovers_its_own_curve(name):
    y, expected = CURVES[name]
    result = fit(X, y, name)
    assert [one.value for one in result.parameters.values()] == pytest.approx(expected)
    assert result.converged and not [text for text in result.warnings if "kelvin" not in text]


def published(text, *values, y=None):
    """The derived values of `text`, and its curve as a function."""
    formula = expand(parse(text), {"x": X}, y, offset=False)
    names = [name for name in formula.tree.names if name != "x"]
    known = dict(zip(names, np.float64(values), strict=True))
    derived = {name: float(evaluate(tree, known)) for name, tree in formula.derived.items()}
    return known | derived, lambda x: evaluate(formula.tree, known | {"x": np.float64(x)})


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.peak])
def test_a_peak_publishes_the_sizes_that_its_curve_has(name):
    sizes, curve = published(f"2*{name}", *CURVES[name][1][:-1])
    x = 4 + np.sinh(np.linspace(-12, 12, 400_001))
    y = curve(x)
    assert sizes["height"] == pytest.approx(y.max(), rel=1e-6)
    assert sizes["fwhm"] == pytest.approx(np.ptp(x[y > y.max() / 2]), rel=3e-4)
    # An area that is a parameter does not include the factor.
    factor = 2 if FAMILIES[name].scale == "area" else 1
    assert factor * sizes["area"] == pytest.approx(np.trapezoid(y, x), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "values", "key", "level"),
    [
        ("exponential", [4, 3], "half_life", 2),
        ("exponential", [4, -3], "doubling_time", 8),
        ("stretched_exponential", [4, 3, 0.6], "half_life", 2),
        ("weibull", [4, 3, 1.7], "median", 2),
        ("hill", [4, 3, 1.7], "ec50", 2),
        ("dose_response5", [1, 5, 3, 1.7, 0.4], "ec50", 3),
    ],
)
@pytest.mark.parametrize("y", [X, -X])
def test_a_published_place_is_where_the_curve_has_halved_or_doubled(name, values, key, level, y):
    sizes, curve = published(name, *values, y=y)
    assert curve(sizes[key]) == pytest.approx(level)


def test_growth_has_no_half_life():
    assert np.isnan(published("exponential", 4, -3)[0]["half_life"])


@pytest.mark.parametrize("sign", [1, -1])
def test_a_dose_response_takes_zero_doses_and_keeps_top_above_bottom(sign):
    dose = np.repeat([0, 0.1, 0.3, 1, 3, 10, 30], 2)
    y = 3 + sign * (4 * dose**2 / (4 + dose**2) - 2)
    found = {name: one.value for name, one in fit(dose, y, "Dose-response").parameters.items()}
    assert found == pytest.approx({"bottom": 1, "top": 5, "ec50": 2, "slope": 2})


def test_the_help_and_the_manual_name_every_family(root):
    manual = (root / "docs" / "formula-language.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"\w+", CliRunner().invoke(main, ["fit", "--help"]).output))
    assert set(FAMILIES) <= listed & set(re.findall(r"^\| `(\w+)", manual, re.MULTILINE))
