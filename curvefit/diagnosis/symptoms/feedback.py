"""Forecasts that explode or die out only when they are fed back as the next window.

Dying out is right where the far future cannot be foretold, and growing is right on a trend. So
the model is held against a linear autoregression on the same windows, which is fed back too.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import Diagnosis
from curvefit.diagnosis.ridge import cross_validated_ridge
from curvefit.diagnosis.sample import ScoredSample, rms
from curvefit.diagnosis.symptoms.collapse import EXPLODED

STEPS, STARTS, LEAST_EXAMPLES, MOST_LAGS = 200, 16, 30, 64
# The swing is measured over this many steps at the end.
LATE = 64
# The autoregression is steady if it keeps this share of the data's deviation, within this many of
# its ranges.
STEADY, BOUNDED = 0.6, 1.5
# Shares of the autoregression's swing. Under FADED a model is said to fade; under DEAD it is flat.
# Over GROWN it is said to grow.
FADED, DEAD, GROWN = 0.4, 0.05, 3.0

REMEDY = (
    "Train it to forecast all the steps that you need at once, with that many outputs, or train "
    "on windows with a little noise added. If you never feed it back, this does you no harm."
)


def fed_back(sample: ScoredSample, found: Diagnosis) -> Diagnosis:
    """`found`, or the fault that shows when the forecasts are fed back."""
    known = np.isfinite(sample.actual[:, 0])
    if sample.feed_back is None or known.sum() < LEAST_EXAMPLES:
        return found
    rows = np.linspace(0, len(known) - 1, STARTS).astype(int)
    centre, spread, starts = sample.centre[rows], sample.spread[rows], sample.values[rows]
    reach = np.ptp(sample.values)
    linear = cross_validated_ridge(sample.values[known, -MOST_LAGS:], sample.actual[known, :1])[1]
    reference = _rolled_out(lambda values: linear(values[:, -MOST_LAGS:]), starts)
    if not _typical(np.abs(reference).max(axis=1)) < BOUNDED * reach:
        return found
    model = sample.feed_back()
    path = _rolled_out(lambda values: (model(centre + spread * values) - centre) / spread, starts)

    # For each step, whether most of the paths have left the data far behind.
    outside = np.maximum.accumulate(~(np.abs(path) < EXPLODED * reach), axis=1).mean(axis=0) > 0.5
    one_step = "One horizon ahead the forecasts are sound, but fed back as inputs they"
    if outside.any():
        step = int(outside.argmax()) + 1
        cause = (
            f"{one_step} explode: after {step} steps they pass {EXPLODED} times the data's range."
        )
        return Diagnosis("diverged", cause, REMEDY, evidence={"fed_back_steps": step})
    due = _swing(reference)
    if _swing(path) > GROWN * max(due, 1):
        grows = f"Fed back as inputs, its forecasts grow far past the data within {STEPS} steps."
        return replace(found, cause=f"{found.cause} {grows}")
    if due < STEADY or (kept := _swing(path) / due) > FADED:
        return found
    left = f"after {STEPS} steps they swing {kept:.0%} as much as a linear model's"
    if kept < DEAD:
        cause = f"{one_step} die out: {left}."
        return Diagnosis("flat", cause, REMEDY, evidence={"fed_back_steps": STEPS})
    return replace(found, cause=f"{found.cause} Fed back as inputs, its forecasts fade: {left}.")


def _rolled_out(forecast: Callable[[Floats], Floats], windows: Floats) -> Floats:
    """`(windows, STEPS)`"""
    path, window = windows, windows.shape[1]
    while path.shape[1] < window + STEPS:
        path = np.hstack([path, forecast(path[:, -window:])])
    return path[:, window : window + STEPS]


def _swing(paths: Floats) -> float:
    return _typical(np.array([rms(path - path.mean()) for path in paths[:, -LATE:]]))


def _typical(values: Floats) -> float:
    return float(np.median(np.nan_to_num(values, nan=np.inf)))
