"""The stages around the models: repairs and known effects on the way in, limits on the way out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter

from curvefit.data.arrays import Bools
from curvefit.data.features.seasons import MOST_SERIES, find_seasons
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.closing.days import ClosingDays, learn_closing_days
from curvefit.forecasting.chain.closing.times import ClosingTimes, learn_closing_times
from curvefit.forecasting.chain.effects import Effects
from curvefit.forecasting.chain.effects.learning import learn_effects
from curvefit.forecasting.chain.intermittent import Intermittent, learn_intermittent
from curvefit.forecasting.chain.limits import ValueLimits
from curvefit.forecasting.chain.local_time import LocalTime, learn_local_time
from curvefit.forecasting.chain.month_length import MonthLength, learn_month_length
from curvefit.forecasting.chain.periods import Periods, find_periods
from curvefit.forecasting.chain.repairs import Repairs, learn_outliers, learn_stockouts, learn_zeros
from curvefit.forecasting.chain.stage import Parts, from_first_observed
from curvefit.models.distribution import Distribution
from curvefit.runs.folder import Run
from curvefit.settings.schema import Config

CHAIN = "chain.json"

AnyStage = Annotated[
    Repairs
    | ClosingDays
    | ClosingTimes
    | LocalTime
    | MonthLength
    | Effects
    | Intermittent
    | ValueLimits,
    Field(discriminator="kind"),
]
"""Every stage that a run can hold."""


@dataclass(frozen=True)
class Chain:
    """The steps of `Stage`, through each stage in turn. With no stages it changes nothing."""

    stages: tuple[AnyStage, ...] = ()
    notes: tuple[str, ...] = ()
    periods: Periods = field(default_factory=Periods)

    def forward(self, dataset: Dataset) -> Dataset:
        for count in range(1, len(self.stages) + 1):
            dataset = _through_last(self.stages[:count], dataset)
        return dataset

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        for stage in reversed(self.stages):
            forecast = stage.backward(forecast, dataset, windows)
        return forecast

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        for stage in reversed(self.stages):
            forecast = stage.finish(forecast, dataset, windows)
        return forecast

    def irregular(self, dataset: Dataset, windows: Windows, horizon: int) -> Bools:
        marks = np.zeros((len(windows), horizon), dtype=bool)
        for stage in self.stages:
            marks |= stage.irregular(dataset, windows, horizon)
        return marks

    def warnings(self, dataset: Dataset, windows: Windows) -> list[str]:
        return [one for stage in self.stages for one in stage.warnings(dataset, windows)]

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        for stage in reversed(self.stages):
            parts = stage.explain(parts, dataset)
        return parts

    def save(self, folder: Path) -> None:
        if self != Chain():
            Run(folder).write_text(CHAIN, TypeAdapter(Chain).dump_json(self).decode())


def learn_chain(
    history: Dataset, seasons: tuple[int, ...], config: Config, automatic: bool
) -> Chain:
    """From the rows before an origin. Unless `automatic`, it has only stages that were asked for.

    The known inputs of `history` are its drivers: the calendar's columns are not among them.
    Effects come before spikes, so that a promotion or a holiday is not taken for one.
    """
    data, periods = config.data, find_periods(history, seasons)
    repair = automatic if data.repair is None else data.repair
    closing = learn_closing_days(history, periods.main, data)
    settled = closing.settled(history) if closing else []
    steps: list[tuple[object, Callable[[Dataset], AnyStage | None]]] = [
        (data.limits, lambda rows: ValueLimits(*data.limits or (None, None))),
        (closing, lambda rows: closing),
        (repair, lambda rows: learn_zeros(rows, periods)),
        (automatic, lambda rows: learn_closing_times(rows, periods.main)),
        (automatic, learn_local_time),
        (automatic, learn_month_length),
        (True, lambda rows: learn_effects(rows, periods, data, automatic, settled)),
        (repair, lambda rows: learn_stockouts(history, rows, periods)),
        (repair, lambda rows: learn_outliers(rows, periods)),
        (automatic, lambda rows: learn_intermittent(history, rows, periods.main)),
    ]
    stages, notes, rows = [], [], history
    for wanted, learn in steps:
        if wanted and (stage := learn(rows)):
            stages.append(stage)
            notes += stage.notes(history)
            rows = _through_last(stages, rows)
    return Chain(tuple(stages), tuple(notes), periods)


def _through_last(stages: Sequence[AnyStage], dataset: Dataset) -> Dataset:
    """Forward through the last of `stages`. Only a change of the clocks moves a closed row."""
    *earlier, last = stages
    moved = last.forward(dataset)
    closing = next((one for one in earlier if isinstance(one, ClosingTimes)), None)
    return closing.kept(dataset, moved) if closing and not isinstance(last, LocalTime) else moved


def adjusted_sample(dataset: Dataset, config: Config) -> Dataset:
    """Some series as the models will see them: a spike or a month's end hides the true season."""
    sample = replace(dataset, series=dataset.series[:: -(-len(dataset.series) // MOST_SERIES)])
    seasons = find_seasons(sample.series, sample.step)
    sample = learn_chain(sample, seasons, config, automatic=True).forward(sample)
    return replace(sample, series=tuple(map(from_first_observed, sample.series)))


def load_chain(folder: Path) -> Chain:
    """An empty chain where `folder` holds none."""
    return Run(folder).record(Chain, CHAIN) if (folder / CHAIN).exists() else Chain()
