"""The model `kernel`: ridge regression on a window's likeness to windows of the past.

It learns what followed such windows, however nonlinear the curve, in a fraction of the time that
a network needs to start. The kernel is Laplace's, on a sample of centres (Nyström's method).
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.features.drift import drifts
from curvefit.data.features.scaling import Scaling, fit_scaling, scaled, unscaled, wants_log
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import save_parts
from curvefit.models.validation import earned_weight, with_validation
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

MOST_LAGS, CENTRES = 256, 500
# Windows are sampled, so that no amount of data makes the solve dearer. Choosing needs fewer.
TRAINING_WINDOWS, CHOOSING_WINDOWS, VALIDATION_WINDOWS = 10_000, 3000, 1000
MOST_TARGETS = 2_000_000
PENALTIES = (5.0, 0.3, 0.01)
# The oldest row of a window counts e to the minus this times as much as the newest.
FADING = 2.0
# The likeness of two unrelated windows is e to the minus this.
SHARPNESS = 1.5
CUSP = 1e-6
# A window this near its series' centre throughout is that of a constant, which other series must
# not move.
AT_REST = 1e-12
# With fewer training windows, few of them are alike.
FEWEST_WINDOWS = 300


@dataclass(frozen=True)
class Kernel(Forecaster):
    """A window's shape is its last rows on the common scale, less their mean if `centred`, times
    `emphasis`. The forecast is `[likeness to each of the centres, shape, 1] @ weights`."""

    kind = "kernel"

    window: int
    horizon: int
    scaling: Scaling
    centred: bool
    penalty: float
    emphasis: Floats
    centres: Floats
    weights: Floats

    def forecast(self, windows: Windows) -> Floats:
        scales = self.scaling.scales(windows)
        forecasts, done = np.empty((len(windows), self.horizon)), 0
        for chunk in windows.chunks(len(self.weights) + self.horizon):
            part = slice(done, done := done + len(chunk))
            shapes, level = self._shapes(chunk, scales[part])
            steps = level + _design(shapes, self.centres) @ self.weights
            steps *= np.minimum((np.sum(shapes**2, axis=1, keepdims=True) + level**2) / AT_REST, 1)
            forecasts[part] = unscaled(steps, scales[part], self.scaling.log)
        return forecasts

    def refit(self, task: Task, monitor: Monitor) -> "Kernel":
        scaling = fit_scaling(task.panel.series, task.train_rows, self.scaling.log, many=task.many)
        blank = replace(self, scaling=scaling)
        return next(blank._solutions(task, TRAINING_WINDOWS, (self.penalty,)))

    def save(self, folder: Path) -> None:
        save_parts(folder, self.kind, **asdict(self))

    @classmethod
    def from_parts(cls, scaling: dict[str, Any], **parts: Any) -> "Kernel":
        return cls(scaling=Scaling(**scaling), **parts)

    def _shapes(self, windows: Windows, scales: Floats) -> tuple[Floats, Floats]:
        values = scaled(windows.values(len(self.emphasis)), scales, self.scaling.log)
        level = self.centred * values.mean(axis=1, keepdims=True)
        return (values - level) * self.emphasis, level

    def _solutions(self, task: Task, most: int, penalties: tuple[float, ...]) -> Iterator["Kernel"]:
        lags = len(self.emphasis)
        windows = task.panel.windows(lags, task.train_rows, self.horizon)
        windows = windows.sample(min(most, max(MOST_TARGETS // self.horizon, 100)))
        windows = windows if len(windows) else task.panel.at(task.train_rows)
        scales, emphasis = self.scaling.scales(windows), np.exp(FADING * np.arange(-lags, 0) / lags)
        shapes, level = replace(self, emphasis=emphasis)._shapes(windows, scales)
        # A filled target stands in for the one that is missing.
        targets = task.panel.y[windows.positions(0, self.horizon)]
        targets = scaled(targets, scales, self.scaling.log) - level
        size = np.sqrt(2 * shapes.var(axis=0).sum()) or 1.0
        shapes /= size
        centres = shapes[np.random.default_rng(0).permutation(len(shapes))[:CENTRES]]
        design = _design(shapes, centres)
        gram, moments = design.T @ design, design.T @ targets
        for penalty in penalties:
            weights = np.linalg.solve(gram + penalty * np.eye(len(gram)), moments)
            yield replace(
                self, penalty=penalty, emphasis=emphasis / size, centres=centres, weights=weights
            )


def _design(shapes: Floats, centres: Floats) -> Floats:
    likeness = shapes @ (-2 * centres.T)
    likeness += np.sum(centres**2, axis=1)
    likeness += np.sum(shapes**2, axis=1, keepdims=True)
    # The cusp at 0 would magnify rounding, so it is rounded off.
    np.exp(-SHARPNESS * np.sqrt(np.abs(likeness) + CUSP), out=likeness)
    return np.hstack([likeness, shapes, np.ones((len(shapes), 1))])


def fit_kernel(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    log = settings.log
    if log is None:
        log = wants_log(task.panel.series, task.train_rows, task.season)
    inner, longest, nothing = with_validation(task), min(task.window, MOST_LAGS), np.empty(0)
    scaling = fit_scaling(inner.panel.series, inner.train_rows, log, many=task.many)
    blanks = [
        Kernel(
            task.window, task.horizon, scaling, centred, PENALTIES[0], np.ones(lags), *[nothing] * 2
        )
        for lags, centred in product(
            sorted({longest, max(longest // 5, min(longest, 3))}, reverse=True),
            (True,) if drifts(inner) else (True, False),
        )
    ]
    chosen = blanks[0]
    if len(windows := inner.validation().sample(VALIDATION_WINDOWS)):
        scales = scaling.scales(windows)
        targets = scaled(windows.targets(task.horizon), scales, log)
        chosen = min(
            (
                one
                for blank in blanks
                for one in blank._solutions(inner, CHOOSING_WINDOWS, PENALTIES)
            ),
            key=lambda one: np.nansum(np.abs(scaled(one.forecast(windows), scales, log) - targets)),
        )
    return Fitted(chosen.refit(task, monitor), settings.model_copy(update={"log": log}), training)


SPEC = ModelSpec(
    "kernel",
    fit_kernel,
    Kernel.from_parts,
    deferred("curvefit.export.forecasters:kernel_forecast"),
    settings=frozenset({"log"}),
    prior=lambda task: 0.7 * earned_weight(task, FEWEST_WINDOWS),
)
