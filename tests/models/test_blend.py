from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit.data.windows import Panel
from curvefit.models import Distribution, Forecaster
from curvefit.models.blend import Blend
from curvefit.models.combining import DISAGREEMENT
from curvefit.models.distribution import SCORES


@dataclass(frozen=True)
class Normal(Forecaster):
    mean: float
    deviation: float | None = 1.0
    window: int = 10
    horizon: int = 2

    def forecast(self, windows):
        return np.full((len(windows), self.horizon), self.mean)

    def distribution(self, windows):
        mean = self.forecast(windows)
        return Distribution(mean, self.deviation and mean[..., None] + self.deviation * SCORES)


@pytest.fixture
def blended(series):
    """Of a past that runs from 91 to 100."""

    def run(*weighted, **options):
        members = {str(place): member for place, (_, member) in enumerate(weighted)}
        weights = {str(place): weight for place, (weight, _) in enumerate(weighted)}
        blend = Blend(members, weights, robust=True, **options)
        return blend.distribution(Panel([series(np.arange(91, 101))]).at([10]))

    return run


def test_tame_members_give_their_weighted_mean_and_spread(blended):
    found = blended((0.5, Normal(100, 1)), (0.25, Normal(104, 1)), (0.25, Normal(96, None)))
    assert_allclose(found.mean, 100)
    assert_allclose(found.quantiles[0, 0], 100 + np.sqrt(1 + DISAGREEMENT**2 * 4) * SCORES)


def test_a_dissenting_member_widens_its_own_side_most(blended):
    found = blended((0.9, Normal(100, 0.01)), (0.1, Normal(105, 0.01)))
    [[[lower, upper], _]] = found.at([0.05, 0.95])
    assert upper > 103 and 98 < lower < 100


def test_one_very_wide_member_widens_the_blend_little(blended):
    found = blended((0.75, Normal(100, 1)), (0.25, Normal(100, 81)))
    assert_allclose(found.quantiles[0, 0], 100 + (0.75 + 0.25 * 3) ** 4 * SCORES)


@pytest.mark.parametrize("wild", [1e3, -1e3, 1e27, 1e308, np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("others", [1, 2, 3])
def test_one_wild_member_is_left_out_however_heavy(blended, wild, others):
    tame = [(0.03 / others, Normal(101.0 + place)) for place in range(others)]
    found = blended((0.97, Normal(wild, 1e30)), *tame)
    assert_allclose(found.mean, 101 + (others - 1) / 2)
    assert_allclose(found.quantiles, blended(*tame).quantiles)


def test_members_that_agree_on_a_leap_are_believed(blended):
    assert_allclose(blended(*((1 / 3, Normal(one)) for one in (290, 300, 310))).mean, 300)


def test_a_series_with_weights_of_its_own_gets_them(blended):
    members = (0.5, Normal(100)), (0.5, Normal(104))
    assert_allclose(blended(*members, ids=["y"], own=np.array([[0.25, 0.75]])).mean, 103)
    assert_allclose(blended(*members, ids=["other"], own=np.array([[0.25, 0.75]])).mean, 102)
