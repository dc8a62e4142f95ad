"""A sudden fall or leap from which a series finds its way back, as many did after a lockdown."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Series
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.repairs.baseline import (
    LEVEL_ROWS,
    Baseline,
    fit_baseline,
    running_median,
)
from curvefit.forecasting.chain.repairs.repair import Repair
from curvefit.forecasting.chain.repairs.shifts import (
    WIDTHS,
    find_shifts,
    recurs_yearly,
    stepping,
    steps_of,
)
from curvefit.forecasting.chain.repairs.spikes import LONGEST_SPIKE

# The opening step, as a multiple of the most that the level moves elsewhere in as long a time.
LEAD = 2.5
# It is over once the level is back within this share of that step.
BACK = 0.1
# If a step of the way back is this share of it, there were two shifts.
ABRUPT = 0.85
# It fills no more than this share of the rows, or it is how the series is.
LONGEST = 0.3


def find_disruption(
    series: Series, baseline: Baseline, flat: Floats, periods: Periods
) -> Repair | None:
    """The largest step of `flat`, which is the baseline's without its spikes, if it is undone."""
    width, rows = WIDTHS[0], len(flat)
    bends = _bends(baseline.pattern, periods.within(rows))
    steady = flat + bends
    steps, level = steps_of(steady, width), running_median(steady, LEVEL_ROWS)
    peak = int(np.argmax(np.abs(steps)))
    if not (size := steps[peak]) or recurs_yearly(steps, peak, periods):
        return None
    before = np.median(steady[max(peak - width - LEVEL_ROWS, 0) : peak - width + 1])
    start = peak - width + int(np.argmax((steady[peak - width :] - before) / size > 0.5))
    back = (level[peak + width :] - before) / size < BACK
    stop = peak + width + int(np.argmax(np.append(back, True)))
    length = stop - start
    if not LONGEST_SPIKE < length <= LONGEST * rows or stop > rows - LEVEL_ROWS:
        return None
    elsewhere = np.delete(level, slice(start, stop))
    moves = max(np.abs(elsewhere[length:] - elsewhere[:-length]).max(), baseline.least_noise)
    if abs(size) < LEAD * moves or (steps[start : stop + width] / size).min() < -ABRUPT:
        return None

    steady[start:stop] = np.linspace(before, np.median(steady[stop : stop + LEVEL_ROWS]), length)
    usual = baseline.restored(steady - bends)[start:stop]
    repair = Repair.of(
        "disruption", series.x[start:stop], series.y[start:stop].mean(), usual.mean()
    )
    return replace(repair, usual=tuple(usual.tolist()))


def shifts_beside(disruption: Repair, series: Series, y: Floats, periods: Periods) -> list[Repair]:
    """Those that show once it is bridged. `y` is the series' without its spikes."""
    rows, y, observed = disruption.rows(series), y.copy(), series.observed.copy()
    y[rows], observed[rows] = disruption.usual, False
    baseline = fit_baseline(y[None], periods.within(len(y)))
    if not stepping(baseline)[0]:
        return []
    bridged = replace(series, y=y, observed=observed)
    shifts = find_shifts(bridged, baseline[0], baseline.flat[0], periods)
    # The last of the recovery may pass for a step.
    own = range(rows.start - LEVEL_ROWS, rows.stop + LEVEL_ROWS)
    return [one for one in shifts if one.rows(series).start not in own]


def _bends(pattern: Floats, period: int) -> Floats:
    """The baseline's trend less its usual slope. That trend follows a recovery, and so hides it."""
    slopes = (pattern[period:] - pattern[:-period]) / period
    slopes = np.pad(slopes, (period // 2, period - period // 2), mode="edge")
    return np.cumsum(slopes - np.median(slopes))
