"""A stack of layers from a config, with the shape checks that Keras 3 leaves out or garbles."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import keras
from keras.src.backend.common import global_state

import curvefit.layers
from curvefit.errors import ConfigError, ShapeError, suggestion

Shape = tuple[int | None, ...]
Entry = Mapping[str, Mapping[str, Any] | None] | str

# These hold or load code, which nothing that curvefit stores may do, or are no step of a stack.
BARRED = re.compile(r"Lambda|TFSMLayer|TorchModuleWrapper|(Jax|Flax|Input)?Layer|Wrapper")
KINDS: dict[str, type] = {
    name: kind
    for name, kind in (vars(keras.layers) | vars(curvefit.layers)).items()
    if isinstance(kind, type) and issubclass(kind, keras.Layer) and not BARRED.fullmatch(name)
}


@dataclass(frozen=True)
class StackStep:
    """A layer, with the Keras 2 arguments that Keras 3 ignores."""

    layer: keras.Layer
    input_length: Shape | None = None
    input_shape: Shape | None = None
    """With its batch axis."""

    def __str__(self) -> str:
        return f"The {type(self.layer).__name__} '{self.layer.name}'"


def make_steps(entries: Sequence[Entry]) -> list[StackStep]:
    """New, unbuilt layers. One without a name is named after its kind."""
    if not entries:
        raise ConfigError(
            "The custom model needs model.layers in a config, such as: layers: [LSTM: {units: 16}]"
        )
    seen: Counter[str] = Counter()
    return [_step(entry, f"model.layers, entry {n}", seen) for n, entry in enumerate(entries, 1)]


def run_steps(steps: Sequence[StackStep], tensor: Any) -> list[Any]:
    """Build each layer by calling it on the symbolic `tensor`. Gives every layer's output."""
    outputs: list[Any] = []
    hint = ""
    for step in steps:
        shape = shape_of(tensor)
        if isinstance(step.layer, keras.layers.Embedding):
            hint = extra_axes(step.layer, shape)
        try:
            _require_a_sequence(step, shape, hint)
            if (known := _with_input_length(step, shape, hint)) != shape:
                tensor = keras.KerasTensor(known, tensor.dtype)
            tensor = step.layer(tensor)
        except ShapeError:
            raise
        except Exception as error:
            raise ShapeError(f"{step} cannot take {shape}: {keras_reason(error)} {hint}") from error
        outputs.append(tensor)
    return outputs


@contextmanager
def weightless() -> Iterator[None]:
    """Layers built in this block have their weights' shapes, but no memory for them."""
    try:
        with keras.StatelessScope(initialize_variables=False):
            yield
    finally:
        # Keras would otherwise allocate them all at the end of the next stateless call.
        global_state.set_global_attribute("uninitialized_variables", [])


def shape_of(tensor: Any) -> Shape:
    """Of several tensors, the first with the most axes: a nested batch's values."""
    return max((tuple(one.shape) for one in keras.tree.flatten(tensor) if one is not None), key=len)


def extra_axes(embedding: keras.layers.Embedding, shape: Shape) -> str:
    """What was probably meant, where an Embedding is handed more than `(batch, length)`."""
    if len(shape) <= 2:
        return ""
    result = (*shape, embedding.output_dim)
    count = {4: "four", 5: "five"}.get(len(result), len(result))
    said = f"The Embedding '{embedding.name}' adds an axis: {shape} gives {result}, {count} axes."
    axes, slips = list(shape[1:]), []
    if axes[0] is None and len(axes) > 1:
        slips.append("a sample shape leaves out the batch axis, which is put before it")
        del axes[0]
    if len(axes) > 1 and axes[-1] in (1, embedding.output_dim):
        slips.append(
            "an Embedding takes bare ids, with no feature axis of 1"
            if axes[-1] == 1
            else f"the axis of {axes[-1]} is the one that the Embedding adds itself"
        )
        del axes[-1]
    if not slips:
        return said
    meant = (shape[0], *axes)
    return (
        f"{said} But {', and '.join(slips)}. You probably meant --sample-shape "
        f"{','.join(map(str, axes))}: ids {meant} in, {(*meant, embedding.output_dim)} out."
    )


def keras_reason(error: Exception) -> str:
    """The sentence of a Keras error that says what is wrong, without its dump of arguments."""
    bold = re.findall(r"\x1b\[1m(.*?)\x1b\[0m", str(error), re.DOTALL)
    reason = (bold[-1] if bold else str(error)).rpartition("Exception encountered: ")[2]
    return f"{reason.strip().partition(chr(10))[0][:300].rstrip('. ')}."


def _step(entry: Entry, place: str, seen: Counter[str]) -> StackStep:
    if isinstance(entry, str):
        entry = {entry: None}
    if not isinstance(entry, Mapping) or len(entry) != 1:
        raise ConfigError(f"{place} should be one layer, such as: - LSTM: {{units: 16}}")
    [(kind, given)] = entry.items()
    if kind not in KINDS:
        raise ConfigError(f"{place}: '{kind}' is no layer for a stack. {suggestion(kind, KINDS)}")
    name = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", kind).lower()
    seen[name] += 1
    try:
        arguments = {"name": name if seen[name] == 1 else f"{name}_{seen[name]}", **(given or {})}
        if "layer" in arguments:
            arguments["layer"] = _step(arguments["layer"], place, seen).layer
        length, shape = (_lengths(arguments, key) for key in ("input_length", "input_shape"))
        batched = _lengths(arguments, "batch_input_shape") or (shape and (None, *shape))
        return StackStep(KINDS[kind](**arguments), length, batched)
    except (TypeError, ValueError) as error:
        raise ConfigError(
            f"{place}: {kind} refuses its arguments: {keras_reason(error)}"
        ) from error


def _lengths(arguments: dict[str, Any], key: str) -> Shape | None:
    """Take out one length or a list of them. YAML spells None as null, but both are read."""
    if (given := arguments.pop(key, None)) is None:
        return None
    listed = given if isinstance(given, list | tuple) else [given]
    lengths = tuple(None if one == "None" else one for one in listed)
    if not lengths or not all(one is None or (type(one) is int and one > 0) for one in lengths):
        raise ValueError(f"{key} should be a length or a list of lengths, but it is {given!r}")
    return lengths


def _with_input_length(step: StackStep, shape: Shape, hint: str) -> Shape:
    """`shape` with the lengths that only `input_length` knows."""
    lengths = step.input_length
    if lengths is None:
        return shape
    said = f"{step} has input_length {lengths if len(lengths) > 1 else lengths[0]}"
    if len(lengths) != len(shape) - 1:
        raise ShapeError(
            f"{said}, but its input {shape} has {len(shape)} axes. input_length needs one entry "
            f"for each axis after the batch: {len(shape) - 1}, not {len(lengths)}. {hint}".strip()
        )
    for length, actual in zip(lengths, shape[1:], strict=True):
        if length and actual and length != actual:
            raise ShapeError(
                f"{said}, but its input {shape} has length {actual} where {length} is expected. "
                f"Set input_length to {actual}, or give it {length} (--window, --input-shape)."
            )
    return (shape[0], *(one or actual for one, actual in zip(lengths, shape[1:], strict=True)))


def _require_a_sequence(step: StackStep, shape: Shape, hint: str) -> None:
    layer = getattr(step.layer, "forward_layer", step.layer)
    recurrent = keras.layers.LSTM | keras.layers.GRU | keras.layers.SimpleRNN
    if not isinstance(layer, recurrent) or len(shape) == 3:
        return
    if len(shape) > 3:
        remedy = hint or "Merge the extra axes with a Reshape before it."
    elif None in shape:
        remedy = (
            "Add a feature axis with a Reshape or, after another recurrent layer, give that one "
            "return_sequences: true."
        )
    else:
        remedy = (
            f"If those are steps and features, the batch axis is missing: build it with "
            f"{(None, *shape)}, that is --input-shape None,{','.join(map(str, shape))}."
        )
    raise ShapeError(f"{step} needs (batch, steps, features), but is handed {shape}. {remedy}")
