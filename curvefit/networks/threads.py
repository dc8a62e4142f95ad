"""How many threads TensorFlow gives to one operation."""

import os
from contextlib import suppress

import tensorflow as tf

# Multiplications in a batch's pass through a hidden layer. Below this, handing half of a product
# to another thread costs more than it saves: a third of the epoch for LSTM(32).
SMALL_LAYER = 4_000_000


def settle_threads(units: int | None, window: int, batch_size: int) -> None:
    """One thread for a small network. TensorFlow fixes the number when it first computes, so the
    first network of a process decides, and a number that the user chose stands."""
    chosen = "TF_NUM_INTRAOP_THREADS" in os.environ
    chosen |= bool(tf.config.threading.get_intra_op_parallelism_threads())
    if units and units * (units + window) * batch_size < SMALL_LAYER and not chosen:
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(1)
