import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.generators import GENERATORS, generate
from curvefit.errors import DataError


def curve(kind, **options):
    return generate(kind, **options).series[0].y


@pytest.mark.parametrize("kind", GENERATORS)
def test_every_curve_is_finite_seeded_and_differs_between_series(kind):
    first, again, other = (generate(kind, 300, 20, 0.1, 3, seed) for seed in (1, 1, 2))
    values = np.array([one.y for one in first.series])
    assert values.shape == (3, 300)
    assert np.isfinite(values).all()
    assert_array_equal(values, [one.y for one in again.series])
    assert not np.allclose(values[0], other.series[0].y)
    assert not np.allclose(values[0], values[1])


def test_the_sine_and_its_noise_match_the_closed_form():
    exact = np.sin(2 * np.pi * np.arange(5000) / 12.5)
    assert_allclose(curve("sine", points=5000, period=12.5), exact, atol=1e-12)
    noisy = curve("sine", points=5000, period=12.5, noise=0.3)
    assert np.std(noisy - exact) == pytest.approx(0.3, rel=0.05)


def test_varying_peaks_can_be_foretold_and_random_ones_cannot():
    def carry_over(kind):
        peaks = curve(kind, points=10_000).reshape(-1, 25).max(axis=1)
        assert peaks.min() < 0.25 < 0.95 < peaks.max() <= 1
        return np.corrcoef(peaks[1:], peaks[:-1])[0, 1]

    assert carry_over("varying-peak") > 0.6
    assert abs(carry_over("random-peak")) < 0.15


def test_mackey_glass_solves_its_equation():
    y = curve("mackey-glass", points=600)
    slope, now, delayed = (y[19:] - y[17:-2]) / 2, y[18:-1], y[1:-18]
    assert_allclose(slope, 0.2 * delayed / (1 + delayed**10) - 0.1 * now, atol=0.006)


def test_a_misspelt_curve_gets_the_right_spelling():
    with pytest.raises(DataError, match="Did you mean 'sawtooth'"):
        generate("sawtoth")
