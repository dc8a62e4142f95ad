import numpy as np

from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Sample
from curvefit.formula.discovery.choice import choose
from curvefit.formula.discovery.request import FUNCTIONS
from curvefit.formula.discovery.shapes import ONE, Factor, Term, bracket, column, free

X = np.linspace(1, 5, 1000)[None]
U = column(0)
LINE = Term(free(2), (U,))


def tangle(size):
    """size*u^2*sin(3*u/(1 + 0.1*u))/(1 + 0.2*u)"""
    chirp = Term(free(3), (U, bracket(Term(ONE), Term(free(0.1), (U,)), power=-1)))
    damping = bracket(Term(ONE), Term(free(0.2), (U,)), power=-1)
    return Term(free(size), (column(0, 2), Factor("sin", (chirp,)), damping))


def chosen(truth, *others):
    y = shapes.values(truth, X) + np.random.default_rng(0).normal(0, 0.05, X.size)
    sample = Sample(X, y, (np.ones(X.size),), frozenset(FUNCTIONS), 80)
    ranked = sorted((sample.fitted(one, 0) for one in (truth, *others)), key=lambda one: one.score)
    assert ranked[0].key == shapes.key(truth)
    choice = choose(ranked, ranked, sample)
    return choice.candidate.key, choice.only_mimics


def test_a_long_formula_that_gains_little_gives_way_to_the_plain_law():
    assert chosen((LINE, tangle(0.006)), (LINE,)) == (shapes.key((LINE,)), False)


def test_a_long_formula_that_leaves_only_noise_is_kept():
    truth = (LINE, tangle(0.3))
    assert chosen(truth, (LINE,)) == (shapes.key(truth), False)


def test_a_tangled_formula_that_more_terms_improve_is_a_mimic():
    ripples = (
        Term(free(0.025), (Factor("sin", (Term(free(k), (U,)),)),)) for k in range(20, 120, 10)
    )
    mimic = (LINE, tangle(0.3))
    assert chosen((*mimic, *ripples), mimic, (LINE,)) == (shapes.key((LINE,)), True)
