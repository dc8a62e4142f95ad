"""A model's layers before and after `build()`, as `summary` shows them."""

from dataclasses import dataclass
from typing import ClassVar

from curvefit.diagnosis.function import Shape
from curvefit.display import Shown


@dataclass(frozen=True)
class LayerState:
    """`shape` is the output's, and None until the layer has been given an input."""

    shape: Shape | None
    parameters: int
    built: bool


@dataclass(frozen=True)
class LayerSummary(LayerState):
    layer: str
    kind: str
    before: LayerState


@dataclass(frozen=True)
class Summary(Shown):
    _worded_by: ClassVar[str] = "curvefit.report.diagnosis.summary:summary_document"

    model: str
    input_shape: Shape | None
    output_shape: Shape | None
    parameters: int
    layers: tuple[LayerSummary, ...]
    notes: tuple[str, ...] = ()
