"""The layer trace: real windows and a probe, followed through a network in one eager pass."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.windows import Windows
from curvefit.diagnosis.findings import IdUse, LayerTrace
from curvefit.diagnosis.probes import PROBES, probed_rows, with_values
from curvefit.diagnosis.sample import Predictor, Sample, rms

# Outputs closer than this share of their range count as one, as do those within float32 rounding.
RESOLUTION, ROUNDING = 1e-5, 5e-7
# These give whole numbers at their limits, which is no cast.
SQUASHING = ("relu", "clip")


@runtime_checkable
class Network(Predictor, Protocol):
    """A forecaster that is one Keras model."""

    @property
    def keras_model(self) -> Any: ...

    def inputs(self, windows: Windows) -> Any: ...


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
    """

    row: LayerTrace
    into: Signal
    out: Signal
    activation: str
    has_weights: bool
    integers: int | None
    clipped: float


def networks_in(model: Predictor) -> list[Network]:
    """The model itself, or the networks among a blend's members."""
    members = getattr(model, "members", {"": model}).values()
    return [member for member in members if isinstance(member, Network)]


def follow(network: Network, windows: Windows, sample: Sample, probe: str) -> list[Passage]:
    """The input and then each layer, in the order that they run."""
    import keras
    import tensorflow as tf

    from curvefit.diagnosis.keras.watching import intercepted, operations, tolerant

    rows = probed_rows(sample)
    probed = sample.windows[rows]
    raw = np.concatenate(
        [
            windows.values(sample.values.shape[1]),
            sample.raw(sample.values)[rows],
            sample.raw(PROBES[probe](sample.values))[rows],
        ]
    )
    batch = with_values([windows, probed, probed], raw, network.horizon)
    raw = raw[:, -network.window :]
    gauge = _Gauge(raw, len(windows))
    passages = {None: gauge.passage(None, [raw], raw)}

    def arrays(tensors: Any) -> list[Floats]:
        if isinstance(tensors, dict):
            tensors = tensors.get("values", tensors)
        found = (one.numpy() for one in keras.tree.flatten(tensors) if isinstance(one, tf.Tensor))
        return [one for one in found if np.shape(one)[:1] == (len(raw),) and one.dtype != object]

    def record(layer: Any, call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        result = call(*args, **kwargs)
        if layer not in passages and tf.executing_eagerly():
            inputs, outputs = arrays(args or kwargs), arrays(result)
            if inputs and outputs:
                passages[layer] = gauge.passage(layer, inputs, outputs[0], len(passages) == 1)
        return result

    model = network.keras_model
    with tolerant(model), intercepted(operations(model), "call", record):
        model(network.inputs(batch), training=False)
    return list(passages.values())


class _Gauge:
    """Measures tensors whose rows are `count` real windows, then some before and after a probe."""

    def __init__(self, raw: Floats, count: int) -> None:
        self._raw, self._count, self._deviation = raw, count, float(raw[:count].std())
        self._probe = self._moved(raw)
        self._names: Counter[str] = Counter()

    def passage(
        self, layer: Any, inputs: list[Floats], output: Floats, first: bool = False
    ) -> Passage:
        # An input that is declared as integers is cast before any layer sees it.
        cast_on_entry = first and _rounds(self._raw, inputs[0])
        weights, activation = bool(getattr(layer, "trainable_weights", ())), _activation(layer)
        rounds = not weights and activation not in SQUASHING and _rounds(inputs[0], output)
        inputs = [self._raw] if cast_on_entry else inputs
        into = max(map(self._signal, inputs), key=lambda signal: signal.sensitivity)
        out, real = self._signal(output), inputs[0][: self._count]
        ids = _id_use(real, layer.input_dim) if hasattr(layer, "embeddings") else None
        if ids:
            # Data that holds whole numbers already loses nothing by being taken for ids.
            integers = ids.used if ids.used < len(np.unique(self._raw[: self._count])) else None
        elif cast_on_entry or rounds or (output.dtype.kind in "iub" and real.dtype.kind == "f"):
            integers = len(np.unique((real if cast_on_entry else output).astype(np.int64)))
        else:
            integers = None
        name, kind = ("input", "") if layer is None else (layer.name, type(layer).__name__)
        # A name is unique only within its own model, not among nested ones.
        self._names[name] += 1
        name += f" ({self._names[name]})" if self._names[name] > 1 else ""
        sensitivity = out.sensitivity if np.isfinite(out.sensitivity) else None
        row = LayerTrace(name, (None, *output.shape[1:]), out.distinct, kind, sensitivity, ids)
        alike = output.size == inputs[0].size
        clipped = self._at_limits(output) - self._at_limits(inputs[0]) if alike else 0
        return Passage(row, into, out, activation, weights, integers, clipped)

    def _at_limits(self, tensor: Floats) -> float:
        before = np.split(tensor[self._count :], 2)[0]
        return float(np.mean((before == before.max()) | (before == before.min())))

    def _signal(self, tensor: Floats) -> Signal:
        values = tensor.reshape(len(tensor), -1).astype(float)
        real = values[: self._count]
        grain = max(RESOLUTION * np.ptp(real, axis=0).max(), ROUNDING * np.abs(real).max())
        rounded = np.round((real - real[0]) / (grain or 1)).astype(np.int64)
        return Signal(
            distinct=len({row.tobytes() for row in rounded}),
            sensitivity=self._moved(values) / self._probe if self._probe else np.nan,
            size=rms(real),
            deviation=float(real.std()),
            silent=float(np.mean(~real.any(axis=0))),
        )

    def _moved(self, values: Floats) -> float:
        """The probe's effect, against the spread of all units.

        A lone unit stuck at 1 has no spread, so its size counts too, up to the data's deviation.
        """
        real, (before, after) = values[: self._count], np.split(values[self._count :], 2)
        return rms(after - before) / (max(float(real.std()), min(rms(real), self._deviation)) or 1)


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


def _activation(layer: Any) -> str:
    """The activation's name, through a wrapper or cell. A bare op or a ReLU layer is its own."""
    inner = getattr(layer, "forward_layer", None) or getattr(layer, "layer", layer)
    inner = getattr(inner, "cell", inner)
    return getattr(getattr(inner, "activation", None), "__name__", type(inner).__name__).lower()
