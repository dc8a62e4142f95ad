"""What the layers that reduce sequences share."""

from typing import Any

import keras
from keras import ops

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

LEVELS_TAKEN = {"to_no_sequence": (1, 2), "to_sequence": (2,)}


class Aggregation(keras.layers.Layer):
    """Reduces each sequence, or each subsequence, to one element. An empty one gives zeros.

    `agg_level="to_no_sequence"`: level 1 or 2 to level 0, over all elements.
    `agg_level="to_sequence"`: level 2 to level 1, one result a subsequence.
    """

    def __init__(self, agg_level: str = "to_no_sequence", **kwargs: Any) -> None:
        require_choice("agg_level", agg_level, list(LEVELS_TAKEN))
        super().__init__(**kwargs)
        self.agg_level = agg_level

    def reduce(self, values: Tensor, mask: Tensor, axis: int) -> Tensor:
        """Remove `axis`, the last of the mask's, counting only where the mask holds."""
        raise NotImplementedError

    def call(self, inputs: Batch) -> Batch:
        who = f"{type(self).__name__}(agg_level={self.agg_level!r})"
        require_level(who, inputs, LEVELS_TAKEN[self.agg_level])
        (values, lengths), mask = parts_of(inputs), mask_of(inputs)
        kept = lengths[:1] if self.agg_level == "to_sequence" else []
        if len(lengths) == 2 and not kept:
            values, mask = _joined(values), _joined(mask)
        axis = 1 + len(kept)
        return batch_of(keep(ops.any(mask, axis), self.reduce(values, mask, axis)), *kept)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "agg_level": self.agg_level}


def pick(values: Tensor, places: Tensor, axis: int) -> Tensor:
    """The element at each of `places` along `axis`."""
    chosen = ops.equal(ops.arange(ops.shape(values)[axis]), ops.expand_dims(places, -1))
    # A masked sum, not a gather: its gradient is dense, and XLA fuses it.
    return ops.sum(keep(chosen, values), axis)


def _joined(tensor: Tensor) -> Tensor:
    """The subsequences end to end, padding and all."""
    batch, subsequences, elements, *element = ops.shape(tensor)
    return ops.reshape(tensor, (batch, subsequences * elements, *element))
