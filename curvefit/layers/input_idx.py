import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from curvefit.data.vectors import read_attributes, read_vectors
from curvefit.errors import DataError, ShapeError
from curvefit.layers.checks import require_all
from curvefit.layers.sequences import Tensor, require_choice

Index = Sequence[str] | Mapping[str, Sequence[int]]


def read_index(
    vectors: str | Path, attributes: str | Path | None, repeated: str
) -> tuple[Index, np.ndarray]:
    """The keys that `InputIdxLayer` takes, and the table that its rows point into."""
    read = read_vectors(vectors, repeated)
    return read.keys if attributes is None else read_attributes(attributes, read), read.table


def as_tensor(inputs: Any, usual: tf.DType = tf.string) -> Tensor:
    """Keras would take a list for many inputs, and refuses strings outside a tensor."""
    if isinstance(inputs, keras.KerasTensor):
        return inputs
    try:
        return tf.convert_to_tensor(inputs, dtype_hint=usual)
    except ValueError as error:
        raise ShapeError(
            "Keys or rows must be of one type, in lists of one length. "
            "Pad keys with '' and rows with -1."
        ) from error


@keras.saving.register_keras_serializable(package="curvefit")
class InputIdxLayer(keras.layers.Layer):
    """Maps text keys to rows of a table of vectors. An unknown key gives -1.

    Direct: `keys` is a list, whose key i has row i. Keys `(...)` give rows `(...)`.
    Indirect: `keys` maps each key to its attributes' rows. Keys `(...)` give rows
    `(..., attributes)`, padded with -1.

    `unknown="error"` refuses an unknown key. Strings cannot enter XLA, so nor can this layer.
    """

    def __init__(self, keys: Index, unknown: str = "zeros", **kwargs: Any) -> None:
        require_choice("unknown", unknown, ("zeros", "error"))
        super().__init__(**kwargs)
        self.supports_jit = False
        self.unknown = unknown
        names = list(keys)
        if isinstance(keys, str) or not names or not all(isinstance(name, str) for name in names):
            raise ShapeError("`keys` must be one or more strings. To read a file, use from_files.")
        if len(set(names)) < len(names):
            raise ShapeError(
                f"`keys` must differ, but {Counter(names).most_common(1)[0][0]!r} repeats."
            )
        lists = [list(map(int, keys[name])) for name in names] if isinstance(keys, Mapping) else []
        # As one string: Keras would walk a list key by key each time that it saves or loads.
        self._keys_json = json.dumps(dict(zip(names, lists, strict=True)) if lists else names)
        with tf.init_scope():
            # A StaticHashTable would leave an entry in the global graph, and exports warn of it.
            self._places = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
            self._places.insert(tf.constant(names), tf.range(len(names)))
            # The empty first list is that of every unknown key.
            self._attribute_rows = _ragged([[], *lists]) if lists else None

    @classmethod
    def from_files(
        cls,
        vectors: str | Path,
        attributes: str | Path | None = None,
        *,
        repeated: str = "error",
        **kwargs: Any,
    ) -> "InputIdxLayer":
        """The keys of `vectors` or, where it is given, of `attributes`."""
        return cls(read_index(vectors, attributes, repeated)[0], **kwargs)

    @property
    def keys(self) -> list[str]:
        return list(json.loads(self._keys_json))

    @property
    def indirect(self) -> bool:
        return self._attribute_rows is not None

    def unknown_keys(self, keys: Sequence[str]) -> list[str]:
        places = self._places.lookup(tf.constant(list(keys), tf.string)).numpy()
        return [key for key, place in zip(keys, places, strict=True) if place < 0]

    def __call__(self, keys: Any, **kwargs: Any) -> Tensor:
        return super().__call__(as_tensor(keys), **kwargs)

    def call(self, keys: Tensor) -> Tensor:
        if keys.dtype != tf.string:
            raise ShapeError(
                f"Keys must be strings, as '007' is not '7'. Received: {keys.dtype.name}. "
                'In a model, start with keras.Input((), dtype="string"). After a '
                "TextVectorization, use Embedding(..., weights=[embedding(its vocabulary)])."
            )
        places = tf.ensure_shape(self._places.lookup(keys), keys.shape)
        if self.unknown == "error":
            message = "The key '{}' has no vector. Add it to the file, or set unknown to 'zeros'."
            require_all(places >= 0, DataError, message, keys)
        if not self.indirect:
            return places
        lists = tf.gather(self._attribute_rows, tf.reshape(places + 1, [-1]))
        width = tf.maximum(1, tf.reduce_max(lists.row_lengths()))
        rows = lists.to_tensor(-1, shape=tf.stack([-1, width]))
        rows = tf.reshape(rows, tf.concat([tf.shape(keys), [width]], 0))
        return tf.ensure_shape(rows, [*keys.shape, None])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "keys": self._keys_json, "unknown": self.unknown}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "InputIdxLayer":
        return cls(**{**config, "keys": json.loads(config["keys"])})


def _ragged(lists: list[list[int]]) -> tf.RaggedTensor:
    flat = np.fromiter((row for rows in lists for row in rows), np.int32)
    return tf.RaggedTensor.from_row_lengths(flat, np.fromiter(map(len, lists), np.int32))
