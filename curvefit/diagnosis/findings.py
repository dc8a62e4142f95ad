"""What a diagnosis found, as it is stored and drawn."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from curvefit.data.arrays import Floats
from curvefit.display import Shown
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

    def without_flags(self) -> Self:
        """For a model that curvefit did not train, to which its settings do not apply."""
        return replace(self, remedy=self.remedy and self.remedy.partition(" In curvefit,")[0])

    @property
    def is_fault(self) -> bool:
        return self.verdict not in ("healthy", "no-signal", "unscaled")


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


@dataclass(frozen=True)
class Exhibits:
    """What the figure shows. `actual` and `predicted` are each sampled example's first target."""

    actual: Floats
    predicted: Floats
    probes: dict[str, Probe]
    ladder: Ladder | None


@dataclass(frozen=True, kw_only=True)
class ScoredDiagnosis(Diagnosis, Shown):
    """What `diagnose` gives. `test` is None where no window could be held out.

    A regression has a `window` of 0. `results` holds every training of a comparison. `run` is the
    folder in which it was stored, if it was.
    """

    _worded_by: ClassVar[str] = "curvefit.report.diagnosis.document:diagnosis_document"

    model: str
    dataset: str
    window: int
    horizon: int
    test_windows: int
    test: Errors | None
    baselines: dict[str, Errors]
    notes: tuple[str, ...] = ()
    results: tuple["ScoredDiagnosis", ...] = ()
    run: Path | None = None
    exhibits: Any = field(default=None, repr=False, compare=False)
    """Its `Exhibits`, which are no part of the JSON."""

    def json_keys(self) -> dict[str, Any]:
        keys = {name: value for name, value in vars(self).items() if name != "exhibits"}
        del keys["results"]
        return keys | (
            {"results": [one.json_keys() for one in self.results]} if self.results else {}
        )
