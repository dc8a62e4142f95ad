"""The step of x, and how x goes on past its end."""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from time import gmtime, strftime

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from curvefit.data.arrays import Axis, Ints
from curvefit.text import counted

DAY = 86_400.0
WEEK = 7 * DAY
YEAR = 365.25 * DAY
HALF_MONTH_DAYS = 365.2425 / 24
ONE_DAY, ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
MONDAY = np.datetime64("1970-01-05", "us")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS_IN = {"M": 1, "Q": 3, "Y": 12}
SECONDS_IN = {"week": WEEK, "day": DAY, "hour": 3600.0, "minute": 60.0}
# Two files of one step may be rounded differently, as 0.083 and 0.0833 are for a month.
SAME_STEP = 0.005

_offset = cache(to_offset)


@dataclass(frozen=True)
class Step:
    """`size` for numbers, or a pandas `frequency` for dates. Runs store these fields as JSON.

    "MS" keeps the day of the month, whichever it is. "SMS-15" is each 1st and 15th, and "SME-15"
    each 15th and last day. Steps of days and months follow the clocks of `timezone`, and shorter
    ones follow UTC.

    A series that exists only on some weekdays or hours has a `schedule`: the runs `(first, stop)`
    of steps that are open in a week, counted from Monday's midnight on the local clock.
    """

    size: float | None = None
    frequency: str | None = None
    timezone: str | None = None
    schedule: tuple[tuple[int, int], ...] = ()

    def after(self, x: Axis, count: int) -> Axis:
        """The `count` values that follow `x`."""
        ahead = np.arange(1, count + 1)
        back = 0
        if self.months:
            # February cuts a 30th short, so go on from the latest row that kept its day.
            days = self.local(x[-3:]).astype("datetime64[D]")
            months = days.astype("datetime64[M]")
            if days[-1] == day_in_month(months, "ME")[-1]:
                back = int(np.argmax((days - months)[::-1]))
        elif len(x) > 2:
            # Rounding or a holiday may have moved the last row, so the last three vote.
            back = int(np.argsort(self.advance(x[:-4:-1], np.arange(3)))[1])
        if self.schedule and self.timezone:
            # An open hour that the clocks skip falls on the one after it.
            ahead = np.arange(1, 2 * count + round(3600 / self.span) + 1)
            return np.unique(self.advance(np.repeat(x[-1 - back], len(ahead)), ahead + back))[
                :count
            ]
        return self.advance(np.repeat(x[-1 - back], count), ahead + back)

    def advance(self, x: Axis, counts: Ints) -> Axis:
        """Each value of `x`, moved on by its number of steps."""
        if self.size is not None:
            return self._rounded(x + self.size * counts)
        x = x.astype("datetime64[us]")
        if not self.on_the_clock:
            return x + counts * self.duration
        local = self.local(x)
        if self.schedule:
            weeks, slots = np.divmod(self.open_steps(x) + counts, len(self.slots))
            steps = weeks * round(WEEK / self.span) + self.slots[slots]
            return self.utc(MONDAY + steps * self.duration + (local - MONDAY) % self.duration)
        days = local.astype("datetime64[D]")
        if self.months:
            moved = _months_on(days, counts * self.months, self._code)
        elif self.twice_a_month:
            moved = self.day_of_half(self.half_months(days) + counts)
        elif self._code == "B":
            moved = np.busday_offset(days, counts, roll="backward")
        else:
            moved = days + counts * round(self.span / DAY) * ONE_DAY
        return self.utc(moved + (local - days))

    def clock_steps(self, x: Axis) -> Ints:
        """The steps on the local clock from a fixed Monday's midnight to each x."""
        return (self.local(x) - MONDAY) // self.duration

    def open_steps(self, x: Axis) -> Ints:
        """The steps of the schedule from a fixed Monday to each x, or to the last before it."""
        weeks, steps = np.divmod(self.clock_steps(x), round(WEEK / self.span))
        return weeks * len(self.slots) + np.searchsorted(self.slots, steps, side="right") - 1

    def half_months(self, days: Axis) -> Ints:
        """For a step of half a month, the number of the one that is nearest to each day."""
        since = days - self.day_of_half(np.zeros(1, dtype=int))
        return np.rint(since.astype(int) / HALF_MONTH_DAYS).astype(int)

    def day_of_half(self, halves: Ints) -> Axis:
        months, second = (halves // 2).astype("datetime64[M]"), halves % 2 == 1
        middle = months + (_offset(self.frequency).day_of_month - 1) * ONE_DAY
        end = day_in_month(months, self._code[1:])
        return np.where(second == (self._code == "SMS"), middle, end)

    def local(self, x: Axis) -> Axis:
        """What the clocks of the time zone showed."""
        return self.shown(x).tz_localize(None).to_numpy() if self.timezone else x

    def utc(self, local: Axis) -> Axis:
        if not self.timezone:
            return local
        zoned = pd.DatetimeIndex(local).tz_localize(
            self.timezone, ambiguous=np.ones(len(local), dtype=bool), nonexistent="shift_forward"
        )
        return zoned.tz_convert(None).to_numpy()

    def shown(self, x: Axis) -> pd.Index:
        """`x` as users wrote it: whole numbers as integers, dates in their own time zone."""
        if self.size is None:
            dates = pd.DatetimeIndex(x)
            return dates.tz_localize("UTC").tz_convert(self.timezone) if self.timezone else dates
        whole = self.size % 1 == 0 and (np.abs(x) < 2**63).all() and (x % 1 == 0).all()
        return pd.Index(x.astype(np.int64) if whole else x, copy=False)

    def calendar_seasons(self) -> tuple[float, ...]:
        """Steps in a day, a week and a year, where x is dates and that is at least 2."""
        if self.size is not None:
            return ()
        if self._code == "B":
            return (5.0, YEAR / DAY * 5 / 7)
        if self.schedule:
            week, days = len(self.slots), set(map(len, self._hours().values()))
            day = days.pop() if len(days) == 1 else 0
            return tuple(one for one in dict.fromkeys((day, week, week * YEAR / WEEK)) if one >= 2)
        return tuple(span / self.span for span in (DAY, WEEK, YEAR) if span >= 2 * self.span)

    def matches(self, other: "Step") -> bool:
        kinds = {
            (one.size is None, one._code == "B", one.months, one.schedule) for one in (self, other)
        }
        return len(kinds) == 1 and math.isclose(self.span, other.span, rel_tol=SAME_STEP)

    @cached_property
    def slots(self) -> Ints:
        """The open steps of a week."""
        return np.concatenate([np.arange(*run) for run in self.schedule])

    @property
    def on_the_clock(self) -> bool:
        """Whether steps follow the local clock, and so may differ in length."""
        return bool(self._code in ("B", "D", "W", "SMS", "SME") or self.months or self.schedule)

    @property
    def twice_a_month(self) -> bool:
        return self._code in ("SMS", "SME")

    @property
    def duration(self) -> np.timedelta64:
        return np.timedelta64(round(self.span * 1e6), "us")

    @property
    def months(self) -> int:
        """The calendar months in a step, or 0."""
        code = self._code.removeprefix("B")
        return MONTHS_IN.get(code[:1], 0) * _offset(self.frequency).n if code else 0

    @property
    def span(self) -> float:
        """`size`, or the usual seconds in a step."""
        if self.size is not None:
            return self.size
        if self.twice_a_month:
            return YEAR / 24
        offset = _offset(self.frequency)
        days = {"B": 1, "D": 1, "W": 7}.get(self._code, 0) * offset.n
        return self.months * YEAR / 12 or days * DAY or offset.nanos / 1e9

    @property
    def _code(self) -> str:
        return _offset(self.frequency).rule_code.partition("-")[0] if self.frequency else ""

    def _rounded(self, x: Axis) -> Axis:
        """Without the noise of adding floats: 0.3, not 0.30000000000000004."""
        largest = max(float(np.abs(x).max(initial=0)), self.span)
        # Floats hold 15 digits, and powers of ten up to the 22nd exactly.
        decimals = min(14 - math.floor(math.log10(largest)), 22)
        return np.round(x, decimals) + 0.0 if 10.0**-decimals < self.span / 1e6 else x

    def _hours(self) -> dict[str, list[float]]:
        """The seconds after midnight of each open step, by weekday."""
        days, seconds = np.divmod(self.slots * self.span, DAY)
        return {WEEKDAYS[int(day)]: seconds[days == day].tolist() for day in np.unique(days)}

    def __str__(self) -> str:
        if self.schedule:
            hours = self._hours()
            first, last = min(map(min, hours.values())), max(map(max, hours.values()))
            words = [str(replace(self, schedule=())), " ".join(hours) if len(hours) < 7 else ""]
            if last - first + self.span < DAY:
                words.append(" to ".join(strftime("%H:%M", gmtime(one)) for one in (first, last)))
            return ", ".join(filter(None, words))
        if self.size is not None:
            return f"{self.size:.6g}"
        if self._code == "B":
            return "1 working day"
        if self.twice_a_month:
            return "1 half-month"
        if self.months:
            unit, length = {0: ("year", 12)}.get(self.months % 12, ("month", 1))
            return "1 quarter" if self.months == 3 else counted(self.months // length, unit)
        for unit, seconds in SECONDS_IN.items():
            if self.span % seconds == 0:
                return counted(int(self.span // seconds), unit)
        return f"{self.span:g} second{'' if self.span == 1 else 's'}"


def day_in_month(months: Axis, code: str) -> Axis:
    """The first or last day, or working day, of each month: MS, ME, BMS or BME."""
    end = code.endswith("E")
    days = months + end * ONE_MONTH - end * ONE_DAY
    if code.startswith("B"):
        return np.busday_offset(days, 0, roll="backward" if end else "forward")
    return days


def _months_on(days: Axis, counts: Ints, code: str) -> Axis:
    months = days.astype("datetime64[M]")
    later = months + counts * ONE_MONTH
    moved = day_in_month(later, code)
    if code.startswith("B") or code.endswith("E"):
        return moved
    return np.minimum(moved + (days - months), day_in_month(later, "ME"))
