"""`--resample` and `--aggregate`: any rows, such as a ledger of orders, as one value a step."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Axis, Bools
from curvefit.data.ingest.points import Observations
from curvefit.data.ingest.resampling import (
    aggregated,
    leaps_of,
    merged,
    parsed_step,
    starts_of,
    usual_step,
)
from curvefit.data.ingest.spacing import STRAY, Spacing, find_spacing
from curvefit.data.notes import written
from curvefit.data.steps import DAY, MONDAY, ONE_DAY, Step
from curvefit.data.tables import Table
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig
from curvefit.text import counted

TOTALS = ("sum", "count")
"""For these, a step with no row is zero."""
VERBS = {"sum": "Summed", "mean": "Averaged", "count": "Counted"}
# Rows at odd times stop early if this share of the other periods went on later, and had at least
# the second share of their rows then.
USUALLY, NOTABLE = 0.95, 0.02
# It takes so many periods to tell what is usual.
FEWEST_PERIODS = 3


def resampled(
    points: Observations, table: Table, config: DataConfig, ys: int, for_a_run: bool = False
) -> tuple[Observations, Spacing]:
    """The first `ys` columns take the statistic of --aggregate, and the inputs their mean.

    New rows `for_a_run` may be few, and their unfinished periods are left out all the same.
    """
    asked, statistic = (config.resample or "auto").strip(), config.aggregate or "mean"
    rows, totals = len(points.x), statistic in TOTALS
    if statistic == "count":
        ones = (np.where(np.isnan(one), np.nan, 1.0) for one in points.values[:ys])
        points = replace(points, values=(*ones, *points.values[ys:]))
    statistics = ["sum" if totals else statistic] * ys + ["mean"] * (len(points.values) - ys)
    spacing = None
    if asked.lower() == "auto":
        distinct = merged(points, statistics)
        if len(distinct.x) == len(distinct.starts):
            raise DataError("x never changes, so there is nothing to resample. Choose another --x.")
        step = usual_step(distinct)
        distinct = _over_the_ledger(distinct, ys) if totals else distinct
        if spacing := find_spacing(distinct.x, distinct.starts, points.timezone):
            points = distinct
    else:
        step = parsed_step(asked, points)
    if spacing is None:
        if config.aggregate:
            points = _whole_periods(points, step, ys, totals, table, for_a_run)
        points = aggregated(points, step, statistics)
        points = _over_the_ledger(points, ys) if totals else points
        spacing = Spacing(step, leaps_of(points, step))
    table.add_note(
        f"{VERBS.get(statistic, f'Took the {statistic} of')} {counted(rows, 'row')} in steps of "
        f"{spacing.step}, each named by its start.{' A step with no row is 0.' * totals}"
    )
    return points, spacing


def _over_the_ledger(points: Observations, ys: int) -> Observations:
    """Each series from the ledger's first step to its last: an item that did not sell sold 0."""
    x = points.x[points.valued(ys)]
    if len(points.starts) == 1 or not len(x):
        return points
    count, lasts = len(points.x), np.append(points.starts[1:], len(points.x)) - 1
    padded = points[np.concatenate([np.arange(count), points.starts, lasts])]
    padded.x[count:] = np.repeat([x.min(), x.max()], len(lasts))
    for values in padded.values[:ys]:
        values[count:] = 0
    padded = padded[np.lexsort((padded.x, padded.which))]
    return padded[~padded.repeats]


def _whole_periods(
    points: Observations, step: Step, ys: int, totals: bool, table: Table, for_a_run: bool
) -> Observations:
    """Without an unfinished last period, nor a first whose total lacks its beginning."""
    x = np.unique(points.x[points.valued(ys)])
    starts = starts_of(x, step) if len(x) else x
    periods = len(np.unique(starts))
    if periods < FEWEST_PERIODS and not (for_a_run and len(x) > periods):
        return points
    late, early = _partial_ends(x, starts, step)
    dropped = np.zeros(len(points.x), dtype=bool)
    if late and totals:
        dropped |= points.x < step.advance(starts[:1], np.array([1]))[0]
        table.add_note(
            f"Left out the first period, from {written(starts, step.timezone)}: its rows begin "
            f"only at {written(x, step.timezone)}."
        )
    if early:
        last = points.x >= starts[-1]
        table.add_note(
            f"Left out the last period, from {written(starts[-1:], step.timezone)}, as it is "
            f"unfinished: its rows end at {written(x[-1:], step.timezone)}."
        )
        if points.x.max() == x[-1]:
            dropped |= last
        else:
            # Its inputs still begin the future that the later rows plan.
            emptied = (np.where(last, np.nan, one) for one in points.values[:ys])
            points = replace(points, values=(*emptied, *points.values[ys:]))
    if dropped.all():
        raise DataError(f"{table.name} holds no whole step of {step}. Give more of its rows.")
    return points[~dropped]


def _partial_ends(x: Axis, starts: Axis, step: Step) -> tuple[bool, bool]:
    """Whether rows at `x` begin late in their first period, and end early in their last."""
    stops = step.advance(starts, np.ones(len(x), dtype=int))
    if step.frequency and step.span > DAY:
        x, starts, stops = (step.local(one).astype("datetime64[D]") for one in (x, starts, stops))
        days = np.unique(x).astype("datetime64[us]")
        spacing = find_spacing(days, np.array([0]), None)
        if spacing and spacing.step.span > DAY:
            return _room_for_a_step(days, starts[0], stops[-1], spacing.step)
        # A week that ends on Saturday is whole where no Sunday ever has a row.
        weekdays = np.bincount((days - MONDAY).astype("timedelta64[D]").astype(int) % 7, None, 7)
        usual = (weekdays > NOTABLE * weekdays.max()).tolist()
        if np.ptp(x) < np.timedelta64(6, "D"):
            usual[:5] = [True] * 5
        end = x[-1] + ONE_DAY
        before, after = np.busday_count([starts[0], end], [x[0], stops[-1]], usual)
        # One day at the start is more often a holiday than a late beginning.
        return before > step.span / DAY / 20, after > 0
    spacing = find_spacing(x, np.array([0]), step.timezone)
    if spacing and (spacing.leaps == 1).all():
        return _room_for_a_step(x, starts[0], stops[-1], spacing.step)
    if len(np.unique(starts)) < FEWEST_PERIODS:
        return False, False
    first, last = starts == starts[0], starts == starts[-1]
    return (
        _usually(x - starts < x[0] - starts[0], starts, ~first),
        _usually(stops - x < stops[-1] - x[-1], starts, ~last),
    )


def _room_for_a_step(x: Axis, start: Axis, stop: Axis, step: Step) -> tuple[bool, bool]:
    """Whether evenly stepped `x` leaves out a step after `start`, and one before `stop`."""
    before, after = step.advance(x[[0, -1]], np.array([-1, 1]))
    if step.size is not None:
        start, stop = start - STRAY * step.size, stop - STRAY * step.size
    return bool(before >= start), bool(after < stop)


def _usually(beyond: Bools, starts: Axis, others: Bools) -> bool:
    """Whether nearly all of the `others`' periods have rows that are `beyond`."""
    periods, reached = (len(np.unique(starts[rows])) for rows in (others, others & beyond))
    return bool(reached >= USUALLY * periods and beyond[others].mean() > NOTABLE)
