"""Text to dates and times of day, with their time zone."""

import re
from contextlib import suppress
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curvefit.data.arrays import Axis, Floats
from curvefit.data.tables.column import RawColumn, Values
from curvefit.data.tables.dates.days import read_days
from curvefit.data.tables.spellings import (
    CLOCK,
    DATE,
    MINUTES_AND_SECONDS,
    RESPELLINGS,
    ZONE_HOURS,
    Cells,
    filled,
    matching,
    parts_of,
    rewritten,
)

DAY_SECONDS = 86_400
# Many zones share their clock changes. Of those that fit, users will know these names.
BEST_KNOWN_ZONES = (
    "Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Chicago",
    "America/Denver", "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip


def read_dates(column: RawColumn, order: str | None) -> Values:
    zone = getattr(column.cells.type, "tz", None)
    with suppress(pa.ArrowInvalid):
        return Values(column.cells.cast(pa.timestamp("us", zone), safe=False).to_numpy(), zone)
    parts = parts_of(column.cells, DATE)
    if (filled(column.cells) & ~filled(parts["day"])).any():
        parts = parts_of(_respelled(column.cells), DATE)
    seconds = _seconds(parts)
    seconds[seconds > DAY_SECONDS] = np.nan
    local = read_days(column, parts["day"], order) + duration(seconds)
    zoned, dated = filled(parts["zone"]), ~np.isnat(local)
    if not (zoned & dated).any():
        return Values(local)
    coded = parts["zone"].combine_chunks().dictionary_encode()
    offsets = np.array([_offset(zone) for zone in coded.dictionary.to_pylist()])[coded.indices]
    offsets = pd.Series(offsets).where(zoned).ffill().bfill().to_numpy()
    column.note(dated & ~zoned, "without a time zone given that of the nearest row above")
    moments = local - duration(offsets)
    return Values(moments, _timezone(column, moments[dated], offsets[dated]))


def read_clock(column: RawColumn) -> Floats:
    """Seconds since the first midnight."""
    parts = parts_of(rewritten(column.cells, f"({MINUTES_AND_SECONDS})", r"0:\1"), CLOCK)
    seconds = np.where(filled(parts["hour"]), _seconds(parts), np.nan)
    read = ~np.isnan(seconds)
    # Hours that go past 24 are elapsed time, which never starts again.
    if not (seconds > DAY_SECONDS).any():
        seconds[read] = np.unwrap(seconds[read], period=DAY_SECONDS, discont=0.75 * DAY_SECONDS)
    column.note(read, "read as hours, minutes and seconds, and counted in seconds since midnight")
    return seconds


def _respelled(cells: Cells) -> Cells:
    for pattern, replacement in RESPELLINGS.items():
        cells = rewritten(cells, pattern, replacement)
    return cells


def _seconds(parts: dict[str, Cells]) -> Floats:
    def number(name: str, prefix: str = "0") -> Floats:
        text = pc.binary_join_element_wise(prefix, parts[name].cast(pa.string()), "")
        return np.asarray(pc.cast(text, pa.float64()))

    hour = number("hour")
    hour = np.where(filled(parts["half"]), hour % 12 + 12 * matching(parts["half"], "p"), hour)
    return 3600 * hour + 60 * number("minute") + number("second") + number("fraction", "0.")


def duration(seconds: Floats) -> Axis:
    return np.rint(seconds * 1e6).astype("timedelta64[us]")


def _offset(zone: str) -> float:
    """Seconds ahead of UTC."""
    found = re.search(r"([-+])(\d\d?):?(\d\d)?$", zone)
    if not found:
        return 3600.0 * ZONE_HOURS.get(zone.strip().lower(), 0)
    return int(found[1] + "1") * (3600.0 * int(found[2]) + 60 * int(found[3] or 0))


def _timezone(column: RawColumn, moments: Axis, offsets: Floats) -> str:
    """A zone whose clocks change as the offsets do, so that forecasts follow the next change."""
    order = np.argsort(moments, kind="stable")
    changes = np.flatnonzero(np.diff(offsets[order]))
    if len(changes):
        probes = order[np.r_[0, changes[:200], changes[:200] + 1, -1]]
        utc = pd.DatetimeIndex(moments[probes], tz="UTC")
        local = moments[probes] + duration(offsets[probes])
        for zones in (lambda: BEST_KNOWN_ZONES, lambda: sorted(available_timezones())):
            for zone in zones():
                if (utc.tz_convert(zone).tz_localize(None) == local).all():
                    column.notes.append(
                        f"The clocks change as in {zone}, so dates go on in that time zone."
                    )
                    return zone
    last = int(offsets[order[-1]]) // 60
    hours, minutes = divmod(abs(last), 60)
    return f"UTC{'-' if last < 0 else '+'}{hours:02}:{minutes:02}" if last else "UTC"
