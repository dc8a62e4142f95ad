"""The model `smoother`: a seasonal exponential smoother with parameters for each series.

A forecast averages three trends (a damped one, half the past's slope, and all of it), each on the
values and on their logs. It is worked out afresh from the rows before the origin, and only the
parameters are stored, so any origin and any new data can be forecast.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.pasts import PastScale, pasts_of
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.smoothing import Parameters, deseasoned, smooth
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import save_parts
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


@dataclass(frozen=True)
class Smoother(Forecaster):
    """`parameters` is `(series, logs, trends, 5)`: the four `Parameters`, and the trend's weight.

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
    parameters: Floats

    @property
    def context(self) -> int:
        return self.memory

    def forecast(self, windows: Windows) -> Floats:
        parameters = self._parameters_of(windows)
        forecasts, done = np.zeros((len(windows), self.horizon)), 0
        for chunk in self._chunks(windows, len(GRIDS)):
            part, past = slice(done, done := done + len(chunk)), pasts_of(chunk, self.memory)
            for index, log in enumerate(self.logs):
                scale = PastScale(past, log)
                adjusted, seasonal = deseasoned(scale.past, self.seasons, self.horizon)
                *own, weights = parameters[chunk.which, index].T
                trends, _ = smooth(adjusted, Parameters(*own), self.horizon)
                forecasts[part] += np.sum(scale.restored(trends + seasonal[:, None]) * weights, 1).T
        return forecasts

    def refit(self, task: Task, monitor: Monitor) -> "Smoother":
        parameters = self._estimated(task.panel.at(task.train_rows))
        return replace(self, ids=[one.id for one in task.panel.series], parameters=parameters)

    def save(self, folder: Path) -> None:
        parts = dict(vars(self))
        save_parts(folder, self.kind, gains=parts.pop("parameters"), **parts)

    @classmethod
    def from_parts(cls, gains: Floats, **parts: Any) -> "Smoother":
        """Runs store the parameters under the key `gains`."""
        return cls(parameters=gains, **parts)

    def _parameters_of(self, windows: Windows) -> Floats:
        """For each series of the panel. A new id is fitted to its rows before its first origin."""
        places = {name: place for place, name in enumerate(self.ids)}
        known = np.array([places.get(one.id, -1) for one in windows.panel.series])
        parameters = self.parameters[known]
        if len(new := windows[known[windows.which] < 0]):
            new = new[np.argsort(new.origin)]
            first = new[np.unique(new.which, return_index=True)[1]]
            parameters[first.which] = self._estimated(first)
        return parameters

    def _estimated(self, windows: Windows) -> Floats:
        pasts = (pasts_of(one, self.memory) for one in self._chunks(windows, len(GRIDS[0])))
        return np.concatenate([self._weighted_parameters(past) for past in pasts])

    def _weighted_parameters(self, past: Floats) -> Floats:
        found = np.stack([self._best_parameters(PastScale(past, log)) for log in self.logs], axis=1)
        errors, rows = found[..., -1], np.count_nonzero(~np.isnan(past), axis=0)[:, None, None]
        weights = (errors.min(axis=(1, 2), keepdims=True) / errors) ** (TEMPERING * rows)
        found[..., -1] = weights / weights.sum(axis=(1, 2), keepdims=True)
        return found

    def _best_parameters(self, scale: PastScale) -> Floats:
        """`(pasts, trends, 5)`: each grid's row with the least one-step error, and that error."""
        past, _ = deseasoned(scale.past, self.seasons, horizon=1)
        _, squares = smooth(past, Parameters(*np.vstack(GRIDS).T[:, :, None]), horizon=1)
        by_grid = np.split(squares, np.cumsum([len(grid) for grid in GRIDS])[:-1])
        best = [grid[np.argmin(own, axis=0)] for grid, own in zip(GRIDS, by_grid, strict=True)]
        least = np.array([own.min(axis=0) for own in by_grid]) + np.finfo(float).eps
        errors = np.maximum(np.sqrt(least) * scale.unit, np.finfo(float).smallest_subnormal)
        return np.dstack([np.stack(best, axis=1), errors.T])

    def _chunks(self, windows: Windows, smoothers: int) -> Iterator[Windows]:
        for chunk in windows.chunks(self.memory + smoothers * self.horizon):
            size = CHUNK_STATES // smoothers
            yield from (chunk[start : start + size] for start in range(0, len(chunk), size))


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
    Smoother.from_parts,
    deferred("curvefit.export.smoother:smoother_forecast"),
    settings=frozenset({"log"}),
    prior=lambda task: 1.0,
)
