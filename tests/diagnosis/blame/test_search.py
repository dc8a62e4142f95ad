"""Faults planted in small trained networks: each is found, placed, and cured by its remedy."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

import curvefit
from curvefit.data.generators import generate

WINDOW, BATCH, STEPS = 30, 32, 300
WAVE = generate("varying-peak", points=1000).series[0].y


@dataclass(frozen=True)
class Recipe:
    offset: float = 0
    scaled: bool = False
    ids: int | None = None
    window_norm: bool = False
    activation: str = "tanh"
    bias: float = 0
    optimizer: tuple[str, float] = ("Adam", 0.01)
    target: int = 0


@cache
def diagnosed(recipe):
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    y = WAVE + recipe.offset
    stack = [keras.Input((WINDOW,))]
    if recipe.scaled:
        stack.append(layers.Normalization(axis=None, mean=y.mean(), variance=y.var()))
    if recipe.window_norm:
        stack.append(layers.LayerNormalization(epsilon=1e-9, name="norm"))
    if recipe.ids:
        half = recipe.ids / 2
        stack += [layers.Rescaling(half, half), layers.Embedding(64, 2, name="ids")]
    bias = keras.initializers.Constant(recipe.bias)
    stack += [
        layers.Flatten(),
        layers.Dense(16, recipe.activation, bias_initializer=bias, name="hidden"),
        layers.Dense(1, kernel_initializer="zeros"),
        layers.Rescaling(1, recipe.offset),
    ]
    model = keras.Sequential(stack)
    kind, rate = recipe.optimizer
    model.compile(getattr(keras.optimizers, kind)(rate), "mse", steps_per_execution=STEPS)
    rows = np.random.default_rng(0).integers(WINDOW, 700, (STEPS * BATCH, 1))
    model.fit(y[rows + np.arange(-WINDOW, 0)], y[rows + recipe.target], BATCH, verbose=0)
    return curvefit.diagnose(model, y)


SOUND = Recipe()
FAULTS = [
    (Recipe(ids=1), "flat", "ids", "casts", "64 or more ids", {"ids": 64}),
    (Recipe(ids=2), "frozen-peaks", "ids", "casts", "takes numbers", {"ids": None}),
    (Recipe(window_norm=True), "frozen-peaks", "norm", "normalises", "Remove", vars(SOUND)),
    (
        Recipe(activation="relu", bias=-5),
        *("flat", "hidden", "dead units", "leaky_relu"),
        {"activation": "leaky_relu"},
    ),
    (Recipe(offset=500), "flat", "hidden", "saturated", "Normalization", {"scaled": True}),
    (Recipe(optimizer=("Adam", 1e-6)), "flat", None, "too little training", "higher", vars(SOUND)),
    (Recipe(target=-1), "lagging", None, "lag of 1", "targets", {"target": 0}),
    (Recipe(optimizer=("SGD", 1e4)), "diverged", "hidden", "NaN", "lower", vars(SOUND)),
]


@pytest.mark.parametrize(("recipe", "verdict", "layer", "cause", "remedy", "cure"), FAULTS)
def test_a_fault_is_found_and_its_remedy_cures_it(recipe, verdict, layer, cause, remedy, cure):
    found = diagnosed(recipe)
    assert (found.verdict, found.layer) == (verdict, layer)
    assert cause in found.cause
    assert remedy in found.remedy
    cured = diagnosed(replace(recipe, **cure))
    assert (cured.verdict, cured.layer) == ("healthy", None)
    assert cured.test.r2 > 0.9


def test_the_trace_counts_the_windows_that_the_cast_leaves():
    windows = np.lib.stride_tricks.sliding_window_view(WAVE[:-1].astype("float32"), WINDOW)
    left = len(np.unique((windows + 1).astype(int), axis=0))
    trace = {row.layer: row for row in diagnosed(Recipe(ids=2)).trace}
    assert (trace["input"].distinct, trace["ids"].distinct) == (len(windows), left)
    assert trace["ids"].shape == (None, WINDOW, 2)
    assert (trace["input"].sensitivity, trace["ids"].sensitivity) == (1, 0)
    assert (trace["ids"].ids.used, trace["ids"].ids.rows) == (2, 64)
