import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

OUT = [20, 21, 22, 47, 48, 70, 71, 72, 73, 100, 101, 102]


@pytest.mark.parametrize("ending", [[], [128, 129], [127, 128, 129]])
def test_repeated_stockouts_are_hidden_and_are_no_shifts(through, ending):
    mean = 240 * (1 + 0.3 * np.sin(2 * np.pi * np.arange(130) / 52))
    y = np.random.default_rng(0).poisson(mean)
    y[OUT + ending] = 0
    run = through(y, season=1, step="W", horizon=1)
    assert_array_equal(run.seen.observed, y > 0)
    assert_allclose(run.mean, mean[-1], rtol=0.15)
    assert "shift" not in run.notes
    assert ("stock-out or the end" in run.warnings) == bool(ending)
    assert_array_equal(through(y, season=1, step="W", repair=False).seen.y, y)


def test_a_stockout_over_a_closed_sunday_leaves_the_other_sundays_alone(through, weekly):
    mean, noise = weekly(210)
    mean[6::7] = 0
    y = mean * noise
    y[[30, 31, 89, 91, 150, 151, 152, 204, 205]] = 0
    run = through(y)
    assert "Left out 4 stock-outs" in run.notes
    assert_allclose(run.mean, mean[:14], rtol=0.06)


@pytest.mark.parametrize("rate", [0.5, 1.5, 3, 6])
def test_zeros_of_small_counts_are_no_stockouts(through, rate):
    for seed in range(5):
        assert "stock-out" not in through(np.random.default_rng(seed).poisson(rate, 300)).notes


def test_zeros_that_a_driver_explains_are_no_stockouts(through, weekly):
    mean, noise = weekly(224)
    shut = np.isin(np.arange(224), [*OUT, 215, 216])
    run = through((mean * noise * ~shut)[:210], drivers={"shut": shut * 1})
    assert "stock-out" not in run.notes
    assert_allclose(run.mean, (mean * ~shut)[210:], rtol=0.06, atol=3)
