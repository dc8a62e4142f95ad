"""Monthly totals that follow the number of days in the month."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from curvefit.data.arrays import Axis, Floats
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY, YEAR, Step
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.stage import Stage, by_series, target_rows
from curvefit.forecasting.chain.wording import NAMED
from curvefit.models.distribution import Distribution
from curvefit.text import some

FEWEST_ROWS, MOST_ROWS = 18, 120
# In standard errors: how far from no effect, and how near to a proportional one.
FROM_NONE, FROM_PROPORTIONAL = 5.0, 2.5
# A season this smooth cannot be mistaken for the alternation of long and short months.
HARMONICS = 2


@dataclass(frozen=True)
class MonthLength(Stage):
    """The series `ids` are forecast for months of equal length."""

    ids: frozenset[str]
    kind: Literal["month length"] = "month length"

    def forward(self, dataset: Dataset) -> Dataset:
        series = (
            replace(one, y=one.y / relative_lengths(one.x, dataset.step))
            if one.id in self.ids
            else one
            for one in dataset.series
        )
        return replace(dataset, series=tuple(series))

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        factors = np.ones_like(forecast.mean)
        for series, places in by_series(dataset, windows):
            if series.id in self.ids:
                rows = target_rows(series, windows.origin[places], factors.shape[1])
                factors[places] = relative_lengths(series.x, dataset.step)[rows]
        return forecast.map(lambda values: values * factors)

    def notes(self, dataset: Dataset) -> list[str]:
        subject = some(sorted(self.ids), NAMED) if dataset.id_name else dataset.y_name
        return [f"Allowed for the number of days in each month: {subject}."]


def relative_lengths(x: Axis, step: Step) -> Floats:
    """The days in each x's month, over those in an average month."""
    months = step.local(x).astype("datetime64[M]")
    days = (months + 1).astype("datetime64[D]") - months.astype("datetime64[D]")
    return days.astype(float) / (YEAR / DAY / 12)


def learn_month_length(history: Dataset) -> MonthLength | None:
    if history.step.months != 1:
        return None
    ids = frozenset(one.id for one in history.series if _follows(one, history.step))
    return MonthLength(ids) if ids else None


def _follows(series: Series, step: Step) -> bool:
    """Whether the changes in log y are those in the log of the length, with a slope of 1."""
    y = series.y[-MOST_ROWS:]
    if len(y) < FEWEST_ROWS or y.min() <= 0:
        return False
    angles = np.outer(np.arange(len(y) - 1), np.arange(1, HARMONICS + 1)) * np.pi / 6
    lengths = np.diff(np.log(relative_lengths(series.x[-MOST_ROWS:], step)))
    design = np.column_stack([lengths, np.ones(len(lengths)), np.sin(angles), np.cos(angles)])
    changes, inverse = np.diff(np.log(y)), np.linalg.inv(design.T @ design)
    solution = inverse @ (changes @ design)
    # Differencing doubles the weight of noise that alternates as the lengths do.
    noise = 1.48 * np.median(np.abs(changes - design @ solution)) * np.sqrt(2)
    slope, error = solution[0], max(noise * np.sqrt(inverse[0, 0]), 0.02)
    return bool(slope > FROM_NONE * error and abs(slope - 1) < FROM_PROPORTIONAL * error)
