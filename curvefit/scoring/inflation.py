"""Factors that widen or narrow intervals until they hold what recent rolling errors say.

A score is an error over its interval's half-width on that side, so the interval held the value
where the score is at most 1. The factor for a series and a step is

    the scores' quantile at the interval's level  ×  the series' part  ×  the step's part.

Each is estimated in logs and shrunk toward 1 by how few independent errors stand behind it.
Recent errors count most.
"""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints

# Independent errors that count as much as the belief that no series, or no step, is special.
PRIOR_SERIES, PRIOR_STEPS = 40.0, 120.0
# Errors outside an interval that count as much as the belief that its width is right.
PRIOR_EXCEEDANCES = 5.0
# Paths that count as much as the default persistence of their errors.
PRIOR_PATHS = 2
# An interval that is too narrow costs more than one as much too wide, so the prior counts this many
# times more against narrowing.
NARROWING = 2.0
# The prior gives way where the common factor's log passes this: such intervals are plainly wrong.
PLAINLY_WRONG = 1.0
# From so many errors expected outside, their quantile says more than their mean, whose noise is
# less but which takes them to be normal.
QUANTILE_EXCEEDANCES = 20.0
# Series side by side share their shocks, so n of them are worth n to this power.
POOLING = 0.6
# One wild error must not set a series' part: scores are cut at this many times their mean.
LARGEST_SCORE = 5.0
# The range of the common factor. Exact forecasts have scores of 0.
LEAST, MOST = 1e-3, 1e3
# The weight of an error halves over this many horizons, or over this share of the backtest.
HALF_LIFE_HORIZONS, HALF_LIFE_SHARE = 3, 0.25


@dataclass(frozen=True)
class Inflation:
    """`cells` are `(series, steps)`, and `levels` has a factor for each interval that was asked."""

    cells: Floats
    levels: Floats

    @classmethod
    def none(cls, series: int, steps: int) -> "Inflation":
        return cls(np.ones((series, steps)), np.ones(1))

    def __mul__(self, other: "Inflation") -> "Inflation":
        return Inflation(self.cells * other.cells, self.levels * other.levels)


def learn_inflation(
    scores: Floats,
    shares: Floats,
    which: Ints,
    origin: Ints,
    before: Ints,
    prior: float = PRIOR_EXCEEDANCES,
) -> Inflation:
    """From the errors on the rows before `before`, `(series,)`.

    `scores` are `(paths, steps, intervals)`, NaN where there is none, for intervals that should
    hold the `shares`. The first interval's scores give the series' and the steps' parts. Path `i`
    starts at row `origin[i]` of series `which[i]`. The widths as they are count as much as `prior`
    errors outside them.
    """
    count, steps = len(before), scores.shape[1]
    age = before[which, None] - (origin[:, None] + np.arange(steps))
    seen = (age > 0) & ~np.isnan(scores).any(axis=2)
    if not seen.any():
        return Inflation(np.ones((count, steps)), np.ones(len(shares)))
    half_life = max(HALF_LIFE_HORIZONS * steps, HALF_LIFE_SHARE * age[seen].max(), 12)
    weights = np.where(seen, 0.5 ** (np.maximum(age, 0) / half_life), 0)
    scores = np.where(seen[..., None], scores, 0)
    sizes = _relative_sizes(scores[..., 0], weights)
    each = independent_errors(which, origin, seen, count, _persistence(sizes, seen))
    pooled = pooled_errors(each)

    by_step = _step_parts(sizes, weights, pooled)
    own = _mean_by(which, sizes / by_step, weights, count)
    sureness = each / (each + PRIOR_SERIES)
    by_series = own**sureness
    by_series /= np.exp(np.average(np.log(by_series), weights=each))
    # A series' own errors flatter its part, so where they are few, half of it stays in the scores.
    rest = scores / ((by_series ** ((1 + sureness) / 2))[which, None] * by_step)[..., None]
    levels = [
        _common_factor(rest[..., place][seen], weights[seen], share, pooled, prior)
        for place, share in enumerate(shares)
    ]
    return Inflation(by_series[:, None] * by_step, np.array(levels))


def independent_errors(
    which: Ints, origin: Ints, scored: Bools, count: int, persistence: float | None = None
) -> Floats:
    """What each series' scored targets, `(paths, steps)`, are worth: `(series,)`.

    A row counts once, however many paths reach it. So many errors of a path as its `persistence`
    count as one: by default, the root of its steps.
    """
    path, step = np.nonzero(scored)
    span = int(origin.max(initial=0)) + scored.shape[1]
    rows = np.unique(which[path].astype(np.int64) * span + origin[path] + step)
    return np.bincount(rows // span, minlength=count) / (persistence or np.sqrt(scored.shape[1]))


def pooled_errors(each: Floats) -> float:
    """What all series' independent errors are worth together."""
    present = each[each > 0]
    return float(present.mean() * len(present) ** POOLING) if len(present) else 0.0


def _relative_sizes(scores: Floats, weights: Floats) -> Floats:
    """The scores with a mean of 1."""
    for _ in range(2):
        scores = np.minimum(scores, LARGEST_SCORE * np.average(scores, weights=weights))
    mean = np.average(scores, weights=weights)
    return scores / mean if mean > 0 else np.ones_like(scores)


def _persistence(sizes: Floats, seen: Bools) -> float:
    """How much more whole paths differ in their errors' size than independent errors would."""
    steps, paths = seen.shape[1], int(np.count_nonzero(seen.any(axis=1)))
    departures = np.where(seen, sizes - sizes[seen].mean(), 0)
    within = np.sum(departures**2) * (paths - 1) / paths
    found = np.sum(departures.sum(axis=1) ** 2) / within if within > 0 else steps
    logs = np.log([np.clip(found, 1, steps), np.sqrt(steps)])
    return float(np.exp(np.average(logs, weights=[paths - 1, PRIOR_PATHS])))


def _mean_by(groups: Ints, sizes: Floats, weights: Floats, count: int) -> Floats:
    """Never quite 0, so that it has a log. 1 for a group with no errors."""
    total, weight = (
        np.bincount(groups, one.sum(axis=1), count) for one in (sizes * weights, weights)
    )
    return np.maximum(np.divide(total, weight, out=np.ones(count), where=weight > 0), 0.05)


def _step_parts(sizes: Floats, weights: Floats, pooled: float) -> Floats:
    """A power of the step and, given many errors, each step's own departure from it."""
    steps = sizes.shape[1]
    weight = weights.sum(axis=0)
    if np.count_nonzero(weight) < 2:
        return np.ones(steps)
    own, ahead = np.log(_mean_by(np.arange(steps), sizes.T, weights.T, steps)), np.arange(steps) + 1
    line = np.polyval(np.polyfit(np.log(ahead), own, 1, w=np.sqrt(weight)), np.log(ahead))
    at_a_step = pooled / np.sqrt(steps) * (weight > 0)
    parts = line * pooled / (pooled + PRIOR_STEPS)
    parts += (own - line) * at_a_step / (at_a_step + PRIOR_STEPS)
    return np.exp(parts - np.average(parts, weights=weight))


def _common_factor(
    scores: Floats, weights: Floats, share: float, pooled: float, prior: float
) -> float:
    normal = NormalDist().inv_cdf
    median, quantile = np.quantile(scores, [0.5, share], weights=weights, method="inverted_cdf")
    mean = np.average(np.minimum(scores, LARGEST_SCORE * quantile), weights=weights)
    if_normal = mean * np.sqrt(np.pi / 2) * normal((1 + share) / 2)
    exceedances = pooled * min(share, 1 - share)
    logs = np.log(np.clip([quantile, if_normal], LEAST, MOST))
    estimate = np.average(logs, weights=[exceedances, QUANTILE_EXCEEDANCES])
    # Squared, since a few errors mostly show a passing regime, and many show a lasting fault.
    doubt = (prior / exceedances) ** 2 * (NARROWING if estimate < 0 else 1)
    # Most errors must agree, or one shock in the backtest would count as a lasting fault.
    usual = np.log(max(median * normal((1 + share) / 2) / normal(0.75), LEAST))
    doubt /= 1 + (np.median([0, estimate, usual]) / PLAINLY_WRONG) ** 8
    return float(np.exp(estimate / (1 + doubt)))
