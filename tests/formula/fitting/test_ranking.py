import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit import fit
from curvefit.errors import DataError
from curvefit.formula.language.families import FAMILIES

X = np.linspace(0.1, 10, 60)
NOISE = np.random.default_rng(0).normal(0, 0.02, len(X))


def test_the_true_family_ranks_first():
    result = fit(X, 1 / (1 + (X - 4) ** 2) + 0.5 + NOISE)
    names, scores = zip(*((one.name, one.bic) for one in result.ranking), strict=True)
    assert names[0] == "lorentzian" and result.formula == result.ranking[0].formula
    assert list(scores) == sorted(scores)
    assert "spline" in names and len(set(FAMILIES) & set(names)) >= 8


def test_a_spline_follows_a_shape_that_no_family_has_and_goes_on_straight():
    truth = np.sin(X**2 / 10) + np.tanh(X - 5)
    result = fit(X, truth + NOISE, "spline")
    assert_allclose(result.predict(X), truth, atol=0.05)
    assert 30 < result.dof < 52
    assert_allclose(np.diff(result.predict([11, 12, 13]), 2), 0, atol=1e-9)


def test_a_handful_of_points_is_too_few_to_choose():
    with pytest.raises(DataError, match="Too few points to choose"):
        fit([1.0], [2.0])
