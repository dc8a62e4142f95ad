"""Seeing inside a Keras model of any build: Sequential, functional, nested or subclassed."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from typing import Any, Literal

import keras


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
def tolerant(model: keras.Model) -> Iterator[None]:
    """Run a faulty model to its end, without Keras's warnings: the trace reports the fault.

    An id past an Embedding's table gets the last row, as under XLA. Eager mode would raise.
    """

    def clamp(layer: keras.layers.Embedding, call: Callable[..., Any], inputs: Any) -> Any:
        return call(keras.ops.clip(inputs, -layer.input_dim, layer.input_dim - 1))

    tables = [one for one in model._flatten_layers() if isinstance(one, keras.layers.Embedding)]
    with intercepted(tables, "call", clamp), warnings.catch_warnings(action="ignore"):
        yield
