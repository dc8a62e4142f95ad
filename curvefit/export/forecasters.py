"""The models that read a window, as ONNX operators: from the inputs to `(batch, horizon)`."""

import numpy as np

from curvefit.errors import ModelError
from curvefit.export.graph import Value
from curvefit.export.inputs import GraphInputs
from curvefit.export.scaling import scaled, scales_of, unscaled
from curvefit.models.kernel import AT_REST, CUSP, SHARPNESS, Kernel
from curvefit.models.linear import Linear
from curvefit.models.naive import Naive
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import spec_of_kind


def require_exportable(model: Forecaster) -> None:
    for spec in (spec_of_kind(part.kind) for part in model.parts()):
        if isinstance(spec.export, str):
            remedy = "with --no-pretrained" if spec.pretrained else "without it"
            if model.kind == spec.kind:
                remedy = "with another --model"
            raise ModelError(
                f"The model {spec.name} in this run cannot be exported, as {spec.export}. "
                f"Make the run again {remedy}."
            )


def forecast_of(model: Forecaster, inputs: GraphInputs) -> Value:
    export = spec_of_kind(model.kind).export
    assert callable(export), "require_exportable comes first"
    return export(model, inputs)


def naive_forecast(model: Naive, inputs: GraphInputs) -> Value:
    return inputs.curve().take(np.arange(model.horizon) % model.season - model.season)


def kernel_forecast(model: Kernel, inputs: GraphInputs) -> Value:
    scales, log = scales_of(model.scaling, inputs), model.scaling.log
    values = scaled(inputs.curve().take(np.arange(-len(model.emphasis), 0)), scales, log)
    level = values.along_rows("Mean") * float(model.centred)
    shapes = (values - level) * model.emphasis
    squares = shapes @ (-2 * model.centres.T) + np.sum(model.centres**2, axis=1)
    squares += (size := (shapes * shapes).sum(1))
    likeness = ((squares.op("Abs") + CUSP).op("Sqrt") * -SHARPNESS).op("Exp")
    steps = inputs.graph.op("Concat", likeness, shapes, axis=1) @ model.weights[:-1]
    moving = ((size + level * level) * (1 / AT_REST)).op("Min", 1.0)
    return unscaled((level + steps + model.weights[-1]) * moving, scales, log)


def linear_forecast(model: Linear, inputs: GraphInputs) -> Value:
    scales, log = scales_of(model.scaling, inputs), model.scaling.log
    of_lags, of_taps = np.split(model.weights, [len(model.lags)])
    steps = scaled(inputs.curve().take(model.lags), scales, log) @ of_lags
    rows, columns = model.taps.T
    # Columns to which the fit gave no weight are not asked of the user.
    past = len(inputs.dataset.feature_names)
    used, known = of_taps.any(axis=1), columns >= past
    for read, chosen, first, width in (
        (inputs.features, used & ~known, 0, past),
        (inputs.known, used & known, past, len(model.scaling.features) - past),
    ):
        if chosen.any():
            places = (inputs.window + rows[chosen]) * width + columns[chosen] - first
            own = np.array(model.scaling.features)[columns[chosen]].T
            taps = read(inputs.window).op("Flatten").take(places)
            steps += scaled(taps, tuple(own), log=False) @ of_taps[chosen]
    return unscaled(steps, scales, log)
