"""Sizing a network before any of its weights exist."""

import math

import keras

from curvefit.data.memory import memory_limit
from curvefit.errors import ModelError

# A weight has a gradient, Adam's two moments, a best value, and copies on the way in and out.
COPIES_OF_A_WEIGHT = 16
# A layer's output is kept for the backward pass, and has a gradient.
COPIES_OF_AN_OUTPUT = 3
# A recurrent layer keeps its gates and states for every step, and their gradients.
VALUES_A_RECURRENT_UNIT = 16


def require_memory(model: keras.Model, batch_size: int) -> None:
    weights = sum(math.prod(weight.shape) for weight in model.weights)
    values = batch_size * sum(_values_a_window(layer) for layer in model.layers)
    needed, total = 4 * (COPIES_OF_A_WEIGHT * weights + values), memory_limit()
    if needed > total:
        raise ModelError(
            f"The {model.name} network needs about {needed / 2**30:,.1f} GB ({weights:,} weights, "
            f"batches of {batch_size:,}), and this process may use {total / 2**30:,.1f} GB. "
            "Lower --window, --horizon, --units or --batch-size."
        )


def _values_a_window(layer: keras.Layer) -> int:
    outputs = keras.tree.flatten(layer.output)
    count = COPIES_OF_AN_OUTPUT * sum(math.prod(filter(None, one.shape[1:])) for one in outputs)
    if isinstance(layer, keras.layers.RNN | keras.layers.Bidirectional):
        steps = keras.tree.flatten(layer.input)[0].shape[1] or 1
        count += VALUES_A_RECURRENT_UNIT * steps * outputs[0].shape[-1]
    return count
