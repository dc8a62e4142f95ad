"""Forecasts that are fed back."""

import pytest

import curvefit
from tests.diagnosis.handmade import SINE, dense, model_of, recurrence


@pytest.mark.parametrize(("gain", "verdict"), [(1, "healthy"), (1.02, "diverged"), (0.97, "flat")])
def test_errors_that_show_only_when_forecasts_are_fed_back(gain, verdict):
    found = curvefit.diagnose(model_of(dense(recurrence(gain=gain))), SINE)
    assert (found.verdict, found.test.r2 > 0.99) == (verdict, True)
    assert ("fed back" in found.cause) == (gain != 1)
