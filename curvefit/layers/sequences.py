"""How a batch of nested sequences is held: padded values, and the lengths that say what counts.

    level 0   a tensor (batch, *element)
    level 1   {"values": (batch, elements, *element), "lengths": (batch,)}
    level 2   {"values": (batch, subsequences, elements, *element), "lengths": (batch,),
               "sub_lengths": (batch, subsequences)}

A plain dict, unlike a class or a Keras mask, passes whole through `fit`, `predict`, `tf.data`,
`tf.function` and a saved model.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from curvefit.errors import ShapeError

Tensor = Any
Batch = Tensor | dict[str, Tensor]

LEVELS = (0, 1, 2)
LENGTH_KEYS = ("lengths", "sub_lengths")


def nested_input(level: int, element_shape: Sequence[int] = (), name: str | None = None) -> Batch:
    """The input of a functional model that takes batches of this level.

    `element_shape` is `()` where elements are numbers, and `(3,)` where they are vectors of 3.
    In a model with several nested inputs, each needs a `name`.
    """
    require_choice("level", level, LEVELS)

    def declare(key: str, shape: Sequence[int | None], dtype: str | None = None) -> Tensor:
        return keras.Input(tuple(shape), dtype=dtype, name=f"{name}_{key}" if name else key)

    lengths = [declare(key, [None] * axes, "int32") for axes, key in enumerate(LENGTH_KEYS[:level])]
    return batch_of(declare("values", [*[None] * level, *element_shape]), *lengths)


def batch_of(values: Tensor, *lengths: Tensor) -> Batch:
    """A batch whose level is the number of `lengths`."""
    return (
        {"values": values, **dict(zip(LENGTH_KEYS, lengths, strict=False))} if lengths else values
    )


def parts_of(batch: Batch) -> tuple[Tensor, list[Tensor]]:
    """The values, and one tensor of lengths for each level."""
    if not isinstance(batch, Mapping):
        return batch, []
    keys = LENGTH_KEYS[: len(batch) - 1]
    if set(batch) != {"values", *keys}:
        raise ShapeError(
            f"A nested batch has the keys 'values', 'lengths' and, at level 2, 'sub_lengths'. "
            f"Received: {list(batch)}. Build one with curvefit.layers.nested(lists)."
        )
    return batch["values"], [batch[key] for key in keys]


def spec_of(shape: Sequence[int | None], level: int, dtype: str) -> Batch:
    """A symbolic batch whose values have this shape. Keras finds one by tracing, far slower."""
    lengths = (keras.KerasTensor(shape[: 1 + axes], "int32") for axes in range(level))
    return batch_of(keras.KerasTensor(shape, dtype), *lengths)


def inner_lengths(batch: Batch) -> Tensor:
    """The elements in each sequence of level 1, or in each subsequence of level 2."""
    values, (outer, *inner) = parts_of(batch)
    return keep(within(values, outer), inner[0]) if inner else outer


def within(values: Tensor, lengths: Tensor) -> Tensor:
    """True at the first `lengths` places along the axis of `values` that follows theirs."""
    axis = len(lengths.shape)
    return tf.range(size_of(values, axis), dtype=lengths.dtype) < tf.expand_dims(lengths, -1)


def mask_of(batch: Batch) -> Tensor:
    """True at the real elements: `(batch, elements)` or `(batch, subsequences, elements)`."""
    return within(batch["values"], inner_lengths(batch))


def size_of(tensor: Tensor, axis: int) -> int | Tensor:
    return tensor.shape[axis] or tf.shape(tensor)[axis]


def aligned(leading: Tensor, values: Tensor) -> Tensor:
    """`leading` with axes of size 1 added at its end, to broadcast against `values`."""
    for _ in range(len(values.shape) - len(leading.shape)):
        leading = tf.expand_dims(leading, -1)
    return leading


def keep(mask: Tensor, values: Tensor, elsewhere: float = 0) -> Tensor:
    """`values` where the mask over their leading axes holds."""
    return tf.where(aligned(mask, values), values, tf.constant(elsewhere, values.dtype))


def require_level(who: str, batch: Batch, allowed: Sequence[int]) -> None:
    if (level := len(parts_of(batch)[1])) not in allowed:
        raise ShapeError(
            f"{who} needs level {' or '.join(map(str, allowed))}, but received level {level}. "
            "A plain tensor is level 0; curvefit.layers.nested(lists) builds the others, and "
            "so does a mask, as from Embedding(mask_zero=True). Put a layer that drops the mask, "
            "such as Bidirectional or Conv1D, inside Elementwise. Where every step counts, use "
            "nested(x, level=1)."
        )


def require_choice(argument: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise ShapeError(
            f"`{argument}` must be {' or '.join(map(repr, choices))}. Received: {value!r}."
        )
