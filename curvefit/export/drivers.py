"""The effects of known columns as ONNX operators: out of the past, and back into the forecast."""

import numpy as np

from curvefit.export.description import Driver, Drivers
from curvefit.export.graph import Value


def affine(drivers: Drivers, known: Value, places: Value | None) -> tuple[Value, Value]:
    """The factor and the offset of each row of `known`, `(batch, rows)`.

    `places` are the series' rows of the tables, or None for a lone series.
    """
    graph = known.graph
    terms = graph.op("Concat", *(_term(one, known) for one in drivers.terms), axis=2)
    # A series with no effects has the place -1.
    table = np.column_stack([drivers.logs, drivers.intercepts, drivers.slopes])
    own = graph.op("Gather", np.pad(table, ((0, 1), (0, 0))), [0] if places is None else places)
    slopes = own.take(2 + np.arange(len(drivers.terms))).op("Unsqueeze", [1])
    total, log = (terms * slopes).sum(2).take(0, axis=2) + own.take([1]), own.take([0]) > 0.0
    factor = total.op("Clip", -drivers.largest_log, drivers.largest_log).op("Exp")
    return log.where(factor, 1.0), log.where(0.0, total)


def _term(term: Driver, known: Value) -> Value:
    values = known.take([term.column], axis=2)
    if term.lag:
        count = known.op("Shape").take(1, axis=0)
        rows = known.graph.op("Range", 0, count, 1) - term.lag
        inside = rows.op("Clip", 0, count - 1)
        values = values.op("Gather", inside, axis=1)
        if term.shape == "switch":
            values *= rows.op("Equal", inside).cast(np.float64).op("Unsqueeze", [1])
    if term.shape == "log":
        return values.op("Max", term.knot).op("Log") + (values / term.knot - 1.0).op("Min", 0.0)
    return (values - term.knot).op("Max", 0.0) if term.shape == "bend" else values
