"""Any Keras model as a `ModelFunction`. A call changes no weight, state or seed of the model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from curvefit.data.arrays import Floats
from curvefit.diagnosis.function import Arrays, Earlier, Port, Tap, Watcher
from curvefit.diagnosis.keras.mistakes import explained
from curvefit.diagnosis.keras.watching import (
    declared,
    intercepted,
    layers_of,
    own_activation,
    tolerant,
    undisturbed,
    watched,
)

# Values in a batch. A model's layers may be hundreds of times as wide as its input.
BATCH_VALUES = 100_000


def buildable(model: keras.Model) -> keras.Model:
    """A copy of a model that has no weights yet, since calling it would settle their shapes."""
    if not model.built and not model.weights:
        with undisturbed(), suppress(NotImplementedError, TypeError, ValueError):
            return type(model).from_config(model.get_config())
    return model


class KerasFunction:
    """A model that declares no inputs takes them in the structure of `like`, or else one array."""

    def __init__(self, model: keras.Model, like: Any = None) -> None:
        self.loss = _loss_name(getattr(model, "loss", None) or "")
        self._model = model = buildable(model)
        self._stateful = [one for one in layers_of(model, keras.layers.RNN) if one.stateful]
        states = keras.tree.flatten([one.states or [] for one in self._stateful])
        self.lanes = states[0].shape[0] if states else int(bool(self._stateful))
        self.unbounded = _ends_linear(model)
        self.output_names: list[str] = []
        if (inputs := declared(model, "input")) is not None:
            self._structure, tensors = inputs, keras.tree.flatten(inputs)
            names = _names(inputs) or [one.name for one in tensors]
            pairs = zip(names, tensors, strict=True)
            self.ports = [Port(name, one.shape[1:], one.dtype) for name, one in pairs]
        elif like is not None:
            self._structure, count = like, len(keras.tree.flatten(like))
            self.ports = [Port(name, None) for name in _names(like) or ["input"] * count]
        else:
            self._structure, self.ports = 0, [Port("input", _built_shape(model))]

    @property
    def untrained(self) -> bool:
        biases = [np.asarray(one) for one in self._model.weights if one.name == "bias"]
        # An LSTM's forget gate starts at 1.
        return bool(biases) and all(np.isin(one, (0, 1)).all() for one in biases)

    def __call__(
        self, inputs: Arrays, earlier: Earlier = (), watcher: Watcher | None = None
    ) -> list[Floats]:
        count, width = len(inputs[0]), sum(one[0].size for one in inputs)
        size = count if watcher else max(1, BATCH_VALUES // width)
        parts = []
        for rows in (slice(start, start + size) for start in range(0, count, size)):
            before = [([one[rows] for one in arrays], real[rows]) for arrays, real in earlier]
            parts.append(self._outputs([one[rows] for one in inputs], before, watcher))
        return [np.concatenate(output) for output in zip(*parts, strict=True)]

    def compiled(self) -> Callable[[Arrays], list[Floats]]:
        def forward(tensors: Any) -> Any:
            with tolerant(self._model), keras.StatelessScope():
                return self._model(tensors, training=False)

        graph = tf.function(forward)

        def call(inputs: Arrays) -> list[Floats]:
            nonlocal graph
            try:
                return self._arrays(graph(self._packed(inputs)))
            except Exception:
                if graph is forward:
                    raise
                # The model has run eagerly, so it is one that cannot be a graph.
                graph = forward
                return call(inputs)

        return call

    def _outputs(self, inputs: Arrays, earlier: Earlier, watcher: Watcher | None) -> list[Floats]:
        model, tensors = self._model, self._packed(inputs)
        last: list[Tap] = []

        def see(tap: Tap) -> Floats | None:
            forced = watcher(tap) if watcher else None
            last[:] = [tap] if forced is None else []
            return forced

        # In a stateless scope, what a call assigns is thrown away. Building must be kept.
        scope = keras.StatelessScope() if model.built else nullcontext()
        with scope, self._own_states() as states:
            for arrays, real in earlier:
                with tolerant(model):
                    model(self._packed(arrays), training=False)
                for layer, held in states.items():
                    states[layer] = keras.tree.map_structure(lambda one: _where(real, one), held)  # noqa: B023
            seeing = watched(model, see, len(inputs[0])) if watcher else tolerant(model)
            with seeing, explained(model, [one.shape for one in inputs]):
                outputs = self._arrays(model(tensors, training=False))
        if last and (own := own_activation(last[0], outputs[-1])):
            outputs[-1] = outputs[-1] if (forced := see(own)) is None else forced
        return outputs

    @contextmanager
    def _own_states(self) -> Iterator[dict[keras.Layer, Any]]:
        """Stateful layers start from zero and keep their states here, for a batch of any size."""
        states: dict[keras.Layer, Any] = {}

        def carry(layer: Any, call: Callable[..., Any], sequences: Any, **kwargs: Any) -> Any:
            returns_state, layer.stateful, layer.return_state = layer.return_state, False, True
            try:
                given = kwargs.pop("initial_state", None) or states.get(layer)
                output, *states[layer] = call(sequences, initial_state=given, **kwargs)
            finally:
                layer.stateful, layer.return_state = True, returns_state
            return (output, *states[layer]) if returns_state else output

        with intercepted(self._stateful, "call", carry):
            yield states

    def _packed(self, inputs: Arrays) -> Any:
        tensors = [
            tf.cast(one, port.dtype)
            if port.dtype and one.dtype.kind in "biuf"
            else tf.constant(one)
            for port, one in zip(self.ports, inputs, strict=True)
        ]
        return keras.tree.pack_sequence_as(self._structure, tensors)

    def _arrays(self, outputs: Any) -> list[Floats]:
        tensors = keras.tree.flatten(outputs)
        numbered = [f"output {number}" for number in range(1, len(tensors) + 1)]
        self.output_names = _names(outputs) or getattr(self._model, "output_names", numbered)
        return [tf.cast(one, tf.float64).numpy() for one in tensors]


def _ends_linear(model: keras.Model) -> bool:
    if len(getattr(model, "outputs", None) or ()) != 1:
        return False
    last = model.outputs[0]._keras_history.operation
    return type(last) is keras.layers.Dense and last.activation is keras.activations.linear


def _where(real: np.ndarray, state: Any) -> Any:
    return state * tf.cast(real.reshape(-1, *[1] * (len(state.shape) - 1)), state.dtype)


def _names(structure: Any) -> list[str]:
    """The keys of a flat dict, in the order that Keras flattens it."""
    if not isinstance(structure, dict) or len(structure) != len(keras.tree.flatten(structure)):
        return []
    return keras.tree.flatten(type(structure)({key: str(key) for key in structure}))


def _built_shape(model: keras.Model) -> Any:
    """A subclassed model declares no input, but remembers what it was built with."""
    shape = (model.get_build_config() or {}).get("input_shape")
    flat = isinstance(shape, tuple | list) and all(isinstance(one, int | None) for one in shape)
    return tuple(shape[1:]) if flat else None  # type: ignore[index]


def _loss_name(loss: Any) -> str:
    parts = keras.tree.flatten(loss)
    names = (getattr(one, "__name__", None) or getattr(one, "name", one) for one in parts)
    return " ".join(map(str, names)).strip('"').lower()
