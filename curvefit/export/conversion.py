"""A model as an ONNX file's bytes, given only once onnxruntime has matched the model with them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import onnx
import onnxruntime

from curvefit.data.features.calendar import with_calendar
from curvefit.data.series import Dataset, Series
from curvefit.data.windows import Panel, Windows
from curvefit.errors import DataError, ModelError
from curvefit.export.description import End, Export
from curvefit.export.forecasters import forecast_of
from curvefit.export.graph import Graph
from curvefit.export.inputs import Inputs
from curvefit.models.protocol import Forecaster

CHECKED_WINDOWS, CHECKED_AS_NEW = 256, 16
# As a share of the series' range. A fault is far above it, and float32's rounding far below.
TOLERANCE = 1e-4
FATAL_ONLY = 4
REMEDY = "Forecast with 'curvefit predict', or train another model."


@np.errstate(all="ignore")  # Values too large for float32 just fail its check.
def convert(model: Forecaster, dataset: Dataset, calendar: bool = False) -> tuple[bytes, Export]:
    """`dataset` is what the model was trained on, less the `calendar`'s columns."""
    panel = Panel((with_calendar(dataset) if calendar else dataset).series)
    windows = panel.windows(model.window, panel.lengths, horizon=0).sample(CHECKED_WINDOWS)
    if not len(windows):
        raise ModelError(
            f"No series has the {model.window} rows of a window, so an export cannot be checked. "
            "Train with a shorter --window or --season."
        )
    inputs = Inputs(Graph(), dataset, calendar, model.window, model.horizon)
    inputs.values(model.window)  # So that it is the file's first input.
    forecast = forecast_of(model, inputs)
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
        difference = _difference(session, model, inputs, windows, dtype)
        # A model that refuses unknown ids has no forecast of them to compare.
        with suppress(DataError):
            new = _as_new_series(windows.sample(CHECKED_AS_NEW), inputs, dtype)
            difference = np.maximum(difference, _difference(session, model, inputs, new, dtype))
        if difference <= TOLERANCE:
            ends = (_end(one, columns) for one in (*file.graph.input, *file.graph.output))
            return content, Export(tuple(ends), len(windows), float(difference))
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
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


def _difference(
    session: Any, model: Forecaster, inputs: Inputs, windows: Windows, dtype: str
) -> np.floating[Any]:
    expected, arrays = model.forecast(windows), inputs.arrays(windows, dtype)
    with _refusing():
        (found,) = session.run(None, {one.name: arrays[one.name] for one in session.get_inputs()})
    series = windows.panel.series
    ranges = {i: np.ptp(series[i].y) or abs(series[i].y[0]) or 1 for i in set(windows.which)}
    return np.max(np.abs(found - expected).max(axis=1) / [ranges[i] for i in windows.which])


def _as_new_series(windows: Windows, inputs: Inputs, dtype: str) -> Windows:
    """Each window as a series with an id of its own, which a model must scale afresh."""
    series = []
    for which, places in zip(
        windows.which, windows.positions(-inputs.window, inputs.horizon), strict=True
    ):
        one, rows = windows.panel.series[which], places - windows.panel.starts[which]
        # Rounded as the file will get it, or a value could fall on the other side of a level.
        y = one.y[rows].astype(dtype).astype(float)
        observed = np.ones(len(y), dtype=bool)
        series.append(Series(f"{one.id}, as new", one.x[rows], y, observed, one.features[rows]))
    return Panel(series).at(np.full(len(series), inputs.window))


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Neither protobuf's errors nor onnxruntime's share a type.
        reason = str(error).splitlines()[0][:300]
        raise ModelError(f"The model does not run as ONNX ({reason}). {REMEDY}") from error
