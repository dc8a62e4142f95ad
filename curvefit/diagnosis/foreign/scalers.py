"""Scaling that was done outside the model: given, named, or guessed."""

import json
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.function import Arrays
from curvefit.errors import ConfigError

# From `(rows, columns)` to each column's offset and scale.
KINDS: dict[str, Callable[[Floats], tuple[Any, Any]]] = {
    "standard": lambda rows: (rows.mean(axis=0), rows.std(axis=0)),
    "minmax": lambda rows: (rows.min(axis=0), np.ptp(rows, axis=0)),
    "symmetric": lambda rows: (
        rows.min(axis=0) + np.ptp(rows, axis=0) / 2,
        np.ptp(rows, axis=0) / 2,
    ),
    "maxabs": lambda rows: (0 * rows[0], np.abs(rows).max(axis=0)),
}
NONE = "none"
FORMS = (
    f"Give {', '.join(KINDS)} or {NONE}, the two numbers OFFSET,SCALE, a JSON file with the lists "
    '"offset" and "scale" or, from Python, anything with transform and inverse_transform.'
)


@dataclass(frozen=True)
class Affine:
    """(value - offset) / scale, for each column, with scikit-learn's names."""

    offset: Floats
    scale: Floats

    @property
    def n_features_in_(self) -> int:
        return len(self.offset)

    def transform(self, rows: Floats) -> Floats:
        return (rows - self.offset) / self.scale

    def inverse_transform(self, rows: Floats) -> Floats:
        return rows * self.scale + self.offset


@dataclass(frozen=True)
class ScalerColumns:
    """Some of the `width` columns of a scaler, for an array whose values run through them."""

    scaler: Any
    width: int
    picked: Sequence[int]

    def apply(self, method: str, array: np.ndarray) -> Floats:
        values = array.reshape(-1, len(self.picked)).astype(float)
        # scikit-learn refuses what is not finite, which a diverged model gives.
        finite = np.isfinite(values)
        rows = np.ones((len(values), self.width))
        rows[:, self.picked] = np.where(finite, values, 1)
        try:
            with warnings.catch_warnings(action="ignore"):
                changed = np.asarray(getattr(self.scaler, method)(rows), float).reshape(rows.shape)
        except Exception as error:
            raise ConfigError(
                f"The scaler's {method} fails on rows of shape {rows.shape}: "
                f"{str(error).rstrip('.')}. Give the one that was fitted for training."
            ) from error
        return np.where(finite, changed[:, self.picked], values).reshape(array.shape)


@dataclass(frozen=True)
class OuterScaling:
    """What is applied to each input, and undone on each output. The others stay as they are."""

    inputs: dict[int, ScalerColumns]
    outputs: dict[int, ScalerColumns]

    def forward(self, arrays: Arrays) -> list[np.ndarray]:
        return _applied(self.inputs, "transform", arrays)

    def backward(self, arrays: Arrays) -> list[np.ndarray]:
        return _applied(self.outputs, "inverse_transform", arrays)


def _applied(parts: dict[int, ScalerColumns], method: str, arrays: Arrays) -> list[np.ndarray]:
    return [parts[n].apply(method, one) if n in parts else one for n, one in enumerate(arrays)]


def checked_scaler(given: Any, flag: str) -> Any:
    """None, a kind's name, or an object with the two methods."""
    if isinstance(given, str | PathLike) and given not in (*KINDS, NONE):
        return _of_numbers(str(given), flag)
    methods = (getattr(given, name, None) for name in ("transform", "inverse_transform"))
    if given is None or isinstance(given, str) or all(map(callable, methods)):
        return given
    raise ConfigError(f"{flag} is a {type(given).__name__}, which is no scaler. {FORMS}")


def _of_numbers(text: str, flag: str) -> Affine:
    try:
        if text.lower().endswith(".json"):
            stored = json.loads(Path(text).read_bytes())
            parts = [stored["offset"], stored["scale"]]
        else:
            parts = text.split(",")
        offset, scale = np.array(parts, float).reshape(len(parts), -1)
        if np.isfinite([offset, scale]).all() and scale.size and scale.all():
            return Affine(offset, scale)
    except OSError as error:
        raise ConfigError(
            f"Cannot read {flag} {text}: {error.strerror}. Check the path."
        ) from error
    except (ValueError, KeyError, TypeError):
        pass
    pickled = Path(text).suffix in (".pkl", ".pickle", ".joblib", ".save", ".gz")
    reason = "is a pickle, and opening one runs its code" if pickled else "is no scaler"
    raise ConfigError(f"'{text}' for {flag} {reason}. {FORMS}")
