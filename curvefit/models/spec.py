"""How a model describes itself. Nothing else knows a model by its name."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Literal

from curvefit.data.task import Task
from curvefit.errors import ModelError
from curvefit.models.protocol import Fitted, Forecaster
from curvefit.progress import Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig

Fit = Callable[[Task, ModelConfig, TrainingConfig, Monitor], Fitted]
Input = Literal["features", "known", "vectors"]


@dataclass(frozen=True)
class ModelSpec:
    name: str
    fit: Fit
    load: Callable[..., Forecaster]
    """Takes what `Forecaster.save` stored, as keywords. A dataclass is its own `load`."""
    export: Callable[[Any, Any], Any] | str = "its package gives no ONNX form of it"
    """From the model and its `GraphInputs` to its forecast as ONNX operators, or else why not."""
    settings: frozenset[str] = frozenset()
    """The keys of the `model` and `training` sections that it reads."""
    inputs: frozenset[Input] = frozenset()
    """What it reads beside the curve's own past."""
    tensorflow: bool = False
    fetch: Callable[[Monitor], object] | None = None
    """Of a pretrained model: gets its weights, or raises `ModelError`."""
    baseline: bool = False
    """Whether it stands beside every score."""
    refits: bool = False
    """Whether, by default, it learns from all rows once it has been scored."""
    prior: Callable[[Task], float] = lambda task: 0.0
    """Its weight in `auto` before any backtest. At 0 it is tried only where it is named."""
    variants: Callable[[Task, ModelConfig], dict[str, dict[str, Any]]] | None = None
    """Where `auto` should try it in several ways: each one's label, and its changed settings."""
    stored_as: str | None = None
    """Where several specs fit one class of model: that class's `kind`."""

    @property
    def kind(self) -> str:
        return self.stored_as or self.name

    @property
    def pretrained(self) -> bool:
        return self.fetch is not None

    def tried_as(self, task: Task, settings: ModelConfig) -> dict[str, ModelConfig]:
        changes = self.variants(task, settings) if self.variants else {self.name: {}}
        return {
            label: settings.model_copy(update={"name": self.name, **change})
            for label, change in changes.items()
        }


def deferred(path: str) -> Callable[..., Any]:
    """The function "module:name", imported at its first call: TensorFlow and ONNX load slowly."""
    return lambda *arguments, **keywords: _imported(path)(*arguments, **keywords)


def _imported(path: str) -> Callable[..., Any]:
    try:
        return resolve_name(path)
    except Exception as error:  # Libraries whose versions clash fail in any way.
        raise ModelError(
            f"A library that this model needs cannot be imported ({error}). "
            "Reinstall curvefit, so that its libraries' versions match."
        ) from error
