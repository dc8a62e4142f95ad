"""The user's own dates and spans, from `--events`."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.notes import in_file, quoted
from curvefit.data.steps import Step
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import DataError
from curvefit.settings.schema import EventDays, Reading
from curvefit.text import counted, listed

NAME_COLUMNS = ("name", "event", "holiday")
UNNAMED = "event"
LONGEST_DAYS = 36_600
EPOCH = date(1970, 1, 1)
# Prophet's columns for the days before and after an event, each with the sign of its values.
WINDOWS = {"lower_window": -1, "upper_window": 1}
# Each day of a window is a column of the regression.
WIDEST_WINDOW = 60


@dataclass(frozen=True)
class Events:
    """Each of the `spans` is a name, a first day and a last day, counted from 1970."""

    spans: list[tuple[str, int, int]]
    notes: list[str]


def beside(name: str, offset: int, unit: str = "day") -> str:
    """The name of what comes `offset` units after `name`, or before it."""
    return f"{name}, {counted(abs(offset), unit)} {'before' if offset < 0 else 'after'}"


def event_of(name: str) -> str:
    """The name of the event whose window has a day of this name, or else `name` itself."""
    return re.sub(r", \d+ days? (before|after)$", "", name)


def read_events(source: str | EventDays, reading: Reading) -> Events:
    if isinstance(source, str):
        return _events_of(read_table(source, Reading(dates=reading.dates)))
    spans = [
        (name, (first - EPOCH).days, (last - EPOCH).days)
        for name, own in source.items()
        for first, last in map(sorted, own)
    ]
    return Events(spans, [])


def event_days(source: object, reading: Reading) -> EventDays:
    """The events of a file or a DataFrame, as a config holds them."""
    is_file = isinstance(source, str)
    events = (
        read_events(str(source), reading) if is_file else _events_of(table_from(source, reading))
    )
    days: EventDays = {}
    for name, first, last in events.spans:
        days[name] = (*days.get(name, ()), (EPOCH + timedelta(first), EPOCH + timedelta(last)))
    return days


def _events_of(table: Table) -> Events:
    """It has a column of dates and perhaps a second, of last days, and one of names."""
    dates = [name for name in table.names if table.kind(name) == "date"] or [
        name
        for name in table.names
        if table.kind(name) == "number" and table.axis(name).dtype.kind == "M"
    ]
    if not 1 <= len(dates) <= 2:
        raise DataError(
            f"{table.name} has {len(dates) or 'no'} columns of dates. --events needs one, or a "
            "first and a last day, beside the events' names: name,start,end"
        )
    firsts, lasts = _spans(table, dates)
    texts = [name for name in table.names if table.kind(name) == "text"]
    label = next(filter(None, [*map(table.find, NAME_COLUMNS), *texts]), None)
    names = table.text(label).tolist() if label else [UNNAMED] * len(table)
    names = [one or UNNAMED for one in names]
    spans = list(zip(names, firsts.tolist(), lasts.tolist(), strict=True))
    for window, ends in zip(WINDOWS, (firsts, lasts), strict=True):
        for name, end, offsets in zip(names, ends.tolist(), _offsets(table, window), strict=True):
            spans += [(beside(name, one), end + one, end + one) for one in offsets]
    used = {*dates, label, *map(table.find, WINDOWS)}
    if unused := [quoted(name) for name in table.names if name not in used]:
        table.add_note(f"Only names, dates and windows are read, and not {listed(unused)}.")
    return Events(spans, in_file(table.name, table.notes))


def _offsets(table: Table, window: str) -> list[range]:
    """The days of each row's window, counted from the event."""
    sign, days = WINDOWS[window], np.zeros(len(table))
    if (column := table.find(window)) and table.kind(column) != "empty":
        days = np.nan_to_num(table.numbers(column))
    if (wrong := ~np.isin(sign * days, range(WIDEST_WINDOW + 1))).any():
        row = int(np.argmax(wrong))
        raise DataError(
            f"Event {row + 1} of {table.name} has {days[row]:g} in {column}. Give whole days from "
            f"0 to {sign * WIDEST_WINDOW}, or a first and a last day for a longer event."
        )
    return [range(sign, int(one) + sign, sign) for one in days]


def _spans(table: Table, columns: list[str]) -> tuple[Ints, Ints]:
    """Each row's first and last day. A row with one date is that day alone."""
    local = [Step(timezone=table.timezone(name)).local(table.axis(name)) for name in columns]
    ends = np.array([local[0], local[-1]]).astype("datetime64[D]")
    firsts, lasts = np.where(np.isnat(ends), ends[::-1], ends)
    if (lasts < firsts).sum() > (lasts > firsts).sum() and len(table) > 1:
        firsts, lasts = lasts, firsts
    lengths = (lasts - firsts).astype(np.int64)
    if (wrong := np.isnat(firsts) | (lengths < 0) | (lengths > LONGEST_DAYS)).any():
        row = int(np.argmax(wrong))
        fault = (
            "has no date" if np.isnat(firsts[row]) else f"runs from {firsts[row]} to {lasts[row]}"
        )
        raise DataError(f"Event {row + 1} of {table.name} {fault}. Correct it, or remove it.")
    return firsts.astype(np.int64), lasts.astype(np.int64)
