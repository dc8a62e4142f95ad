"""Standard errors, intervals and measures of fit."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvefit.data.arrays import Floats
from curvefit.formula.results import Curve, Fit, Parameter
from curvefit.formula.solve.problem import Problem

NOISE_BINS = 50


def multiplier(level: float, dof: int | None) -> float:
    """Standard errors in half an interval: by Student's t, or normal where the noise is known."""
    below = 0.5 + level / 200
    return float(special.ndtri(below) if dof is None else special.stdtrit(dof, below))


@dataclass(frozen=True)
class Misfit:
    """What a fit with `parameters` free values leaves. `absolute` means that sigma was given.

    The noise is judged from `effective`, which differs from `residuals` only for a robust fit.
    """

    problem: Problem
    residuals: Floats
    effective: Floats
    parameters: float
    absolute: bool

    @property
    def dof(self) -> int:
        return round(len(self.residuals) - self.parameters)

    @property
    def spread(self) -> float:
        """The standard deviation of a weighted residual. NaN where nothing is left to tell it."""
        if self.absolute:
            return 1.0
        return float(np.sqrt(self.effective @ self.effective / self.dof)) if self.dof else np.nan

    @property
    def variation(self) -> float:
        """The sum of squares that the best constant leaves."""
        y, weights = self.problem.y, self.problem.weights
        mean = np.average(y, weights=(weights / weights.max()) ** 2)
        return float(np.sum((weights * (y - mean)) ** 2))

    def criterion(self, penalty: float) -> float:
        """-2 log likelihood, less a constant, plus `penalty` for each parameter."""
        rows, squares = len(self.residuals), float(self.effective @ self.effective)
        deviance = (
            squares if self.absolute else rows * np.log(max(squares, self.problem.floor) / rows)
        )
        return float(deviance + penalty * self.parameters)

    @property
    def bic(self) -> float:
        return self.criterion(np.log(len(self.residuals)))

    def fit(self, formula: str, converged: bool) -> Fit:
        """The measures of fit, with no parameters yet."""
        rss = float(self.residuals @ self.residuals)
        return Fit(
            formula=formula,
            converged=converged,
            parameters={},
            rss=rss,
            dof=self.dof,
            points=len(self.residuals),
            r2=1 - rss / self.variation if self.variation > self.problem.floor else None,
            reduced_chi2=rss / self.dof if self.dof else None,
            aic=self.criterion(2),
            bic=self.bic,
        )

    def curve(self, formula: str, free: dict[str, float], unit_root: Floats) -> Curve:
        """`unit_root @ unit_root.T` is the covariance that a spread of 1 would give."""
        root = self.spread * unit_root
        known = np.isfinite(self.spread) and np.isfinite(root).all()
        rows = np.arange(len(self.residuals))
        bins = np.array_split(rows, min(NOISE_BINS, len(rows)) if self.absolute else 1)
        sigma = np.nan_to_num(self.spread) / self.problem.weights
        return Curve(
            formula,
            free | dict(self.problem.fixed),
            tuple(free),
            root.tolist() if known else None,
            noise_at=[float(self.problem.x[part].mean()) for part in bins],
            noise=[float(np.median(sigma[part])) for part in bins],
            dof=None if self.absolute else self.dof,
        )


def estimates(curve: Curve, undetermined: list[str], level: float) -> dict[str, Parameter]:
    found = {name: Parameter(v, fixed=name not in curve.free) for name, v in curve.values.items()}
    for name, row in _determined(curve, undetermined).items():
        value, stderr = curve.values[name], float(np.hypot.reduce(row, initial=0))
        reach = multiplier(level, curve.dof) * stderr
        found[name] = Parameter(value, stderr, value - reach, value + reach)
    return found


def correlations(curve: Curve, undetermined: list[str]) -> dict[str, dict[str, float]]:
    rows = _determined(curve, undetermined)
    unit = {name: row / np.hypot.reduce(row, initial=0) for name, row in rows.items() if row.any()}
    return {a: {b: float(np.clip(unit[a] @ unit[b], -1, 1)) for b in unit} for a in unit}


def _determined(curve: Curve, undetermined: list[str]) -> dict[str, Floats]:
    rows = zip(curve.free, curve.root or [], strict=False)
    return {name: np.array(row) for name, row in rows if name not in undetermined}
