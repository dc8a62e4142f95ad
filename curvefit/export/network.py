"""A network as ONNX operators: tf2onnx converts all of it but the lookups by id."""

import logging
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx

from curvefit.errors import ModelError
from curvefit.export.graph import OPSET, Value
from curvefit.export.inputs import GraphInputs
from curvefit.export.scaling import scales_of
from curvefit.networks.graph import VECTORS

# What tf2onnx cannot convert is found when the file is checked, and reported once.
logging.getLogger("tf2onnx").setLevel(logging.CRITICAL)


def network_forecast(model: Any, inputs: GraphInputs) -> Value:
    whole = model.keras_model
    ends = {one.name: one for one in whole.inputs}
    readers = {"window": inputs.values, "features": inputs.features, "known": inputs.known}
    given = {name: read(model.window) for name, read in readers.items() if name in ends}
    if "scale" in ends:
        given["scale"] = inputs.graph.op("Concat", *scales_of(model.scaling, inputs), axis=1)
    if ends.pop("id", None) is not None:
        # TensorFlow's string tables convert without complaint, and then fail to load.
        layer = whole.get_layer(VECTORS)
        ends["vector"], given["vector"] = layer.output, _vectors(layer, inputs)
    numeric = keras.Model(list(ends.values()), whole.output)
    specs = [tf.TensorSpec(one.shape, one.dtype, name) for name, one in ends.items()]
    function = tf.function(
        lambda *tensors: numeric(keras.tree.pack_sequence_as(numeric.input, tensors)),
        autograph=False,
    )
    try:
        converted, _ = tf2onnx.convert.from_function(function, specs, opset=OPSET)
    except Exception as error:  # tf2onnx has no error type of its own.
        raise ModelError(
            f"tf2onnx cannot convert the {whole.name} network ({error}). "
            "Use model.keras from the run's folder, or train another model."
        ) from error
    return inputs.graph.include(converted, given)


def _vectors(layer: Any, inputs: GraphInputs) -> Value:
    """Each key's finished vector is stored, so the file needs no attributes."""
    keys = layer.lookup.keys
    table = layer(keys).numpy()
    # An unknown id points one past the table: at zeros, or else at nothing, which is an error.
    if layer.lookup.unknown == "zeros":
        table = np.pad(table, ((0, 1), (0, 0)))
    return inputs.graph.op("Gather", table, inputs.graph.places(inputs.ids(), keys, len(keys)))
