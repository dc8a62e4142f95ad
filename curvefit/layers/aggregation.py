"""What the layers that reduce sequences share."""

from typing import Any

import keras
import tensorflow as tf

from curvefit.layers.lists import as_batch
from curvefit.layers.sequences import (
    Batch,
    Tensor,
    batch_of,
    inner_lengths,
    keep,
    mask_of,
    parts_of,
    require_choice,
    require_level,
    size_of,
    spec_of,
)

LEVELS_TAKEN = {"to_no_sequence": (1, 2), "to_sequence": (2,)}


class Aggregation(keras.layers.Layer):
    """Reduces each sequence, or each subsequence, to one element. An empty one gives zeros.

    `agg_level="to_no_sequence"`: level 1 or 2 to level 0, over all elements.
    `agg_level="to_sequence"`: level 2 to level 1, one result a subsequence.
    """

    def __init__(self, agg_level: str = "to_no_sequence", **kwargs: Any) -> None:
        require_choice("agg_level", agg_level, list(LEVELS_TAKEN))
        super().__init__(**kwargs)
        self.agg_level = agg_level

    def reduce(self, values: Tensor, lengths: Tensor, axis: int) -> Tensor:
        """Remove `axis`, of which the first `lengths` places count. Each length is at least 1."""
        raise NotImplementedError

    def __call__(self, inputs: Any, **kwargs: Any) -> Batch:
        return super().__call__(as_batch(inputs), **kwargs)

    def call(self, inputs: Batch) -> Batch:
        _, lengths, level = self._parts(inputs)
        if len(lengths) - level == 2:
            inputs = _end_to_end(inputs)
        values, counts = tf.cast(inputs["values"], self.compute_dtype), inner_lengths(inputs)
        reduced = self.reduce(values, tf.maximum(counts, 1), axis=1 + level)
        return batch_of(keep(counts > 0, reduced), *lengths[:level])

    def compute_output_spec(self, inputs: Batch) -> Batch:
        values, lengths, level = self._parts(inputs)
        shape = (*values.shape[: 1 + level], *values.shape[1 + len(lengths) :])
        return spec_of(shape, level, self.compute_dtype)

    def _parts(self, inputs: Batch) -> tuple[Tensor, list[Tensor], int]:
        """The values and lengths of a batch that this layer takes, and the level of the result."""
        who = f"{type(self).__name__}(agg_level={self.agg_level!r})"
        require_level(who, inputs, LEVELS_TAKEN[self.agg_level])
        return *parts_of(inputs), int(self.agg_level == "to_sequence")

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "agg_level": self.agg_level}


def _end_to_end(batch: Batch) -> Batch:
    """Level 2 to level 1: the subsequences joined, with their padding moved to the end."""
    values = batch["values"]
    count, size = size_of(values, 0), size_of(values, 1) * size_of(values, 2)
    real = tf.reshape(mask_of(batch), (count, size))
    order = tf.math.top_k(tf.where(real, size - tf.range(size), 0), size).indices
    joined = tf.reshape(values, (count, size, *values.shape[3:]))
    return batch_of(tf.gather(joined, order, batch_dims=1), tf.reduce_sum(inner_lengths(batch), 1))
