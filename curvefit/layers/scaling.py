"""The layers that take a saved network from the data's units to its own, and back."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from curvefit.data.features.scaling import LARGEST_LOG


class _Scaled(keras.layers.Layer):
    """Holds `scales`, a (unit, centre, spread) for each channel, or takes them as a second input.

    The arithmetic is that of `curvefit.data.features.scaling`, in float64, so that both put a
    value on the edge of a level on the same side of it.
    """

    def __init__(
        self, scales: Sequence[Sequence[float]] | None = None, log: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        self.scales = None if scales is None else np.array(scales, dtype=float)
        self.log = log

    def _parts(self, inputs: Any) -> tuple[Any, ...]:
        """The values, then the unit, centre and spread in shapes that broadcast over them."""
        if self.scales is not None:
            return tf.cast(inputs, tf.float64), *map(tf.constant, self.scales.T)
        values, scales = (tf.cast(one, tf.float64) for one in inputs)
        scales = tf.reshape(scales, (-1, *[1] * (len(values.shape) - 2), 3))
        return values, *tf.split(scales, 3, axis=-1)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[0] if self.scales is None else input_shape

    def get_config(self) -> dict[str, Any]:
        scales = None if self.scales is None else self.scales.tolist()
        return super().get_config() | {"scales": scales, "log": self.log}


@keras.saving.register_keras_serializable(package="curvefit")
class Scale(_Scaled):
    """Raw values, or `[values, scales (batch, 3)]`, to scaled values of the same shape."""

    def call(self, inputs: Any) -> Any:
        values, unit, centre, spread = self._parts(inputs)
        if self.log:
            # onnxruntime has no asinh or sinh for float64.
            size = tf.abs(values / unit)
            values = tf.sign(values) * tf.math.log(size + tf.sqrt(size * size + 1))
        return tf.cast((values - centre) / spread, self.compute_dtype)


@keras.saving.register_keras_serializable(package="curvefit")
class Unscale(_Scaled):
    """The inverse of `Scale`."""

    def call(self, inputs: Any) -> Any:
        values, unit, centre, spread = self._parts(inputs)
        values = values * spread + centre
        if self.log:
            grown = tf.exp(tf.clip_by_value(values, -LARGEST_LOG, LARGEST_LOG))
            values = (grown - 1 / grown) / 2 * unit
        return tf.cast(values, self.compute_dtype)


@keras.saving.register_keras_serializable(package="curvefit")
class ToLevels(keras.layers.Layer):
    """`(batch, window, 1)` in -1 to 1, to `(batch, window)` in 0 to just below `levels`.

    The result is still real: it is the Embedding that truncates it. Values past either end are
    held there, as an Embedding would wrap a negative id and fail on a large one.
    """

    def __init__(self, levels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.levels = levels

    def call(self, window: Any) -> Any:
        top = np.nextafter(np.float32(self.levels), np.float32(0))
        return tf.clip_by_value((window[:, :, 0] + 1) * (self.levels / 2), 0, top)

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape[:-1]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"levels": self.levels}


@keras.saving.register_keras_serializable(package="curvefit")
class OrderedLevels(keras.initializers.Initializer):
    """Starts a table `(levels, width)` as cosines of the level, so that neighbours start alike.

    From a random start each level is learnt alone, and the rare ones (the peaks) hardly at all.
    """

    def __call__(self, shape: Sequence[int], dtype: str | None = None) -> Any:
        places, orders = (np.arange(shape[0]) + 0.5) / shape[0], np.arange(1, shape[1] + 1)
        return tf.constant(np.cos(np.pi * np.outer(places, orders)) / orders, dtype or "float32")
