"""Rows gathered into even steps. Nothing is interpolated, so no step sees a later one."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.ingest.points import Observations
from curvefit.data.ingest.spacing import frequency_of
from curvefit.data.notes import quoted
from curvefit.data.steps import DAY, MONDAY, WEEK, YEAR, Step
from curvefit.errors import DataError

MONTHS = {r"M[SE]?|(?i:mo|months?|monthly)": 1, r"(?i:q[se]?|quarters?|quarterly)": 3,
          r"(?i:y[se]?|years?|yearly)": 12}  # fmt: skip
SECONDS = {r"us": 1e-6, r"ms": 1e-3, r"(?i:s|secs?|seconds?)": 1, r"(?i:t|mins?|minutes?)": 60,
           r"(?i:h|hours?|hourly)": 3600, r"(?i:d|days?|daily)": DAY,
           r"(?i:w|weeks?|weekly)": WEEK}  # fmt: skip
ROUND_SECONDS = [unit * count for unit in (1, 60) for count in (1, 2, 5, 10, 15, 30)] + [
    3600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 7 * 24, 14 * 24)
]


def aggregated(points: Observations, step: Step, statistics: Sequence[str]) -> Observations:
    """A point for each step that has rows, named by its start, with a statistic of each column."""
    return merged(replace(points, x=starts_of(points.x, step)), statistics)


def starts_of(x: Axis, step: Step) -> Axis:
    """The start of the step that each x lies in."""
    origin = _origin(x, step)
    counts, which = np.unique(_counts(x, step, origin), return_inverse=True)
    return step.advance(np.repeat(origin, len(counts)), counts)[which]


def leaps_of(points: Observations, step: Step) -> Ints:
    """The steps from each of the `aggregated` points to the next of its series."""
    if step.on_the_clock:
        return np.diff(_counts(points.x, step, _origin(points.x, step))) * points.follows
    return np.rint(np.diff(points.x) / (step.size or step.duration)).astype(int) * points.follows


def merged(points: Observations, statistics: Sequence[str]) -> Observations:
    """One point for each x. `statistics` has pandas's name of one for each column."""
    firsts = ~points.repeats
    groups = np.cumsum(firsts)

    def reduced(values: Floats, statistic: str) -> Floats:
        grouped = pd.Series(values).groupby(groups, sort=False)
        return np.where(grouped.count() > 0, grouped.agg(statistic), np.nan)

    return replace(points[firsts], values=tuple(map(reduced, points.values, statistics)))


def usual_step(points: Observations) -> Step:
    """A round step near the median one."""
    rises = np.diff(points.x)[points.follows]
    if points.x.dtype.kind != "M":
        return Step(float(f"{np.median(rises):.0e}"))
    seconds = float(np.median(rises / np.timedelta64(1, "s")))
    if seconds > 21 * DAY:
        months = min((1, 3, 6, 12), key=lambda one: abs(math.log(one * YEAR / 12 / seconds)))
        return Step(None, f"{months}MS", points.timezone)
    rounded = [float(f"{seconds:.0e}")] if seconds < 1 else ROUND_SECONDS
    return _step_of(min(rounded, key=lambda one: abs(math.log(one / seconds))), points)


def parsed_step(asked: str, points: Observations) -> Step:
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
            return _step_of(count * seconds, points)
    raise DataError(
        "x holds dates, so --resample takes a time such as 10s, 15min, 1h, 1D, 1W, 1month "
        f"or auto, not {quoted(asked)}."
    )


def _step_of(seconds: float, points: Observations) -> Step:
    """Steps of several hours keep their time of day when the clocks change."""
    step = Step(None, frequency_of(seconds), points.timezone)
    hours = 3600 < seconds < DAY and seconds % 3600 == DAY % seconds == 0
    if hours and np.ptp(step.local(points.x) - points.x):
        return replace(step, schedule=((0, round(WEEK / seconds)),))
    return step


def _origin(x: Axis, step: Step) -> Axis:
    """The start of a step, `(1,)`. Steps count from a local midnight, and weeks from a Monday."""
    if step.size is not None:
        return np.zeros(1)
    if step.on_the_clock:
        return step.utc(np.array([np.datetime64(0, "us") if step.months else MONDAY]))
    first = x.min(keepdims=True)
    return MONDAY - (step.local(first) - first)


def _counts(x: Axis, step: Step, origin: Axis) -> Ints:
    """Whole steps from the origin to each x."""
    if step.size is not None:
        if np.abs(x).max() >= 2**52 * step.size:
            raise DataError(f"A step of {step} is too small for this x. Give --resample more.")
        # 0.3 / 0.1 is just under 3.
        return np.floor(x / step.size + 1e-9).astype(np.int64)
    if step.months:
        return step.local(x).astype("datetime64[M]").astype(np.int64) // step.months
    return step.clock_steps(x) if step.on_the_clock else (x - origin) // step.duration
