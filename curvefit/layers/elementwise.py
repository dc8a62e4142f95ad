import warnings
from inspect import signature
from typing import Any

import keras

from curvefit.errors import ShapeError
from curvefit.layers.lists import as_batch
from curvefit.layers.load_embedding import LoadEmbeddingLayer
from curvefit.layers.sequences import Batch, batch_of, keep, mask_of, parts_of, require_level


@keras.saving.register_keras_serializable(package="curvefit")
class Elementwise(keras.layers.Wrapper):
    """Applies an ordinary Keras layer to the elements of level 1 or 2, and keeps their lengths.

    The layer sees the padded values, with numbers as vectors of one, and must give a result for
    each element: `Dense(8)`, or on level 1 `LSTM(8, return_sequences=True)`. A layer that takes
    a mask is given one. An `Embedding` or a `LoadEmbeddingLayer` takes the numbers as its ids.
    """

    def __init__(self, layer: keras.Layer, takes_ids: bool | None = None, **kwargs: Any) -> None:
        # Ids are held as floats, which a cast to 16 bits would round.
        super().__init__(layer, **{**kwargs, "autocast": False})
        tables = keras.layers.Embedding, LoadEmbeddingLayer
        self.takes_ids = isinstance(layer, tables) if takes_ids is None else takes_ids

    def __call__(self, inputs: Any, **kwargs: Any) -> Batch:
        return super().__call__(as_batch(inputs), **kwargs)

    def build(self, input_shape: Any) -> None:
        require_level("Elementwise", input_shape, (1, 2))
        shape, lengths = parts_of(input_shape)
        as_it_is = self.takes_ids or len(shape) > 1 + len(lengths)
        super().build(tuple(shape) if as_it_is else (*shape, 1))

    def call(self, inputs: Batch) -> Batch:
        (values, lengths), mask = parts_of(inputs), mask_of(inputs)
        if len(values.shape) == len(mask.shape) and not self.takes_ids:
            values = values[..., None]
        masking = {"mask": mask} if "mask" in signature(self.layer.call).parameters else {}
        with warnings.catch_warnings():
            # The lengths carry the mask on, so it is no loss that the layer does not.
            warnings.filterwarnings("ignore", ".*does not support masking")
            results = self.layer(keep(mask, values), **masking)
        if len(results.shape) <= len(mask.shape):
            raise ShapeError(
                f"Elementwise needs a vector for each element, but {self.layer.name} turned "
                f"{tuple(values.shape)} into {tuple(results.shape)}. "
                "A recurrent layer needs return_sequences=True."
            )
        return batch_of(keep(mask, results), *lengths)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "takes_ids": self.takes_ids}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Elementwise":
        """Files of format 1 hold no `takes_ids`, and gave every layer vectors of one."""
        return super().from_config({"takes_ids": False, **config})
