"""Phases of the season that have always been zero, such as the Sundays of a ledger of orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Bools, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.forecasting.chain.closing import Closing
from curvefit.forecasting.chain.stage import end_of, rows_until
from curvefit.forecasting.chain.wording import NAMED
from curvefit.text import some

# A phase must have come this many times, and chance must leave one empty in fewer series than this.
FEWEST_CYCLES, CHANCE = 6, 1e-3


@dataclass(frozen=True)
class Closed:
    """The `phases` of one series, counted from the row after the position `end`."""

    end: float
    phases: tuple[int, ...]


@dataclass(frozen=True)
class ClosingTimes(Closing):
    """No effect and no shift of level reaches the rows at which a series is `closed`."""

    closed: dict[str, Closed]
    period: int
    kind: Literal["closing times"] = "closing times"

    def kept(self, before: Dataset, after: Dataset) -> Dataset:
        """What a later stage made of `before`, but for the closed rows."""
        series = list(after.series)
        for place, closed in self.closed_rows(before, before.series):
            y = np.where(closed, before.series[place].y, series[place].y)
            series[place] = replace(series[place], y=y)
        return replace(after, series=tuple(series))

    def closed_rows(
        self, dataset: Dataset, series: Sequence[Series]
    ) -> Iterator[tuple[int, Bools]]:
        for place, one in enumerate(series):
            if own := self.closed.get(one.id):
                yield place, np.isin(_phases(one, dataset.step, self.period, own.end), own.phases)

    def notes(self, dataset: Dataset) -> list[str]:
        where = f" in {some(list(self.closed), NAMED)}" if dataset.id_name else ""
        return [
            f"{dataset.y_name} has always been zero at the same times of each season{where}, as "
            "if closed, and so is forecast to be zero then."
        ]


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
