"""The calendar columns inside an exported file, so that its user need only give dates."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.features.calendar import with_calendar
from curvefit.data.series import Dataset, Series
from curvefit.export.graph import Value

MINUTE, DAY = 60, 86_400
# The file knows the days from this long before the data to this long after, and fails on others.
DAYS_BEFORE, DAYS_AFTER = 10 * 366, 50 * 366


def local_seconds(dataset: Dataset, x: Axis) -> Ints:
    """Seconds since 1970 on the wall clock of the data's time zone."""
    return np.asarray(dataset.step.local(x)).astype("datetime64[s]").astype(np.int64)


def calendar_columns(dataset: Dataset, seconds: Value) -> Value:
    """`(batch, rows)` to `(batch, rows, columns)`.

    Each column follows from the day alone or from the time of day alone, so two tables hold all.
    """
    seen = local_seconds(dataset, np.concatenate([one.x for one in dataset.series]))
    days = DAY * np.arange(seen.min() // DAY - DAYS_BEFORE, seen.max() // DAY + DAYS_AFTER)
    kinds, kind_of_day = np.unique(_columns(dataset, days), axis=0, return_inverse=True)
    tick = np.gcd.reduce(seen, initial=MINUTE)
    times = _columns(dataset, np.arange(0, DAY, tick))

    graph, since = seconds.graph, seconds - days[0]
    # A negative place would count from the table's end.
    day = (since > -1).where(since / DAY, len(days))
    by_day = graph.op("Gather", kinds, graph.op("Gather", kind_of_day.astype(np.int32), day))
    by_time = graph.op("Gather", times - times[0], since.op("Mod", DAY) / tick)
    return (by_day + by_time).cast(np.float64)


def _columns(dataset: Dataset, seconds: Ints) -> Floats:
    x, blank = seconds.astype("datetime64[s]").astype("datetime64[us]"), np.zeros(len(seconds))
    dates = Series("", x, blank, blank.astype(bool), np.empty((len(x), 0)))
    on_the_wall = replace(dataset, series=(dates,), step=replace(dataset.step, timezone=None))
    return with_calendar(on_the_wall).series[0].features.astype(np.float32)
