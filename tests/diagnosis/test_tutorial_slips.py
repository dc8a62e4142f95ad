"""The slips of forum questions get their own cause. Weights are set by hand."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from curvefit.diagnosis.foreign.scalers import Affine
from curvefit.errors import CurvefitError

import keras  # isort: skip
from keras import layers  # isort: skip

RANDOM = np.random.default_rng(0)
WALK = np.cumsum(RANDOM.normal(0, 0.01, 400))
COLUMNS = RANDOM.normal(size=(300, 3))
WEIGHTS = np.array([1.0, -2.0, 3.0])
SUMS = COLUMNS @ WEIGHTS + RANDOM.normal(0, 0.1, 300)


def linear(kernel, bias=0.0, shape=None):
    start = keras.initializers.Constant
    head = layers.Dense(1, None, True, start(np.reshape(kernel, (-1, 1))), start(bias))
    return keras.Sequential([keras.Input(shape or (len(kernel),)), layers.Flatten(), head])


def windows(y, window, gap=0):
    rows = sliding_window_view(y, window + gap + 1)
    return rows[:, :window], rows[:, -1]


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


def test_inputs_alone_may_have_been_scaled():
    level = 20 + 5 * np.sin(np.arange(400) / 9) + WALK
    table = np.c_[1000 + 100 * WALK, level]
    x, y = sliding_window_view(table[:-1], (4, 2))[:, 0], level[4:]
    model = linear(np.array([0.005, 0, 0, 0, 0, -1, 0, 2]) * level.std(), level.mean(), (4, 2))
    assert curvefit.diagnose(model, (x, y)).verdict == "unscaled"

    found = curvefit.diagnose(model, (x, y), scaler=Affine(table.mean(0), table.std(0)))
    assert [row.sensitivity for row in found.trace[:2]] == pytest.approx([1, 1], rel=1e-3)
    assert "outputs are taken as unscaled" in str(found)


def test_a_bias_on_scaled_windows_is_not_taken_for_a_missing_scaler():
    found = curvefit.diagnose(linear([0, 0, 0, 1], -0.08), windows(0.7 + WALK, 4))
    assert found.verdict == "poor"
    assert found.evidence["slope"] == pytest.approx(1, abs=0.05)
    assert "Rescaling(1, 0.0" in found.remedy


def test_outputs_that_never_grew_to_large_targets_have_no_wrong_sign():
    found = curvefit.diagnose(linear(-WEIGHTS / 4), (COLUMNS, 3e5 + 2e4 * SUMS))
    assert found.is_fault and "sign" not in found.cause
    assert found.remedy.startswith("Scale the inputs and the targets")


def test_a_flat_regression_is_asked_whether_its_rows_were_shuffled_apart():
    assert "shuffled together" in curvefit.diagnose(linear(WEIGHTS / 50), (COLUMNS, SUMS)).remedy


def test_a_window_shorter_than_the_season_is_named():
    months = np.arange(240)
    sales = np.sin(np.pi * months / 6) + np.sin(np.pi * months / 2) / 4 + WALK[:240]
    found = curvefit.diagnose(linear([-0.1, 0, 0.7]), sales)
    assert found.verdict == "poor"
    assert "window of 13" in found.remedy


def test_a_classifiers_loss_on_numbers_is_named():
    model = linear(-WEIGHTS)
    model.compile(loss="binary_crossentropy")
    assert "loss='mse'" in curvefit.diagnose(model, (COLUMNS, SUMS)).remedy


def test_a_target_among_the_columns_is_noted():
    found = curvefit.diagnose(linear([0, 0, 0, 4]), (np.c_[COLUMNS, SUMS / 4], SUMS))
    assert "Column 4 of the inputs is the target" in found.notes[0]
    assert not curvefit.diagnose(linear(WEIGHTS), (COLUMNS, SUMS)).notes


def test_stacked_layers_are_named_apart():
    model = keras.Sequential([layers.LSTM(4, name="first"), layers.LSTM(2, name="second")])
    with pytest.raises(CurvefitError, match=r"'second' needs.*'first' before it"):
        curvefit.diagnose(model, (np.ones((9, 5, 1)), np.ones((9, 2))))


def test_windows_without_targets_ask_for_them():
    with pytest.raises(CurvefitError, match=r"\(X, y\)"):
        curvefit.diagnose(linear([1, 1], shape=(2, 1)), np.ones((9, 2, 1)))


def test_an_encoder_decoder_is_told_where_its_horizon_is_set():
    parts = [keras.Input((4,)), layers.RepeatVector(6), layers.Dense(1)]
    assert "RepeatVector(12)" in curvefit.summary(keras.Sequential(parts), horizon=12).notes[0]
