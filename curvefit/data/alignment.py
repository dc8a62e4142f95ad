"""Finding one series' rows among another's, though x may have been rounded differently."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.ingest.spacing import STRAY
from curvefit.data.series import Series
from curvefit.data.steps import Step


def in_steps(difference: Axis, step: Step) -> Floats:
    """A difference of x, in usual steps."""
    return (difference if step.size else difference / np.timedelta64(1, "s")) / step.span


def continued_to(x: Axis, last: Axis, step: Step) -> Axis:
    """`x` and the steps after it, as far as the one nearest to `last`."""
    marks: tuple[Any, ...] = (*x[-3:], last)
    return np.concatenate([x, _steps_between(marks, step)]) if last > x[-1] else x


def padded_to(series: Series, last: Axis, step: Step, zeros: bool) -> Series:
    """With rows up to `last`: observed zeros, or else missing values."""
    x = continued_to(series.x, last, step)
    if not (added := len(x) - len(series)):
        return series
    return Series(
        series.id,
        x,
        np.append(series.y, np.full(added, 0.0 if zeros else series.y[-1])),
        np.append(series.observed, np.full(added, zeros)),
        np.vstack([series.features, np.repeat(series.features[-1:], added, axis=0)]),
        None if series.future is None else series.future[added:],
    )


def rows_of(x: Axis, axis: Axis, step: Step) -> Ints:
    """The row of `axis` that each `x` is, or -1 where it is none."""
    rows = np.searchsorted(axis[:-1] + np.diff(axis) / 2, x)
    return np.where(np.abs(in_steps(axis[rows] - x, step)) <= STRAY, rows, -1)


@lru_cache(maxsize=64)
def _steps_between(marks: tuple[Any, ...], step: Step) -> Axis:
    """`marks` are a series' last three x, which a panel mostly shares, and then the x to reach."""
    *end, last = marks
    # Months differ in length, so a few more are made than the usual one would need.
    count = math.ceil(1.1 * in_steps(last - end[-1], step)) + 1
    x = np.concatenate([end[-1:], step.after(np.array(end), count)])
    return x[1 : np.argmin(np.abs(x - last)) + 1]
