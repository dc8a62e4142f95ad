import numpy as np
from numpy.testing import assert_allclose

from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Sample
from curvefit.formula.discovery.moves import variations
from curvefit.formula.discovery.request import FUNCTIONS
from curvefit.formula.discovery.shapes import COLUMN, Factor, Term, free


def test_a_tiny_power_is_tried_as_a_logarithm():
    x = np.linspace(0.1, 9, 40)[None]
    sample = Sample(x, np.log(x[0]), (np.ones(40),), frozenset(FUNCTIONS), 25)
    box_cox = (Term(free(1000), (Factor(COLUMN, (), free(0.001), 0),)), Term(free(-1000)))
    [varied] = [
        one for one in variations(box_cox, sample) if shapes.key(one) == "c+c*log(1*x0^1)^1"
    ]
    assert_allclose(shapes.values(varied, x), np.log(x[0]), atol=0.01)
