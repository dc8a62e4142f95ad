"""Showing a network each window relative to a simple forecast, which it then only corrects.

The anchor is the window's mean, its last value, or its last season. Levels and sizes that training
never met then look familiar, and a correction of zero is already a fair forecast.

Departures and corrections are measured in a size that joins the window's own with a `floor`, which
stands for the series' scale. So a flat window looks flat, and a swing can still follow it.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

# Keeps a flat window from dividing by zero, and float32's rounding from passing for a signal.
SMALLEST_SIZE = 1e-5


class _Anchored(keras.layers.Layer):
    """The anchor is the last `season` values, repeated both ways; with `season` 0, the mean.

    Files of format 1 hold no `floor`, and were trained with none.
    """

    def __init__(self, season: int, floor: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.season, self.floor = season, floor

    def _anchor(self, window: Any, start: int, stop: int) -> Any:
        """The anchor at steps `start` to `stop`, counted from the window's end."""
        if self.season == 0:
            return tf.reduce_mean(window, axis=1, keepdims=True)
        if self.season == 1:
            return window[:, -1:]
        places = window.shape[1] - self.season + np.arange(start, stop) % self.season
        return tf.gather(window, places, axis=1)

    def _departures(self, window: Any) -> tuple[Any, Any]:
        """`(batch, window)` less its anchor, and the typical size of that: `(batch, 1)`."""
        length = window.shape[1]
        departures = window - self._anchor(window, -length, 0)
        total = tf.reduce_sum(tf.abs(departures), axis=1, keepdims=True)
        size = total / max(length - self.season, 1)
        return departures, tf.sqrt(size * size + self.floor**2) if self.floor else size

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"season": self.season, "floor": self.floor}


@keras.saving.register_keras_serializable(package="curvefit")
class Anchor(_Anchored):
    """`(batch, window, 1)` to its departures from the anchor, over their size, squashed.

    The last season departs from itself by nothing, so its own shape stands in its place.
    """

    def call(self, window: Any) -> Any:
        departures, size = self._departures(window[:, :, 0])
        seen = tf.asinh(departures / (size + SMALLEST_SIZE))
        if self.season > 1:
            shape = window[:, -self.season :, 0]
            shape -= tf.reduce_mean(shape, axis=1, keepdims=True)
            swing = tf.reduce_mean(tf.abs(shape), axis=1, keepdims=True) + size + SMALLEST_SIZE
            seen = tf.concat([seen[:, : -self.season], shape / swing], axis=1)
        return seen[:, :, None]

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape


@keras.saving.register_keras_serializable(package="curvefit")
class Unanchor(_Anchored):
    """`[correction (batch, horizon), window (batch, window, 1)]` to the forecast.

    With `keep_zeros`, a window of zeros, which is what scaling makes of a constant series, is not
    corrected.
    """

    def __init__(
        self, season: int, floor: float = 0.0, keep_zeros: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(season, floor, **kwargs)
        self.keep_zeros = keep_zeros

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"keep_zeros": self.keep_zeros}

    def call(self, inputs: Any) -> Any:
        correction, window = inputs[0], inputs[1][:, :, 0]
        _, size = self._departures(window)
        if self.keep_zeros:
            size *= tf.sign(tf.reduce_max(tf.abs(window), axis=1, keepdims=True))
        return self._anchor(window, 0, correction.shape[1]) + size * correction

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[0]
