"""Sound models on ordinary data that resembles a fault."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from curvefit.diagnosis.foreign.scalers import Affine

import keras  # isort: skip
import tensorflow as tf  # isort: skip
from keras import layers  # isort: skip


def dense(kernel, bias=0.0, activation=None, name=None):
    kernel = np.reshape(kernel, (len(kernel), -1))
    start = keras.initializers.Constant
    return layers.Dense(kernel.shape[1], activation, True, start(kernel), start(bias), name=name)


def linear(kernel, bias=0.0):
    return keras.Sequential([keras.Input((len(kernel),)), dense(kernel, bias)])


def windows(y, window, horizon=1):
    rows = sliding_window_view(y, window + horizon)
    return rows[:, :window], rows[:, window:]


def regression(rows=300, noise=0.1):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, 3))
    return x, x @ [1, -2, 3] + rng.normal(0, noise, rows)


def test_a_bounded_change_from_the_last_value_bounds_no_forecast():
    window = keras.Input((2,))
    model = keras.Model(window, window[:, -1:] + dense([-1, 1], activation="tanh")(window))
    assert (
        curvefit.diagnose(model, windows(3 * np.sin(np.arange(400) / 60), 2)).verdict != "clipped"
    )


def test_a_gate_on_an_amount_that_is_yet_to_be_learnt_bounds_no_forecast():
    x, y = regression()
    inputs = keras.Input((3,))
    gated = dense([1, 1, 1], 0, "sigmoid")(inputs) * dense([0.001, 0, 0], 1)(inputs)
    assert curvefit.diagnose(keras.Model(inputs, gated), (x, y)).verdict != "clipped"


def test_no_baseline_learns_an_example_from_its_repeats():
    x, y = regression(200, noise=2)
    endless = tf.data.Dataset.from_tensor_slices((x, y)).repeat().batch(100)
    found = curvefit.diagnose(linear([1, -2, 3]), endless)
    assert found.verdict == "healthy"
    assert min(one.rmse for one in found.baselines.values()) > 1.8


@pytest.mark.parametrize("order", [np.arange, np.random.default_rng(0).permutation])
def test_a_rate_that_seldom_changes_is_no_leak_unless_it_is_one(order):
    rate = np.repeat(np.random.default_rng(1).normal(size=30), 150)
    rows = order(len(rate) - 8)
    x, y = (one[rows] for one in windows(rate, 8))
    copy = linear(np.eye(8)[-1])
    assert not curvefit.diagnose(copy, (x, y)).is_fault
    assert "inside their own windows" in curvefit.diagnose(copy, (x, x[:, -1])).cause


@pytest.mark.parametrize("place", range(4))
def test_a_regressions_target_may_be_any_column_of_its_table_and_scaler(place):
    x, y = regression()
    table = pd.DataFrame(x * [1, 10, 100] + 500, columns=[*"abc"])
    table.insert(place, "price", 20 + y)
    found = curvefit.diagnose(linear([1, -0.2, 0.03], -395), table)
    assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)
    assert "'price' for its targets" in found.notes[0]

    model = linear([1, -2, 3] * x.std(axis=0) / y.std())
    pair = table.drop(columns="price"), table["price"]
    for data in table, pair:
        found = curvefit.diagnose(
            model, data, scaler=Affine(table.values.mean(0), table.values.std(0))
        )
        assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)


def test_features_go_in_as_they_are_named():
    x, y = regression()
    table = pd.DataFrame({**dict(zip("abc", x.T, strict=True)), "y": y})
    found = curvefit.diagnose(linear([3, 1, -2]), table, feature=[*"cab"], y="y")
    assert (found.verdict, found.test.r2 > 0.99) == ("healthy", True)
    assert "'c', 'a' and 'b', in that order" in found.notes[0]


def test_a_constant_target_beside_another_hides_no_scaler():
    x, y = regression()
    model = linear(np.outer([1, -2, 3], [1, 0]))
    found = curvefit.diagnose(model, (500 + 100 * x, np.column_stack([y, 0 * y])))
    assert found.verdict == "unscaled"


def test_an_npz_may_hold_other_things_too(tmp_path):
    x, y = regression()
    np.savez(tmp_path / "all.npz", X=x, y=y, epochs=30, names=np.array([*"abc"], object))
    assert curvefit.diagnose(linear([1, -2, 3]), tmp_path / "all.npz").verdict == "healthy"


def test_an_outputs_name_makes_no_classifier(tmp_path):
    inputs = keras.Input((2,))
    model = keras.Model(inputs, {"acceleration": dense([-1, 2 * np.cos(0.3)])(inputs)})
    model.compile(loss={"acceleration": "mse"})
    model.save(tmp_path / "car.keras")
    found = curvefit.diagnose(tmp_path / "car.keras", np.sin(0.3 * np.arange(300)))
    assert found.verdict == "healthy"
