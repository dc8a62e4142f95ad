"""Wiring a network. The core works on scaled values; the whole model adds the data's units."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers

from curvefit.data.features.scaling import Scaling
from curvefit.errors import ConfigError
from curvefit.layers.anchoring import Anchor, Unanchor
from curvefit.layers.scaling import Scale, Unscale
from curvefit.networks.blueprint import Blueprint
from curvefit.networks.defaults import architecture

VECTORS = "vectors"
"""The name of the layer that holds the table of vectors."""
MIXING_UNITS = 64
EFFECT_UNITS = 16
# The rows before the origin in which a known column may still act on the forecast.
KNOWN_LAGS = 8
# The least size of an anchored correction, in standard deviations of the series. Much less, and a
# swing after a flat window is out of reach. A season's anchor holds the usual swing already, and
# there a larger floor costs precise series their detail: 5% on M4 Hourly.
LEVEL_FLOOR, SEASON_FLOOR = 0.4, 0.1


def core_model(blueprint: Blueprint) -> keras.Model:
    """Scaled inputs, by name, to scaled forecasts `(batch, horizon)`."""
    inputs = _columns(blueprint, "float32")
    parts = dict(inputs)
    if blueprint.tuned:
        table_rows, most = blueprint.tuned
        inputs["rows"] = keras.Input((most,), dtype="int32", name="rows")
        inputs["shares"] = keras.Input((most,), name="shares")
        found = layers.Embedding(table_rows, blueprint.vector, name=VECTORS)(inputs["rows"])
        parts["vector"] = layers.Dot(axes=1, name="average")([inputs["shares"], found])
    elif blueprint.vector:
        parts["vector"] = inputs["vector"] = keras.Input((blueprint.vector,), name="vector")
    return _built(inputs, _forecast(parts, blueprint), blueprint)


def whole_model(blueprint: Blueprint, scaling: Scaling, vectors: Any = None) -> keras.Model:
    """Raw inputs to raw forecasts, in one flat graph. `vectors` is a layer from ids to vectors."""
    inputs = _columns(blueprint, scaling.dtype)
    scales = None if scaling.many else list(scaling.series.values())
    if scaling.many:
        inputs["scale"] = keras.Input((3,), dtype=scaling.dtype, name="scale")

    def with_scale(values: Any) -> Any:
        return [values, inputs["scale"]] if scaling.many else values

    parts = {"window": Scale(scales, scaling.log, name="scaling")(with_scale(inputs["window"]))}
    past = blueprint.features
    for name, own in (("features", scaling.features[:past]), ("known", scaling.features[past:])):
        if own:
            parts[name] = Scale(own, name=f"{name}_scaling")(inputs[name])
    if vectors is not None:
        inputs["id"] = keras.Input((), dtype="string", name="id")
        parts["vector"] = vectors(inputs["id"])
    unscale = Unscale(scales, scaling.log, dtype=scaling.dtype, name="forecast")
    forecast = unscale(with_scale(_forecast(parts, blueprint)))
    return _built(inputs if len(inputs) > 1 else inputs["window"], forecast, blueprint)


def copy_weights(source: keras.Model, target: keras.Model) -> None:
    """Between two wirings of one blueprint, leaving the vectors alone."""
    for layer in source.layers:
        if layer.weights and layer.name != VECTORS:
            target.get_layer(layer.name).set_weights(layer.get_weights())


def _columns(blueprint: Blueprint, dtype: str) -> dict[str, Any]:
    shapes = {
        "window": (blueprint.window, 1),
        "features": (blueprint.window, blueprint.features),
        "known": (blueprint.window + blueprint.horizon, blueprint.known),
    }
    return {
        name: keras.Input(shape, dtype=dtype, name=name)
        for name, shape in shapes.items()
        if shape[1]
    }


def _built(inputs: Any, output: Any, blueprint: Blueprint) -> keras.Model:
    model = keras.Model(inputs, output, name=blueprint.settings.name)
    model.build(model.input_shape)
    return model


def _forecast(parts: Mapping[str, Any], blueprint: Blueprint) -> Any:
    """The architecture's body between the anchor and the head."""
    window, season = parts["window"], _anchor_season(blueprint)
    effect = _effect(parts["known"]) if "known" in parts else None
    if effect is not None and season is not None:
        # Last week's holiday must not be carried into next week by the anchor.
        past = layers.Cropping1D((0, blueprint.horizon), name="past_effect")(effect)
        window = layers.Subtract(name="less_effect")([window, past])

    floor = SEASON_FLOOR if blueprint.settings.anchor == "season" else LEVEL_FLOOR
    x = window if season is None else Anchor(season, floor, name="anchor")(window)
    x = _flat(architecture(blueprint.settings.name).body(x, blueprint), "body")
    x = _with_context(x, parts, blueprint)
    # From zero, training starts at the anchor, and a constant series stays exactly constant.
    x = layers.Dense(blueprint.horizon, kernel_initializer="zeros", name="head")(x)

    if season is not None:
        # Only another input can say that a series which has never moved is about to.
        x = Unanchor(season, floor, keep_zeros=len(parts) == 1, name="unanchor")([x, window])
    if effect is not None:
        ahead = layers.Cropping1D((blueprint.window, 0), name="effect_ahead")(effect)
        x = layers.Add(name="plus_effect")([x, _flat(ahead, "effect")])
    return x


def _anchor_season(blueprint: Blueprint) -> int | None:
    anchor = blueprint.settings.anchor or "none"
    season = {"none": None, "mean": 0, "last": 1, "season": blueprint.season}[anchor]
    if season is not None and blueprint.window <= max(season, 1):
        raise ConfigError(
            f"model.anchor '{anchor}' needs a window longer than {max(season, 1)}, and the window "
            f"is {blueprint.window}. Raise --window, or choose another anchor."
        )
    return season


def _effect(known: Any) -> Any:
    """What the known columns add to the curve at their own row: `(batch, rows, 1)`."""
    hidden = layers.Dense(EFFECT_UNITS, activation="relu", name="effect_hidden")(known)
    return layers.Dense(1, kernel_initializer="zeros", use_bias=False, name="effect")(hidden)


def _with_context(x: Any, parts: Mapping[str, Any], blueprint: Blueprint) -> Any:
    """Set the other inputs beside the body's result, and let them act on each other."""
    context = {name: part for name, part in parts.items() if name != "window"}
    if not context:
        return x
    if "known" in context and blueprint.window > KNOWN_LAGS:
        recent = layers.Cropping1D((blueprint.window - KNOWN_LAGS, 0), name="recent_known")
        context["known"] = recent(context["known"])
    if "vector" in context:
        # A vector says how a series goes on, and a product learns that far sooner than a sum.
        gains = layers.Dense(x.shape[-1], name="gains")(context["vector"])
        context["steered"] = layers.Multiply(name="steered")([x, gains])
    flat = [_flat(part, name) for name, part in context.items()]
    joined = layers.Concatenate(name="joined")([x, *flat])
    mixed = layers.Dense(MIXING_UNITS, activation="relu", name="mixing")(joined)
    return layers.Concatenate(name="mixed")([joined, mixed])


def _flat(x: Any, name: str) -> Any:
    return x if len(x.shape) == 2 else layers.Flatten(name=f"flat_{name}")(x)
