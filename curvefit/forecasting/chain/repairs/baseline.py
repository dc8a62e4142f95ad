"""What a series usually does, from running medians, which an odd row does not move."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri

from curvefit.data.arrays import Bools, Floats

# The rows in a level. A run of up to half as many can be a spike.
LEVEL_ROWS = 7
SEASON_CYCLES = 7
# This share of the rows may be outliers. Peaks that fill more of them are the series' own.
OUTLYING = 0.02
# Below this share of a series' range a departure matters to nobody, however smooth the series is.
LEAST_NOISE = 0.005
# Heavy tails raise the scale, by up to this factor.
HEAVIEST = 2.5
# A fall to zero is taken as one to this share of the smallest usual values.
ZERO = 0.02


@dataclass(frozen=True)
class Baseline:
    """`flat` is the series, or its `log`, less its slope and season, which are `pattern`.

    `level` is the running median of `flat`. Arrays are `(series, rows)`, or `(rows,)` for one.
    """

    log: Bools
    flat: Floats
    pattern: Floats
    level: Floats
    least_noise: Floats

    def __getitem__(self, index: int) -> "Baseline":
        return Baseline(*(array[index] for array in vars(self).values()))

    def restored(self, flat: Floats) -> Floats:
        """One series' `flat` values in y's units."""
        return np.exp(flat + self.pattern) if self.log else flat + self.pattern


def fit_baseline(y: Floats, period: int) -> Baseline:
    """Of `(series, rows)`. A series is taken in logs unless its plain values fit better."""
    baseline = decomposed(y, period, log=False)
    low = np.quantile(y, OUTLYING, axis=1, method="higher", keepdims=True)
    positive = np.flatnonzero((low[:, 0] > 0) & (y.min(axis=1) >= 0))
    if len(positive):
        logs = decomposed(np.log(np.maximum(y, ZERO * low)[positive]), period, log=True)
        jacobian = (logs.level + logs.pattern).sum(axis=1)
        better = _misfit(logs) + jacobian < _misfit(baseline)[positive] + 1
        for own, other in zip(vars(baseline).values(), vars(logs).values(), strict=True):
            own[positive[better]] = other[better]
    return baseline


def noise(departures: Floats) -> Floats:
    """A standard deviation along the last axis, read from the tail just short of the outliers.

    Where that tail is heavier than a normal one the result is larger still, since the next
    departure may well be.
    """
    sizes, rows = np.sort(np.abs(departures)), departures.shape[-1]

    def deviation(beyond: int) -> Floats:
        return sizes[..., -1 - beyond] / -ndtri((beyond + 1) / (2 * rows + 2))

    tail = deviation(max(int(np.ceil(OUTLYING * rows)), min(rows // 8, 3)))
    body = deviation(rows // 4)
    ratio = np.divide(tail, body, out=np.full_like(tail, HEAVIEST), where=body * HEAVIEST > tail)
    return np.maximum(tail, body) * np.clip(ratio**1.5, 1, HEAVIEST)


def running_median(values: Floats, width: int) -> Floats:
    """Along the last axis. Near an end, the window stays whole and stops moving."""
    rows = values.shape[-1]
    if width >= rows:
        return np.repeat(np.median(values, axis=-1, keepdims=True), rows, axis=-1)
    # SciPy's filter is far quicker in one dimension, and the rows that this mixes are dropped.
    medians = median_filter(values.ravel(), width | 1).reshape(values.shape)
    return medians[..., np.clip(np.arange(rows), width // 2, rows - 1 - width // 2)]


def decomposed(values: Floats, period: int, log: bool) -> Baseline:
    """Of `(series, rows)` that are logarithms already, if `log`."""
    rows = values.shape[1]
    lag = period * -(-min(4, rows // 6) // period)
    slopes = running_median((values[:, lag:] - values[:, :-lag]) / lag, max(6 * lag + 1, 41))
    pattern = np.cumsum(slopes[:, np.clip(np.arange(rows) - lag // 2, 0, rows - lag - 1)], axis=1)
    steady = values - pattern
    if period > 1:
        width = max(period | 1, LEVEL_ROWS)
        season = _season(steady - running_median(steady, width), period)
        pattern += _season(steady - running_median(steady - season, width), period)
    flat = values - pattern
    low, high = np.quantile(values, [0.1, 0.9], axis=1)
    least = np.maximum(LEAST_NOISE * (high - low), 1e-9 * (log + np.abs(values).mean(axis=1)))
    return Baseline(np.full(len(flat), log), flat, pattern, running_median(flat, LEVEL_ROWS), least)


def _season(values: Floats, period: int) -> Floats:
    """The median of each row's phase over the nearest cycles, so that a season may evolve."""
    rows, season = values.shape[1], np.empty_like(values)
    cycles, extra = divmod(rows, period)
    for phases, count in ((np.arange(extra), cycles + 1), (np.arange(extra, period), cycles)):
        if len(phases):
            places = phases[:, None] + period * np.arange(count)
            season[:, places] = running_median(values[:, places], SEASON_CYCLES)
    return season


def _misfit(baseline: Baseline) -> Floats:
    """Minus the log likelihood of the residuals, under Student's t with 4 degrees of freedom."""
    residuals = baseline.flat - baseline.level
    scale = np.maximum(np.quantile(np.abs(residuals), 0.75, axis=1), baseline.least_noise / 100)
    scale = np.maximum(scale, np.finfo(float).tiny)
    losses = 5 * np.log(np.hypot(1, residuals / (2 * scale[:, None])))
    return residuals.shape[1] * np.log(scale) + losses.sum(axis=1)
