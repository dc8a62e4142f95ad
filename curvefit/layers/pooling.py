from typing import Any

import keras
import tensorflow as tf

from curvefit.layers.aggregation import Aggregation
from curvefit.layers.sequences import Tensor, aligned, keep, require_choice, within


@keras.saving.register_keras_serializable(package="curvefit")
class Pooling(Aggregation):
    """The maximum or the average of each sequence, for each component of its elements.

    Level 1 or 2 to level 0 or, with `agg_level="to_sequence"`, level 2 to level 1. Padding never
    counts, and an empty sequence gives zeros. The average of `[[1, 2, 3], [10]]` is 4.
    """

    def __init__(
        self, pooling_type: str = "max", agg_level: str = "to_no_sequence", **kwargs: Any
    ) -> None:
        require_choice("pooling_type", pooling_type, ("max", "avg"))
        super().__init__(agg_level, **kwargs)
        self.pooling_type = pooling_type

    def reduce(self, values: Tensor, lengths: Tensor, axis: int) -> Tensor:
        real = within(values, lengths)
        if self.pooling_type == "max":
            # Not -inf: tf2onnx selects by multiplying, and 0 x inf is NaN.
            return tf.reduce_max(keep(real, values, elsewhere=values.dtype.min), axis)
        # In 16 bits a long sum would overflow, and its length be rounded.
        total = tf.reduce_sum(tf.cast(keep(real, values), self.variable_dtype), axis)
        return tf.cast(total / aligned(tf.cast(lengths, total.dtype), total), values.dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "pooling_type": self.pooling_type}
