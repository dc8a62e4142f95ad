"""Several inputs and outputs, states, and plain regressions."""

import numpy as np
import pandas as pd

import curvefit
from tests.diagnosis.handmade import (
    NOISY,
    SINE,
    WINDOW,
    dense,
    linear,
    model_of,
    recurrence,
    regression,
    windows,
)

import keras  # isort: skip
import tensorflow as tf  # isort: skip
from keras import layers  # isort: skip


def test_of_several_inputs_and_outputs_the_faulty_one_is_named():
    first, second = keras.Input((WINDOW,), name="a"), keras.Input((WINDOW,), name="b")
    outputs = {
        "good": dense(recurrence(), name="good")(first),
        "bad": dense(recurrence(), activation="relu", name="bad")(second),
    }
    (a, good), (b, bad) = windows(NOISY), windows(3 * NOISY[::-1])
    model = keras.Model({"a": first, "b": second}, outputs)
    found = curvefit.diagnose(model, ({"b": b, "a": a}, {"good": good, "bad": bad}))
    assert (found.verdict, found.layer) == ("clipped", "bad")


def test_a_stateful_model_is_run_in_order_and_keeps_its_state():
    # The state is the last two values, so one value a call is all that it needs.
    cell = layers.SimpleRNN(2, None, use_bias=False, stateful=True)
    model = keras.Sequential([keras.Input((1, 1), batch_size=1), cell, dense(recurrence()[-2:])])
    cell.set_weights([np.array([[0.0, 1]]), np.array([[0.0, 0], [1, 0]])])
    model(np.full((1, 1, 1), 7.0))
    for data in SINE, (SINE[:-1, None, None], SINE[1:]):
        found = curvefit.diagnose(model, data)
        assert (found.verdict, found.test.r2 > 0.999) == ("healthy", True)
    assert cell.states[0].numpy().tolist() == [[0, 7]]


def test_a_plain_regression_needs_no_window():
    x = np.random.default_rng(0).uniform(-2, 2, (300, 1))
    bent = model_of(dense([[1, -1]], activation="relu", name="bend"), dense([1, 1]), shape=(1,))
    for data in (x, np.abs(x)), pd.DataFrame({"x": x[:, 0], "y": np.abs(x[:, 0])}):
        found = curvefit.diagnose(bent, data)
        assert (found.verdict, found.window) == ("healthy", 0)
    straight = curvefit.diagnose(model_of(dense([0], 1), shape=(1,)), (x, np.abs(x)))
    assert "No layer has an activation" in straight.cause


def test_no_baseline_learns_an_example_from_its_repeats():
    x, y = regression(200, noise=2)
    endless = tf.data.Dataset.from_tensor_slices((x, y)).repeat().batch(100)
    found = curvefit.diagnose(linear([1, -2, 3]), endless)
    assert found.verdict == "healthy"
    assert min(one.rmse for one in found.baselines.values()) > 1.8
