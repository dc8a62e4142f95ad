"""Daily shapes that follow the local clock, while the rows follow true time."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY, MONDAY, Step
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage, by_series, target_rows
from curvefit.models.distribution import Distribution

# The shape is that of the last weeks, as it may change with the time of year.
SHAPE_DAYS, FEWEST_DAYS = 56, 3
# So many days either side of a change show which clock a series keeps to.
DAYS_COMPARED = 14
# Finer steps would take more room than the shape is worth.
SHORTEST_STEP = 60


@dataclass(frozen=True)
class LocalTime(Stage):
    """The models see each series as if the clocks had always been `offset` seconds from UTC.

    `shapes` has, by id, the usual value at each step of a local week, about the day's mean.
    """

    offset: float
    shapes: dict[str, tuple[float, ...]]
    kind: Literal["local time"] = "local time"

    def forward(self, dataset: Dataset) -> Dataset:
        series = (replace(one, y=one.y - self._moved(one, dataset.step)) for one in dataset.series)
        return replace(dataset, series=tuple(series))

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        moved = np.zeros_like(forecast.mean)
        for series, places in by_series(dataset, windows):
            rows = target_rows(series, windows.origin[places], moved.shape[1])
            moved[places] = self._moved(series, dataset.step)[rows]
        return forecast.map(lambda values: values + moved)

    def notes(self, dataset: Dataset) -> list[str]:
        return [f"Daily shapes follow local time in {dataset.step.timezone} when clocks change."]

    def _moved(self, series: Series, step: Step) -> Floats:
        """What each row gains by the clocks being other than at `offset`."""
        shape = np.array(self.shapes.get(series.id, [0.0]))
        fixed = (series.x - (MONDAY - np.timedelta64(round(self.offset), "s"))) // step.duration
        return shape[step.clock_steps(series.x) % len(shape)] - shape[fixed % len(shape)]


def learn_local_time(history: Dataset) -> LocalTime | None:
    """None unless the clocks of the zone change, and by a whole number of steps."""
    step = history.step
    if not step.timezone or step.on_the_clock or step.span < SHORTEST_STEP or DAY % step.span:
        return None
    end = max(one.x[-1] for one in history.series)
    offsets = _offsets(end + np.arange(-12, 13) * np.timedelta64(30, "D"), step)
    if not np.ptp(offsets) or np.ptp(offsets) % step.span:
        return None
    shapes = {
        one.id: tuple(_shape(one, step).tolist())
        for one in history.series
        if one.observed.sum() >= FEWEST_DAYS * DAY / step.span and _keeps_local_time(one, step)
    }
    return LocalTime(float(offsets[12]), shapes) if shapes else None


def _offsets(x: Axis, step: Step) -> Floats:
    return (step.local(x) - x) / np.timedelta64(1, "s")


def _swings(series: Series, rows: slice, per_day: int) -> pd.Series:
    """The observed values less the mean of the day around each."""
    y = pd.Series(series.y[rows]).where(series.observed[rows])
    return y - y.rolling(per_day, center=True, min_periods=1).mean()


def _keeps_local_time(series: Series, step: Step) -> bool:
    """People do, unlike the sun and the tides. Before any change, people are the likelier cause."""
    changes = np.flatnonzero(np.diff(_offsets(series.x, step)))
    if not len(changes):
        return True
    per_day = round(DAY / step.span)
    reach = DAYS_COMPARED * per_day
    rows = slice(max(changes[-1] - reach, 0), changes[-1] + reach)
    x, swings = series.x[rows], _swings(series, rows, per_day)

    def misfit(steps: Ints) -> float:
        return (swings - swings.groupby(steps % per_day).transform("median")).abs().mean()

    local, true = misfit(step.clock_steps(x)), misfit((x - MONDAY) // step.duration)
    # The hours after a change may be too few, or too flat, to tell.
    return bool(local <= true * (1 + 1 / np.sqrt(len(x))))


def _shape(series: Series, step: Step) -> Floats:
    """The day's median shape, and as much of each weekday's own as stands out from the noise."""
    per_day = round(DAY / step.span)
    rows = slice(-SHAPE_DAYS * per_day, None)
    swings, steps = _swings(series, rows, per_day), step.clock_steps(series.x[rows])
    day = swings.groupby(steps % per_day).median().reindex(range(per_day)).fillna(0).to_numpy()
    rest = (swings - day[steps % per_day]).groupby(steps % (7 * per_day))
    own = rest.median().reindex(range(7 * per_day)).fillna(0).to_numpy()
    # The variance of a median, where the noise is normal.
    noise = np.pi / 2 * (rest.var() / rest.count()).median()
    share = 1 - noise / own.var() if noise < own.var() else 0
    return np.tile(day, 7) + share * own
