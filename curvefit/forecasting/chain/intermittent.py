"""Series that are often zero by chance, such as the sales of a slow item.

Their likeliest value is zero, and that is what a model judged by its absolute error learns. A plan
needs the expected value, whose totals come out right. That is an exponentially weighted mean, with
the weights that would have had the least squared error.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Windows
from curvefit.forecasting.chain.periods import FEWEST_CYCLES
from curvefit.forecasting.chain.stage import Parts, Stage, by_series, end_of, rows_until
from curvefit.forecasting.chain.wording import NAMED
from curvefit.models.distribution import LEVELS, Distribution
from curvefit.text import some

# The share of zeros, in the phases of the season that are not simply closed.
ZEROS = 0.3
# Where zeros come in long spells, the last rows say much, and the models are better placed.
CLUSTERED = 0.5
# Negative rows that undo no more than this share of the positive ones are returns.
RETURNS = 0.25
FEWEST_ROWS, MOST_ROWS = 10, 2048
# The weight of a row beside the next one's. The first keeps the whole past.
DISCOUNTS = np.array([1, 0.99, 0.97, 0.93, 0.85, 0.7])
# A shorter memory must lower the squared error by this many variances to be believed.
EVIDENCE = 4


@dataclass(frozen=True)
class Demand:
    """`rate` is the expected value, `season` its factor by phase from the row after x = `last`.

    `quantiles` are those of a row, at `LEVELS`, over the rate.
    """

    last: float
    rate: float
    season: tuple[float, ...]
    quantiles: tuple[float, ...]


@dataclass(frozen=True)
class Intermittent(Stage):
    demands: dict[str, Demand]
    kind: Literal["intermittent"] = "intermittent"

    def backward(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        mean = forecast.mean.copy()
        for series, places in by_series(dataset, windows):
            if demand := self.demands.get(series.id):
                first = rows_until(series, demand.last)
                phases = windows.origin[places, None] - first + np.arange(mean.shape[1])
                mean[places] = demand.rate * np.take(demand.season, phases, mode="wrap")
        return Distribution(mean, forecast.quantiles)

    def finish(self, forecast: Distribution, dataset: Dataset, windows: Windows) -> Distribution:
        """No interval around the mean has their shape, so it is that of their own past values."""
        mean = forecast.mean.copy()
        quantiles = None if forecast.quantiles is None else forecast.quantiles.copy()
        for series, places in by_series(dataset, windows):
            if demand := self.demands.get(series.id):
                mean[places] = np.maximum(mean[places], 0)
                if quantiles is not None:
                    quantiles[places] = mean[places, :, None] * demand.quantiles
        return Distribution(mean, quantiles)

    def explain(self, parts: Parts, dataset: Dataset) -> Parts:
        return parts

    def notes(self, dataset: Dataset) -> list[str]:
        where = f" in {some(list(self.demands), NAMED)}" if dataset.id_name else ""
        return [
            f"{dataset.y_name} is often zero{where}, so its expected value replaces the models' "
            "forecast. Judge that by its bias: single steps miss, but totals come out right."
        ]


def is_demand(y: Floats) -> bool:
    """Whether `y` is never negative, but for a few rows such as those of returns."""
    return bool(-y[y < 0].sum() <= RETURNS * y[y > 0].sum())


def is_intermittent(series: Series, period: int) -> bool:
    y = series.y[series.observed][-MOST_ROWS:]
    zero = y == 0
    if len(y) < FEWEST_ROWS or zero.mean() < ZEROS or zero.all() or not is_demand(y):
        return False
    phases = _phases(series, period)[-MOST_ROWS:]
    shares = (np.bincount(phases, zero) / np.maximum(np.bincount(phases), 1))[phases]
    # A phase that is always zero is closed, unless so few rows sell that it may be by chance.
    is_open = (shares < 1) | (zero.mean() > 0.75)
    chance = (zero - shares)[is_open]
    variance = chance @ chance
    by_chance = variance >= ZEROS * (1 - ZEROS) * (~zero).sum()
    return bool(
        zero[is_open].mean() >= ZEROS
        and by_chance
        and chance[1:] @ chance[:-1] < CLUSTERED * variance
    )


def learn_intermittent(history: Dataset, adjusted: Dataset, period: int) -> Intermittent | None:
    """`adjusted` is `history` through the stages before this one."""
    demands = {}
    for raw, series in zip(history.series, adjusted.series, strict=True):
        # The zeros are counted before any effect is taken out, but without the hidden rows.
        raw = Series(raw.id, raw.x, raw.y, series.observed, raw.features)
        if is_intermittent(raw, period):
            demands[raw.id] = _demand(series, raw.y[raw.observed][-MOST_ROWS:], period)
    return Intermittent(demands) if demands else None


def _phases(series: Series, period: int) -> Ints:
    """Of the observed rows, counted so that the row after the last has phase 0."""
    usable = period if series.observed.sum() >= FEWEST_CYCLES * period else 1
    return (np.flatnonzero(series.observed) - len(series)) % usable


def _demand(series: Series, raw: Floats, period: int) -> Demand:
    from scipy.signal import lfilter

    y, phases = series.y[series.observed][-MOST_ROWS:], _phases(series, period)[-MOST_ROWS:]
    season = _season(y, phases, period)
    exposure = season[phases]
    filters = (lfilter([1], [1, -discount], [y, exposure]) for discount in DISCOUNTS)
    rates = np.array([sums / np.maximum(weights, 1e-9) for sums, weights in filters])
    first = len(y) // 4
    errors = ((rates[:, first:-1] * exposure[first + 1 :] - y[first + 1 :]) ** 2).sum(axis=1)
    errors[1:] += EVIDENCE * errors.min() / (len(y) - first)
    rate = max(rates[np.argmin(errors), -1], 0)
    # Low quantiles are exact zeros, as the rows are.
    quantiles = np.quantile(raw / raw.mean(), LEVELS, method="inverted_cdf")
    return Demand(end_of(series), float(rate), tuple(season.tolist()), tuple(quantiles.tolist()))


def _season(y: Floats, phases: Ints, period: int) -> Floats:
    """Each phase's mean over the whole mean, shrunk to 1 as far as it may be noise."""
    if not phases.any() or y.mean() <= 0:
        return np.ones(1)
    counts = np.bincount(phases, minlength=period)
    means = np.where(counts, np.bincount(phases, y, period) / np.maximum(counts, 1), y.mean())
    between = counts @ (means - y.mean()) ** 2 / (period - 1)
    within = ((y - means[phases]) ** 2).sum() / (len(y) - period)
    kept = max(0.0, 1 - 1.5 * within / between) if between else 0.0
    return np.maximum(1 + kept * (means / y.mean() - 1), 0)
