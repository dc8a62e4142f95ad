"""What was probably meant by a shape."""

import numpy as np
import pytest

import curvefit
from curvefit.errors import CurvefitError
from tests.diagnosis.handmade import NOISY, WINDOW, windows

import keras  # isort: skip
from keras import layers  # isort: skip


@pytest.mark.parametrize(
    ("parts", "shape", "horizon", "cure"),
    [
        (lambda: [layers.LSTM(4), layers.Dense(1)], (WINDOW,), 1, "X = X[..., None]"),
        (lambda: [layers.LSTM(4), layers.LSTM(4)], (WINDOW, 1), 4, "(4, return_sequences=True)"),
        (lambda: [layers.Dense(1)], (WINDOW,), 3, "Dense(3)"),
        (lambda: [layers.Dense(1)], (WINDOW, 1), 1, "return_sequences=False"),
    ],
)
def test_a_slip_of_shape_is_told_with_its_cure(parts, shape, horizon, cure):
    x, y = windows(NOISY, horizon=horizon)
    with pytest.raises(CurvefitError, match="probably meant") as raised:
        curvefit.diagnose(keras.Sequential(parts()), (x.reshape(-1, *shape), y))
    assert cure in str(raised.value)
    try:
        told = curvefit.summary(
            keras.Sequential(parts()), sample_shape=shape, horizon=horizon
        ).notes
    except CurvefitError as error:
        told = [str(error)]
    assert cure in told[0]


def test_stacked_layers_are_named_apart():
    model = keras.Sequential([layers.LSTM(4, name="first"), layers.LSTM(2, name="second")])
    with pytest.raises(CurvefitError, match=r"'second' needs.*'first' before it"):
        curvefit.diagnose(model, (np.ones((9, 5, 1)), np.ones((9, 2))))


def test_an_encoder_decoder_is_told_where_its_horizon_is_set():
    parts = [keras.Input((4,)), layers.RepeatVector(6), layers.Dense(1)]
    assert "RepeatVector(12)" in curvefit.summary(keras.Sequential(parts), horizon=12).notes[0]


@pytest.mark.parametrize(
    ("parts", "shape", "cure"),
    [
        (
            lambda: [layers.GRU(4), layers.TimeDistributed(layers.Dense(1))],
            (8, 1),
            "sequences=True",
        ),
        (lambda: [layers.GRU(4), layers.GlobalMaxPooling1D()], (8, 1), "sequences=True"),
        (lambda: [layers.Embedding(9, 4), layers.GRU(1)], (8, 1), "X = X.squeeze(2)"),
        (lambda: [layers.Conv1D(4, 3)], (1, 8), "X = X.transpose(0, 2, 1)"),
    ],
)
def test_a_layer_that_needs_steps_says_how_to_get_them(parts, shape, cure):
    with pytest.raises(CurvefitError, match="probably meant") as raised:
        curvefit.diagnose(keras.Sequential(parts()), (np.ones((9, *shape)), np.ones(9)))
    assert cure in str(raised.value)
