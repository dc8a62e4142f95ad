import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.data.series import Dataset, Series
from curvefit.data.splits import split_rows
from curvefit.data.steps import Step
from curvefit.data.windows import Panel
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig


def series(y, observed=None):
    y = np.asarray(y, dtype=float)
    observed = np.ones(len(y), bool) if observed is None else observed
    return Series("s", np.arange(len(y), dtype=float), y, observed, np.empty((len(y), 0)))


def parts(lengths, **settings):
    dataset = Dataset(tuple(series(np.zeros(n)) for n in lengths), Step(1.0), "a.csv", "x", "y")
    split = split_rows(dataset, DataConfig(**settings))
    return np.stack([split.train_end, split.validation_end, split.test_end], axis=1).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_windows_equal_plain_slices_and_never_cross_series(seed):
    rng = np.random.default_rng(seed)
    window, horizon = rng.integers(1, 8, 2)
    curves = [series(rng.normal(size=n), rng.random(n) > 0.2) for n in rng.integers(1, 30, 5)]
    windows = Panel(curves).windows(1, 25, horizon)
    values, targets = [], []
    for one in curves:
        padded = [one.y[0]] * window + list(one.y)
        for origin in range(1, min(len(one), 25) - horizon + 1):
            values.append(padded[origin : origin + window])
            targets.append(np.where(one.observed, one.y, np.nan)[origin : origin + horizon])
    assert_array_equal(windows.values(window), values)
    assert_array_equal(windows.targets(horizon), targets)


@pytest.mark.parametrize(
    ("lengths", "settings", "expected"),
    [
        ([1000], {}, [[700, 800, 1000]]),
        ([100], {"horizon": 24}, [[52, 76, 100]]),
        ([1000], {"split": "0.5,0.25,0.25"}, [[500, 750, 1000]]),
        ([1000], {"split": "500,100,100"}, [[500, 600, 700]]),
        ([1000], {"split": "1,0,0"}, [[1000, 1000, 1000]]),
        ([1000], {"fold": (1, 2)}, [[700, 800, 900]]),
        ([1000], {"fold": (2, 2)}, [[800, 900, 1000]]),
        ([100, 16, 3], {"horizon": 6}, [[70, 80, 100], [10, 16, 16], [3, 3, 3]]),
        ([20], {"window": 12, "horizon": 6}, [[20, 20, 20]]),
    ],
)
def test_splits(lengths, settings, expected):
    assert parts(lengths, **settings) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"window": 12, "horizon": 6}, r"15 rows, but one window needs 18 .* Try --window 6"),
        ({"split": "10,10,10"}, "asks for 30 rows, but a.csv has 15"),
        ({"split": "0.2,0.4,0.4", "window": 5}, "3 training rows, but one window needs 6"),
    ],
)
def test_too_few_rows_are_refused_with_the_counts(settings, message):
    with pytest.raises(DataError, match=message):
        parts([15], **settings)
