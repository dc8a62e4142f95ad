"""The user's own dates and spans, from `--events`."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from curvefit.data.arrays import Ints
from curvefit.data.notes import in_file
from curvefit.data.steps import Step
from curvefit.data.tables import Table, read_table, table_from
from curvefit.errors import DataError
from curvefit.settings.schema import EventDays, Reading

NAME_COLUMNS = ("name", "event", "holiday")
UNNAMED = "event"
LONGEST_DAYS = 36_600
EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Events:
    """Each of the `spans` is a name, a first day and a last day, counted from 1970."""

    spans: list[tuple[str, int, int]]
    notes: list[str]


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
    spans = zip([one or UNNAMED for one in names], firsts.tolist(), lasts.tolist(), strict=True)
    return Events(list(spans), in_file(table.name, table.notes))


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
