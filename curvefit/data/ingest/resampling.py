"""Uneven points averaged onto even steps. Nothing is interpolated, so no step sees a later one."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Ints
from curvefit.data.ingest.notes import quoted
from curvefit.data.ingest.points import Points
from curvefit.data.ingest.spacing import Spacing, find_spacing, frequency_of
from curvefit.data.steps import DAY, YEAR, Step
from curvefit.errors import DataError

MONTHS = {r"M[SE]?|(?i:mo|months?|monthly)": 1, r"(?i:q[se]?|quarters?|quarterly)": 3,
          r"(?i:y[se]?|years?|yearly)": 12}  # fmt: skip
SECONDS = {r"us": 1e-6, r"ms": 1e-3, r"(?i:s|secs?|seconds?)": 1, r"(?i:t|mins?|minutes?)": 60,
           r"(?i:h|hours?|hourly)": 3600, r"(?i:d|days?|daily)": DAY,
           r"(?i:w|weeks?|weekly)": 7 * DAY}  # fmt: skip
ROUND_SECONDS = [unit * count for unit in (1, 60) for count in (1, 2, 5, 10, 15, 30)] + [
    3600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 7 * 24, 14 * 24)
]
# Steps of days count from a Monday, so that weeks begin on one.
MONDAY = np.datetime64("1970-01-05", "us")


def resample(points: Points, asked: str) -> tuple[Points, Spacing]:
    """Each step holds the mean of the points from its x up to the next step's."""
    if asked.strip().lower() == "auto":
        distinct = _averaged(points)
        if len(distinct.x) == len(distinct.starts):
            raise DataError("x never changes, so there is nothing to resample. Choose another --x.")
        if spacing := find_spacing(distinct.x, distinct.starts, points.timezone):
            return distinct, spacing
        step = _usual_step(distinct)
    else:
        step = _parsed_step(asked.strip(), points)
    counts = _counts(points.x, step)
    binned = _averaged(replace(points, x=counts))
    leaps = np.diff(binned.x) * binned.follows
    return replace(binned, x=_starts_of(binned.x, step)), Spacing(step, leaps)


def _averaged(points: Points) -> Points:
    firsts = np.flatnonzero(~points.repeats)
    means = []
    for values in points.values:
        read = ~np.isnan(values)
        counts = np.add.reduceat(read, firsts, dtype=float)
        sums = np.add.reduceat(np.where(read, values, 0), firsts)
        means.append(sums / np.where(counts > 0, counts, np.nan))
    return replace(points[firsts], values=tuple(means))


def _usual_step(points: Points) -> Step:
    """A round step near the median one."""
    rises = np.diff(points.x)[points.follows]
    if points.x.dtype.kind != "M":
        return Step(float(f"{np.median(rises):.0e}"))
    seconds = float(np.median(rises / np.timedelta64(1, "s")))
    if seconds > 21 * DAY:
        months = min((1, 3, 6, 12), key=lambda one: abs(math.log(one * YEAR / 12 / seconds)))
        return Step(None, f"{months}MS", points.timezone)
    rounded = [float(f"{seconds:.0e}")] if seconds < 1 else ROUND_SECONDS
    nearest = min(rounded, key=lambda one: abs(math.log(one / seconds)))
    return Step(None, frequency_of(nearest), points.timezone)


def _parsed_step(asked: str, points: Points) -> Step:
    if points.x.dtype.kind != "M":
        size = float(pd.to_numeric(asked, errors="coerce"))
        if 0 < size < math.inf:
            return Step(float(asked))
        raise DataError(
            f"x holds numbers, so --resample takes a number above 0 or auto, not {quoted(asked)}."
        )
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)? *([A-Za-z]+)", asked)
    count, unit = (float(found[1] or 1), found[2]) if found else (0, "")
    for pattern, months in MONTHS.items():
        if re.fullmatch(pattern, unit) and count > 0 and count * months % 1 == 0:
            return Step(None, f"{count * months:.0f}MS", points.timezone)
    for pattern, seconds in SECONDS.items():
        if re.fullmatch(pattern, unit) and 0 < count * seconds < 100 * YEAR:
            return Step(None, frequency_of(count * seconds), points.timezone)
    raise DataError(
        "x holds dates, so --resample takes a time such as 10s, 15min, 1h, 1D, 1W, 1month "
        f"or auto, not {quoted(asked)}."
    )


def _counts(x: Axis, step: Step) -> Ints:
    """Whole steps from the origin to each x."""
    if step.size is not None:
        if np.abs(x).max() >= 2**52 * step.size:
            raise DataError(f"A step of {step} is too small for this x. Give --resample more.")
        # 0.3 / 0.1 is just under 3.
        return np.floor(x / step.size + 1e-9).astype(np.int64)
    if step.months:
        return step.local(x).astype("datetime64[M]").astype(np.int64) // step.months
    clock = step.local(x) if step.span % DAY == 0 else x
    return (clock - MONDAY) // np.timedelta64(round(step.span * 1e6), "us")


def _starts_of(counts: Ints, step: Step) -> Axis:
    if step.size is not None:
        return step.advance(np.zeros(len(counts)), counts)
    origin = np.array([np.datetime64(0, "us") if step.months else MONDAY])
    on_clock = step.months or step.span % DAY == 0
    return step.advance(np.repeat(step.utc(origin) if on_clock else origin, len(counts)), counts)
