"""A fitted curve on one pair of axes: its points, their error bars, the curve and its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from curvefit.data.arrays import Axis, Floats
from curvefit.formula.fitting.posing import left_side
from curvefit.formula.prediction.bands import as_y, bands, parsed, row_noise, values_at
from curvefit.formula.results import Bands, Curve, Labels, Points, StoredFit
from curvefit.formula.solve.likelihoods import LIKELIHOODS
from curvefit.report.figures.axes import (
    SUPERSCRIPT,
    draw_line,
    format_log_y,
    format_x,
    value_limits,
)
from curvefit.report.figures.style import MUTED, PALETTE

# The curve is drawn through this many places, at least, and at most so many for each row.
SMOOTH, PER_ROW, MOST = 800, 8, 50_000
MOST_DOTS, MOST_ERROR_BARS = 20_000, 300
# Values get a log axis if they span this ratio, and are spread more evenly so.
LOG_RATIO = 200
# Further predictors get a curve for each of so many values, if each has so many x.
MOST_LEVELS, LEAST_ALONG = 8, 3


@dataclass(frozen=True)
class Drawn:
    """`points` are sorted by x. With further predictors there is no `grid` and no `smooth`."""

    id: str
    curve: Curve
    points: Points
    fitted: Floats
    residuals: Floats
    grid: Floats | None = None
    smooth: Bands | None = None
    components: dict[str, Floats] | None = None
    """Each peak stands on the baseline."""
    level: str = ""
    """The further predictors' values, where these are only the rows that have them."""
    against_fit: bool = False
    """Whether x is the fitted value, since no one predictor makes a curve."""

    @property
    def name(self) -> str:
        return self.level or self.id

    @property
    def x(self) -> Floats:
        return self.points.columns["x"]

    @property
    def transform(self) -> str | None:
        return parsed(self.curve.formula).transform

    @property
    def is_scaled(self) -> bool:
        """Whether the residuals are in units of their own noise."""
        return self.points.sigma is not None or self.curve.distribution != "normal"


def by_level(stored: StoredFit, key: str) -> list[Drawn]:
    """A curve for each value of the further predictors, such as an inhibitor, if they are few."""
    points = stored.points[key]
    x = points.columns["x"]
    further = {n: one for n in stored.further(key) if np.ptp(one := points.columns[n])}
    if not further:
        return [drawn(stored, key)]
    levels, which = np.unique(np.transpose([*further.values()]), axis=0, return_inverse=True)
    rows = [which == at for at in range(min(len(levels), MOST_LEVELS + 1))]
    if len(levels) > MOST_LEVELS or min(len(np.unique(x[own])) for own in rows) < LEAST_ALONG:
        whole = drawn(stored, key)
        return [whole if stored.record.labels.clock else _against_fit(whole)]
    return [
        replace(
            drawn(replace(stored, points={key: points.rows(own)}), key),
            level=", ".join(f"{n} = {value:g}" for n, value in zip(further, level, strict=True)),
        )
        for level, own in zip(levels, rows, strict=True)
    ]


def _against_fit(one: Drawn) -> Drawn:
    order = np.argsort(one.fitted)
    fitted, residuals = one.fitted[order], one.residuals[order]
    points = replace(one.points.rows(order), columns={"x": fitted}, x_sigma=None)
    return replace(one, points=points, fitted=fitted, residuals=residuals, against_fit=True)


@np.errstate(all="ignore")
def drawn(stored: StoredFit, key: str) -> Drawn:
    curve, points, level = stored.curves[key], stored.points[key], stored.record.level
    points = points.rows(np.argsort(points.columns["x"], kind="stable"))
    x, fitted = points.columns["x"], values_at(curve, points.columns)
    transform = parsed(curve.formula).transform
    y, sigma = left_side(transform, points.y, points.sigma)
    if likelihood := LIKELIHOODS.get(curve.distribution):
        trials = 1 if points.trials is None else points.trials
        sigma = curve.spread * likelihood.deviation(fitted) / np.sqrt(trials)
    elif points.x_sigma is not None and points.sigma is not None:
        sigma = row_noise(curve, points, left_side(transform, fitted, None)[0])
    found = Drawn(key, curve, points, fitted, (y - left_side(transform, fitted, None)[0]) / sigma)
    # Evenly in x, in rows and by ratios, to suit any axis.
    share = np.linspace(0, 1, np.clip(PER_ROW * len(x), SMOOTH, MOST) // 2)
    grid = np.union1d(x[0] + share * np.ptp(x), np.interp(share * (len(x) - 1), range(len(x)), x))
    if x[0] >= 0 and x[-1] > 0:
        grid = np.union1d(grid, np.geomspace(max(x[0], x[x > 0][0] / 10), x[-1], SMOOTH // 4))
    if (columns := stored.along_x(key, grid)) is None:
        return found
    parts = {n: values_at(replace(curve, formula=f), columns) for n, f in curve.components.items()}
    under = {"baseline": parts.pop("baseline")} if "baseline" in parts else {}
    parts = under | {name: part + under.get("baseline", 0) for name, part in parts.items()}
    components = {name: as_y(curve, part) for name, part in parts.items()}
    return replace(found, grid=grid, smooth=bands(curve, columns, level), components=components)


def draw_points(ax: Axes, one: Drawn, labels: Labels, color: str, **style: Any) -> None:
    points, x, y = one.points, one.x, one.points.y
    if len(x) <= MOST_ERROR_BARS:
        thin: dict[str, Any] = {"color": color, "linewidth": 0.7, "alpha": 0.7}
        if (sigma := _error_bars(one)) is not None:
            ax.vlines(placed(x, labels), y - sigma, y + sigma, **thin)
        if points.x_sigma is not None:
            ax.hlines(
                y, placed(x - points.x_sigma, labels), placed(x + points.x_sigma, labels), **thin
            )
    draw_dots(ax, placed(x, labels), y, color, **style)


def _error_bars(one: Drawn) -> Floats | None:
    """One standard deviation: the given one, or that of a count."""
    y, trials = one.points.y, one.points.trials
    if trials is not None:
        return np.sqrt(y * (1 - y) / trials)
    return np.sqrt(y) if one.curve.distribution == "poisson" else one.points.sigma


def draw_dots(
    ax: Axes, x: Axis, y: Floats, color: str, marker: str = "o", most: float = 4.5
) -> None:
    if len(x) > MOST_DOTS:
        draw_line(ax, x, y, color=color)
        return
    size, edge = float(np.clip(40 / len(x) ** 0.5, 1, most)), 0.0
    if marker == "_":
        size, edge = 3 * size, 1.4
    ax.plot(x, y, marker, color=color, markersize=size, markeredgewidth=edge, alpha=0.85)


def draw_curve(
    ax: Axes, one: Drawn, labels: Labels, color: str, parts: bool = True, **style: Any
) -> None:
    if one.against_fit:
        draw_line(ax, one.x, one.fitted, color=color, zorder=3, **style)
        return
    if one.grid is None or one.smooth is None:
        draw_dots(ax, placed(one.x, labels), one.fitted, color, "_")
        return
    grid, components = placed(one.grid, labels), dict(one.components or {}) if parts else {}
    if (baseline := components.pop("baseline", None)) is not None:
        draw_line(ax, grid, baseline, color=MUTED, linewidth=0.7, linestyle=":")
    floor = 0.0 if baseline is None else baseline
    for at, peak in enumerate(components.values()):
        own, height = PALETTE[1 + at % (len(PALETTE) - 1)], abs(peak - floor)
        shown = np.where(height > 0.003 * np.nanmax(height), peak, np.nan)
        ax.fill_between(grid, floor, shown, facecolor=(own, 0.25), edgecolor=own, linewidth=0.6)
        if len(components) > 1:
            top = int(np.argmax(np.nan_to_num(height)))
            rise = 4 if (peak - floor)[top] >= 0 else -11
            place = (grid[top], one.smooth.centre[top])
            words: dict[str, Any] = {"ha": "center", "color": MUTED, "fontsize": "small"}
            ax.annotate(str(at + 1), place, (0, rise), textcoords="offset points", **words)
    draw_line(ax, grid, one.smooth.centre, color=color, zorder=3, **style)


def placed(x: Floats, labels: Labels) -> Axis:
    return labels.clock.dates(x) if labels.clock else x


def scale_x(ax: Axes, shown: Sequence[Drawn], labels: Labels) -> None:
    x = np.concatenate([one.x for one in shown])
    above = np.unique(x[x > 0])
    by_ratios = _has_log_y(shown) if shown[0].against_fit else _is_spaced_by_ratios(above)
    if labels.clock:
        format_x(ax, placed(x, labels), pd.Timestamp(0, tz=labels.clock.timezone).tzinfo)
    elif x.min() < 0 or not (by_ratios and len(above)):
        format_x(ax, x)
    else:
        if x.min() > 0:
            ax.set_xscale("log")
        else:  # A series of doses starts with a control at zero.
            ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(above[0])), linscale=0.5)
        if x.max() > 10 * above[0]:
            ax.xaxis.set_major_formatter(lambda value, _: _power_of_ten(value))
            ax.xaxis.set_minor_formatter(ticker.NullFormatter())


def _is_spaced_by_ratios(x: Floats) -> bool:
    if len(x) < 4 or x[-1] < 20 * x[0]:
        return False
    ratios = np.diff(np.log(x))
    diluted = ratios.max() < 1.5 * ratios.min()
    return bool(diluted or (x[-1] > LOG_RATIO * x[0] and np.median(x) < x[-1] / 20))


def _power_of_ten(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) <= 1e4:
        return f"{value:g}"
    return "10" + f"{np.log10(abs(value)):.0f}".replace("-", "−").translate(SUPERSCRIPT)


def scale_y(ax: Axes, shown: Sequence[Drawn], band: Floats | None) -> None:
    """Logarithmic where y spans decades and the fit took its noise to be relative."""
    y = np.concatenate([one.points.y for one in shown])
    lines = [one.fitted if one.smooth is None else one.smooth.centre for one in shown]
    lines += [] if band is None else [band.ravel()]
    for one in (one for one in shown if len(one.x) <= MOST_ERROR_BARS):
        if (sigma := _error_bars(one)) is not None:
            lines += [one.points.y - sigma, one.points.y + sigma]
    if _has_log_y(shown):
        low, high = value_limits(np.log(y))
        ax.set_ylim(np.exp(low), np.exp(high))
        format_log_y(ax)
    else:
        ax.set_ylim(value_limits(y, *lines))


def _has_log_y(shown: Sequence[Drawn]) -> bool:
    y, one = np.concatenate([each.points.y for each in shown]), shown[0]
    if y.min() <= 0 or y.max() <= 30 * y.min():
        return False
    if one.curve.distribution == "relative" or (one.transform or "").startswith("log"):
        return True
    if one.points.sigma is not None and np.ptp(np.log(one.points.sigma / one.points.y)) < 1:
        return True
    middle = np.log(np.median(y) / y.min()) / np.log(y.max() / y.min())
    return bool(y.max() > 5 * LOG_RATIO * y.min() and 0.3 < middle < 0.7 and not one.components)
