"""A model's layers before and after `build()`, as `summary` shows them."""

from dataclasses import dataclass

Shape = tuple[int | None, ...]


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
class Summary:
    model: str
    input_shape: Shape | None
    output_shape: Shape | None
    parameters: int
    layers: tuple[LayerSummary, ...]
    notes: tuple[str, ...] = ()
