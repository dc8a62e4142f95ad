"""What a run keeps of a fit, in order to predict from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.results.points import Noise, Points
from curvefit.formula.results.record import FitRecord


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

    def further(self, key: str) -> list[str]:
        """A curve's predictors that are not x under another name."""
        own = self.points[key].columns
        return [name for name in own if not np.array_equal(own[name], own["x"])]

    def along_x(
        self, key: str, x: Floats, held: Mapping[str, float] | None = None
    ) -> dict[str, Floats] | None:
        """A curve's columns at other `x`. None if a further predictor varies, and is not `held`."""
        own, held = self.points[key].columns, held or {}
        found = dict.fromkeys(("x", self.record.labels.x, *own), x)
        for name in self.further(key):
            if name not in held and np.ptp(own[name]):
                return None
            found[name] = np.full(len(x), held.get(name, own[name][0]))
        return found
