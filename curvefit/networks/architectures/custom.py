"""Any stack of Keras's or curvefit's layers, from `model.layers` in a config."""

from typing import Any

from curvefit.errors import ConfigError
from curvefit.layers.scaling import ToLevels
from curvefit.networks.blueprint import Architecture, Blueprint
from curvefit.networks.stack import make_steps, run_steps
from curvefit.settings.schema import ModelConfig

# The layers that training puts around the stack.
TAKEN = ("window", "scaling", "levels", "anchor", "head", "unanchor", "forecast")


def takes_ids(settings: ModelConfig) -> bool:
    return any(
        "Embedding" in ([one] if isinstance(one, str) else one) for one in settings.layers[:1]
    )


def body(window: Any, blueprint: Blueprint) -> Any:
    """An Embedding in front gets `(batch, window)`, with the training range spread over its ids."""
    steps = make_steps(blueprint.settings.layers)
    names = [*TAKEN, *(step.layer.name for step in steps)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ConfigError(f"model.layers: the name '{twice[0]}' is taken. Choose another.")
    if takes_ids(blueprint.settings):
        window = ToLevels(steps[0].layer.input_dim, name="levels")(window)
    output = run_steps(steps, window)[-1]
    if isinstance(output, dict | list | tuple):
        raise ConfigError(
            f"model.layers: {steps[-1]} gives several tensors, and the head takes one. "
            "Drop return_state, or end a nested stack with Pooling, FirstSeq or LastSeq."
        )
    return output


ARCHITECTURE = Architecture(body, by_range=takes_ids)
