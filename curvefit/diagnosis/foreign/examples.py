"""Inputs and targets as arrays, held against the shapes that the model takes and gives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.diagnosis.function import Arrays, ModelFunction, Port, Shape
from curvefit.errors import DataError, ShapeError
from curvefit.text import counted, listed


@dataclass(frozen=True)
class Pair:
    """`(X, y)` as given: each an array, or a list or dict of arrays."""

    inputs: Any
    targets: Any
    name: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ExampleSet:
    """An array for each of a model's inputs and outputs.

    `columns` counts each input's quantities: its last axis, or 1 for a window of one curve. The
    examples before `first_judged` are for the baselines and scalers to learn from.
    """

    inputs: Arrays
    targets: Arrays
    columns: Sequence[int]
    first_judged: int = 0

    def __len__(self) -> int:
        return len(self.inputs[0])

    def steps(self, input: int) -> np.ndarray:
        """`(examples, steps, columns)`"""
        return self.inputs[input].reshape(len(self), -1, self.columns[input])

    @cached_property
    def complete(self) -> Ints:
        """The examples with no missing value."""
        floats = [one for one in (*self.inputs, *self.targets) if one.dtype.kind == "f"]
        whole = [np.isfinite(one).all(axis=tuple(range(1, one.ndim))) for one in floats]
        return np.flatnonzero(np.all([np.ones(len(self), bool), *whole], axis=0))

    def judged(self, most: int) -> Ints:
        return some_of(self.complete[self.complete >= self.first_judged], most)


def some_of(rows: Ints, most: int) -> Ints:
    """In order. They are drawn at random, as a stride could alias a season."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def inputs_for(function: ModelFunction, pair: Pair) -> list[np.ndarray]:
    arrays = _in_order(pair.inputs, [port.name for port in function.ports], "input")
    return [_fitted(array, port) for array, port in zip(arrays, function.ports, strict=True)]


def targets_for(function: ModelFunction, pair: Pair, count: int) -> list[np.ndarray]:
    """`count` is that of the inputs' examples. The model has been called."""
    arrays = _in_order(pair.targets, function.output_names, "output")
    inputs = _in_order(pair.inputs, [port.name for port in function.ports], "input")
    if lengths := {len(one) for one in (*inputs, *arrays)} - {count}:
        raise DataError(
            f"The first input has {counted(count, 'example')}, but another input or a target has "
            f"{min(lengths):,}. Give a row of each for every example."
        )
    return arrays


def output_mistake(output: Shape, target: Shape) -> str | None:
    """What was probably meant, where outputs do not pair off with targets. Both lack the batch."""
    given, wanted = ([one for one in shape if one != 1] for shape in (output, target))
    if len(given) == len(wanted) and all(
        a == b or not a or not b for a, b in zip(given, wanted, strict=True)
    ):
        return None
    size = math.prod(one or 1 for one in target)
    said = f"The model gives {(None, *output)}, but the targets are {(None, *target)}."
    if not given:
        shaped = f", then Reshape({target})" if len(wanted) > 1 else ""
        return (
            f"{said} Keras broadcasts the one output against all {size} without a word, so the "
            f"model learns their mean. You probably meant an output for each: Dense({size}){shaped}"
        )
    if len(output) > 1 and output[0] != 1 and len(given) > len(wanted):
        return (
            f"{said} That is an output for every step, and one target for the whole window. You "
            "probably meant the last recurrent layer to have return_sequences=False, or Flatten() "
            f"before the output layer, Dense({size})"
        )
    if len(target) > 1 and len(wanted) > len(given) and output[-1] == target[-1]:
        return (
            f"{said} You probably meant an output for every step: return_sequences=True on the "
            f"last recurrent layer, or Dense({size}), then Reshape({target})"
        )
    shaped = f", then Reshape({target})" if len(wanted) > 1 else ""
    if len(output) == 2 and output[1] == 1 and len(wanted) == 1:
        shaped = f" behind Flatten(), or RepeatVector({size}) in an encoder-decoder"
    return f"{said} You probably meant an output for each target: Dense({size}){shaped}"


def _in_order(given: Any, names: Sequence[str], end: str) -> list[np.ndarray]:
    if isinstance(given, Mapping) and set(names) <= set(given):
        return [given[name] for name in names]
    if isinstance(given, Mapping) and len(names) > 1:
        raise DataError(
            f"The model's {end}s are {listed(list(names))}, but the data has "
            f"{listed([*map(str, given)])}. Name them alike, or give a list in that order."
        )
    arrays = [*given.values()] if isinstance(given, Mapping) else given
    arrays = arrays if isinstance(arrays, list) else [arrays]
    if end == "output" and len(arrays) == 1 < len(names) and arrays[0].shape[1:] == (len(names),):
        return list(arrays[0].T)
    if len(arrays) != len(names):
        raise DataError(
            f"The model has {counted(len(names), end)}, but the data has {len(arrays)}. Give a "
            f"list or a dict with an array for each: {listed(list(names))}."
        )
    return arrays


def _fitted(array: np.ndarray, port: Port) -> np.ndarray:
    """With the last axis of 1 that Keras lets one add or leave out."""
    own, wanted = array.shape[1:], port.shape
    if wanted is None:
        return array[:, None] if not own and array.dtype.kind == "f" else array
    for shape in (own, (*own, 1), own[:-1] if own[-1:] == (1,) else own):
        if len(shape) == len(wanted) and all(
            b in (None, a) for a, b in zip(shape, wanted, strict=True)
        ):
            return array.reshape(len(array), *shape)
    said = f"The model takes {(None, *wanted)}, but the inputs are {(None, *own)}."
    if len(own) == 2 and own[::-1] == wanted:
        cure = "Steps and features are probably exchanged: X = X.transpose(0, 2, 1)"
    elif None not in wanted and math.prod(own) == math.prod(one or 1 for one in wanted):
        cure = f"An axis is {'missing' if len(own) < len(wanted) else 'out of place'}. You "
        cure += f"probably meant X = X.reshape{(-1, *wanted)}"
    elif len(own) == 1 and len(wanted) == 2 and own[0] == wanted[1]:
        cure = (
            "The axis of steps is missing. You probably meant windows of rows: "
            f"keras.utils.timeseries_dataset_from_array(X, y[{wanted[0] or 'steps'}:], "
            f"{wanted[0] or 'steps'})"
        )
    elif not own:
        cure = "That is one number an example. For a series, give its values alone, and not (x, y)."
    else:
        cure = f"Prepare them as for training, or build the model with keras.Input({own})"
    raise ShapeError(f"{said} {cure}")
