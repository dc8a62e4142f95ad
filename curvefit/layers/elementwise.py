from inspect import signature
from typing import Any

import keras

from curvefit.errors import ShapeError
from curvefit.layers.sequences import Batch, batch_of, keep, mask_of, parts_of, require_level


@keras.saving.register_keras_serializable(package="curvefit")
class Elementwise(keras.layers.Wrapper):
    """Applies an ordinary Keras layer to the elements of level 1 or 2, and keeps their lengths.

    The layer sees the padded values, with numbers as vectors of one, and must give a result for
    each element: `Dense(8)`, or on level 1 `LSTM(8, return_sequences=True)`. A layer that takes
    a mask is given one.
    """

    def build(self, input_shape: Any) -> None:
        require_level("Elementwise", input_shape, (1, 2))
        shape, lengths = parts_of(input_shape)
        super().build(tuple(shape) if len(shape) > 1 + len(lengths) else (*shape, 1))

    def call(self, inputs: Batch) -> Batch:
        (values, lengths), mask = parts_of(inputs), mask_of(inputs)
        if len(values.shape) == len(mask.shape):
            values = values[..., None]
        masking = {"mask": mask} if "mask" in signature(self.layer.call).parameters else {}
        results = self.layer(keep(mask, values), **masking)
        if len(results.shape) <= len(mask.shape):
            raise ShapeError(
                f"Elementwise needs a vector for each element, but {self.layer.name} turned "
                f"{tuple(values.shape)} into {tuple(results.shape)}. "
                "A recurrent layer needs return_sequences=True."
            )
        return batch_of(keep(mask, results), *lengths)
