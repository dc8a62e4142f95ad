import numpy as np
import pytest

from curvefit import fit

STANDARDS = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], 2)


@pytest.mark.parametrize(("sigma", "tolerance"), [("0.1*x", 0.15), ("5%", 0.5)])
def test_a_low_reading_gets_the_noise_of_the_low_standards(sigma, tolerance):
    y = np.random.default_rng(0).normal(2 * STANDARDS, 0.1 * STANDARDS)
    x = np.array([1.5, 7, 150])
    lower, upper = fit(STANDARDS, y, "line", sigma=sigma).interval(x)
    assert (upper - lower) / 2 == pytest.approx(1.96 * 0.1 * x, rel=tolerance)
