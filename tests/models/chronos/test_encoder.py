"""The forward pass, against forecasts recorded from the makers' `chronos-forecasting`."""

from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from numpy.testing import assert_allclose

from curvefit.models.chronos import encoder
from curvefit.models.chronos.weights import REPOSITORY, REVISION, TENSORS, open_encoder

HORIZON = 6
T = np.arange(37.0 + HORIZON)
UNKNOWN = np.where(T < 37, 0, np.nan)
Y = 10 + 0.2 * T + 3 * np.sin(T) + UNKNOWN
GROUPS = {
    "plain": Y[None],
    "short": Y[None, -9:],
    "gaps": np.where((T % 11 < 8) & (T > 20) & (T < 30), np.nan, Y)[None],
    "known": np.array([Y, np.cos(T)]),
    "past-only and known": np.array([Y, np.sqrt(T) + UNKNOWN, T % 5 == 0]),
}
# Of each group: the 5% quantile at the first step, the median at the fourth, the 99% at the last.
PLACES = ([0, 3, 5], [1, 10, 20])
TINY = [
    [12.30931, 12.79725, 13.0335],
    [15.79698, 12.20257, 16.71337],
    [11.80642, 12.01122, 12.83557],
    [12.52111, 13.76564, 13.19799],
    [13.09398, 15.80341, 13.03781],
]
PUBLISHED = [
    [14.44655, 19.76953, 18.1228],
    [6.45185, 13.43784, 130.24081],
    [12.35214, 18.57878, 20.75689],
    [14.88587, 19.58609, 17.26004],
    [15.04849, 19.33654, 17.44618],
]


def forecasts(folder, groups):
    found = dict(open_encoder(folder).quantiles(groups, HORIZON))
    return np.array([found[place] for place in range(len(groups))])


def test_tiny_weights_give_the_makers_forecasts(tiny_chronos):
    assert_allclose(forecasts(tiny_chronos, [*GROUPS.values()])[:, *PLACES], TINY, rtol=1e-5)


def test_the_published_weights_give_the_makers_forecasts():
    path = try_to_load_from_cache(REPOSITORY, TENSORS, revision=REVISION)
    if not isinstance(path, str):
        pytest.skip("Chronos-2's weights have not been downloaded")
    found = forecasts(Path(path).parent, [*GROUPS.values()])
    assert_allclose(found[:, *PLACES], PUBLISHED, rtol=1e-4)


def test_batching_changes_nothing(tiny_chronos, monkeypatch):
    groups = [*GROUPS.values()] * 3
    together = forecasts(tiny_chronos, groups)
    assert_allclose([forecasts(tiny_chronos, [one])[0] for one in groups], together, rtol=1e-5)
    monkeypatch.setattr(encoder, "BATCH_TOKENS", 40)
    monkeypatch.setattr(encoder, "MOST_SCORES", 1)
    assert_allclose(forecasts(tiny_chronos, groups), together, rtol=1e-5)


@pytest.mark.parametrize(("level", "unit"), [(1e9, 1), (0, 1e200), (0, 1e-200)])
def test_values_that_float32_cannot_hold_lose_nothing(tiny_chronos, level, unit):
    plain, moved = forecasts(tiny_chronos, [Y[None], level + unit * Y[None]])
    assert_allclose((moved - level) / unit, plain, rtol=1e-5)
