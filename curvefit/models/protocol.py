"""The one interface of baselines, networks and blends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.progress import Epoch, Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


class Predictor(Protocol):
    """All that scoring and diagnosis need of a model, ours or anyone's."""

    @property
    def window(self) -> int: ...

    @property
    def horizon(self) -> int: ...

    def forecast(self, windows: Windows) -> Floats:
        """`(windows, horizon)` in the data's units, from the rows before each origin alone.

        Only features that are known ahead are read past the origin. Series are matched to the
        training data by id, and one with a new id is scaled by its rows before its first origin.
        """
        ...


class Forecaster(Predictor, Protocol):
    """A model that curvefit trained."""

    def refit(self, task: Task, monitor: Monitor) -> "Forecaster":
        """A new model with the same choices, trained on a task that has no validation rows."""
        ...

    def save(self, folder: Path) -> None:
        """Write `model.keras` or `model/` into `folder`, for `load_model`."""
        ...


@dataclass(frozen=True)
class Fitted:
    """A model and how it was reached. The two configs have every default filled in.

    A model that went on to learn from the validation rows gives `held_out`: some validation
    windows, and its forecasts of them from before it did. Intervals are calibrated on those.
    """

    model: Forecaster
    settings: ModelConfig
    training: TrainingConfig
    history: tuple[Epoch, ...] = ()
    held_out: tuple[Windows, Floats] | None = None
    choice: str | None = None
    """What a search chose and why, in a sentence or two."""
