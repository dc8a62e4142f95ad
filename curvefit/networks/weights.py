"""Between a Keras model's variables and the loop's plain arrays."""

from typing import Any

import keras
import numpy as np

from curvefit.networks.compiled import Weights


def seeded_copy(model: keras.Model, seed: int) -> keras.Model:
    """A new `model`, in which every initializer and Dropout has a seed of its own.

    Keras's global seed will not do: other threads draw from it too.
    """
    rng = np.random.default_rng(seed)

    def seeded(config: Any) -> Any:
        if isinstance(config, dict):
            return {
                key: int(rng.integers(1, 2**30)) if key == "seed" else seeded(value)
                for key, value in config.items()
            }
        return [seeded(item) for item in config] if isinstance(config, list) else config

    return keras.Model.from_config(seeded(model.get_config()))


def weights_of(model: keras.Model) -> Weights:
    trainable = np.concatenate([np.ravel(one.numpy()) for one in model.trainable_variables])
    return Weights(trainable, tuple(one.numpy() for one in model.non_trainable_variables))


def assign(model: keras.Model, weights: Weights) -> None:
    ends = np.cumsum([np.prod(one.shape, dtype=int) for one in model.trainable_variables])
    values = [*np.split(np.asarray(weights.trainable), ends[:-1]), *weights.others]
    variables = [*model.trainable_variables, *model.non_trainable_variables]
    for variable, value in zip(variables, values, strict=True):
        variable.assign(np.reshape(value, variable.shape))
