import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.formula.language.expression import Node, differentiate, evaluate, is_linear
from curvefit.formula.language.functions import RULES
from curvefit.formula.language.parser import parse


def arguments(op):
    first = np.array([0.2, 0.7]) + (op == "acosh")
    return dict(zip("uvw", [first, np.array([0.5, 0.4]), np.array([-0.3, 0.9])], strict=True))


@pytest.mark.parametrize("op", RULES)
def test_each_derivative_matches_a_central_difference(op):
    values = arguments(op)
    node = Node(op, tuple(Node("name", name=name) for name in "uvw"[: RULES[op].arity]))
    _, slopes = differentiate(node, values, node.names)
    for name in node.names:
        low, high = (evaluate(node, values | {name: values[name] + h}) for h in (-1e-6, 1e-6))
        assert_allclose(slopes[name], (high - low) / 2e-6, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("op", [op for op, rule in RULES.items() if rule.inverse])
def test_each_inverse_undoes_its_function(op):
    u = arguments(op)["u"]
    assert_allclose(RULES[op].inverse(RULES[op].value(u)), u)


def test_the_chain_rule_adds_up_the_uses_of_a_name():
    x, k = np.linspace(0, 2, 5), np.float64(0.7)
    _, slopes = differentiate(parse("k*exp(-k*x)").tree, {"x": x, "k": k}, ["k"])
    assert_allclose(slopes["k"], (1 - k * x) * np.exp(-k * x))


def test_an_overflow_in_a_flat_term_leaves_the_slope_of_the_other():
    tree = parse("1/(1 + exp(k*x)) + k*x + 0^k").tree
    _, slopes = differentiate(tree, {"x": np.array([1e4]), "k": np.float64(1)}, ["k"])
    assert_allclose(slopes["k"], [1e4])


@pytest.mark.parametrize(
    ("text", "linear"),
    [("a*sin(x) + (b - a)/x", True), ("a*(x + b)", False), ("x/a + b", False), ("a*a + b", False)],
)
def test_linearity_is_judged_for_the_parameters_together(text, linear):
    assert is_linear(parse(text).tree, ["a", "b"]) == linear


@pytest.mark.parametrize("tau", [1e-9, -1e-5, 0.004, 0.006])
def test_a_peak_with_next_to_no_tail_has_the_slopes_of_a_shifted_gaussian(tau):
    u = np.linspace(-4, 4, 17)
    values = {"u": u, "sigma": np.float64(1), "tau": np.float64(tau)}
    slopes = differentiate(parse("exgauss(u, sigma, tau)").tree, values, values)[1]
    bell, v = np.exp(-((u - tau) ** 2) / 2) / np.sqrt(2 * np.pi), u - tau
    wanted = {"u": -v * bell, "sigma": (v**2 - 1) * bell, "tau": (v + tau * (v**2 - 1)) * bell}
    for name, slope in wanted.items():
        assert slopes[name] == pytest.approx(slope, abs=2 * tau**2 + 1e-12)
