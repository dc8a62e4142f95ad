"""Inputs that follow from the dates alone, and so are known any way ahead."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvefit.data.arrays import Axis, Floats
from curvefit.data.series import Dataset
from curvefit.data.steps import DAY, YEAR, Step

# A model tells the time of year from a trend only once it has seen each date twice.
FEWEST_YEARS = 2
# The columns take twenty times the memory of the curve.
MOST_ROWS = 1_000_000
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def calendar_helps(dataset: Dataset) -> bool:
    """Whether steps are a day or less, over years: holidays then matter, and no window has them."""
    step, rows = dataset.step, [len(one) for one in dataset.series]
    if step.frequency is None or step.span > DAY:
        return False
    return bool(np.median(rows) * step.span >= FEWEST_YEARS * YEAR and sum(rows) <= MOST_ROWS)


def with_calendar(dataset: Dataset) -> Dataset:
    """The dataset with known columns named "calendar:...", which depend on x and the step alone."""
    columns = _columns(np.concatenate([one.x for one in dataset.series]), dataset.step)
    table = np.column_stack(list(columns.values()))
    parts = np.split(table, np.cumsum([len(one) for one in dataset.series])[:-1])
    series = (
        replace(one, features=np.hstack([one.features, part]))
        for one, part in zip(dataset.series, parts, strict=True)
    )
    names = (*dataset.known_names, *(f"calendar:{name}" for name in columns))
    return replace(dataset, series=tuple(series), known_names=names)


def _columns(x: Axis, step: Step) -> dict[str, Floats]:
    dates = pd.DatetimeIndex(step.local(x))
    columns = _waves("year", (dates.day_of_year - 1) / (365 + dates.is_leap_year))
    if step.span < DAY:
        columns |= _waves("day", (dates - dates.normalize()).total_seconds() / DAY)
    if step.span <= DAY:
        columns |= {name: dates.day_of_week == day for day, name in enumerate(WEEKDAYS)}
        columns |= _holidays(dates.normalize())
    return {name: np.asarray(column, dtype=float) for name, column in columns.items()}


def _waves(name: str, turns: Floats) -> dict[str, Floats]:
    """The first two harmonics of a position in a cycle, from 0 to 1."""
    return {
        f"{name}-{wave.__name__}-{harmonic}": wave(2 * np.pi * harmonic * turns)
        for harmonic in (1, 2)
        for wave in (np.sin, np.cos)
    }


def _holidays(days: pd.DatetimeIndex) -> dict[str, Floats]:
    """Days off in many countries, where they fall on a working day. A model learns which count."""
    years, which = np.unique(days.year, return_inverse=True)
    easters = [(pd.Timestamp(year, 1, 1) + pd.offsets.Easter()).day_of_year for year in years]
    after_easter = days.day_of_year - np.array(easters)[which]
    date = 100 * days.month + days.day
    holidays = {
        "year-end": (date >= 1224) | (date == 101),
        "christmas-and-new-year": date.isin([1225, 1226, 101]),
        "easter": after_easter.isin([-2, 1]),
        "ascension-and-whitsun": after_easter.isin([39, 50]),
        "may-day": date == 501,
    }
    return {name: holiday & (days.day_of_week < 5) for name, holiday in holidays.items()}
