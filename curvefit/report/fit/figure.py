"""The figure of a fit: the points, the curve with its bands, and the residuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from curvefit.data.arrays import Axis, Floats
from curvefit.formula.results import Bands, Fit, FitRecord, Labels, Points
from curvefit.report.figures.axes import draw_band, draw_line, format_x, inches_wide, value_limits
from curvefit.report.figures.sheet import NOTE_DENSITY, Sheet, caption, label_axes
from curvefit.report.figures.style import FAULT, INK, MUTED, PREDICTION, SKY, TRUTH, styled
from curvefit.report.fit.document import measures, plus_minus, time_origin
from curvefit.text import counted

MOST_CURVES = 6
MOST_DOTS, MOST_ERROR_BARS = 20_000, 300
# x that spans this ratio, with half its rows in the first twentieth, gets a log axis.
LOG_RATIO = 300


@dataclass(frozen=True)
class Drawn:
    """`points` are sorted by x. With further predictors there is no `grid` and no `smooth`."""

    id: str
    points: Points
    fitted: Floats
    residuals: Floats
    transform: str | None
    grid: Floats | None = None
    smooth: Bands | None = None


@styled()
def fits_figure(record: FitRecord, shown: Sequence[Drawn]) -> Figure:
    labels, formulas = record.labels, {fit.formula for fit in record.fits.values()}
    details = [*formulas] if len(formulas) == 1 else ["the best family for each curve"]
    if labels.clock:
        details.append(time_origin(labels))
    if labels.id is not None:
        details.append(f"{len(shown):,} of {counted(len(record.fits), 'fit')}")
    if record.failures:
        details.append(f"{len(record.failures):,} more failed")
    heights = [3.6, 1.4] if len(shown) == 1 else [1.6] * len(shown)
    sheet = Sheet(f"Fit to {labels.dataset}", "  ·  ".join(details), heights)
    for drawn in shown:
        top, rest = sheet.row([1]) + sheet.row([1]) if len(shown) == 1 else sheet.row([1.9, 1])
        _draw(top, rest, drawn, record.fits[drawn.id], labels)
    sheet.legend(_keys(record.level, shown[0].smooth is not None))
    return sheet.figure


def _draw(top: Axes, rest: Axes, drawn: Drawn, fit: Fit, labels: Labels) -> None:
    flag = counted(len(fit.warnings), "warning") if fit.warnings else ""
    title = "The fit" if labels.id is None else drawn.id
    caption(
        top,
        title,
        _values(fit, inches_wide(top) * NOTE_DENSITY),
        flag if fit.converged else "not converged",
        FAULT,
    )
    caption(rest, "Residuals", measures(fit))
    x, y = drawn.points.columns["x"], drawn.points.y
    for ax in (top, rest):
        _format_x(ax, x, labels)
    placed = _placed(x, labels)
    if drawn.points.sigma is not None and len(x) <= MOST_ERROR_BARS:
        top.vlines(placed, y - drawn.points.sigma, y + drawn.points.sigma, TRUTH, linewidth=0.7)
    _dots(top, placed, y, MUTED)
    if drawn.grid is None or drawn.smooth is None:
        _dots(top, placed, drawn.fitted, PREDICTION, "_")
        top.set_ylim(value_limits(y, drawn.fitted))
    else:
        grid, smooth = _placed(drawn.grid, labels), drawn.smooth
        draw_band(top, grid, smooth.prediction[0], smooth.prediction[1], SKY)
        draw_band(top, grid, smooth.confidence[0], smooth.confidence[1], PREDICTION)
        draw_line(top, grid, smooth.centre, color=PREDICTION, zorder=3)
        top.set_ylim(value_limits(y, smooth.prediction.ravel()))
    rest.axhline(0, color=INK, linewidth=0.7)
    _dots(rest, placed, drawn.residuals, MUTED)
    rest.set_xlim(top.get_xlim())
    label_axes(top, labels.x, labels.y)
    of = f" of {drawn.transform}" if drawn.transform else ""
    label_axes(rest, labels.x, f"residual{of}" + ("" if drawn.points.sigma is None else " / sigma"))


def _values(fit: Fit, room: float) -> str:
    """As many whole values as there is room for."""
    values = [f"{name} = {plus_minus(one)}" for name, one in fit.parameters.items()]
    shown = int(np.searchsorted(np.cumsum([len(text) + 4 for text in values]), room))
    rest = [f"{len(values) - shown} more"] if shown < len(values) else []
    return ",   ".join(values[:shown] + rest)


def _dots(ax: Axes, x: Axis, y: Floats, color: str, marker: str = "o") -> None:
    if len(x) > MOST_DOTS:
        draw_line(ax, x, y, color=TRUTH if marker == "o" else color)
        return
    size = float(np.clip(40 / len(x) ** 0.5, 1, 4.5)) * (1 if marker == "o" else 3)
    edge = 0 if marker == "o" else 1.4
    ax.plot(x, y, marker, color=color, markersize=size, markeredgewidth=edge, alpha=0.85)


def _placed(x: Floats, labels: Labels) -> Axis:
    return labels.clock.dates(x) if labels.clock else x


def _format_x(ax: Axes, x: Floats, labels: Labels) -> None:
    above = x[x > 0]
    if labels.clock:
        format_x(ax, _placed(x, labels), pd.Timestamp(0, tz=labels.clock.timezone).tzinfo)
    elif x[0] < 0 or not np.median(x) < x[-1] / 20 or x[-1] <= LOG_RATIO * above[0]:
        format_x(ax, x)
    elif x[0] > 0:
        ax.set_xscale("log")
    else:  # A series of doses starts with a control at zero.
        ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(above[0])))


def _keys(level: float, banded: bool) -> list[Artist]:
    keys: list[Artist] = [
        Line2D([], [], color=MUTED, marker="o", markersize=3.5, linewidth=0, label="data"),
        Line2D([], [], color=PREDICTION, label="fit"),
    ]
    if banded:
        keys.append(Patch(facecolor=PREDICTION, alpha=0.33, label=f"{level:g}% confidence"))
        keys.append(Patch(facecolor=SKY, alpha=0.2, label=f"{level:g}% prediction"))
    return keys
