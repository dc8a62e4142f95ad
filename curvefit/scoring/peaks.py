"""How well forecasts follow the height of a curve's peaks."""

import numpy as np
import pandas as pd

from curvefit.data.arrays import Floats, Ints
from curvefit.scoring.metrics import unit_of

# A peak tops everything within this share of a cycle. Above a half, so that a lesser bump midway
# between two peaks is not one; well below 1, so that a cycle may run short.
REACH = 0.6
# Peaks vary only if their deviation passes this share of the wave's swing, which sampling a fixed
# sine off its crests stays under, and this many deviations of the noise.
LEAST_OF_SWING = 0.02
LEAST_OF_NOISE = 1.4
# A curve with no season has cycles only if it resembles itself this much, one cycle on.
LEAST_AUTOCORRELATION = 0.25
LEAST_PEAKS = 3


def peak_pairs(actual: Floats, predicted: Floats, season: int) -> tuple[Floats, Floats]:
    """The true and the predicted maximum of each cycle of `actual`, one stretch of one series.

    NaN is unobserved. Both are empty where the curve has no cycles or its peaks barely vary.
    """
    nothing = np.empty(0), np.empty(0)
    if np.isfinite(actual).sum() < 2 * LEAST_PEAKS:
        return nothing
    unit = unit_of(np.nanmax(np.abs(actual)))
    actual = actual / unit
    cycle = season if season > 1 else _cycle_length(actual)
    if not 1 < cycle <= len(actual) / 2:
        return nothing
    wave = actual - _around(actual, cycle // 2).mean().to_numpy()
    crests = _crests(wave, cycle)
    true_peaks = _around(actual, cycle // 3).max().to_numpy()[crests]
    if len(crests) < 2 or true_peaks.std() <= max(
        LEAST_OF_SWING * (np.nanmax(wave) - np.nanmin(wave)), LEAST_OF_NOISE * _noise(actual, cycle)
    ):
        return nothing
    scored = np.where(np.isnan(actual), np.nan, predicted)
    return true_peaks * unit, _around(scored, cycle // 3).max().to_numpy()[crests]


def peak_response(true_peaks: Floats, predicted_peaks: Floats) -> float | None:
    """Slope of predicted against true peak height: 1 follows the peaks, 0 ignores them."""
    if len(true_peaks) < LEAST_PEAKS or not np.isfinite(predicted_peaks).all():
        return None
    if np.ptp(true_peaks) <= 1e-12 * np.abs(true_peaks).max():
        return None
    unit = unit_of(np.abs(true_peaks).max())
    heights, predicted = ((peaks - peaks.mean()) / unit for peaks in (true_peaks, predicted_peaks))
    return float(heights @ predicted / (heights @ heights))


def _around(values: Floats, reach: int) -> "pd.api.typing.Rolling":
    return pd.Series(values).rolling(2 * reach + 1, center=True, min_periods=1)


def _crests(wave: Floats, cycle: int) -> Ints:
    """The row of each cycle's top. One near an end may be the flank of a peak outside."""
    reach, margin = int(REACH * cycle), max(1, cycle // 4)
    rows = np.flatnonzero((wave == _around(wave, reach).max().to_numpy()) & (wave > 0))
    rows = rows[np.diff(rows, prepend=-cycle) > reach]
    return rows[(rows >= margin) & (rows < len(wave) - margin)]


def _cycle_length(values: Floats) -> int:
    """The lag of the first hump of the autocorrelation, or 1 where there is none."""
    rows, known = np.arange(len(values)), np.isfinite(values)
    line = np.polyval(np.polyfit(rows[known], values[known], deg=1), rows)
    power = np.abs(np.fft.rfft(np.where(known, values - line, 0), 2 * len(rows))) ** 2
    likeness = np.fft.irfft(power)[: len(rows) // LEAST_PEAKS]
    humps = np.split(likeness, np.flatnonzero(np.diff(likeness > 0)) + 1)
    if len(humps) < 3 or humps[2].max() < LEAST_AUTOCORRELATION * likeness[0]:
        return 1
    return len(humps[0]) + len(humps[1]) + int(humps[2].argmax())


def _noise(values: Floats, cycle: int) -> float:
    """The deviation of white noise, from second differences.

    A sharp wave inflates those, so they are also taken after subtracting the cycle before.
    """
    bends = np.diff(values, 2) / 6**0.5, np.diff(values[cycle:] - values[:-cycle], 2) / 12**0.5
    sizes = [np.nanmedian(np.abs(bend)) for bend in bends if np.isfinite(bend).any()]
    return 1.4826 * float(min(sizes, default=0))
