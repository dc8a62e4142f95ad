"""Each kind of model as ONNX operators, from the file's inputs to `(batch, horizon)`."""

import numpy as np

from curvefit.errors import ModelError
from curvefit.export.graph import Value
from curvefit.export.inputs import Inputs
from curvefit.export.scaling import scaled, scales_of, unscaled
from curvefit.models.blend import Blend
from curvefit.models.linear import Linear
from curvefit.models.naive import Naive
from curvefit.models.protocol import Forecaster
from curvefit.models.registry import spec_of_kind


def forecast_of(model: Forecaster, inputs: Inputs) -> Value:
    spec = spec_of_kind(model.kind)
    if isinstance(spec.export, str):
        raise ModelError(
            f"The {spec.name} in this run cannot be exported, as {spec.export}. Train again "
            "without it: add --set model.members=linear,dense to the default model, or choose "
            "--model linear or a network."
        )
    return spec.export(model, inputs)


def naive_forecast(model: Naive, inputs: Inputs) -> Value:
    return inputs.curve().take(np.arange(model.horizon) % model.season - model.season)


def blend_forecast(model: Blend, inputs: Inputs) -> Value:
    first, *others = (
        forecast_of(member, inputs) * float(model.weights[name])
        for name, member in model.members.items()
    )
    total = sum(others, first)
    return total if model.floor is None else total.op("Max", float(model.floor))


def linear_forecast(model: Linear, inputs: Inputs) -> Value:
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
