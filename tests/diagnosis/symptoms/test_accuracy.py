"""`poor`, and its measured causes."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from tests.diagnosis.handmade import (
    NOISY,
    SALES,
    WALK,
    WINDOW,
    dense,
    linear,
    model_of,
    recurrence,
    windows,
)

from keras import layers  # isort: skip


@pytest.mark.parametrize(
    ("parts", "y", "cause"),
    [
        (lambda: [dense(-recurrence())], NOISY, "wrong sign"),
        (lambda: [layers.Rescaling(0.01, -5), dense(recurrence())], SALES, "inverse scaling"),
        (lambda: [dense(recurrence(3))], NOISY, "2 steps later"),
        (lambda: [dense(recurrence() - np.eye(WINDOW)[-1])], NOISY, "change from the last"),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, windows])
def test_a_poor_model_is_told_its_cause(parts, y, cause, form):
    found = curvefit.diagnose(model_of(*parts()), form(y))
    assert (found.verdict, found.is_fault) == ("poor", True)
    assert cause in found.cause


def test_a_model_that_is_a_little_worse_stays_healthy_and_is_told():
    found = curvefit.diagnose(model_of(dense(recurrence(), 0.05)), NOISY)
    assert found.verdict == "healthy"
    assert "worse than the 'linear' baseline" in found.cause


def test_a_window_shorter_than_the_season_is_named():
    months = np.arange(240)
    sales = np.sin(np.pi * months / 6) + np.sin(np.pi * months / 2) / 4 + WALK[:240]
    found = curvefit.diagnose(linear([-0.1, 0, 0.7]), sales)
    assert found.verdict == "poor"
    assert "window of 13" in found.remedy


def test_a_model_of_another_column_is_poor_and_not_blind_to_heights():
    table = np.c_[NOISY, np.cos(np.arange(600) / 13)]
    x = sliding_window_view(table[:-1], (WINDOW, 2))[:, 0]
    model = linear(np.outer(np.eye(WINDOW)[-1], [0.05, 1]).ravel(), shape=(WINDOW, 2))
    assert curvefit.diagnose(model, (x, NOISY[WINDOW:])).verdict == "poor"
