import pytest

from curvefit.formula.discovery.shapes import ONE, Constant, Term, bracket, column, free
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
    ],
)
def test_a_formula_is_written_as_a_textbook_has_it(term, text):
    assert written(as_formula(readable((term,)), ["u", "v"]).tree) == text
