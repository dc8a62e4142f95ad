"""Seeing inside a Keras model of any build: Sequential, functional, nested or subclassed."""

import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf

from curvefit.diagnosis.function import OWN_CODE, UNBOUNDED, Tap, Watcher

# An activation is tried on these. It is bounded at an end where it has stopped growing.
TRIED = np.array([-1e4, -1e3, *np.linspace(-6, 6, 49), 1e3, 1e4])
HEADS = ("relu", "sigmoid", "tanh", "softplus")


def operations(model: keras.Layer) -> Iterator[keras.Operation]:
    """The layers and bare `keras.ops` of `model`, with nested models and custom layers opened."""
    graph = isinstance(model, keras.Function)
    for part in model.operations if graph else model._flatten_layers(False, recursive=False):
        stock = type(part).__module__.startswith(("keras.", "curvefit."))
        if isinstance(part, keras.Model) or not stock:
            yield from operations(part)
        if not (stock and isinstance(part, keras.Model | keras.layers.InputLayer)):
            yield part


def declared(layer: keras.Layer, end: Literal["input", "output"]) -> Any:
    """The symbolic tensors at that end, in their structure, or None if it has never had any."""
    if isinstance(layer, keras.Sequential):
        return getattr(layer, f"{end}s", [None])[0]
    return getattr(layer, end, None)


@contextmanager
def intercepted(
    parts: Iterable[keras.Operation], method: str, stand_in: Callable[..., Any]
) -> Iterator[None]:
    """Within the block, `part.method(...)` is `stand_in(part, the real method, ...)`."""
    saved = {part: vars(part).get(method) for part in parts}
    for part in saved:
        real = getattr(part, method)
        vars(part)[method] = update_wrapper(partial(stand_in, part, real), real)
    try:
        yield
    finally:
        for part, own in saved.items():
            del vars(part)[method]
            if own is not None:
                vars(part)[method] = own


@contextmanager
def undisturbed() -> Iterator[None]:
    """Without Keras's warnings, and without using up `random`, from which new layers draw seeds."""
    state = random.getstate()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        random.setstate(state)


@contextmanager
def tolerant(model: keras.Model) -> Iterator[None]:
    """Run a faulty model to its end: the trace reports the fault.

    An id past an Embedding's table gets the last row, as under XLA. Eager mode would raise.
    """

    def clamp(layer: keras.layers.Embedding, call: Callable[..., Any], inputs: Any) -> Any:
        return call(keras.ops.clip(inputs, -layer.input_dim, layer.input_dim - 1))

    with intercepted(layers_of(model, keras.layers.Embedding), "call", clamp), undisturbed():
        yield


def layers_of(model: keras.Layer, kind: Any = keras.Layer) -> list[keras.Layer]:
    """At any depth, also inside wrappers."""
    return [one for one in model._flatten_layers() if isinstance(one, kind)]


@contextmanager
def watched(model: keras.Model, watcher: Watcher, examples: int) -> Iterator[None]:
    """Within the block, a call of `model` on that many examples shows `watcher` each layer once."""
    seen: set[keras.Operation] = set()
    # A name is unique only within its own model, not among nested ones.
    names: Counter[str] = Counter(["input"])

    def arrays(tensors: Any) -> list[np.ndarray]:
        if isinstance(tensors, dict):
            tensors = tensors.get("values", tensors)
        found = (one for one in keras.tree.flatten(tensors) if isinstance(one, tf.Tensor))
        return [
            _array(one) for one in found if one.shape[:1] == examples and one.dtype != tf.string
        ]

    def show(layer: Any, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        if layer in seen or not tf.executing_eagerly():
            return result
        inputs, outputs = arrays(args or kwargs), arrays(result)
        if not inputs or not outputs:
            return result
        seen.add(layer)
        names[layer.name] += 1
        name = layer.name + (f" ({names[layer.name]})" if names[layer.name] > 1 else "")
        forced = watcher(_tap(name, layer, inputs, outputs[0]))
        return (
            result if forced is None or not tf.is_tensor(result) else tf.cast(forced, result.dtype)
        )

    with tolerant(model), intercepted(operations(model), "call", show):
        yield


def own_activation(last: Tap, output: np.ndarray) -> Tap | None:
    """What a subclassed model's own code makes of its `last` layer's output, if that is known."""
    given = last.output
    if given.size != output.size or np.array_equal(given.ravel(), output.ravel()):
        return None
    for name in HEADS:
        function = keras.activations.get(name)
        if np.allclose(function(given.astype("float32")), output.reshape(given.shape), atol=1e-6):
            limits = partial(_limits, name, function, output.shape[1:])
            return Tap(f"{last.name} ({name})", OWN_CODE, [given], output, name, limits)
    return None


def _array(tensor: tf.Tensor) -> np.ndarray:
    return (
        tf.cast(tensor, "float32") if tensor.dtype in (tf.half, tf.bfloat16) else tensor
    ).numpy()


def _tap(name: str, layer: Any, inputs: list[np.ndarray], output: np.ndarray) -> Tap:
    """The activation is found through a wrapper or cell. A bare op or a ReLU layer is its own."""
    inner = getattr(layer, "forward_layer", None) or getattr(layer, "layer", layer)
    inner = getattr(inner, "cell", inner)
    function = getattr(inner, "activation", None)
    activation = getattr(function, "__name__", type(function or inner).__name__).lower()
    weights = bool(getattr(layer, "trainable_weights", ()))
    if not callable(function):
        pointwise = not weights and [one.shape for one in inputs] == [output.shape]
        function = partial(type(layer).call, layer) if pointwise else None
    rows = layer.input_dim if isinstance(layer, keras.layers.Embedding) else None
    limits = partial(_limits, activation, function, output.shape[1:])
    regularized = any(one.regularizer for one in getattr(layer, "trainable_weights", ()))
    kind = type(layer).__name__
    by_batch = isinstance(layer, keras.layers.BatchNormalization)
    training = partial(_in_training, layer, inputs[0]) if by_batch else None
    return Tap(name, kind, inputs, output, activation, limits, weights, rows, regularized, training)


def _in_training(layer: keras.Layer, inputs: np.ndarray) -> np.ndarray:
    with keras.StatelessScope():
        return _array(type(layer).call(layer, tf.constant(inputs), training=True))


def _limits(name: str, function: Any, shape: tuple[int, ...]) -> tuple[float, float]:
    if name == "softmax":
        # Of one unit it is a constant, which is a collapse and no matter of range.
        return (0.0, 1.0) if shape[-1:] > (1,) else UNBOUNDED
    try:
        tried = tf.constant(np.multiply.outer(TRIED, np.ones(shape)), "float32")
        # A layer that draws random numbers, or counts its calls, must be left as it was.
        with keras.StatelessScope():
            given = _array(function(tried)).reshape(len(TRIED), -1)[:, 0].astype(float)
    except Exception:
        # No function, or one that needs more than one tensor of floats.
        return UNBOUNDED
    for end, inner in ((0, 1), (-1, -2)):
        if not np.isclose(given[end], given[inner], rtol=0.01, atol=0):
            given[end] = np.copysign(np.inf, given[end])
    return (given.min(), given.max()) if given.min() < given.max() else UNBOUNDED
