"""Structural time series models, each given by its variogram, and their exact forecasts.

    y = level + slope t + seasons + cycle + noise

The level is a random walk, whose slope is a constant plus an AR(1). A season's shape fades from
cycle to cycle, and the cycle is a damped cosine: an AR(1) where it is slow. The sum is an ARIMA
process, and Theta, damped Holt-Winters and the airline model are among its cases.

A candidate is a point of the unit cube, which sets every variance and rate. Values are measured
from the last one and taken newest first, so that a shorter past is a corner of the same matrices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curvefit.data.arrays import Floats

DIMENSIONS = 11
# Of a step's variance: it keeps the covariance positive definite.
JITTER = 1e-7


class Filter(NamedTuple):
    """One candidate's forecast, for a unit variance.

    `factor` is the past's Cholesky factor, which turns the past into its innovations. `weights`,
    `(horizon, rows)`, turns those into the forecast. `variances` is `(horizon, rows + 1)`: the
    forecast's, by the count of rows that there are.
    """

    factor: Floats
    weights: Floats
    variances: Floats


def variogram(candidate: Floats, lags: Floats, seasons: Sequence[int]) -> Floats:
    """Half the variance of the change over each of the `lags`."""
    noise, walk, drift, slope, damping, cycle, memory, period, size, fading, shape = candidate

    def between(share: float, low: float, high: float) -> float:
        return low * (high / low) ** share

    phi = 1 - between(damping, 0.02, 0.5)
    summed = lags * (1 + phi) / (1 - phi) - 2 * phi * (1 - phi**lags) / (1 - phi) ** 2
    turn = 2 * np.pi / between(2 * period, 4, 150) * (period < 0.5)
    total = between(noise, 0.01, 10) * (lags > 0)
    total += between(walk, 0.002, 2) * lags / 2
    total += between(drift, 1e-4, 10) * lags**2 / 2
    total += between(slope, 1e-5, 1) * summed / 2
    total += between(cycle, 0.01, 30) * (
        1 - np.exp(-lags / between(memory, 1, 50)) * np.cos(turn * lags)
    )
    for season in seasons:
        alike = np.exp(-2 * (np.sin(np.pi * lags / season) / between(shape, 0.1, 1.5)) ** 2)
        kept = np.exp(-lags / season * between(fading, 0.002, 0.2))
        total += between(size, 0.1, 300) * (1 - alike * kept)
    return total / total[1] + JITTER * (lags > 0)


def filter_of(candidate: Floats, rows: int, horizon: int, seasons: Sequence[int]) -> Filter:
    """For the `rows` values before the last one."""
    from scipy.linalg import cholesky, hankel, solve_triangular, toeplitz

    half = variogram(candidate, np.arange(rows + horizon + 1.0), seasons)
    behind, ahead = half[1 : rows + 1], half[1 : horizon + 1]
    past = behind[:, None] + behind - toeplitz(half[:rows])
    across = behind[:, None] + ahead - hankel(half[2 : rows + 2], half[rows + 1 :])
    factor = cholesky(past, lower=True, check_finite=False)
    weights = solve_triangular(factor, across, lower=True, check_finite=False).T
    explained = np.cumsum(np.pad(weights**2, ((0, 0), (1, 0))), axis=1)
    return Filter(factor, weights, np.maximum(2 * ahead[:, None] - explained, JITTER))
