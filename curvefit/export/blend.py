"""A blend as ONNX operators. Tensors are `(members, batch, ...)`."""

import numpy as np

from curvefit.export.forecasters import forecast_of
from curvefit.export.graph import Value
from curvefit.export.inputs import GraphInputs
from curvefit.models.blend import Blend
from curvefit.models.combining import LEAST_WEIGHT, WILD_DEVIATIONS


def blend_forecast(model: Blend, inputs: GraphInputs) -> Value:
    graph, (past, _) = inputs.graph, inputs.past(model.context)
    forecasts = [forecast_of(one, inputs).op("Unsqueeze", [0]) for one in model.parts()]
    means = graph.op("Concat", *forecasts, axis=0)
    weights = graph.constant(model.weight_table.T[..., None])
    if model.ids:
        # An unknown id's place, -1, is that of the common weights.
        weights = weights.op("Gather", inputs.places(model.ids), axis=1)
    if model.robust and len(forecasts) > 1:
        weights = _tamed(weights, means, past, len(forecasts))
    total = (weights > 0.0).where(means * weights, 0.0).sum(0).take(0, axis=0)
    if model.floor is None:
        return total
    floor = float(model.floor)
    return (past.along_rows("Min") < floor).where(total, total.op("Max", floor))


def _tamed(weights: Value, means: Value, past: Value, members: int) -> Value:
    """`curvefit.models.combining.tamed`"""
    graph, moves = means.graph, means - past.take([-1])
    votes = graph.sorted(moves.op("Pad", [0, 0, 0, 1, 0, 0]), members + 1)
    lower, upper = (votes.take(place, axis=0) for place in (members // 2, (members + 1) // 2))
    median = lower.op("Max", 0.0).op("Min", upper)
    deviation = graph.sorted((votes - median).op("Abs"), members + 1).take(members // 2, axis=0)
    reach = past.along_rows("Max") - past.along_rows("Min") + deviation * WILD_DEVIATIONS
    tame = (moves - median).op("Abs").op("LessOrEqual", reach).cast(np.float64)
    tame = tame.op("ReduceMin", axes=[2])
    kept = (weights + LEAST_WEIGHT) * (tame.sum(0) > 0.0).where(tame, 1.0)
    return kept / kept.sum(0)
