"""Monthly totals that follow the number of days in the month."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Literal

import numpy as np

from curvefit.data.arrays import Axis, Bools, Floats
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import DAY, ONE_MONTH, YEAR, Step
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
    following = months + ONE_MONTH
    days = following.astype("datetime64[D]") - months.astype("datetime64[D]")
    return days.astype(float) / (YEAR / DAY / 12)


def learn_month_length(history: Dataset) -> MonthLength | None:
    if history.step.months != 1:
        return None
    alike = defaultdict(list)
    for one in history.series:
        if len(one) >= FEWEST_ROWS and one.y[-MOST_ROWS:].min() > 0:
            alike[one.x[-MOST_ROWS:].tobytes()].append(one)
    ids = frozenset(
        one.id for group in alike.values() for one in compress(group, _follow(group, history.step))
    )
    return MonthLength(ids) if ids else None


def _follow(series: Sequence[Series], step: Step) -> Bools:
    """Whether the changes in log y are those in the log of the length, with a slope of 1.

    The `series` share their last months.
    """
    lengths = np.diff(np.log(relative_lengths(series[0].x[-MOST_ROWS:], step)))
    angles = np.outer(np.arange(len(lengths)), np.arange(1, HARMONICS + 1)) * np.pi / 6
    design = np.column_stack([lengths, np.ones(len(lengths)), np.sin(angles), np.cos(angles)])
    changes = np.diff(np.log([one.y[-MOST_ROWS:] for one in series]))
    inverse = np.linalg.inv(design.T @ design)
    solutions = changes @ design @ inverse
    # Differencing doubles the weight of noise that alternates as the lengths do.
    noise = 1.48 * np.median(np.abs(changes - solutions @ design.T), axis=1) * np.sqrt(2)
    slope, error = solutions[:, 0], np.maximum(noise * np.sqrt(inverse[0, 0]), 0.02)
    return (slope > FROM_NONE * error) & (np.abs(slope - 1) < FROM_PROPORTIONAL * error)
