"""The baseline `linear`: one ridge regression for all series, from a window to the horizon."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.features.drift import drifts
from curvefit.data.features.scaling import Scaling, fit_scaling, scaled, unscaled, wants_log
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.ridge import PENALTIES, ridge_path
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import save_parts
from curvefit.models.validation import earned_weight, with_validation
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

# The most inputs from the window, from the features' past and from the known columns' future.
MOST_LAGS, MOST_PAST, MOST_AHEAD = 512, 192, 384
# Windows are sampled to fit in this many values, so no amount of data makes the solve dearer.
TRAINING_VALUES, VALIDATION_VALUES = 5_000_000, 1_500_000
# The mean of the best few solutions depends less on the luck of the validation rows than the best.
AVERAGED = 3
# Times the inputs per window and the squared error. Any less, and a solution that was lucky on a
# few validation rows can forecast wildly.
LEAST_PENALTY = 0.1

Choice = tuple[str, bool, float]
"""The anchor, whether the features are used, and the penalty."""
# All but the seasonal baseline: for rows too few to validate anything bolder.
CAUTIOUS: Choice = ("season", True, PENALTIES[0])


@dataclass(frozen=True)
class Linear(Forecaster):
    """On the common scale, the forecast is `inputs @ weights`, `(inputs, horizon)`.

    The inputs are y at the rows `lags`, then the features at `taps`, pairs of a row and a column.
    Rows count from the first target, so the window's last is -1.
    """

    kind = "linear"

    window: int
    horizon: int
    scaling: Scaling
    lags: Ints
    taps: Ints
    weights: Floats
    choices: tuple[Choice, ...] = (CAUTIOUS,)

    def forecast(self, windows: Windows) -> Floats:
        scales = self.scaling.scales(windows)
        forecasts, done = np.empty((len(windows), self.horizon)), 0
        for chunk in windows.chunks(len(self.weights) + self.horizon):
            part = slice(done, done := done + len(chunk))
            steps = self.inputs(chunk, scales[part]) @ self.weights
            forecasts[part] = unscaled(steps, scales[part], self.scaling.log)
        return forecasts

    def inputs(self, windows: Windows, scales: Floats) -> Floats:
        values = scaled(windows.panel.y[_places(windows, self.lags)], scales, self.scaling.log)
        if not len(self.taps):
            return values
        rows, columns = self.taps.T
        _, centre, spread = np.array(self.scaling.features)[columns].T
        features = windows.panel.features[_places(windows, rows), columns]
        return np.hstack([values, (features - centre) / spread])

    def refit(self, task: Task, monitor: Monitor) -> "Linear":
        blank = _blank(task, self.window, self.scaling.log)
        solutions = _solutions(blank, task, {choice[:2] for choice in self.choices})
        chosen = [weights for choice, weights in solutions if choice in self.choices]
        return replace(blank, weights=np.mean(chosen, axis=0), choices=self.choices)

    def save(self, folder: Path) -> None:
        save_parts(folder, self.kind, **asdict(self))

    @classmethod
    def from_parts(cls, scaling: dict[str, Any], choices: list[Any], **parts: Any) -> "Linear":
        return cls(scaling=Scaling(**scaling), choices=tuple(map(tuple, choices)), **parts)


def fit_linear(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    log = settings.log
    if log is None:
        log = wants_log(task.panel.series, task.train_rows, task.season)
    inner = with_validation(task)
    model = _blank(inner, task.window, log)
    if len(inner.validation()):
        model = _validated(model, inner)
    if not len(task.validation()):
        model = model.refit(task, monitor)
    return Fitted(model, settings.model_copy(update={"log": log}), training)


def _validated(blank: Linear, task: Task) -> Linear:
    inputs, targets = _examples(blank, task.validation(), task.season, VALIDATION_VALUES)

    crowding = len(blank.weights) / max(len(task.training()), 1)

    def rank(solution: tuple[Choice, Floats]) -> tuple[bool, float]:
        (_, _, penalty), weights = solution
        error = np.nansum(np.abs(inputs @ weights - targets)) / max(len(inputs), 1)
        return penalty < LEAST_PENALTY * crowding * error**2, error

    anchors = ("last", "season") if drifts(task) else ("last", "season", "none")
    solutions = _solutions(blank, task, product(anchors, {True, not len(blank.taps)}))
    choices, weights = zip(*heapq.nsmallest(AVERAGED, solutions, rank), strict=True)
    return replace(blank, weights=np.mean(weights, axis=0), choices=choices)


def _blank(task: Task, window: int, log: bool) -> Linear:
    """The model's inputs and scaling, with zero weights."""
    columns = task.panel.series[0].features.shape[1]
    past = -1 - _nearest(window, MOST_PAST // max(columns, 1))
    ahead = _nearest(task.horizon, MOST_AHEAD // max(task.known, 1))
    taps = [*product(past, range(columns)), *product(ahead, range(columns - task.known, columns))]
    lags = -1 - _nearest(window, MOST_LAGS)
    if task.season <= window:
        lags = np.union1d(lags, _last_season(task.season, task.horizon)[:MOST_LAGS])
    return Linear(
        window,
        task.horizon,
        fit_scaling(task.panel.series, task.train_rows, log, many=task.many),
        np.sort(lags),
        np.array(taps, dtype=int).reshape(-1, 2),
        np.zeros((len(lags) + len(taps), task.horizon)),
    )


def _nearest(count: int, most: int) -> Ints:
    """The distances below `count` or, where they are over `most`, the nearest and a spread."""
    if count <= most:
        return np.arange(count)
    spread = np.linspace(most // 2, count - 1, max(most - most // 2, 1))
    return np.append(np.arange(most // 2), spread.astype(int))


def _last_season(season: int, horizon: int) -> Ints:
    return np.arange(horizon) % season - season


def _solutions(
    blank: Linear, task: Task, designs: Iterable[tuple[str, bool]]
) -> Iterator[tuple[Choice, Floats]]:
    """Weights at every penalty, for each anchor with or without the features.

    An anchor is a level that is taken from the window and added back, and a forecast that the
    penalty pulls toward: the last value, the last season, or the series' mean.
    """
    inputs, targets = _examples(blank, task.training(), task.season, TRAINING_VALUES)
    count = len(blank.lags)
    values, features = inputs[:, :count], inputs[:, count:]
    last, zeros = blank.lags == -1, np.zeros(count)
    season = _last_season(task.season if task.season <= blank.window else 1, task.horizon)
    anchors = {
        "last": (last, np.outer(last, np.ones(task.horizon))),
        "season": (
            zeros + 1 / count,
            1.0 * (np.arange(count)[:, None] == np.searchsorted(blank.lags, season)),
        ),
        "none": (zeros, np.outer(zeros, season)),
    }
    for anchor, featured in sorted(designs):
        level, pull = anchors[anchor]
        departures = values - (values @ level)[:, None]
        # Features as large as the departures feel the penalty as much.
        size = _size(departures) / _size(features)
        design = np.hstack([departures, size * features]) if featured else departures
        for penalty, solved in ridge_path(design, targets - values @ pull):
            own = pull + solved[:count] - np.outer(level, solved[:count].sum(axis=0))
            taps = size * solved[count:] if featured else np.zeros((len(blank.taps), task.horizon))
            yield (anchor, featured, penalty), np.vstack([own, taps])


def _places(windows: Windows, offsets: Ints) -> Ints:
    """`Windows.positions`, for rows that need not be consecutive."""
    panel, which = windows.panel, windows.which[:, None]
    rows = np.clip(windows.origin[:, None] + offsets, 0, panel.lengths[which] - 1)
    return panel.starts[which] + rows


def _size(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2))) if values.any() else 1.0


def _examples(blank: Linear, windows: Windows, season: int, budget: int) -> tuple[Floats, Floats]:
    """Inputs and targets of a sample, in units of each series' seasonal naive error."""
    windows = windows.sample(max(budget // (len(blank.weights) + blank.horizon), 100))
    scales, log = blank.scaling.scales(windows), blank.scaling.log
    inputs = blank.inputs(windows, scales)
    targets = scaled(windows.targets(blank.horizon), scales, log)
    naive = windows.panel.y[_places(windows, _last_season(season, blank.horizon))]
    errors = np.nansum(np.abs(targets - scaled(naive, scales, log)), axis=1)
    _, which, counts = np.unique(windows.which, return_inverse=True, return_counts=True)
    usual = np.bincount(which, errors) / counts
    sizes = (usual + usual.mean() / 4)[which, None] if usual.any() else 1.0
    scored = ~np.isnan(targets).all(axis=1)
    return (inputs / sizes)[scored], (targets / sizes)[scored]


SPEC = ModelSpec(
    "linear",
    fit_linear,
    Linear.from_parts,
    deferred("curvefit.export.forecasters:linear_forecast"),
    settings=frozenset({"log"}),
    inputs=frozenset({"features", "known"}),
    baseline=True,
    prior=earned_weight,
)
