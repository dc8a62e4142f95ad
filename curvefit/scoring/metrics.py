"""Forecast errors, from sums that can be added up a chunk of windows at a time."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Errors:
    """In the data's units, but `smape` in percent and `coverage` a fraction. None is undefined."""

    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    mase: float | None
    smape: float | None
    coverage: float | None


def seasonal_scale(y: Floats, observed: Bools, season: int) -> float:
    """MASE's divisor: the mean absolute change over a season, or over a step if none fits.

    NaN where the change is only rounding noise, as in an exact sine.
    """
    lag = season if len(y) > season else 1
    changes = np.abs(y[lag:] - y[:-lag])[observed[lag:] & observed[:-lag]]
    if not changes.size or changes.mean() <= 1e-9 * np.ptp(y):
        return np.nan
    return float(changes.mean())


class Tally:
    """Running sums for each series. `scales` are MASE's divisors, `(series,)`.

    `centres` are any values near each series' level: sums of squares are taken around them, so
    that R² keeps its digits where a small signal rides on a large offset.
    """

    def __init__(self, scales: Floats, centres: Floats) -> None:
        self._scales, self._centres = scales, centres
        self._sums = np.zeros((8, len(scales)))

    def add(
        self, which: Ints, actual: Floats, predicted: Floats, width: Floats | None = None
    ) -> None:
        """Count `(windows, horizon)` forecasts, and intervals of ± `width`. NaN is not scored."""
        scored = ~np.isnan(actual)
        with np.errstate(invalid="ignore", over="ignore"):
            miss = np.abs(predicted - actual)
            size = np.abs(predicted) + np.abs(actual)
            level = actual - self._centres[which, None]
            relative = 200 * miss / np.where(size == 0, 1, size)
            width = np.full(1, np.nan) if width is None else width
            bounded = np.broadcast_to(~np.isnan(width), miss.shape)
            terms = (scored, miss, miss**2, relative, level, level**2, bounded, miss <= width)
            for sums, term in zip(self._sums, terms, strict=True):
                sums += np.bincount(which, np.sum(term, axis=1, where=scored), len(sums))

    def overall(self) -> Errors | None:
        """Over every scored point, but `mase` and `smape` are means over the series, as in M4."""
        return self.of(np.flatnonzero(self._sums[0]))

    def of(self, series: Ints) -> Errors | None:
        count, miss, squared, relative, level, level_squared, bounded, covered = self._sums[
            :, series
        ]
        total = count.sum()
        if not total:
            return None
        means = level / count + self._centres[series]
        between = count @ (means - count @ means / total) ** 2 if len(series) > 1 else 0
        variation = (level_squared - level**2 / count).sum() + between
        scaled = (miss / count / self._scales[series])[~np.isnan(self._scales[series])]
        varies = variation > 1e-12 * level_squared.sum()
        return Errors(
            mse=_finite(squared.sum() / total),
            rmse=_finite(np.sqrt(squared.sum() / total)),
            mae=_finite(miss.sum() / total),
            r2=_finite(1 - squared.sum() / variation) if varies else None,
            mase=_finite(scaled.mean()) if scaled.size else None,
            smape=_finite((relative / count).mean()),
            coverage=_finite(covered.sum() / bounded.sum()) if bounded.any() else None,
        )


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
