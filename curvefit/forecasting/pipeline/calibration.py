"""From the models' own quantiles to intervals that hold."""

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.data.windows import Windows
from curvefit.models.distribution import MEDIAN, SCORES, Distribution, normal_scores
from curvefit.scoring.inflation import Inflation
from curvefit.scoring.intervals import Movement

# The central intervals that are calibrated. Other quantiles take a factor between theirs.
SHARES = np.array([0.9, 0.5, 0.98])
# A normal distribution's deviation, in its mean absolute deviations.
NORMAL_DEVIATION = np.sqrt(np.pi / 2)
# A side of an interval that has no width of its own is held to this share of the other's.
THINNEST_SIDE = 0.05


def with_quantiles(forecast: Distribution, windows: Windows, season: int) -> Distribution:
    """Where the model gives none, or claims certainty of a series that moves, they are those of a
    seasonal random walk, for calibration to put right."""
    given = forecast.quantiles
    certain = np.True_ if given is None else given[..., :1] == given[..., -1:]
    if not certain.any():
        return forecast
    horizon = forecast.mean.shape[1]
    movement = Movement(windows.panel, season, horizon).before(windows)
    deviation = NORMAL_DEVIATION * movement * np.sqrt(1 + np.arange(horizon) // season)
    walk = forecast.mean[..., None] + deviation[..., None] * SCORES
    return Distribution(forecast.mean, walk if given is None else np.where(certain, walk, given))


def conformity_scores(forecast: Distribution, actual: Floats) -> Floats:
    """Each error over the half-width on its side: `(windows, horizon, SHARES)`."""
    centre = forecast.at([0.5])
    below, above = centre - forecast.at((1 - SHARES) / 2), forecast.at((1 + SHARES) / 2) - centre
    error = actual[..., None] - centre
    side = np.maximum(np.where(error > 0, above, below), THINNEST_SIDE * np.maximum(above, below))
    return np.divide(np.abs(error), side, out=np.full(side.shape, np.nan), where=side > 0)


def inflated(forecast: Distribution, inflation: Inflation) -> Distribution:
    """`inflation` has a row of cells for each window."""
    quantiles = forecast.quantiles
    assert quantiles is not None
    order = np.argsort(SHARES)
    anchors = normal_scores((1 + SHARES[order]) / 2)
    factors = inflation.cells[..., None] * np.interp(
        np.abs(SCORES), anchors, inflation.levels[order]
    )
    centre = quantiles[..., MEDIAN, None]
    return Distribution(forecast.mean, np.sort(centre + (quantiles - centre) * factors))


def never_negative(windows: Windows) -> Bools:
    """Of the rows before each origin: `(windows, 1)`."""
    series, places = windows.panel.series, zip(windows.which, windows.origin, strict=True)
    return np.array([series[i].y[:rows].min() >= 0 for i, rows in places], dtype=bool)[:, None]


def floored(forecast: Distribution, windows: Windows) -> Distribution:
    """A series that was never negative is taken to stay so, unless its forecast says otherwise."""
    assert forecast.quantiles is not None
    holds = never_negative(windows) & (forecast.mean >= 0)
    floor = np.where(holds, 0, -np.inf)[..., None]
    return Distribution(forecast.mean, np.maximum(forecast.quantiles, floor))
