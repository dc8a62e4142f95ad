"""Every model by name: how it is fitted, and how it is opened again."""

from collections.abc import Callable
from pathlib import Path

from curvefit.data.task import Task
from curvefit.errors import ConfigError, ModelError, suggestion
from curvefit.models.auto import fit_auto
from curvefit.models.blend import Blend
from curvefit.models.linear import Linear, fit_linear
from curvefit.models.naive import Naive, fit_last, fit_seasonal
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.models.search import Fit
from curvefit.models.smoother import Smoother, fit_smoother
from curvefit.models.storage import load_parts
from curvefit.progress import Monitor
from curvefit.runs.folder import UNREADABLE
from curvefit.settings.schema import ModelConfig, TrainingConfig


def _fit_network(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    from curvefit.models.network import fit_network

    return fit_network(task, settings, training, monitor)


BASELINES = ("last", "seasonal", "linear")
NETWORKS = ("dense", "lstm", "gru", "embedding", "binned", "nested", "custom")
MODELS: dict[str, Fit] = {
    "auto": fit_auto,
    "last": fit_last,
    "seasonal": fit_seasonal,
    "linear": fit_linear,
    "smoother": fit_smoother,
    **dict.fromkeys(NETWORKS, _fit_network),
}
_STORED: dict[str, Callable[..., Forecaster]] = {
    "naive": Naive,
    "linear": Linear.from_parts,
    "smoother": Smoother,
}


def require_model(name: str, place: str = "") -> None:
    if name not in MODELS:
        raise ConfigError(f"{place}There is no model called '{name}'. {suggestion(name, MODELS)}")


def fit_model(
    task: Task, settings: ModelConfig, training: TrainingConfig, monitor: Monitor
) -> Fitted:
    require_model(settings.name)
    allowed = [name for name in MODELS if name != "auto"]
    if unknown := [name for name in settings.members if name not in allowed]:
        hint = suggestion(unknown[0], allowed)
        raise ConfigError(f"model.members: auto cannot try '{unknown[0]}'. {hint}")
    return MODELS[settings.name](task, settings, training, monitor)


def load_model(folder: Path) -> Forecaster:
    """The model that saved itself into `folder`."""
    if (folder / "model.keras").exists():
        from curvefit.models.network import NetworkModel

        return NetworkModel.load(folder)
    try:
        kind, parts = load_parts(folder)
        if kind == "blend":
            members = {name: load_model(folder / "model" / name) for name in parts["weights"]}
            return Blend(members, **parts)
        return _STORED[kind](**parts)
    except UNREADABLE as error:
        raise ModelError(
            f"The model in {folder} is missing or damaged ({error}). Train it again."
        ) from error
