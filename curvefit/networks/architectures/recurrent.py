"""An LSTM or a GRU that reads the window in order, `patch` points at a step."""

import math
from functools import partial
from typing import Any

from keras import layers

from curvefit.networks.blueprint import Architecture, Blueprint, Traits
from curvefit.settings.schema import ModelConfig

# Each step costs the same, and memory fades over them. So a window is read in patches, of about
# the cube root of its length, and never in more steps than this.
MOST_STEPS = 128


def body(window: Any, blueprint: Blueprint, kind: type = layers.LSTM) -> Any:
    """Takes `(batch, window, channels)`."""
    settings, name = blueprint.settings, kind.__name__.lower()
    x = _in_patches(window, min(settings.patch or 1, blueprint.window))
    depth = settings.depth or 1
    for number in range(1, depth + 1):
        suffix = f"_{number}" if depth > 1 else ""
        x = kind(settings.units, return_sequences=number < depth, name=name + suffix)(x)
        if settings.dropout:
            x = layers.Dropout(settings.dropout, name="dropout" + suffix)(x)
    return x


def _in_patches(x: Any, patch: int) -> Any:
    if patch == 1:
        return x
    _, length, channels = x.shape
    if missing := -length % patch:
        x = layers.ZeroPadding1D((missing, 0), name="padding")(x)
    return layers.Reshape(((length + missing) // patch, patch * channels), name="patches")(x)


def defaults(traits: Traits) -> dict[str, Any]:
    return {
        "units": 32,
        "depth": 1,
        "patch": max(round(traits.window ** (1 / 3)), math.ceil(traits.window / MOST_STEPS)),
        "learning_rate": 0.01,
    }


def chain(settings: ModelConfig, window: int) -> int:
    """Nothing with Dropout, whose one random state the halves of a batch cannot share."""
    steps = math.ceil(window / (settings.patch or 1))
    return 0 if settings.dropout else steps * (settings.depth or 1)


LSTM = Architecture(body, defaults, chain=chain)
GRU = Architecture(partial(body, kind=layers.GRU), defaults, chain=chain)
