"""The data that the models learn: curves, tables of several columns, and plain regressions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from measure import SHARED_DATA

import curvefit

ROWS = 1500


@dataclass(frozen=True)
class Task:
    """The last `targets` columns are forecast or, with a window of 0, regressed on the others."""

    name: str
    read: Callable[[], np.ndarray]
    window: int
    horizon: int = 1
    targets: int = 1

    def table(self) -> np.ndarray:
        values = np.asarray(self.read(), dtype=float)[:ROWS]
        return values.reshape(len(values), -1)

    def examples(self, table: np.ndarray, shift: int = 0, stepwise: bool = False) -> tuple:
        """`shift` moves the targets from where they belong. `stepwise` has one for every step."""
        if not self.window:
            return table[:, : -self.targets], table[:, -self.targets :]
        ends = np.arange(self.window, len(table) - self.horizon + 1 - max(shift, 0))[:, None]
        past = ends + np.arange(-self.window, 0)
        ahead = past + 1 if stepwise else ends + np.arange(self.horizon)
        targets = table[ahead + shift, -self.targets :]
        return table[past], targets if stepwise else targets.reshape(len(ends), -1)


def curve(kind, window, horizon=1, level=0.0, height=1.0, **options) -> Task:
    def read():
        return level + height * curvefit.generate(kind, ROWS, **options)["y"]

    return Task(kind, read, window, horizon)


def recorded(file, columns, window, horizon=1, targets=1, **reading) -> Task:
    def read():
        return pd.read_csv(SHARED_DATA / "series" / file, **reading)[columns]

    return Task(file.partition(".")[0], read, window, horizon, targets)


def regression(name, law, inputs, low, high, noise) -> Task:
    def read():
        random = np.random.default_rng(inputs)
        x = random.uniform(low, high, (800, inputs))
        y = np.reshape(law(*x.T), (-1, len(x))).T
        return np.hstack([x, y + noise * y.std(axis=0) * random.standard_normal(y.shape)])

    return Task(name, read, 0, targets=np.size(law(*np.ones(inputs))))


def weather() -> np.ndarray:
    """Two waves, and a third column that follows both after a delay."""
    t, random = np.arange(ROWS), np.random.default_rng(0)
    sun, wind = np.sin(t / 3.8), np.convolve(random.standard_normal(ROWS), np.ones(6) / 3, "same")
    heat = 15 + 6 * np.roll(sun, 2) - 2 * np.roll(wind, 1) + 0.3 * random.standard_normal(ROWS)
    return np.column_stack([400 + 300 * sun, 8 + 2 * wind, heat])


SINE = curve("sine", 20, period=40)
NOISY_SINE = curve("sine", 24, 4, noise=0.1)
PEAKS = curve("varying-peak", 30, noise=0.02)
SALES = curve("varying-peak", 25, 3, level=800, height=250, noise=0.05)
WALK = curve("random-walk", 10, level=100)
SUNSPOTS = recorded("monthly-sunspots.csv", ["Sunspots"], 24)
TEMPERATURE = recorded("daily-min-temperatures.csv", ["Temp"], 14)
WEATHER = Task("weather", weather, 12)
ALL_WEATHER = Task("all weather", weather, 12, targets=3)
PARABOLA = regression("parabola", lambda x: x**2, 1, -50, 50, 0.02)
HOUSES = regression("houses", lambda a, b, c, d: 200 + 3 * a + b * c / 40 - d, 4, 0, 100, 0.1)

BEATS = curve("beats", 24, 2, noise=0.05)
CHAOS = curve("mackey-glass", 18, 4)
SLOW_SINE = curve("sine", 16, period=31.4, noise=0.03)
SAW = curve("sawtooth", 26, noise=0.05)
DEMAND = curve("drifting-period", 28, level=5000, height=900, noise=0.05)
NOISE = curve("noise", 12)
TIDE = recorded("tide-halifax-2003.csv", [1], 26, 3, skiprows=8, header=None)
LASER = recorded("santafe-laser.txt", [0], 16, header=None)
POWER = recorded("opsd_germany_daily.csv", ["Consumption"], 14, 7)
ECG = recorded("ecg.txt", [0], 20, 5, header=None, comment="#")
LOADS = recorded("ETTh1.csv", ["HULL", "MUFL", "LUFL", "HUFL"], 24)
TWO_LOADS = recorded("ETTh1.csv", ["LUFL", "MUFL", "HUFL"], 24, targets=2)
RIPPLE = regression("ripple", np.sin, 1, -5, 5, 0.05)
ENGINES = regression(
    "engines", lambda a, b, c: 10 * np.sin(a * b / 30) + (c - 5) ** 2 - 8, 3, 0, 10, 0.05
)
ARM = regression("arm", lambda a, b: [np.cos(a) + np.cos(a + b), 40 * np.sin(b)], 2, 0, 3, 0.03)
