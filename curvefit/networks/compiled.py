"""A network as two pure XLA functions: a run of Adam steps, and a forecast.

Weights, data and the schedule are all arguments. So one compilation serves every seed, fold and
dataset of like size, and no training leaves anything behind for the next to meet.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from curvefit.data.arrays import Floats, Ints
from curvefit.networks.blueprint import Blueprint
from curvefit.networks.examples import Arrays, padded
from curvefit.networks.fast_lstm import with_fast_lstms
from curvefit.networks.graph import core_model
from curvefit.networks.stack import weightless

# Keras's defaults for Adam.
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7
# Forecasts run in batches of one size: about this many values, which stay in the processor's cache.
FORECAST_VALUES = 2**14
# A call from Python costs as much as several batches, so it takes up to this many.
FORECAST_BATCHES = 32
# A blend or a comparison goes back and forth between a few networks.
NETWORKS_KEPT = 8


class Weights(NamedTuple):
    """Every trainable value in one vector, and the other variables (such as Dropout's seed)."""

    trainable: Any
    others: tuple[Any, ...]


class Adam(NamedTuple):
    weights: Weights
    mean: Any
    variance: Any


class Slope(NamedTuple):
    """A batch's mean loss and its gradient, with how many real windows and targets it held."""

    loss: Any
    gradient: Any
    others: tuple[Any, ...]
    windows: Any
    targets: Any


class Compiled:
    """`model` is the core network, of stock layers and without weights."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        with weightless():
            self.model = core_model(blueprint)
            self._fast = with_fast_lstms(self.model)
        self.batch = min(max(FORECAST_VALUES // (blueprint.window + blueprint.horizon), 8), 128)
        self._forecast = _traced(self._outputs)
        self.train = _traced(partial(self._train, 1, self._slope, self._update))
        # For a network whose rows meet in no layer. XLA would run the halves in turn, so
        # TensorFlow runs this loop, on two threads, and XLA its parts.
        halved = partial(self._train, 2, _traced(self._slope), _traced(self._update))
        self.train_in_halves = _traced(halved, xla=False)

    def forecast(self, weights: Weights, inputs: Arrays) -> Floats:
        """Scaled forecasts `(windows, horizon)`."""
        return self.forecaster(inputs)(tf.nest.map_structure(tf.convert_to_tensor, weights))

    def forecaster(self, inputs: Arrays) -> Callable[[Weights], Floats]:
        """`forecast` for inputs that serve many weights, and so become tensors only once.

        It is traced here, so a call runs no Keras code, and is safe on any thread.
        """
        room, calls = FORECAST_BATCHES * self.batch, []
        for start in range(0, len(inputs["window"]), room):
            part = {name: array[start : start + room] for name, array in inputs.items()}
            count = tf.constant(len(part["window"]))
            calls.append(({name: tf.constant(padded(part[name], room)) for name in part}, count))
        windows = len(inputs["window"])
        others = (tf.TensorSpec(one.shape, one.dtype) for one in self.model.non_trainable_variables)
        size = sum(math.prod(one.shape) for one in self.model.trainable_variables)
        like = Weights(tf.TensorSpec([size]), tuple(others))
        traced = self._forecast.get_concrete_function(like, *calls[0])
        return lambda weights: np.concatenate([traced(weights, *call) for call in calls])[:windows]

    def _outputs(self, weights: Weights, inputs: Arrays, count: Any) -> Any:
        """Forecasts for the batches that hold the first `count` windows, and zeros for the rest."""
        parts = self._split(weights.trainable)
        batches = {
            name: tf.reshape(array, (FORECAST_BATCHES, self.batch, *array.shape[1:]))
            for name, array in inputs.items()
        }

        def step(index: Any, outputs: Any) -> tuple[Any, Any]:
            batch = {name: array[index] for name, array in batches.items()}
            return index + 1, outputs.write(
                index, self._call(parts, weights.others, batch, False)[0]
            )

        start = (0, tf.TensorArray(tf.float32, FORECAST_BATCHES))
        _, outputs = tf.while_loop(lambda index, _: index * self.batch < count, step, start)
        return tf.reshape(outputs.stack(), (-1, self.blueprint.horizon))

    def _train(
        self,
        cuts: int,
        slope: Callable[..., Slope],
        update: Callable[..., tuple[Adam, Any]],
        adam: Adam,
        rows: Arrays,
        series: Arrays,
        batches: Any,
        count: Any,
        rates: Any,
        loss_name: str,
    ) -> tuple[Adam, Any]:
        """Learn from the first `count` windows of `batches`: `(steps, batch, [series, origin])`.

        Each batch is cut in `cuts` parts. `rates` are from `adam_rates`. Returns the new state, and
        the sum of the windows' losses.
        """
        size = batches.shape[1]
        parts = tf.reshape(batches, (-1, size // cuts, 2))

        def step(index: Any, adam: Adam, total: Any) -> tuple[Any, Adam, Any]:
            slopes = [
                slope(adam.weights, rows, series, parts, count, cuts * index + at, loss_name)
                for at in range(cuts)
            ]
            adam, loss = update(adam, slopes, tf.gather(rates, index))
            return index + 1, adam, total + loss

        return tf.while_loop(
            lambda index, *_: index * size < count, step, (0, adam, 0.0), parallel_iterations=1
        )[1:]

    def _slope(
        self,
        weights: Weights,
        rows: Arrays,
        series: Arrays,
        batches: Any,
        count: Any,
        index: Any,
        loss_name: str,
    ) -> Slope:
        size = batches.shape[1]
        # With `batches[index]`, XLA would compile this anew for every index.
        inputs, targets, emphasis = self._gather(rows, series, tf.gather(batches, index))
        real = tf.cast(index * size + tf.range(size) < count, tf.float32)
        emphasis *= real[:, None]
        parts = self._split(weights.trainable)
        with tf.GradientTape() as tape:
            tape.watch(parts)
            outputs, others, penalties = self._call(parts, weights.others, inputs, True)
            loss = weighted_loss(outputs - targets, emphasis, loss_name) + sum(penalties)
        gradient = _joined(tape.gradient(loss, parts, unconnected_gradients="zero"))
        counts = tf.reduce_sum(real), tf.reduce_sum(tf.sign(emphasis))
        return Slope(loss, gradient, tuple(others), *counts)

    def _gather(self, rows: Arrays, series: Arrays, batch: Any) -> tuple[Arrays, Any, Any]:
        """The inputs, targets and targets' weights of one batch."""
        window, past = self.blueprint.window, self.blueprint.features
        inputs = {name: tf.gather(array, batch[:, 0]) for name, array in series.items()}
        offsets = batch[:, 1:] + tf.range(-window, self.blueprint.horizon)
        places = inputs.pop("start")[:, None] + tf.maximum(offsets, 0)
        inputs["window"] = tf.gather(rows["values"], places[:, :window])[:, :, None]
        if past:
            inputs["features"] = tf.gather(rows["features"], places[:, :window])[:, :, :past]
        if self.blueprint.known:
            inputs["known"] = tf.gather(rows["features"], places)[:, :, past:]
        ahead = places[:, window:]
        return inputs, tf.gather(rows["values"], ahead), tf.gather(rows["weights"], ahead)

    def _update(self, adam: Adam, slopes: list[Slope], rate: Any) -> tuple[Adam, Any]:
        """One step from the parts of a batch, and the sum of its windows' losses."""
        loss, gradient, others, windows, _ = reduce(_merged, slopes)
        mean = adam.mean + (gradient - adam.mean) * (1 - BETA_1)
        variance = adam.variance + (tf.square(gradient) - adam.variance) * (1 - BETA_2)
        trainable = adam.weights.trainable - rate * mean / (tf.sqrt(variance) + EPSILON)
        rules = [variable.constraint for variable in self.model.trainable_variables]
        if any(rules):
            pairs = zip(rules, self._split(trainable), strict=True)
            trainable = _joined([rule(part) if rule else part for rule, part in pairs])
        return Adam(Weights(trainable, others), mean, variance), loss * windows

    def _call(self, parts: list[Any], others: Any, inputs: Arrays, training: bool) -> Any:
        return self._fast.stateless_call(
            parts, list(others), dict(inputs), training=training, return_losses=True
        )

    def _split(self, trainable: Any) -> list[Any]:
        shapes = [variable.shape for variable in self.model.trainable_variables]
        parts = tf.split(trainable, [math.prod(shape) for shape in shapes])
        return [tf.reshape(part, shape) for part, shape in zip(parts, shapes, strict=True)]


def adam_rates(rates: Floats, steps: Ints) -> Floats:
    """The learning rates at `steps` (from 0), corrected for the bias of Adam's young moments."""
    corrections = np.sqrt(1 - BETA_2 ** (steps + 1)) / (1 - BETA_1 ** (steps + 1))
    return np.minimum(rates * corrections, np.finfo(np.float32).max).astype(np.float32)


def weighted_loss(errors: Any, weights: Any, name: str) -> Any:
    """The mean squared or absolute weighted error, over the targets whose weight is not zero."""
    errors = errors * weights
    total = tf.reduce_sum(tf.square(errors) if name == "mse" else tf.abs(errors))
    return total / tf.maximum(tf.reduce_sum(tf.sign(weights)), 1)


def _traced(method: Callable[..., Any], xla: bool = True) -> Any:
    # Of a bare method, TensorFlow counts all networks' traces as one's, and warns of retracing.
    return tf.function(partial(method), jit_compile=xla, autograph=False)


def _merged(one: Slope, two: Slope) -> Slope:
    targets = one.targets + two.targets
    share = two.targets / tf.maximum(targets, 1)
    loss = (1 - share) * one.loss + share * two.loss
    gradient = (1 - share) * one.gradient + share * two.gradient
    return Slope(loss, gradient, one.others, one.windows + two.windows, targets)


def _joined(parts: list[Any]) -> Any:
    # An Embedding's gradient is sparse until it is converted.
    return tf.concat([tf.reshape(tf.convert_to_tensor(part), [-1]) for part in parts], axis=0)


@dataclass(frozen=True)
class _Keyed:
    """A blueprint's settings may hold dicts, so it is known by its text."""

    text: str
    blueprint: Blueprint = field(compare=False)


def compiled(blueprint: Blueprint) -> Compiled:
    # Logs are taken before the core network, so data with and without them can share it.
    core = replace(blueprint, settings=blueprint.settings.model_copy(update={"log": None}))
    return _cached(_Keyed(core.text(), core))


@lru_cache(maxsize=NETWORKS_KEPT)
def _cached(keyed: _Keyed) -> Compiled:
    return Compiled(keyed.blueprint)
