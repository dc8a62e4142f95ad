"""Lines, bands and axes that stay legible at any length and at any scale."""

import re
from collections.abc import Callable
from datetime import tzinfo
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes

from curvefit.data.arrays import Axis, Floats, Ints

# About one for each pixel across the widest panel.
BUCKETS = 1200
# More than this in one line are slow to draw, and run together into a slab.
MOST_POINTS = 10 * BUCKETS
# How far a panel stretches to hold forecasts, in spans of the truth. Further off, they would
# squash the truth into a line.
FURTHEST = 1.5
# For ticks of years, months, days, hours, minutes and seconds: a tick, the note in the corner,
# and a tick that starts a larger unit. Matplotlib's own show a day as a bare number.
DATE_FORMATS = (
    ["%Y", "%b", "%b %d", "%H:%M", "%H:%M", "%S.%f"],
    ["", "%Y", "%Y", "%Y", "%Y-%m-%d", "%Y-%m-%d %H:%M"],
    ["", "%Y", "%b %d", "%b %d", "%H:%M", "%H:%M:%S"],
)
SUPERSCRIPT = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def draw_line(ax: Axes, x: Axis, y: Floats, color: str, **style: Any) -> None:
    """A curve with gaps at NaN. A point with a gap on each side gets a dot, having no line.

    A very long curve becomes each bucket's mean, inside the range of its values: no spike is lost.
    """
    y = finite(y)
    if len(x) > MOST_POINTS:
        means = _bucket_means(y)
        x, low, high = _envelope(x, y, y)
        ax.fill_between(x, low, high, facecolor=(color, 0.3), edgecolor=(color, 0.6), lw=0.5)
        y = means
    if len(x) >= BUCKETS:
        style["linewidth"] = 0.7
    present = np.pad(~np.isnan(y), 1)
    alone = present[1:-1] & ~present[:-2] & ~present[2:]
    if alone.any() and "marker" not in style:
        style |= {"marker": "o", "markersize": 2.5, "markevery": alone.tolist()}
    ax.plot(x, y, color=color, **style)


def draw_band(ax: Axes, x: Axis, lower: Floats, upper: Floats, color: str) -> None:
    lower, upper = finite(lower), finite(upper)
    if len(x) == 1:
        ax.vlines(x, lower, upper, color=color, alpha=0.22, linewidth=7)
        return
    if len(x) > MOST_POINTS:
        x, lower, upper = _envelope(x, lower, upper)
    ax.fill_between(x, lower, upper, color=color, alpha=0.2, linewidth=0)


def finite(values: Floats) -> Floats:
    """With NaN for the infinities, which matplotlib cannot place."""
    infinite = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def value_limits(truth: Floats, *forecasts: Floats) -> tuple[float, float]:
    """Limits that hold all of the truth, and the forecasts unless they are wild."""
    low, high = _extent(truth) or (0.0, 0.0)
    if high - low <= 1e-12 * abs(high):
        margin = abs(high) / 20 or 1.0
        low, high = low - margin, high + margin
    floor, ceiling = low - FURTHEST * (high - low), high + FURTHEST * (high - low)
    for least, greatest in filter(None, map(_extent, forecasts)):
        low, high = min(low, max(least, floor)), max(high, min(greatest, ceiling))
    return low - (high - low) / 16, high + (high - low) / 16


def format_x(ax: Axes, x: Axis, zone: tzinfo | None = None) -> None:
    """As many ticks as the panel has room for: dates in `zone` where `x` holds dates."""
    room = max(3, int(inches_wide(ax) / 0.7))
    if x.dtype.kind == "M":
        fewest = 1 + (room >= 4) + (room >= 7)
        # A span just short of so many months takes over twice as many ticks of two weeks.
        locator = _Dates(zone, minticks=fewest, maxticks=max(room + 1, 2 * fewest + 2))
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(_DateLabels(locator, zone, *DATE_FORMATS))
    else:
        whole = bool(np.all(x[:100] % 1 == 0))
        ax.xaxis.set_major_locator(Ticks(room, steps=[1, 2, 5, 10], integer=whole))
        ax.xaxis.set_major_formatter(_Numbers())
        ax.autoscale_view(scaley=False)


def format_y(ax: Axes) -> None:
    """Few ticks, with any common factor above them and clear of the title."""
    ax.yaxis.set_major_locator(Ticks(5, steps=[1, 2, 2.5, 5, 10]))
    ax.yaxis.set_major_formatter(_Numbers())
    ax.yaxis.get_offset_text().set(horizontalalignment="right", x=-0.12 / inches_wide(ax))


def format_log_y(ax: Axes) -> None:
    """A logarithmic axis with plain labels. Matplotlib's own load its slow formula parser."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = (1.0,) if high > 100 * low else (1.0, 2.0, 5.0)
    ax.yaxis.set_major_locator(ticker.LogLocator(subs=steps, numticks=6))
    ax.yaxis.set_major_formatter(lambda value, _: re.sub(r"e\+?(-?)0?", r"e\1", f"{value:g}"))
    ax.yaxis.set_minor_locator(ticker.NullLocator())


def inches_wide(ax: Axes) -> float:
    return ax.bbox.width / ax.figure.dpi


class Ticks(ticker.MaxNLocator):
    """Round numbers at any scale. Matplotlib takes limits below 1e-287 for zero."""

    def nonsingular(self, v0: float, v1: float) -> Any:
        return _magnified(super().nonsingular, v0, v1)

    def view_limits(self, dmin: float, dmax: float) -> Any:
        return _magnified(super().view_limits, dmin, dmax)

    def tick_values(self, vmin: float, vmax: float) -> Any:
        return np.array(_magnified(super().tick_values, vmin, vmax))


def _magnified(method: Callable[[float, float], Any], low: float, high: float) -> Any:
    factor = 1e200 if 1e-305 < max(abs(low), abs(high)) < 1e-200 else 1.0
    return tuple(np.divide(method(low * factor, high * factor), factor))


class _Dates(dates.AutoDateLocator):
    def __call__(self) -> Any:
        if _past_the_calendar(self.axis):
            low, high = self.axis.get_view_interval()  # type: ignore[union-attr]
            return Ticks(3, integer=True).tick_values(low, high)
        # Ticks start again with each month, so the 31st would crowd the 1st.
        ticks = np.asarray(super().__call__())
        gaps = np.diff(ticks)
        return ticks[np.append(gaps > 0.8 * np.median(gaps), True)] if len(gaps) else ticks


class _DateLabels(dates.ConciseDateFormatter):
    def format_ticks(self, values: Any) -> list[str]:
        if not _past_the_calendar(self.axis):
            return super().format_ticks(values)
        seconds = np.round(np.multiply(values, 86_400)).astype("m8[s]")
        times = np.datetime64(dates.get_epoch(), "s") + seconds
        return [str(text) for text in np.datetime_as_string(times, "auto")]


def _past_the_calendar(axis: Any) -> bool:
    """Whether a tick might fall outside the years 1 to 9999, where only numpy has dates."""
    low, high = sorted(axis.get_view_interval())
    first, last = dates.date2num(np.array(["0001-01-03", "9999-12-29"], "M8[D]"))
    return low - (high - low) < first or high + (high - low) > last


class _Numbers(ticker.ScalarFormatter):
    def get_offset(self) -> str:
        """'×10⁻⁹' in place of '1e−9'."""
        return re.sub(
            r"^1e(−?\d+)",
            lambda found: "×10" + found[1].translate(SUPERSCRIPT),
            super().get_offset(),
        )


def _bucket_starts(count: int) -> Ints:
    return np.linspace(0, count, BUCKETS, endpoint=False).astype(int)


def _bucket_means(values: Floats) -> Floats:
    buckets = np.split(values, _bucket_starts(len(values))[1:])
    known = (bucket[~np.isnan(bucket)] for bucket in buckets)
    return np.array([bucket.mean() if bucket.size else np.nan for bucket in known])


def _envelope(x: Axis, lower: Floats, upper: Floats) -> tuple[Axis, Floats, Floats]:
    starts = _bucket_starts(len(x))
    places = x[np.append(starts[:-1], len(x) - 1)]
    return places, np.fmin.reduceat(lower, starts), np.fmax.reduceat(upper, starts)


def _extent(values: Floats) -> tuple[float, float] | None:
    values = finite(values)
    low = np.fmin.reduce(values, initial=np.nan)
    return None if np.isnan(low) else (float(low), float(np.fmax.reduce(values)))
