"""The range that a forecast cannot leave."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage
from curvefit.forecasting.chain.wording import when, whose
from curvefit.models.distribution import Distribution
from curvefit.text import counted, number


@dataclass(frozen=True)
class ValueLimits(Stage):
    low: float | None
    high: float | None
    kind: Literal["limits"] = "limits"

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        return forecast.map(self._held)

    def _held(self, values: Floats) -> Floats:
        return np.clip(values, self.low, self.high)

    def notes(self, dataset: Dataset) -> list[str]:
        outside = [
            (one, rows)
            for one in dataset.series
            if len(rows := np.flatnonzero(one.observed & (one.y != self._held(one.y))))
        ]
        if not outside:
            return []
        series, rows = outside[0]
        return [
            f"{counted(sum(len(rows) for _, rows in outside), 'past value')} lay outside --limits, "
            f"such as {number(series.y[rows[-1]])} on {when(dataset, series, rows[-1])}"
            f"{whose(dataset, series)}. The forecast is held inside all the same."
        ]
