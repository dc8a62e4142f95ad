"""Each layer's shape and parameters before and after `build()`, read from the layers themselves."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import keras

from curvefit.diagnosis.function import Shape
from curvefit.diagnosis.keras.adapter import buildable
from curvefit.diagnosis.keras.mistakes import explained, stacking_mistake
from curvefit.diagnosis.keras.watching import declared, intercepted, operations, undisturbed
from curvefit.diagnosis.layer_shapes import LayerState, LayerSummary, Summary
from curvefit.errors import ShapeError
from curvefit.models.network.model import build_model
from curvefit.models.registry import model_spec
from curvefit.networks.stack import (
    extra_axes,
    make_steps,
    run_steps,
    shape_of,
    weightless,
)
from curvefit.settings.schema import DataConfig, ModelConfig

Passed = tuple[Shape | None, Shape | None]
"""The shapes into and out of a layer."""

# What a model is shown with, where no flag or config says otherwise.
WINDOW = 50
BATCH_AXIS = "--input-shape includes the batch axis, and --sample-shape does not."


@undisturbed()
def summarise_settings(model: ModelConfig, data: DataConfig, shape: Shape | None) -> Summary:
    """One of curvefit's networks, untrained."""
    if "layers" in model_spec(model.name).settings:
        return _summarise_stack(model, shape, data.window)
    window = (shape and shape[1]) or data.window or WINDOW
    return summarise_model(build_model(model, window, data.horizon, data.season or 1), shape)


def _summarise_stack(model: ModelConfig, shape: Shape | None, window: int | None) -> Summary:
    """The stack alone. With no `shape`, it gets the one it declares, or else a training window."""
    steps = make_steps(model.layers)
    if mistake := stacking_mistake([step.layer for step in steps]):
        raise ShapeError(f"{mistake}. In a config, that is return_sequences: true.")
    first = steps[0]
    takes_ids = isinstance(first.layer, keras.layers.Embedding)
    length = window or WINDOW
    lengths = (not window and first.input_length) or ((length,) if takes_ids else (length, 1))
    shape = shape or first.input_shape or (None, *lengths)
    before = [_state(step.layer, None) for step in steps]
    with weightless():
        outputs = [shape_of(one) for one in run_steps(steps, keras.Input(batch_shape=shape))]
    passed: dict[keras.Layer, Passed] = dict(
        zip((step.layer for step in steps), pairwise([shape, *outputs]), strict=True)
    )
    return _summary(model.name, (shape, outputs[-1]), passed, before)


@undisturbed()
def summarise_model(model: keras.Model, shape: Shape | None) -> Summary:
    """A model as it is or, given `shape`, as it would be for that input."""
    model = buildable(model) if shape else model
    layers = [
        one
        for one in dict.fromkeys(operations(model))
        if isinstance(one, keras.Layer) and not isinstance(one, keras.Model)
    ]
    before = [_state(_unbuilt_copy(layer), None) for layer in layers]
    passed = {layer: _declared(layer) for layer in layers}
    whole = _declared(model)

    def record(layer: keras.Layer, infer: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        output = infer(*args, **kwargs)
        passed[layer] = shape_of(args or kwargs), shape_of(output)
        return output

    stacking = isinstance(model, keras.Sequential) and not model.built
    notes = [*filter(None, [stacking_mistake(model.layers) if stacking else None])]
    if given := shape:
        shape = _fitted(given, whole[0] or given, layers)
        if shape != given:
            notes.append(
                f"{given} is read as {shape}: the batch, the steps and one feature. {BATCH_AXIS}"
            )
        with (
            explained(model, [shape], BATCH_AXIS),
            intercepted(layers, "compute_output_spec", record),
        ):
            whole = shape, shape_of(model(_inputs_like(model, shape)))
    return _summary(model.name, whole, passed, before, *notes)


def _fitted(shape: Shape, takes: Shape, layers: Sequence[keras.Layer]) -> Shape:
    """`shape` with the feature axis of 1 that Keras lets one leave out. Keras checks no more."""
    whole = (*shape, 1) if takes[len(shape) :] == (1,) else shape
    pairs = zip(whole[1:], takes[1:], strict=False)
    if len(whole) != len(takes) or any(one and other and one != other for one, other in pairs):
        tables = (one for one in layers if isinstance(one, keras.layers.Embedding))
        hint = next((extra_axes(one, shape) for one in tables), "") or BATCH_AXIS
        if len(shape) == len(takes):
            hint = f"Try --sample-shape {','.join(map(str, takes[1:]))}."
        elif len(shape) < len(takes) and math.prod(one or 0 for one in takes[1:]) == shape[-1]:
            hint = f"An axis is missing. You probably meant X = X.reshape{(-1, *takes[1:])}"
        raise ShapeError(f"The model takes {takes}, so it cannot take {shape}. {hint}")
    return whole


def _inputs_like(model: keras.Model, shape: Shape) -> Any:
    """`shape` for the window. Any other input keeps its own, but for the batch."""
    if (inputs := declared(model, "input")) is None:
        return keras.Input(batch_shape=shape)
    window = _window_of(inputs)
    return keras.tree.map_structure(
        lambda one: keras.KerasTensor(
            shape if one is window else (shape[0], *one.shape[1:]), one.dtype
        ),
        inputs,
    )


def _window_of(inputs: Any) -> Any:
    tensors = keras.tree.flatten(inputs)
    return next((one for one in tensors if one.name == "window"), tensors[0])


def _declared(layer: keras.Layer) -> Passed:
    if (inputs := declared(layer, "input")) is None:
        return None, None
    return shape_of(_window_of(inputs)), shape_of(declared(layer, "output"))


def _unbuilt_copy(layer: keras.Layer) -> keras.Layer:
    """A custom layer with no config cannot be made anew, and stands for itself."""
    try:
        return type(layer).from_config(_unbuilt(layer.get_config()))
    except (NotImplementedError, TypeError, ValueError):
        return layer


def _unbuilt(config: Any) -> Any:
    """A wrapper's config would build the layers inside it."""
    if isinstance(config, dict):
        return {key: _unbuilt(one) for key, one in config.items() if key != "build_config"}
    return [*map(_unbuilt, config)] if isinstance(config, list) else config


def _state(layer: keras.Layer, shape: Shape | None) -> LayerState:
    return LayerState(shape, _count(layer.weights), layer.built)


def _count(weights: Sequence[keras.Variable]) -> int:
    return sum(math.prod(weight.shape) for weight in weights)


def _summary(
    name: str,
    whole: Passed,
    passed: dict[keras.Layer, Passed],
    before: Sequence[LayerState],
    *notes: str,
) -> Summary:
    rows = tuple(
        LayerSummary(
            **vars(_state(layer, output)), layer=layer.name, kind=type(layer).__name__, before=state
        )
        for (layer, (_, output)), state in zip(passed.items(), before, strict=True)
    )
    weights = {id(weight): weight for layer in passed for weight in layer.weights}
    return Summary(
        name, *whole, _count([*weights.values()]), rows, (*notes, *_notes(whole, passed))
    )


def _notes(whole: Passed, passed: dict[keras.Layer, Passed]) -> Iterator[str]:
    if whole[0] is None:
        yield "The model declares no input. Give one with --input-shape to see its shapes."
    for layer, (_, output) in passed.items():
        if isinstance(layer, keras.layers.Embedding):
            yield (
                f"The Embedding '{layer.name}' takes ids from 0 to {layer.input_dim - 1}, and cuts "
                "off any fraction. input_dim bounds those ids, not the length of a sequence."
            )
            if output and (hint := extra_axes(layer, output[:-1])):
                yield hint
