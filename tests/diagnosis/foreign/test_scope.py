"""What the diagnosis is not for."""

import numpy as np
import pytest

import curvefit
from curvefit.errors import CurvefitError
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


@pytest.mark.parametrize(
    ("head", "loss", "targets", "message"),
    [
        ((1, "sigmoid"), None, lambda x, y: y > 0, "classifier"),
        ((3, "softmax"), None, lambda x, y: np.round(y + 1), "classifier"),
        ((3, None), "categorical_crossentropy", lambda x, y: np.eye(3)[1 * (y[:, 0] > 0)], "class"),
        ((WINDOW, None), "mse", lambda x, y: x, "autoencoder"),
        ((3, None), lambda y, q: q - y, lambda x, y: y, "3 numbers for each target"),
    ],
)
def test_what_is_out_of_scope_is_told_so(head, loss, targets, message):
    model, (x, y) = model_of(layers.Dense(*head)), windows(NOISY)
    if loss:
        model.compile(loss=loss)
    with pytest.raises(CurvefitError, match=f"{message}.*out of scope"):
        curvefit.diagnose(model, (x, targets(x, y)))


def test_a_classifiers_loss_on_numbers_is_named():
    model = linear(-WEIGHTS)
    model.compile(loss="binary_crossentropy")
    assert "loss='mse'" in curvefit.diagnose(model, (COLUMNS, SUMS)).remedy


def test_an_outputs_name_makes_no_classifier(tmp_path):
    inputs = keras.Input((2,))
    model = keras.Model(inputs, {"acceleration": dense([-1, 2 * np.cos(0.3)])(inputs)})
    model.compile(loss={"acceleration": "mse"})
    model.save(tmp_path / "car.keras")
    found = curvefit.diagnose(tmp_path / "car.keras", np.sin(0.3 * np.arange(300)))
    assert found.verdict == "healthy"
