import pytest

from curvefit.formula.discovery.shapes import ONE, Factor, Term, bracket, column, free
from curvefit.formula.discovery.units import LUCKY_UNIT_COST, SHARED_UNITS_COST, units_cost

U, V = column(0), column(1)


def scaled(kind, *terms):
    return (Term(free(2), (Factor(kind, terms),)),)


CASES = {
    "a*exp(b*u)": (scaled("exp", Term(free(3), (U,))), 0),
    "a*sin(u)": (scaled("sin", Term(ONE, (U,))), 0),
    "a*exp(u)": (scaled("exp", Term(ONE, (U,))), LUCKY_UNIT_COST),
    "a*sin(1/u)": (scaled("sin", Term(ONE, (column(0, -1),))), LUCKY_UNIT_COST),
    "a*(u + sqrt(u))": (
        scaled("bracket", Term(ONE, (U,)), Term(ONE, (column(0, 0.5),))),
        LUCKY_UNIT_COST,
    ),
    "a*(u + v)": (scaled("bracket", Term(ONE, (U,)), Term(ONE, (V,))), SHARED_UNITS_COST),
    "1/(1 + a*u)": (
        (Term(ONE, (bracket(Term(ONE), Term(free(3), (U,)), power=-1),)),),
        LUCKY_UNIT_COST,
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_a_shape_pays_for_each_unit_that_it_assumes(text):
    shape, expected = CASES[text]
    assert units_cost(shape) == expected
