"""The rows before many origins as one array. A past is a column, oldest row first.

NaN marks a row that was not observed, or that lies before the series' start.
"""

import numpy as np

from curvefit.data.arrays import Bools, Floats
from curvefit.data.windows import Windows

# With this share of zeros, the median is far below the mean, and a planner needs the mean.
INTERMITTENT_ZEROS = 0.3
RECENT_ROWS = 200
# Logs of a past are not carried beyond about twenty times its highest value.
MOST_GROWTH = 3.0


def pasts_of(windows: Windows, most_rows: int) -> Floats:
    """`(rows, windows)`. A past with nothing observed keeps its last filled value."""
    rows = int(np.clip(windows.origin.max(initial=1), 1, most_rows))
    places = windows.positions(-rows, 0)
    seen = windows.panel.observed[places] & (np.arange(rows, 0, -1) <= windows.origin[:, None])
    seen[:, -1] |= ~seen.any(axis=1)
    return np.ascontiguousarray(np.where(seen, windows.panel.y[places], np.nan).T)


def intermittent(past: Floats) -> Bools:
    """Whether it is never negative, and often zero of late."""
    recent = past[-RECENT_ROWS:]
    zeros, seen = np.sum(recent == 0, axis=0), np.sum(~np.isnan(recent), axis=0)
    return (zeros > INTERMITTENT_ZEROS * seen) & ~np.any(recent < 0, axis=0)


class PastScale:
    """Pasts on a scale near 1, as logs where that is asked and they are positive, and the way back.

    `unit` is what 1 on that scale is usually worth, so that errors of logs and of values compare.
    """

    def __init__(self, past: Floats, log: bool) -> None:
        low, high = np.nanmin(past, axis=0), np.nanmax(past, axis=0)
        self.logged = log & (low > 0) & (high > low)
        self._floor = np.where(low >= 0, 0, -np.inf)
        self._offset = np.where(self.logged, 0, low)
        self._size = np.where(high > low, high - self._offset, 1)
        self.past = (past - self._offset) / self._size
        # Values that lie 600 orders of magnitude apart have no ratio.
        np.log(np.maximum(self.past, np.finfo(float).tiny), out=self.past, where=self.logged)
        self.unit = self._size * np.exp(self.logged * np.nanmean(self.past, axis=0))

    def restored(self, values: Floats) -> Floats:
        """`(..., pasts)`. A past that was never negative stays so."""
        values = np.where(self.logged, np.exp(np.minimum(values, MOST_GROWTH)), values)
        return np.maximum(values * self._size + self._offset, self._floor)


def bridged(past: Floats, seasons: list[int]) -> Floats:
    """With every gap after a series' start filled: by the value before it, moved as the season
    before moved. Only earlier rows are read, so that no gap is better known than it was."""
    past, season = past.copy(), seasons[0] if seasons else len(past)
    gaps = np.isnan(past) & (np.cumsum(~np.isnan(past), axis=0) > 0)
    low, high = np.nanmin(past, axis=0), np.nanmax(past, axis=0)
    for row in np.flatnonzero(gaps.any(axis=1)):
        move = np.nan_to_num(past[row - season] - past[row - season - 1]) if row > season else 0
        np.copyto(past[row], np.clip(past[row - 1] + move, low, high), where=gaps[row])
    return past
