import math
from typing import Any

import keras
import tensorflow as tf

from curvefit.errors import ShapeError
from curvefit.layers.sequences import Batch, Tensor, batch_of, spec_of

# A cycle may last this many times as long as usual. Of a longer stretch, only the end is kept.
LONGEST_CYCLE = 2


@keras.saving.register_keras_serializable(package="curvefit")
class Cycles(keras.layers.Layer):
    """Cuts `(batch, window, 1)` into a level 2 batch of its cycles, oldest first.

    A cycle ends at a trough: the lowest point within half of `period` on either side. So cycles
    follow the curve when its period drifts, and neither noise nor a change of level makes one.
    The window's ends cut the first and the last short.

    There are always `ceil(window / period) + 1` subsequences: where the window holds fewer cycles
    the first are empty, and where it holds more the oldest are left out.
    """

    def __init__(self, period: int, **kwargs: Any) -> None:
        if not isinstance(period, int) or period < 1:
            raise ShapeError(f"`period` must be a whole number of points. Received: {period!r}.")
        super().__init__(**kwargs)
        self.period = period
        self.input_spec = keras.InputSpec(shape=(None, None, 1))

    def call(self, window: Tensor) -> Batch:
        y, length = window[:, :, 0], window.shape[1]
        count, longest = self._sizes(window)
        # Each trough's place counted from 1, between the window's start and its end.
        troughs = tf.where(self._is_trough(y), tf.range(1.0, length + 1), 0.0)[:, :-1]
        cuts = tf.math.top_k(tf.pad(troughs, [[0, 0], [count, 0]]), count).values
        cuts = tf.cast(tf.pad(cuts[:, ::-1], [[0, 0], [0, 1]], constant_values=length), tf.int32)
        ends = cuts[:, 1:]
        lengths = tf.minimum(ends - cuts[:, :-1], longest)
        places = tf.minimum((ends - lengths)[:, :, None] + tf.range(longest), length - 1)
        counts = tf.fill(tf.shape(y)[:1], count)
        return batch_of(tf.gather(window, places, batch_dims=1), counts, lengths)

    def compute_output_spec(self, window: Tensor) -> Batch:
        return spec_of((window.shape[0], *self._sizes(window), 1), 2, self.compute_dtype)

    def _sizes(self, window: Tensor) -> tuple[int, int]:
        """The number of subsequences, and the length to which they are padded."""
        if (length := window.shape[1]) is None:
            raise ShapeError(f"Cycles needs a window of fixed length. Received: {window.shape}.")
        return math.ceil(length / self.period) + 1, min(length, LONGEST_CYCLE * self.period)

    def _is_trough(self, y: Tensor) -> Tensor:
        reach, length = max(1, self.period // 2), y.shape[1]
        lowest = tf.pad(y, [[0, 0], [reach, reach]], constant_values=y.dtype.max)
        # The minimum of each run of `reach` points, by doubling: far cheaper than a pooling op.
        covered = 1
        while covered < reach:
            shift = min(covered, reach - covered)
            lowest = tf.minimum(lowest[:, :-shift], lowest[:, shift:])
            covered += shift
        # Of equal lows, the first counts.
        return (y < lowest[:, :length]) & (y <= lowest[:, reach + 1 :])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "period": self.period}
