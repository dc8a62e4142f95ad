"""The rows that are best described one by one, as slips, and not by the formula.

Least squares bends every formula towards them, and the search spends terms on following them.
"""

import math
from collections.abc import Collection

import numpy as np
from scipy.spatial import KDTree

from curvefit.data.arrays import Floats, Ints
from curvefit.formula.discovery import shapes
from curvefit.formula.discovery.candidates import Candidate, Sample, front

# An outlier is this many deviations off, by the whole data's noise and by its neighbours'.
FAR, NEIGHBOURS = 5.0, 9
# Few rows tell the noise badly, so this many deviations more are shared out among them.
UNSURE = 30.0
# With fewer rows or more outliers, there is no telling them from a wrong formula.
LEAST_ROWS, LARGEST_SHARE = 12, 0.15
# Outliers pull a fit towards themselves, so the first refit goes without rows that are only this
# far off. Each further refit shows the next worst.
SUSPECT, REFITS = 3.0, 3
# Of normal noise, in deviations.
MEDIAN_SIZE = 0.6745


@np.errstate(all="ignore")
def outliers(met: Collection[Candidate], sample: Sample) -> Ints:
    """Row numbers, by the shape that describes the data most briefly when it may spare some."""
    best, none = min(met, key=lambda one: one.score), np.array([], int)
    if len(sample.y) < LEAST_ROWS:
        return none
    # The best may have spent a term on an outlier, such as a peak one row wide.
    terms = range(len(best.shape)) if len(best.shape) > 1 else ()
    tried = [one.shape for one in front(met)] + [shapes.swapped(best.shape, at) for at in terms]
    whole = sample.with_best_noise(sample.fitted(best.shape, best.noise))
    if whole.exact:
        return none
    near = _nearest(sample.x.argsort().argsort().T)
    noises = range(len(sample.weights))
    spared = (
        _spared(shape, noise, sample, near) for shape in (best.shape, *tried) for noise in noises
    )
    return min([(_length(whole, sample, 0), none), *spared], key=lambda one: one[0])[1]


def _spared(shape: shapes.Shape, noise: int, sample: Sample, near: Ints) -> tuple[float, Ints]:
    """The description length with the shape's outliers set aside, and their rows."""
    rows = np.arange(len(sample.y))
    found, before = (math.inf, rows[:0]), rows[:0]
    for limit in (SUSPECT, *[FAR + UNSURE / len(rows)] * REFITS):
        far = np.flatnonzero(_distances(shape, noise, sample, near) > limit)
        if not 0 < len(far) <= LARGEST_SHARE * len(rows):
            return math.inf, far
        if not np.array_equal(far, before):
            fitted = sample.rows(np.delete(rows, far)).fitted(shape, noise, steps=12)
        shape, before, found = fitted.shape, far, (_length(fitted, sample, len(far)), far)
    return found


def _distances(shape: shapes.Shape, noise: int, sample: Sample, near: Ints) -> Floats:
    """In deviations. Where the formula is wrong or the noise is larger, the neighbours are off
    too: those in x, or those at the same height of the curve."""
    curve = shapes.values(shape, sample.columns)
    weights = 1 / np.abs(curve) if noise else sample.weights[0]
    sizes = np.abs(sample.y - curve) * weights
    level = _nearest(curve.argsort().argsort()[:, None])
    local = [np.median(sizes[one], axis=1) for one in (near, level)]
    return sizes * MEDIAN_SIZE / np.maximum(np.maximum(*local), np.median(sizes))


def _nearest(ranks: Ints) -> Ints:
    """`(rows, NEIGHBOURS)`, for `ranks` that are `(rows, columns)`."""
    return KDTree(ranks).query(ranks, NEIGHBOURS)[1]


def _length(fitted: Candidate, sample: Sample, spared: int) -> float:
    """A score made comparable between sets of rows. An outlier costs its place and its value."""
    rows = len(sample.y)
    normalising = (rows - spared) / 2 * math.log(2 * math.pi * math.e / (rows - spared))
    return fitted.score + normalising + spared * math.log(rows * np.ptp(sample.y))
