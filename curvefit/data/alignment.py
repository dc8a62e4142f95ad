"""Finding one series' rows among another's, though x may have been rounded differently."""

import math

import numpy as np

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.ingest.spacing import STRAY
from curvefit.data.steps import Step


def in_steps(difference: Axis, step: Step) -> Floats:
    """A difference of x, in usual steps."""
    return (difference if step.size else difference / np.timedelta64(1, "s")) / step.span


def continued_to(x: Axis, last: Axis, step: Step) -> Axis:
    """`x` and the steps after it, as far as the one nearest to `last`."""
    if (steps := float(in_steps(last - x[-1], step))) <= 0:
        return x
    # Months differ in length, so a few more are made than the usual one would need.
    longer = np.concatenate([x, step.after(x, math.ceil(1.1 * steps) + 1)])
    return longer[: np.argmin(np.abs(longer - last)) + 1]


def rows_of(x: Axis, axis: Axis, step: Step) -> Ints:
    """The row of `axis` that each `x` is, or -1 where it is none."""
    rows = np.searchsorted(axis[:-1] + np.diff(axis) / 2, x)
    return np.where(np.abs(in_steps(axis[rows] - x, step)) <= STRAY, rows, -1)
