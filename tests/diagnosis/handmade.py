"""Data, and Keras models whose weights are set by hand, so that the right answer is known."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import keras  # isort: skip
from keras import layers  # isort: skip

WINDOW, TURN = 8, 2 * np.pi / 21.7
SINE = np.sin(TURN * np.arange(600))
NOISY = SINE + np.random.default_rng(0).normal(0, 0.01, 600)
SALES = 500 + 100 * NOISY

RANDOM = np.random.default_rng(0)
WALK = np.cumsum(RANDOM.normal(0, 0.01, 400))
COLUMNS = RANDOM.normal(size=(300, 3))
WEIGHTS = np.array([1.0, -2.0, 3.0])
SUMS = COLUMNS @ WEIGHTS + RANDOM.normal(0, 0.1, 300)


def regression(rows=300, noise=0.1):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    return x, x @ [1, -2, 3] + rng.normal(0, noise, rows)


def windows(y, window=WINDOW, horizon=1, gap=0):
    rows = sliding_window_view(y, window + gap + horizon)
    return rows[:, :window], rows[:, -horizon:]


def dense(kernel, bias=0.0, activation=None, name="head"):
    kernel = np.reshape(kernel, (len(kernel), -1))
    start = keras.initializers.Constant
    return layers.Dense(kernel.shape[1], activation, True, start(kernel), start(bias), name=name)


def recurrence(steps=1, gain=1.0):
    """Weights that carry a sine on by `steps`, and multiply it by about `gain` at each."""
    last_two = -np.sin(steps * TURN) * gain**2, np.sin((steps + 1) * TURN) * gain
    return np.array([0] * (WINDOW - 2) + [*last_two]) / np.sin(TURN)


def model_of(*parts, shape=(WINDOW,)):
    return keras.Sequential([keras.Input(shape), *parts])


def linear(kernel, bias=0.0, shape=None):
    return model_of(layers.Flatten(), dense(kernel, bias), shape=shape or (len(kernel),))
