import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from curvefit.networks.fast_lstm import FastLSTM, with_fast_lstms
from curvefit.networks.weights import seeded_copy


def stack(shape, *layers):
    x = inputs = keras.Input(shape)
    for layer in layers:
        x = layer(x)
    return seeded_copy(keras.Model(inputs, x), seed=0)


def output_and_gradients(model, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        output = model(x)
        loss = tf.reduce_sum(tf.sin(3 * output))
    return [output, *tape.gradient(loss, [x, *model.trainable_variables])]


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(("steps", "masked"), [(1, False), (7, False), (4, True)])
def test_outputs_and_gradients_are_those_of_keras(steps, masked):
    layers = [keras.layers.LSTM(5, return_sequences=True), keras.layers.LSTM(4)]
    stock = stack((steps, 3), *[keras.layers.Masking()] * masked, *layers)
    fast = with_fast_lstms(stock)
    fast.set_weights(stock.get_weights())
    assert sum(isinstance(layer, FastLSTM) for layer in fast.layers) == 2

    x = np.random.default_rng(0).standard_normal((6, steps, 3), dtype=np.float32)
    x[:2, -1] = 0
    results = (output_and_gradients(model, tf.constant(x)) for model in (fast, stock))
    for ours, theirs in zip(*results, strict=True):
        assert_allclose(ours, theirs, atol=1e-5)


def test_gates_that_are_shut_or_wide_open_keep_keras_gradients_when_compiled():
    stock = stack((6, 2), keras.layers.LSTM(8))
    fast = with_fast_lstms(stock)
    fast.set_weights(stock.get_weights())
    sizes = np.geomspace(1, 1000, 16, dtype=np.float32)[:, None, None]
    x = tf.constant(sizes * np.random.default_rng(0).standard_normal((16, 6, 2), np.float32))
    ours = tf.function(output_and_gradients, jit_compile=True, autograph=False)(fast, x)
    for one, theirs in zip(ours, output_and_gradients(stock, x), strict=True):
        assert_allclose(one, theirs, atol=1e-4 * np.abs(theirs).max())


@pytest.mark.parametrize(
    "option",
    [{"go_backwards": True}, {"activation": "relu"}, {"dropout": 0.1}, {"use_bias": False}],
)
def test_an_lstm_with_other_arithmetic_is_left_alone(option):
    model = with_fast_lstms(stack((3, 1), keras.layers.LSTM(2, **option)))
    assert type(model.layers[-1]) is keras.layers.LSTM
