"""A stock Embedding in front of the LSTM. With two levels it collapses; with many it does not."""

from functools import partial
from typing import Any

from keras import layers

from curvefit.layers.scaling import OrderedLevels, ToLevels
from curvefit.networks.architectures import recurrent
from curvefit.networks.blueprint import Architecture, Blueprint, Traits

VECTOR_WIDTH = 8


def body(window: Any, blueprint: Blueprint) -> Any:
    levels = blueprint.settings.levels or 1
    ids = ToLevels(levels, name="levels")(window)
    table = layers.Embedding(levels, VECTOR_WIDTH, OrderedLevels(), name="embedding")
    return recurrent.body(table(ids), blueprint)


def defaults(traits: Traits, levels: int) -> dict[str, Any]:
    """The LSTM's own size and budget, so that the front is all that differs."""
    return recurrent.defaults(traits) | {"levels": levels, "log": False}


EMBEDDING, BINNED = (
    Architecture(body, partial(defaults, levels=levels), lambda settings: True, recurrent.chain)
    for levels in (2, 64)
)
