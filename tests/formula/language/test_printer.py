import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from curvefit.formula.language.expression import Node, constant, evaluate, join, named, negated
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written

VALUES = {"x": np.array([0.3, 1.7]), "load (kg)": np.float64(2.5), "pi": np.float64(0.4)}
LEAVES = st.sampled_from([*map(named, VALUES), *map(constant, (1, -2, 0.5, 1e-30, np.pi))])


def grown(trees):
    pairs = st.tuples(trees, trees)
    return (
        st.builds(join, st.sampled_from("+*"), pairs)
        | st.builds(Node, st.sampled_from(["^", "max"]), pairs)
        | st.builds(Node, st.sampled_from(["1/", "exp"]), st.tuples(trees))
        | trees.map(negated)
    )


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.recursive(LEAVES, grown, max_leaves=8))
def test_any_tree_is_read_back_as_the_same_curve(tree):
    assert_allclose(evaluate(parse(written(tree)).tree, VALUES), evaluate(tree, VALUES), 1e-9)


@pytest.mark.parametrize("text", ["a - (b - x)/(c*x)^2", "-x^2 + (-x)^(1/b)", "1/x/(a + 1)"])
def test_only_the_brackets_that_are_needed_are_written(text):
    assert written(parse(text).tree) == text


def test_values_take_their_signs_into_the_text():
    tree = parse("a*(x - m)^2 + c").tree
    assert written(tree, {"a": -2.5, "m": -1 / 3, "c": -4}, 3) == "-2.5*(x + 0.333)^2 - 4"
