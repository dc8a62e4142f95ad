"""Whether `diagnose` gives a planted collapse its very verdict, on models that scale inside.

Every model is stock Keras, trained here on the first 70% of its curve, and handed to
`curvefit.diagnose` with the raw values. A fault is planted by construction, so the right verdict
and layer are known without looking at the result. A fault counts as found only with the right
verdict, and a sound model as accused by any fault.

Use `--set tuning` to change a threshold: the default set shares no architecture or curve with it.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from measure import SHARED_DATA, print_table

import curvefit
from curvefit.data.ingest.opening import open_data
from curvefit.settings.schema import DataConfig

# isort: split
# Importing curvefit first keeps TensorFlow quiet.
import keras
import tensorflow as tf
from keras import layers

WINDOW, ROWS, BATCH, STEPS = 32, 1500, 64, 400


@dataclass(frozen=True)
class Curve:
    source: str
    horizon: int = 1
    noise: float = 0
    y: str | None = None

    def values(self) -> np.ndarray:
        source = SHARED_DATA / "series" / self.source if "." in self.source else self.source
        config = DataConfig(noise=self.noise, points=ROWS, y=self.y or ())
        return open_data(source, config).series[0].y[:ROWS]

    def __str__(self) -> str:
        return self.source + f" noise {self.noise}" * bool(self.noise) + f", h {self.horizon}"


def residual(x):
    x = layers.Dense(24)(layers.Flatten()(x))
    return layers.Add()([x, layers.Dense(24, "gelu")(x)])


def stack(*parts: Callable[[], keras.Layer]) -> Callable:
    """As a nested Sequential model."""
    return lambda x: keras.Sequential([part() for part in parts])(x)


BODIES = {
    "proof": {
        "dense": lambda x: layers.Dense(32, "relu")(layers.Flatten()(x)),
        "lstm": lambda x: layers.LSTM(12)(x),
        "conv": stack(lambda: layers.Conv1D(8, 5, activation="relu"), layers.Flatten),
        "deep tanh": stack(layers.Flatten, *[lambda: layers.Dense(24, "tanh")] * 2),
    },
    "tuning": {
        "gru": lambda x: layers.GRU(12)(x),
        "residual": residual,
        "sigmoid": lambda x: layers.Dense(32, "sigmoid")(layers.Flatten()(x)),
    },
}
# Faults go only on these: curves with a signal that a baseline finds.
CURVES = {
    "proof": (
        Curve("sine"),
        Curve("varying-peak", noise=0.02),
        Curve("mackey-glass", horizon=6),
        Curve("beats", horizon=3, noise=0.1),
        Curve("monthly-sunspots.csv", horizon=12),
        Curve("daily-min-temperatures.csv"),
        Curve("santafe-laser.txt"),
        Curve("tide-halifax-2003.csv", horizon=4),
    ),
    "tuning": (
        Curve("sawtooth", noise=0.05),
        Curve("drifting-period", horizon=5),
        Curve("chirp"),
        Curve("opsd_germany_daily.csv", horizon=7, y="Consumption"),
        Curve("ETTh1.csv", horizon=12, y="HUFL"),
    ),
}
# Sound models also meet curves that invite a false alarm.
TRAPS = {
    "proof": (Curve("random-peak", horizon=25), Curve("noise"), Curve("random-walk")),
    "tuning": (Curve("square"), Curve("square", noise=0.3), Curve("sawtooth"), Curve("damped")),
}


@dataclass(frozen=True)
class Plan:
    """`front` and `back` go before and after the body. The layer at fault is named "planted"."""

    verdict: str = "healthy"
    front: Callable = lambda x, y: layers.Normalization(None, y.mean(), y.var())(x)
    back: Callable = lambda x, horizon: layers.Dense(horizon)(x)
    optimizer: Callable = lambda: keras.optimizers.Adam(0.01)
    offset: float = 0
    copies: bool = False
    damage: float = 1


def embedded(lowest: float, highest: float, rows: int, name: str = "planted") -> Callable:
    """A front that spreads the training range from `lowest` to `highest`, and takes that as ids."""

    def front(x, y):
        scale = (highest - lowest) / np.ptp(y)
        x = layers.Rescaling(scale, lowest - scale * y.min())(layers.Flatten()(x))
        return layers.Embedding(rows, 6, name=name)(keras.ops.clip(x, lowest, highest))

    return front


def steep(x, y):
    return layers.Activation("tanh", name="planted")(100 * Plan.front(x, y))


def dead(x, horizon):
    below = keras.initializers.Constant(-30)
    return layers.Dense(horizon)(layers.Dense(8, "relu", bias_initializer=below, name="planted")(x))


def named_head(activation: str | None = None, **options) -> Callable:
    return lambda x, horizon: layers.Dense(horizon, activation, name="planted", **options)(x)


FAULTS = {
    "cast to one id": Plan("flat", embedded(-0.9, 0.9, 10)),
    "cast to two ids": Plan("frozen-peaks", embedded(0, 1.99, 10)),
    "dead units": Plan("flat", back=dead),
    "unscaled input": Plan(
        "flat", lambda x, y: layers.Dense(4, "tanh", name="planted")(x), offset=500
    ),
    "softmax of one unit": Plan(
        "flat", back=lambda x, h: layers.Dense(h)(layers.Softmax(name="planted")(x[:, :1]))
    ),
    "too little training": Plan(
        "flat",
        back=lambda x, h: layers.Dense(h, kernel_initializer="zeros")(x),
        optimizer=lambda: keras.optimizers.Adam(1e-6),
    ),
    "window normalised": Plan(
        "frozen-peaks", lambda x, y: layers.LayerNormalization(1, 1e-9, name="planted")(x)
    ),
    "steep front": Plan("frozen-peaks", steep),
    "target inside the window": Plan("lagging", copies=True),
    "learning rate too high": Plan("diverged", optimizer=lambda: keras.optimizers.SGD(1e4)),
    "weights blown up": Plan("diverged", back=named_head(), damage=1e4),
}


def trained(plan: Plan, body: Callable, y: np.ndarray, horizon: int) -> keras.Model:
    y = y[: int(0.7 * len(y))]
    window = keras.Input((WINDOW, 1))
    core = keras.Model(window, plan.back(body(plan.front(window, y)), horizon))
    rows = np.random.randint(WINDOW, len(y) - horizon, (STEPS * BATCH, 1))
    targets = y[rows + (np.full(horizon, -1) if plan.copies else np.arange(horizon))]
    core.compile(plan.optimizer(), "mse", steps_per_execution=STEPS)
    inputs = y[rows + np.arange(-WINDOW, 0), None]
    core.fit(inputs, (targets - y.mean()) / y.std(), BATCH, shuffle=False, verbose=0)
    last = core.layers[-1]
    last.set_weights([plan.damage * weight for weight in last.get_weights()])
    return keras.Sequential([keras.Input((WINDOW, 1)), core, layers.Rescaling(y.std(), y.mean())])


def cases(name: str) -> Iterator[tuple[str, Plan, str, Curve]]:
    bodies, curves = list(BODIES[name]), CURVES[name]
    for index, ((fault, plan), body) in enumerate(product(FAULTS.items(), bodies)):
        yield fault, plan, body, curves[(index + index // len(curves)) % len(curves)]
    for index, (curve, body) in enumerate(product(curves + TRAPS[name], bodies)):
        binned = replace(Plan(), front=embedded(0, 63.9, 64, "bins"))
        yield (
            ("none, 64 ids", binned, body, curve)
            if index % 7 == 1
            else ("none", Plan(), body, curve)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=list(BODIES), default="proof")
    parser.add_argument("--quick", action="store_true", help="a few models on generated curves")
    parser.add_argument("--faults-only", action="store_true", help="leave the sound models out")
    arguments = parser.parse_args()
    tf.get_logger().setLevel("ERROR")
    warnings.simplefilter("ignore")
    chosen = list(enumerate(cases(arguments.set)))
    if arguments.faults_only:
        chosen = [case for case in chosen if case[1][1].verdict != "healthy"]
    if arguments.quick:
        chosen = [case for case in chosen if "." not in case[1][3].source][::12]
    tallies = {"Faults found": [], "Right layer named": [], "False alarms": []}

    def rows() -> Iterator[tuple[object, ...]]:
        for seed, (fault, plan, body, curve) in chosen:
            keras.utils.set_random_seed(seed)
            y = curve.values()
            y = y + plan.offset * y.std()
            model = trained(plan, BODIES[arguments.set][body], y, curve.horizon)
            found = curvefit.diagnose(model, y)
            if plan.verdict == "healthy":
                tallies["False alarms"].append(wrong := found.is_fault)
            else:
                tallies["Faults found"].append(not (wrong := found.verdict != plan.verdict))
            if any(layer.name == "planted" for layer in model.layers[0].layers):
                tallies["Right layer named"].append(found.layer == "planted")
                wrong |= found.layer != "planted"
            yield fault, body, curve, found.verdict, found.layer or "", "WRONG" if wrong else ""
            keras.backend.clear_session()

    print_table(("Planted fault", "Body", "Curve", "Verdict", "Layer", ""), rows())
    print_table(("", "Count", "Of"), ((k, sum(v), len(v)) for k, v in tallies.items()))


if __name__ == "__main__":
    main()
