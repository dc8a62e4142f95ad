"""From plain lists to a nested batch, and back."""

from typing import Any

import numpy as np
from keras import ops

from curvefit.errors import ShapeError
from curvefit.layers.sequences import LEVELS, Batch, batch_of, parts_of, require_choice


def nested(lists: Any, level: int | None = None) -> Batch:
    """A batch from lists, of which the outer one is the batch.

    The level follows from the depth: `[1, 2]` is level 0, `[[1, 2], [3]]` level 1 and
    `[[[1], [2, 3]]]` level 2. Give `level` where the elements are vectors.
    """
    if level is None:
        level = max(_depth(lists) - 1, 0)
        if level not in LEVELS:
            raise ShapeError(
                f"These lists are of level {level}, but the highest is {LEVELS[-1]}. "
                "If the innermost lists are vectors, say so with `level=`."
            )
    require_choice("level", level, LEVELS)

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
            counts[place] = len(item)
        lengths.append(counts)
        # Reductions need something to reduce, so even empty sequences get one padded place.
        shape += (int(counts.max(initial=1 if depth else 0)),)
        items = [((*place, i), inner) for place, item in items for i, inner in enumerate(item)]

    elements = _elements([item for _, item in items])
    values = np.zeros(shape + elements.shape[1:], np.float32)
    if items:
        values[tuple(zip(*(place for place, _ in items), strict=True))] = elements
    return batch_of(*map(ops.convert_to_tensor, [values, *lengths[1:]]))


def to_lists(batch: Batch) -> list[Any]:
    """The plain lists of a batch of any level, without the padding."""
    values, lengths = parts_of(batch)
    return _trimmed(*(ops.convert_to_numpy(part) for part in [values, *lengths]))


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
    return 1 + max(map(_depth, item), default=0) if _is_list(item) else 0


def _elements(items: list[Any]) -> np.ndarray:
    try:
        elements = np.array(items)
    except ValueError:
        sizes = sorted({len(item) if _is_list(item) else 0 for item in items})
        raise ShapeError(
            f"Elements must all be numbers, or vectors of one length. Received lengths: {sizes}."
        ) from None
    if elements.dtype.kind not in "biuf":
        raise ShapeError(f"Elements must be made of numbers. Received: dtype {elements.dtype}.")
    return elements
