"""`curvefit.data.features.scaling` as ONNX operators."""

from typing import Any

import numpy as np

from curvefit.data.features.scaling import ENOUGH_ROWS, LARGEST_LOG, Scaling
from curvefit.export.graph import Value
from curvefit.export.inputs import GraphInputs

Scales = tuple[Any, Any, Any]
"""The unit, centre and spread: numbers for one series, and `(batch, 1)` for many."""


def scales_of(scaling: Scaling, inputs: GraphInputs) -> Scales:
    """A training series is known by its id. A new id is scaled by its window."""
    stored = np.array(list(scaling.series.values()), dtype=float)
    if not scaling.many:
        return tuple(stored[0])
    graph = inputs.graph
    places = inputs.places(list(scaling.series)).op("Unsqueeze", [1])
    unit, centre, spread = (
        (places > -1).where(graph.op("Gather", column, places), own)
        for column, own in zip(stored.T, _own_scales(scaling, inputs), strict=True)
    )
    return unit, centre, spread


def scaled(values: Value, scales: Scales, log: bool) -> Value:
    unit, centre, spread = scales
    return ((_asinh(values / unit) if log else values) - centre) / spread


def unscaled(values: Value, scales: Scales, log: bool) -> Value:
    unit, centre, spread = scales
    values = values * spread + centre
    if not log:
        return values
    grown = values.op("Clip", -LARGEST_LOG, LARGEST_LOG).op("Exp")
    return (grown - grown.op("Reciprocal")) / 2.0 * unit


def _own_scales(scaling: Scaling, inputs: GraphInputs) -> Scales:
    values, unit = inputs.curve(), 1.0
    if scaling.log:
        lowest, size = values.along_rows("Min"), values.op("Abs").along_rows("Mean")
        unit = (lowest > 0.0).where(lowest / 4.0, (size > 0.0).where(size / 10.0, 1.0))
        values = _asinh(values / unit)
    low, high = values.along_rows("Min"), values.along_rows("Max")
    centre, spread = low / 2.0 + high / 2.0, high / 2.0 - low / 2.0
    if not scaling.by_range:
        reach = (spread > 0.0).where(spread, 1.0)
        within = (values - centre) / reach
        departures = within - within.along_rows("Mean")
        centre += reach * within.along_rows("Mean")
        spread = reach * (departures * departures).along_rows("Mean").op("Sqrt")
    borrowed = spread.op("Max", centre.op("Abs") * scaling.usual_share)
    borrowed = (borrowed > 0.0).where(borrowed, scaling.usual_spread)
    enough = inputs.window >= ENOUGH_ROWS
    return unit, centre, (spread > 0.0).where(spread, borrowed) if enough else borrowed


def _asinh(values: Value) -> Value:
    """onnxruntime has none for float64."""
    size = values.op("Abs")
    return values.op("Sign") * (size + (size * size + 1.0).op("Sqrt")).op("Log")
