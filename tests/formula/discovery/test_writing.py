import pytest

from curvefit.formula.discovery.shapes import ONE, Constant, Factor, Term, bracket, column, free
from curvefit.formula.discovery.writing import as_formula, readable
from curvefit.formula.language.printer import written

U, V = column(0), column(1)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (Term(free(-2), (bracket(Term(ONE, (U,)), Term(Constant(-1.0), (V,))),)), "a*(v - u)"),
        (
            Term(
                free(2),
                (column(0, 0.5), bracket(Term(ONE), Term(free(3), (column(0, -1),)), power=-1)),
            ),
            "a*u^1.5/(u + b)",
        ),
        (
            Term(free(2), (bracket(Term(Constant(-1.0)), Term(free(3), (U,)), power=-1),)),
            "a/(u - b)",
        ),
        (
            Term(ONE, (U, bracket(Term(ONE), Term(free(-3), (V, column(0, -1)))))),
            "u - a*v",
        ),
        (
            Term(free(2), (column(0, 0.5), Factor("tanh", (Term(ONE, (V,)),), Constant(0.5)))),
            "a*sqrt(u*tanh(v))",
        ),
    ],
)
def test_a_formula_is_written_as_a_textbook_has_it(term, text):
    assert written(as_formula(readable((term,)), ["u", "v"]).tree) == text


def test_a_polynomial_is_multiplied_out():
    shape = (Term(free(1)), Term(free(2), (U, bracket(Term(ONE), Term(free(-3), (U,))))))
    formula = as_formula(readable(shape), ["u"])
    assert (written(formula.tree), formula.values) == ("a*u - b*u^2 + c", {"a": 2, "b": 6, "c": 1})
