"""Keras models of every build, with weights set by hand so that the right answer is known."""

import json

import numpy as np
import pytest

import curvefit
from curvefit.data.generators import generate
from curvefit.data.windows import Panel
from curvefit.diagnosis.verdicts import diagnose
from curvefit.errors import CurvefitError
from curvefit.models.blend import Blend
from curvefit.models.protocol import Network

import keras  # isort: skip
from keras import layers  # isort: skip

WINDOW = 25
SINE = generate("sine", points=500).series[0].y
WAVE = generate("varying-peak", points=500).series[0].y
GENTLE = keras.initializers.Identity(0.1)


def repeat_season(horizon=1, **options):
    """A Dense layer that gives the first `horizon` values of its window."""
    kernel = keras.initializers.Constant(np.eye(WINDOW, horizon))
    return layers.Dense(horizon, kernel_initializer=kernel, **options)


def sequential(shape, *parts, dtype=None):
    return keras.Sequential([keras.Input(shape, dtype=dtype), *parts])


def table(rows):
    """An Embedding that gives each id back as a number."""
    return layers.Embedding(rows, 1, weights=[np.arange(rows, dtype=float)[:, None]], name="table")


class Subclassed(keras.Model):
    def __init__(self, front):
        super().__init__()
        self.front, self.flat, self.head = front, layers.Flatten(), repeat_season()

    def call(self, window):
        return self.head(self.flat(self.front(window)))


@pytest.mark.parametrize("shape", [(WINDOW,), (WINDOW, 1), (1, WINDOW)])
@pytest.mark.parametrize("output", [(3,), (3, 1)])
def test_window_and_horizon_come_from_the_shapes(shape, output):
    model = sequential(shape, layers.Flatten(), repeat_season(3), layers.Reshape(output))
    found = curvefit.diagnose(model, WAVE)
    assert (found.verdict, found.window, found.horizon) == ("healthy", WINDOW, 3)
    targets = np.arange(400, 498)[:, None] + np.arange(3)
    assert found.test.mae == pytest.approx(np.abs(WAVE[targets] - WAVE[targets - 25]).mean())


def test_the_layer_is_named_inside_nested_models_and_past_a_side_branch():
    window = keras.Input((WINDOW,), name="values")
    front = sequential((WINDOW,), layers.Rescaling(0.99, 1), table(2), layers.Flatten())
    idle = layers.Dense(1, kernel_initializer="zeros", trainable=False)(window)
    output = keras.ops.add(repeat_season()(keras.Sequential([front])(window)), idle)
    found = curvefit.diagnose(keras.Model({"values": window}, [1.3 * output - 0.65]), SINE)
    assert (found.verdict, found.layer) == ("frozen-peaks", "table")


def test_a_bare_op_is_traced_too():
    window = keras.Input((WINDOW,))
    model = keras.Model(window, repeat_season()(keras.ops.sign(window)))
    found = curvefit.diagnose(model, WAVE)
    assert found.verdict == "frozen-peaks"
    assert found.layer.startswith("sign")


def test_a_subclassed_model_is_left_as_it_was():
    model = Subclassed(layers.LayerNormalization(axis=1, epsilon=1e-9, name="norm"))
    found = curvefit.diagnose(model, WAVE, window=WINDOW)
    assert (found.verdict, found.layer) == ("frozen-peaks", "norm")
    assert not any("call" in vars(layer) for layer in model.layers)


def test_a_saturated_head_is_named():
    model = sequential((WINDOW,), repeat_season(activation="tanh", name="head"))
    found = curvefit.diagnose(model, 10 * WAVE)
    assert found.is_fault
    assert found.layer == "head"
    assert "saturated" in found.cause


def test_a_layer_that_clips_a_risen_curve_is_named():
    window = keras.Input((WINDOW,))
    model = keras.Model(window, repeat_season()(keras.ops.clip(window, 0, 1)))
    found = curvefit.diagnose(model, WAVE + np.linspace(0, 3, len(WAVE)))
    assert found.verdict == "flat"
    assert found.layer.startswith("clip")


def test_a_softmax_of_one_unit_is_flat():
    model = sequential((WINDOW,), repeat_season(activation="softmax", name="head"))
    found = curvefit.diagnose(model, WAVE)
    assert (found.verdict, found.layer) == ("flat", "head")
    assert "axis of length 1" in found.cause


def test_an_integer_input_is_a_cast():
    model = sequential((WINDOW,), table(9), layers.Flatten(), repeat_season(), dtype="int32")
    found = curvefit.diagnose(model, 0.9 * SINE)
    assert (found.verdict, found.layer) == ("flat", "table")
    assert curvefit.diagnose(model, np.round(4 + 4 * SINE)).verdict == "healthy"


def test_ids_are_reported_and_one_out_of_range_is_a_finding():
    y = np.tile([0, 1.5, 3, 5, 7, 9, 12, -1, 2, 4], 60)
    found = curvefit.diagnose(
        sequential((WINDOW,), table(10), layers.Flatten(), repeat_season()), y
    )
    assert found.is_fault
    assert found.layer == "table"
    assert "out of range" in found.cause
    ids = found.trace[1].ids
    assert (ids.fractional, ids.negative, ids.out_of_range) == pytest.approx([0.1] * 3, abs=0.002)
    assert ids.used == 8


def test_any_length_needs_a_window():
    model = sequential((None, 1), layers.GlobalAveragePooling1D())
    with pytest.raises(CurvefitError, match="`window`"):
        curvefit.diagnose(model, WAVE)
    assert curvefit.diagnose(model, WAVE, window=1).verdict == "lagging"


@pytest.mark.parametrize(
    ("make", "rows", "message"),
    [
        (lambda: sequential((WINDOW, 3), layers.Flatten(), layers.Dense(1)), 500, "one curve"),
        (
            lambda: sequential((WINDOW,), layers.Dense(12), layers.Reshape((3, 4))),
            500,
            r"gives \(None, 3, 4\)",
        ),
        (lambda: keras.Model(two := [keras.Input((5,)) for _ in "ab"], sum(two)), 500, "2 inputs"),
        (lambda: sequential((WINDOW,), repeat_season()), 20, "has 20 rows.* needs 26"),
        (lambda: 3.5, 500, "not a model"),
    ],
)
def test_what_cannot_be_diagnosed_is_refused(make, rows, message):
    with pytest.raises(CurvefitError, match=message):
        curvefit.diagnose(make(), WAVE[:rows])


def test_one_window_is_enough_for_a_verdict():
    found = curvefit.diagnose(sequential((WINDOW,), repeat_season()), WAVE[:26])
    assert not found.is_fault


def test_a_file_is_diagnosed_drawn_and_guards_with_its_status(cli, tmp_path):
    blind = sequential((WINDOW,), table(2), layers.Flatten(), repeat_season())
    blind.save("blind.keras")
    sequential((WINDOW,), repeat_season()).save("sound.keras")
    assert "healthy" in cli("diagnose", "sound.keras", "--data", "varying-peak").stdout

    asked = "diagnose", "blind.keras", "--data", "varying-peak"
    found = json.loads(cli(*asked, "--json", "-o", "probes.svg", status=3).stdout)
    assert (found["verdict"], found["layer"]) == ("flat", "table")
    assert {"layer": "table", "shape": [None, 25, 1], "distinct": 1}.items() <= found["trace"][
        1
    ].items()
    assert "Distinct windows left" in (tmp_path / "probes.svg").read_text()
    assert "← here" in cli(*asked, status=3).stdout


def dead(kind, **options):
    return kind(4, "relu", bias_initializer=keras.initializers.Constant(-50), **options)


@pytest.mark.parametrize(
    ("front", "y"),
    [
        (lambda: layers.Dense(16, "tanh", kernel_initializer=GENTLE), 8 * WAVE),
        (lambda: table(4), np.arange(500) % 4),
    ],
)
def test_a_front_that_passes_the_signal_is_not_blamed_for_dead_units_behind_it(front, y):
    parts = front(), layers.Flatten(), dead(layers.Dense, name="dead"), layers.Dense(1)
    found = curvefit.diagnose(sequential((WINDOW,), *parts), y)
    assert (found.verdict, found.layer) == ("flat", "dead")


def test_dead_units_are_seen_inside_a_cell():
    model = sequential((WINDOW, 1), layers.RNN(dead(layers.SimpleRNNCell)), layers.Dense(1))
    assert "dead units" in curvefit.diagnose(model, WAVE).cause


@pytest.mark.parametrize("whole", [keras.ops.floor, keras.ops.ceil])
def test_rounding_that_stays_in_floats_is_a_cast(whole):
    window = keras.Input((WINDOW,))
    found = curvefit.diagnose(keras.Model(window, repeat_season()(whole(window))), WAVE)
    assert found.layer.startswith(whole.__name__)
    assert "casts the values to integers, which leaves only 2" in found.cause


def test_an_integer_input_is_a_cast_though_a_nested_model_takes_floats():
    inner = sequential((WINDOW,), table(2), layers.Flatten(), repeat_season())
    found = curvefit.diagnose(sequential((WINDOW,), inner, dtype="int32"), WAVE + 1)
    assert (found.verdict, found.layer) == ("frozen-peaks", "table")


@pytest.mark.parametrize(
    ("offset", "verdict"), [(0.05, "healthy"), (1, "poor"), (-1000, "poor"), (500, "diverged")]
)
def test_forecasts_far_from_the_data_are_more_than_worse(offset, verdict):
    model = sequential((WINDOW,), repeat_season(), layers.Rescaling(1, offset))
    assert curvefit.diagnose(model, WAVE + 1000).verdict == verdict


def test_a_horizon_that_the_model_lacks_is_refused():
    with pytest.raises(CurvefitError, match="make the horizon 1"):
        curvefit.diagnose(sequential((WINDOW,), repeat_season()), WAVE, horizon=3)


def test_layers_of_one_name_in_nested_models_are_told_apart():
    front = sequential((WINDOW,), repeat_season(9, name="hidden"))
    back = sequential((9,), dead(layers.Dense, name="hidden"), layers.Dense(1, name="head"))
    found = curvefit.diagnose(sequential((WINDOW,), front, back), WAVE)
    assert [row.layer for row in found.trace] == ["input", "hidden", "hidden (2)", "head"]
    assert found.layer == "hidden (2)"


class Plain(Network):
    horizon = 1

    def __init__(self, model):
        self.keras_model, self.window = model, model.input_shape[1]

    def inputs(self, windows):
        return windows.values(self.window)

    def forecast(self, windows):
        return np.asarray(self.keras_model(self.inputs(windows)), float)


def test_a_blend_traces_its_network_on_that_ones_window_and_blames_no_layer():
    short = Plain(sequential((5,), dead(layers.Dense, name="dead"), layers.Dense(1)))
    seasonal = Plain(sequential((WINDOW,), repeat_season()))
    blend = Blend({"short": short, "seasonal": seasonal}, {"short": 0.99, "seasonal": 0.01})
    panel = Panel(generate("varying-peak", points=500).series)
    found = diagnose(blend, panel.windows(WINDOW, panel.lengths, 1), 25, {"seasonal": seasonal})
    assert (found.verdict, found.layer) == ("flat", None)
    assert [(row.shape, row.distinct) for row in found.trace[:2]] == [
        ((None, 5), 400),
        ((None, 4), 1),
    ]
