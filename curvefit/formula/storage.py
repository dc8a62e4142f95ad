"""A fit's curves and points in its run."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from curvefit.formula.prediction.bands import bands
from curvefit.formula.results import Curve, FitRecord, Points, StoredFit
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run
from curvefit.text import counted, fixed

MODEL, SERIES = "model/curves.json", "series.npz"
# What a row may hold beside its predictors and y.
OPTIONAL = ("sigma", "x_sigma", "trials")


@dataclass(frozen=True)
class _Model:
    curves: dict[str, Curve]
    predictors: tuple[str, ...]
    """The order of the columns in `series.npz`."""


def write_fit(run: Run, stored: StoredFit) -> None:
    """Store the curves and their points. `Run.finish` stores the record."""
    groups = [stored.points[key] for key in stored.curves]
    arrays = {
        "lengths": np.array([len(points.y) for points in groups]),
        "columns": np.hstack([list(points.columns.values()) for points in groups]),
        "y": np.concatenate([points.y for points in groups]),
    }
    for name in (name for name in OPTIONAL if getattr(groups[0], name) is not None):
        arrays[name] = np.concatenate([getattr(points, name) for points in groups])
    run.write_arrays(SERIES, arrays)
    run.write_text(MODEL, strict_json(_Model(stored.curves, tuple(groups[0].columns))))


def load_fit(run: Run) -> StoredFit:
    model, arrays = run.record(_Model, MODEL), run.arrays(SERIES)
    with run.reading(SERIES):
        columns = dict(zip(model.predictors, arrays["columns"], strict=True))
        whole = Points(columns, arrays["y"], *map(arrays.get, OPTIONAL))
        ends = np.cumsum(arrays["lengths"])
        spans = zip(model.curves, ends - arrays["lengths"], ends, strict=True)
        points = {key: whole.rows(slice(first, end)) for key, first, end in spans}
    record = run.record(FitRecord)
    # Evaluating one row shows whether each formula, its values and its columns belong together.
    with run.reading(MODEL):
        for key, curve in model.curves.items():
            bands(curve, points[key].rows(slice(1)).columns, record.level)
    return StoredFit(record, model.curves, points)


def fingerprint(groups: Iterable[Points]) -> str:
    digest = hashlib.sha256()
    for points in groups:
        digest.update(np.array([*points.columns.values(), points.y]).data)
    return digest.hexdigest()


def headline(record: FitRecord) -> str:
    """For the list of runs."""
    if record.labels.id is not None:
        good = sum(fit.converged for fit in record.fits.values())
        return f"{good:,} of {counted(len(record.fits) + len(record.failures), 'fit')} converged"
    (fit,) = record.fits.values()
    return f"{fit.formula}, {f'R² {fixed(fit.r2, 4)}' if fit.converged else 'not converged'}"
