import math
from typing import Any

import keras
from keras import ops

from curvefit.errors import ShapeError
from curvefit.layers.checks import require_all
from curvefit.layers.sequences import (
    Batch,
    Tensor,
    batch_of,
    keep,
    mask_of,
    parts_of,
    require_choice,
    require_level,
)

# The levels of `values`, and of `like`.
LEVELS_TAKEN = {"from_no_sequence": ((0,), (1, 2)), "from_sequence": ((1,), (2,))}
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

    def call(self, inputs: Any, like: Batch | None = None) -> Batch:
        pair = inputs if like is None else (inputs, like)
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ShapeError("Expand is called on a pair: Expand()((values, like)).")
        for role, batch, levels in zip(
            ("values", "like"), pair, LEVELS_TAKEN[self.expand_level], strict=True
        ):
            require_level(f"`{role}` of Expand(expand_level={self.expand_level!r})", batch, levels)
        (values, counts), (_, lengths) = parts_of(pair[0]), parts_of(pair[1])
        mask = mask_of(pair[1])
        _require_size(
            values, mask, 0, "Expand received a batch of {} `values`, but of {} for `like`."
        )
        if counts:
            agree = ops.equal(counts[0], lengths[0])
            require_all(agree, ShapeError, COUNTS_DIFFER, counts[0], lengths[0])
            _require_size(values, mask, 1, COUNTS_DIFFER)
            values = keep(agree, ops.cast(values, self.compute_dtype), elsewhere=math.nan)
        for _ in range(len(lengths) - len(counts)):
            values = ops.expand_dims(values, 1 + len(counts))
        return batch_of(keep(mask, values), *lengths)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "expand_level": self.expand_level}


def _require_size(values: Tensor, like: Tensor, axis: int, message: str) -> None:
    """A size of 1 would otherwise broadcast in silence."""
    sizes = values.shape[axis], like.shape[axis]
    if None in sizes:
        running = [ops.convert_to_tensor(ops.shape(one)[axis]) for one in (values, like)]
        require_all(ops.equal(*running), ShapeError, message, *running)
    elif sizes[0] != sizes[1]:
        raise ShapeError(message.format(*sizes))
