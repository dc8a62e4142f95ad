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
from curvefit.parallel import available_cores

# Multiplications in a batch's pass through a hidden layer. Below this, handing half of a product
# to another thread saves nothing, and slows the jobs beside it.
SMALL_LAYER = 4_000_000
# Where a second thread for half of each batch was measured to save more than it costs.
LONG_CHAIN, HALVED_UNITS, HALVED_BATCHES = 48, range(32, 97), range(16, sys.maxsize, 2)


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


def settle_threads(units: int | None, window: int, batch_size: int, chain: int) -> bool:
    """One thread for a small network, or two for a long `chain`, in curvefit's own processes alone.

    TensorFlow fixes the number for good when it first computes. So the first network of a process
    decides, and a number that the user chose stands. Returns whether to train in half batches.
    """
    import tensorflow as tf

    if not units or units * (units + window) * batch_size >= SMALL_LAYER:
        return False
    halves = chain >= LONG_CHAIN and units in HALVED_UNITS and batch_size in HALVED_BATCHES
    halves = halves and available_cores() > 1 and not tf.config.get_visible_devices("GPU")
    given = os.environ.get("TF_NUM_INTRAOP_THREADS")
    threads = tf.config.threading.get_intra_op_parallelism_threads()
    if OWN_PROCESS not in os.environ:
        return halves and str(threads or given) != "1"
    if not threads and given is None:
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(2 if halves else 1)
    # Halves round differently from wholes, so an earlier network's one thread must not decide.
    return halves and given != "1"
