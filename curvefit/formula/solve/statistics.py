"""Standard errors, intervals and measures of fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.results import Curve, Fit, FTest, Parameter
from curvefit.formula.solve.likelihoods import Counting, Likelihood
from curvefit.formula.solve.local_noise import with_noise
from curvefit.formula.solve.objectives import LEAST_SQUARES, SeparateNoise
from curvefit.formula.solve.orthogonal import ErrorsInX
from curvefit.formula.solve.problem import Problem
from curvefit.formula.solve.robust import Biweight
from curvefit.formula.solve.significance import about_means, lack_of_fit


def multiplier(level: float, dof: float | None) -> float:
    """Standard errors in half an interval: by Student's t, or normal where the noise is known."""
    below = 0.5 + level / 200
    return float(special.ndtri(below) if dof is None else special.stdtrit(dof, below))


@dataclass(frozen=True)
class Misfit:
    """What a fit with `parameters` free values leaves. `absolute` means that the noise is known.

    The noise is judged from `effective`: Pearson's residuals, or for a robust fit Huber's
    pseudo-residuals, with which the formulas of least squares hold on the rows that it `kept`.
    """

    problem: Problem
    """Without any robust loss."""
    residuals: Floats
    effective: Floats
    parameters: float
    absolute: bool
    kept: Bools | None = None
    minimum: float | None = None
    """The objective's value, if that is not the sum of the squared `residuals`."""
    curvature: float = 1.0
    """The objective's, over that of least squares."""
    pooled: tuple[float, int | None] | None = None
    """The spread and its degrees of freedom, where several curves tell them."""
    point: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def at(cls, problem: Problem, point: Floats, parameters: float, absolute: bool) -> "Misfit":
        loss = problem.objective
        inner = replace(problem, objective=loss.inner) if isinstance(loss, Biweight) else problem
        residuals = pearson = inner.residuals(point)
        if isinstance(inner.objective, Likelihood):
            pearson = inner.objective.scoring(inner, inner.values(point), ()).values
        if not isinstance(loss, Biweight):
            return cls(problem, residuals, pearson, parameters, absolute, point=point)
        weights = loss.weights(residuals)
        slope = max(float(loss.curvatures(residuals)[weights > 0].mean()), 0.1)
        effective = residuals * weights / slope
        found = cls(inner, residuals, effective, parameters, absolute, weights > 0, point=point)
        return replace(found, minimum=problem.rss(point), curvature=slope)

    @property
    def dof(self) -> int:
        return round(len(self.residuals) - self.parameters)

    @property
    def dropped(self) -> int:
        return 0 if self.kept is None else int((~self.kept).sum())

    @property
    def known_noise(self) -> bool:
        """A robust fit measures the noise even so: what outliers it keeps add to sigma."""
        return self.absolute and self.kept is None

    @property
    def noise_dof(self) -> int | None:
        if self.pooled:
            return self.pooled[1]
        return None if self.known_noise else max(self.dof - self.dropped, 0)

    @cached_property
    def squares(self) -> float:
        return float(self.effective @ self.effective)

    @property
    def spread(self) -> float:
        """The standard deviation of a weighted residual. NaN where nothing is left to tell it."""
        if self.pooled:
            return self.pooled[0]
        if self.noise_dof is None:
            return 1.0
        return float(np.sqrt(self.squares / self.noise_dof)) if self.noise_dof else np.nan

    @property
    def informative(self) -> Problem:
        """The problem whose curvature gives the standard errors."""
        counts = isinstance(self.problem.objective, Counting)
        problem = self.problem.near(self.point) if counts else self.problem
        if self.kept is None:
            return problem
        return replace(problem, weights=problem.weights * np.where(self.kept, 1, 1e-9))

    @cached_property
    def variation(self) -> float:
        """The sum of squares that the best constant leaves."""
        objective = self.problem.objective
        groups = objective.groups if isinstance(objective, SeparateNoise) else None
        return about_means(self.problem, groups)

    @cached_property
    def lack_of_fit(self) -> FTest | None:
        if self.kept is not None or isinstance(self.problem.objective, ErrorsInX):
            return None
        rss = float(self.residuals @ self.residuals)
        return lack_of_fit(self.problem, self.point, rss, self.parameters)

    def criterion(self, penalty: float) -> float:
        """-2 log likelihood, less a constant, plus `penalty` for each parameter."""
        squares = self.minimum or float(self.residuals @ self.residuals)
        return float(unlikeliness([self], squares) + penalty * self.parameters)

    @property
    def bic(self) -> float:
        return self.criterion(np.log(len(self.residuals)))

    def _r2(self, rss: float) -> float | None:
        problem, variation = self.problem, self.variation
        if isinstance(problem.objective, ErrorsInX):
            # A constant gets no allowance for x's errors, so by its own weights any slope beats it.
            weights = problem.objective.residuals(problem, problem.values(self.point), ()).weights
            plain = replace(problem, weights=weights, objective=LEAST_SQUARES)
            variation = about_means(plain, None)
        return 1 - rss / variation if variation > problem.floor else None

    def fit(self, formula: str, converged: bool) -> Fit:
        """The measures of fit, with no parameters yet."""
        rss, free = float(self.residuals @ self.residuals), self.dof - self.dropped
        by_likelihood = isinstance(self.problem.objective, Likelihood)
        return Fit(
            formula=formula,
            converged=converged,
            parameters={},
            rss=rss,
            dof=self.dof,
            points=len(self.residuals),
            r2=self._r2(rss),
            reduced_chi2=rss / self.dof if self.dof > 0 else None,
            aic=self.criterion(2),
            bic=self.bic,
            dispersion=self.squares / free if by_likelihood and free > 0 else None,
            lack_of_fit=self.lack_of_fit,
        )

    def curve(self, formula: str, free: dict[str, float], unit_root: Floats) -> Curve:
        """`unit_root @ unit_root.T` is the covariance that a spread of 1 would give."""
        root, spread = self.spread * unit_root, float(np.nan_to_num(self.spread))
        known = np.isfinite(self.spread) and np.isfinite(root).all()
        values, objective = free | dict(self.problem.fixed), self.problem.objective
        rows = root.tolist() if known else None
        curve = Curve(formula, values, tuple(free), rows, [], [], self.noise_dof, spread=spread)
        if isinstance(objective, Likelihood):
            curve = replace(curve, distribution=objective.name)
        return with_noise(curve, self.problem.x, self.noise(np.array([*free.values()])))

    def noise(self, point: Floats) -> Floats:
        """Each row's, as `Curve.noise` means it."""
        by_likelihood = isinstance(self.problem.objective, Likelihood)
        weights = (self.problem if by_likelihood else self.problem.near(point)).weights
        return np.nan_to_num(self.spread) / weights


def unlikeliness(misfits: Sequence[Misfit], squares: float) -> float:
    """-2 log likelihood, less a constant, of curves whose objectives add up to `squares`."""
    first, rows = misfits[0], sum(len(one.residuals) for one in misfits)
    if first.known_noise:
        return squares
    found = rows * np.log(max(squares, first.problem.floor) / rows)
    if isinstance(first.problem.objective, ErrorsInX) and not first.absolute:
        # y's noise was chosen to make χ² the same for any formula, so only its size can tell.
        found -= 2 * sum(np.log(one.problem.near(one.point).weights).sum() for one in misfits)
    return float(found)


def symmetric(value: float, stderr: float, level: float, dof: float | None) -> Parameter:
    if not np.isfinite(stderr):
        return Parameter(value)
    reach = multiplier(level, dof) * stderr
    return Parameter(value, stderr, value - reach, value + reach)


def estimates(curve: Curve, undetermined: list[str], level: float) -> dict[str, Parameter]:
    found = {name: Parameter(v, fixed=name not in curve.free) for name, v in curve.values.items()}
    for name, row in _determined(curve, undetermined).items():
        stderr = float(np.hypot.reduce(row, initial=0))
        found[name] = symmetric(curve.values[name], stderr, level, curve.dof)
    return found


def correlations(curve: Curve, undetermined: list[str]) -> dict[str, dict[str, float]]:
    rows = _determined(curve, undetermined)
    unit = {name: row / np.hypot.reduce(row, initial=0) for name, row in rows.items() if row.any()}
    return {a: {b: float(np.clip(unit[a] @ unit[b], -1, 1)) for b in unit} for a in unit}


def _determined(curve: Curve, undetermined: list[str]) -> dict[str, Floats]:
    rows = zip(curve.free, curve.root or [], strict=False)
    return {name: np.array(row) for name, row in rows if name not in undetermined}
