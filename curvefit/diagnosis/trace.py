"""The layer trace: real windows and a probe, followed through a network in one eager pass."""

from dataclasses import dataclass

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.diagnosis.findings import IdUse, LayerTrace
from curvefit.diagnosis.function import Tap
from curvefit.diagnosis.sample import Batch, deviation, rms

# Outputs closer than this share of their range count as one, as do those within float32 rounding.
RESOLUTION, ROUNDING = 1e-5, 5e-7
# These give whole numbers at their limits, which is no cast.
SQUASHING = ("relu", "relu6", "clip")


@dataclass(frozen=True)
class Signal:
    """A tensor's statistics over the real windows. `silent` is the share that is always zero."""

    distinct: int
    sensitivity: float
    size: float
    deviation: float
    silent: float


@dataclass(frozen=True)
class Passage:
    """The signal on its way through one layer.

    `integers` counts the whole numbers that are left, where the layer casts to them. `clipped`
    is the share of held-out values that it moves onto its largest or smallest output.
    `wrapped` is the share of an Embedding's ids that are -1 or less.
    """

    row: LayerTrace
    into: Signal
    out: Signal
    activation: str
    has_weights: bool
    integers: int | None
    clipped: float
    wrapped: float
    regularized: bool


def follow(batch: Batch) -> list[Passage]:
    """The input and then each layer, in the order that they run."""
    gauge = _Gauge(batch.values, batch.count)
    passages = [gauge.passage(Tap("input", "", [batch.values], batch.values))]
    batch.run(lambda tap: passages.append(gauge.passage(tap, first=len(passages) == 1)))
    return passages


class _Gauge:
    """Measures tensors whose rows are `count` real windows, then some before and after a probe."""

    def __init__(self, raw: Floats, count: int) -> None:
        self._raw, self._count, self._deviation = raw, count, deviation(raw[:count])
        self._probe = self._moved(raw)
        self._latest = raw, self._measured(raw)

    def passage(self, tap: Tap, first: bool = False) -> Passage:
        inputs, output = tap.inputs, tap.output
        weights, activation = tap.has_weights, tap.activation
        # An input that is declared as integers is cast before any layer sees it.
        cast_on_entry = first and _rounds(self._raw, inputs[0])
        rounds = not weights and activation not in SQUASHING and _rounds(inputs[0], output)
        inputs = [self._raw] if cast_on_entry else inputs
        into = max(map(self._signal, inputs), key=lambda signal: signal.sensitivity)
        out, real = self._signal(output), inputs[0][: self._count]
        ids = _id_use(real, tap.table_rows) if tap.table_rows else None
        if ids:
            # Data that holds whole numbers already loses nothing by being taken for ids.
            integers = ids.used if ids.used < len(np.unique(self._raw[: self._count])) else None
        elif cast_on_entry or rounds or (output.dtype.kind in "iub" and real.dtype.kind == "f"):
            integers = len(np.unique((real if cast_on_entry else output).astype(np.int64)))
        else:
            integers = None
        sensitivity = out.sensitivity if np.isfinite(out.sensitivity) else None
        row = LayerTrace(
            tap.name, (None, *output.shape[1:]), out.distinct, tap.kind, sensitivity, ids
        )
        alike = output.size == inputs[0].size
        clipped = self._at_limits(output) - self._at_limits(inputs[0]) if alike else 0
        wrapped = float(np.mean(real <= -1)) if ids else 0
        return Passage(
            row, into, out, activation, weights, integers, clipped, wrapped, tap.regularized
        )

    def _at_limits(self, tensor: Floats) -> float:
        before = np.split(tensor[self._count :], 2)[0]
        return float(np.mean((before == before.max()) | (before == before.min())))

    def _signal(self, tensor: Floats) -> Signal:
        """A layer's input is mostly the output that was measured last."""
        if not np.array_equal(tensor, self._latest[0]):
            self._latest = tensor, self._measured(tensor)
        return self._latest[1]

    def _measured(self, tensor: Floats) -> Signal:
        values = tensor.reshape(len(tensor), -1).astype(float)
        real = values[: self._count]
        grain = max(RESOLUTION * np.ptp(real, axis=0).max(), ROUNDING * np.abs(real).max())
        rounded = np.round((real - real[0]) / (grain or 1)).astype(np.int64)
        return Signal(
            distinct=len({row.tobytes() for row in rounded}),
            sensitivity=self._moved(values) / self._probe if self._probe else np.nan,
            size=rms(real),
            deviation=deviation(real),
            silent=float(np.mean(~real.any(axis=0))),
        )

    def _moved(self, values: Floats) -> float:
        """The probe's effect, against the spread of all units.

        A lone unit stuck at 1 has no spread, so its size counts too, up to the data's deviation.
        """
        real, (before, after) = values[: self._count], np.split(values[self._count :], 2)
        return rms(after - before) / (max(deviation(real), min(rms(real), self._deviation)) or 1)


def _rounds(before: Floats, after: Floats) -> bool:
    """Whether `after` is `before` made whole, be it held as integers or as floats."""
    if before.size != after.size or before.dtype.kind != "f" or not np.any(before % 1):
        return False
    ways = np.trunc, np.floor, np.ceil, np.round
    return any(np.array_equal(way(before).ravel(), after.ravel()) for way in ways)


def _id_use(values: Floats, rows: int) -> IdUse:
    ids = values.astype(np.int64)
    return IdUse(
        rows,
        used=len(np.unique(np.clip(ids, -rows, rows - 1) % rows)),
        fractional=float(np.mean(ids != values)),
        negative=float(np.mean(values < 0)),
        out_of_range=float(np.mean((ids >= rows) | (ids < -rows))),
    )
