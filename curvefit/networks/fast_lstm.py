"""Keras's LSTM with a hand-written backward pass, for the compiled loop. Its weights are the same.

A step is one product of the stacked kernels with [h; x; 1], and one tanh for all four gates, since
sigmoid(z) = (1 + tanh(z / 2)) / 2. The batch is the last axis, so each gate is contiguous. Only the
gates and states are kept for the backward pass, where automatic differentiation keeps every
intermediate value.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf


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
    steps, units = inputs.shape[0], kernel.shape[1] // 4

    @tf.custom_gradient
    def recur(inputs: Any, kernel: Any) -> tuple[Any, Any]:
        last, stacks, *kept = _forward(inputs, kernel)

        def gradient(upstream: Any) -> tuple[Any, Any]:
            return _backward(upstream, kernel, stacks, *kept)

        return tf.concat([stacks[1:steps, :units], last[None]], 0) if every_step else last, gradient

    return recur(inputs, kernel)


def _forward(inputs: Any, kernel: Any) -> tuple[Any, ...]:
    """The last h and, for each step, [h; x; 1], the gates' tanh, the old cell and tanh(new)."""
    steps, transposed = inputs.shape[0], tf.transpose(kernel)

    def step(t: Any, h: Any, cell: Any, kept: list[Any]) -> tuple[Any, ...]:
        stack = tf.concat([h, inputs[t]], axis=0)
        gates = tf.tanh(transposed @ stack)
        admit, forget, candidate, emit = _opened(gates)
        new_cell = forget * cell + admit * candidate
        squashed = tf.tanh(new_cell)
        pairs = zip(kept, (stack, gates, cell, squashed), strict=True)
        return t + 1, emit * squashed, new_cell, [array.write(t, one) for array, one in pairs]

    zeros = tf.zeros((kernel.shape[1] // 4, inputs.shape[2]))
    start = (0, zeros, zeros, [tf.TensorArray(tf.float32, steps) for _ in range(4)])
    _, last, _, kept = tf.while_loop(lambda t, *_: t < steps, step, start)
    return last, *(array.stack() for array in kept)


def _backward(
    upstream: Any, kernel: Any, stacks: Any, gates: Any, cells: Any, tanhs: Any
) -> tuple[Any, Any]:
    """The gradients of the inputs and the kernel. `d_x` is the loss's derivative by `x`."""
    steps, units, _ = cells.shape
    every_step = len(upstream.shape) == 3

    def step(t: Any, d_h: Any, d_cell: Any, d_kernel: Any, d_inputs: Any) -> tuple[Any, ...]:
        if every_step:
            d_h += upstream[t]
        admit, forget, candidate, emit = _opened(gates[t])
        squashed = tanhs[t]
        d_cell += d_h * emit * (1 - squashed * squashed)
        d_product = tf.concat(
            [
                d_cell * candidate * 2 * admit * (1 - admit),
                d_cell * cells[t] * 2 * forget * (1 - forget),
                d_cell * admit * (1 - candidate * candidate),
                d_h * squashed * 2 * emit * (1 - emit),
            ],
            axis=0,
        )
        d_stack = kernel @ d_product
        d_kernel += tf.matmul(stacks[t], d_product, transpose_b=True)
        return t - 1, d_stack[:units], d_cell * forget, d_kernel, d_inputs.write(t, d_stack[units:])

    zeros = tf.zeros(cells.shape[1:])
    d_inputs = tf.TensorArray(tf.float32, steps)
    start = (steps - 1, zeros if every_step else upstream, zeros, tf.zeros_like(kernel), d_inputs)
    *_, d_kernel, d_inputs = tf.while_loop(lambda t, *_: t >= 0, step, start)
    return d_inputs.stack(), d_kernel


def _opened(gates: Any) -> tuple[Any, ...]:
    admit, forget, candidate, emit = tf.split(gates, 4)
    return (1 + admit) / 2, (1 + forget) / 2, candidate, (1 + emit) / 2
