"""A run's own copy of the data as it was read."""

import hashlib

import numpy as np

from curvefit.data.series import Dataset
from curvefit.data.storage import SERIES, as_arrays, from_arrays
from curvefit.runs.folder import Run


def save_dataset(run: Run, dataset: Dataset, name: str = SERIES) -> None:
    run.write_arrays(name, as_arrays(dataset))


def load_dataset(run: Run, name: str = SERIES) -> Dataset:
    arrays = run.arrays(name)
    with run.reading(name):
        return from_arrays(arrays)


def fingerprint(dataset: Dataset) -> str:
    """A SHA-256 of the ids and values, the same however the file spelt them."""
    digest = hashlib.sha256()
    for one in dataset.series:
        digest.update(one.id.encode(errors="replace"))
        for values in (one.x, one.y, one.observed, one.features):
            digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
