"""Models and data as tutorials write them. Weights are set by hand, so the answer is known."""

import json

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import curvefit
from curvefit.errors import CurvefitError

import keras  # isort: skip
import tensorflow as tf  # isort: skip
from keras import layers  # isort: skip

WINDOW, TURN = 8, 2 * np.pi / 21.7
SINE = np.sin(TURN * np.arange(600))
NOISY = SINE + np.random.default_rng(0).normal(0, 0.01, 600)
SALES = 500 + 100 * NOISY


class Scaler:
    """Has the two methods and nothing else."""

    def __init__(self, offset, scale):
        self.offset, self.scale = offset, scale

    def transform(self, rows):
        return (rows - self.offset) / self.scale

    def inverse_transform(self, rows):
        return rows * self.scale + self.offset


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


def windows(y, horizon=1):
    rows = sliding_window_view(y, WINDOW + horizon)
    return rows[:, :WINDOW], rows[:, WINDOW:]


def needs_scaling(gain=1):
    """Exact within ±3, and held there beyond."""
    clip = layers.ReLU(max_value=6)
    return model_of(
        layers.Rescaling(1, 3), clip, layers.Rescaling(1, -3), dense(gain * recurrence())
    )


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


@pytest.mark.parametrize(
    ("parts", "y", "cause"),
    [
        (lambda: [dense(-recurrence())], NOISY, "wrong sign"),
        (lambda: [layers.Rescaling(0.01, -5), dense(recurrence())], SALES, "inverse scaling"),
        (lambda: [dense(recurrence(3))], NOISY, "2 steps later"),
        (lambda: [dense(recurrence() - np.eye(WINDOW)[-1])], NOISY, "change from the last"),
    ],
)
@pytest.mark.parametrize("form", [np.asarray, windows])
def test_a_poor_model_is_told_its_cause(parts, y, cause, form):
    found = curvefit.diagnose(model_of(*parts()), form(y))
    assert (found.verdict, found.is_fault) == ("poor", True)
    assert cause in found.cause


def test_a_model_that_is_a_little_worse_stays_healthy_and_is_told():
    found = curvefit.diagnose(model_of(dense(recurrence(), 0.05)), NOISY)
    assert found.verdict == "healthy"
    assert "worse than the 'linear' baseline" in found.cause


@pytest.mark.parametrize("form", [np.asarray, windows])
def test_a_scaler_is_applied_and_without_it_the_model_is_not_blamed(form):
    found = curvefit.diagnose(needs_scaling(), form(SALES), scaler=Scaler(500, 100))
    x, y = (one[-found.test_windows :] for one in windows(SALES))
    assert found.verdict == "healthy"
    misses = (x - 500) @ recurrence() + 500 - y[:, 0]
    assert found.test.mae == pytest.approx(np.abs(misses).mean(), rel=1e-3)

    bare = curvefit.diagnose(needs_scaling(), form(SALES))
    assert (bare.verdict, bare.is_fault, bare.layer) == ("unscaled", False, None)


@pytest.mark.parametrize(("gain", "verdict"), [(1, "healthy"), (0, "flat")])
def test_data_that_is_scaled_already_is_not_scaled_twice(gain, verdict):
    found = curvefit.diagnose(needs_scaling(gain), windows(NOISY), scaler=Scaler(500, 100))
    assert found.verdict == verdict
    assert "scaled already" in found.notes[-1]


def test_the_command_takes_a_scaler_by_name_by_numbers_or_from_a_file(cli, tmp_path):
    needs_scaling().save("model.keras")
    np.savez("sales.npz", **dict(zip(("X", "y"), windows(SALES), strict=True)))
    (tmp_path / "scaler.json").write_text('{"offset": [500], "scale": [100]}')
    asked = "diagnose", "model.keras", "--data", "sales.npz", "--scaler"
    for scaler in "standard", "500,100", "scaler.json":
        assert json.loads(cli(*asked, scaler, "--json").stdout)["test"]["r2"] > 0.99
    assert "pickle" in cli(*asked, "scaler.pkl", status=1).output


@pytest.mark.parametrize(
    "form",
    [
        lambda x, y: (x, y[:, 0]),
        lambda x, y: (pd.DataFrame(x), pd.Series(y[:, 0])),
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


def test_the_forecast_column_of_a_table_is_found():
    table = pd.DataFrame({"wind": np.cos(np.arange(600)), "heat": NOISY, "sun": NOISY[::-1] ** 2})
    kernel = np.outer(recurrence(), [0, 1, 0]).ravel()
    found = curvefit.diagnose(model_of(layers.Flatten(), dense(kernel), shape=(WINDOW, 3)), table)
    assert found.verdict == "healthy"
    assert "'heat' for its targets" in found.notes[0]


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


@pytest.mark.parametrize(("kernel", "shift"), [(recurrence()[-2:], 1), ([0, 1], 0)])
def test_a_target_at_every_step_must_be_shifted_by_one(kernel, shift):
    start = keras.initializers.Constant(np.reshape(kernel, (2, 1, 1)))
    model = model_of(layers.Conv1D(1, 2, padding="causal", kernel_initializer=start), shape=(8, 1))
    rows = sliding_window_view(NOISY, WINDOW + 1)[..., None]
    for data in (rows[:, :WINDOW], rows[:, shift:][:, :WINDOW]), NOISY:
        assert curvefit.diagnose(model, data).verdict == ("healthy" if shift else "lagging")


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


def test_a_scaler_of_the_inputs_alone_leaves_a_flat_regression_flat():
    x = np.random.default_rng(0).normal(50, 10, (300, 3))
    scaler = Scaler(50, 10)
    scaler.n_features_in_ = 3
    model = model_of(dense([0, 0, 0], 150), shape=(3,))
    assert curvefit.diagnose(model, (x, x.sum(axis=1)), scaler=scaler).verdict == "flat"


def test_a_constant_output_is_flat_though_no_baseline_finds_the_signal():
    x = np.random.default_rng(0).normal(size=(300, 20))
    model = model_of(dense(np.ones((20, 2)), -99, "relu", "dead"), dense([1, 1]), shape=(20,))
    found = curvefit.diagnose(model, (x, x[:, 0] * x[:, 1]))
    assert (found.verdict, found.layer) == ("flat", "dead")


def test_a_weak_model_on_raw_values_gets_its_own_verdict_and_no_layer_is_blamed():
    copy = model_of(*needs_scaling().layers[:-1], dense(np.eye(WINDOW)[-1]))
    found = curvefit.diagnose(copy, SALES)
    assert (found.verdict, found.layer) == ("lagging", None)
    assert "which is a guess" in found.notes[-1]
    assert "curvefit" not in found.remedy


def test_bad_weights_on_huge_inputs_are_told_to_scale_and_not_of_a_wrong_sign():
    x = np.random.default_rng(0).normal(3000, 800, (300, 1))
    found = curvefit.diagnose(model_of(dense([0.03], -70), shape=(1,)), (x, 40 - x / 150))
    assert (found.verdict, found.layer) == ("poor", "head")
    assert "unscaled input" in found.cause
    assert "sign" not in found.cause


@pytest.mark.parametrize(("gain", "verdict"), [(1, "healthy"), (1.02, "diverged"), (0.97, "flat")])
def test_errors_that_show_only_when_forecasts_are_fed_back(gain, verdict):
    found = curvefit.diagnose(model_of(dense(recurrence(gain=gain))), SINE)
    assert (found.verdict, found.test.r2 > 0.99) == (verdict, True)
    assert ("fed back" in found.cause) == (gain != 1)


def test_negative_ids_are_a_fault_though_the_forecasts_are_right():
    ids = np.round(5 * SINE)
    table = layers.Embedding(11, 1, weights=[np.r_[0:6, -5:0][:, None]], name="table")
    model = model_of(table, layers.Flatten(), dense(np.eye(25)[3]), shape=(25,))
    found = curvefit.diagnose(model, ids)
    assert (found.is_fault, found.layer, found.test.r2 > 0.9) == (True, "table", True)
    assert "negative" in found.cause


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
    x, y = windows(NOISY, horizon)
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


def test_an_h5_file_is_judged_as_the_model_itself(cli):
    model = model_of(dense(recurrence(), activation="relu"))
    model.compile("adam", "mse")
    model.save("old.h5")
    found = curvefit.diagnose("old.h5", SINE)
    assert (found.verdict, found.test) == ("clipped", curvefit.diagnose(model, SINE).test)
    assert "9 parameters" in cli("summary", "old.h5").stdout


@pytest.mark.parametrize("name", ["code.h5", "code.keras"])
def test_a_file_with_code_never_reaches_keras(cli, monkeypatch, name):
    model_of(layers.Lambda(lambda x: x[:, -1:])).save(name)
    monkeypatch.setattr(keras.saving, "load_model", lambda *_, **__: pytest.fail("it was loaded"))
    assert "a Lambda layer" in cli("diagnose", name, "--data", "sine", status=1).output


def test_a_function_of_keras_that_is_no_part_of_a_model_is_no_activation(cli, monkeypatch):
    model_of(layers.Dense(1, keras.ops.sin)).save("sine.keras")
    assert "9 parameters" in cli("summary", "sine.keras").stdout
    model = model_of(layers.Dense(1))
    model.layers[0].activation = keras.utils.normalize
    model.save("tool.keras")
    monkeypatch.setattr(keras.saving, "load_model", lambda *_, **__: pytest.fail("it was loaded"))
    assert "keras.utils.normalize" in cli("summary", "tool.keras", status=1).output


def test_an_h5_file_of_weights_alone_or_with_a_link_is_refused(cli):
    model = model_of(dense(recurrence()))
    model.save_weights("only.weights.h5")
    assert "no model" in cli("summary", "only.weights.h5", status=1).output
    model.save("linked.h5")
    with h5py.File("linked.h5", "r+") as file:
        file["more"] = h5py.ExternalLink("only.weights.h5", "/")
    assert "another file" in cli("summary", "linked.h5", status=1).output


def test_a_stored_diagnosis_is_shown_and_drawn_again(cli, tmp_path):
    model = model_of(dense(recurrence(), activation="relu"))
    found = curvefit.diagnose(model, windows(SINE), out="checked")
    assert curvefit.diagnose("checked") == found
    cli("plot", "checked", "-o", "again.svg")
    assert "clipped at head" in (tmp_path / "again.svg").read_text()


def test_a_lambda_of_a_keras_operation_opens_as_it_did_in_the_first_release(cli):
    model_of(layers.Dense(1), layers.Lambda(keras.ops.square)).save("square.keras")
    assert "9 parameters" in cli("summary", "square.keras").stdout
