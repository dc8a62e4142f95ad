"""Whether data is noise or a random walk, asked of the data itself.

A few hundred held-out errors cannot tell a slight gain from chance. Thousands of rows can tell a
slight autocorrelation from none.
"""

from collections.abc import Sequence

import numpy as np

from curvefit.data.arrays import Floats

MOST_LAGS = 40
# Autocorrelation counts if it explains this share of the variance, at this many standard errors.
LEAST_SHARE, SURE = 0.03, 5.0


def is_white(stretches: Sequence[Floats]) -> bool:
    """Whether the values, or else their steps, show no autocorrelation (Box and Pierce's test)."""
    return not (_correlated(stretches) and _correlated([np.diff(one) for one in stretches]))


def _correlated(stretches: Sequence[Floats]) -> bool:
    excess, variance = 0.0, 0.0
    for values in stretches:
        rows, lags = len(values), min(MOST_LAGS, len(values) // 5)
        if lags and np.ptp(values):
            scaled = values / np.ptp(values) - np.mean(values / np.ptp(values))
            products = np.array([scaled[lag:] @ scaled[:-lag] for lag in range(1, lags + 1)])
            # In white noise, rows times the sum of squared correlations is chi-squared.
            excess += np.sum((products / (scaled @ scaled)) ** 2) - lags / rows
            variance += 2 * lags / rows**2
    return excess > max(LEAST_SHARE * len(stretches), SURE * variance**0.5)
