import keras
from keras import ops

from curvefit.layers.aggregation import Aggregation, pick
from curvefit.layers.sequences import Tensor


@keras.saving.register_keras_serializable(package="curvefit")
class LastSeq(Aggregation):
    """The last element of each sequence, skipping empty subsequences. Zeros where there is none.

    Level 1 or 2 to level 0 or, with `agg_level="to_sequence"`, level 2 to level 1.
    """

    def reduce(self, values: Tensor, mask: Tensor, axis: int) -> Tensor:
        size = ops.shape(mask)[axis]
        return pick(values, ops.max(ops.where(mask, ops.arange(size), -1), axis), axis)
