"""A model as an ONNX file's bytes, given only once onnxruntime has matched the model with them."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime

from curvefit.data.arrays import Floats, Ints
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Panel
from curvefit.errors import DataError, ModelError
from curvefit.export.description import End, Export, Surroundings
from curvefit.export.forecasters import forecast_of, require_exportable
from curvefit.export.graph import Graph
from curvefit.export.inputs import GraphInputs
from curvefit.models.protocol import Forecaster

CHECKED_WINDOWS, CHECKED_AS_NEW = 256, 16
# As a share of the series' range. A fault is far above it, and float32's rounding far below.
TOLERANCE = 1e-4
FATAL_ONLY = 4
REMEDY = "Forecast with 'curvefit predict', or train another model."

Reference = Callable[[Dataset, Ints], Floats]
"""The forecast of each series of a dataset, from its origin."""


@np.errstate(all="ignore")  # Values too large for float32 just fail its check.
def convert(
    model: Forecaster, dataset: Dataset, around: Surroundings, reference: Reference
) -> tuple[bytes, Export]:
    """`dataset` is what the model was trained on, less the calendar's columns."""
    require_exportable(model)
    lags = [one.lag for one in around.drivers.terms] if around.drivers else []
    context = model.context + max([0, *lags])
    inputs = GraphInputs(Graph(), dataset, around, model.window, context, model.horizon)
    longest = max(len(one) for one in dataset.series)
    if longest < model.window:
        raise ModelError(
            f"No series has the {model.window} rows of a window, so an export cannot be checked. "
            "Train with a shorter --window or --season."
        )
    inputs.values(model.window)  # So that it is the file's first input.
    forecast = inputs.finished(forecast_of(model, inputs))
    rows = max(min(context, longest * 2 // 3), model.window)
    columns = {"features": dataset.feature_names, "known": dataset.known_names}
    # float32 is what runtimes expect, but it cannot hold a curve such as 1e9 + sin(x).
    for dtype in ("float32", "float64"):
        file = inputs.graph.model(forecast, model.horizon, dtype)
        onnx.helper.set_model_props(
            file, {name: json.dumps(names) for name, names in columns.items()}
        )
        with _refusing():
            content = file.SerializeToString()
            session = _session(content)
        checked = _samples(inputs, rows, CHECKED_WINDOWS, dtype)
        difference = _difference(session, reference, inputs, checked, dtype)
        # A model that refuses unknown ids has no forecast of them to compare.
        with suppress(DataError):
            new = _samples(inputs, model.window, CHECKED_AS_NEW, dtype, as_new=inputs.many)
            difference = np.maximum(difference, _difference(session, reference, inputs, new, dtype))
        if difference <= TOLERANCE:
            ends = tuple(_end(one, columns) for one in (*file.graph.input, *file.graph.output))
            count = len(checked.dataset.series)
            return content, Export(ends, count, float(difference), (model.window, context))
    raise ModelError(
        f"The exported model differs from the run's by {difference:.2g} of the series' range, "
        f"so it was not kept. {REMEDY}"
    )


def _end(info: onnx.ValueInfoProto, columns: Mapping[str, tuple[str, ...]]) -> End:
    tensor = info.type.tensor_type
    dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type).name.replace("object", "string")
    shape = tuple(axis.dim_param or axis.dim_value for axis in tensor.shape.dim)
    return End(info.name, dtype, shape, columns.get(info.name, ()))


def _session(content: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    # Its threads spin between operators, which on a busy machine makes small ones crawl.
    options.intra_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


class _Samples(NamedTuple):
    """Pieces of the data, each `rows` and a horizon long, and the range of the series of each."""

    dataset: Dataset
    rows: int
    ranges: Floats


def _samples(
    inputs: GraphInputs, rows: int, count: int, dtype: str, as_new: bool = False
) -> _Samples:
    """`as_new` gives each an id of its own, so that a model must scale it afresh."""
    dataset, panel = inputs.dataset, Panel(inputs.dataset.series)
    windows = panel.windows(rows, panel.lengths, horizon=0).sample(count)
    pieces: list[Series] = []
    ranges = []
    for which, places in zip(windows.which, windows.positions(-rows, inputs.horizon), strict=True):
        one, own = panel.series[which], places - panel.starts[which]
        name = f"{one.id}, as new {len(pieces)}" if as_new else one.id
        # Rounded as the file will get it, or a new series' value could cross one of its levels.
        y = one.y[own].astype(dtype).astype(float) if as_new else one.y[own]
        pieces.append(Series(name, one.x[own], y, np.ones(len(y), dtype=bool), one.features[own]))
        ranges.append(np.ptp(one.y) or abs(one.y[0]) or 1)
    return _Samples(replace(dataset, series=tuple(pieces)), rows, np.array(ranges))


def _difference(
    session: Any, reference: Reference, inputs: GraphInputs, samples: _Samples, dtype: str
) -> np.floating[Any]:
    origins = np.full(len(samples.ranges), samples.rows)
    expected = reference(samples.dataset, origins)
    arrays = inputs.arrays(samples.dataset, Panel(samples.dataset.series).at(origins), dtype)
    with _refusing():
        (found,) = session.run(None, {one.name: arrays[one.name] for one in session.get_inputs()})
    return np.max(np.abs(found - expected).max(axis=1) / samples.ranges)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Neither protobuf's errors nor onnxruntime's share a type.
        reason = str(error).splitlines()[0][:300]
        raise ModelError(f"The model does not run as ONNX ({reason}). {REMEDY}") from error
