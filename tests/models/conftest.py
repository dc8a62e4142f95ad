import json
from itertools import product

import numpy as np
import pytest

from curvefit.data.series import Series
from curvefit.data.task import Task
from curvefit.data.windows import Panel
from curvefit.models import LEVELS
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


@pytest.fixture(scope="session")
def tiny_chronos(tmp_path_factory):
    """A folder that holds Chronos-2's architecture, with a few thousand random weights."""
    from safetensors.numpy import save_file

    width, hidden, patch, blocks = 8, 12, 4, 2
    sizes = {"context_length": 256, "time_encoding_scale": 256, "max_output_patches": 16}
    sizes |= dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], patch)
    sizes |= {"quantiles": LEVELS.tolist(), "use_arcsinh": True, "use_reg_token": True}
    config = {"chronos_config": sizes, "num_layers": blocks, "num_heads": 2, "reg_token_id": 1}
    config |= {"layer_norm_epsilon": 1e-6, "rope_theta": 10000.0}

    shapes = {"shared.weight": (2, width), "encoder.final_layer_norm.weight": (width,)}
    for end, size, result in (("input", 3 * patch, width), ("output", width, patch * len(LEVELS))):
        layers = {"hidden": (hidden, size), "output": (result, hidden), "residual": (result, size)}
        for name, shape in layers.items():
            shapes[f"{end}_patch_embedding.{name}_layer.weight"] = shape
            shapes[f"{end}_patch_embedding.{name}_layer.bias"] = shape[:1]
    for layer in (f"encoder.block.{block}.layer" for block in range(blocks)):
        shapes |= {f"{layer}.{place}.layer_norm.weight": (width,) for place in range(3)}
        for place, part in product(range(2), "qkvo"):
            shapes[f"{layer}.{place}.self_attention.{part}.weight"] = (width, width)
        shapes[f"{layer}.2.mlp.wi.weight"] = (hidden, width)
        shapes[f"{layer}.2.mlp.wo.weight"] = (width, hidden)

    # This generator's stream is frozen, so the makers' recorded forecasts stay true.
    random = np.random.RandomState(0)
    weights = {
        name: np.float32(("norm" in name) + random.uniform(-1, 1, shape) / np.sqrt(shape[-1]))
        for name, shape in shapes.items()
    }
    folder = tmp_path_factory.mktemp("chronos")
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture
def pretrained(tiny_chronos, monkeypatch):
    monkeypatch.setenv("CURVEFIT_CHRONOS", str(tiny_chronos))
