"""The 120 models. The halves share no data, and the unseen half has architectures of its own."""

from dataclasses import dataclass

from tutorials import tasks as t
from tutorials.recipes import Recipe as R


@dataclass(frozen=True)
class Case:
    """`fault` is None for a sound model. `layer` is the one at fault, where it is one layer."""

    recipe: R
    fault: str | None = None
    layer: str | None = None


def head(task, body, activation, scaling="standard", form="series", **more):
    return Case(R(task, body, scaling, form, head=activation, **more), f"{activation} head", "head")


def fault(name, layer, *recipe, **more):
    return Case(R(*recipe, **more), name, layer)


DEAD = {"hidden": "relu", "hidden_bias": -8}
TOO_FAST = {"optimizer": "SGD", "rate": 5.0}
TOO_SLOW = {"optimizer": "SGD", "rate": 1e-5}

SEEN = [
    head(t.SINE, "lstm", "relu", "none"),
    head(t.PEAKS, "mlp", "sigmoid", form="scaled"),
    head(t.SUNSPOTS, "mlp", "tanh"),
    head(t.NOISY_SINE, "conv", "softplus", "none", "dataset"),
    head(t.HOUSES, "mlp", "sigmoid", "none", "arrays"),
    head(t.WEATHER, "tanh", "relu"),
    head(t.TEMPERATURE, "mlp", "softmax", "minmax"),
    head(t.ALL_WEATHER, "mlp", "relu", form="scaled", build="two outputs"),
    fault("cast", "front", t.PEAKS, "mlp", "minmax", front="embedding"),
    fault("cast", "front", t.SUNSPOTS, "tanh", "minmax", "scaled", front="embedding"),
    fault("norm of one", "front", t.NOISY_SINE, "mlp", front="layernorm"),
    fault("window norm", "front", t.PEAKS, "tanh", front="window norm"),
    fault("dead units", "hidden", t.SINE, "mlp", "none", "h5", **DEAD),
    fault("dead units", "hidden", t.PARABOLA, "mlp", form="scaled", **DEAD),
    fault("raw values", "first", t.SALES, "lstm", "none"),
    fault("raw values", "first", t.SALES, "tanh", "none", "arrays"),
    fault("rate too high", None, t.TEMPERATURE, "mlp", **TOO_FAST),
    fault("raw values, SGD", None, t.HOUSES, "mlp", "none", "arrays", optimizer="SGD"),
    fault("NaN in the data", None, t.SUNSPOTS, "tanh", "minmax", gaps=True),
    fault("rate too low", None, t.PEAKS, "conv", **TOO_SLOW),
    fault("penalty too high", "head", t.NOISY_SINE, "tanh", penalty=1000),
    fault("target in the window", None, t.PEAKS, "mlp", shift=-1),
    fault("target in the window", None, t.SINE, "stepwise lstm", "none", shift=-1),
    fault("targets too late", None, t.PEAKS, "mlp", shift=3),
    fault("targets too late", None, t.SINE, "tanh", "none", "arrays", shift=2),
    fault("wrong sign", None, t.NOISY_SINE, "mlp", "none", sign=-1),
    fault("no inverse scaling", None, t.SALES, "mlp", "inside", inverse=False),
    fault("no inverse scaling", None, t.HOUSES, "tanh", "inside", "arrays", inverse=False),
    fault("no activations", None, t.PARABOLA, "linear", form="scaled"),
    fault("dropout on the output", "dropout", t.PEAKS, "mlp", head_dropout=0.5),
    *map(
        Case,
        [
            R(t.SINE, "lstm", "none"),
            R(t.SINE, "mlp", "symmetric", head="tanh"),
            R(t.SINE, "stepwise lstm", "none"),
            R(t.SINE, "linear", "none", "arrays"),
            R(t.NOISY_SINE, "conv", "none", "dataset"),
            R(t.NOISY_SINE, "tanh", "minmax", "h5"),
            R(t.NOISY_SINE, "mlp", form="scaled", build="subclassed"),
            R(t.PEAKS, "stacked", "minmax"),
            R(t.PEAKS, "mlp", "minmax", head="sigmoid"),
            R(t.PEAKS, "stateful lstm", form="scaled"),
            R(t.PEAKS, "stepwise lstm", form="scaled"),
            R(t.SALES, "mlp", "inside"),
            R(t.SALES, "lstm", "minmax", tells_scaler=False),
            R(t.SALES, "conv", form="arrays"),
            R(t.SALES, "mlp", "none", rate=0.001, steps=3000),
            R(t.WALK, "mlp"),
            R(t.WALK, "lstm", "minmax", "scaled"),
            R(t.SUNSPOTS, "lstm", "minmax"),
            R(t.SUNSPOTS, "mlp", "none", head="relu", rate=0.001),
            R(t.SUNSPOTS, "tanh", tells_scaler=False),
            R(t.TEMPERATURE, "conv", loss="mae"),
            R(t.TEMPERATURE, "stateful lstm", "minmax"),
            R(t.WEATHER, "lstm", "minmax"),
            R(t.WEATHER, "mlp", form="scaled", build="two inputs"),
            R(t.ALL_WEATHER, "tanh", form="arrays"),
            R(t.ALL_WEATHER, "mlp", form="scaled", build="two outputs"),
            R(t.PARABOLA, "mlp", "minmax", "arrays"),
            R(t.PARABOLA, "tanh", "inside"),
            R(t.HOUSES, "mlp", form="dataset"),
            R(t.HOUSES, "linear", form="arrays", tells_scaler=False),
        ],
    ),
]

UNSEEN = [
    head(t.BEATS, "gru", "relu", "none", "arrays"),
    head(t.TIDE, "elu", "sigmoid"),
    head(t.LASER, "rnn", "tanh", "none"),
    head(t.SAW, "attention", "softplus", form="h5"),
    head(t.RIPPLE, "elu", "relu", "none", "arrays"),
    head(t.LOADS, "batchnorm", "tanh", form="dataset"),
    head(t.ENGINES, "elu", "softmax", form="scaled"),
    head(t.SLOW_SINE, "stepwise conv", "sigmoid", "symmetric"),
    fault("cast", "front", t.CHAOS, "gru", "none", front="embedding"),
    fault("cast", "front", t.DEMAND, "elu", "minmax", "dataset", front="embedding"),
    fault("norm of one", "front", t.TIDE, "rnn", "minmax", "scaled", front="layernorm"),
    fault("window norm", "front", t.LASER, "elu", front="window norm"),
    fault("dead units", "hidden", t.POWER, "rnn", build="subclassed", **DEAD),
    fault("dead units", "hidden", t.LOADS, "sigmoid", "minmax", **DEAD),
    fault("raw values", "first", t.DEMAND, "gru", "none", "dataset"),
    fault("raw values", "first", t.POWER, "sigmoid", "none"),
    fault("rate too high", None, t.ENGINES, "elu", form="scaled", **TOO_FAST),
    fault("raw values, SGD", None, t.DEMAND, "elu", "none", optimizer="SGD"),
    fault("NaN in the data", None, t.LOADS, "rnn", form="arrays", gaps=True),
    fault("rate too low", None, t.SAW, "rnn", "minmax", **TOO_SLOW),
    fault("penalty too high", "head", t.RIPPLE, "sigmoid", form="scaled", penalty=1000),
    fault("target in the window", None, t.LASER, "elu", "minmax", "scaled", shift=-1),
    fault("target in the window", None, t.SLOW_SINE, "stepwise conv", "none", shift=-1),
    fault("targets too late", None, t.TIDE, "elu", shift=2),
    fault("targets too late", None, t.DEMAND, "rnn", "minmax", "arrays", shift=4),
    fault("wrong sign", None, t.ENGINES, "elu", form="arrays", sign=-1),
    fault("no inverse scaling", None, t.POWER, "batchnorm", "inside", inverse=False),
    fault("no inverse scaling", None, t.LASER, "rnn", "inside", "dataset", inverse=False),
    fault("no activations", None, t.RIPPLE, "linear", "none", "arrays"),
    fault("dropout on the output", "dropout", t.BEATS, "elu", form="scaled", head_dropout=0.5),
    *map(
        Case,
        [
            R(t.BEATS, "gru", "none", "arrays"),
            R(t.BEATS, "attention", "symmetric", head="tanh"),
            R(t.CHAOS, "bilstm", "minmax"),
            R(t.CHAOS, "elu", "none", "dataset", head="softplus"),
            R(t.SLOW_SINE, "rnn", "none", "h5"),
            R(t.SLOW_SINE, "stepwise conv", "none", "arrays"),
            R(t.SLOW_SINE, "stateful gru", "minmax"),
            R(t.SAW, "conv-gru", form="scaled"),
            R(t.SAW, "batchnorm", "minmax", loss="huber"),
            R(t.DEMAND, "branches", "inside"),
            R(t.DEMAND, "gru", tells_scaler=False),
            R(t.DEMAND, "stepwise conv", "minmax"),
            R(t.NOISE, "sigmoid", "none"),
            R(t.TIDE, "rnn", "minmax", "arrays"),
            R(t.TIDE, "elu", build="subclassed", optimizer="RMSprop", rate=0.003),
            R(t.LASER, "elu", "minmax", head="sigmoid"),
            R(t.LASER, "stateful gru", form="scaled"),
            R(t.POWER, "attention", form="h5"),
            R(t.POWER, "elu", "minmax", tells_scaler=False),
            R(t.POWER, "sigmoid", form="dataset", loss="mae"),
            R(t.ECG, "gru"),
            R(t.LOADS, "gru", "minmax"),
            R(t.LOADS, "branches", form="scaled", build="two inputs"),
            R(t.TWO_LOADS, "rnn", form="arrays", rate=0.003),
            R(t.TWO_LOADS, "sigmoid", form="scaled", build="two outputs"),
            R(t.RIPPLE, "elu", "none", "arrays"),
            R(t.RIPPLE, "tanh", "inside"),
            R(t.ENGINES, "batchnorm", form="arrays"),
            R(t.ENGINES, "elu", "minmax", "arrays", tells_scaler=False),
            R(t.ARM, "elu", form="dataset"),
        ],
    ),
]
