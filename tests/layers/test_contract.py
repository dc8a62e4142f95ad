"""What every public layer promises: it works in a functional model, under XLA and once saved."""

import itertools
import json
import subprocess
import sys
from functools import partial

import keras
import pytest
import tensorflow as tf
from numpy.testing import assert_allclose

from curvefit import layers
from curvefit.layers import nested

ONE = nested([[[1, -2], [3, 4]], [[-5, -6]], []], level=1)
TWO = nested([[[-1, -2], []], [[3]], []])
KEYS = tf.constant(["a\u2028b", "?", "東京"])
NUMBERS = itertools.count()
TABLE = [[1.0, 2.0], [-3.0, 5.0]]
DIRECT, INDIRECT = ["東京", "a\u2028b"], {"東京": [1], "a\u2028b": [0, 1]}


def embedding(keys):
    return layers.PretrainedEmbedding(layers.InputIdxLayer(keys), layers.LoadEmbeddingLayer(TABLE))


CASES = {
    "max": (layers.Pooling("max"), TWO),
    "avg_to_sequence": (layers.Pooling("avg", agg_level="to_sequence"), TWO),
    "first": (layers.FirstSeq(), ONE),
    "first_to_sequence": (layers.FirstSeq(agg_level="to_sequence"), TWO),
    "last": (layers.LastSeq(), TWO),
    "last_to_sequence": (layers.LastSeq(agg_level="to_sequence"), TWO),
    "expand": (layers.Expand(), (nested([1, 2, 3]), ONE)),
    "expand_from_sequence": (layers.Expand(expand_level="from_sequence"), (ONE, TWO)),
    "cycles": (layers.Cycles(3), tf.constant([[[1.0], [0], [2], [3], [-1], [4]]] * 3)),
    "dense": (layers.Elementwise(keras.layers.Dense(3)), TWO),
    "direct_rows": (layers.InputIdxLayer(DIRECT), KEYS),
    "indirect_rows": (layers.InputIdxLayer(INDIRECT), KEYS),
    "vectors": (layers.LoadEmbeddingLayer(TABLE), tf.constant([1, -1, 0])),
    "direct": (embedding(DIRECT), KEYS),
    "indirect": (embedding(INDIRECT), KEYS),
}


def assert_same(found, expected):
    keras.tree.map_structure_up_to(expected, partial(assert_allclose, rtol=1e-6), found, expected)


def declared(batch):
    if isinstance(batch, tuple):
        return tuple(map(declared, batch))
    if isinstance(batch, dict):
        element_shape = batch["values"].shape[len(batch) :]
        return layers.nested_input(len(batch) - 1, element_shape, name=f"input_{next(NUMBERS)}")
    return keras.Input(batch.shape[1:], dtype=batch.dtype.name)


def test_every_public_layer_has_a_case():
    public = {name for name in layers.__all__ if isinstance(getattr(layers, name), type)}
    assert {type(layer).__name__ for layer, _ in CASES.values()} == public


@pytest.mark.parametrize("name", CASES)
def test_a_layer_is_rebuilt_from_its_config(name):
    layer, batch = CASES[name]
    expected = layer(batch)
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    copy.set_weights(layer.get_weights())
    assert_same(copy(batch), expected)
    assert copy.trainable == layer.trainable


@pytest.mark.parametrize("name", CASES)
def test_the_symbolic_result_describes_the_real_one(name):
    layer, batch = CASES[name]

    def check(symbolic, real):
        assert tf.TensorSpec(symbolic.shape, symbolic.dtype).is_compatible_with(real)

    keras.tree.map_structure(check, layer(declared(batch)), layer(batch))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case[1] is not KEYS])
def test_xla_gives_the_same(name):
    layer, batch = CASES[name]
    expected = layer(batch)
    assert_same(tf.function(layer, jit_compile=True)(batch), expected)


RELOAD = """
import json, sys, curvefit.layers, keras, tensorflow as tf
model = keras.saving.load_model(sys.argv[1])
inputs = [tf.constant(one, spec.dtype) for one, spec in zip(json.load(sys.stdin), model.inputs)]
outputs = model.predict(keras.tree.pack_sequence_as(model.input, inputs), verbose=0)
print(json.dumps(outputs, default=lambda array: array.tolist()))
"""


def test_a_functional_model_gives_the_same_in_a_new_process(tmp_path):
    batches = [batch for _, batch in CASES.values()]
    inputs = [declared(batch) for batch in batches]
    outputs = [layer(one) for (layer, _), one in zip(CASES.values(), inputs, strict=True)]
    keras.Model(inputs, outputs).save(tmp_path / "all.keras")

    flat = [tensor.numpy().tolist() for tensor in keras.tree.flatten(batches)]
    process = subprocess.run(
        [sys.executable, "-c", RELOAD, tmp_path / "all.keras"],
        input=json.dumps(flat, default=bytes.decode),
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr) == (0, "")
    for found, (layer, batch) in zip(json.loads(process.stdout), CASES.values(), strict=True):
        assert_same(found, layer(batch))
