"""Bringing every series to a common scale, judged from its training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Series
from curvefit.data.windows import Windows

# With fewer rows than this, a series' own spread is too much a matter of luck.
ENOUGH_ROWS = 8
# Logs must make the changes this much more even (in nats a row) to be worth their risk.
LOG_MARGIN = 0.01
# sinh overflows float32 just past 89, and no forecast is meant to be e^60 times its past.
LARGEST_LOG = 60.0
# float32 keeps 7 digits. An offset of this many spreads leaves 4 of them for the curve.
LARGEST_OFFSET = 1e3
FLOAT32_RANGE = (1e-25, 1e25)

Scale = tuple[float, float, float]
"""(unit, centre, spread): scaled = (f(y / unit) - centre) / spread.

For logs f is asinh, which is log(2y / unit) over the training values and yet is smooth through
zero, so a later zero or negative value is safe. Otherwise f changes nothing and `unit` is 1.
"""


def scaled(values: Floats, scales: Floats, log: bool) -> Floats:
    """`values` `(..., rows)` on the common scale. `scales` is `(..., 3)`."""
    unit, centre, spread = np.split(scales, 3, axis=-1)
    return ((np.arcsinh(values / unit) if log else values) - centre) / spread


def unscaled(values: Floats, scales: Floats, log: bool) -> Floats:
    unit, centre, spread = np.split(scales, 3, axis=-1)
    values = values * spread + centre
    return np.sinh(np.clip(values, -LARGEST_LOG, LARGEST_LOG)) * unit if log else values


@dataclass(frozen=True)
class Scaling:
    """The scale of each training series, by id, and of each feature.

    `by_range` puts the training range on -1 to 1; otherwise the mean goes to 0 and the standard
    deviation to 1. `usual_share` is the usual spread over magnitude, and `usual_spread` the usual
    spread: what a series borrows where its own rows say too little. `dtype` is the narrowest type
    in which the raw values keep their detail.
    """

    log: bool
    by_range: bool
    many: bool
    series: dict[str, Scale]
    features: tuple[Scale, ...] = ()
    usual_share: float = 1.0
    usual_spread: float = 1.0
    dtype: str = "float32"

    def scales(self, windows: Windows) -> Floats:
        """`(windows, 3)`. A new id is scaled by its rows before its first origin."""
        present, which = np.unique(windows.which, return_inverse=True)
        first = np.full(len(present), np.iinfo(np.int64).max)
        np.minimum.at(first, which, windows.origin)
        series = (windows.panel.series[index] for index in present)
        table = [self._scale_of(one, rows) for one, rows in zip(series, first, strict=True)]
        return np.reshape(table, (-1, 3))[which]

    def _scale_of(self, series: Series, rows: int) -> Scale:
        if not self.many:
            return next(iter(self.series.values()))
        if series.id in self.series:
            return self.series[series.id]
        past = _past(series, rows)
        own = _own_scale(past, self.log, self.by_range)
        return _borrowing(own, len(past), self.usual_share, self.usual_spread)


def fit_scaling(
    series: Sequence[Series], train_rows: Ints, log: bool, by_range: bool = False, many: bool = True
) -> Scaling:
    pasts = [_past(one, rows) for one, rows in zip(series, train_rows, strict=True)]
    own = [_own_scale(past, log, by_range) for past in pasts]
    _, centre, spread = np.array(own).T
    lends = (spread > 0) & (np.array([len(past) for past in pasts]) >= ENOUGH_ROWS)
    share, usual = 1.0, 1.0
    if lends.any():
        share = float(np.median(spread[lends] / np.hypot(centre, spread)[lends]))
        usual = float(np.median(spread[lends]))
    scales = {
        one.id: _borrowing(scale, len(past), share, usual)
        for one, scale, past in zip(series, own, pasts, strict=True)
    }
    features = _feature_scales(series, train_rows)
    # Where nothing varies, the digits of the constant are all there is to forecast.
    narrow = spread.any() and _fit_float32([*scales.values(), *features])
    dtype = "float32" if narrow else "float64"
    return Scaling(log, by_range, many, scales, features, share, usual, dtype)


def wants_log(series: Sequence[Series], train_rows: Ints, season: int = 1) -> bool:
    """Whether the training values are positive, and their changes grow with their level.

    This is Box and Cox's test, with Laplace errors, on the changes over one season.
    """
    gain, count = 0.0, 0
    for one, rows in zip(series, train_rows, strict=True):
        y = one.y[:rows]
        if (y <= 0).any():
            return False
        # The test does not depend on the unit, and sums of the raw values could overflow.
        y = y / y.max()
        lag = season if len(y) > 2 * season else 1
        if len(y) < ENOUGH_ROWS or not (change := np.abs(y[lag:] - y[:-lag]).mean()):
            continue
        logs = np.log(np.maximum(y, np.finfo(float).tiny))
        log_change = max(np.abs(logs[lag:] - logs[:-lag]).mean(), np.finfo(float).tiny)
        gain += np.log(change) - np.log(log_change) - logs.mean()
        count += 1
    return bool(gain > LOG_MARGIN * count)


def _fit_float32(scales: Sequence[Scale]) -> bool:
    unit, centre, spread = np.array(scales).T
    sizes = np.concatenate([unit, spread])
    in_range = FLOAT32_RANGE[0] < sizes.min() and sizes.max() < FLOAT32_RANGE[1]
    return bool(in_range and (np.abs(centre) <= LARGEST_OFFSET * spread).all())


def _past(series: Series, rows: int) -> Floats:
    y = series.y[: max(rows, 1)]
    observed = series.observed[: len(y)]
    return y[observed] if observed.any() else y


def _own_scale(values: Floats, log: bool, by_range: bool) -> Scale:
    unit = 1.0
    if log:
        lowest = values.min()
        unit = float(lowest / 4 if lowest > 0 else np.abs(values).mean() / 10 or 1)
        values = np.arcsinh(values / unit)
    low, high = float(values.min()), float(values.max())
    middle, reach = low / 2 + high / 2, high / 2 - low / 2
    if by_range or not reach:
        return unit, middle, reach
    # Squares of the raw values could overflow or vanish.
    within = (values - middle) / reach
    return unit, middle + reach * float(within.mean()), reach * float(within.std())


def _borrowing(own: Scale, rows: int, usual_share: float, usual_spread: float) -> Scale:
    unit, centre, spread = own
    if spread and rows >= ENOUGH_ROWS:
        return own
    return unit, centre, max(spread, usual_share * abs(centre)) or usual_spread


def _feature_scales(series: Sequence[Series], train_rows: Ints) -> tuple[Scale, ...]:
    parts = [one.features[:rows] for one, rows in zip(series, train_rows, strict=True)]
    own = (_own_scale(column, False, False) for column in np.concatenate(parts).T)
    return tuple(_borrowing(scale, ENOUGH_ROWS, 1.0, 1.0) for scale in own)
