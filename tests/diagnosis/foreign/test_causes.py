"""Causes that are found by running a model in another way."""

import numpy as np
import pytest

import curvefit
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
    SUMS,
    WEIGHTS,
    WINDOW,
    dense,
    linear,
    model_of,
    windows,
)

import keras  # isort: skip
from keras import layers  # isort: skip


def test_averages_that_have_not_settled_are_named_and_left_as_they_are():
    norm = layers.BatchNormalization(name="norm")
    model = model_of(norm, dense(WEIGHTS), shape=(3,))
    found = curvefit.diagnose(model, (COLUMNS + 2, SUMS), scaler="none")
    assert (found.verdict, found.layer) == ("poor", "norm")
    assert "momentum" in found.remedy
    assert not norm.moving_mean.numpy().any()
    norm.moving_mean.assign([2, 2, 2])
    assert curvefit.diagnose(model, (COLUMNS + 2, SUMS), scaler="none").verdict == "healthy"


@pytest.mark.parametrize(("sign", "has_left"), [(1, True), (-1, False)])
def test_a_curve_that_has_left_its_range_is_named_only_if_the_model_did_well_before(sign, has_left):
    rising = 2 + NOISY + np.clip(np.arange(600) - 470, 0, None) / 50
    model = model_of(layers.ReLU(max_value=3.1), dense(sign * np.eye(WINDOW)[-1], 0.01))
    found = curvefit.diagnose(model, rising, scaler="none")
    assert found.is_fault
    assert ("has left its range" in found.cause) == ("np.diff" in found.remedy) == has_left


@pytest.mark.parametrize(("taps", "layer"), [(1, "pool"), (WINDOW, None)])
def test_pooling_is_blamed_only_where_it_loses_the_order_of_the_steps(taps, layer):
    weak = keras.initializers.Constant(np.linspace(0.01, 0.02, taps).reshape(-1, 1, 1))
    parts = layers.Conv1D(1, taps, kernel_initializer=weak), layers.GlobalMaxPooling1D(name="pool")
    found = curvefit.diagnose(model_of(*parts, shape=(WINDOW, 1)), windows(NOISY))
    assert (found.verdict, found.layer) == ("flat", layer)


@pytest.mark.parametrize("bias", [0, 0.01])
def test_biases_that_never_moved_ask_whether_the_model_was_trained(bias):
    found = curvefit.diagnose(linear(WEIGHTS / 50, bias), (COLUMNS, SUMS))
    assert ("trained at all" in found.remedy) == (bias == 0)
