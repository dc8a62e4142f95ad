"""The structural model as ONNX operators. Each candidate's filter is a constant of the file."""

import numpy as np
from scipy.linalg import solve_triangular

from curvefit.export.graph import Value
from curvefit.export.inputs import GraphInputs
from curvefit.export.pasts import GraphScale
from curvefit.models.structural.model import TEMPERING, Structural


def structural_forecast(model: Structural, inputs: GraphInputs) -> Value:
    graph, (past, seen) = inputs.graph, inputs.past(model.memory)
    factors, weights, _ = map(np.array, zip(*model.filters, strict=True))
    identity = np.eye(model.memory - 1)
    whitening = graph.constant([solve_triangular(one, identity, lower=True).T for one in factors])
    earlier = np.arange(model.memory - 2, -1, -1)
    present = seen.take(earlier, axis=0)
    determinants = (present * np.log(np.diagonal(factors, axis1=1, axis2=2))[:, None]).sum(2)

    scales, evidence, steps = [GraphScale(past, seen, log) for log in model.logs], [], []
    for scale in scales:
        # Each of these is (candidates, batch, ...).
        innovations = (scale.past.take(earlier) - scale.past.take([-1])) @ whitening * present
        squares = (innovations * innovations).sum(2) + np.finfo(float).eps ** 2
        each_row = squares.op("Log") / 2.0 + scale.unit.op("Log")
        evidence.append((each_row * present.sum(0) + determinants) * -TEMPERING)
        steps.append(innovations @ weights.swapaxes(1, 2))

    posterior = graph.op("Concat", *evidence, axis=0).op("Softmax", axis=0)
    parts = []
    for index, (scale, step) in enumerate(zip(scales, steps, strict=True)):
        own = posterior.take(index * len(factors) + np.arange(len(factors)), axis=0)
        share = own.sum(0)
        mean = (own / share.op("Max", np.finfo(float).tiny) * step).sum(0)
        parts.append(share * scale.restored(scale.past.take([-1]) + mean))
    return graph.op("Concat", *parts, axis=0).sum(0).take(0, axis=0)
