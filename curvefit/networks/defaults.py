"""Filling in what a config leaves open, from the architecture and the training rows."""

import math
from pkgutil import resolve_name
from typing import Any, TypeVar

from curvefit.data.features.drift import drifts
from curvefit.data.task import Task
from curvefit.errors import ConfigError, suggestion
from curvefit.networks.architectures import ARCHITECTURES
from curvefit.networks.blueprint import Architecture, Traits
from curvefit.settings.schema import ModelConfig, Section, TrainingConfig

# However long the data, an epoch is at most this many windows: progress, early stopping and
# checkpoints then come every few seconds.
EPOCH_WINDOWS = 2**16
# Few windows are learnt by heart long before the budget of steps is spent.
MOST_EPOCHS = 200
FEWEST_EPOCHS = 10

Settings = TypeVar("Settings", bound=Section)


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise ConfigError(f"There is no network called '{name}'. {suggestion(name, ARCHITECTURES)}")
    return resolve_name(ARCHITECTURES[name][0])


def traits_of(task: Task, windows: int) -> Traits:
    series = len(task.train_rows)
    return Traits(
        task.window, task.horizon, task.season, windows, series, series > 1 or drifts(task)
    )


def resolve(
    settings: ModelConfig, training: TrainingConfig, traits: Traits
) -> tuple[ModelConfig, TrainingConfig]:
    """Both configs with their gaps filled. `total_steps` is a default's way to set `epochs`."""
    chosen = architecture(settings.name)
    defaults = _common(traits) | dict(chosen.defaults(traits))
    settings = _filled(settings, defaults)
    if chosen.by_range(settings):
        settings = settings.model_copy(update={"anchor": "none"})

    batch = training.batch_size or defaults["batch_size"]
    steps = training.steps or math.ceil(min(traits.windows, EPOCH_WINDOWS) / batch)
    affordable = min(max(math.ceil(defaults["total_steps"] / steps), FEWEST_EPOCHS), MOST_EPOCHS)
    epochs = training.epochs or defaults.setdefault("epochs", affordable)
    defaults.setdefault("patience", max(FEWEST_EPOCHS, epochs // 3))
    return settings, _filled(training, defaults)


def _common(traits: Traits) -> dict[str, Any]:
    seasonal = 1 < traits.season <= traits.window / 1.5
    anchored = traits.drifts and traits.window > 1
    return {
        "anchor": ("season" if seasonal else "last") if anchored else "none",
        "batch_size": 64,
        "total_steps": 800,
        "learning_rate": 0.005,
        "schedule": "cosine",
        "loss": "mse",
    }


def _filled(section: Settings, defaults: dict[str, Any]) -> Settings:
    gaps = {key: defaults[key] for key, value in section if value is None and key in defaults}
    return section.model_validate(dict(section) | gaps)
