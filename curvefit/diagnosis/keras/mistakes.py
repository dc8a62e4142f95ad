"""The commonest shape errors, as what was probably meant and the line that cures it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import keras

from curvefit.diagnosis.function import Shape
from curvefit.diagnosis.keras.watching import intercepted, operations
from curvefit.errors import CurvefitError, ShapeError
from curvefit.networks.stack import keras_reason, shape_of

RECURRENT = (keras.layers.RNN, keras.layers.Bidirectional)
NEEDS_STEPS = (
    *RECURRENT,
    keras.layers.Conv1D,
    keras.layers.TimeDistributed,
    keras.layers.MaxPooling1D,
    keras.layers.GlobalAveragePooling1D,
    keras.layers.GlobalMaxPooling1D,
)
# These may stand between two recurrent layers without giving the steps back.
KEEPS_SHAPE = (
    keras.layers.Dropout,
    keras.layers.BatchNormalization,
    keras.layers.LayerNormalization,
    keras.layers.Activation,
    keras.layers.Dense,
)


@contextmanager
def explained(model: keras.Model, shapes: Sequence[Shape], advice: str = "") -> Iterator[None]:
    """Within the block, a failed call of `model` on inputs of these shapes is a `ShapeError`."""
    reached: list[tuple[keras.Layer, Any]] = []

    def note(layer: keras.Layer, check: Callable[[Any], None], inputs: Any) -> None:
        reached.append((layer, inputs))
        check(inputs)

    layers = [one for one in operations(model) if isinstance(one, keras.Layer)]
    try:
        with intercepted(layers, "_assert_input_compatibility", note):
            yield
    except CurvefitError:
        raise
    except Exception as error:
        given = " and ".join(str(shape if advice else (None, *shape[1:])) for shape in shapes)
        fails = f"The model cannot take {given}: {keras_reason(error)} {advice}".strip()
        raise ShapeError(_axis_mistake(reached) or fails) from error


def stacking_mistake(layers: Sequence[keras.Layer]) -> str | None:
    """Of layers in a row, a recurrent one that hands only its last step to another."""
    kept = [one for one in layers if not isinstance(one, KEEPS_SHAPE)]
    for first, second in pairwise(kept):
        steps_lost = isinstance(first, RECURRENT) and not first.return_sequences
        if steps_lost and isinstance(second, NEEDS_STEPS):
            inner = getattr(first, "forward_layer", first)
            units = getattr(inner.cell, "units", "...")
            return (
                f"The {_named(second)} needs (batch, steps, features), but the {_named(first)} "
                "before it gives only its last step. You probably meant it to pass on every step: "
                f"{type(inner).__name__}({units}, return_sequences=True)"
            )
    return None


def _axis_mistake(reached: Sequence[tuple[keras.Layer, Any]]) -> str | None:
    if not reached or not isinstance(layer := reached[-1][0], NEEDS_STEPS):
        return None
    # A layer is reached again each time that Keras tries another way to build the model.
    layers, shape = list(dict.fromkeys(one for one, _ in reached)), shape_of(reached[-1][1])
    said = f"The {_named(layer)} needs (batch, steps, features), but is handed {(None, *shape[1:])}"
    if len(shape) == 4 and shape[2] == 1 and not isinstance(layer, keras.layers.TimeDistributed):
        embeds = any(isinstance(one, keras.layers.Embedding) for one in layers)
        meant = "bare ids for the Embedding, which adds an axis" if embeds else "one axis less"
        return f"{said}. You probably meant {meant}: X = X.squeeze(2)"
    if len(shape) == 3 and layers[0] is layer and shape[1] == 1 and _spans(layer) > 1:
        return f"{said}, one step. You probably meant {shape[2]} steps: X = X.transpose(0, 2, 1)"
    if len(shape) != 2:
        return None
    if stacked := stacking_mistake(layers[: layers.index(layer) + 1]):
        return stacked
    if layers[0] is layer:
        cure = f"X = X[..., None], with keras.Input(({shape[1]}, 1))"
    else:
        cure = f"put keras.layers.Reshape(({shape[1]}, 1)) before it"
    return f"{said}: an axis is missing. You probably meant {shape[1]} steps of one feature: {cure}"


def _spans(layer: keras.Layer) -> int:
    return layer.kernel_size[0] if isinstance(layer, keras.layers.Conv1D) else 1


def _named(layer: keras.Layer) -> str:
    return f"{type(layer).__name__} '{layer.name}'"
