import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curvefit.errors import FormulaError
from curvefit.formula.language.expansion import expand
from curvefit.formula.language.expression import evaluate
from curvefit.formula.language.parser import parse
from curvefit.formula.language.tokens import MAX_LENGTH


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2*3 - 4/8", 6.5),
        ("8/4/2 - 1 - 1", -1),
        ("-x^2", -9),
        ("2^3**2", 512),
        ("2*x^-1", 2 / 3),
        ("1.5e1 + .5 + 2.", 17.5),
        ("ln(x) - log(x) + arctan(1) + atan(1)", math.pi / 2),
        ("np.exp[0] * pi", math.pi),
        ("pow(x, 2) + max(x, 5)", 14),
        ("f(x) = 2·x² − x⁻¹", 18 - 1 / 3),
        ("9**9**9**9", math.inf),
    ],
)
def test_arithmetic_is_the_usual_one(text, expected):
    assert evaluate(parse(text).tree, {"x": np.float64(3)}) == pytest.approx(expected)


def test_every_other_name_is_a_plain_name():
    tree = parse("E*N + gamma*lambda + I*e + τ + `area (m²)`").tree
    assert tree.names == ("E", "N", "gamma", "lambda", "I", "e", "τ", "area (m²)")


def test_the_left_side_names_y_and_may_transform_it():
    formula = parse("ln(volts) = a*x")
    assert (formula.response, formula.transform) == ("volts", "log")


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("a*exp(-x/tau", 5, "never closed"),
        ("2x + 1", 1, "write *"),
        ("a*expp(x)", 2, "Did you mean 'exp'"),
        ("a*x +", 5, "the formula ends"),
        ("a $ x", 2, "found '$'"),
        ("1 + exp(x, 2)", 4, "takes 1"),
        ("y*2 = x", 0, "left side"),
        ("x + 1e999", 4, "too large"),
        ("x.__class__", 1, "found '.'"),
        ("__import__('os')", 0, "not a function"),
    ],
)
def test_a_mistake_is_shown_with_a_caret(text, column, words):
    with pytest.raises(FormulaError) as caught:
        parse(text)
    message, shown, caret = str(caught.value).split("\n")
    assert words in message
    assert (shown, caret) == (f"  {text}", f"  {' ' * column}^")


@pytest.mark.parametrize(
    "text", ["x+" * MAX_LENGTH, "(" * 900 + "x" + ")" * 900, "-" * 1500 + "x", "x^" * 900 + "x"]
)
def test_a_formula_past_the_size_limits_is_refused(text):
    with pytest.raises(FormulaError, match=r"limit|at most"):
        parse(text)


PIECES = [*"xa1.e+-*/^()[],=` ²\x1b\x00٣", "**", "exp", "max", "pi", "gaussian", "polynomial", "y"]
PIECES += [";", "dy/dx=", "y(0)=", "line", "peaks(", "weibull()"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_parses_to_something_stable_or_is_refused(text):
    try:
        formula = expand(parse(text), {"x": np.arange(3.0)})
    except FormulaError as error:
        assert str(error).replace("\n", "").isprintable()
    else:
        assert parse(formula.text).tree.names == formula.tree.names
