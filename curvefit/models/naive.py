"""The baselines `last` and `seasonal`, which repeat what they have just seen."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Fitted
from curvefit.models.storage import save_parts
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


@dataclass(frozen=True)
class Naive:
    """Repeats the last `season` rows, or the last row where a series has no whole season yet."""

    window: int
    horizon: int
    season: int

    def forecast(self, windows: Windows) -> Floats:
        panel = windows.panel
        season = np.where(windows.origin < self.season, 1, self.season)[:, None]
        rows = windows.origin[:, None] - season + np.arange(self.horizon) % season
        return panel.y[panel.starts[windows.which, None] + np.maximum(rows, 0)]

    def refit(self, task: Task, monitor: Monitor) -> "Naive":
        return self

    def save(self, folder: Path) -> None:
        save_parts(folder, "naive", **vars(self))


def fit_last(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    return Fitted(Naive(task.window, task.horizon, 1), settings, training)


def fit_seasonal(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    window = max(task.window, task.season)
    return Fitted(Naive(window, task.horizon, task.season), settings, training)
