"""The one interface of baselines, networks and blends."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from curvefit.data.arrays import Floats
from curvefit.data.task import Task
from curvefit.data.windows import Windows
from curvefit.models.distribution import Distribution
from curvefit.models.storage import save_parts
from curvefit.progress import Epoch, Monitor
from curvefit.settings.schema import ModelConfig, TrainingConfig


class Predictor(Protocol):
    """All that scoring and diagnosis need of a model, ours or anyone's."""

    @property
    def window(self) -> int: ...

    @property
    def horizon(self) -> int: ...

    def forecast(self, windows: Windows) -> Floats: ...


class Forecaster(ABC):
    """A fitted model. A frozen dataclass of numbers and arrays need only add `forecast`."""

    kind: ClassVar[str]
    """The `kind` of the spec that opens and exports it."""

    if TYPE_CHECKING:

        @property
        def window(self) -> int:
            """The rows of past that it needs."""

        @property
        def horizon(self) -> int:
            """The steps that it forecasts at once."""

    @property
    def context(self) -> int:
        """The rows of past that it reads where they exist."""
        return self.window

    @property
    def most_windows(self) -> int | None:
        """Where a forecast is dear: the size of the sample of windows on which to score it."""
        return None

    @abstractmethod
    def forecast(self, windows: Windows) -> Floats:
        """`(windows, horizon)` in the data's units, from the rows before each origin alone.

        Only features that are known ahead are read past the origin. Series are matched to the
        training data by id, and one with a new id is scaled by its rows before its first origin.
        """

    def distribution(self, windows: Windows) -> Distribution:
        """The same forecast, with its quantiles if the model has any."""
        return Distribution(self.forecast(windows))

    def refit(self, task: Task, monitor: Monitor) -> "Forecaster":
        """A model with the same choices, trained on a task that has no validation rows."""
        return self

    def reseeded(self, number: int) -> "Forecaster":
        """The same model, but its refit starts from the `number`th further seed."""
        return self

    def save(self, folder: Path) -> None:
        """Write `model.keras` or `model/` into `folder`, for `load_model`."""
        save_parts(folder, self.kind, **vars(self))

    def parts(self) -> Sequence["Forecaster"]:
        """The model itself, or a blend's members."""
        return (self,)

    def unknown_ids(self, ids: Sequence[str]) -> list[str]:
        """Those that have no vector, where the model takes vectors."""
        return []


class Network(Forecaster):
    """A forecaster that is one Keras model, whose layers can be traced and shown."""

    keras_model: Any

    @abstractmethod
    def inputs(self, windows: Windows) -> Any:
        """What `keras_model` takes."""


class HeldOut(NamedTuple):
    """Forecasts at rolling origins, each made without the rows that it forecasts."""

    windows: Windows
    distribution: Distribution


@dataclass(frozen=True)
class Fitted:
    """A model and how it was reached. The two configs have every default filled in.

    A model that was chosen on the validation rows gives `held_out`: its forecasts of them, as
    they would have been without that. Intervals are calibrated on those.
    """

    model: Forecaster
    settings: ModelConfig
    training: TrainingConfig
    history: tuple[Epoch, ...] = ()
    held_out: HeldOut | None = None
    choice: str | None = None
    """What a search chose and why, in a sentence or two."""
