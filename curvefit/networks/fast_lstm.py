"""Keras's LSTM with a hand-written backward pass, for the compiled loop. Its weights are the same.

A step is one product of the stacked kernels with [h; x; 1], and one tanh for all four gates, since
sigmoid(z) = (1 + tanh(z / 2)) / 2. The batch is the last axis, so each gate is contiguous.

Besides the products, a step's time goes to moving memory. So only the gates and states are kept for
the backward pass, and each is computed straight into the array that keeps it.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

# Below the least opening of a gate that is not shut.
TINY = 1e-30


def with_fast_lstms(model: keras.Model) -> keras.Model:
    """`model` with a `FastLSTM` for each plain LSTM, and its variables in the same order."""

    def twin(layer: keras.Layer) -> keras.Layer:
        return FastLSTM.from_config(layer.get_config()) if _is_plain_lstm(layer) else layer

    return keras.models.clone_model(model, clone_function=twin)


def _is_plain_lstm(layer: keras.Layer) -> bool:
    return (
        type(layer) is keras.layers.LSTM
        and layer.use_bias
        and layer.activation is keras.activations.tanh
        and layer.recurrent_activation is keras.activations.sigmoid
        and layer.compute_dtype == "float32"
        and not (layer.dropout or layer.recurrent_dropout)
        and not (layer.go_backwards or layer.return_state or layer.stateful)
    )


class FastLSTM(keras.layers.LSTM):
    """`(batch, steps, channels)` to `(batch, units)`, or to `(batch, steps, units)`."""

    def call(
        self, sequences: Any, initial_state: Any = None, mask: Any = None, training: bool = False
    ) -> Any:
        if initial_state is not None or mask is not None:
            return super().call(sequences, initial_state, mask, training)
        cell = self.cell
        kernel = tf.concat([cell.recurrent_kernel, cell.kernel, cell.bias[None]], axis=0)
        # Keras's order is input, forget, candidate, output. All but the candidate are sigmoids.
        kernel *= np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), self.units)
        inputs = tf.pad(
            tf.transpose(sequences, (1, 2, 0)), [(0, 0), (0, 1), (0, 0)], constant_values=1
        )
        outputs = _recur(inputs, kernel, self.return_sequences)
        return tf.transpose(outputs, (2, 0, 1) if self.return_sequences else (1, 0))


def _recur(inputs: Any, kernel: Any, every_step: bool) -> Any:
    """`(steps, channels, batch)` to h: `(steps, units, batch)`, or its last step."""
    units = kernel.shape[1] // 4

    @tf.custom_gradient
    def recur(inputs: Any, kernel: Any) -> tuple[Any, Any]:
        stacks, gates, cells = _forward(inputs, kernel)

        def gradient(upstream: Any) -> tuple[Any, Any]:
            return _backward(upstream, kernel, stacks, gates, cells)

        return stacks[1:, :units] if every_step else stacks[-1, :units], gradient

    return recur(inputs, kernel)


def _forward(inputs: Any, kernel: Any) -> tuple[Any, ...]:
    """[h; x; 1] and the cell, before each step and after the last, and each step's gates."""
    (steps, _, batch), units = inputs.shape, kernel.shape[1] // 4
    transposed, inputs = tf.transpose(kernel), tf.pad(inputs, [(0, 1), (0, 0), (0, 0)])

    def step(t: Any, stacks: Any, gates: Any, cells: Any) -> tuple[Any, ...]:
        # Where XLA sees that an entry is read back, it computes a second copy of it.
        same = tf.maximum(t, 0)
        gates = gates.write(t, tf.tanh(transposed @ stacks.read(t)))
        admit, forget, candidate, emit = _opened(gates.read(same))
        cells = cells.write(t + 1, forget * cells.read(t) + admit * candidate)
        h = emit * tf.tanh(cells.read(same + 1))
        return t + 1, stacks.write(t + 1, tf.concat([h, inputs[t + 1]], axis=0)), gates, cells

    shapes = (steps + 1, kernel.shape[0]), (steps, 4 * units), (steps + 1, units)
    stacks, gates, cells = (
        tf.TensorArray(tf.float32, size, element_shape=(rows, batch), clear_after_read=False)
        for size, rows in shapes
    )
    zeros = tf.zeros((units, batch))
    start = (0, stacks.write(0, tf.concat([zeros, inputs[0]], 0)), gates, cells.write(0, zeros))
    return tuple(one.stack() for one in tf.while_loop(lambda t, *_: t < steps, step, start)[1:])


def _backward(upstream: Any, kernel: Any, stacks: Any, gates: Any, cells: Any) -> tuple[Any, Any]:
    """The gradients of the inputs and the kernel. `d_x` is the loss's derivative by `x`."""
    steps, units = gates.shape[0], cells.shape[1]
    every_step = len(upstream.shape) == 3
    # Apart, so that XLA drops the second product where nothing needs the inputs' gradient.
    of_h, of_inputs = kernel[:units], kernel[units:]

    def step(t: Any, d_h: Any, d_cell: Any, d_kernel: Any, d_inputs: Any) -> tuple[Any, ...]:
        if every_step:
            d_h += upstream[t]
        admit, forget, candidate, emit = _opened(gates[t])
        next_forget, h = _opened(gates[tf.minimum(t + 1, steps - 1)])[1], stacks[t + 1][:units]
        # h is emit * tanh(cell), so the bracket is emit * (1 - tanh(cell)^2).
        d_cell = d_cell * next_forget + d_h * (emit - h * h / tf.maximum(emit, TINY))
        d_product = tf.concat(
            [
                d_cell * candidate * 2 * admit * (1 - admit),
                d_cell * cells[t] * 2 * forget * (1 - forget),
                d_cell * admit * (1 - candidate * candidate),
                d_h * h * 2 * (1 - emit),
            ],
            axis=0,
        )
        d_kernel += tf.matmul(stacks[t], d_product, transpose_b=True)
        return t - 1, of_h @ d_product, d_cell, d_kernel, d_inputs.write(t, of_inputs @ d_product)

    zeros = tf.zeros(cells.shape[1:])
    d_inputs = tf.TensorArray(tf.float32, steps)
    start = (steps - 1, zeros if every_step else upstream, zeros, tf.zeros_like(kernel), d_inputs)
    *_, d_kernel, d_inputs = tf.while_loop(lambda t, *_: t >= 0, step, start)
    return d_inputs.stack(), d_kernel


def _opened(gates: Any) -> tuple[Any, ...]:
    admit, forget, candidate, emit = tf.split(gates, 4)
    return (1 + admit) / 2, (1 + forget) / 2, candidate, (1 + emit) / 2
