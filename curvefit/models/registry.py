"""Every model by name: ours, and those that other packages list under `curvefit.models`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from curvefit.data.task import Task
from curvefit.errors import ConfigError, ModelError, suggestion
from curvefit.models import auto, kernel, linear, naive, smoother
from curvefit.models.chronos import model as chronos
from curvefit.models.network import specs as network_specs
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.spec import ModelSpec
from curvefit.models.storage import load_parts, reading
from curvefit.models.structural import model as structural
from curvefit.progress import Monitor
from curvefit.settings.schema import Config, ModelConfig, TrainingConfig
from curvefit.text import listed

ENTRY_POINT = "curvefit.models"
BUILT_IN = {
    spec.name: spec
    for spec in (
        auto.SPEC,
        naive.LAST,
        naive.SEASONAL,
        linear.SPEC,
        smoother.SPEC,
        structural.SPEC,
        kernel.SPEC,
        chronos.SPEC,
        *network_specs.SPECS,
    )
}


def model_names() -> list[str]:
    return [*BUILT_IN, *_outside()]


def model_specs() -> list[ModelSpec]:
    return [model_spec(name) for name in model_names()]


def baselines() -> list[str]:
    return [name for name, spec in BUILT_IN.items() if spec.baseline]


def model_spec(name: str, place: str = "") -> ModelSpec:
    """`place` starts the message for an unknown name."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name in _outside():
        return _imported(_outside()[name])
    raise ConfigError(
        f"{place}There is no model called '{name}'. {suggestion(name, model_names())}"
    )


def spec_of_kind(kind: str) -> ModelSpec:
    """The spec that opens and exports the models that are stored as `kind`."""
    if spec := next((one for one in BUILT_IN.values() if one.kind == kind), None):
        return spec
    if kind not in _outside():
        raise ModelError(
            f"The run's model, '{kind}', is not installed. Install the package that adds it, or "
            "upgrade curvefit."
        )
    return model_spec(kind)


def ignored_settings(config: Config) -> list[str]:
    """A note on what was given and the chosen model does not read, if there is any."""
    spec = model_spec(config.model.name)
    optional = frozenset().union(*(one.settings for one in BUILT_IN.values())) - spec.settings
    # The seed is no fault where nothing is random: a comparison gives every model one.
    keys = set(optional - {"seed"})
    given = [
        *config.model.model_dump(include=keys, exclude_defaults=True),
        *config.training.model_dump(include=keys, exclude_defaults=True),
    ]
    if config.data.feature and "features" not in spec.inputs:
        given.append("feature")
    if config.data.known and "known" not in spec.inputs:
        given.append("known")
    return [f"No effect on {spec.name}: {listed(given)}."] if given else []


def pretrained_specs(settings: ModelConfig) -> list[ModelSpec]:
    """The pretrained models that these settings would try."""
    names = [settings.name]
    if settings.name == auto.SPEC.name:
        names = list(settings.members or (BUILT_IN if settings.pretrained else ()))
    return [spec for spec in map(model_spec, names) if spec.pretrained]


def fetch_weights(settings: ModelConfig, monitor: Monitor) -> None:
    for spec in pretrained_specs(settings):
        if spec.fetch:
            spec.fetch(monitor)


def fit_model(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    return model_spec(settings.name).fit(task, settings, training, monitor)


def load_model(folder: Path) -> Forecaster:
    """The model that saved itself into `folder`."""
    kind, parts = load_parts(folder, load_model)
    spec = spec_of_kind(kind)
    with reading(folder):
        return spec.load(**parts)


@cache
def _outside() -> dict[str, EntryPoint]:
    """Each is imported only when it is named, so a broken package breaks no other model."""
    return {one.name: one for one in entry_points(group=ENTRY_POINT) if one.name not in BUILT_IN}


def _imported(entry: EntryPoint) -> ModelSpec:
    try:
        spec = entry.load()
    except Exception as error:  # Another package's import may fail in any way.
        raise ModelError(
            f"The model '{entry.name}' cannot be imported from {entry.value} ({error}). "
            "Reinstall its package."
        ) from error
    if not isinstance(spec, ModelSpec) or spec.name != entry.name:
        raise ModelError(f"{entry.value} must be a ModelSpec whose name is '{entry.name}'.")
    return spec
