"""How noisy a new point is at any x, judged from the rows that were fitted."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.formula.results import Curve

NOISE_BINS = 50
# Sigma is a smooth function of x if its logarithm rarely bends more than this from row to row.
SMOOTH_SIGMA = 0.5
# Where it is not, a new point's noise is taken to be like that of about this many rows near it.
MIXED_ROWS = 30
# Few rows may span decades of noise, as a calibration's do. It has a trend if a cubic explains this
# part of the variance of its logarithm, and is then given at so many places at least.
TRENDING, TREND_PLACES = 0.7, 8


def with_noise(curve: Curve, x: Floats, noise: Floats) -> Curve:
    """With a summary of the rows' `noise` along x, which is sorted."""
    if not _is_smooth(noise):
        return _with_mixtures(curve, x, noise)
    bins = min(NOISE_BINS, len(x)) if np.ptp(noise) else 1
    return replace(
        curve,
        noise_at=[float(part.mean()) for part in np.array_split(x, bins)],
        noise=[float(np.median(part)) for part in np.array_split(noise, bins)],
        noise_mix=[],
    )


def _is_smooth(noise: Floats) -> bool:
    steps = np.diff(noise)
    if (steps >= 0).all() or (steps <= 0).all():
        return True
    return not np.quantile(abs(np.diff(np.log(noise), 2)), 0.95) > SMOOTH_SIGMA


def _with_mixtures(curve: Curve, x: Floats, noise: Floats) -> Curve:
    rows, trend = len(x), _trend(noise)
    count = np.clip(rows // MIXED_ROWS + 1, TREND_PLACES if np.ptp(trend) else 1, NOISE_BINS)
    places = np.unique(np.linspace(0, rows - 1, count).astype(int))
    width = max(MIXED_ROWS, rows // count)
    firsts = (places - width // 2).clip(0, max(rows - width, 0))
    ratios, shares = noise / trend, (np.arange(100) + 0.5) / 100
    mixes = [
        trend[at] * np.quantile(ratios[first : first + width], shares, method="nearest")
        for at, first in zip(places, firsts, strict=True)
    ]
    return replace(
        curve,
        noise_at=x[places].tolist(),
        noise=np.median(mixes, axis=1).tolist(),
        noise_mix=[mix.tolist() for mix in mixes],
    )


def _trend(noise: Floats) -> Floats:
    along, logs = np.linspace(-1, 1, len(noise)), np.log(noise)
    if not np.isfinite(logs).all():
        return np.ones(len(noise))
    smooth = np.polyval(np.polyfit(along, logs, min(3, len(noise) // 4)), along)
    return np.exp(smooth) if smooth.var() > TRENDING * logs.var() else np.ones(len(noise))
