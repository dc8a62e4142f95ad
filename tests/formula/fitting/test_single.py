import numpy as np
import pandas as pd
import pytest
from scipy import stats

from curvefit import fit
from curvefit.errors import DataError, FormulaError

X = np.linspace(0, 10, 80)
NOISE = np.random.default_rng(1).normal(0, 0.05, len(X))
DECAY, FORMULA = 3 * np.exp(-X / 2) + 1 + NOISE, "a*exp(-x/tau) + c"
TWO_PEAKS = 2 * np.exp(-((X - 3) ** 2) / 0.1) + np.exp(-((X - 7) ** 2) / 0.1) + NOISE


def values(result):
    return [one.value for one in result.parameters.values()]


def test_a_good_fit_has_no_warning():
    result = fit(X, DECAY, FORMULA)
    assert values(result) == pytest.approx([3, 2, 1], rel=0.03)
    assert result.converged and result.warnings == ()


def test_a_fixed_value_is_held_and_costs_no_degree_of_freedom():
    result, shape = fit(X, DECAY, FORMULA, fix={"tau": 2, "c": 1}), np.exp(-X / 2)
    assert values(result) == pytest.approx([shape @ (DECAY - 1) / (shape @ shape), 2, 1])
    assert result.parameters["tau"].fixed and result.dof == len(X) - 1


@pytest.mark.parametrize(("name", "bound"), [("tau", (None, 1.5)), ("a", (0, 2.5))])
def test_a_bound_that_binds_acts_as_a_fixed_value_and_is_reported(name, bound):
    result = fit(X, DECAY, FORMULA, bounds={name: bound})
    assert values(result) == pytest.approx(values(fit(X, DECAY, FORMULA, fix={name: bound[1]})))
    assert result.converged and f"{name} sits on its bound" in result.warnings[0]


def test_a_start_picks_one_peak_of_two_and_the_better_fit_is_mentioned():
    result = fit(X, TWO_PEAKS, "gaussian", start={"center": 7})
    assert result.parameters["center"].value == pytest.approx(7, abs=0.05)
    assert "Without --start the fit is closer" in result.warnings[-1]


def test_a_start_that_misses_is_overruled():
    result = fit(X, np.sin(8 * X) + NOISE, "a*sin(w*x)", start={"a": 1, "w": 1})
    assert values(result) == pytest.approx([1, 8], rel=0.02)
    assert "--start led to a worse fit" in result.warnings[-1]


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_a_robust_fit_ignores_outliers(share):
    rng, count = np.random.default_rng(0), int(share * len(X))
    y = DECAY.copy()
    y[rng.choice(len(X), count, replace=False)] += rng.uniform(5, 500, count)
    result = fit(X, y, FORMULA, robust=True)
    assert values(result) == pytest.approx([3, 2, 1], rel=0.05)
    assert result.parameters["tau"].stderr < 0.1
    assert f"no weight to {count} of" in result.warnings[-1]


@pytest.mark.parametrize(
    ("y", "formula", "keywords", "words"),
    [
        (DECAY, "a*b*exp(-x/tau) + c", {}, "a and b cannot be told apart"),
        (DECAY, "a*e^(-x/tau) + c", {}, "Euler"),
        (DECAY, "a*e^(-x/2) + c", {}, "Euler"),
        (2 * X + 1 + NOISE, FORMULA, {}, "can hardly be told apart"),
        (DECAY, "line", {}, "pattern"),
        (DECAY + 0.1 * np.sin(17 * X), FORMULA, {}, "pattern"),
        (NOISE, "gaussian", {}, "only noise"),
        (DECAY + 2 * (np.arange(len(X)) == 40), FORMULA, {}, "--robust"),
        (DECAY, FORMULA, {"sigma": 0.01}, "sigma is too small"),
    ],
)
def test_a_doubtful_fit_says_why(y, formula, keywords, words):
    assert words in " ".join(fit(X, y, formula, **keywords).warnings)


def test_repeated_terms_keep_plain_values_and_the_rest_keep_their_errors():
    result = fit(X, 2 * X + 1 + NOISE, "a*x + b + c")
    a, b, c = result.parameters.values()
    assert abs(b.value) + abs(c.value) == pytest.approx(1, abs=0.05)
    assert (b.stderr, c.stderr) == (None, None) and 0 < a.stderr < 0.01


def test_a_fit_that_heads_for_infinity_has_not_converged():
    assert not fit(X, 2 * X + 1, FORMULA).converged


def test_a_formula_that_overflows_far_from_zero_fails_with_the_cure():
    result = fit(1.7e9 + X, DECAY, FORMULA)
    assert not result.converged
    assert "(x - 1700000000)" in " ".join(result.warnings)


def test_too_few_points_are_a_warning_and_then_an_error():
    result = fit(X[:60:20], DECAY[:60:20], FORMULA)
    assert result.dof == 0 and result.parameters["tau"].stderr is None
    assert "Too few points" in result.warnings[0]
    with pytest.raises(DataError, match="2 points cannot determine 3"):
        fit(X[:2], DECAY[:2], FORMULA)


@pytest.mark.parametrize("formula", ["a*log(x - 100)", "a*x*9**9**9**9"])
def test_a_formula_that_is_never_defined_is_refused(formula):
    with pytest.raises(FormulaError, match="undefined or infinite"):
        fit(X, DECAY, formula)


def test_the_row_that_breaks_a_formula_is_named():
    with pytest.raises(FormulaError, match="at x = 0,"):
        fit(X, DECAY, "a*log(x) + b")


def test_a_step_switches_off_a_factor_that_is_undefined_before_it():
    y = 2 * np.maximum(X - 4.3, 0) ** 1.5 + 1 + NOISE
    result = fit(X, y, "a*(x - x0)^n*heaviside(x - x0) + c")
    assert values(result) == pytest.approx([2, 4.3, 1.5, 1], rel=0.03)
    assert result.predict(0) == result.parameters["c"].value


@pytest.mark.parametrize("unit", [1e-12, 1e-9, 1, 1e6])
def test_a_product_of_parameters_is_found_in_any_unit(unit):
    formula = "N*k/2*exp(k/2*(2*mu + k*s^2 - 2*x))*erfc((mu + k*s^2 - x)/(sqrt(2)*s))"
    y = 30 * stats.exponnorm.pdf(X, 1 / (0.8 * 0.3), 2, 0.3) + NOISE
    found = values(fit(X * unit, y, formula))
    assert found == pytest.approx([30 * unit, 0.8 / unit, 2 * unit, 0.3 * unit], rel=0.02, abs=0)


def test_a_second_solution_is_mentioned_until_a_bound_rules_it_out():
    formula = "a*k1/(k2 - k1)*(exp(-k1*x) - exp(-k2*x))"
    y = 6 * 2 / (0.5 - 2) * (np.exp(-2 * X) - np.exp(-0.5 * X))
    result = fit(X, y, formula)
    assert values(result) == pytest.approx([24, 0.5, 2])
    assert "same curve comes from a = 6, k1 = 2 and k2 = 0.5" in result.warnings[0]
    bounded = fit(X, y, formula, bounds={"k1": (1, None)})
    assert values(bounded) == pytest.approx([6, 2, 0.5]) and bounded.warnings == ()
    assert fit(X, TWO_PEAKS, "gaussian + gaussian").warnings == ()


@pytest.mark.parametrize(("column", "row", "named"), [(1, 8, "x = 9 "), (0, 4, "x = 50 ")])
def test_one_mistyped_value_among_few_is_named(column, row, named):
    x = np.arange(1.0, 13)
    rows = np.array([x, np.random.default_rng(0).normal(2 * x, 0.2)])
    assert not fit(*rows, "line").warnings
    rows[column, row] *= 10
    assert any(named in text for text in fit(*rows, "line").warnings)


@pytest.mark.parametrize(
    ("family", "name", "first", "words"),
    [
        ("arrhenius", "T", 20, "kelvin"),
        ("arrhenius", "T (°C)", 400, "kelvin"),
        ("arrhenius", "T", 290, None),
        ("arrhenius", "T (K)", 20, None),
        ("dose_response", "log10 nM", 0, "dose itself"),
        ("dose_response", "analog (nM)", 0, None),
    ],
)
def test_an_x_of_the_wrong_kind_for_its_family_is_named(family, name, first, words):
    rows = {name: first + np.arange(0.0, 40, 4), "y": np.geomspace(1, 9, 10)}
    told = [text for text in fit(pd.DataFrame(rows), family).warnings if " takes " in text]
    assert [words in text for text in told] == [True] * bool(words)
