"""`series.npz`: a dataset as named arrays, so that a run outlives its data file."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.errors import DataError

SERIES = "series.npz"
COLUMNS = ("x", "y", "observed", "features")


def as_arrays(dataset: Dataset) -> dict[str, Any]:
    """The series end to end, and everything else as JSON in `about`."""
    series = dataset.series
    about = vars(dataset) | {"series": [one.id for one in series], "step": asdict(dataset.step)}
    arrays = {
        "about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
        "lengths": np.array([len(one) for one in series]),
        **{key: np.concatenate([getattr(one, key) for one in series]) for key in COLUMNS},
    }
    if futures := [one.future for one in series if one.future is not None]:
        lengths = [0 if one.future is None else len(one.future) for one in series]
        arrays |= {"future": np.concatenate(futures), "future_lengths": np.array(lengths)}
    return arrays


def from_arrays(arrays: Mapping[str, Any]) -> Dataset:
    about = _with_tuples(json.loads(arrays["about"].tobytes()))
    cuts = np.cumsum(arrays["lengths"])[:-1]
    columns: list[Any] = [np.split(arrays[key], cuts) for key in COLUMNS]
    if "future" in arrays:
        futures = np.split(arrays["future"], np.cumsum(arrays["future_lengths"])[:-1])
        columns.append([one if len(one) else None for one in futures])
    series = tuple(Series(*row) for row in zip(about["series"], *columns, strict=True))
    return Dataset(**about | {"series": series, "step": Step(**about["step"])})


def read_dataset(path: Path) -> Dataset | None:
    """None for the file of a fit, which holds points and no series."""
    with stored_arrays(path) as arrays:
        return from_arrays(arrays) if "about" in arrays else None


@contextmanager
def stored_arrays(path: Path) -> Iterator[dict[str, Any]]:
    """Yield the arrays of a file given as data, and report whatever goes wrong in using them."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            yield dict(stored)
    except (OSError, EOFError, ValueError, KeyError, TypeError, BadZipFile) as error:
        raise DataError(
            f"{path} is missing, or is not the {SERIES} of a run. Give a table, such as a CSV "
            "file, or one array saved as .npy."
        ) from error


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(one) for key, one in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
