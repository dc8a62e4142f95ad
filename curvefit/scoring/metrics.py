"""Forecast errors, from sums that can be added up a chunk of windows at a time."""

import math
from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Errors:
    """In the data's units, but `smape` in percent and the last three fractions. None is undefined.

    `wape` is the sum of the absolute errors over that of the absolute values, and `bias` the same
    with the errors' signs: above zero, the forecasts were too high.
    """

    mse: float | None
    rmse: float | None
    mae: float | None
    r2: float | None
    mase: float | None
    smape: float | None
    coverage: float | None
    wape: float | None = None
    bias: float | None = None


def seasonal_scale(y: Floats, observed: Bools, season: int) -> float:
    """MASE's divisor: the mean absolute change over a season, or over a step if none fits.

    NaN where the change is only rounding noise, as in an exact sine.
    """
    lag = season if len(y) > season else 1
    changes = np.abs(y[lag:] - y[:-lag])[observed[lag:] & observed[:-lag]]
    if not changes.size or changes.mean() <= 1e-9 * np.ptp(y):
        return np.nan
    return float(changes.mean())


def unit_of(size: Floats | float) -> Floats:
    """A power of two near `size`. Dividing by it is exact, and keeps squares of 1e±300 in range."""
    return np.ldexp(0.5, np.frexp(size)[1])


class Tally:
    """Running sums for each series. `scales` are MASE's divisors, `(series,)`.

    `centres` are any values near each series' level: sums of squares are taken around them, so
    that R² keeps its digits where a small signal rides on a large offset.
    """

    def __init__(self, scales: Floats, centres: Floats) -> None:
        self._scales, self._centres = scales, centres
        self._units = unit_of(np.fmax(scales, np.abs(centres)))
        self._sums = np.zeros((10, len(scales)))

    @np.errstate(invalid="ignore", over="ignore")
    def add(
        self,
        which: Ints,
        actual: Floats,
        predicted: Floats,
        bounds: tuple[Floats, Floats] | None = None,
    ) -> None:
        """Count `(windows, horizon)` forecasts, and their intervals. NaN is not scored."""
        scored, units = ~np.isnan(actual), self._units[which, None]
        lower, upper = bounds or (np.full_like(actual, np.nan),) * 2
        bounded, covered = ~np.isnan(lower), (lower <= actual) & (actual <= upper)
        actual, predicted = actual / units, predicted / units
        error, level = predicted - actual, actual - self._centres[which, None] / units
        size = np.abs(predicted) + np.abs(actual)
        relative = 200 * np.abs(error) / np.where(size == 0, 1, size)
        terms = (scored, bounded, covered, relative, error, np.abs(error), np.abs(actual), level)
        for sums, term in zip(self._sums, (*terms, error**2, level**2), strict=True):
            sums += np.bincount(which, np.sum(term, axis=1, where=scored), len(sums))

    def overall(self) -> Errors | None:
        """Over every scored point, but `mase` and `smape` are means over the series, as in M4."""
        series = np.flatnonzero(self._sums[0])
        if not len(series):
            return None
        return _errors(self._figures(series[None, :])[0])

    def each(self) -> dict[int, Errors]:
        """By index, of the series that were scored."""
        series = np.flatnonzero(self._sums[0])
        figures = self._figures(series[:, None]) if len(series) else []
        return dict(zip(series.tolist(), map(_errors, figures), strict=True))

    @np.errstate(invalid="ignore", over="ignore", divide="ignore")
    def _figures(self, groups: Ints) -> list[list[float]]:
        """The fields of `Errors`, for each row of `(groups, series)`."""
        sums, own = self._sums[:, groups], self._units[groups]
        unit = own.max(axis=1, keepdims=True)
        count, bounded, covered, relative = sums[:4]
        signed, absolute, volume, level = sums[4:8] * (own / unit)
        squared, level_squared = sums[8:] * (own / unit) ** 2
        total, unit = count.sum(axis=1), unit[:, 0]

        means = level / count + self._centres[groups] / unit[:, None]
        means -= means[:, :1]
        between = count * (means - (np.sum(count * means, axis=1) / total)[:, None]) ** 2
        variation = np.sum(level_squared - level**2 / count + between, axis=1)
        varies = variation > 1e-12 * level_squared.sum(axis=1)
        scaled, has_scale = sums[5] / count / (self._scales[groups] / own), self._scales[groups] > 0
        mean_square = squared.sum(axis=1) / total
        figures = (
            # A square too small for a float is undefined, as one too large is: it is not zero.
            np.where(mean_square > 0, _or_nan(mean_square * unit * unit), mean_square),
            np.sqrt(mean_square) * unit,
            absolute.sum(axis=1) / total * unit,
            np.where(varies, 1 - squared.sum(axis=1) / variation, np.nan),
            np.sum(scaled, axis=1, where=has_scale) / has_scale.sum(axis=1),
            np.mean(relative / count, axis=1),
            covered.sum(axis=1) / bounded.sum(axis=1),
            absolute.sum(axis=1) / volume.sum(axis=1),
            signed.sum(axis=1) / volume.sum(axis=1),
        )
        return np.column_stack(figures).tolist()


def _or_nan(values: Floats) -> Floats:
    return np.where(values == 0, np.nan, values)


def _errors(figures: list[float]) -> Errors:
    return Errors(*(value if math.isfinite(value) else None for value in figures))
