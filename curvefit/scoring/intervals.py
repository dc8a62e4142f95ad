"""Prediction intervals from held-out errors (split conformal), a step and a series at a time.

An error is divided by how much its series moved just before the forecast. That makes errors of
large and small series, and of calm and lively stretches, comparable, and suits an unseen series.
"""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.windows import Panel, Windows

# With fewer errors than this, a step's own 90% quantile is noisier than one pooled over the steps.
OWN_QUANTILE_ERRORS = 100
# The movement of fewer rows than this says too little, so that of the other series is borrowed.
OWN_MOVEMENT_ROWS = 5
# Enough changes for their mean to be steady under heavy tails.
MOVEMENT_ROWS = 500


class Movement:
    """The recent mean absolute change over a season, before any origin of a panel."""

    def __init__(self, panel: Panel, season: int, horizon: int) -> None:
        self._season = season
        self._least_rows = max(3 * season, 2 * horizon)
        self._totals = np.empty(len(panel.y))
        for start, one in zip(panel.starts, panel.series, strict=True):
            y = one.y
            changes = np.abs(np.diff(y, prepend=y[0]))
            if season < len(y):
                # A little of the step's change stays, as an exact sine has none over its season.
                changes[season:] = 0.05 * changes[season:] + np.abs(y[season:] - y[:-season])
            np.cumsum(changes, out=self._totals[start : start + len(y)])
        lengths = np.minimum(panel.lengths, MOVEMENT_ROWS)
        early = self._totals[panel.starts + lengths - 1] / lengths
        levels = np.abs(panel.y[panel.starts])
        usable = (lengths >= OWN_MOVEMENT_ROWS) & (levels > 0)
        self._relative = np.median(early[usable] / levels[usable]) if usable.any() else 0.1

    def before(self, windows: Windows) -> Floats:
        """`(windows, 1)`"""
        last = windows.positions(-1, 0)[:, 0]
        # The first season has only changes over a step, which are left out once others can serve.
        skipped = np.where(windows.origin >= self._season + OWN_MOVEMENT_ROWS, self._season, 1)
        known = np.maximum(windows.origin - skipped, 1)
        rows = np.minimum(
            np.maximum(np.minimum(known // 3, MOVEMENT_ROWS), self._least_rows), known
        )
        recent = (self._totals[last] - self._totals[last - rows]) / rows
        # A flat stretch does not promise a flat future.
        own = np.maximum(recent, 0.1 * (self._totals[last] - self._totals[last - known]) / known)
        borrowed = self._relative * np.abs(windows.panel.y[last])
        return np.where(windows.origin >= OWN_MOVEMENT_ROWS, own, borrowed)[:, None]


@dataclass(frozen=True)
class Calibration:
    """Absolute errors over their movement, `(windows, steps)`, NaN where there is none.

    `independent` counts the forecasts among them whose targets do not overlap.
    """

    errors: Floats
    independent: float

    @classmethod
    def of(cls, windows: Windows, residuals: Floats, movement: Floats) -> "Calibration":
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.where(movement > 0, np.abs(residuals) / movement, np.nan)
        errors[np.isinf(errors)] = np.nan
        useful = windows[np.flatnonzero(~np.isnan(errors).all(axis=1))]
        blocks = (useful.origin - useful.origin[:1]) // residuals.shape[1]
        return cls(errors, len(set(zip(useful.which.tolist(), blocks.tolist(), strict=True))))

    def __add__(self, other: "Calibration") -> "Calibration":
        return Calibration(
            np.concatenate([self.errors, other.errors]), self.independent + other.independent
        )

    def warning(self, level: float) -> str | None:
        """Given where not even one independent forecast is expected outside the interval."""
        needed = np.ceil(round(100 / (100 - level), 6))
        if self.independent >= needed:
            return None
        return (
            f"Too little data to calibrate the {level:g}% intervals, so take them as rough: they "
            f"need {needed:.0f} held-out forecasts that do not overlap, "
            f"and have {self.independent:.0f}."
        )

    def widths(self, level: float, steps: int) -> Floats:
        """Half-widths in units of movement, `(steps,)`.

        Steps with few errors share one shape of errors, whose size is a power of the step. Past
        the last error, widths go on by that power, and at least as those of a random walk do.
        """
        counts = (~np.isnan(self.errors)).sum(axis=0)
        if not counts.any():
            return np.zeros(steps)
        seen = np.flatnonzero(counts)
        errors, share, ahead = self.errors[:, seen], level / 100, seen + 1
        power = _growth(np.nanmean(errors, axis=0), ahead)
        widths = _conformal_quantile(errors / ahead**power, share) * ahead**power
        for step in np.flatnonzero(counts[seen] >= OWN_QUANTILE_ERRORS):
            widths[step] = _conformal_quantile(errors[:, step], share)
        wanted = np.arange(1, steps + 1)
        beyond = np.maximum(wanted / ahead[-1], 1) ** max(power, 0.5)
        return np.interp(wanted, ahead, widths) * beyond * self._allowance(share)

    def _allowance(self, share: float) -> float:
        """Overlapping forecasts repeat one another's errors, so few independent ones say less
        than their count suggests: widen as Student's t widens the normal."""
        from scipy.special import ndtri, stdtrit

        freedom = 2 + self.independent * np.sqrt(self.errors.shape[1])
        return float(stdtrit(freedom, (1 + share) / 2) / ndtri((1 + share) / 2))


def bounds(panel: Panel, forecast: Floats, width: Floats) -> tuple[Floats, Floats]:
    """Of `(series, steps)` forecasts. A series that was never negative is taken to stay so."""
    never_negative = (np.minimum.reduceat(panel.y, panel.starts) >= 0)[:, None]
    floor = np.where(never_negative & (forecast >= 0), 0, -np.inf)
    return np.maximum(forecast - width, floor), forecast + width


def _growth(sizes: Floats, ahead: Ints) -> float:
    """The power of the step by which errors grow, between none and a wrong slope's."""
    if len(ahead) < 2 or sizes.min() <= 0:
        return 0.0
    return float(np.clip(np.polyfit(np.log(ahead), np.log(sizes), 1)[0], 0, 1))


def _conformal_quantile(errors: Floats, share: float) -> float:
    """The error that a new one stays under with probability `share`.

    Past the largest error that was seen, the tail is taken to be exponential.
    """
    ordered = np.sort(errors[~np.isnan(errors)])
    count = len(ordered)
    rank = (count + 1) * share
    if rank <= count:
        return float(np.interp(rank, np.arange(count + 1), np.append(0, ordered)))
    return float(ordered[-1] - ordered.mean() * np.log((count + 1) * (1 - share)))
