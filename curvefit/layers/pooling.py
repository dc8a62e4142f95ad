from typing import Any

import keras
from keras import ops

from curvefit.layers.aggregation import Aggregation
from curvefit.layers.sequences import Tensor, aligned, keep, require_choice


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

    def reduce(self, values: Tensor, mask: Tensor, axis: int) -> Tensor:
        values = ops.cast(values, self.compute_dtype)
        if self.pooling_type == "max":
            # Not -inf: tf2onnx selects by multiplying, and 0 x inf is NaN.
            return ops.max(keep(mask, values, elsewhere=values.dtype.min), axis)
        total = ops.sum(keep(mask, values), axis)
        count = ops.sum(ops.cast(mask, total.dtype), axis)
        return total / aligned(ops.maximum(count, 1), total)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "pooling_type": self.pooling_type}
