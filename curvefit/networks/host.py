"""Living in someone else's process: its Keras settings neither reach a network nor are changed.

This module is safe to import before Keras, whose own import fails on a backend that is missing.
"""

import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from curvefit.api import OWN_PROCESS
from curvefit.errors import ModelError

# Multiplications in a batch's pass through a hidden layer. Below this, handing half of a product
# to another thread costs more than it saves: a third of the epoch for LSTM(32).
SMALL_LAYER = 4_000_000


def require_tensorflow_backend() -> None:
    config = sys.modules.get("keras.src.backend.config")
    backend = config.backend() if config else os.environ.get("KERAS_BACKEND") or "tensorflow"
    if backend != "tensorflow":
        raise ModelError(
            f"curvefit's networks need Keras on TensorFlow, and this process has it on {backend}. "
            "Set KERAS_BACKEND=tensorflow before Keras is first imported, or use the curvefit "
            "command, which runs in a process of its own."
        )


@contextmanager
def keras_defaults() -> Iterator[None]:
    """Keras's stock float type and order of axes inside, and the host's again afterwards.

    Python's random state is put back too, since every unseeded initializer draws from it.
    """
    import keras
    from keras.src.backend.common import global_state

    require_tensorflow_backend()
    floatx, axes, state = keras.config.floatx(), keras.config.image_data_format(), random.getstate()
    # Asking Keras for the policy would fix one that the host has left open.
    policy = global_state.get_global_attribute("dtype_policy")
    keras.config.set_floatx("float32")
    keras.config.set_image_data_format("channels_last")
    keras.config.set_dtype_policy("float32")
    try:
        yield
    finally:
        keras.config.set_floatx(floatx)
        keras.config.set_image_data_format(axes)
        global_state.set_global_attribute("dtype_policy", policy)
        random.setstate(state)


def settle_threads(units: int | None, window: int, batch_size: int) -> None:
    """One thread for a small network, in curvefit's own processes alone.

    TensorFlow fixes the number for good when it first computes. So the first network of a process
    decides, and a number that the user chose stands.
    """
    import tensorflow as tf

    chosen = "TF_NUM_INTRAOP_THREADS" in os.environ
    chosen |= bool(tf.config.threading.get_intra_op_parallelism_threads())
    small = units and units * (units + window) * batch_size < SMALL_LAYER
    if small and not chosen and OWN_PROCESS in os.environ:
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(1)
