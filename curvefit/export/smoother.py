"""The smoother as ONNX operators.

The file runs every smoother of the grids. A training series takes those that it was given, and a
new one those that suit its own past.
"""

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.export.graph import Value
from curvefit.export.inputs import GraphInputs
from curvefit.export.pasts import GraphScale
from curvefit.models.smoother import GRIDS, TEMPERING, Smoother
from curvefit.models.smoothing import CYCLE_DECAY

GRID = np.vstack(GRIDS)


def smoother_forecast(model: Smoother, inputs: GraphInputs) -> Value:
    """Tensors are `(smoothers, batch, ...)`."""
    graph, (past, seen) = inputs.graph, inputs.past(model.memory)
    forecasts, errors = [], []
    for log in model.logs:
        scale = GraphScale(past, seen, log)
        adjusted, seasonal = _deseasoned(scale.past, seen, model)
        trends, squares = _smoothed(adjusted, seen, model)
        forecasts.append(scale.restored(trends + seasonal))
        errors.append((squares + np.finfo(float).eps).op("Sqrt") * scale.unit)

    stored = _stored_weights(model.parameters)
    if inputs.many:
        places = inputs.places(model.ids)
        own = graph.op("Gather", stored, places, axis=1)
        weights = (places > -1).op("Unsqueeze", [1]).where(own, _estimated_weights(errors, seen))
    else:
        weights = graph.constant(stored[:, :1])
    return (graph.op("Concat", *forecasts, axis=0) * weights).sum(0).take(0, axis=0)


def _stored_weights(parameters: Floats) -> Floats:
    """`(passes × smoothers, series, 1)`"""
    chosen = np.isclose(parameters[..., None, :4], GRID).all(axis=-1)
    weights = np.sum(chosen * parameters[..., 4:], axis=2)
    return weights.reshape(len(parameters), -1).T[..., None]


def _estimated_weights(errors: list[Value], seen: Value) -> Value:
    logs = []
    for error in errors:
        for places in np.split(np.arange(len(GRID)), np.cumsum([len(one) for one in GRIDS])[:-1]):
            own = error.take(places, axis=0)
            best = own.op("ArgMin", axis=0).op("Equal", np.arange(len(places))[:, None, None])
            logs.append(best.where(own.op("Log") * seen.sum(0) * -TEMPERING, -np.inf))
    return seen.graph.op("Concat", *logs, axis=0).op("Softmax", axis=0)


def _smoothed(past: Value, seen: Value, model: Smoother) -> tuple[Value, Value]:
    """`curvefit.models.smoothing.smooth`"""
    alpha, beta, phi, share = GRID.T[..., None, None]
    rows = seen * np.arange(model.memory, dtype=float)
    rows = (rows - rows.sum(0) / seen.sum(0)) * seen
    drift = (past * rows).sum(1) / (rows * rows).sum(0).op("Max", 0.5) * share
    counts = seen.op("CumSum", 0)

    def step(level: Value, trend: Value, squares: Value, y: Value, count: Value) -> list[Value]:
        trend *= phi
        level += trend + drift
        error = (count > 0.0).where(y - level, 0.0)
        level += error * count.op("Max", 1.0).op("Reciprocal").op("Max", alpha)
        error = (count > 1.0).where(error, 0.0)
        return [level, trend + error * (alpha * beta), squares + error * error]

    columns = past.op("Transpose").op("Unsqueeze", [2])
    level, trend, squares = past.graph.scan(step, [drift * 0.0] * 3, [columns, counts])
    steps = np.arange(1.0, model.horizon + 1)
    return level + trend * np.cumsum(phi**steps, axis=2) + drift * steps, squares


def _deseasoned(past: Value, seen: Value, model: Smoother) -> tuple[Value, Value]:
    ahead = past.graph.constant(0.0)
    for season in model.seasons:
        if 1 < season <= model.memory / 2:
            shape = _season_shape(past, seen, model.memory, season)
            past -= shape.take(np.arange(-model.memory, 0) % season)
            ahead += shape.take(np.arange(model.horizon) % season)
    return past, ahead


def _season_shape(past: Value, seen: Value, rows: int, season: int) -> Value:
    """`curvefit.models.smoothing.season_shape`: `(batch, season)`."""
    padding, half = -rows % season, season // 2
    past, seen = past.op("Pad", [0, padding, 0, 0]), seen.op("Pad", [padding, 0])
    rows += padding

    places = np.arange(rows)
    first, last = np.maximum(places - half, 0), np.minimum(places + half, rows - 1)
    sums = past.op("CumSum", 1)
    spanned = sums.take(last) - sums.take(first) + past.take(first)
    if season % 2 == 0:
        spanned -= (past.take(first) + past.take(last)) / 2.0
    trend = spanned / float(season)
    centred = seen.take(first, axis=0) * (1.0 * (last - first == 2 * half))
    shape, _ = _decaying_mean(past - trend, centred, rows, season)

    # The last half cycle takes the mean of the adjusted rows from half a cycle before it on.
    late = places >= rows - half
    reach = np.arange(season)[:, None] >= np.arange(season - 2 * half, season - half)
    recent = (past.take(places[-season:]) - shape) @ (reach / reach.sum(axis=0))
    trend = past.graph.op("Concat", trend.take(places[~late]), recent, axis=1)
    shape, noise = _decaying_mean(past - trend, centred + 1.0 * late, rows, season)
    power = (shape * shape).along_rows("Mean")
    kept = (power - noise).op("Max", 0.0) / (power > 0.0).where(power, 1.0)
    return (seen.sum(0) < 2.0 * season).where(0.0, shape * kept)


def _decaying_mean(values: Value, seen: Value, rows: int, season: int) -> tuple[Value, Value]:
    """With no gaps, the means before every cycle are one product of matrices."""
    cycles, graph = rows // season, values.graph
    ages = np.arange(cycles + 1)[:, None] - 1 - np.arange(cycles)
    decay = graph.constant(CYCLE_DECAY ** np.maximum(ages, 0) * (ages >= 0))
    seen = seen.op("Reshape", [1, cycles, season])
    values = values.op("Reshape", [-1, cycles, season]) * seen
    weights = decay @ seen
    means = decay @ values / (weights > 0.0).where(weights, 1.0)

    before = np.arange(cycles)
    foreseen = (weights.take(before) > 0.0).where(seen, 0.0)
    errors = ((values - means.take(before)) * foreseen).op("Flatten")
    variance = (errors * errors).sum(1) / foreseen.op("Flatten").sum(1).op("Max", 1.0)
    weight = weights.take(cycles).op("Max", 1.0)
    share = (((decay * decay) @ seen).take(cycles) / (weight * weight)).along_rows("Mean")
    mean = means.take(cycles)
    return mean - mean.along_rows("Mean"), variance * share / (share + 1.0)
