"""The weekdays and hours on which a series is closed, told apart from rows missing by chance."""

import numpy as np

from curvefit.data.arrays import Axis, Bools, Ints
from curvefit.data.series import Series
from curvefit.data.steps import DAY, Step

# A step is still closed if it has a row in this share of weeks, as on a few December Sundays.
RARE = 0.1
# A row in so many last weeks may begin new opening hours, and so is never taken for a rare one.
LATEST_WEEKS = 2
# The chance allowed that rows missing at random pass for a closure.
FALSE_ALARM = 0.05
# With more of the open steps missing, the rows are events and follow no schedule.
MOST_MISSING = 0.4
# Steps in a week for each row: one open hour a day makes 24.
SPARSEST = 200
# One series' own closing days are judged by so many last weeks, since they may have changed.
RECENT_WEEKS = 8


def closed_steps(steps: Ints, per_day: int) -> Bools | None:
    """For each step of a week, whether it is closed. None where no schedule fits.

    `steps` are those that have a row, counted from a Monday's midnight. Whole weekdays are judged
    first, then times of day, then each step of the week, since each has less evidence behind it.
    """
    per_week = 7 * per_day
    weeks, slots = np.divmod(steps - steps.min() // per_week * per_week, per_week)
    rank = np.cumsum(np.bincount(weeks) > 0) - 1
    if (rank[-1] + 1) * per_week > SPARSEST * len(steps):
        return None
    seen = np.zeros((rank[-1] + 1, 7, per_day), dtype=bool)
    seen.reshape(-1, per_week)[rank[weeks], slots] = True
    due = np.ones_like(seen)
    due[0].flat[: steps.min() % per_week] = due[-1].flat[steps.max() % per_week + 1 :] = False

    closed = np.zeros((7, per_day), dtype=bool)
    closed |= _absent(seen.max(axis=2), due.max(axis=2), LATEST_WEEKS)[:, None]
    by_day = (one.reshape(-1, per_day) for one in (seen & ~closed, due & ~closed))
    closed |= _absent(next(by_day), next(by_day), 7 * LATEST_WEEKS)
    by_week = (one.reshape(-1, per_week) for one in (seen & ~closed, due & ~closed))
    closed |= _absent(next(by_week), next(by_week), LATEST_WEEKS).reshape(7, per_day)
    fits = (seen & ~closed).sum() >= (1 - MOST_MISSING) * (due & ~closed).sum()
    return closed.ravel() if fits else None


def is_open(series: Series, step: Step, x: Axis) -> Bools:
    """Whether `series` exists at each `x`. One shop of many may close when the others do not."""
    daily = step.frequency is not None and step.span >= 1 and DAY % step.span == 0
    if not daily or series.observed.all():
        return np.ones(len(x), dtype=bool)
    per_day = round(DAY / step.span)
    steps = step.clock_steps(series.x[series.observed])
    closed = closed_steps(steps[steps > steps[-1] - 7 * per_day * RECENT_WEEKS], per_day)
    if closed is None:
        return np.ones(len(x), dtype=bool)
    return ~closed[step.clock_steps(x) % len(closed)]


def _absent(seen: Bools, due: Bools, latest: int) -> Bools:
    """The columns of `(occasions, columns)` that are too empty for chance."""
    rows, chances = seen.sum(axis=0), due.sum(axis=0)
    empty = (rows <= RARE * chances) & ~seen[-latest - 1 :].any(axis=0)
    missing = ((chances - rows)[~empty].sum() + 1) / (chances[~empty].sum() + 2)
    # The logarithm of a bound on the binomial tail.
    tail = (chances - rows) * np.log(missing) + rows * np.log(np.maximum(chances, 1))
    tests = max(int(np.count_nonzero(chances)), 1)
    return empty & (chances > 1) & (tail < np.log(FALSE_ALARM / tests))
