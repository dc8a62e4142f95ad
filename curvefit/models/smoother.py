"""The model `smoother`: a seasonal exponential smoother with gains for each series.

A forecast averages three trends (a damped one, half the past's slope, and all of it), each on the
values and on their logs. It is worked out afresh from the rows before the origin, and only the
gains are stored, so any origin and any new data can be forecast.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.smoothing import Gains, season_shape, smooth
from curvefit.models.spec import ModelSpec
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

_ALPHAS = (0.02, 0.1, 0.25, 0.5, 0.75, 1.0)
# For each trend, the (alpha, beta, phi, drift) to choose from.
GRIDS = (
    np.array([*product(_ALPHAS, (0.03, 0.1, 0.3), (0.8, 0.95), [0])]),
    np.array([*product(_ALPHAS, [0], [0], [0.5])]),
    np.array([*product(_ALPHAS, [0], [0], [1])]),
)
# The forecasts are weighted by their likelihoods to this power. Even weights forecast short series
# best, and the tempering lets only a long series choose.
TEMPERING = 0.15
# The past that is read shrinks as the data grows, so that rows x past stays below this.
MOST_WORK = 150_000_000
SHORTEST_PAST, LONGEST_PAST = 32, 1024
# Pasts that are smoothed at once, times their smoothers: few enough to stay in the cache.
CHUNK_STATES = 12_000
# In logs: growth is not carried past about twenty times the highest value seen.
MOST_GROWTH = 3.0


@dataclass(frozen=True)
class Smoother(Forecaster):
    """`gains` is `(series, logs, trends, 5)`: the four `Gains`, and the trend's weight.

    `logs` says, for each of one or two passes, whether it takes logs of a positive past.
    The smoother reads up to `memory` rows, however short the `window`.
    """

    kind = "smoother"

    window: int
    horizon: int
    seasons: list[int]
    memory: int
    logs: list[bool]
    ids: list[str]
    gains: Floats

    @property
    def context(self) -> int:
        return self.memory

    def forecast(self, windows: Windows) -> Floats:
        gains = self._gains_of(windows)
        forecasts, done = np.zeros((len(windows), self.horizon)), 0
        for chunk in self._chunks(windows, len(GRIDS)):
            part, past = slice(done, done := done + len(chunk)), self._past(chunk)
            for index, log in enumerate(self.logs):
                adjusted = _Adjusted(past, log, self.seasons, self.horizon)
                *own, weights = gains[chunk.which, index].T
                trends, _ = smooth(adjusted.past, Gains(*own), self.horizon)
                forecasts[part] += np.sum(adjusted.restored(trends) * weights, axis=1).T
        return forecasts

    def refit(self, task: Task, monitor: Monitor) -> "Smoother":
        gains = self._fitted_gains(task.panel.at(task.train_rows))
        return replace(self, ids=[one.id for one in task.panel.series], gains=gains)

    def _gains_of(self, windows: Windows) -> Floats:
        """For each series of the panel. A new id is fitted to its rows before its first origin."""
        places = {name: place for place, name in enumerate(self.ids)}
        known = np.array([places.get(one.id, -1) for one in windows.panel.series])
        gains = self.gains[known]
        if len(new := windows[known[windows.which] < 0]):
            new = new[np.argsort(new.origin)]
            first = new[np.unique(new.which, return_index=True)[1]]
            gains[first.which] = self._fitted_gains(first)
        return gains

    def _fitted_gains(self, windows: Windows) -> Floats:
        pasts = map(self._past, self._chunks(windows, len(GRIDS[0])))
        return np.concatenate([self._weighted_gains(past) for past in pasts])

    def _weighted_gains(self, past: Floats) -> Floats:
        passes = (_Adjusted(past, log, self.seasons, self.horizon) for log in self.logs)
        gains = np.stack([_best_gains(one) for one in passes], axis=1)
        errors, rows = gains[..., -1], np.count_nonzero(~np.isnan(past), axis=0)[:, None, None]
        weights = (errors.min(axis=(1, 2), keepdims=True) / errors) ** (TEMPERING * rows)
        gains[..., -1] = weights / weights.sum(axis=(1, 2), keepdims=True)
        return gains

    def _chunks(self, windows: Windows, smoothers: int) -> Iterator[Windows]:
        for chunk in windows.chunks(self.memory + smoothers * self.horizon):
            size = CHUNK_STATES // smoothers
            yield from (chunk[start : start + size] for start in range(0, len(chunk), size))

    def _past(self, windows: Windows) -> Floats:
        """`(rows, windows)`. A past with nothing observed keeps its last filled value."""
        rows = int(np.clip(windows.origin.max(), 1, self.memory))
        places = windows.positions(-rows, 0)
        seen = windows.panel.observed[places] & (np.arange(rows, 0, -1) <= windows.origin[:, None])
        seen[:, -1] |= ~seen.any(axis=1)
        return np.ascontiguousarray(np.where(seen, windows.panel.y[places], np.nan).T)


class _Adjusted:
    """Pasts on a scale near 1 and without their seasons, and the way back for their forecasts.

    `unit` is what 1 on that scale is usually worth, so errors of logs and values compare.
    """

    def __init__(self, past: Floats, log: bool, seasons: list[int], horizon: int) -> None:
        low, high = np.nanmin(past, axis=0), np.nanmax(past, axis=0)
        self._logged = log & (low > 0) & (high > low)
        self._floor = np.where(low >= 0, 0, -np.inf)
        self._offset = np.where(self._logged, 0, low)
        self._size = np.where(high > low, high - self._offset, 1)
        self.past = (past - self._offset) / self._size
        np.log(self.past, out=self.past, where=self._logged)
        self.unit = self._size * np.exp(self._logged * np.nanmean(self.past, axis=0))
        self._ahead = np.zeros((horizon, past.shape[1]))
        for season in seasons:
            if 1 < season <= len(past) / 2:
                shape = season_shape(self.past, season)
                self.past -= shape[np.arange(-len(past), 0) % season]
                self._ahead += shape[np.arange(horizon) % season]

    def restored(self, forecasts: Floats) -> Floats:
        """`(horizon, trends, pasts)`"""
        forecasts = forecasts + self._ahead[:, None]
        forecasts = np.where(self._logged, np.exp(np.minimum(forecasts, MOST_GROWTH)), forecasts)
        return np.maximum(forecasts * self._size + self._offset, self._floor)


def _best_gains(adjusted: _Adjusted) -> Floats:
    """`(pasts, trends, 5)`: each grid's gains with the least one-step error, and that error."""
    squares = [smooth(adjusted.past, Gains(*grid.T[:, :, None]), 1)[1] for grid in GRIDS]
    best = [grid[np.argmin(own, axis=0)] for grid, own in zip(GRIDS, squares, strict=True)]
    least = np.array([own.min(axis=0) for own in squares]) + np.finfo(float).eps
    return np.dstack([np.stack(best, axis=1), (np.sqrt(least) * adjusted.unit).T])


def fit_smoother(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    affordable = MOST_WORK // int(task.panel.lengths.sum())
    wanted = max(LONGEST_PAST, 4 * task.season)
    memory = min(max(affordable, SHORTEST_PAST, 2 * task.season + 1), wanted)
    logs = [False, True] if settings.log is None else [settings.log]
    blank = Smoother(task.window, task.horizon, list(task.seasons), memory, logs, [], np.empty(0))
    return Fitted(blank.refit(task, monitor), settings, training)


SPEC = ModelSpec(
    "smoother",
    fit_smoother,
    Smoother,
    export="it reads more of the past than a window",
    settings=frozenset({"log"}),
)
