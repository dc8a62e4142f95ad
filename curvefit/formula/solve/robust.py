"""Fitting through outliers: Cauchy's loss finds the curve, and Tukey's biweight then drops them.

Cauchy's loss alone leaves each outlier a little pull, which adds up when they lie on one side.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.language.expression import Values
from curvefit.formula.solve.objectives import Objective, Residuals
from curvefit.formula.solve.patterns import robust_spread
from curvefit.formula.solve.problem import Problem

# The scales, in standard deviations, that cost each loss 5% of efficiency on normal noise.
CAUCHY, BIWEIGHT = 2.385, 4.685
# Running medians: a short one follows sharp features, and a long one outlasts runs of outliers.
WINDOWS = (7, 31)


@dataclass(frozen=True, eq=False)
class Cauchy(Objective):
    """`log(1 + (r/c)²)` of the `inner` objective's residuals, whose deviation is `spread`."""

    # Its scale is settled only to 1%, and reweighting gains digits slowly.
    precision = 1e-6

    inner: Objective
    spread: float = np.nan

    def loss(self, residuals: Floats) -> Floats:
        """Near zero it is the square."""
        return (CAUCHY * self.spread) ** 2 * np.log1p((residuals / (CAUCHY * self.spread)) ** 2)

    def weights(self, residuals: Floats) -> Floats:
        """The loss's slope over that of the square."""
        return 1 / (1 + (residuals / (CAUCHY * self.spread)) ** 2)

    def residuals(self, problem: Problem, values: Values, by: Collection[str]) -> Residuals:
        residuals, weights, slopes = self.inner.residuals(problem, values, by)
        roots = np.sign(residuals) * np.sqrt(self.loss(residuals))
        fall = np.where(roots == 0, 1.0, self.weights(residuals) * residuals / roots)
        return Residuals(roots, fall * weights, slopes)

    def scoring(self, problem: Problem, values: Values, by: Collection[str]) -> Residuals:
        kept = np.sqrt(self.weights(self.inner.residuals(problem, values, ()).values))
        residuals, weights, slopes = self.inner.scoring(problem, values, by)
        return Residuals(kept * residuals, kept * weights, slopes)

    def weights_near(self, problem: Problem, point: Floats) -> Floats:
        residuals = self.inner.residuals(problem, problem.values(point), ()).values
        return self.inner.weights_near(problem, point) * np.sqrt(self.weights(residuals)).clip(1e-9)

    def stand_ins(self, plain: Problem) -> Iterator[Problem]:
        first = next(self.inner.stand_ins(plain))
        yield first
        yield from (_without_spikes(first, width) for width in WINDOWS)

    def rescaled(self, problem: Problem, point: Floats) -> Objective:
        sizes = abs(self.inner.residuals(problem, problem.values(point), ()).values)
        spread = self._spread(sizes, len(point))
        spread = max(spread, float(np.sqrt(problem.floor)))
        return self if abs(spread / self.spread - 1) < 0.01 else replace(self, spread=spread)

    def _spread(self, sizes: Floats, parameters: int) -> float:
        # A fit can make as many residuals zero as it has parameters, so those do not count.
        return robust_spread(np.sort(sizes)[min(parameters, len(sizes) - 1) :])


@dataclass(frozen=True, eq=False)
class Biweight(Cauchy):
    """A loss that is level beyond `BIWEIGHT` spreads, so that a row out there has no pull."""

    def loss(self, residuals: Floats) -> Floats:
        share = self._share(residuals)
        return (BIWEIGHT * self.spread) ** 2 * share * (1 - share + share**2 / 3)

    def weights(self, residuals: Floats) -> Floats:
        return (1 - self._share(residuals)) ** 2

    def curvatures(self, residuals: Floats) -> Floats:
        """The loss's second derivative over that of the square."""
        share = self._share(residuals)
        return (1 - share) * (1 - 5 * share)

    def _share(self, residuals: Floats) -> Floats:
        return np.minimum((residuals / (BIWEIGHT * self.spread)) ** 2, 1)

    def _spread(self, sizes: Floats, parameters: int) -> float:
        """Of the rows that are no outliers, since even a median grows with their number."""
        spread = super()._spread(sizes, parameters)
        return super()._spread(sizes[sizes <= BIWEIGHT * spread], parameters)


def _without_spikes(problem: Problem, width: int) -> Problem:
    """Little weight on rows far from their neighbours' median, so that a search ignores them."""
    padded = np.pad(problem.y, width // 2, mode="reflect")
    median = np.median(np.lib.stride_tricks.sliding_window_view(padded, width), axis=1)
    # An outlier spoils two differences, so their median would give way to half as many outliers.
    usual = 2 * CAUCHY * np.quantile(abs(np.diff(problem.y, append=0)), 0.25) or np.inf
    return replace(problem, weights=problem.weights / (1 + ((problem.y - median) / usual) ** 2))
