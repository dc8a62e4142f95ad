"""The validation windows on which models are tried against each other."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.task import Task
from curvefit.data.windows import Windows

# Enough to rank models and to calibrate intervals, at a cost that no amount of data can raise.
MOST_WINDOWS, MOST_VALUES = 5000, 500_000
# The rolling origins of a lone series. Series side by side lend each other evidence, and get fewer.
ORIGINS, FEWEST_ORIGINS = 8, 3
# No forecast is tried from fewer.
FEWEST_ROWS = 4
# A model that learns from windows has half its prior weight from this many that do not overlap.
HALF_WEIGHT_WINDOWS = 5


def with_validation(task: Task) -> Task:
    """A task without validation windows lends its last training rows, if it can spare them."""
    if len(task.validation()):
        return task
    lent = np.maximum(task.train_rows // 6, task.horizon)
    spare = task.train_rows - lent >= task.window + task.horizon
    return replace(task, train_rows=task.train_rows - lent * spare)


def all_training(task: Task) -> Task:
    return replace(task, train_rows=task.panel.lengths)


def backtest_windows(task: Task, limits: Iterable[int | None]) -> Windows:
    """The task's origins, or a sample of its validation windows within each model's limit."""
    if task.origins is not None:
        return task.origins
    most = [MOST_WINDOWS, max(MOST_VALUES // task.horizon, 20), *filter(None, limits)]
    return task.validation().sample(min(most))


def earned_weight(task: Task, fewest_windows: int = 1) -> float:
    """The prior weight of a model that learns from windows: from 0 to 1 as they grow in number."""
    windows = int(np.maximum(task.train_rows - task.window - task.horizon + 1, 0).sum())
    apart = windows / (task.window + task.horizon)
    return apart / (apart + HALF_WEIGHT_WINDOWS) if windows >= fewest_windows else 0.0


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
