from typing import Any

import keras
import tensorflow as tf

from curvefit.layers.sequences import Batch, Tensor, keep, parts_of


@keras.saving.register_keras_serializable(package="curvefit")
class LastElements(keras.layers.Layer):
    """The last `count` vectors of a level 2 batch, in order: `(batch, count, components)`.

    Where there are fewer, zeros come first.
    """

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count = count

    def call(self, inputs: Batch) -> Tensor:
        values, (_, lengths) = parts_of(inputs)
        _, subsequences, width, components = values.shape
        ends = tf.cumsum(lengths, axis=1)
        wanted = ends[:, -1:] - self.count + tf.range(self.count)
        # An element lies further on by the padding of each subsequence that ends before it.
        passed = tf.cast(ends[:, None, :] <= wanted[:, :, None], tf.int32)
        places = wanted + tf.reduce_sum(passed * (width - lengths[:, None, :]), axis=2)
        joined = tf.reshape(values, (-1, subsequences * width, components))
        return keep(wanted >= 0, tf.gather(joined, tf.maximum(places, 0), batch_dims=1))

    def compute_output_spec(self, inputs: Batch) -> Tensor:
        batch, _, _, components = inputs["values"].shape
        return keras.KerasTensor((batch, self.count, components), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "count": self.count}
