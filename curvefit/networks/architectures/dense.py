"""Fully connected layers over the whole window."""

from typing import Any

from keras import layers

from curvefit.networks.blueprint import Architecture, Blueprint, Traits

# From here on there is enough data for a wide network and large batches.
MANY_WINDOWS = 50_000


def body(window: Any, blueprint: Blueprint) -> Any:
    settings = blueprint.settings
    x = layers.Flatten(name="flatten")(window)
    for number in range(1, (settings.depth or 1) + 1):
        x = layers.Dense(settings.units, activation="relu", name=f"dense_{number}")(x)
        if settings.dropout:
            x = layers.Dropout(settings.dropout, name=f"dropout_{number}")(x)
    return x


def defaults(traits: Traits) -> dict[str, Any]:
    common = {"depth": 2, "loss": "mae", "learning_rate": 0.002}
    if traits.windows >= MANY_WINDOWS:
        return common | {"units": 256, "batch_size": 256, "total_steps": 8000}
    return common | {"units": 128, "total_steps": 4000}


ARCHITECTURE = Architecture(body, defaults)
