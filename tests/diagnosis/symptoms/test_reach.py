"""`clipped`: what a head can reach."""

import numpy as np
import pytest

import curvefit
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
    SINE,
    SUMS,
    WEIGHTS,
    WINDOW,
    dense,
    model_of,
    recurrence,
    regression,
    windows,
)

import keras  # isort: skip
import tensorflow as tf  # isort: skip
from keras import layers  # isort: skip


@pytest.mark.parametrize(
    ("activation", "low", "high"),
    [("relu", 0, np.inf), ("softplus", 0, np.inf), ("sigmoid", 0, 1), ("tanh", -1, 1)],
)
@pytest.mark.parametrize("apart", [False, True])
def test_a_bounded_head_is_clipped_with_the_share_out_of_reach(activation, low, high, apart):
    head = [dense(recurrence(), activation=activation)]
    if apart:
        head = [dense(recurrence(), name="sum"), layers.Activation(activation, name="head")]
    x, y = windows(2 * SINE[:400])
    found = curvefit.diagnose(model_of(*head), (x, y))
    assert (found.verdict, found.layer, found.is_fault) == ("clipped", "head", True)
    share = np.mean((y < low) | (y > high))
    assert found.evidence["out_of_reach"] == pytest.approx(share, abs=0.02)
    assert "output is linear" in found.remedy


def test_a_clipped_head_on_raw_targets_is_told_to_scale_them_too():
    model = model_of(dense(recurrence(), activation="sigmoid"))
    for y in 2 * SINE, 1000 * SINE:
        found = curvefit.diagnose(model, windows(y), scaler="none")
        assert ("Scale them in either case" in found.remedy) == (y.max() > 100)


def test_trying_a_layers_range_draws_none_of_its_random_numbers():
    class Always(layers.GaussianNoise):
        def call(self, values):
            return super().call(values, training=True)

    model = model_of(dense(recurrence()), noise := Always(0.001))
    before = noise.seed_generator.state.numpy()
    curvefit.diagnose(model, windows(NOISY))
    np.testing.assert_array_equal(noise.seed_generator.state.numpy(), before)


def test_a_head_is_judged_in_the_units_that_follow_it():
    model = model_of(dense(recurrence(), 1, "relu"), layers.Rescaling(1, -1))
    assert curvefit.diagnose(model, SINE).verdict == "healthy"
    assert "below -1." in curvefit.diagnose(model, 2 * SINE).cause


@pytest.mark.parametrize("function", [tf.nn.relu, tf.nn.sigmoid])
def test_an_activation_in_a_subclassed_models_own_code_is_found(function):
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.head = dense(recurrence())

        def call(self, window):
            return function(self.head(window))

    found = curvefit.diagnose(Own(), windows(SINE))
    assert (found.verdict, found.layer) == ("clipped", f"head ({function.__name__})")


def test_a_bounded_change_from_the_last_value_bounds_no_forecast():
    window = keras.Input((2,))
    model = keras.Model(window, window[:, -1:] + dense([-1, 1], activation="tanh")(window))
    assert (
        curvefit.diagnose(model, windows(3 * np.sin(np.arange(400) / 60), 2)).verdict != "clipped"
    )


def test_a_gate_on_an_amount_that_is_yet_to_be_learnt_bounds_no_forecast():
    x, y = regression()
    inputs = keras.Input((3,))
    gated = dense([1, 1, 1], 0, "sigmoid", "gate")(inputs) * dense([0.001, 0, 0], 1)(inputs)
    assert curvefit.diagnose(keras.Model(inputs, gated), (x, y)).verdict != "clipped"


def test_many_targets_out_of_reach_count_however_noisy_the_data():
    noise = np.random.default_rng(1).normal(0, 4, len(SUMS))
    model = model_of(dense(WEIGHTS, 6.5, "relu"), shape=(3,))
    found = curvefit.diagnose(model, (COLUMNS, 6.5 + SUMS + noise))
    assert found.verdict == "clipped"
    assert found.evidence["out_of_reach"] == pytest.approx(np.mean(SUMS + noise < -6.5), abs=0.01)


def test_a_recurrent_last_layer_is_told_to_get_a_head():
    model = model_of(layers.SimpleRNN(1), shape=(WINDOW, 1))
    assert "Add a Dense" in curvefit.diagnose(model, windows(3 * SINE), scaler="none").remedy
