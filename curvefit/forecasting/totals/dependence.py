"""How a forecast's errors move together from step to step, learned from whole paths of errors.

A step's error is taken as noise of its own, plus a part that persists: a level or a slope that
was misjudged, or a drift that builds up after the origin. A dozen paths cannot fill a matrix of
correlations, but they can weigh a short list of such patterns. Series lend each other evidence.
"""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints

# From one step of a drift to the next. 1 is a random walk, and below 0 errors make up for others.
PERSISTENCE = (-0.5, 0.5, 0.8, 0.95, 1.0)
# The persisting part's variance over the noise's, at the last step of the paths.
STRENGTHS = 10.0 ** np.arange(-2, 2.6, 0.5)
# Before any evidence, the chance that the errors are noise alone.
INDEPENDENT = 0.1
# Paths are judged by the sums of so many stretches, since only slow swings matter to a total.
STRETCHES = 6
# The prior counts as so many series when the series' evidence is pooled.
PRIOR_SERIES, POOLING_ROUNDS = 2.0, 20
# A path with more than this share of gaps says too little of its sums.
MOST_GAPS = 0.25


@dataclass(frozen=True)
class ErrorPaths:
    """`errors` are `(paths, steps)`, with their signs and over their spreads; NaN where unknown.

    Path `i` starts at row `origin[i]` of series `which[i]`.
    """

    which: Ints
    origin: Ints
    errors: Floats


@dataclass(frozen=True)
class Patterns:
    """Both arrays are `(patterns, steps)`.

    `share` is the persisting part of each step's variance, and `link` that part's correlation with
    the step before. Two steps correlate by the roots of their shares times the links between them.
    """

    share: Floats
    link: Floats

    @classmethod
    def listed(cls, steps: int, seen: int) -> "Patterns":
        """For `steps`, of which the paths have the first `seen`. The first is noise alone."""
        ahead, whole = np.arange(1.0, max(steps, seen) + 1), np.ones(max(steps, seen))
        kinds = [(whole, whole), (ahead**2, whole)]
        for persistence in PERSISTENCE:
            variance = np.cumsum(persistence ** (2 * (ahead - 1)))
            kinds.append((variance, persistence * np.sqrt(np.append(0, variance[:-1]) / variance)))
        ratios = [0 * whole] + [one * v / v[seen - 1] for v, _ in kinds for one in STRENGTHS]
        links = [whole] + [link for _, link in kinds for _ in STRENGTHS]
        return cls(np.divide(ratios, np.add(ratios, 1)), np.array(links))

    def variances(self, deviations: Floats) -> Floats:
        """Of the sums of `(series, steps)` errors with these deviations: `(series, patterns)`."""
        total, carried = np.zeros((2, len(deviations), len(self.share)))
        for deviation, root, link in zip(
            deviations.T, np.sqrt(self.share.T), self.link.T, strict=False
        ):
            persisting = np.outer(deviation, root)
            carried *= link
            total += 2 * persisting * carried
            carried += persisting
        return total + (deviations**2).sum(axis=1, keepdims=True)

    def __getitem__(self, steps: slice) -> "Patterns":
        return Patterns(self.share[:, steps], self.link[:, steps])


def pattern_weights(paths: ErrorPaths, series: int) -> Floats:
    """The chance that each series follows each of `Patterns.listed`: `(series, patterns)`."""
    steps = paths.errors.shape[1]
    patterns = Patterns.listed(steps, steps)
    prior = np.full(len(patterns.share), (1 - INDEPENDENT) / (len(patterns.share) - 1))
    prior[0] = INDEPENDENT
    known = np.isfinite(paths.errors)
    usable = known.mean(axis=1) >= 1 - MOST_GAPS
    errors = np.where(known, paths.errors, 0)[usable]
    which, origin = paths.which[usable], paths.origin[usable]
    count = np.maximum(np.bincount(which, minlength=series), 1)
    size = np.sqrt(np.bincount(which, (errors**2).mean(axis=1), series) / count)
    each = _log_likelihoods(errors / np.where(size > 0, size, 1)[which, None], patterns)
    evidence = np.zeros((series, len(prior)))
    np.add.at(evidence, which, each * _novelty(which, origin, steps)[:, None])
    evidence[size == 0] = 0
    likelihood = np.exp(evidence - evidence.max(axis=1, keepdims=True))

    pooled = prior
    for _ in range(POOLING_ROUNDS):
        weights = likelihood * pooled / (likelihood @ pooled)[:, None]
        if series > 1:
            pooled = (weights.sum(axis=0) + PRIOR_SERIES * prior) / (series + PRIOR_SERIES)
    return weights


def _log_likelihoods(errors: Floats, patterns: Patterns) -> Floats:
    """`(paths, patterns)`, of errors with unit variance."""
    steps = errors.shape[1]
    stretch = np.arange(steps) * min(STRETCHES, steps) // steps
    member = (stretch == np.arange(stretch[-1] + 1)[:, None]).astype(float)
    # The covariance of two sums follows from the variances of each and of both together.
    count = len(member)
    both = patterns.variances((member[:, None] + member).reshape(-1, steps)).reshape(
        count, count, -1
    )
    own = np.einsum("iip->ip", both) / 4
    covariance = np.moveaxis((both - own[:, None] - own) / 2, -1, 0)
    sums = errors @ member.T
    squares = np.einsum("ni,pij,nj->np", sums, np.linalg.inv(covariance), sums, optimize=True)
    return -(squares + np.linalg.slogdet(covariance)[1]) / 2


def _novelty(which: Ints, origin: Ints, steps: int) -> Floats:
    """The share of each path's rows that the path before it in its series does not cover."""
    order = np.lexsort((origin, which))
    moved = np.where(np.diff(which[order], prepend=-1), steps, np.diff(origin[order], prepend=0))
    novelty = np.empty(len(which))
    novelty[order] = np.minimum(moved / steps, 1)
    return novelty
