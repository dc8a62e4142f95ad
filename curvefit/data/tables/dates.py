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
from curvefit.data.tables.days import read_days
from curvefit.data.tables.spellings import (
    CLOCK,
    DATE,
    ZONE_HOURS,
    Cells,
    filled,
    matching,
    parts_of,
)

DAY_SECONDS = 86_400
# Many zones share their clock changes. Of those that fit, users will know these names.
BEST_KNOWN_ZONES = (
    "Europe/Berlin", "Europe/London", "Europe/Athens", "America/New_York", "America/Chicago",
    "America/Denver", "America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip
SERIAL_ZERO = np.datetime64("1899-12-30", "us")
# From 1954 to 2036. Above that lie the modified Julian dates of recent years.
SERIAL_DAYS = (20_000, 50_000)
COMPACT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


def read_dates(column: RawColumn, order: str | None) -> Values:
    zone = getattr(column.cells.type, "tz", None)
    with suppress(pa.ArrowInvalid):
        return Values(column.cells.cast(pa.timestamp("us", zone), safe=False).to_numpy(), zone)
    parts = parts_of(column.cells, DATE)
    seconds = _seconds(parts)
    seconds[seconds > DAY_SECONDS] = np.nan
    local = read_days(column, parts["day"], order) + _duration(seconds)
    zoned, dated = filled(parts["zone"]), ~np.isnat(local)
    if not (zoned & dated).any():
        return Values(local)
    coded = parts["zone"].combine_chunks().dictionary_encode()
    offsets = np.array([_offset(zone) for zone in coded.dictionary.to_pylist()])[coded.indices]
    offsets = pd.Series(offsets).where(zoned).ffill().bfill().to_numpy()
    column.note(dated & ~zoned, "without a time zone given that of the nearest row above")
    moments = local - _duration(offsets)
    return Values(moments, _timezone(column, moments[dated], offsets[dated]))


def read_clock(column: RawColumn) -> Floats:
    """Seconds since the first midnight."""
    parts = parts_of(column.cells, CLOCK)
    seconds = np.where(filled(parts["hour"]), _seconds(parts), np.nan)
    read = ~np.isnan(seconds)
    seconds[read] = np.unwrap(seconds[read], period=DAY_SECONDS, discont=0.75 * DAY_SECONDS)
    column.note(read, "read as hours and minutes, and counted in seconds since midnight")
    return seconds


def numbered_dates(column: RawColumn, numbers: Floats) -> Axis | None:
    """The dates, where every number is one: 20200131, 202001, or a spreadsheet's 43861."""
    if re.search(r"date|datum|^ds$", column.name, re.IGNORECASE):
        serial = (numbers > SERIAL_DAYS[0]) & (numbers < SERIAL_DAYS[1])
        if serial.any() and (serial | np.isnan(numbers)).all():
            column.note(serial, "read as a spreadsheet's dates, which count days from 1900")
            return SERIAL_ZERO + _duration(np.rint(numbers * DAY_SECONDS))
    if not 1800_01 <= np.nanmax(numbers[:100], initial=0) < 2100e10:
        return None
    present = ~np.isnan(numbers)
    digits = len(str(int(numbers[present][0])))
    years = numbers[present] // 10 ** (digits - 4)
    if digits not in COMPACT_FORMATS or (numbers[present] % 1).any():
        return None
    if years.min() < 1800 or years.max() > 2099:
        return None
    texts = np.where(present, numbers, 0).astype(np.int64).astype(str)
    dates = pd.to_datetime(texts, format=COMPACT_FORMATS[digits], errors="coerce")
    if dates[present].hasnans:
        return None
    column.note(present, "read as dates without separators")
    return dates.as_unit("us").to_numpy()


def _seconds(parts: dict[str, Cells]) -> Floats:
    def number(name: str, prefix: str = "0") -> Floats:
        text = pc.binary_join_element_wise(prefix, parts[name].cast(pa.string()), "")
        return np.asarray(pc.cast(text, pa.float64()))

    hour = number("hour")
    hour = np.where(filled(parts["half"]), hour % 12 + 12 * matching(parts["half"], "p"), hour)
    return 3600 * hour + 60 * number("minute") + number("second") + number("fraction", "0.")


def _duration(seconds: Floats) -> Axis:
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
        local = moments[probes] + _duration(offsets[probes])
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
