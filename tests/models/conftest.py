import numpy as np
import pytest

from curvefit.data.series import Series
from curvefit.data.task import Task
from curvefit.data.windows import Panel
from curvefit.models.registry import fit_model
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


@pytest.fixture
def series():
    def make(y, id="y", observed=None, features=None):
        rows = len(y)
        observed = np.ones(rows, dtype=bool) if observed is None else observed
        features = np.empty((rows, 0)) if features is None else features
        return Series(id, np.arange(float(rows)), np.array(y, dtype=float), observed, features)

    return make


@pytest.fixture
def split():
    """A task from the first 80% of each series, and the windows of the rest."""

    def make(curves, window=24, horizon=4, season=1, known=0, validation=0.15):
        panel = Panel(curves)
        seen = np.maximum(panel.lengths * 4 // 5, 1)
        heads = Panel([one.head(rows) for one, rows in zip(curves, seen, strict=True)])
        train = seen - (panel.lengths * validation).astype(int)
        seasons = (season,) if season > 1 else ()
        task = Task(heads, train, window, horizon, seasons, known, many=len(curves) > 1)
        return task, panel.windows(seen, panel.lengths, horizon)

    return make


@pytest.fixture
def fit():
    def run(task, name, training=(), **settings):
        configs = ModelConfig(name=name, **settings), TrainingConfig(**dict(training))
        return fit_model(task, *configs, Monitor())

    return run


@pytest.fixture
def mae():
    def error(model, windows):
        return np.nanmean(np.abs(model.forecast(windows) - windows.targets(model.horizon)))

    return error


@pytest.fixture
def wave():
    """A positive curve with a trend, a season of 12 and noise."""

    def make(rows=240, noise=0.3, seed=0):
        t = np.arange(rows)
        random = np.random.default_rng(seed).standard_normal(rows)
        return 20 + 0.05 * t + 3 * np.sin(2 * np.pi * t / 12) + noise * random

    return make
