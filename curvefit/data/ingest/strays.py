"""A mistyped x, such as 2201 for 2019, which would otherwise pass for the end of a long gap."""

import numpy as np

from curvefit.data.arrays import Axis, Ints
from curvefit.data.ingest.faults import UnevenError
from curvefit.data.ingest.points import Observations
from curvefit.data.notes import written
from curvefit.data.tables import Table

# A few values of x at most are strays, among at least so many others.
MOST_STRAYS, FEWEST_OTHERS = 3, 8
# A shorter gap, in usual steps, does little harm.
SHORTEST_GAP = 20
# The same for a row that also breaks the file's order. A year is 12 steps of monthly data.
SHORTEST_GAP_OUT_OF_ORDER = 3


def require_no_stray_x(points: Observations, table: Table, step: float) -> None:
    """Refuse a few x beyond a gap that is longer than all the rest, or that break the rows' order.

    `step` is in units of x, or in seconds.
    """
    x = np.unique(points.x)
    if len(x) <= FEWEST_OTHERS:
        return
    t = (x - x[0]) / np.timedelta64(1, "s") if x.dtype.kind == "M" else x
    step = max(step, float(np.median(np.diff(t))))
    for count in range(1, min(MOST_STRAYS, len(x) - FEWEST_OTHERS) + 1):
        for rest in (slice(0, len(x) - count), slice(count, len(x))):
            inner, (low, high) = t[rest], x[rest][[0, -1]]
            gap = inner[0] - t[count - 1] if rest.start else t[-count] - inner[-1]
            # Gaps that keep growing, as on a logarithmic scale, are the data's own.
            if gap < SHORTEST_GAP_OUT_OF_ORDER * max(step, np.diff(inner).max()):
                continue
            strays = np.flatnonzero((points.x < low) | (points.x > high))
            far = gap > max(inner[-1] - inner[0], SHORTEST_GAP * step)
            if (far and len(strays) < len(points.x) / 4) or _break_the_order(points, strays):
                raise _mistyped(points, strays, x[rest], table)


def _mistyped(points: Observations, strays: Ints, others: Axis, table: Table) -> UnevenError:
    at, zone = strays[np.argmin(points.rows[strays])], points.timezone
    return UnevenError(
        f"{table.name} has x = {written(points.x[at:], zone)} on {table.places[points.rows[at]]}, "
        f"far from the other rows, which run from {written(others, zone)} to "
        f"{written(others[-1:], zone)}. If it is mistyped, correct it; if not, remove it.",
        lambda: dict.fromkeys(points.ids_at(strays), "has an x far from all others"),
    )


def _break_the_order(points: Observations, strays: Ints) -> bool:
    """Whether the rows of a stray's series are in order in the file, with it in their midst."""
    own = points.which == points.which[strays[0]]
    own[strays] = False
    rows = points.rows[own]
    if len(rows) < FEWEST_OTHERS or len(strays) > MOST_STRAYS:
        return False
    ordered = len(np.unique(np.sign(np.diff(rows)))) == 1
    return bool(ordered and rows.min() < points.rows[strays[0]] < rows.max())
