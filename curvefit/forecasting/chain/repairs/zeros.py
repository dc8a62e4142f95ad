"""Stretches of zeros that are no demand at all: before a launch, in a closure, after a stop."""

import numpy as np
from scipy.special import betaln

from curvefit.data.arrays import Bools
from curvefit.data.series import Series
from curvefit.forecasting.chain.intermittent import is_demand
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs.repair import Kind, Repair, runs

# A shorter run inside a series is a spike's business.
SHORTEST_CLOSURE = 4
# Fewer zeros at the end, or fewer than two weeks of them, are more likely a pause.
SHORTEST_STOP = 6
# A stretch must be this many times as long as the series' ordinary runs of zeros,
TIMES_ORDINARY = 3
# and chance must bring so long a one to fewer series than this.
CHANCE = 1e-3
# The longest few runs may all be closures, so they are not the ordinary ones.
MOST_CLOSURES = 4
# A series that comes down to zero by itself is below this share of its usual size beside the zeros.
ABRUPT = 0.3
NEIGHBOURS = 7


def find_zeros(series: Series, periods: Periods) -> list[Repair]:
    y = series.y
    zero = y == 0
    if zero.sum() < 2 or zero.sum() > len(y) - 2 or not is_demand(y):
        return []
    stretches = runs(zero)
    lengths = np.sort(stretches[:, 1] - stretches[:, 0])
    others = lengths[:-MOST_CLOSURES] if len(lengths) > MOST_CLOSURES else lengths[lengths < 3]
    ordinary = others[len(others) * 9 // 10] if len(others) else 0
    long = stretches[stretches[:, 1] - stretches[:, 0] >= max(TIMES_ORDINARY * ordinary, 2)]
    launch = int(np.argmin(zero))

    found = []
    for start, stop in long:
        kind: Kind = "launch" if start == 0 else "stop" if stop == len(y) else "closure"
        rest = np.concatenate([zero[launch:start], zero[stop:]])
        tries = len(rest) if kind == "closure" else 1
        if tries * _chance(stop - start, rest) > CHANCE or zeros_recur(zero, start, stop, periods):
            continue
        sizes = np.abs(y[~zero][:NEIGHBOURS] if start == 0 else y[:start][~zero[:start]])
        beside = sizes[-NEIGHBOURS:].mean()
        abrupt = beside >= ABRUPT * np.median(y[~zero])
        if kind == "launch" or (abrupt and stop - start >= SHORTEST_CLOSURE):
            if kind == "stop" and stop - start < shortest_stop(periods):
                kind = "closure"
            traits = {"log": kind == "closure", "doubtful": bool(stop == len(y))}
            usual = beside * (1 - rest.mean() * (ordinary > 0))
            found.append(Repair.of(kind, series.x[start:stop], 0, usual, **traits))
    return found


def shortest_stop(periods: Periods) -> int:
    return max(SHORTEST_STOP, 2 * min(periods.main, 7))


def _chance(length: int, rest: Bools) -> float:
    """Of so many zeros in a row, where their share is known only from the `rest` of the rows."""
    zeros, others = rest.sum() + 0.5, (~rest).sum() + 0.5
    return float(np.exp(betaln(zeros + length, others) - betaln(zeros, others)))


def zeros_recur(zero: Bools, start: int, stop: int, periods: Periods) -> bool:
    """Whether the same rows are zero a season away too, as a hotel's are each winter."""
    length = stop - start
    for lag in (periods.main, *periods.others):
        for first in (start - lag, start + lag):
            inside = lag > length and 0 <= first <= len(zero) - length
            if inside and zero[first : first + length].mean() > 0.7:
                return True
    return False
