import json

import numpy as np
import pytest

import curvefit
from curvefit.errors import ConfigError
from curvefit.networks.stack import make_steps
from curvefit.settings.merge import resolve_config

import keras  # isort: skip
from keras import layers  # isort: skip

BUILT = {
    "embedding": ([32, 10, 64], 1000 * 64),
    "input-length": ([32, 5, 10, 64], 1000 * 64),
    "input-dim": ([32, 5000, 64], 1000 * 64),
    "five-axes": ([None, None, 10, 64, 64], 1000 * 64),
    "lstm": ([None, 10], 4 * (64 + 10 + 1) * 10),
    "gru": ([None, 10], 3 * (64 + 10 + 2) * 10),
}
REFUSED = {
    "wrong-length": ["input_length 10", "length 12"],
    "feature-axis": ["(None, 50, 1, 64), four axes", "--sample-shape 50:"],
    "no-batch-axis": ["batch axis is missing", "(None, 1000, 64)"],
}


@pytest.fixture
def shapes(root):
    return root / "configs" / "shapes"


@pytest.fixture
def shown(cli, shapes):
    def run(name, *flags, status=0):
        config = shapes / f"{name}.yaml"
        result = cli("summary", "--config", config, "--json", *flags, status=status)
        return result.output if status else json.loads(result.stdout)

    return run


def test_every_shipped_config_is_covered(shapes):
    assert {path.stem for path in shapes.iterdir()} == {*BUILT, *REFUSED}


@pytest.mark.parametrize("name", BUILT)
def test_a_layer_has_weights_only_after_build(shown, name):
    result = shown(name)
    assert (result["output_shape"], result["parameters"]) == BUILT[name]
    [layer] = result["layers"]
    assert layer["before"] == {"shape": None, "parameters": 0, "built": False}
    assert (layer["shape"], layer["parameters"], layer["built"]) == (*BUILT[name], True)


@pytest.mark.parametrize("name", REFUSED)
def test_a_wrong_shape_is_explained(shown, name):
    message = shown(name, status=1)
    assert all(part in message for part in REFUSED[name])


def test_the_embedding_gives_that_shape_when_compiled_and_run(shapes):
    [step] = make_steps(resolve_config(shapes / "embedding.yaml").model.layers)
    model = keras.Sequential([step.layer])
    model.compile("rmsprop", "mse")
    ids = np.random.default_rng(0).integers(1000, size=(32, 10))
    assert model.predict(ids, verbose=0).shape == (32, 10, 64)
    assert model.count_params() == 64_000


def test_input_length_meets_the_input(shown):
    assert shown("embedding", "--input-shape", "None,None")["output_shape"] == [None, 10, 64]
    assert "2, not 1" in shown("embedding", "--input-shape", "32,10,3", status=1)
    assert "ids from 0 to 999" in shown("input-dim")["notes"][0]


def test_five_axes_come_with_what_was_meant(shown):
    sample = "--sample-shape", "None,10,64"
    for text in shown("input-dim", *sample)["notes"][1], shown("embedding", *sample, status=1):
        assert "five axes" in text
        assert "meant --sample-shape 10:" in text


def test_a_gru_also_needs_its_batch_axis(shown):
    assert "batch axis is missing" in shown("gru", "--input-shape", "1000,64", status=1)


def test_a_name_is_shown_for_the_given_batch_and_window(cli):
    flags = "--input-shape", "32,20,1", "--horizon", 4, "--units", 5
    result = json.loads(cli("summary", "gru", *flags, "--json").stdout)
    assert (result["input_shape"], result["output_shape"]) == ([32, 20, 1], [32, 4])
    assert all(layer["shape"][0] == 32 and layer["built"] for layer in result["layers"])


def test_a_file_shows_its_nested_layers(cli):
    inner = keras.Sequential([layers.LSTM(3, name="[red]memory")])
    model = keras.Sequential([keras.Input((None, 2)), inner, layers.Dense(4, name="out")])
    model.save("model.keras")
    assert "[red]memory" in cli("summary", "model.keras").stdout
    result = curvefit.summary("model.keras", input_shape=(8, 9, 2))
    assert [(row.shape, row.before.built) for row in result.layers] == [
        ((8, 3), False),
        ((8, 4), False),
    ]
    assert result.parameters == model.count_params()
    assert (
        "cannot take (8, 9)"
        in cli("summary", "model.keras", "--input-shape", "8,9", status=1).output
    )


def test_a_model_that_was_never_built_says_so():
    model = keras.Sequential([layers.GRU(2)])
    result = curvefit.summary(model)
    assert (result.parameters, result.layers[0].built) == (0, False)
    assert curvefit.summary(model, input_shape=(None, 5, 1)).parameters == 3 * (1 + 2 + 2) * 2


def test_a_huge_stack_is_sized_without_its_memory(cli):
    stack = "layers=[Embedding: {input_dim: 1000000000, output_dim: 1000}]"
    result = json.loads(cli("summary", "custom", "--set", stack, "--json").stdout)
    assert result["parameters"] == 10**12


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "needs model.layers"),
        (["Flatten", {"LSMT": {}}], "entry 2.*Did you mean 'LSTM'"),
        ([{"Lambda": {"function": "exec"}}], "no layer for a stack"),
        ([{"Bidirectional": {"layer": "Lambda"}}], "no layer for a stack"),
        ([{"Dense": {"unit": 3}}], "Dense refuses its arguments.*units"),
        ([{"Dense": None, "units": None}], "should be one layer"),
        ([{"Embedding": {"input_dim": 9, "output_dim": 2, "input_length": -1}}], "input_length"),
    ],
)
def test_a_bad_stack_is_refused_with_its_place(entries, message):
    with pytest.raises(ConfigError, match=message):
        make_steps(entries)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["lsmt"], 1, "Did you mean 'lstm'"),
        (["model.keras", "--units", "3"], 1, "has its settings"),
        (["linear"], 1, "no layers"),
        (["lstm", "--input-shape", "3,x"], 2, "no shape"),
        (["lstm", "--input-shape", "3,0"], 1, "no input shape"),
        (["lstm", "--input-shape", "3,4", "--sample-shape", "4"], 2, "not both"),
    ],
)
def test_bad_arguments_get_one_message(cli, arguments, status, message):
    assert message in cli("summary", *arguments, status=status).output


@pytest.mark.parametrize(
    ("stack", "verdict"),
    [
        ([{"Conv1D": {"filters": 4, "kernel_size": 3}}], "healthy"),
        ([{"Embedding": {"input_dim": 2, "output_dim": 4, "input_length": 30}}], "frozen-peaks"),
    ],
)
def test_a_custom_stack_trains(tmp_path, stack, verdict):
    settings = {"layers": stack, "points": 600, "window": 30, "epochs": 30}
    result = curvefit.train("varying-peak", "custom", out=tmp_path / "run", **settings)
    assert result.verdict == verdict
    assert result.peak_response == pytest.approx(float(verdict == "healthy"), abs=0.15)


def test_a_wrapper_has_no_weights_before_it_is_built():
    import keras

    both = keras.layers.Bidirectional(keras.layers.SimpleRNN(8))
    [row] = curvefit.summary(keras.Sequential([keras.Input((20, 2)), both])).layers
    assert (row.before.parameters, row.parameters) == (0, 2 * (2 + 8 + 1) * 8)


def test_a_window_is_held_against_input_length(cli, tmp_path):
    layer = "Embedding: {input_dim: 9, output_dim: 2, input_length: 10}"
    (tmp_path / "ids.yaml").write_text(f"model: {{name: custom, layers: [{layer}]}}")
    output = cli("summary", "--config", "ids.yaml", "--window", 12, status=1).output
    assert "length 12 where 10 is expected" in output


def test_a_named_model_says_what_a_shape_was_probably_meant_to_be(cli):
    output = cli("summary", "embedding", "--sample-shape", "None,10,8", status=1).output
    assert "five axes" in output
    assert "meant --sample-shape 10:" in output
    output = cli("summary", "lstm", "--input-shape", "None,1000,64", status=1).output
    assert "Try --sample-shape 1000,1." in output
    [note] = curvefit.summary("lstm", input_shape=(1000, 64)).notes
    assert "(1000, 64) is read as (1000, 64, 1)" in note
