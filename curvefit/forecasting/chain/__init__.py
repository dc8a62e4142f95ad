"""The stages around the models: repairs and known effects on the way in, limits on the way out."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Bools
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage
from curvefit.models.distribution import Distribution
from curvefit.settings.schema import Config


@dataclass(frozen=True)
class Chain:
    """With no stages it changes nothing. `windows` always index the series of `dataset`."""

    stages: tuple[Stage, ...] = ()
    notes: tuple[str, ...] = ()

    def forward(self, dataset: Dataset) -> Dataset:
        for stage in self.stages:
            dataset = stage.forward(dataset)
        return dataset

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        for stage in reversed(self.stages):
            forecast = stage.backward(forecast, dataset, windows)
        return forecast

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """The last word on a calibrated forecast, such as its limits."""
        return forecast

    def irregular(self, dataset: Dataset, windows: Windows, horizon: int) -> Bools:
        """`(windows, horizon)`: targets of earlier origins that say nothing of the errors to come.

        They are scored, but they steer neither a blend's weights nor an interval's width.
        """
        return np.zeros((len(windows), horizon), dtype=bool)

    def warnings(self, dataset: Dataset, windows: Windows) -> list[str]:
        """Doubts about the forecast of the rows from each origin on."""
        return []

    def save(self, folder: Path) -> None:
        """Write what `load_chain` reads."""


def learn_chain(
    history: Dataset, seasons: tuple[int, ...], config: Config, automatic: bool
) -> Chain:
    """From the rows before an origin. Unless `automatic`, it has only stages that were asked for.

    The known inputs of `history` are its drivers: the calendar's columns are not among them.
    """
    return Chain()


def load_chain(folder: Path) -> Chain:
    """An empty chain where `folder` holds none."""
    return Chain()
