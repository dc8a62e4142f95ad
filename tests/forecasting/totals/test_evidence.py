import numpy as np
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.forecasting.outlook import Backtest
from curvefit.forecasting.totals.evidence import error_paths
from curvefit.settings.schema import DataConfig

STEPS, ORIGINS = 10, np.array([570, 580, 590])
NOISE = np.random.default_rng(0).normal(size=600)


def paths_of(y, expected):
    """Of a method that forecasts `expected`, with a spread of 2."""
    rows = ORIGINS[:, None] + np.arange(STEPS)
    mean = expected[rows]
    backtest = Backtest(0 * ORIGINS, ORIGINS, y[rows], mean, mean - 2, mean + 2, rows < 0)
    return error_paths(open_data(y, DataConfig()), backtest)


def test_the_older_rows_of_noise_with_a_season_give_its_noise():
    expected = 50 + 9 * np.sin(np.arange(600) * 2 * np.pi / 6)
    paths = paths_of(expected + NOISE, expected)
    older = paths.origin < ORIGINS[0]
    assert older.sum() == 50
    noise = NOISE[paths.origin[older, None] + np.arange(STEPS)]
    assert np.corrcoef(paths.errors[older].ravel(), noise.ravel())[0, 1] > 0.98
    assert paths.errors[older].std() == pytest.approx(paths.errors[~older].std(), rel=0.1)


def test_a_moving_average_does_not_stand_in_for_a_method_that_follows_a_slope():
    line = np.arange(600.0)
    assert paths_of(line + NOISE, line).origin.tolist() == ORIGINS.tolist()
