"""How a model is built, trained and handed over. Every fault is one field of its recipe."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from tutorials.tasks import Task

import keras  # isort: skip
import tensorflow as tf  # isort: skip
from keras import layers  # isort: skip

BATCH, TRAINING_SHARE = 32, 0.8
SCALERS = {
    "standard": StandardScaler,
    "minmax": MinMaxScaler,
    "symmetric": lambda: MinMaxScaler((-1, 1)),
    "none": lambda: StandardScaler(with_mean=False, with_std=False),
    "inside": StandardScaler,
}


def chain(*parts):
    def apply(x):
        for part in parts:
            x = part(x)
        return x

    return apply


def attention(x):
    x = layers.Dense(8, name="first")(x)
    return layers.Flatten()(layers.Add()([x, layers.MultiHeadAttention(1, 4)(x, x)]))


def two_branches(x):
    recent = layers.Flatten()(layers.Cropping1D((x.shape[1] - 4, 0))(x))
    return layers.Concatenate()([layers.GRU(8, name="first")(x), recent])


def dense(activation, *widths):
    rest = (layers.Dense(width, activation) for width in widths[1:])
    return chain(layers.Flatten(), layers.Dense(widths[0], activation, name="first"), *rest)


def causal(rate):
    return layers.Conv1D(12, 3, padding="causal", dilation_rate=rate, activation="relu")


BODIES = {
    "mlp": lambda: dense("relu", 32, 16),
    "tanh": lambda: dense("tanh", 24, 24),
    "elu": lambda: dense("elu", 32, 32),
    "sigmoid": lambda: dense("sigmoid", 32),
    "linear": lambda: dense(None, 16, 16),
    "lstm": lambda: layers.LSTM(16, name="first"),
    "gru": lambda: layers.GRU(16, name="first"),
    "rnn": lambda: layers.SimpleRNN(24, name="first"),
    "stacked": lambda: chain(
        layers.LSTM(12, return_sequences=True), layers.Dropout(0.1), layers.LSTM(12)
    ),
    "bilstm": lambda: layers.Bidirectional(layers.LSTM(10), name="first"),
    "conv": lambda: chain(
        layers.Conv1D(16, 3, activation="relu"), layers.MaxPooling1D(), dense("relu", 24)
    ),
    "conv-gru": lambda: chain(layers.Conv1D(12, 3, activation="relu"), layers.GRU(12)),
    "batchnorm": lambda: chain(dense("relu", 32), layers.BatchNormalization(momentum=0.9)),
    "attention": lambda: attention,
    "branches": lambda: two_branches,
    "stateful lstm": lambda: layers.LSTM(12, stateful=True, name="first"),
    "stateful gru": lambda: layers.GRU(12, stateful=True, name="first"),
    "stepwise lstm": lambda: layers.LSTM(16, return_sequences=True, name="first"),
    "stepwise conv": lambda: chain(causal(1), causal(2), causal(4)),
}
FRONTS = {
    "embedding": lambda x: layers.Reshape((x.shape[1], -1))(
        layers.Embedding(200, 6, name="front")(x)
    ),
    "layernorm": lambda x: layers.LayerNormalization(name="front")(x),
    "window norm": lambda x: layers.LayerNormalization(axis=1, epsilon=1e-7, name="front")(x),
}


@dataclass(frozen=True)
class Recipe:
    """`form` is how the data is handed over: series, arrays, scaled, dataset or h5."""

    task: Task
    body: str
    scaling: str = "standard"
    form: str = "series"
    build: str = "functional"
    front: str | None = None
    hidden: str | None = None
    hidden_bias: float = 0
    head: str | None = None
    head_dropout: float = 0
    penalty: float = 0
    optimizer: str = "Adam"
    rate: float = 0.01
    steps: int = 600
    loss: str = "mse"
    shift: int = 0
    sign: int = 1
    gaps: bool = False
    inverse: bool = True
    tells_scaler: bool = True

    def key(self) -> str:
        task = self.task.name, self.task.window, self.task.horizon
        text = repr(replace(self, task=task, form="", tells_scaler=True))
        return hashlib.sha256(text.encode()).hexdigest()[:16]


class Subclassed(keras.Model):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def call(self, inputs):
        return self.inner(inputs)


class Trial:
    """A recipe's model, trained on the first rows of its task or read from `cache`."""

    def __init__(self, recipe: Recipe, cache: Path) -> None:
        self.recipe, self.table = recipe, recipe.task.table()
        self.cut = int(TRAINING_SHARE * len(self.table))
        self.scaler = SCALERS[recipe.scaling]().fit(self.table[: self.cut])
        keras.utils.set_random_seed(0)
        self.model = self._built()
        file = cache / f"{recipe.key()}.npz"
        if not file.exists():
            self._train()
            np.savez(file, *self.model.get_weights())
        self.model.set_weights(list(np.load(file).values()))
        if recipe.scaling == "inside":
            self.model = self._with_scaling()

    def examples(self, table, shift=0):
        x, y = self.recipe.task.examples(table, shift, self.recipe.body.startswith("stepwise"))
        if self.recipe.build == "two inputs":
            x = [x[..., :1], x[..., 1:]]
        return x, [y[:, :1], y[:, 1:]] if self.recipe.build == "two outputs" else y

    def arguments(self, folder: Path) -> tuple[object, object, dict]:
        """The model, the data and the settings that its author would give to `diagnose`."""
        recipe, task, model = self.recipe, self.recipe.task, self.model
        outside = recipe.scaling not in ("none", "inside") and recipe.tells_scaler
        held_out = self.table[self.cut - task.window :]
        if recipe.form == "h5":
            model.save(model := folder / "model.h5")
            return model, self.table, {"scaler": recipe.scaling} if outside else {}
        if recipe.form == "series":
            return model, self.table, {"scaler": self.scaler} if outside else {}
        if recipe.form == "arrays":
            if outside and not task.window:
                x, y = (
                    SCALERS[recipe.scaling]().fit(a) for a in task.examples(self.table[: self.cut])
                )
                return model, self.examples(held_out), {"scaler": x, "y_scaler": y}
            return model, self.examples(held_out), {"scaler": self.scaler} if outside else {}
        pair = self.examples(self.scaler.transform(held_out) if outside else held_out)
        if recipe.form == "dataset":
            pair = tf.data.Dataset.from_tensor_slices(pair).shuffle(500, seed=0).batch(BATCH)
        return model, pair, {}

    def _built(self) -> keras.Model:
        recipe, (x, y) = self.recipe, self.examples(self.table)
        batch = BATCH if recipe.body.startswith("stateful") else None
        inputs = keras.tree.map_structure(lambda one: keras.Input(one.shape[1:], batch), x)
        x = layers.Concatenate()(inputs) if recipe.build == "two inputs" else inputs
        x = BODIES[recipe.body]()(FRONTS[recipe.front](x) if recipe.front else x)
        if recipe.hidden:
            bias = keras.initializers.Constant(recipe.hidden_bias)
            x = layers.Dense(8, recipe.hidden, bias_initializer=bias, name="hidden")(x)
        penalty = keras.regularizers.L2(recipe.penalty) if recipe.penalty else None

        def head(target, name="head", activation=recipe.head):
            return layers.Dense(
                target.shape[-1], activation, kernel_regularizer=penalty, name=name
            )(x)

        two = recipe.build == "two outputs"
        outputs = [head(y[0], "other", None), head(y[1])] if two else head(y)
        if recipe.head_dropout:
            outputs = layers.Dropout(recipe.head_dropout, name="dropout")(outputs)
        model = keras.Model(inputs, outputs)
        if recipe.build == "subclassed":
            (model := Subclassed(model))(np.zeros((1, *inputs.shape[1:])))
        return model

    def _train(self) -> None:
        recipe, table = self.recipe, self.scaler.transform(self.table[: self.cut])
        if recipe.gaps:
            table[100::200] = np.nan
        x, y = self.examples(table, recipe.shift)
        count = len(keras.tree.flatten(y)[0])
        rows = np.random.default_rng(0).integers(count, size=recipe.steps * BATCH)
        if recipe.body.startswith("stateful"):
            rows = np.arange(len(rows)) % (count // BATCH * BATCH)
        optimizer = getattr(keras.optimizers, recipe.optimizer)(recipe.rate)
        loss = [recipe.loss] * 2 if recipe.build == "two outputs" else recipe.loss
        self.model.compile(optimizer, loss, steps_per_execution=recipe.steps, jit_compile=False)
        x = keras.tree.map_structure(lambda one: one[rows], x)
        y = keras.tree.map_structure(lambda one: recipe.sign * one[rows], y)
        self.model.fit(x, y, BATCH, shuffle=False, verbose=0)

    def _with_scaling(self) -> keras.Model:
        mean, deviation, shape = self.scaler.mean_, self.scaler.scale_, self.model.input_shape[1:]
        front = layers.Normalization(mean=mean[: shape[-1]], variance=deviation[: shape[-1]] ** 2)
        back = [layers.Rescaling(deviation[-1], mean[-1])] if self.recipe.inverse else []
        return keras.Sequential([keras.Input(shape), front, self.model, *back])
