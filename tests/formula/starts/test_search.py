import runpy

import numpy as np
import pytest
from scipy.optimize import curve_fit

from curvefit import fit

NIST_PROBLEMS, RANDOM_FORMULAS = 27, 32


@pytest.fixture(scope="module")
def problems(root):
    return runpy.run_path(str(root / "benchmarks" / "formula_problems.py"))


@pytest.fixture
def nist(request, problems, shared_data):
    return problems["nist_case"](sorted((shared_data / "nist").glob("*.dat"))[request.param])


@pytest.mark.parametrize("nist", range(NIST_PROBLEMS), indirect=True)
def test_nist_is_solved_with_no_start(nist):
    result = fit(nist.columns, nist.y, nist.formula)
    assert result.converged
    assert result.rss == pytest.approx(nist.rss, rel=1e-8, abs=1e-24)


@pytest.mark.parametrize("nist", range(1, NIST_PROBLEMS, 3), indirect=True)
def test_nist_digits_from_the_harder_start(nist):
    result = fit(nist.columns, nist.y, nist.formula, start=nist.starts[0])
    for name, found in result.parameters.items():
        assert found.value == pytest.approx(nist.truth[name], rel=1e-9, abs=0)
        if nist.rss > 1e-20:
            assert found.stderr == pytest.approx(nist.stderr[name], rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(RANDOM_FORMULAS))
def test_a_random_problem_is_fitted_as_well_as_by_the_truth(problems, seed):
    case = problems["random_case"](seed)
    result = fit(case.columns, case.y, case.formula)
    assert result.converged
    assert result.rss <= case.rss


def test_a_peak_of_a_few_points_is_found_among_many():
    x = np.arange(30_000.0)
    y = np.random.default_rng(0).normal(np.exp(-(((x - 27_123) / 2) ** 2)), 0.02)
    assert fit(x, y, "gaussian").parameters["center"].value == pytest.approx(27_123, abs=0.2)


def test_a_chirp_of_many_cycles_is_followed():
    x = np.linspace(0, 10, 600)
    y = np.sin(2 * np.pi * (1.2 * x + 0.3 * x**2) + 1)
    assert fit(x, y, "a*sin(2*pi*(f*x + k*x^2) + p)").parameters["k"].value == pytest.approx(0.3)


def test_the_same_data_gives_the_same_fit_in_any_row_order():
    rng = np.random.default_rng(0)
    x, order = np.linspace(0, 5, 40), rng.permutation(40)
    y = rng.normal(np.exp(-x), 0.05)
    assert fit(x, y, "exponential").parameters == fit(x[order], y[order], "exponential").parameters


def test_many_rows_give_the_values_and_errors_of_scipy_started_at_the_truth():
    def peak(x, a, m, s, c):
        return a * np.exp(-(((x - m) / s) ** 2)) + c

    x = np.linspace(0, 10, 120_000)
    y = np.random.default_rng(0).normal(peak(x, 5, 6, 1, 1), 0.2)
    values, covariance = curve_fit(peak, x, y, [5, 6, 1, 1])
    found = fit(x, y, "a*exp(-((x - m)/s)^2) + c").parameters.values()
    assert [one.value for one in found] == pytest.approx(values, rel=1e-7)
    assert [one.stderr for one in found] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
