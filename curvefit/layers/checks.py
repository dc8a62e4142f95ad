"""Checks on the values of tensors, which are known only when a layer runs."""

import tensorflow as tf

from curvefit.errors import CurvefitError
from curvefit.layers.sequences import Tensor


def require_all(holds: Tensor, error: type[CurvefitError], message: str, *shown: Tensor) -> None:
    """Raise unless all of `holds` is true, with `shown` at the first fault in the message's `{}`.

    A graph raises TensorFlow's own error. XLA cannot raise, and skips the check.
    """
    faults = tf.logical_not(tf.reshape(holds, [-1]))
    if tf.executing_eagerly() and not tf.reduce_any(faults):
        return
    # The end is padded so that an empty batch has a first place too.
    first = tf.argmax(tf.pad(tf.cast(faults, tf.int32), [[0, 1]]))
    found = [
        tf.gather(tf.concat([tf.reshape(one, [-1]), tf.zeros([1], one.dtype)], 0), first)
        for one in shown
    ]
    if tf.executing_eagerly():
        raise error(message.format(*(tf.compat.as_str_any(one.numpy()) for one in found)))
    tf.debugging.Assert(tf.reduce_all(holds), [message.replace("{}", "..."), *found])
