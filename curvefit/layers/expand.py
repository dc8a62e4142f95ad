import math
from typing import Any

import keras
import tensorflow as tf

from curvefit.errors import ShapeError
from curvefit.layers.checks import require_all
from curvefit.layers.lists import as_batch
from curvefit.layers.sequences import (
    Batch,
    Tensor,
    batch_of,
    keep,
    mask_of,
    parts_of,
    require_choice,
    require_level,
    spec_of,
)

# The levels of `values`, and of `like`.
LEVELS_TAKEN = {"from_no_sequence": ((0,), (1, 2)), "from_sequence": ((1,), (2,))}
BATCHES_DIFFER = "Expand received a batch of {} `values`, but of {} for `like`."
COUNTS_DIFFER = (
    "Expand needs one element of `values` for each subsequence of `like`, "
    "but a sequence has {} elements for {} subsequences."
)


@keras.saving.register_keras_serializable(package="curvefit")
class Expand(keras.layers.Layer):
    """Called on `(values, like)`, copies `values` out to the level and lengths of `like`.

    `expand_level="from_no_sequence"`: level 0 to level 1 or 2, every element a copy.
    `expand_level="from_sequence"`: level 1 to level 2, where element i fills subsequence i.

    The gradient sums over the copies. XLA cannot raise, so there a sequence whose counts
    disagree comes out as NaN.
    """

    def __init__(self, expand_level: str = "from_no_sequence", **kwargs: Any) -> None:
        require_choice("expand_level", expand_level, list(LEVELS_TAKEN))
        super().__init__(**kwargs)
        self.expand_level = expand_level

    def __call__(self, inputs: Any, like: Any = None, **kwargs: Any) -> Batch:
        pair = inputs if like is None else (inputs, like)
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ShapeError("Expand is called on a pair: Expand()((values, like)).")
        pair, levels = [as_batch(one) for one in pair], LEVELS_TAKEN[self.expand_level]
        for role, batch, allowed in zip(("values", "like"), pair, levels, strict=True):
            require_level(f"`{role}` of Expand(expand_level={self.expand_level!r})", batch, allowed)
        return super().__call__(pair, **kwargs)

    def call(self, inputs: list[Batch]) -> Batch:
        (values, counts), (_, lengths) = map(parts_of, inputs)
        values, mask = tf.cast(values, self.compute_dtype), mask_of(inputs[1])
        _require_size(values, mask, 0, BATCHES_DIFFER)
        if counts:
            agree = tf.equal(counts[0], lengths[0])
            require_all(agree, ShapeError, COUNTS_DIFFER, counts[0], lengths[0])
            _require_size(values, mask, 1, COUNTS_DIFFER)
            values = keep(agree, values, elsewhere=math.nan)
        for _ in range(len(lengths) - len(counts)):
            values = tf.expand_dims(values, 1 + len(counts))
        return batch_of(keep(mask, values), *lengths)

    def compute_output_spec(self, inputs: list[Batch]) -> Batch:
        (values, counts), (target, lengths) = map(parts_of, inputs)
        shape = (*target.shape[: 1 + len(lengths)], *values.shape[1 + len(counts) :])
        return spec_of(shape, len(lengths), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "expand_level": self.expand_level}


def _require_size(values: Tensor, like: Tensor, axis: int, message: str) -> None:
    """A size of 1 would otherwise broadcast in silence."""
    sizes = values.shape[axis], like.shape[axis]
    if None in sizes:
        running = [tf.shape(one)[axis] for one in (values, like)]
        require_all(tf.equal(*running), ShapeError, message, *running)
    elif sizes[0] != sizes[1]:
        raise ShapeError(message.format(*sizes))
