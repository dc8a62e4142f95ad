"""The baselines `last` and `seasonal`, which repeat what they have just seen."""

from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec, deferred
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


@dataclass(frozen=True)
class Naive(Forecaster):
    """Repeats the last `season` rows, or the last row where a series has no whole season yet."""

    kind = "naive"

    window: int
    horizon: int
    season: int

    def forecast(self, windows: Windows) -> Floats:
        panel = windows.panel
        season = np.where(windows.origin < self.season, 1, self.season)[:, None]
        rows = windows.origin[:, None] - season + np.arange(self.horizon) % season
        return panel.y[panel.starts[windows.which, None] + np.maximum(rows, 0)]


def fit_last(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    return Fitted(Naive(task.window, task.horizon, 1), settings, training)


def fit_seasonal(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    window = max(task.window, task.season)
    return Fitted(Naive(window, task.horizon, task.season), settings, training)


_EXPORT = deferred("curvefit.export.forecasters:naive_forecast")
# In a blend they count only where they do far better than the rest.
PRIOR = 0.02
LAST = ModelSpec(
    "last", fit_last, Naive, _EXPORT, baseline=True, prior=lambda task: PRIOR, stored_as=Naive.kind
)
SEASONAL = replace(
    LAST,
    name="seasonal",
    fit=fit_seasonal,
    prior=lambda task: PRIOR * (1 < task.season <= task.window),
)
