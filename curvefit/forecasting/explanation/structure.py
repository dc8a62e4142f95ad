"""The trend and the seasons of a series that the chain has cleared of all else."""

import calendar
import re

import numpy as np
import pandas as pd
from scipy.fft import dct, idct
from scipy.special import chdtrc

from curvefit.data.arrays import Axis, Bools, Floats
from curvefit.data.series import Series
from curvefit.data.steps import DAY, Step
from curvefit.forecasting.chain.effects import SEASON_NAMES
from curvefit.forecasting.chain.effects.evidence import FEWEST_ROWS, level_of
from curvefit.forecasting.chain.periods import Periods
from curvefit.forecasting.chain.regression import background, regress
from curvefit.forecasting.chain.repairs import TREND
from curvefit.forecasting.chain.stage import Parts, shares_of_product

# A season is shown where chance would make so large a one this rarely.
SEASON_SIGNIFICANCE = 1e-4
# The seasons are fitted to these last rows.
MOST_ROWS = 50_000
# The trend may turn this many times at most. It turns less where the rows do not bear that out.
TURNS = (0, 2, 4, 8, 16, 32)


def structure(series: Series, log: bool, periods: Periods, step: Step) -> Parts:
    """The trend, then each season. With `log`, the seasons multiply the trend."""
    level, used = level_of(series), series.observed & ((series.y > 0) | (not log))
    if used.sum() < FEWEST_ROWS:
        times = np.arange(len(series))
        return {TREND: np.polyval(np.polyfit(times, series.y, min(len(series) - 1, 1)), times)}
    y = np.log(np.where(used, series.y / level, 1)) if log else series.y / level
    seasons = _seasons(y, used, periods)
    values = np.reshape([*seasons.values()], (-1, len(y))).T
    trend = _trend(y - values.sum(axis=1), used, periods.main)
    trend, values = (
        (np.exp(trend), shares_of_product(np.exp(trend), values)) if log else (trend, values)
    )
    names = (season_name(period, step) for period in seasons)
    return {TREND: level * trend, **dict(zip(names, level * values.T, strict=True))}


def season_name(period: float, step: Step) -> str:
    # A calendar lists a day, a week and a year, as far as each holds several rows.
    names = ("yearly", "weekly", "daily")[: 1 if step.span > 3.5 * DAY else 3]
    for name, rows in zip(names, reversed(step.calendar_seasons()), strict=False):
        if abs(rows - period) < 1:
            return f"{name} season"
    return f"season of {period:g} rows"


def period_of(season: str, periods: Periods, step: Step) -> float:
    return next(one for one in (*periods.seasons, periods.year) if season_name(one, step) == season)


def profile(season: str, x: Axis, values: Floats, step: Step) -> dict[str, float]:
    """A season's mean `values` by hour, weekday, month or quarter. Empty if not the calendar's."""
    unit = {"daily season": "hour", "weekly season": "day_of_week", "yearly season": "month"}
    if season not in unit:
        return {}
    dates, by = pd.DatetimeIndex(step.local(x)), unit[season]
    by = "quarter" if step.months == 3 else by
    labels: list[str] = {
        "hour": [f"{hour:02}:00" for hour in range(24)],
        "day_of_week": list(calendar.day_name),
        "month": list(calendar.month_name),
        "quarter": [f"Q{quarter}" for quarter in range(5)],
    }[by]
    means = pd.Series(values).groupby(getattr(dates, by)).mean()
    return {labels[key]: float(mean) for key, mean in means.items()}


def is_season(part: str) -> bool:
    return bool(re.fullmatch(SEASON_NAMES, part))


def _seasons(y: Floats, used: Bools, periods: Periods) -> dict[float, Floats]:
    """Those that are measurable, by period."""
    blocks = dict(background(len(y), periods))
    slope, recent = blocks.pop(0), used & (np.arange(len(y)) >= len(y) - MOST_ROWS)
    while blocks:
        fit = regress(y, recent, slope, np.hstack([*blocks.values()]), robust=False)
        cuts = np.cumsum([block.shape[1] for block in blocks.values()])[:-1]
        places = dict(zip(blocks, np.split(np.arange(len(fit.score)), cuts), strict=True))
        sizes, covariance = fit.coefficients[1:], np.linalg.pinv(fit.precision, hermitian=True)
        chances = {
            period: chdtrc(
                len(own), sizes[own] @ np.linalg.pinv(covariance[own][:, own]) @ sizes[own]
            )
            for period, own in places.items()
        }
        weakest = max(chances, key=chances.__getitem__)
        if chances[weakest] < SEASON_SIGNIFICANCE:
            return {period: blocks[period] @ sizes[own] for period, own in places.items()}
        del blocks[weakest]
    return {}


def _trend(y: Floats, used: Bools, period: int) -> Floats:
    """A line, and the slow waves around it: as many as Schwarz's criterion allows."""
    times = np.arange(len(y))
    line = np.polynomial.Polynomial.fit(times[used], y[used], 1)(times)
    # A gap is bridged between the levels beside it, not between its two last rows.
    near = np.ones(min(2 * period + 5, len(y)))
    levels = np.convolve((y - line) * used, near, "same") / np.convolve(used, near, "same").clip(1)
    waves = dct(np.where(used, y - line, np.interp(times, times[used], levels[used])), norm="ortho")

    def cost(turns: int) -> float:
        rest = ((1 - _passed(turns, len(y))) * waves) ** 2
        return float(used.sum() * np.log(rest.sum() + 1e-300) + turns * np.log(used.sum()))

    turns = min((one for one in TURNS if one * max(period, 4) <= len(y)), key=cost)
    return line + idct(waves * _passed(turns, len(y)), norm="ortho")


def _passed(turns: int, rows: int) -> Floats:
    """The share of each frequency that a Butterworth filter lets into the trend."""
    return 1 / (1 + (np.arange(rows) / (turns or 1e-9)) ** 4)
