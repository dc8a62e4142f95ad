"""Inputs and targets in the forms that `fit` takes."""

import numpy as np
import pandas as pd
import pytest

import curvefit
from curvefit.errors import CurvefitError
from tests.diagnosis.handmade import (
    COLUMNS,
    NOISY,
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


@pytest.mark.parametrize(
    "form",
    [
        lambda x, y: (x, y[:, 0]),
        lambda x, y: (pd.DataFrame(x), pd.Series(y[:, 0])),
        lambda x, y: {"X": x, "y": y},
        lambda x, y: (x.tolist(), y.tolist()),
        lambda x, y: (tf.constant(x), tf.constant(y)),
        lambda x, y: tf.data.Dataset.from_tensor_slices((x, y)),
        lambda x, y: tf.data.Dataset.from_tensor_slices((x, y)).shuffle(600).batch(50),
        lambda x, y: iter([(x[:300], y[:300]), (x[300:], y[300:])]),
    ],
)
def test_examples_come_in_every_form_that_fit_takes(form):
    x, y = windows(NOISY)
    found = curvefit.diagnose(model_of(dense(recurrence())), form(x, y))
    assert (found.verdict, found.window, found.test_windows) == ("healthy", WINDOW, len(x))
    assert found.test.mae == pytest.approx(np.abs(x @ recurrence() - y[:, 0]).mean(), rel=1e-4)


def test_a_dataset_without_end_is_read_in_part():
    endless = tf.data.Dataset.from_tensor_slices(windows(NOISY)).repeat().batch(500)
    assert curvefit.diagnose(model_of(dense(recurrence())), endless).test_windows == 5000


def test_windows_without_targets_ask_for_them():
    with pytest.raises(CurvefitError, match=r"\(X, y\)"):
        curvefit.diagnose(linear([1, 1], shape=(2, 1)), np.ones((9, 2, 1)))


def test_an_npz_may_hold_other_things_too(tmp_path):
    x, y = regression()
    np.savez(tmp_path / "all.npz", X=x, y=y, epochs=30, names=np.array([*"abc"], object))
    assert curvefit.diagnose(linear([1, -2, 3]), tmp_path / "all.npz").verdict == "healthy"


def test_of_batches_padded_to_their_own_lengths_the_commonest_are_judged():
    batches = [(one := COLUMNS[:50, :steps, None], one.mean(axis=1)) for steps in (2, 3, 3)]
    model = model_of(layers.GlobalAveragePooling1D(), shape=(None, 1))
    found = curvefit.diagnose(model, iter(batches))
    assert (found.test_windows, found.test.mae < 1e-6) == (100, True)
    assert "differ in shape" in found.notes[0]


def test_a_frame_feeds_inputs_by_their_names():
    a, b = keras.Input((1,), name="a"), keras.Input((1,), name="b")
    frame = pd.DataFrame(COLUMNS, columns=["b", "other", "a"])
    found = curvefit.diagnose(keras.Model([a, b], a - 2 * b), (frame, frame.a - 2 * frame.b))
    assert found.test.mae < 1e-6
