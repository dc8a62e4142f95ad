"""Rows that are odd enough to be told of, though too mild for a forecast to leave out.

A repair changes the forecast, so it waits for a gross fault. A list of anomalies changes nothing,
and can take every row that chance would hardly bring.
"""

import numpy as np
from scipy.special import stdtrit

from curvefit.data.arrays import Bools, Floats
from curvefit.data.series import Series
from curvefit.forecasting.chain.effects.evidence import MOST_ROWS, level_of, open_rows
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.regression import background, regress
from curvefit.forecasting.chain.repairs.baseline import LEAST_NOISE, running_median
from curvefit.forecasting.chain.repairs.spikes import recurs

# Normal noise brings an anomaly to this share of series, however long they are.
CHANCE = 0.005
FEWEST_ROWS = 15
# With more zeros than this, a sale is no anomaly, and neither is a zero.
MANY_ZEROS = 0.1
# Counts below this are skewed, and this power of them is not.
SMALL_COUNT, EVEN_POWER = 50, 2 / 3
# However steady a count is, it may be this far off by rounding alone.
ROUNDING = 1.5
# A large anomaly hides the smaller ones, so the search is made again without it.
ROUNDS = 4
# A row is also judged by this many rows around it, and by its phase of the season. Their spreads
# are rough, so only this share of them counts.
SURROUNDINGS, LOCAL = 41, 0.75


def unusual_rows(series: Series, recorded: Floats, log: bool, periods: Periods) -> dict[int, float]:
    """The value that the other rows lead one to expect, for each row that is far from it.

    `series` has been through the chain, and `recorded` is its y as it was before.
    """
    first = max(len(series) - MOST_ROWS, 0)
    y, used = series.y[first:], open_rows(series, periods.main)[first:].copy()
    recorded = recorded[first:][used]
    if used.sum() < FEWEST_ROWS or (recorded == 0).mean() > MANY_ZEROS:
        return {}
    counts = recorded.min() >= 0 and np.median(recorded) < SMALL_COUNT and not (recorded % 1).any()
    log, level = log and y[used].min() > 0 and not counts, level_of(series)
    values = np.log(np.where(used, y / level, 1)) if log else y / level
    values = values.clip(0) ** EVEN_POWER if counts else values

    design = np.hstack([*background(len(y), periods).values()])
    departures, found = np.zeros(len(y)), []
    least = LEAST_NOISE * max(np.ptp(np.quantile(values[used], [0.1, 0.9])), 1e-3)
    for _ in range(ROUNDS):
        departures[used] = regress(values, used, design, design[:, :0], robust=False).departures
        far = _far(departures, used, design.shape[1], periods.main, least)
        if not far.any():
            break
        found += np.flatnonzero(far).tolist()
        used &= ~far

    expected = values - departures
    expected = expected.clip(0) ** (1 / EVEN_POWER) if counts else expected
    expected = level * (np.exp(expected) if log else expected)
    return {
        first + row: float(expected[row])
        for row in found
        if abs(y[row] - expected[row]) > ROUNDING * counts and not recurs(departures, row, periods)
    }


def _far(departures: Floats, used: Bools, parameters: int, period: int, least: float) -> Bools:
    """Of the rows `used`. An anomaly draws its neighbours' departures out, so only peaks count."""
    sizes, phases = np.abs(departures[used]), np.flatnonzero(used) % period
    typical = 1.48 * np.median(sizes)
    spread = np.sqrt(np.mean(np.minimum(sizes, 3 * typical) ** 2))
    by_phase = np.zeros(period)
    if len(sizes) >= SURROUNDINGS // 2 * period:
        for phase in np.unique(phases):
            by_phase[phase] = np.median(sizes[phases == phase])
    local = LOCAL * 1.48 * np.maximum(running_median(sizes, SURROUNDINGS), by_phase[phases])
    freedom = max(len(sizes) - parameters - 3, 2)
    bar = -stdtrit(freedom, CHANCE / (2 * len(sizes))) * np.maximum(local, max(spread, least))
    beside = np.maximum(np.append(sizes[1:], 0), np.append(0, sizes[:-1]))
    over = sizes > np.maximum(bar, beside)
    far = np.zeros_like(used)
    far[used] = over & (sizes > sizes[over].max(initial=0) / 2)
    return far
