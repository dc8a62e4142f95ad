"""How much a forecast may be off because its effects are only estimates.

The models have absorbed any error of an effect at the drivers' recent values. What remains is that
error times the plan's distance from those values: next to nothing for an ordinary plan, and much
for a price never tried or an event seen twice.
"""

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.forecasting.chain.effects.model import Response
from curvefit.models.distribution import MEDIAN, SCORES

# The models are taken to lean on the same phase of this many last seasons.
RECENT_CYCLES = 4
# In log y, or y over its level. A wider interval would say no more.
LARGEST_ERROR = 1.0


def standard_errors(response: Response, columns: Floats, rows: Ints, period: int) -> Floats:
    """Of the effects' sum at `rows`, which are `(origins, horizon)` and each start at an origin."""
    steps = np.arange(rows.shape[1])
    cycles = period * np.arange(1, RECENT_CYCLES + 1)[:, None, None]
    recent = columns[np.maximum(rows[:, :1] + steps % period - cycles, 0)].mean(axis=0)
    drivers, dates = np.split(columns[rows] - recent, [len(response.covariance)], axis=-1)
    covariance = np.reshape(response.covariance, (drivers.shape[-1],) * 2)
    variance = ((drivers @ covariance) * drivers).sum(axis=-1) + dates**2 @ response.variances
    return np.sqrt(variance.clip(0, LARGEST_ERROR**2))


def widened(quantiles: Floats, errors: Floats, log: bool, level: float) -> Floats:
    """Each quantile's distance from the median, and that which `errors` bring, in quadrature."""
    median, moves = quantiles[..., MEDIAN, None], errors[..., None] * SCORES
    added = np.abs(median) * np.expm1(moves) if log else level * moves
    return median + np.sign(SCORES) * np.hypot(quantiles - median, added)
