"""A formula's fit as a run holds it: the results, the curves and the points."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.runs.files import strict_json
from curvefit.runs.folder import Run

MODEL, SERIES = "model/curves.json", "series.npz"
MICROSECONDS = {"days": 86_400e6, "seconds": 1e6}


@dataclass(frozen=True)
class Parameter:
    """`lower` to `upper` is the confidence interval. None means fixed, or not determined."""

    value: float
    stderr: float | None = None
    lower: float | None = None
    upper: float | None = None
    fixed: bool = False


@dataclass(frozen=True)
class Candidate:
    """A line of the ranking. A spline's `parameters` are its effective number."""

    name: str
    formula: str
    parameters: float
    rss: float
    aic: float
    bic: float


@dataclass(frozen=True, kw_only=True)
class Fit:
    """`rss` is weighted by sigma, where there is one, and is of the left side, such as log(y)."""

    formula: str
    converged: bool
    parameters: dict[str, Parameter]
    rss: float
    dof: int
    points: int
    r2: float | None
    reduced_chi2: float | None
    aic: float
    bic: float
    correlations: dict[str, dict[str, float]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    ranking: tuple[Candidate, ...] = ()


@dataclass(frozen=True)
class Curve:
    """All that is needed to predict. The formula is parsed again, and never executed.

    `root @ root.T` is the covariance of the `free` values. A new point scatters by `noise`, given
    at `noise_at` along x. `dof` is None where sigma was given. A spline has `knots`.
    """

    formula: str
    values: dict[str, float]
    free: tuple[str, ...]
    root: list[list[float]] | None
    noise_at: list[float]
    noise: list[float]
    dof: int | None
    knots: tuple[float, ...] = ()


@dataclass(frozen=True)
class Bands:
    """A curve `(rows,)`, and the lower and upper edges `(2, rows)` of its bands; NaN if unknown.

    `confidence` should hold the true curve, and `prediction` a new point.
    """

    centre: Floats
    confidence: Floats
    prediction: Floats


@dataclass(frozen=True)
class Clock:
    """How dates become a formula's x: as `unit` since `origin`, which is in UTC."""

    origin: str
    unit: Literal["days", "seconds"]
    timezone: str | None = None

    def numbers(self, dates: Axis) -> Floats:
        elapsed = (dates - np.datetime64(self.origin, "us")) / np.timedelta64(1, "us")
        return elapsed / MICROSECONDS[self.unit]

    def dates(self, numbers: Floats) -> Axis:
        elapsed = np.rint(numbers * MICROSECONDS[self.unit]).astype("timedelta64[us]")
        return np.datetime64(self.origin, "us") + elapsed


@dataclass(frozen=True)
class Labels:
    """The names of the data and of its columns. `id` is None for a lone curve."""

    dataset: str
    x: str
    y: str
    id: str | None = None
    clock: Clock | None = None


@dataclass(frozen=True)
class Points:
    """One curve's rows. `columns` holds "x", and every other predictor that the formula names."""

    columns: dict[str, Floats]
    y: Floats
    sigma: Floats | None = None

    def rows(self, rows: Axis | slice) -> "Points":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Points(columns, self.y[rows], None if self.sigma is None else self.sigma[rows])


@dataclass(frozen=True)
class FitRecord:
    """`fits` and `failures` are by id. A lone curve's id is its y column's name."""

    labels: Labels
    level: float
    fits: dict[str, Fit]
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def converged(self) -> bool:
        return not self.failures and all(fit.converged for fit in self.fits.values())


@dataclass(frozen=True)
class StoredFit:
    record: FitRecord
    curves: dict[str, Curve]
    points: dict[str, Points]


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
    if sigmas := [points.sigma for points in groups if points.sigma is not None]:
        arrays["sigma"] = np.concatenate(sigmas)
    run.write_arrays(SERIES, arrays)
    run.write_text(MODEL, strict_json(_Model(stored.curves, tuple(groups[0].columns))))


def load_fit(run: Run) -> StoredFit:
    model, arrays = run.record(_Model, MODEL), run.arrays(SERIES)
    with run.reading(SERIES):
        columns = dict(zip(model.predictors, arrays["columns"], strict=True))
        whole = Points(columns, arrays["y"], arrays.get("sigma"))
        ends = np.cumsum(arrays["lengths"])
        spans = zip(model.curves, ends - arrays["lengths"], ends, strict=True)
        points = {key: whole.rows(slice(first, end)) for key, first, end in spans}
    return StoredFit(run.record(FitRecord), model.curves, points)
