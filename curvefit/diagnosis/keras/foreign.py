"""Any Keras model that maps a window of values to the next ones, as something to diagnose."""

import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

import curvefit.layers  # noqa: F401 (registers the layers of curvefit's own files)
from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows
from curvefit.diagnosis.keras.watching import declared, tolerant
from curvefit.errors import ModelError, ShapeError
from curvefit.networks.stack import keras_reason

# Values in a batch. A model's layers may be hundreds of times as wide as its input.
BATCH_VALUES = 100_000


def open_model(path: Path) -> keras.Model:
    """Load in safe mode, which runs no code from the file."""
    if not path.is_file():
        raise ModelError(f"There is no file {path}. Name a .keras file or a run's folder.")
    if not zipfile.is_zipfile(path):
        raise ModelError(f"{path} is not a Keras model. Save one with model.save('model.keras').")
    try:
        with warnings.catch_warnings(action="ignore"):
            model = keras.saving.load_model(path.resolve(), compile=False, safe_mode=True)
    except Exception as error:
        if unknown := re.search(r"Could not locate \w+ '(.+?)'|Lambda|lambda", str(error)):
            held = f"the custom object '{unknown[1]}'" if unknown[1] else "a Lambda layer"
            raise ModelError(
                f"{path} holds {held}, and safe mode runs no code from a file. Load it in Python, "
                "where your code is defined, and pass the model to curvefit.diagnose(model, data) "
                "or curvefit.summary(model)."
            ) from error
        raise ModelError(
            f"Keras cannot open {path}: {keras_reason(error)} Save it again with Keras 3."
        ) from error
    return require_model(model)


def require_model(model: object) -> keras.Model:
    if not isinstance(model, keras.Model):
        raise ModelError(
            f"A {type(model).__name__} is not a model. Give a Keras model, a .keras file or a run."
        )
    return model


class ForeignModel:
    """Takes the data's values as they are. The horizon is the length of the model's output."""

    def __init__(self, model: keras.Model, window: int | None = None) -> None:
        self.keras_model = model
        self._structure = declared(model, "input")
        first, *others = keras.tree.flatten(self._structure)
        if others:
            raise ShapeError(
                f"The model takes {1 + len(others)} inputs, and a window of values is one. "
                "If curvefit trained it, name its run's folder."
            )
        self._dtype = "float32" if first is None else first.dtype
        shape = _built_shape(model) if first is None else first.shape
        self._shape = _sample_shape(tuple(shape), window)
        self.window = int(np.prod(self._shape))
        self.horizon = self._call(self._packed(np.zeros((2, self.window)))).shape[1]

    def inputs(self, windows: Windows) -> Any:
        return self._packed(windows.values(self.window))

    def forecast(self, windows: Windows) -> Floats:
        size = max(1, BATCH_VALUES // self.window)
        parts = (windows[start : start + size] for start in range(0, len(windows), size))
        return np.concatenate([self._call(self.inputs(part)) for part in parts])

    def _packed(self, values: Floats) -> Any:
        tensor = keras.ops.cast(values.reshape(-1, *self._shape), self._dtype)
        return keras.tree.map_structure(lambda _: tensor, self._structure)

    def _call(self, inputs: Any) -> Floats:
        try:
            with tolerant(self.keras_model):
                outputs = keras.tree.flatten(self.keras_model(inputs, training=False))
        except Exception as error:
            raise ModelError(
                f"The model fails on windows of shape {(None, *self._shape)}: "
                f"{keras_reason(error)} It must take any batch size, and this --window."
            ) from error
        shapes = [(None, *one.shape[1:]) for one in outputs]
        if len(outputs) > 1 or sum(length != 1 for length in shapes[0][1:]) > 1:
            raise ShapeError(
                f"The model gives {' and '.join(map(str, shapes))}, but a forecast is "
                "(batch, horizon) or (batch, horizon, 1). Wrap it in a model that gives just that."
            )
        return np.asarray(outputs[0], dtype=float).reshape(len(outputs[0]), -1)


def _built_shape(model: keras.Model) -> Any:
    """A subclassed model declares no input, but remembers what it was built with."""
    return (model.get_build_config() or {}).get("input_shape") or (None, None, 1)


def _sample_shape(shape: tuple[int | None, ...], window: int | None) -> tuple[int, ...]:
    lengths = [length for length in shape[1:] if length != 1] or [1]
    if len(lengths) > 1:
        raise ShapeError(
            f"The model takes {shape}, but a window of one curve is (batch, window) or "
            "(batch, window, 1). Wrap it in a model that takes just that."
        )
    length = lengths[0] or window
    if length is None:
        raise ShapeError(f"The model takes {shape}, of any length. Give one with --window.")
    if window not in (None, length):
        raise ShapeError(f"The model takes windows of {length}, not {window}. Leave --window out.")
    return tuple(one or length for one in shape[1:])
