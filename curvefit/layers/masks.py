"""Between Keras's masks and nested batches."""

from typing import Any

import keras
import tensorflow as tf

from curvefit.layers.sequences import Batch, Tensor, batch_of, size_of, spec_of


def keras_mask(inputs: Any) -> Tensor | None:
    """The mask of the steps that a Keras layer has left on a tensor, if any."""
    mask = getattr(inputs, "_keras_mask", None)
    return mask if mask is not None and len(mask.shape) in (2, 3) else None


@keras.saving.register_keras_serializable(package="curvefit")
class FromMask(keras.layers.Layer):
    """`[values, mask]` to the batch of the unmasked elements, wherever the padding stood.

    A mask `(batch, elements)` gives level 1. One `(batch, subsequences, elements)` gives level 2,
    without the subsequences that are all padding.
    """

    def __init__(self, **kwargs: Any) -> None:
        # The values may be ids, which a cast to 16 bits would round.
        super().__init__(**{**kwargs, "autocast": False})

    def call(self, inputs: list[Tensor]) -> Batch:
        values, mask = inputs[0], tf.cast(inputs[1], tf.bool)
        if len(mask.shape) == 2:
            return batch_of(_to_front(values, mask), _count(mask))
        filled = tf.reduce_any(mask, axis=-1)
        values = _to_front(_to_front(values, mask), filled)
        return batch_of(values, _count(filled), _to_front(_count(mask), filled))

    def compute_output_spec(self, inputs: list[Tensor]) -> Batch:
        values, mask = inputs
        return spec_of(values.shape, len(mask.shape) - 1, values.dtype)

    def compute_mask(self, inputs: Any, previous_mask: Any) -> None:
        return None


@keras.saving.register_keras_serializable(package="curvefit")
class KeyMask(keras.layers.Layer):
    """True where a key is not "", which pads them. `keras.ops` compares no strings."""

    def call(self, keys: Tensor) -> Tensor:
        return tf.not_equal(keys, "")


def _count(mask: Tensor) -> Tensor:
    return tf.reduce_sum(tf.cast(mask, tf.int32), axis=-1)


def _to_front(values: Tensor, mask: Tensor) -> Tensor:
    """Along the mask's last axis, the places where it holds come first, in their order."""
    axis = len(mask.shape) - 1
    size = size_of(mask, axis)
    order = tf.math.top_k(tf.where(mask, size - tf.range(size), 0), size).indices
    return tf.ensure_shape(tf.gather(values, order, axis=axis, batch_dims=axis), values.shape)
