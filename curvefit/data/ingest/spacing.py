"""Whether x is evenly stepped, apart from gaps and rounding, and by what step."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from curvefit.data.arrays import Axis, Floats, Ints
from curvefit.data.steps import DAY, ONE_DAY, Step, day_in_month

# In steps: how far x may stray either side of an even grid. Quarters rounded to one decimal stray
# by 0.2, while steps that are truly uneven wander off without limit.
STRAY = 0.3
# In steps: less than this is the noise of floats.
EXACT = 1e-6
# Mid-month dates, or the last trading days, differ by up to so many days.
DAYS_ADRIFT = 4
SHORTEST_MONTH = (28 - DAYS_ADRIFT) * DAY
HALF_MONTHS = ("SMS-15", "SMS-16", "SME-15")
# Weekends move two paydays in seven. With more off their day, the step is some other one.
MOST_ADRIFT = 0.4
FREQUENCIES = {"D": DAY, "h": 3600, "min": 60, "s": 1, "ms": 1e-3, "us": 1e-6}


@dataclass(frozen=True)
class Spacing:
    """Row `i + 1` lies `leaps[i]` steps after row `i`, or begins a series if that is 0.

    `stray` is the furthest that x lies from the even grid, in steps.
    """

    step: Step
    leaps: Ints
    stray: float = 0.0


def find_spacing(x: Axis, starts: Ints, timezone: str | None) -> Spacing | None:
    """None where the steps are uneven. Series begin at `starts`, and in each one `x` rises."""
    rows = len(x) // len(starts)
    alike = len(starts) > 1 and (np.diff(starts, append=len(x)) == rows).all()
    if alike and (x.reshape(-1, rows) == x[:rows]).all():
        # Where all series have the same x, the first speaks for them.
        if (found := find_spacing(x[:rows], starts[:1], timezone)) is None:
            return None
        leaps = np.append(found.leaps, [0]).astype(np.min_scalar_type(-found.leaps.max() - 1))
        return replace(found, leaps=np.tile(leaps, len(starts))[:-1])
    if x.dtype.kind != "M":
        found = _even(x, starts)
        return found and replace(found, step=Step(_simplest_size(found)))
    nearly = []
    for found in _date_spacings(x, starts, timezone):
        if found and found.stray < EXACT:
            return found
        nearly += [found] if found else []
    return min(nearly, key=lambda found: found.stray, default=None)


def frequency_of(seconds: float, slack: float = 1e-7) -> str:
    """The roundest pandas frequency within `slack` of `seconds`."""
    for code, unit in FREQUENCIES.items():
        if (count := round(seconds / unit)) and abs(count * unit - seconds) <= slack:
            return f"{count}{code}" if count > 1 else code
    return f"{max(round(seconds * 1e6), 1)}us"


def _even(t: Floats, starts: Ints) -> Spacing | None:
    """The spacing of plain numbers, with the mean step as its size."""
    rises = np.diff(t)
    rises[starts[1:] - 1] = 0
    inside = rises > 0
    if inside.sum() < len(t) - len(starts):
        return None
    if (size := rises.max()) - rises.min(where=inside, initial=size) < 1e-12 * size:
        return Spacing(Step(float(size)), inside.view(np.int8))
    usual = np.quantile(rises[inside], 0.5, method="lower", overwrite_input=True)
    leaps = np.rint(rises / rises.mean(where=inside & (rises < 1.55 * usual)))
    single = leaps == 1
    if not leaps.sum() < 2**53 or (leaps[inside] == 0).any() or 2 * single.sum() < inside.sum():
        return None
    # A weekly series among daily ones is not a daily series with gaps.
    singles = np.add.reduceat(np.append(single, False), starts, dtype=np.int64)
    if ((singles == 0) & (np.diff(starts, append=len(t)) > 3)).any():
        return None
    size = rises.sum() / leaps.sum()
    rises /= size
    rises -= leaps
    if np.abs(rises).max() > STRAY:
        return None
    drift = np.concatenate([[0], np.cumsum(rises, out=rises)])
    stray = (np.maximum.reduceat(drift, starts) - np.minimum.reduceat(drift, starts)).max() / 2
    return Spacing(Step(float(size)), leaps.astype(np.int64), stray) if stray <= STRAY else None


def _slack(found: Spacing) -> float:
    """How far the true step may lie from the mean one."""
    steps_each = found.leaps.sum() / (1 + (found.leaps == 0).sum())
    return found.step.span * max(3 * found.stray / max(steps_each, 1), 1e-12)


def _simplest_size(found: Spacing) -> float:
    """0.25 or 1/12, rather than the mean of their rounded values."""
    size, slack = found.step.span, _slack(found)
    for digits in range(16):
        for simple in (float(f"{size:.{digits}e}"), 1 / float(f"{1 / size:.{digits}e}")):
            if abs(simple - size) <= slack and math.isfinite(simple):
                return simple
    return size


def _date_spacings(x: Axis, starts: Ints, timezone: str | None) -> Iterator[Spacing | None]:
    """The likelier kinds of step first: months, working days, days on the clock, fixed times."""
    zone = Step(timezone=timezone)
    if timezone is None and (found := _by_one_duration(x, starts)):
        yield found
    local = zone.local(x)
    days = local.astype("datetime64[D]")
    if np.count_nonzero(days[1:] > days[:-1]) >= len(x) - len(starts):
        yield _by_months(days, starts, timezone)
        yield from (_by_half_months(days, starts, Step(None, one, timezone)) for one in HALF_MONTHS)
        if np.is_busday(days).all():
            yield _by_working_days(days, starts, timezone)
        by_clock = _by_seconds(local, starts, timezone)
        yield by_clock if by_clock and by_clock.step.span % DAY == 0 else None
        if (local == days).all():
            return
    found = _by_seconds(x, starts, timezone)
    if found and timezone and found.step.span % DAY == 0:
        found = replace(found, step=replace(zone, frequency=f"{found.step.span / 3600:.0f}h"))
    yield found


def _by_one_duration(x: Axis, starts: Ints) -> Spacing | None:
    """The usual case, at a fraction of the cost: every step is the same time, under a month."""
    inside = np.ones(len(x) - 1, dtype=bool)
    inside[starts[1:] - 1] = False
    rises = np.diff(x)
    rise = rises[inside.argmax()]
    seconds = rise / np.timedelta64(1, "s")
    if not 0 < seconds < SHORTEST_MONTH or (inside & (rises != rise)).any():
        return None
    return Spacing(Step(None, frequency_of(seconds)), inside.view(np.int8))


def _by_months(days: Axis, starts: Ints, timezone: str | None) -> Spacing | None:
    months = days.astype("datetime64[M]")
    found = _even(months.astype(float), starts)
    if found is None or found.stray > EXACT:
        return None
    into = (days - months).astype(int)
    usual = np.repeat(np.maximum.reduceat(into, starts), np.diff(starts, append=len(days)))
    last = day_in_month(months, "ME")
    expected = {
        "ME": last,
        "MS": np.minimum(months + usual * ONE_DAY, last),
        "BME": day_in_month(months, "BME"),
        "BMS": day_in_month(months, "BMS"),
    }
    adrift = {code: np.abs((days - one).astype(int)) for code, one in expected.items()}
    code = min(adrift, key=lambda one: adrift[one].sum())
    if adrift[code].max() > DAYS_ADRIFT:
        return None
    count = round(found.step.span)
    step = Step(frequency=f"{count}{code}" if count > 1 else code, timezone=timezone)
    # A calendar month fits better than any fixed time that is not exact.
    return Spacing(step, found.leaps, 2 * EXACT * adrift[code].any())


def _by_half_months(days: Axis, starts: Ints, step: Step) -> Spacing | None:
    halves = step.half_months(days)
    if np.count_nonzero(np.diff(halves) > 0) < len(days) - len(starts):
        return None
    adrift = np.abs((days - step.day_of_half(halves)).astype(int))
    if adrift.max() > DAYS_ADRIFT or (share := (adrift > 0).mean()) > MOST_ADRIFT:
        return None
    found = _even(halves.astype(float), starts)
    if found is None or found.step.span != 1:
        return None
    return Spacing(step, found.leaps, EXACT * (2 + share) if share else 0)


def _by_working_days(days: Axis, starts: Ints, timezone: str | None) -> Spacing | None:
    found = _even(np.busday_count(days.min(), days).astype(float), starts)
    if found is None or found.step.span != 1:
        return None
    weekends = (np.diff(days).astype(int) > found.leaps) & (found.leaps > 0)
    return replace(found, step=Step(None, "B", timezone)) if weekends.any() else None


def _by_seconds(x: Axis, starts: Ints, timezone: str | None) -> Spacing | None:
    found = _even((x - x[0]) / np.timedelta64(1, "s"), starts)
    return found and replace(
        found, step=Step(None, frequency_of(found.step.span, _slack(found)), timezone)
    )
