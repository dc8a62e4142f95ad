"""Seeded example curves. Each is a function of the row numbers, a period and a random source."""

from collections.abc import Callable

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.errors import DataError, suggestion

Curve = Callable[[Floats, float, np.random.Generator], Floats]

MAX_VALUES = 100_000_000
LOWEST_PEAK = 0.2


def _sine(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return np.sin(2 * np.pi * t / period)


def _varying_peak(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    """Peaks drift between 0.2 and 1 and back in 7 to 9 cycles, so past peaks foretell the next."""
    drift = np.sin(2 * np.pi * (t / (period * rng.uniform(7, 9)) + rng.uniform()))
    return (1 + LOWEST_PEAK + (1 - LOWEST_PEAK) * drift) / 2 * _sine(t, period, rng)


def _random_peak(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    """Each cycle draws its height anew."""
    cycle = (t // period).astype(int)
    return rng.uniform(LOWEST_PEAK, 1, cycle.max() + 1)[cycle] * _sine(t, period, rng)


def _drifting_period(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    """Varying peaks on a clock that runs up to a quarter fast or slow."""
    pace = 1 + 0.25 * np.sin(2 * np.pi * (t / (13 * period) + rng.uniform()))
    return _varying_peak(t[0] + np.cumsum(pace), period, rng)


def _damped(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return np.exp(-2 * (t - t[0]) / len(t)) * _sine(t, period, rng)


def _growing(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return np.linspace(LOWEST_PEAK, 1, len(t)) * _sine(t, period, rng)


def _chirp(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    """The frequency doubles from the first row to the last."""
    return _sine(t + (t - t[0]) ** 2 / (2 * len(t)), period, rng)


def _beats(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return (_sine(t, period, rng) + _sine(t, period / 1.13, rng)) / 2


def _square(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return np.where(t % period < period / 2, 1.0, -1.0)


def _sawtooth(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return 2 * (t % period) / period - 1


def _trend_season(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    season = _sine(t, period, rng) + 0.4 * _sine(t, period / 2, rng)
    return 10 + 8 * (t - t[0]) / len(t) + season


def _mackey_glass(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    """dy/dt = 0.2 y(t-17) / (1 + y(t-17)^10) - 0.1 y(t), a row a time unit. It has no period."""
    per_row, settling = 10, 300
    delay = 17 * per_row
    decay = np.exp(-0.1 / per_row) ** np.arange(1, delay + 1)
    block = 1.2 + 0.1 * rng.standard_normal(delay)
    rows = []
    # Over one delay the drive is already known, so the equation is linear and solved at once.
    for _ in range((len(t) + settling) // 17 + 1):
        drive = 0.2 * block / (1 + block**10) / per_row
        block = decay * (block[-1] + np.cumsum(drive / decay))
        rows.append(block[::per_row])
    return np.concatenate(rows)[settling : settling + len(t)]


def _random_walk(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return np.cumsum(0.1 * rng.standard_normal(len(t)))


def _noise(t: Floats, period: float, rng: np.random.Generator) -> Floats:
    return rng.standard_normal(len(t))


GENERATORS: dict[str, Curve] = {
    "sine": _sine,
    "varying-peak": _varying_peak,
    "random-peak": _random_peak,
    "drifting-period": _drifting_period,
    "damped": _damped,
    "growing": _growing,
    "chirp": _chirp,
    "beats": _beats,
    "square": _square,
    "sawtooth": _sawtooth,
    "trend-season": _trend_season,
    "mackey-glass": _mackey_glass,
    "random-walk": _random_walk,
    "noise": _noise,
}


def generate(
    kind: str,
    points: int = 2000,
    period: float = 25,
    noise: float = 0,
    series: int = 1,
    seed: int = 0,
) -> Dataset:
    """`series` curves, with Gaussian noise of deviation `noise`.

    The first starts at phase 0, and each other one at a phase of its own.
    """
    if kind not in GENERATORS:
        raise DataError(f"There is no curve called '{kind}'. {suggestion(kind, GENERATORS)}")
    if points * series > MAX_VALUES:
        raise DataError(
            f"{series:,} series of {points:,} points pass the limit of {MAX_VALUES:,} values. "
            "Lower --points or --series."
        )
    x = np.arange(points, dtype=float)
    observed, features = np.ones(points, dtype=bool), np.empty((points, 0))
    curves = []
    for index in range(series):
        rng = np.random.default_rng([seed, index])
        y = GENERATORS[kind](x + (rng.uniform(0, period) if index else 0), period, rng)
        y += noise * rng.standard_normal(points)
        curves.append(Series(f"s{index + 1}" if series > 1 else "y", x, y, observed, features))
    return Dataset(tuple(curves), Step(size=1.0), kind, "x", "y", "id" if series > 1 else None)
