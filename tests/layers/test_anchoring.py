import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.layers.anchoring import Anchor, Unanchor

WINDOW = np.array([1, 4, 2, 6, 3, 8], dtype="float32")[None, :, None]


@pytest.mark.parametrize(
    ("season", "expected"), [(0, [4, 4, 4, 4]), (1, [8, 8, 8, 8]), (3, [6, 3, 8, 6])]
)
def test_no_correction_is_the_naive_forecast(season, expected):
    assert_allclose(Unanchor(season)([np.zeros((1, 4), dtype="float32"), WINDOW]), [expected])


@pytest.mark.parametrize("season", [0, 1, 2])
def test_a_network_sees_neither_level_nor_size(season):
    assert_allclose(Anchor(season)(30 * WINDOW - 7), Anchor(season)(WINDOW), atol=1e-4)


def test_the_last_season_shows_its_shape():
    # The departures from (3, 8) are -2, -4, -1 and -2: their size is 2.25, and the swing is 2.5.
    expected = [*np.arcsinh(np.array([-2, -4, -1, -2]) / 2.25), -2.5 / 4.75, 2.5 / 4.75]
    assert_allclose(np.ravel(Anchor(2)(WINDOW)), expected, atol=1e-4)


def test_a_floor_lets_a_swing_follow_a_flat_window():
    flat, correction = np.full((1, 6, 1), 5, dtype="float32"), np.array([[1, -2]], dtype="float32")
    assert_allclose(Unanchor(1, floor=0.5)([correction, flat]), [[5.5, 4]])
    # As a file of format 1 holds it.
    assert_allclose(Unanchor.from_config({"season": 1})([correction, flat]), [[5, 5]])
