import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from curvefit import fit
from curvefit.errors import FormulaError
from curvefit.formula.language.closures import closure
from curvefit.formula.language.expression import differentiate, evaluate
from curvefit.formula.language.parser import parse

X = np.linspace(0, 10, 30)
RNG = np.random.default_rng(0)
NOISE = RNG.normal(0, 0.01, (2, len(X)))
SIR = "dS/dx = -b*S*I/1000; dI/dx = b*S*I/1000 - g*I; S(0) = 997; I(0) = 3; y = I"
CHAIN = "dA/dt = -k1*A; dB/dt = k1*A - k2*B; A(0) = A0; B(0) = 0"


def solved(text, x=X, **values):
    return evaluate(parse(text).tree, {"x": x} | {n: np.float64(v) for n, v in values.items()})


def values(result):
    return {name: one.value for name, one in result.parameters.items()}


@pytest.mark.parametrize(
    "text",
    [
        "dA/dx = -k*A; A(0) = 3; y = A",
        "dA/dt = -k*A, A(0) = 3, y = A",
        "dA/dt = -k*A\nA(0) = 3\ny = A",
        "dA/dx = -loss; loss = k*A; A(2) = 3*exp(-2*k); y = A",
        "dy/dx = -3*k*exp(-k*x); y(0) = 3",
    ],
)
def test_each_spelling_of_a_decay_is_solved_on_both_sides_of_its_start(text):
    x = RNG.permutation([-2, -1, 0, 1, 1, 2, 7.5])
    assert solved(text, x, k=0.5) == pytest.approx(3 * np.exp(-x / 2), rel=1e-8)


def test_derivatives_are_those_of_the_closed_form():
    at = {"x": X, "k": np.float64(0.5), "A0": np.float64(3e-9)}
    slopes = differentiate(parse("dA/dx = -k*A; A(0) = A0; y = A").tree, at, at)[1]
    decay = np.exp(-X / 2)
    for name, slope in {"k": -3e-9 * X * decay, "A0": decay, "x": -1.5e-9 * decay}.items():
        assert slopes[name] == pytest.approx(slope, rel=1e-6, abs=0)


@pytest.mark.parametrize("seed", range(4))
def test_a_stiff_linear_system_follows_its_matrix_exponential(seed):
    k1, k2, k3 = 10 ** np.random.default_rng(seed).uniform([4, 3, -1], [7, 4, 0])
    text = "dA/dx = k2*B - k1*A; dB/dx = k1*A - (k2 + k3)*B; A(0) = 1; B(0) = 0; y = B"
    exact = [expm(np.array([[-k1, k2], [k1, -k2 - k3]]) * x)[1, 0] for x in X]
    assert solved(text, k1=k1, k2=k2, k3=k3) == pytest.approx(exact, rel=1e-6, abs=1e-12)


@pytest.mark.parametrize("rate", ["k*A^2*B", "A^3 - k^2*A*B + 1", "k*A/(k + B)^2", "A*exp(-x*k)"])
def test_a_compiled_rate_has_the_value_of_its_tree(rate):
    tree, at = parse(rate).tree, {"A": 1.5, "B": -0.7, "x": 0.3}
    compiled = closure(tree, list(at), {"k": np.array([2.5])})
    assert compiled(list(at.values())) == pytest.approx(evaluate(tree, at | {"k": 2.5}))


def test_a_short_pulse_is_not_stepped_over():
    text = "dA/dx = k*heaviside(x - 6.3)*heaviside(6.4 - x); A(0) = 0; y = A"
    assert solved(text, np.array([5, 10]), k=20) == pytest.approx([0, 2], abs=1e-6)


def test_absorption_may_begin_after_a_lag():
    text = "dG/dx = -flow; dC/dx = flow - C/4; flow = k*G*heaviside(x - lag); G(0) = 50; C(0) = 0"
    late = (X - 1.3).clip(0)
    exact = 50 * 2 / (2 - 0.25) * (np.exp(-late / 4) - np.exp(-2 * late))
    assert solved(f"{text}; y = C", k=2, lag=1.3) == pytest.approx(exact, abs=1e-6)


def test_a_solution_that_blows_up_is_undefined():
    assert np.isnan(solved("dA/dx = k*A^2; A(0) = 1; y = A", k=1)[-1])


def test_an_epidemic_is_fitted_and_predicted_beyond_its_data():
    def rates(_, s):
        return [-0.5 * s[0] * s[1] / 1000, 0.5 * s[0] * s[1] / 1000 - 0.12 * s[1]]

    days = np.arange(60.0)
    infected = solve_ivp(rates, (0, 59), [997, 3], t_eval=days, rtol=1e-10, atol=1e-10).y[1]
    result = fit(days[:30], infected[:30] + 100 * NOISE[0], SIR)
    assert values(result) == pytest.approx({"b": 0.5, "g": 0.12}, rel=0.005)
    assert result.predict(59) == pytest.approx(infected[59], rel=0.02)
    assert result.converged and not result.warnings


@pytest.mark.parametrize("unit", [1e-6, 1e5])
def test_equations_and_their_closed_form_agree_in_values_and_errors(unit):
    x, y = X * unit, (3 / (1 + 29 * np.exp(-X)) + NOISE[0]) / unit
    closed = fit(x, y, "K/(1 + (K/N0 - 1)*exp(-r*x))").parameters
    for name, one in fit(x, y, "dN/dx = r*N*(1 - N/K); N(0) = N0; y = N").parameters.items():
        assert one.value == pytest.approx(closed[name].value, rel=1e-6, abs=0)
        assert one.stderr == pytest.approx(closed[name].stderr, rel=1e-4, abs=0)


def test_columns_named_after_states_are_fitted_together_each_with_its_own_noise():
    a, b = 4 * np.exp(-X), 4 / (0.25 - 1) * (np.exp(-X) - np.exp(-X / 4))
    table = pd.DataFrame({"t": X, "A": a + NOISE[0] / 10, "B": b + 10 * NOISE[1]})
    table.loc[3, "B"] = np.nan
    result = fit(table, CHAIN)
    assert values(result) == pytest.approx({"k1": 1, "k2": 0.25, "A0": 4}, rel=0.05)
    assert result.points == 2 * len(X) - 1
    narrow, wide = (np.ptp(result.interval(5.0, column=name)) for name in "AB")
    assert wide / narrow == pytest.approx(100, rel=0.4)


def test_a_column_of_doses_gives_a_run_for_each():
    dose = np.tile([1.0, 5.0], len(X) // 2)
    y = dose * np.exp(-X / 4) + NOISE[0]
    result = fit({"x": X, "dose": dose}, y, "dA/dx = -k*A; A(0) = dose; y = A")
    assert values(result) == pytest.approx({"k": 0.25}, rel=0.005)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("dI/dx = b*S*I; S(0) = 9; I(0) = 3; y = I", "S has a start value but no equation"),
        ("dA/dx = -k*A; A(0) = 1; y = B", "Add dB/dx"),
        ("dA/dx = -k*A; y = A", "A has no start value"),
        ("dA/dx = -k*A; dA/dx = k; A(0) = 1; y = A", "two equations for dA"),
        ("dA/dx = -k*A; dB/dt = k; A(0) = 1; B(0) = 1; y = A", "one variable"),
        ("dA/dx = -k*B; dB/dx = A; A(0) = 1; B(1) = 1; y = A", "at one finite x"),
        ("dA/dx = -u; u = k*v; v = u; A(0) = 1; y = A", "defined by itself"),
        ("dA/dx = gaussian; A(0) = 1; y = A", "cannot use the family"),
        ("dA/dx = -k*A; A(-1900) = A0; y = A", r"far from the data.*A\(0\)"),
    ],
)
def test_faulty_equations_are_refused_with_the_cure(text, words):
    with pytest.raises(FormulaError, match=words):
        fit(X, np.exp(-X), text)
