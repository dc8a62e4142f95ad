"""A formula's fit as a run holds it: the results, the curves and the points."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from curvefit.data.arrays import Axis, Floats

Noise = Literal["normal", "poisson", "binomial", "relative"]
MICROSECONDS = {"days": 86_400e6, "seconds": 1e6}


@dataclass(frozen=True)
class Parameter:
    """`lower` to `upper` is the confidence interval. None means fixed, or not determined.

    A profile's interval is also None at an end that the data does not give it.
    """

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


@dataclass(frozen=True)
class FTest:
    """A simpler model against a fuller one. Without `df2` the noise is known: f·df1 is a χ²."""

    f: float
    p: float
    df1: int
    df2: int | None


@dataclass(frozen=True, kw_only=True)
class Fit:
    """`rss` is weighted by sigma, where there is one, and is of the left side, such as log(y).

    Under a likelihood it is the deviance. `dispersion` is Pearson's χ² over `dof`: 1 for counts
    that scatter as they should, and for relative noise the square of the relative error.
    """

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
    derived: dict[str, Parameter] = field(default_factory=dict)
    dispersion: float | None = None
    lack_of_fit: FTest | None = None
    extra_digits: int = 0
    """Beyond those that their errors call for, which the values need to reproduce the curve."""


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
    noise_mix: list[list[float]] = field(default_factory=list)
    """Where sigma jumps from row to row: at each of `noise_at`, a sample of the rows' noise."""
    distribution: Noise = "normal"
    """For any other than normal, `noise` multiplies the deviation that the curve implies."""
    spread: float = 1.0
    """The noise of a row whose sigma is 1."""
    components: dict[str, str] = field(default_factory=dict)
    """The formulas of its peaks and its baseline."""
    of_fit: str | None = None
    """The fit's id, where equations have a curve for each observed column."""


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
    sigma: str | None = None
    """The column that sigma came from."""
    units: dict[str, str] = field(default_factory=dict)
    """Of "x" and "y", where the file gives them apart from the names."""

    @property
    def unnamed(self) -> bool:
        """Whether x came with no name: as an array, or from a file without a header."""
        return self.dataset == "data" or self.x.startswith("column ")


@dataclass(frozen=True)
class Points:
    """One curve's rows. `columns` holds "x", and every other predictor that the formula names."""

    columns: dict[str, Floats]
    y: Floats
    sigma: Floats | None = None
    x_sigma: Floats | None = None
    trials: Floats | None = None
    """With these, y is the share of them that succeeded."""

    @property
    def measured(self) -> tuple[Floats | None, ...]:
        return self.y, self.sigma, self.x_sigma, self.trials

    def rows(self, rows: Axis | slice) -> "Points":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Points(columns, self.y[rows], *(_at(one, rows) for one in self.measured[1:]))


def _at(values: Floats | None, rows: Axis | slice) -> Floats | None:
    return None if values is None else values[rows]


def stacked(groups: Sequence[Points]) -> Points:
    columns = {n: np.concatenate([one.columns[n] for one in groups]) for n in groups[0].columns}
    arrays: list[Any] = list(zip(*(one.measured for one in groups), strict=True))
    y, *rest = (None if parts[0] is None else np.concatenate(parts) for parts in arrays)
    return Points(columns, np.asarray(y), *rest)


@dataclass(frozen=True)
class Sharing:
    """The parameters that all curves share. `test` is against separate fits, if those exist."""

    parameters: dict[str, Parameter]
    dof: int
    aic: float
    bic: float
    test: FTest | None
    dispersion: float | None = None


@dataclass(frozen=True)
class Found:
    """A line of a discovery's short list. `fitted` is `formula` with its constants' values.

    `error` is the root mean square on held-out rows.
    """

    formula: str
    complexity: int
    error: float
    fitted: str
    recommended: bool


@dataclass(frozen=True)
class Rival:
    formula: str
    value: float


@dataclass(frozen=True)
class Discovery:
    """`rivals` fit equally well, and give their values at `measure_next`."""

    candidates: tuple[Found, ...]
    left_out: tuple[str, ...]
    searched_rows: int
    held_out_rows: int
    ended: str
    seed: int
    measure_next: dict[str, float]
    rivals: tuple[Rival, ...]
    verdict: str = ""
    """Where the search has no formula to stand behind, a heading that says so."""


@dataclass(frozen=True)
class FitRecord:
    """`fits` and `failures` are by id. A lone curve's id is its y column's name."""

    labels: Labels
    level: float
    fits: dict[str, Fit]
    failures: dict[str, str] = field(default_factory=dict)
    sharing: Sharing | None = None
    derived: dict[str, Parameter] = field(default_factory=dict)
    """The values that belong to no one curve."""
    warnings: tuple[str, ...] = ()
    """Likewise."""
    notes: tuple[str, ...] = ()
    noise: Noise = "normal"
    robust: bool = False
    profile: bool = False
    discovery: Discovery | None = None

    @property
    def formula(self) -> str | None:
        """None where each curve chose its own."""
        formulas = {None if fit.ranking else fit.formula for fit in self.fits.values()}
        return formulas.pop() if len(formulas) == 1 else None

    @property
    def converged(self) -> bool:
        return not self.failures and all(fit.converged for fit in self.fits.values())


@dataclass(frozen=True)
class StoredFit:
    """`curves` and `points` have the same ids: those of the fits, or of what equations observe."""

    record: FitRecord
    curves: dict[str, Curve]
    points: dict[str, Points]

    @property
    def has_ids(self) -> bool:
        return self.record.labels.id is not None or len(self.curves) > 1

    def curves_of(self, fit: str) -> list[str]:
        if fit in self.curves and self.curves[fit].of_fit is None:
            return [fit]
        return [key for key, curve in self.curves.items() if curve.of_fit == fit]

    def along_x(self, key: str, x: Floats) -> dict[str, Floats] | None:
        """A curve's columns at other `x`. None if another predictor varies along the curve."""
        own, found = self.points[key].columns, {"x": x, self.record.labels.x: x}
        for name in (name for name in own if name not in found):
            if np.array_equal(own[name], own["x"]):
                found[name] = x
            elif np.ptp(own[name]):
                return None
            else:
                found[name] = np.full(len(x), own[name][0])
        return found
