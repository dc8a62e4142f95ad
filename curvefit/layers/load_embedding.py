import math
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from curvefit.data.vectors import read_vectors
from curvefit.errors import ShapeError
from curvefit.layers.checks import require_all
from curvefit.layers.input_idx import as_tensor
from curvefit.layers.sequences import Tensor, keep


@keras.saving.register_keras_serializable(package="curvefit")
class LoadEmbeddingLayer(keras.layers.Layer):
    """Maps integer rows `(...)` to their vectors `(..., dimensions)`. Row -1 gives zeros.

    `table` is `(rows, dimensions)`, and is frozen unless `trainable=True`. Any other row outside
    it is refused or, as XLA cannot raise, gives NaN there.
    """

    def __init__(self, table: ArrayLike, trainable: bool = False, **kwargs: Any) -> None:
        # Under mixed precision, a cast would round float rows.
        super().__init__(**{**kwargs, "autocast": False})
        table = np.asarray(table)
        if table.ndim != 2 or not table.size:
            raise ShapeError(
                f"`table` must have the shape (rows, dimensions). Received: {table.shape}. "
                "To read a file, use from_files."
            )
        self.table = self.add_weight(
            table.shape, lambda shape, dtype: tf.cast(table, dtype), name="table"
        )
        # Frozen only now: a weight that is born frozen cannot be thawed.
        self.trainable = trainable
        self.built = True

    @classmethod
    def from_files(
        cls, vectors: str | Path, *, repeated: str = "error", **kwargs: Any
    ) -> "LoadEmbeddingLayer":
        return cls(read_vectors(vectors, repeated).table, **kwargs)

    def __call__(self, rows: Any, **kwargs: Any) -> Tensor:
        return super().__call__(as_tensor(rows, tf.int64), **kwargs)

    def call(self, rows: Tensor) -> Tensor:
        if rows.dtype == tf.string:
            raise ShapeError("Rows must be integers. InputIdxLayer turns keys into rows.")
        # A Keras input is float unless told otherwise, so whole floats pass.
        given, rows, last = rows, tf.cast(rows, tf.int64), self.table.shape[0] - 1
        inside = (rows >= -1) & (rows <= last) & tf.equal(tf.cast(rows, given.dtype), given)
        message = f"Rows must be integers from -1 to {last}. Received: {{}}."
        require_all(inside, ShapeError, message, given)
        vectors = tf.gather(self.table.value, tf.clip_by_value(rows, 0, last))
        vectors = tf.cast(vectors, self.compute_dtype)
        return keep(inside, keep(rows >= 0, vectors), elsewhere=math.nan)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "table": list(self.table.shape)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "LoadEmbeddingLayer":
        """The table is a weight, so the config holds only its shape."""
        return cls(**{**config, "table": np.zeros(config["table"], np.float32)})
