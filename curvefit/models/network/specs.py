"""The networks' specs. They stand apart from model.py, which imports TensorFlow."""

from dataclasses import replace
from typing import Any

import numpy as np

from curvefit.data.features.drift import drifts
from curvefit.data.task import Task
from curvefit.models.naive import Naive
from curvefit.models.spec import ModelSpec, deferred
from curvefit.models.storage import NETWORK
from curvefit.models.validation import backtest_windows, earned_weight
from curvefit.networks.architectures import ARCHITECTURES
from curvefit.settings.schema import ModelConfig

# From here on a training takes long, so one network is tried rather than several.
MANY_WINDOWS = 50_000
_COMMON = {"log", "anchor", "vectors", "attributes", "fine_tune", "unknown", "repeated"}
_COMMON |= {"epochs", "steps"}
_COMMON |= {"batch_size", "patience", "learning_rate", "schedule", "loss", "seed", "time_budget"}


def _spec(name: str) -> ModelSpec:
    return ModelSpec(
        name,
        fit=deferred("curvefit.models.network.model:fit_network"),
        load=deferred("curvefit.models.network.model:NetworkModel.load"),
        export=deferred("curvefit.export.network:network_forecast"),
        settings=frozenset({*_COMMON, *ARCHITECTURES[name][1]}),
        inputs=frozenset({"features", "known", "vectors"}),
        tensorflow=True,
        stored_as=NETWORK,
    )


def _by_anchor(task: Task, settings: ModelConfig) -> dict[str, dict[str, Any]]:
    return {f"{DENSE.name}-{anchor}": {"anchor": anchor} for anchor in _anchors(task, settings)}


def _anchors(task: Task, settings: ModelConfig) -> list[str]:
    """What each network corrects: the better naive forecast, the window's mean, or nothing."""
    if settings.anchor or task.window == 1:
        return [settings.anchor or "none"]
    first, windows = "last", backtest_windows(task, ())
    if 1 < task.season <= task.window / 1.5 and len(windows):
        naive = (Naive(task.window, task.horizon, season) for season in (task.season, 1))
        targets = windows.targets(task.horizon)
        seasonal, last = (np.nansum(np.abs(one.forecast(windows) - targets), 1) for one in naive)
        first = "season" if np.median(seasonal - last) < 0 else "last"
    if len(task.training()) >= MANY_WINDOWS:
        return [first if drifts(task) or first == "season" else "none"]
    return [first, "mean"] if drifts(task) else [first, "mean", "none"]


# The network that `auto` tries unasked: it is the quickest.
DENSE = replace(
    _spec("dense"), prior=lambda task: max(earned_weight(task), 0.01), variants=_by_anchor
)
SPECS = [DENSE if name == DENSE.name else _spec(name) for name in ARCHITECTURES]
