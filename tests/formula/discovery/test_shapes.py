"""Random shapes keep their curve through every rewrite, and their derivatives are right."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.blocks import Blocks
from curvefit.formula.discovery.candidates import Sample
from curvefit.formula.discovery.request import FUNCTIONS
from curvefit.formula.discovery.rounding import loosened, simplified
from curvefit.formula.discovery.shapes import ONE, Constant, Factor, Term, bracket, column, free
from curvefit.formula.discovery.shortlist import between_rows, is_smooth
from curvefit.formula.discovery.tidying import regroupings, tidy
from curvefit.formula.discovery.writing import as_formula, readable
from curvefit.formula.language.printer import written

X = np.random.default_rng(0).uniform(0.6, 1.6, (2, 60))


def sample(y):
    return Sample(X, y, (np.ones(len(y)),), frozenset(FUNCTIONS), 30)


def random_shape(rng, depth=2):
    """Positive throughout, so that it can stand under any power."""

    def number(plain):
        return free(rng.uniform(0.3, 1.2)) if rng.random() < 0.5 else Constant(rng.choice(plain))

    def factor():
        power = number([-2, -1, -1, -0.5, 1 / 3, 0.5, 1, 2])
        if depth == 0 or rng.random() < 0.55:
            return Factor("column", (), power, int(rng.integers(2)))
        kind = str(rng.choice(["bracket", "bracket", "atan", "exp"]))
        return Factor(kind, random_shape(rng, 0 if kind == "exp" else depth - 1), power)

    return tuple(
        Term(number([1, 0.5, 2]), tuple(factor() for _ in range(rng.integers(3))))
        for _ in range(rng.integers(1, 3))
    )


@pytest.mark.parametrize("seed", range(60))
def test_every_rewrite_and_its_text_keep_the_curve(seed):
    shape = random_shape(np.random.default_rng(seed))
    curve, neat = shapes.values(shape, X), tidy(shape)
    for one in (neat, *map(tidy, regroupings(neat))):
        formula = as_formula(readable(one), ["u", "v"])
        names = vars(np) | formula.values | {"u": X[0], "v": X[1]}
        assert_allclose(eval(written(formula.tree).replace("^", "**"), names), curve, rtol=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_derivatives_are_those_of_finite_differences(seed):
    shape = (*random_shape(np.random.default_rng(seed)), Term(free(1)))
    program = sample(X[0]).program(shape, 0)

    def curve(theta):
        return shapes.values(shapes.with_constants(shape, map(free, theta)), X)

    steps = 1e-6 * np.eye(len(program.theta))
    slopes = [(curve(program.theta + h) - curve(program.theta - h)) / 2e-6 for h in steps]
    assert_allclose(program.jacobian(), slopes, rtol=1e-4, atol=1e-6 * curve(program.theta).max())


def test_screening_foresees_what_a_regression_on_each_block_leaves():
    rng = np.random.default_rng(1)
    residuals, weights, basis = rng.normal(size=60), rng.uniform(1, 2, 60), rng.normal(size=(2, 60))
    with np.errstate(all="ignore"):
        blocks = Blocks(sample(X[0]))
        left, slopes = blocks.screened(weights, basis, residuals)
    for block in rng.choice(len(left), 40):
        values = shapes.product(blocks.factors(block), X)
        values = np.log(values) if blocks.logged[block] else values
        design = np.vstack([values * weights, basis]).T
        coefficients = np.linalg.lstsq(design, residuals)[0]
        rss = np.sum((residuals - design @ coefficients) ** 2)
        assert_allclose(
            [left[block], slopes[block]], [rss / np.sum(residuals**2), coefficients[0]], 2e-3
        )


@pytest.mark.parametrize(("power", "text"), [(2.003, "a*u^2"), (1.5, "a*u^1.5"), (1.87, "a*u^n")])
def test_an_exponent_is_rounded_only_where_the_data_cannot_tell(power, text):
    y = 3 * X[0] ** power + np.random.default_rng(2).normal(0, 0.03, 60)
    start = (Term(free(1), (Factor("column", (), free(1), 0), Factor("column", (), free(1), 1))),)
    with np.errstate(all="ignore"):
        found = simplified(start, 0, sample(y))
    assert written(as_formula(found.shape, ["u", "v"]).tree) == text


@pytest.mark.parametrize(
    ("at", "power", "smooth"), [(1.1, -1, False), (1.1, -2, False), (0.3, -1, True)]
)
def test_a_pole_between_the_rows_is_seen(at, power, smooth):
    shape = (Term(ONE, (bracket(Term(ONE, (column(0),)), Term(free(-at)), power=power),)),)
    assert is_smooth(shape, between_rows(X)) == smooth


def test_two_huge_terms_that_cancel_do_not_fit_exactly():
    shape = (Term(free(1e30)), Term(free(-1e30), (column(0, 0),)))
    assert_allclose(sample(X[0]).program(shape, 0).rss, X[0] @ X[0])


def test_a_constant_with_a_unit_is_not_rounded_to_pi():
    y = 5 * X[0] / (3.13 + X[0]) + np.random.default_rng(2).normal(0, 0.001, 60)
    start = (Term(free(5), (bracket(Term(ONE), Term(free(3), (column(0, -1),)), power=-1),)),)
    with np.errstate(all="ignore"):
        found = simplified(loosened(start, sample(y), spread=True), 0, sample(y))
    assert written(as_formula(readable(found.shape), ["u", "v"]).tree) == "a*u/(u + b)"
