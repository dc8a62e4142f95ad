"""From plain lists to a nested batch, and back."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from curvefit.errors import ShapeError
from curvefit.layers.masks import FromMask, keras_mask
from curvefit.layers.sequences import LEVELS, Batch, Tensor, batch_of, parts_of, require_choice

TENSORS = (tf.Tensor, tf.Variable, keras.KerasTensor, keras.Variable)


def nested(lists: Any, level: int | None = None) -> Batch:
    """A batch from lists, of which the outer one is the batch.

    The level follows from the depth: `[1, 2]` is level 0, `[[1, 2], [3]]` level 1 and
    `[[[1], [2, 3]]]` level 2. Give `level` where the elements are vectors.
    An array or a tensor may stand for any of the lists, and gradients reach the tensors.
    Of a tensor with a Keras mask, only the unmasked elements count.
    """
    if (mask := keras_mask(lists)) is not None and level in (None, len(mask.shape) - 1):
        return FromMask()([lists, mask])
    if mask is not None and level:
        raise ShapeError(
            f"A tensor with a mask of shape {tuple(mask.shape)} is of level {len(mask.shape) - 1}, "
            f"not {level}. Leave `level` out."
        )
    if level is None:
        level = max(_depth(lists) - 1, 0)
        if level not in LEVELS:
            raise ShapeError(
                f"These lists are of level {level}, but the highest is {LEVELS[-1]}. "
                "If the innermost lists are vectors, say so with `level=`."
            )
    require_choice("level", level, LEVELS)
    if isinstance(lists, TENSORS) and level < len(lists.shape) and 0 not in tuple(lists.shape):
        return _unpadded(ops.cast(lists, "float32"), level)
    if (
        isinstance(lists, tf.RaggedTensor)
        and lists.ragged_rank == level
        and not tf.executing_eagerly()
    ):
        return _of_ragged(lists)

    # Walk down a level at a time, with each item's place in the padded array.
    items: list[tuple[tuple[int, ...], Any]] = [((), lists)]
    shape: tuple[int, ...] = ()
    lengths = []
    for depth in range(level + 1):
        counts = np.zeros(shape, np.int32)
        for place, item in items:
            if not _is_list(item):
                raise ShapeError(
                    f"Level {level} needs lists {level + 1} deep, but {item!r} lies {depth} deep."
                )
            counts[place] = item.shape[0] if hasattr(item, "shape") else len(item)
        lengths.append(counts)
        # Reductions need something to reduce, so even empty sequences get one padded place.
        shape += (int(counts.max(initial=1 if depth else 0)),)
        items = [((*place, i), inner) for place, item in items for i, inner in enumerate(item)]

    elements = _elements([item for _, item in items])
    places = np.array([place for place, _ in items], np.int32).reshape(-1, level + 1)
    values = tf.scatter_nd(places, elements, (*shape, *elements.shape[1:]))
    return batch_of(values, *map(tf.constant, lengths[1:]))


def as_batch(inputs: Any) -> Batch:
    """Lists, a ragged or a masked tensor as a batch. Keras would take a list for many inputs."""
    uneven = isinstance(inputs, list | tf.RaggedTensor) or keras_mask(inputs) is not None
    return nested(inputs) if uneven else inputs


def to_lists(batch: Batch) -> list[Any]:
    """The plain lists of a batch of any level, without the padding."""
    values, lengths = parts_of(batch)
    return _trimmed(*(ops.convert_to_numpy(part) for part in [values, *lengths]))


def _unpadded(values: Tensor, level: int) -> Batch:
    """Every place counts. The sizes may be unknown until a model runs."""
    ones = ops.ones_like(values, "int32")
    lengths = (
        ops.sum(ones[(slice(None),) * (axis + 1) + (0,) * (len(values.shape) - axis - 1)], axis)
        for axis in range(1, level + 1)
    )
    return batch_of(values, *lengths)


def _of_ragged(ragged: tf.RaggedTensor) -> Batch:
    """In a graph, such as a `tf.data` pipeline, where the rows cannot be walked."""
    if ragged.dtype == tf.string:
        raise ShapeError("Elements must be made of numbers. Received: dtype string.")
    # Reductions need something to reduce, so even empty sequences get one padded place.
    least = [0, *[1] * (len(ragged.shape) - 1)]
    shape = tf.maximum(ragged.bounding_shape(out_type=tf.int32), least)
    values = tf.cast(ragged, tf.float32).to_tensor(shape=shape)
    lengths = [ragged.row_lengths()]
    if ragged.ragged_rank == 2:
        lengths.append(ragged.row_lengths(axis=2).to_tensor(shape=shape[:2]))
    values = tf.ensure_shape(values, ragged.shape)
    return batch_of(values, *(tf.cast(one, tf.int32) for one in lengths))


def _trimmed(values: np.ndarray, *lengths: np.ndarray) -> list[Any]:
    if not lengths:
        return values.tolist()
    return [
        _trimmed(row[:count], *(some[:count] for some in inner))
        for row, count, *inner in zip(values, *lengths, strict=True)
    ]


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple | range) or len(getattr(item, "shape", ())) > 0


def _depth(item: Any) -> int:
    if isinstance(item, (*TENSORS, tf.RaggedTensor)):
        return len(item.shape)
    return 1 + max(map(_depth, item), default=0) if _is_list(item) else 0


def _elements(items: list[Any]) -> Tensor:
    try:
        if any(isinstance(part, TENSORS) for part in tf.nest.flatten(items)):
            return tf.stack(tf.nest.map_structure(lambda part: ops.cast(part, "float32"), items))
        elements = np.array(items)
    except (ValueError, tf.errors.InvalidArgumentError):
        sizes = sorted({len(list(item)) if _is_list(item) else 0 for item in items})
        raise ShapeError(
            f"Elements must all be numbers, or vectors of one length. Received lengths: {sizes}."
        ) from None
    if elements.dtype.kind not in "biuf":
        raise ShapeError(f"Elements must be made of numbers. Received: dtype {elements.dtype}.")
    return elements.astype(np.float32)
