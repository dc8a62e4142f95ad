"""What the targets are, and whether they leak."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
    SUMS,
    WALK,
    WEIGHTS,
    WINDOW,
    linear,
    model_of,
    recurrence,
    windows,
)

import keras  # isort: skip
from keras import layers  # isort: skip


@pytest.mark.parametrize(("kernel", "shift"), [(recurrence()[-2:], 1), ([0, 1], 0)])
def test_a_target_at_every_step_must_be_shifted_by_one(kernel, shift):
    start = keras.initializers.Constant(np.reshape(kernel, (2, 1, 1)))
    model = model_of(layers.Conv1D(1, 2, padding="causal", kernel_initializer=start), shape=(8, 1))
    rows = sliding_window_view(NOISY, WINDOW + 1)[..., None]
    for data in (rows[:, :WINDOW], rows[:, shift:][:, :WINDOW]), NOISY:
        assert curvefit.diagnose(model, data).verdict == ("healthy" if shift else "lagging")


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("offset", [0, 3])
def test_targets_from_anywhere_in_the_window_are_a_leak(offset, shuffle):
    data = keras.utils.timeseries_dataset_from_array(
        WALK, WALK[offset:], 8, shuffle=shuffle, seed=1
    )
    found = curvefit.diagnose(linear(np.eye(8)[offset]), data)
    assert found.verdict == "lagging"
    assert "series[8:]" in found.remedy


@pytest.mark.parametrize("period", [20, 26])
def test_an_exact_season_ahead_is_no_leak(period):
    x, y = windows(np.tile(np.random.default_rng(1).normal(size=period), 12), 24, gap=3)
    assert curvefit.diagnose(linear(np.eye(24)[27 - period]), (x, y)).verdict == "healthy"


@pytest.mark.parametrize("period", [4, 8])
def test_separate_windows_of_exact_waves_are_no_leak(period):
    rows = np.sin(
        2 * np.pi * (np.arange(9) + np.random.default_rng(1).uniform(0, 8, (200, 1))) / period
    )
    assert not curvefit.diagnose(linear(np.eye(8)[0]), (rows[:, :8], rows[:, 8])).is_fault


def test_a_target_among_the_columns_is_noted():
    found = curvefit.diagnose(linear([0, 0, 0, 4]), (np.c_[COLUMNS, SUMS / 4], SUMS))
    assert "Column 4 of the inputs is the target" in found.notes[0]
    assert not curvefit.diagnose(linear(WEIGHTS), (COLUMNS, SUMS)).notes


@pytest.mark.parametrize("order", [np.arange, np.random.default_rng(0).permutation])
def test_a_rate_that_seldom_changes_is_no_leak_unless_it_is_one(order):
    rate = np.repeat(np.random.default_rng(1).normal(size=30), 150)
    rows = order(len(rate) - 8)
    x, y = (one[rows] for one in windows(rate, 8))
    copy = linear(np.eye(8)[-1])
    assert not curvefit.diagnose(copy, (x, y)).is_fault
    assert "inside their own windows" in curvefit.diagnose(copy, (x, x[:, -1])).cause
