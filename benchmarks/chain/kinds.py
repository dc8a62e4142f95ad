"""Series as businesses have them: a generator for each kind, with its right answer.

Sizes, dates, levels and noise are drawn afresh for each seed. A bar is in the noise's standard
deviations, or a share of the truth, and is as tight as that of the kind's file in ../shared/cases.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import holidays
import numpy as np
import pandas as pd

Rng = np.random.Generator


@dataclass(frozen=True)
class Case:
    """`truth` is the future without its noise, by date. `bars` are the most that is right."""

    history: pd.DataFrame
    truth: pd.Series
    bars: dict[str, float]
    flags: dict[str, object] = field(default_factory=dict)

    def measures(self, forecast: pd.DataFrame) -> dict[str, float]:
        """Of a frame with the dates first, then prediction, lower and upper."""
        if list(forecast.iloc[:, 0]) != list(self.truth.index):
            return dict.fromkeys(self.bars, np.inf)
        truth, prediction = self.truth.to_numpy(), forecast["prediction"].to_numpy()
        width = (forecast["upper"] - forecast["lower"]).mean()
        return {
            "mae": np.abs(prediction - truth).mean(),
            "worst": np.abs(prediction - truth).max(),
            "worst share": np.max(np.abs(prediction - truth) / np.maximum(np.abs(truth), 1e-9)),
            "total share": abs(prediction.sum() / truth.sum() - 1),
            "width": width,
            "minus width": -width,
            "upper": forecast["upper"].max(),
            "minus lower": -forecast["lower"].min(),
        }

    def failures(self, forecast: pd.DataFrame) -> list[str]:
        found = self.measures(forecast)
        return [
            f"{key} {found[key]:.4g} > {bar:.4g}"
            for key, bar in self.bars.items()
            if not found[key] <= bar
        ]


def dates(rng: Rng, rows: int, frequency: str = "D") -> pd.DatetimeIndex:
    start = pd.Timestamp("2008-01-01") + pd.Timedelta(days=int(rng.integers(3000)))
    return pd.date_range(start, periods=rows, freq=frequency)


def shape(rng: Rng, phases: object, period: int = 7, swing: float = 0.12) -> np.ndarray:
    pattern = rng.standard_normal(period)
    return 1 + swing * ((pattern - pattern.mean()) / pattern.std())[np.asarray(phases) % period]


def level(rng: Rng) -> float:
    return 10 ** rng.uniform(1.5, 4)


def case(
    x: pd.DatetimeIndex, y: np.ndarray, mean: np.ndarray, horizon: int, bars: dict, **flags: object
) -> Case:
    history = pd.DataFrame({"date": x, "y": y})[:-horizon]
    return Case(history, pd.Series(mean, x)[-horizon:], bars, flags)


def noisy(rng: Rng, mean: np.ndarray, share: float) -> np.ndarray:
    return mean * (1 + share * rng.standard_normal(len(mean)))


def intermittent(rng: Rng) -> Case:
    rows, chance, size = rng.integers(400, 900), rng.uniform(0.1, 0.35), rng.uniform(1, 9)
    y = (rng.random(rows) < chance) * (1 + rng.poisson(size, rows))
    mean = np.full(rows, chance * (1 + size))
    x = dates(rng, rows, rng.choice(["D", "W"]))
    return case(x, y, mean, 28, {"total share": 0.35, "minus lower": 0})


def spike(rng: Rng) -> Case:
    frequency, period = [("MS", 12), ("D", 7), ("QS", 4)][rng.integers(3)]
    rows, noise = int(rng.integers(5, 12) * max(period, 9)), rng.uniform(0.01, 0.03)
    times = np.arange(rows)
    mean = level(rng) * (1 + 0.4 * times / rows) * shape(rng, times, period)
    y = noisy(rng, mean, noise)
    y[-12 - rng.integers(2, 10)] *= rng.choice([0.1, 10, 20, 100])
    deviation = noise * mean[-12:].mean()
    return case(
        dates(rng, rows, frequency), y, mean, 12, {"mae": 1.6 * deviation, "width": 12 * deviation}
    )


def level_shift(rng: Rng) -> Case:
    rows, noise = rng.integers(200, 900), rng.uniform(0.015, 0.04)
    mean = level(rng) * shape(rng, np.arange(rows))
    mean[-28 - rng.integers(14, 70) :] *= rng.choice([0.3, 0.6, 1.5, 3])
    deviation = noise * mean[-28:].mean()
    bars = {"mae": deviation, "width": 8 * deviation}
    return case(dates(rng, rows), noisy(rng, mean, noise), mean, 28, bars)


def late_launch(rng: Rng) -> Case:
    zeros, noise = rng.integers(100, 800), rng.uniform(0.02, 0.06)
    rows = zeros + rng.integers(50, 150) + 28
    mean = level(rng) * shape(rng, np.arange(rows), swing=0.2) * (np.arange(rows) >= zeros)
    deviation = noise * mean[-28:].mean()
    bars = {"mae": deviation, "width": 10 * deviation, "minus width": -2 * deviation}
    return case(dates(rng, rows), noisy(rng, mean, noise), mean, 28, bars)


def month_end(rng: Rng) -> Case:
    x, size = dates(rng, rng.integers(400, 1400)), level(rng)
    peak = size * rng.uniform(0.7, 3)
    mean = size * shape(rng, x.day_of_week) + peak * x.is_month_end
    return case(x, mean + rng.normal(0, 0.04 * size, len(x)), mean, 60, {"worst": peak / 4})


def opening_hours(rng: Rng) -> Case:
    x = dates(rng, 24 * rng.integers(56, 110), "h")
    x = x[
        (x.hour >= rng.integers(7, 11))
        & (x.hour <= rng.integers(16, 21))
        & (x.day_of_week < rng.integers(5, 7))
    ]
    size = level(rng)
    mean = size * shape(rng, x.hour, 24, 0.15) * shape(rng, x.day_of_week)
    return case(x, mean + rng.normal(0, 0.04 * size, len(x)), mean, 45, {"mae": 0.04 * size})


def six_day_week(rng: Rng) -> Case:
    x, size = dates(rng, rng.integers(200, 700)), level(rng)
    x = x[~x.day_of_week.isin([[6], [0], [4, 5]][rng.integers(3)])]
    mean = size * shape(rng, x.day_of_week, swing=0.2)
    return case(x, noisy(rng, mean, 0.03), mean, 12, {"mae": 0.03 * size})


def clock_change(rng: Rng) -> Case:
    zone, change = [("Europe/Paris", "2023-10-29"), ("America/Chicago", "2022-03-13")][
        rng.integers(2)
    ]
    end = pd.Timestamp(change, tz=zone) + pd.Timedelta(hours=int(rng.integers(40, 150)))
    x, size = pd.date_range(end=end, periods=rng.integers(900, 2000), freq="h"), level(rng)
    mean = size * (1 + 2 * (x.hour == rng.integers(6, 10)) + 1.2 * (x.hour == rng.integers(17, 21)))
    return case(x, mean + rng.normal(0, 0.05 * size, len(x)), mean, 72, {"worst": size / 2})


def ledger(rng: Rng) -> Case:
    x = dates(rng, rng.integers(120, 400))
    orders = rng.uniform(5, 20) * shape(rng, x.day_of_week, swing=0.25)
    days = np.repeat(x[:-14], rng.poisson(orders[:-14]) + (x[:-14] == x[-15]))
    history = pd.DataFrame({"date": days, "y": rng.integers(5, 16, len(days))})
    flags = {"resample": "D", "aggregate": "sum"}
    return Case(history, pd.Series(10 * orders, x)[-14:], {"total share": 0.15}, flags)


def below_zero(rng: Rng) -> Case:
    rows, slope = rng.integers(70, 250), 10 ** rng.uniform(-1, 2)
    mean = slope * (rows - 12 - rng.integers(5, 25) - np.arange(rows))
    y = mean + rng.normal(0, 0.25 * slope, rows)
    return case(
        dates(rng, rows, rng.choice(["D", "W"])), y, mean, 12, {"mae": slope, "width": 5 * slope}
    )


def moving_holiday(rng: Rng) -> Case:
    feasts = [
        ("US", "Thanksgiving"),
        ("DE", "Easter Monday"),
        ("GB-ENG", "Good Friday"),
        ("US", "Memorial"),
    ]
    place, name = feasts[rng.integers(len(feasts))]
    country, _, region = place.partition("-")
    calendar = holidays.country_holidays(
        country, region or None, range(2012, 2024), language="en_US"
    )
    days = pd.DatetimeIndex(sorted(calendar.get_named(name)))
    end = days[rng.integers(6, 12)] + pd.Timedelta(days=int(rng.integers(2, 25)))
    x, size = pd.date_range(end=end, periods=rng.integers(1150, 2000)), level(rng)
    dip = rng.uniform(0.4, 0.8)
    mean = size * shape(rng, x.day_of_week, swing=0.06) * (1 - dip * x.isin(days))
    y = mean + rng.normal(0, 0.02 * size, len(x))
    return case(x, y, mean, 30, {"worst": 0.28 * dip * size}, holidays=place)


def ceiling(rng: Rng) -> Case:
    rows, top = rng.integers(90, 220), rng.choice([1, 100])
    mean = top / (1 + np.exp(-(np.arange(rows) / (rows - 20) - 0.6) * rng.uniform(9, 14)))
    y = np.clip(mean + rng.normal(0, 0.008 * top, rows), 0, top)
    return case(
        dates(rng, rows, "W"), y, mean, 20, {"upper": top, "mae": 0.03 * top}, limits=f"0:{top}"
    )


def one_dip(rng: Rng) -> Case:
    rows = rng.integers(35, 75)
    mean = level(rng) * np.exp(rng.uniform(0.01, 0.04) * np.arange(rows))
    mean[-6 - rng.integers(2, 12) :] *= rng.uniform(0.8, 0.92)
    x = pd.date_range("1950", periods=rows, freq="YS")
    return case(x, noisy(rng, mean, rng.choice([0, 0.004])), mean, 6, {"worst share": 0.25})


def driven(own: Case, name: str, values: np.ndarray) -> Case:
    """With the driver beside the history, and rows for its plan."""
    plan = pd.DataFrame({"date": own.truth.index})
    history = pd.concat([own.history, plan], ignore_index=True).assign(**{name: values})
    return Case(history, own.truth, own.bars, {"y": "y", "known": name})


def promotion(rng: Rng) -> Case:
    x = dates(rng, rng.integers(200, 800))
    promo = rng.random(len(x)) < rng.uniform(0.03, 0.15)
    promo[-rng.integers(1, 28, 3)] = True
    mean = level(rng) * (1 + np.arange(len(x)) / 2000) * shape(rng, x.day_of_week, swing=0.18)
    mean *= 1 + rng.uniform(0.3, 1) * promo
    return driven(
        case(x, noisy(rng, mean, 0.05), mean, 28, {"worst share": 0.17}), "promo", promo * 1
    )


def price(rng: Rng) -> Case:
    rows = rng.integers(90, 250)
    prices = 10 ** rng.uniform(0, 2) * np.exp(rng.normal(0, 0.09, rows))
    prices[-10:] *= 0.8
    mean = level(rng) * (1 + np.arange(rows) / 600) * (prices / prices[0]) ** -rng.uniform(0.8, 2)
    own = case(
        dates(rng, rows, "W"), noisy(rng, mean, 0.03), mean, 12, {"mae": 0.05 * mean[-12:].mean()}
    )
    return driven(own, "price", prices)


KINDS: dict[str, Callable[[Rng], Case]] = {
    kind.__name__.replace("_", "-"): kind
    for kind in (
        *(intermittent, spike, level_shift, late_launch, month_end, opening_hours, six_day_week),
        *(clock_change, ledger, below_zero, moving_holiday, ceiling, one_dip, promotion, price),
    )
}
