"""On simulated series: what is repaired, rightly or not, and how well effects' intervals hold."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice

import numpy as np
import pandas as pd
from measure import print_table
from scipy.signal import lfilter

from curvefit.data.features.seasons import find_seasons
from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.forecasting.chain import learn_chain
from curvefit.forecasting.explanation.effects import effects_of
from curvefit.forecasting.explanation.results import Anomaly, Shift, findings
from curvefit.forecasting.explanation.source import Explained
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


def simulated(y: np.ndarray, frequency: str, known: np.ndarray | None = None) -> Explained:
    """What `explain` reads: the series and its chain. No model has a part in what is measured."""
    x = pd.date_range("1940-01-01", periods=len(y), freq=frequency).to_numpy("datetime64[us]")
    features = np.empty((len(y), 0)) if known is None else known[:, None]
    series = (Series("y", x, y.astype(float), np.ones(len(y), dtype=bool), features),)
    step, names = Step(frequency=frequency), ("driver",) * (known is not None)
    dataset = Dataset(series, step, "simulated", "x", "y", known_names=names)
    chain = learn_chain(dataset, find_seasons(series, step), Config(), automatic=True)
    return Explained(dataset, np.empty((1, 0)), {0: chain})


def means(rng: np.random.Generator, count: int) -> Iterator[tuple[str, np.ndarray]]:
    for frequency, (season, fewest, most) in islice(cycle(STEPS.items()), count):
        yield frequency, clean_mean(rng, int(rng.integers(fewest, most)), season)


def repairs(count: int) -> None:
    """Clean series that get a repair or a calendar effect, and rows that `explain` lists."""
    rng = np.random.default_rng(1)

    def counts(noise: Noise) -> Iterator[tuple[float, ...]]:
        for frequency, mean in means(rng, count):
            source = simulated(noise(rng, mean, rng.uniform(0.01, 0.15)), frequency)
            kinds, odd = {one.kind for one in source.chains[0].stages}, len(source.anomalies(0))
            calendar = bool(kinds & {"effects", "month length"})
            yield "repairs" in kinds, calendar, odd > 0, odd / len(mean)

    shares = {name: np.mean([*counts(noise)], axis=0) for name, noise in NOISES.items()}
    shares[f"All {count * len(NOISES):,}"] = np.mean([*shares.values()], axis=0)
    print_table(
        ["Noise", "Any repair", "A calendar effect", "Any anomaly", "Rows that are anomalies"],
        ([name, *map("{:.1%}".format, own[:3]), f"{own[3]:.3%}"] for name, own in shares.items()),
    )


def found(count: int) -> None:
    """One fault of so many standard deviations in a series' second half, found within a row."""
    rng, sizes = np.random.default_rng(1), (3, 5, 8, 12, 20)

    def share(kind: type, size: int) -> str:
        hits = 0
        for frequency, mean in means(rng, count):
            times, row = np.arange(len(mean)), rng.integers(len(mean) // 2, len(mean) - 5)
            fault = size * rng.choice([-1, 1]) * (times >= row if kind is Shift else times == row)
            y = mean * np.exp(rng.uniform(0.01, 0.08) * (rng.standard_normal(len(mean)) + fault))
            told = findings(simulated(y, frequency), 0)
            hits += any(isinstance(one, kind) and abs(at - row) <= 1 for at, one in told)
        return f"{hits / count:.0%}"

    rows = ([kind.__name__, *(share(kind, size) for size in sizes)] for kind in (Anomaly, Shift))
    print_table(["Standard deviations", *map(str, sizes)], rows)


def effects(count: int) -> None:
    """A switch adds 40% on single rows or in runs; a wandering price has an elasticity of -1.2."""
    rng = np.random.default_rng(1)

    def holds(kind: str, frequency: str, rows: int, persistence: float) -> bool:
        wander = autoregression(rng, rows, 0 if kind == "switch" else 0.85)
        if kind == "price":
            known = 2 * np.exp(0.06 * wander)
            truth, effect = -1.2 / known.mean(), known**-1.2
        else:
            known = (wander > np.quantile(wander, 0.85)).astype(float)
            truth, effect = 0.4, 1.4**known
        errors = 0.05 * autoregression(rng, rows, persistence) / (1 + persistence)
        y = clean_mean(rng, rows, STEPS[frequency][0]) * effect * np.exp(errors)
        told = effects_of(simulated(y, frequency, known), 90).get("driver")
        return bool(told and told.lower <= truth <= told.upper)

    def table() -> Iterator[list[object]]:
        every = []
        for kind in ("switch", "switch, in runs", "price"):
            for frequency, rows in (("MS", 60), ("D", 365)):
                every.append(
                    [
                        np.mean([holds(kind, frequency, rows, persistence) for _ in range(count)])
                        for persistence in (0, 0.8, 1)
                    ]
                )
                yield [kind, rows, *(f"{share:.0%}" for share in every[-1])]
        yield ["All", "", *(f"{share:.1%}" for share in np.mean(every, axis=0))]

    print_table(["Driver", "Rows", "Independent", "Autocorrelated", "Random walk"], table())
