"""Phases of the season that have always been zero, such as the Sundays of a ledger of orders."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Bools, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage, by_series, end_of, rows_until, target_rows
from curvefit.forecasting.chain.wording import NAMED
from curvefit.models.distribution import Distribution
from curvefit.text import some

# A phase must have come this many times, and chance must leave one empty in fewer series than this.
FEWEST_CYCLES, CHANCE = 6, 1e-3


@dataclass(frozen=True)
class Closed:
    """The `phases` of one series, counted from the row after the position `end`."""

    end: float
    phases: tuple[int, ...]


@dataclass(frozen=True)
class ClosingTimes(Stage):
    """No effect and no shift of level reaches the rows at which a series is `closed`."""

    closed: dict[str, Closed]
    period: int
    kind: Literal["closing times"] = "closing times"

    def kept(self, before: Dataset, after: Dataset) -> Dataset:
        """What a later stage made of `before`, but for the closed rows."""
        series = (
            replace(new, y=np.where(self._rows(old, before.step), old.y, new.y))
            if old.id in self.closed
            else new
            for old, new in zip(before.series, after.series, strict=True)
        )
        return replace(after, series=tuple(series))

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        shut = np.zeros(forecast.mean.shape, dtype=bool)
        for series, places in by_series(dataset, windows):
            if series.id in self.closed:
                rows = target_rows(series, windows.origin[places], shut.shape[1])
                shut[places] = self._rows(series, dataset.step)[rows]
        return forecast.map(lambda values: np.where(shut, 0.0, values))

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        return self.backward(forecast, dataset, windows)

    def notes(self, dataset: Dataset) -> list[str]:
        where = f" in {some(list(self.closed), NAMED)}" if dataset.id_name else ""
        return [
            f"{dataset.y_name} has always been zero at the same times of each season{where}, as "
            "if closed, and so is forecast to be zero then."
        ]

    def _rows(self, series: Series, step: Step) -> Bools:
        own = self.closed[series.id]
        return np.isin(_phases(series, step, self.period, own.end), own.phases)


def learn_closing_times(history: Dataset, period: int) -> ClosingTimes | None:
    closed = {}
    for series in (one for one in history.series if not one.y.all()):
        phases = _phases(series, history.step, period, end := end_of(series))[series.observed]
        counts = np.bincount(phases, minlength=period)
        zeros = np.bincount(phases, series.y[series.observed] == 0, period)
        is_open = zeros < counts
        by_chance = ((zeros[is_open].sum() + 0.5) / (counts[is_open].sum() + 1)) ** counts
        shut = ~is_open & (counts >= FEWEST_CYCLES) & (period * by_chance < CHANCE)
        if shut.any() and is_open.any():
            closed[series.id] = Closed(end, tuple(np.flatnonzero(shut).tolist()))
    return ClosingTimes(closed, period) if closed else None


def _phases(series: Series, step: Step, period: int, end: float) -> Ints:
    """Doors open by the local clock, which may skip a row or repeat one."""
    if step.timezone and not step.on_the_clock:
        return step.clock_steps(series.x) % period
    return (np.arange(len(series)) - rows_until(series, end)) % period
