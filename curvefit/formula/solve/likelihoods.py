"""Objectives for counts, shares and relative noise."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import special

from curvefit.data.arrays import Bools, Floats
from curvefit.formula.language.expression import Values, differentiate
from curvefit.formula.results import Noise
from curvefit.formula.solve.objectives import Objective, Residuals
from curvefit.formula.solve.problem import Problem

# Nearer to y than this part of it, a deviance is lost in rounding and Pearson's residual equals it.
CLOSE = 1e-6
# An impossible value, such as a negative mean count, has this many times Pearson's residual.
IMPOSSIBLE = 40.0
# No row's deviation counts as less than this part of y's smallest, so that weights stay finite.
LEAST_DEVIATION = 1e-12
# A curve has reached the limit of its noise where it expects fewer events than this in a row.
NO_EVENTS = 1e-6


@dataclass(frozen=True)
class Likelihood(Objective):
    """Noise whose variance follows the curve, as in a generalised linear model."""

    precision = 1e-9
    name: ClassVar[Noise]
    limits: ClassVar[tuple[float, float]] = (-np.inf, np.inf)

    def deviation(self, mean: Floats) -> Floats:
        raise NotImplementedError

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        """NaN where the mean is impossible."""
        raise NotImplementedError

    def quantile(self, below: Floats, mean: Floats, noise: Floats) -> Floats:
        """Of a new point whose standard deviation is `noise` times `deviation`."""
        raise NotImplementedError

    def residuals(self, problem: Problem, values: Values, by: Collection[str]) -> Residuals:
        """The signed roots of the deviance."""
        mean, slopes = differentiate(problem.tree, values, by)
        y, pearson = problem.y, self._pearson_weights(problem, mean)
        gap = y - mean
        roots = np.sign(gap) * np.sqrt(self.deviance(y, mean))
        close = abs(gap) <= CLOSE * np.minimum(abs(y), abs(1 - y))
        weights = np.where(close, pearson, gap * pearson / roots * pearson)
        roots = np.where(close, gap * pearson, roots)
        # A steep ramp leads back from where the likelihood is zero.
        if (impossible := ~np.isfinite(roots)).any():
            steep = IMPOSSIBLE / self.deviation(self.shrunk(problem))
            roots = np.where(impossible, steep * gap, roots)
            weights = np.where(impossible, steep, weights)
        return Residuals(problem.weights * roots, problem.weights * weights, slopes)

    def scoring(self, problem: Problem, values: Values, by: Collection[str]) -> Residuals:
        mean, slopes = differentiate(problem.tree, values, by)
        weights = problem.weights * self._pearson_weights(problem, mean)
        return Residuals(weights * (problem.y - mean), weights, slopes)

    def stand_ins(self, plain: Problem) -> Iterator[Problem]:
        yield replace(plain, weights=plain.weights / self.deviation(self.shrunk(plain)))
        yield replace(plain, weights=plain.weights / (abs(plain.y).max() or 1.0))

    def shrunk(self, problem: Problem) -> Floats:
        """y, moved off the values that have no variance."""
        return problem.y

    def _pearson_weights(self, problem: Problem, mean: Floats) -> Floats:
        least = LEAST_DEVIATION * self.deviation(self.shrunk(problem)).min()
        return 1 / np.broadcast_to(self.deviation(mean), problem.y.shape).clip(least)


@dataclass(frozen=True)
class Counting(Likelihood):
    """Counted events, whose noise the curve alone sets."""

    def variance(self, mean: Floats) -> Floats:
        raise NotImplementedError

    def deviation(self, mean: Floats) -> Floats:
        return np.sqrt(abs(self.variance(mean)))

    def variance_slope(self, mean: Floats) -> Floats:
        raise NotImplementedError

    def at_limit(self, problem: Problem, point: Floats) -> Bools:
        """The rows at which the curve leaves no room for noise, such as a mean count of zero."""
        return self.variance(problem.curve(point)) * problem.weights**2 < NO_EVENTS

    def weights_near(self, problem: Problem, point: Floats) -> Floats:
        """No event in N tries puts the rate below about 2/N, and not at exactly zero."""
        weights, rows = self._pearson_weights(problem, problem.curve(point)), problem.weights
        at_limit = self.at_limit(problem, point)
        return rows * np.where(at_limit, np.linalg.norm(rows[at_limit]), weights)


def _count_deviance(y: Floats, mean: Floats) -> Floats:
    """2 (y log(y/mean) - y + mean). At y = 0 it is mirrored, so that 0 is the best mean."""
    gap = y - mean
    logarithm = np.where(y < mean / 2, np.log(y / mean), special.log1p(gap / mean))
    return 2 * np.where(y == 0, abs(mean), y * logarithm - gap)


@dataclass(frozen=True)
class Poisson(Counting):
    name = "poisson"
    limits = (0.0, np.inf)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def variance_slope(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return _count_deviance(y, mean)

    def quantile(self, below: Floats, mean: Floats, noise: Floats) -> Floats:
        # Beyond this scipy's search is slow, and the counts are normal.
        normal = mean + special.ndtri(below) * np.sqrt(mean)
        return np.where(mean > 1e6, normal, np.ceil(special.pdtrik(below, mean.clip(1e-9, 1e6))))

    def shrunk(self, problem: Problem) -> Floats:
        return problem.y + 0.5


@dataclass(frozen=True)
class Binomial(Counting):
    """y is the share of successes, and a row's weight is the root of its number of trials."""

    name = "binomial"
    limits = (0.0, 1.0)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def variance_slope(self, mean: Floats) -> Floats:
        return 1 - 2 * mean

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        # A saturated curve rounds to exactly 1, which must not make a failure impossible.
        rest = np.where(mean == 1, np.finfo(float).epsneg, 1 - mean)
        return _count_deviance(y, mean) + _count_deviance(1 - y, rest)

    def quantile(self, below: Floats, mean: Floats, noise: Floats) -> Floats:
        from scipy.stats import binom

        trials = np.rint(noise**-2).clip(1)
        return binom.ppf(below, trials, mean.clip(0, 1)) / trials

    def shrunk(self, problem: Problem) -> Floats:
        trials = problem.weights**2
        return (problem.y * trials + 0.5) / (trials + 1)


@dataclass(frozen=True)
class Relative(Likelihood):
    """A standard deviation in proportion to the curve: the gamma distribution's likelihood."""

    name = "relative"

    def deviation(self, mean: Floats) -> Floats:
        return abs(mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        excess = (y - mean) / mean
        return 2 * (excess - np.where(excess < -0.5, np.log(y / mean), np.log1p(excess)))

    def quantile(self, below: Floats, mean: Floats, noise: Floats) -> Floats:
        shape, below = 1 / (noise**2).clip(1e-12), np.where(mean < 0, 1 - below, below)
        return mean * special.gammaincinv(shape, below) / shape


LIKELIHOODS: dict[str, Likelihood] = {one.name: one for one in (Poisson(), Binomial(), Relative())}
