"""Do no harm: how many simulated clean series get a repair, and how well effects' intervals hold.

python benchmarks/chain_clean.py [repairs | effects] [--count N]
"""

import argparse
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from curvefit.data.features.seasons import find_seasons
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.forecasting.chain import Chain, learn_chain
from curvefit.forecasting.chain.effects import Effects
from curvefit.forecasting.chain.repairs import Repairs
from curvefit.settings.schema import Config

# A step's season, and the fewest and most rows that people bring of it.
STEPS = {"YS": (1, 15, 80), "QS": (4, 16, 120), "MS": (12, 24, 240), "W-MON": (52, 60, 300)}
STEPS |= {"D": (7, 40, 1500), "h": (24, 200, 2000)}

Noise = Callable[[np.random.Generator, np.ndarray, float], np.ndarray]


def autoregression(rng: np.random.Generator, rows: int, coefficient: float) -> np.ndarray:
    return lfilter([1], [1, -coefficient], rng.standard_normal(rows + 100))[100:]


NOISES: dict[str, Noise] = {
    "normal": lambda rng, mean, size: mean + size * mean.mean() * rng.standard_normal(len(mean)),
    "log-normal": lambda rng, mean, size: mean * np.exp(2 * size * rng.standard_normal(len(mean))),
    "autocorrelated": lambda rng, mean, size: (
        mean * np.exp(size * autoregression(rng, len(mean), 0.8))
    ),
    "random walk": lambda rng, mean, size: (
        mean + 30 * size * rng.standard_normal(len(mean)).cumsum()
    ),
    "Student's t, 5 degrees": lambda rng, mean, size: (
        mean * (1 + size * rng.standard_t(5, len(mean)))
    ),
    "counts": lambda rng, mean, size: rng.poisson(mean * 10 ** rng.uniform(-2, 0)),
    "intermittent": lambda rng, mean, size: (
        (rng.random(len(mean)) < rng.uniform(0.08, 0.5)) * (1 + rng.poisson(mean / 25))
    ),
}


def clean_mean(rng: np.random.Generator, rows: int, season: int) -> np.ndarray:
    """A trend, and a season of a random shape or none."""
    times = np.arange(rows)
    waves = [
        rng.normal(0, 0.15 / k) * np.sin(2 * np.pi * k * times / season + rng.uniform(0, 7))
        for k in (1, 2, 3)
    ]
    return 100 * np.exp(rng.uniform(-0.5, 1) * times / rows + sum(waves) * (rng.random() < 0.8))


def learned(y: np.ndarray, frequency: str, known: np.ndarray | None = None) -> Chain:
    x = pd.date_range("1940-01-01", periods=len(y), freq=frequency).to_numpy("datetime64[us]")
    features = np.empty((len(y), 0)) if known is None else known[:, None]
    series = (Series("y", x, y.astype(float), np.ones(len(y), dtype=bool), features),)
    step, names = Step(frequency=frequency), ("driver",) * (known is not None)
    dataset = Dataset(series, step, "simulated", "x", "y", known_names=names)
    return learn_chain(dataset, find_seasons(series, step), Config(), automatic=True)


def repairs(count: int) -> None:
    print("| Noise | Any repair | A calendar effect |\n|---|---|---|")
    rng, everything = np.random.default_rng(0), Counter[str]()
    for name, noise in NOISES.items():
        found = Counter[str]()
        for index in range(count):
            frequency, (season, fewest, most) = list(STEPS.items())[index % len(STEPS)]
            mean = clean_mean(rng, int(rng.integers(fewest, most)), season)
            stages = learned(noise(rng, mean, rng.uniform(0.01, 0.15)), frequency).stages
            found["repair"] += any(isinstance(one, Repairs) for one in stages)
            found["effect"] += any(one.kind in ("effects", "month length") for one in stages)
        everything += found
        print(f"| {name} | {found['repair'] / count:.1%} | {found['effect'] / count:.1%} |")
    total = count * len(NOISES)
    print(
        f"| all {total:,} | {everything['repair'] / total:.1%} | {everything['effect'] / total:.1%} |"
    )


def effects(count: int) -> None:
    """A switch adds 40% on single rows or in runs; a wandering price has an elasticity of -1.2."""
    print("| Driver | Rows | Independent | Autocorrelated | Random walk |\n|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for kind in ("switch", "switch, in runs", "price"):
        for frequency, season, rows in (("MS", 12, 60), ("D", 7, 365)):
            shares = []
            for coefficient in (0, 0.8, 1):
                held = 0
                for _ in range(count):
                    wander = autoregression(rng, rows, 0 if kind == "switch" else 0.85)
                    if kind == "price":
                        known = 2 * np.exp(0.06 * wander)
                        truth, effect = -1.2 / known.mean(), -1.2 * np.log(known)
                    else:
                        known = (wander > np.quantile(wander, 0.85)).astype(float)
                        truth, effect = np.log(1.4), np.log(1.4) * known
                    errors = 0.05 * autoregression(rng, rows, coefficient) / (1 + coefficient)
                    chain = learned(
                        clean_mean(rng, rows, season) * np.exp(effect + errors), frequency, known
                    )
                    [model] = next(one for one in chain.stages if isinstance(one, Effects)).models
                    response = model.responses["y"]
                    one = response.estimates[0]
                    size, error = one.size, one.error
                    if not model.log:
                        size, error = (value * response.level / one.base for value in (size, error))
                        truth = truth if kind == "price" else 0.4
                    held += abs(size - truth) < 1.645 * error
                shares.append(f"{held / count:.0%}")
            print(f"| {kind} | {rows} | {' | '.join(shares)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["repairs", "effects"])
    parser.add_argument("--count", type=int, default=300)
    arguments = parser.parse_args()
    {"repairs": repairs, "effects": effects}[arguments.what](arguments.count)
