"""Members' forecasts made into one, which no wild member can carry away."""

from collections.abc import Sequence

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows
from curvefit.models.distribution import LEVELS, MEDIAN, SCORES, Distribution

# A member is wild where it lies further from the median forecast than the range of the past, and
# this many median absolute deviations more.
WILD_DEVIATIONS = 3.0
# What a weight of 0 counts for, so that a tame member can always take over from a wild one.
LEAST_WEIGHT = 1e-12
# Widths are averaged at this power. It is nearly their geometric mean, which one very wide member
# moves little, but one of no width does not make it 0.
ROOT = 0.25
# Members that disagree are less sure than each claims. Each side of the interval adds this times
# the semideviation of the members on that side.
DISAGREEMENT = 2.0


def extremes(windows: Windows, rows: int) -> Floats:
    """The last, the lowest and the highest of the `rows` before each origin: `(3, windows, 1)`."""
    parts = [np.empty((3, 0))]
    for chunk in windows.chunks(rows):
        past = chunk.values(int(np.clip(chunk.origin.max(), 1, rows)))
        parts.append(np.array([past[:, -1], past.min(axis=1), past.max(axis=1)]))
    return np.concatenate(parts, axis=1)[..., None]


def tamed(weights: Floats, means: Floats, past: Floats) -> Floats:
    """`weights`, `(members, windows)`, with nothing for a member in a window where it is wild.

    The last value votes with the members, so that of two the wilder is known. Of an even number of
    votes the median is the middle one that is nearer to it. `past` is from `extremes`.
    """
    last, low, high = past
    with np.errstate(over="ignore", invalid="ignore"):
        moves = np.nan_to_num(means - last, nan=np.inf, posinf=np.inf, neginf=-np.inf)
        votes = np.sort(np.concatenate([moves, np.zeros_like(moves[:1])]), axis=0)
        median = np.clip(0, votes[len(means) // 2], votes[(len(means) + 1) // 2])
        deviation = np.sort(np.abs(votes - median), axis=0)[len(means) // 2]
        tame = np.all(np.abs(moves - median) <= high - low + WILD_DEVIATIONS * deviation, axis=2)
    kept = (weights + LEAST_WEIGHT) * (tame | ~tame.any(axis=0))
    return kept / kept.sum(axis=0)


def combined(forecasts: Sequence[Distribution], weights: Floats, spreads: Floats) -> Distribution:
    """The weighted mean, and around it the members' quantiles, widened by their disagreement.

    `weights` are `(members, windows)`. Each member's quantiles are stretched by its `spreads`.
    """
    counted = weights[..., None] > 0
    means = np.where(counted, [one.mean for one in forecasts], 0)
    mean = np.sum(means * weights[..., None], axis=0)
    if all(one.quantiles is None for one in forecasts):
        return Distribution(mean)
    offsets = _pooled_offsets(forecasts, weights, spreads)
    apart = ((means - mean) * np.sqrt(weights[..., None]))[..., None]
    # By hypot, since the squares of some units overflow.
    below, above = (np.hypot.reduce(side(apart, 0), initial=0) for side in (np.minimum, np.maximum))
    median = offsets[..., MEDIAN, None]
    sides = np.hypot(offsets - median, DISAGREEMENT * np.where(SCORES > 0, above, below) * SCORES)
    return Distribution(mean, mean[..., None] + median + np.sign(SCORES) * sides)


def _pooled_offsets(forecasts: Sequence[Distribution], weights: Floats, spreads: Floats) -> Floats:
    """Of the quantiles from the mean: `(windows, horizon, LEVELS)`. They are 0 in a window where no
    member that counts has any."""
    roots, total = np.zeros((*forecasts[0].mean.shape, len(LEVELS))), np.zeros(weights.shape[1])
    for one, weight, spread in zip(forecasts, weights, spreads, strict=True):
        if one.quantiles is not None:
            kept = weight > 0
            own = spread * (one.quantiles[kept] - one.mean[kept, :, None])
            roots[kept] += weight[kept, None, None] * np.copysign(np.abs(own) ** ROOT, own)
            total += weight
    roots /= np.where(total, total, 1)[:, None, None]
    return np.copysign(np.abs(roots) ** (1 / ROOT), roots)
