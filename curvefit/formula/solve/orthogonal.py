"""The objective for errors in x as well as y."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import Values, differentiate
from curvefit.formula.solve.objectives import Objective, Residuals
from curvefit.formula.solve.problem import Problem

FOOT_STEPS = 30


@dataclass(frozen=True, eq=False)
class ErrorsInX(Objective):
    """Orthogonal distance: each point is measured to the nearest place on the curve.

    `names` are those of x among the columns. Where y's noise is not known, `y_scale` multiplies
    it, and is estimated so that the reduced χ² is 1.
    """

    names: tuple[str, ...]
    sigma: Floats
    y_scale: float | None = None

    def residuals(self, problem: Problem, values: Values, by: Collection[str]) -> Residuals:
        y_sigma = (self.y_scale or 1.0) / problem.weights
        shift = self._shift(problem, values, y_sigma)
        curve, slope, slopes = self._at(problem, values, shift, by)
        gap = problem.y - curve
        distance = np.hypot(gap / y_sigma, self._in_sigmas(shift))
        weights = 1 / np.hypot(y_sigma, slope * self.sigma)
        return Residuals(np.copysign(distance, gap + slope * shift), weights, slopes)

    def stand_ins(self, plain: Problem) -> Iterator[Problem]:
        yield replace(plain, weights=plain.weights / (self.y_scale or 1.0))

    def rescaled(self, problem: Problem, point: Floats) -> Objective:
        if self.y_scale is None:
            return self
        spread = np.sqrt(problem.rss(point) / max(len(problem.y) - len(point), 1))
        # Where x's errors explain all the scatter, y's would shrink without end.
        least = 1e-6 * float(np.ptp(problem.y * problem.weights))
        scale = max(self.y_scale * spread, least)
        return self if abs(scale / self.y_scale - 1) < 1e-3 else replace(self, y_scale=scale)

    def _shift(self, problem: Problem, values: Values, y_sigma: Floats) -> Floats:
        """From each x to its nearest place, by Gauss-Newton steps that are halved if they fail."""
        shift, best = np.zeros((2, len(problem.y)))
        lowest = np.full(len(shift), np.inf)
        for _ in range(FOOT_STEPS):
            curve, slope, _ = self._at(problem, values, shift, ())
            gap, reach = problem.y - curve, slope * self.sigma
            distance = np.hypot(gap / y_sigma, self._in_sigmas(shift))
            closer = distance <= lowest * (1 + 1e-12)
            best, lowest = np.where(closer, shift, best), np.where(closer, distance, lowest)
            total = np.hypot(y_sigma, reach)
            foot = self.sigma * (reach / total) * ((gap + slope * shift) / total)
            shift = np.where(closer, foot, (shift + best) / 2)
            if (abs(shift - best) <= 1e-8 * self.sigma).all():
                return shift
        return best

    def _at(
        self, problem: Problem, values: Values, shift: Floats, by: Collection[str]
    ) -> tuple[Floats, Any, dict[str, Any]]:
        """The curve at x + `shift`, its slope along x, and its slopes by the parameters."""
        moved = {**values, **{name: values[name] + shift for name in self.names}}
        curve, slopes = differentiate(problem.tree, moved, [*by, *self.names])
        return curve, sum(slopes.pop(name, 0.0) for name in self.names), slopes

    def _in_sigmas(self, shift: Floats) -> Floats:
        return shift / np.where(self.sigma > 0, self.sigma, 1.0)
