"""Whether data is noise or a random walk, asked of the data itself.

A few hundred held-out errors cannot tell a slight gain from chance. Thousands of rows can tell a
slight autocorrelation from none.
"""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows

MOST_SERIES, MOST_ROWS, MOST_LAGS = 8, 4000, 40
# Autocorrelation counts if it explains this share of the variance, at this many standard errors.
LEAST_SHARE, SURE = 0.03, 5.0


def is_white(windows: Windows) -> bool:
    """Whether the values, or else their steps, show no autocorrelation (Box and Pierce's test)."""
    chosen = np.unique(windows.sample(MOST_SERIES).which)
    stretches = [windows.panel.series[index].y[-MOST_ROWS:] for index in chosen]
    return not (_correlated(stretches) and _correlated([np.diff(one) for one in stretches]))


def _correlated(stretches: list[Floats]) -> bool:
    excess, variance = 0.0, 0.0
    for values in stretches:
        rows, lags = len(values), min(MOST_LAGS, len(values) // 5)
        if lags and np.ptp(values):
            scaled = (values - values.mean()) / np.ptp(values)
            products = np.array([scaled[lag:] @ scaled[:-lag] for lag in range(1, lags + 1)])
            # In white noise, rows times the sum of squared correlations is chi-squared.
            excess += np.sum((products / (scaled @ scaled)) ** 2) - lags / rows
            variance += 2 * lags / rows**2
    return excess > max(LEAST_SHARE * len(stretches), SURE * variance**0.5)
