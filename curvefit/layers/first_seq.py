import keras

from curvefit.layers.aggregation import Aggregation
from curvefit.layers.sequences import Tensor


@keras.saving.register_keras_serializable(package="curvefit")
class FirstSeq(Aggregation):
    """The first element of each sequence, skipping empty subsequences. Zeros where there is none.

    Level 1 or 2 to level 0 or, with `agg_level="to_sequence"`, level 2 to level 1.
    """

    def reduce(self, values: Tensor, lengths: Tensor, axis: int) -> Tensor:
        return values[:, 0] if axis == 1 else values[:, :, 0]
