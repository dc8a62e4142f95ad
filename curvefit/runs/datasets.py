"""`series.npz`: the data as it was read, so that a run outlives its data file."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.data.windows import Panel
from curvefit.runs.folder import Run

SERIES = "series.npz"


def save_dataset(run: Run, dataset: Dataset, name: str = SERIES) -> None:
    """The series end to end, and everything else as JSON in `about`."""
    panel = Panel(dataset.series)
    about = vars(dataset) | {
        "series": [one.id for one in panel.series],
        "step": asdict(dataset.step),
    }
    arrays = {
        "about": np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
        "lengths": panel.lengths,
        "x": np.concatenate([one.x for one in panel.series]),
        "y": panel.y,
        "observed": panel.observed,
        "features": panel.features,
    }
    run.write_arrays(name, arrays)


def load_dataset(run: Run, name: str = SERIES) -> Dataset:
    arrays = run.arrays(name)
    with run.reading(name):
        about: dict[str, Any] = json.loads(arrays["about"].tobytes())
        cuts = np.cumsum(arrays["lengths"])[:-1]
        columns = [np.split(arrays[key], cuts) for key in ("x", "y", "observed", "features")]
        about["series"] = [Series(*row) for row in zip(about["series"], *columns, strict=True)]
        about["step"] = Step(**about["step"])
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in about.items()
        }
        return Dataset(**fields)


def fingerprint(dataset: Dataset) -> str:
    """A SHA-256 of the ids and values, the same however the file spelt them."""
    digest = hashlib.sha256()
    for one in dataset.series:
        digest.update(one.id.encode(errors="replace"))
        for values in (one.x, one.y, one.observed, one.features):
            digest.update(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
