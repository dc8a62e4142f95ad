"""What a diagnosis found, as it is stored and drawn."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from curvefit.data.arrays import Floats
from curvefit.scoring.metrics import Errors


@dataclass(frozen=True)
class IdUse:
    """What an Embedding of `rows` rows was handed. The last three are shares of its ids."""

    rows: int
    used: int
    fractional: float
    negative: float
    out_of_range: float


@dataclass(frozen=True)
class LayerTrace:
    """`distinct` counts the windows that still differ after the layer.

    `sensitivity` is how far a probe moves the layer's output: 1 at the input, 0 once it is lost.
    """

    layer: str
    shape: tuple[int | None, ...]
    distinct: int
    kind: str = ""
    sensitivity: float | None = None
    ids: IdUse | None = None


@dataclass(frozen=True)
class Diagnosis:
    """`layer` is the first one that loses the signal, where one does."""

    verdict: str
    cause: str
    remedy: str | None = None
    layer: str | None = None
    evidence: dict[str, float | None] = field(default_factory=dict)
    trace: tuple[LayerTrace, ...] = ()

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("healthy", "no-signal")


@dataclass(frozen=True, kw_only=True)
class ScoredDiagnosis(Diagnosis):
    """What `curvefit diagnose --json` prints. `test` is None where no window could be held out."""

    model: str
    dataset: str
    window: int
    horizon: int
    test_windows: int
    test: Errors | None
    baselines: dict[str, Errors]


@dataclass(frozen=True)
class Probe:
    """`real` and `changed` show one example: a window and then its forecast, in the data's units.

    `response` is about 1 for a linear model, 0 for a blind one, and None if nothing was changed.
    """

    response: float | None
    real: Floats
    changed: Floats


@dataclass(frozen=True)
class Ladder:
    """The first forecast after a level window at each of `heights`. `levels` of them differ."""

    levels: int | None
    heights: Floats
    forecasts: Floats


Found = TypeVar("Found", bound=Diagnosis)


@dataclass(frozen=True)
class Examination(Generic[Found]):
    """A diagnosis with what its figure needs."""

    diagnosis: Found
    probes: dict[str, Probe]
    ladder: Ladder
