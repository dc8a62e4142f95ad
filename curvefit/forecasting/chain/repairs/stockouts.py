"""Runs of zeros in a series that otherwise keeps well away from zero.

An item runs out again and again, so its zeros are too many to be outliers, and too short and too
common to be closures. What gives them away is that no noise of the other rows could reach them.
"""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Series
from curvefit.forecasting.chain.intermittent import is_demand
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs.repair import Repair, runs
from curvefit.forecasting.chain.repairs.zeros import ABRUPT, NEIGHBOURS, shortest_stop, zeros_recur

# A lone zero is a spike's business.
SHORTEST = 2
# With more zeros than this, they are how the series is, and the forecast must allow for them.
MOST_ZEROS = 0.2
FEWEST_ROWS = 12
# The noise as a share of the level. Counts this steady have a mean of 12, and no zeros by chance.
MOST_NOISE = 0.29


def find_stockouts(recorded: Series, adjusted: Series, periods: Periods) -> list[Repair]:
    """`adjusted` is without its known effects, so the zeros of a holiday are no longer in it."""
    y, period = adjusted.y, periods.within(len(adjusted))
    zero, selling = recorded.y == 0, adjusted.observed & (recorded.y > 0) & (y > 0)
    if zero.sum() < SHORTEST or selling.sum() < FEWEST_ROWS or not is_demand(recorded.y):
        return []
    phases, usual = np.arange(len(y)) % period, np.median(y[selling])
    sold, rows = (np.bincount(phases, one, period) for one in (selling, adjusted.observed))
    is_open = adjusted.observed & (sold > rows / 2)[phases]
    empty = zero & is_open & (y < ABRUPT * usual)
    if not SHORTEST <= empty.sum() <= MOST_ZEROS * is_open.sum():
        return []
    logs = np.log(np.where(selling, y, np.nan))
    if min(_noise(logs, lag) for lag in {1, period}) > MOST_NOISE:
        return []

    found = []
    for start, stop in runs(zero):
        before = y[:start][selling[:start]][-NEIGHBOURS:]
        if empty[start:stop].sum() < SHORTEST or zeros_recur(zero, start, stop, periods):
            continue
        pending = bool(stop == len(y))
        if pending and stop - start >= shortest_stop(periods):
            continue
        if len(before) and before.mean() >= ABRUPT * usual:
            first, last = start + np.flatnonzero(empty[start:stop])[[0, -1]]
            x = recorded.x[first : stop if pending else last + 1]
            found.append(Repair.of("stock-out", x, 0, before.mean(), log=True, doubtful=pending))
    return found


def _noise(logs: Floats, lag: int) -> float:
    """A standard deviation, from the mean size of the changes over `lag` rows."""
    changes = np.abs(logs[lag:] - logs[:-lag])
    changes = changes[~np.isnan(changes)]
    return (
        float(changes.mean() * np.sqrt(np.pi) / 2) if len(changes) >= FEWEST_ROWS // 2 else np.inf
    )
