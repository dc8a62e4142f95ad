"""The validation windows on which models are tried against each other."""

from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Floats, Ints
from curvefit.data.task import Task
from curvefit.scoring.metrics import seasonal_scale

# Enough to rank models and to calibrate intervals, at a cost that no amount of data can raise.
MOST_WINDOWS, MOST_VALUES = 5000, 500_000
# The rolling origins of a lone series. Series side by side lend each other evidence, and get fewer.
ORIGINS, FEWEST_ORIGINS = 8, 3
# No forecast is tried from fewer.
FEWEST_ROWS = 4


def with_validation(task: Task) -> Task:
    """A task without validation windows lends its last training rows, if it can spare them."""
    if len(task.validation()):
        return task
    lent = np.maximum(task.train_rows // 6, task.horizon)
    spare = task.train_rows - lent >= task.window + task.horizon
    return replace(task, train_rows=task.train_rows - lent * spare)


def all_training(task: Task) -> Task:
    return replace(task, train_rows=task.panel.lengths)


class Validation:
    """A sample of a task's validation windows, in which every series counts alike."""

    def __init__(self, task: Task) -> None:
        windows = task.validation()
        self.windows = windows.sample(min(MOST_WINDOWS, max(MOST_VALUES // task.horizon, 20)))
        self._targets = self.windows.targets(task.horizon)
        present, which = np.unique(self.windows.which, return_inverse=True)
        series = [task.panel.series[index] for index in present]
        scales = [seasonal_scale(one.y, one.observed, task.season) for one in series]
        ranges = [np.ptp(one.y) or abs(one.y[0]) or 1.0 for one in series]
        self._scales = np.where(np.isnan(scales), ranges, scales)[which, None]
        # Overlapping windows repeat each other's errors, and so, in part, do series side by side.
        horizons = (len(windows) / max(len(series), 1) - 1) / task.horizon + 1
        self.evidence = float(min(horizons * np.sqrt(len(series)), len(self.windows)))

    def misses(self, forecasts: Floats) -> Floats:
        """The signed error at each observed target, in MASE's units."""
        return ((forecasts - self._targets) / self._scales)[~np.isnan(self._targets)]


def rolling_origins(lengths: Ints, horizon: int, season: int) -> tuple[Ints, Ints]:
    """Where to backtest: each window's series and its first target row, oldest origin first.

    Origins lie at the same distances from every series' end, as far back as its length allows.
    The nearest leaves a whole horizon of targets where it can, and fewer in a short series.
    """
    usual = int(np.median(lengths))
    count = int(np.clip(round(ORIGINS / np.sqrt(len(lengths))), FEWEST_ORIGINS, ORIGINS))
    reach = max(usual // 3, 1)
    nearest = min(horizon, max(2 * reach // 3, 1))
    stride = int(np.clip((reach - nearest) // (count - 1), 1, horizon))
    # At a stride of whole seasons, each step of the horizon would meet one phase alone.
    stride += season > 1 and stride % season == 0
    distances = np.arange(nearest, max(reach, nearest) + 1, stride)[:count][::-1]
    origins = lengths - distances[:, None]
    place, which = np.nonzero(origins >= np.maximum(FEWEST_ROWS, lengths // 2))
    return which, origins[place, which]
