"""Inputs and targets from the forms that `fit` takes, and from `.npz` files."""

import zipfile
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from statistics import mode
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from curvefit.diagnosis.foreign.examples import Pair
from curvefit.errors import DataError
from curvefit.runs.datasets import SERIES
from curvefit.text import listed

# Of a stream, which may have no end, no more is read than this.
MOST_EXAMPLES, MOST_VALUES = 5000, 20_000_000
# An .npz's inputs and targets, with the held-out ones first. Case does not count.
PARTS = ("test", "val", "valid", "validation", "", "train")
STEMS = (("x", "y"), ("inputs", "targets"), ("features", "labels"))


def pair_of(data: object, model: keras.Model) -> Pair | None:
    """None for a series or a table."""
    if isinstance(data, str | PathLike):
        path = Path(data)
        return (
            _of_file(path, model) if path.suffix.lower() == ".npz" and path.name != SERIES else None
        )
    if isinstance(data, keras.utils.PyDataset):
        count = data.num_batches or MOST_EXAMPLES
        return _of_stream((data[index] for index in range(count)), batched=True)
    if isinstance(data, tf.data.Dataset):
        return _of_stream(iter(data), _is_batched(data, model))
    if isinstance(data, Iterator):
        return _of_stream(data, batched=True)
    if isinstance(data, tuple | list) and len(data) in (2, 3) and not np.isscalar(data[0]):
        return Pair(_arrays(_by_name(data[0], model)), _arrays(data[1]), "the arrays")
    if isinstance(data, Mapping) and any(getattr(one, "ndim", 0) > 1 for one in data.values()):
        return _of_named(data, "the dict", model)
    if isinstance(data, np.ndarray) and data.ndim > 2:
        raise DataError(
            f"The data has the shape {data.shape}, of windows without their targets. Give both, "
            "as one argument: (X, y)."
        )
    return None


def _by_name(inputs: Any, model: keras.Model) -> Any:
    """A frame with a column for each of several inputs, as a dict."""
    names = [one.name for one in getattr(model, "inputs", ())]
    if isinstance(inputs, pd.DataFrame) and names[1:] and set(names) <= set(inputs):
        return {name: inputs[name] for name in names}
    return inputs


def _arrays(part: Any) -> Any:
    """One array, or a list or dict of them. A list of lists or of numbers is one array."""
    if isinstance(part, Mapping):
        return {key: _array(one) for key, one in part.items()}
    several = isinstance(part, tuple | list) and part and all(hasattr(one, "shape") for one in part)
    if several and np.ndim(part[0]) and len(part) < len(part[0]):
        return [_array(one) for one in part]
    return _array(part)


def _array(values: Any) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "OV" and array.size and not isinstance(array.flat[0], str | bytes):
            array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise DataError(
            f"The inputs and targets must be arrays with one row an example: {error}. Pad "
            "sequences to one length, and encode text as in training."
        ) from error
    if not array.ndim or not array.size:
        raise DataError("The inputs or the targets are empty. Give (X, y), a row for each example.")
    return array


def _is_batched(dataset: tf.data.Dataset, model: keras.Model) -> bool:
    shape = getattr(keras.tree.flatten(dataset.element_spec)[0], "shape", None)
    if shape is None or shape.rank is None or not shape.rank:
        return shape != ()
    wanted = getattr(model, "inputs", None)
    if shape[0] is None or not wanted:
        return True
    return not tf.TensorShape(wanted[0].shape[1:]).is_compatible_with(shape)


def _of_stream(stream: Iterator[Any], batched: bool) -> Pair:
    parts, examples, values = [], 0, 0
    for element in stream:
        if not isinstance(element, tuple | list) or len(element) < 2:
            raise DataError("The dataset gives no targets. Make each element (inputs, targets).")
        part = keras.tree.map_structure(
            lambda one: np.asarray(one) if batched else np.asarray(one)[None], tuple(element[:2])
        )
        parts.append(part)
        examples += len(keras.tree.flatten(part)[0])
        values += sum(one.size for one in keras.tree.flatten(part))
        if examples >= MOST_EXAMPLES or values >= MOST_VALUES:
            break
    if not parts:
        raise DataError("The dataset is empty, or used up. Give one that yields (inputs, targets).")
    # Batches may be padded each to a length of its own. More padding could change the outputs.
    shapes = [tuple(one.shape[1:] for one in keras.tree.flatten(part)) for part in parts]
    commonest = mode(shapes)
    alike = [part for part, shape in zip(parts, shapes, strict=True) if shape == commonest]
    inputs, targets = keras.tree.map_structure(lambda *each: np.concatenate(each), *alike)
    note = f"The batches differ in shape, so the {len(alike):,} of the commonest are judged."
    notes = (note,) * (len(alike) < len(parts))
    return Pair(_arrays(inputs), _arrays(targets), "the dataset", notes)


def _of_file(path: Path, model: keras.Model) -> Pair:
    try:
        with np.load(path, allow_pickle=False) as file:
            return _of_named(file, path.name, model)
    except FileNotFoundError as error:
        raise DataError(f"There is no file {path}. Check the path.") from error
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{path} cannot be read as arrays of numbers. Save it with np.savez(path, X=X, y=y)."
        ) from error


def _of_named(arrays: Mapping[str, Any], name: str, model: keras.Model) -> Pair:
    inputs, targets = _keys(names := [*map(str, arrays)], model)
    if not inputs or not targets:
        raise DataError(
            f"{name} holds {listed(names) or 'nothing'}, and no inputs and targets. Name them X "
            "and y, as in np.savez(path, X=X, y=y). Name several X1, X2, ..., or after the "
            "model's own."
        )
    note = f"Took {listed(inputs)} for the inputs, and {listed(targets)} for the targets."
    x, y = ([_array(arrays[key]) for key in keys] for keys in (inputs, targets))
    return Pair(x if x[1:] else x[0], y if y[1:] else y[0], name, (note,))


def _keys(names: list[str], model: keras.Model) -> tuple[list[str], list[str]]:
    def matching(stem: str, part: str) -> list[str]:
        bare = {name: name.lower().replace("_", "").rstrip("0123456789") for name in names}
        return sorted(name for name in names if bare[name] in (stem + part, part + stem))

    own_inputs = [one.name for one in getattr(model, "inputs", ())]
    own_outputs = list(getattr(model, "output_names", ()))
    found = [(matching(x, part), matching(y, part)) for part in PARTS for x, y in STEMS]
    if own_inputs and set(own_inputs) <= set(names):
        rest = [name for name in names if name not in own_inputs]
        return own_inputs, own_outputs if own_outputs and set(own_outputs) <= set(rest) else rest
    unnamed = (["arr_0"], ["arr_1"]) if names == ["arr_0", "arr_1"] else ([], [])
    return next((pair for pair in found if all(pair)), unnamed)
