"""Tasks and trainings for the network tests. Each new blueprint costs a compilation, so most
tests keep to the one small network of `fit`."""

import numpy as np
import pytest

from curvefit.data.series import Series
from curvefit.data.task import Task
from curvefit.data.windows import Panel
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


@pytest.fixture(scope="session")
def curve():
    def make(y, id="y", observed=None, features=None):
        y = np.asarray(y, dtype=float)
        observed = np.ones(len(y), dtype=bool) if observed is None else observed
        features = np.empty((len(y), 0)) if features is None else features
        return Series(id, np.arange(len(y), dtype=float), y, observed, features)

    return make


@pytest.fixture(scope="session")
def split():
    """The task of the first 70% and the next 10%, and the test windows of the rest."""

    def make(*series, window=12, horizon=2, season=1, known=0):
        panel = Panel(series)
        train, seen = panel.lengths * 7 // 10, panel.lengths * 8 // 10
        heads = Panel([one.head(rows) for one, rows in zip(series, seen, strict=True)])
        task = Task(heads, train, window, horizon, (season,), known, many=len(series) > 1)
        return task, panel.windows(seen, panel.lengths, horizon)

    return make


@pytest.fixture(scope="session")
def fit():
    from curvefit.models.network.model import fit_network

    def train(task, monitor=None, model=(), **training):
        small = {"name": "dense", "units": 16, "depth": 1, "anchor": "last", "dropout": 0.1}
        budget = {"epochs": 5, "batch_size": 64, "loss": "mse", "learning_rate": 0.01}
        settings, config = ModelConfig(**small | dict(model)), TrainingConfig(**budget | training)
        return fit_network(task, settings, config, monitor or Monitor())

    return train


@pytest.fixture(scope="session")
def wave():
    t = np.arange(400)
    return np.sin(t / 3) + 0.1 * np.random.default_rng(0).standard_normal(len(t))
