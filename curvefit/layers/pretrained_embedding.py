from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
from keras import ops

from curvefit.data.arrays import Ints
from curvefit.layers.input_idx import InputIdxLayer, as_tensor, read_index
from curvefit.layers.load_embedding import LoadEmbeddingLayer
from curvefit.layers.masks import KeyMask
from curvefit.layers.pooling import Pooling
from curvefit.layers.sequences import Tensor, batch_of


@keras.saving.register_keras_serializable(package="curvefit")
class PretrainedEmbedding(keras.layers.Layer):
    """Maps text keys `(...)` to vectors `(..., dimensions)`: a key's own, or its attributes' mean.

    An unknown key gives zeros. The keys and the table are saved with the model. Under XLA, which
    takes no strings, look up `rows(keys)` first and call the layer on them with `from_rows=True`.
    With `mask_zero`, the key "" pads a sequence of keys, and the layers that follow skip it.
    """

    def __init__(
        self,
        lookup: InputIdxLayer,
        vectors: LoadEmbeddingLayer,
        mask_zero: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.mask_zero = mask_zero
        self.lookup, self.vectors, self.average = lookup, vectors, Pooling("avg")
        self.trainable = vectors.trainable = kwargs.get("trainable", vectors.trainable)
        self.built = True

    @classmethod
    def from_files(
        cls,
        vectors: str | Path,
        attributes: str | Path | None = None,
        unknown: str = "zeros",
        *,
        repeated: str = "error",
        **kwargs: Any,
    ) -> "PretrainedEmbedding":
        """`trainable=True` fine-tunes the vectors, and `unknown="error"` refuses unknown keys.

        `repeated="first"` loads a file that has a key twice, and keeps its first vector.
        """
        keys, table = read_index(vectors, attributes, repeated)
        return cls(InputIdxLayer(keys, unknown), LoadEmbeddingLayer(table), **kwargs)

    @property
    def dimensions(self) -> int:
        return self.vectors.table.shape[1]

    def rows(self, keys: Sequence[str]) -> Ints:
        """What `InputIdxLayer` gives for these keys."""
        # Not through Keras's `__call__`, which would add its own lines to an error's message.
        return self.lookup.call(as_tensor(keys)).numpy()

    def unknown_keys(self, keys: Sequence[str]) -> list[str]:
        return self.lookup.unknown_keys(keys)

    def __call__(self, inputs: Any, **kwargs: Any) -> Tensor:
        return super().__call__(as_tensor(inputs), **kwargs)

    def call(self, inputs: Tensor, from_rows: bool = False) -> Tensor:
        rows = inputs if from_rows else self.lookup.call(inputs)
        if not self.lookup.indirect:
            return self.vectors(rows)
        *leading, width = ops.shape(rows)
        # Sorted, so that each -1 is padding at the end, wherever it stood.
        rows = -ops.sort(-ops.reshape(rows, (-1, width)), axis=1)
        counts = ops.sum(ops.cast(rows >= 0, "int32"), axis=1)
        means = self.average(batch_of(self.vectors(rows), counts))
        return ops.reshape(means, (*leading, self.dimensions))

    def compute_mask(self, inputs: Tensor, previous_mask: Any = None) -> Tensor | None:
        are_keys = keras.backend.standardize_dtype(inputs.dtype) == "string"
        return KeyMask()(inputs) if self.mask_zero and are_keys and len(inputs.shape) > 1 else None

    def get_config(self) -> dict[str, Any]:
        parts = {"lookup": self.lookup, "vectors": self.vectors, "mask_zero": self.mask_zero}
        return {**super().get_config(), **keras.saving.serialize_keras_object(parts)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "PretrainedEmbedding":
        return cls(**keras.saving.deserialize_keras_object(config))
