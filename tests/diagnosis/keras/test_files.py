"""Opening `.keras` and `.h5` files."""

import h5py
import numpy as np
import pytest

import curvefit
from tests.diagnosis.handmade import SINE, dense, model_of, recurrence

import keras  # isort: skip
from keras import layers  # isort: skip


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


def test_a_lambda_of_a_keras_operation_opens_as_it_did_in_the_first_release(cli):
    model_of(layers.Dense(1), layers.Lambda(keras.ops.square)).save("square.keras")
    assert "9 parameters" in cli("summary", "square.keras").stdout


class Homemade(layers.Layer):
    def call(self, values):
        return values[:, -1:]


@pytest.mark.parametrize("layer", [Homemade, lambda: layers.Lambda(lambda x: x[:, -1:])])
def test_a_file_with_code_points_to_python(cli, layer):
    model_of(layer()).save("custom.keras")
    output = cli("diagnose", "custom.keras", "--data", "sine", status=1).output
    assert "curvefit.diagnose(model, data)" in output


def test_a_missing_or_damaged_file_gets_one_message(cli, tmp_path):
    (tmp_path / "text.keras").write_text("not a model")
    np.savez(tmp_path / "zip", values=SINE)
    (tmp_path / "zip.npz").rename(tmp_path / "zip.keras")
    for name, message in ("none", "no file"), ("text", "not a Keras model"), ("zip", "cannot open"):
        assert message in cli("diagnose", f"{name}.keras", "--data", "sine", status=1).output
    assert "--data" in cli("diagnose", "text.keras", status=1).output
