"""The figures of a fit: one to judge it by, with bands and residuals, and one for a paper."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np
from matplotlib import colormaps, colors
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from curvefit.data.arrays import Floats
from curvefit.errors import DataError
from curvefit.formula.results import Fit, FitRecord, Labels, Points, StoredFit
from curvefit.formula.results.rounding import plus_minus
from curvefit.report.figures.axes import Ticks, draw_band, format_y, inches_wide
from curvefit.report.figures.sheet import NOTE_DENSITY, Sheet, caption, label_axes
from curvefit.report.figures.style import (
    FAULT,
    INK,
    MUTED,
    PALETTE,
    PREDICTION,
    SKY,
    new_figure,
    plain,
    styled,
)
from curvefit.report.fit.drawing import (
    Drawn,
    by_level,
    draw_curve,
    draw_dots,
    draw_points,
    drawn,
    placed,
    scale_x,
    scale_y,
)
from curvefit.report.fit.sentences import formula_in_short, measures, time_origin
from curvefit.text import counted, listed

MOST_PANELS, MOST_TOGETHER, MOST_KEYS = 6, 200, 12
MARKERS = "os^DvP"
# Observed columns share their axes unless one is this many times another's size.
UNLIKE_SIZES = 20
PAPER_DPI, PAPER_FONT, PAPER_SHAPE = 600, 8, 0.72
# In inches: a paper's small labels leave room for more ticks than a screen's.
PAPER_TICK_GAP = 0.5


@styled()
def fit_figure(stored: StoredFit, ids: Sequence[str] = ()) -> Figure:
    """The curves in `ids`, or else all that were fitted together, or the first few of the rest."""
    record, keys = stored.record, _chosen(stored, ids)
    sizes = [abs(stored.points[key].y).max() for key in keys]
    observed = stored.curves[keys[0]].of_fit and len(record.fits) == 1
    if not ids and (record.sharing or (observed and max(sizes) < UNLIKE_SIZES * min(sizes))):
        panels = [[drawn(stored, key) for key in keys]]
    else:
        panels = [by_level(stored, key) for key in keys]
    formula = formula_in_short(stored) or "the best formula for each curve"
    details = [formula, time_origin(record.labels)]
    if record.labels.id is not None:
        some = f"{len(keys):,} of " * (len(keys) < len(stored.curves))
        details.append(some + counted(len(stored.curves), "curve"))
    if record.failures:
        details.append(f"{len(record.failures):,} more failed")
    heights = [3.6, 1.4] if len(panels) == 1 else [1.6] * len(panels)
    sheet = Sheet(f"Fit to {record.labels.dataset}", "  ·  ".join(filter(None, details)), heights)
    for panel in panels:
        top, rest = sheet.row([1]) + sheet.row([1]) if len(panels) == 1 else sheet.row([1.9, 1])
        _draw_panel(top, rest, panel, stored)
    if len(panels[0]) == 1:
        sheet.legend(_keys(record.level, panels[0][0].smooth is not None))
    return sheet.figure


def _chosen(stored: StoredFit, ids: Sequence[str]) -> list[str]:
    """Without `ids`, those with a warning come first."""
    fits = stored.record.fits
    for key in ids:
        if key in stored.record.failures:
            raise DataError(f"The fit of '{key}' failed. {stored.record.failures[key]}")
        if key not in fits and key not in stored.curves:
            raise DataError(f"This run has no fit '{key}'. It has {listed(list(fits)[:10])}.")
    if len(set(ids)) > 2 * MOST_PANELS:
        raise DataError(f"A figure holds at most {2 * MOST_PANELS} fits. Give fewer ids.")
    if stored.record.sharing and not ids:
        return list(stored.curves)[:MOST_TOGETHER]
    worst_first = sorted(fits, key=lambda key: (fits[key].converged, not fits[key].warnings))
    wanted = dict.fromkeys(ids or worst_first[:MOST_PANELS])
    return [key for one in wanted for key in stored.curves_of(one) or [one]][: 2 * MOST_PANELS]


def _draw_panel(top: Axes, rest: Axes, shown: Sequence[Drawn], stored: StoredFit) -> None:
    record, first, labels = stored.record, shown[0], stored.record.labels
    fits = [record.fits[key] for key in dict.fromkeys(o.curve.of_fit or o.id for o in shown)]
    warnings = len({text for fit in fits for text in fit.warnings})
    flag = (
        "not converged" if not fits[0].converged else counted(warnings, "warning") * bool(warnings)
    )
    title = first.id if stored.has_ids and (len(shown) == 1 or first.level) else "The fit"
    caption(top, title, _values(fits, record, inches_wide(top) * NOTE_DENSITY), flag, FAULT)
    caption(rest, "Residuals", measures(fits[0]) if len(fits) == 1 else "")
    for ax in (top, rest):
        scale_x(ax, shown, labels)
    band = _draw_band(top, shown, labels, "prediction", SKY)
    _draw_band(top, shown, labels, "confidence", PREDICTION)
    rest.axhline(0, color=INK, linewidth=0.7)
    for one, (color, marker) in zip(shown, _draw_all(top, shown, labels, MUTED), strict=True):
        draw_dots(rest, placed(one.x, labels), one.residuals, color, marker)
    scale_y(top, shown, band)
    rest.set_xlim(top.get_xlim())
    label_axes(top, _x_title(shown, labels), _y_title(shown, labels))
    of = f" of {first.transform}" if first.transform else ""
    label_axes(rest, _x_title(shown, labels), f"residual{of}" + " / sigma" * first.is_scaled)


def _draw_band(
    ax: Axes, shown: Sequence[Drawn], labels: Labels, kind: str, color: str
) -> Floats | None:
    """Only a lone curve gets one. Gives its edges."""
    if len(shown) > 1 or (one := shown[0]).grid is None:
        return None
    band = getattr(one.smooth, kind)
    draw_band(ax, placed(one.grid, labels), band[0], band[1], color)
    return band


def _draw_all(
    ax: Axes, shown: Sequence[Drawn], labels: Labels, lone_color: str, size: float = 4.5
) -> list[tuple[str, str]]:
    """The points and the curves, with a key. Gives each one's colour and marker."""
    count = len(shown)
    shades = [colors.to_hex(colormaps["viridis"](at)) for at in np.linspace(0, 0.9, count)]
    palette = [lone_color] if count == 1 else PALETTE if count <= len(PALETTE) else shades
    looks = list(zip(palette[:count], cycle(MARKERS if count <= MOST_KEYS else "o")))
    for one, (color, marker) in zip(shown, looks, strict=True):
        draw_points(ax, one, labels, color, marker=marker, most=size if count <= MOST_KEYS else 2)
        width = 1.3 if count <= MOST_KEYS else 0.6
        draw_curve(ax, one, labels, color if count > 1 else PREDICTION, count == 1, linewidth=width)
    if 1 < count <= MOST_KEYS:
        keys = [
            Line2D([], [], color=color, marker=marker, markersize=size, label=plain(one.name, 32))
            for one, (color, marker) in zip(shown, looks, strict=True)
        ]
        ax.legend(handles=keys, ncols=1 + (count > 6), fontsize=PAPER_FONT - 1, handlelength=1.6)
    return looks


def _x_title(shown: Sequence[Drawn], labels: Labels) -> str:
    return f"fitted {_y_title(shown, labels)}" if shown[0].against_fit else labels.title("x")


def _y_title(shown: Sequence[Drawn], labels: Labels) -> str:
    if shown[0].curve.of_fit:
        return ", ".join(dict.fromkeys(one.id.rpartition("/")[2] for one in shown))
    return labels.title("y") + " (share)" * (shown[0].points.trials is not None)


def _values(fits: Sequence[Fit], record: FitRecord, room: float) -> str:
    """As many whole values as there is room for."""
    shared = record.sharing.parameters if record.sharing and len(fits) > 1 else None
    extra = fits[0].extra_digits
    values = [
        f"{n} = {plus_minus(one, extra)}" for n, one in (shared or fits[0].parameters).items()
    ]
    shown = int(np.searchsorted(np.cumsum([len(text) + 4 for text in values]), room))
    rest = [f"{len(values) - shown} more"] if shown < len(values) else []
    return "shared: " * bool(shared) + ",   ".join(values[:shown] + rest)


def _keys(level: float, banded: bool) -> list[Artist]:
    keys: list[Artist] = [
        Line2D([], [], color=MUTED, marker="o", markersize=3.5, linewidth=0, label="data"),
        Line2D([], [], color=PREDICTION, label="fit"),
    ]
    if banded:
        keys.append(Patch(facecolor=PREDICTION, alpha=0.33, label=f"{level:g}% confidence"))
        keys.append(Patch(facecolor=SKY, alpha=0.2, label=f"{level:g}% prediction"))
    return keys


@styled()
def paper_figure(stored: StoredFit, inches: float) -> Figure:
    """Every curve on one pair of axes, with no title, at the size at which it is printed."""
    figure, labels = new_figure(inches, min(PAPER_SHAPE * inches, 4.2)), stored.record.labels
    figure.set_dpi(PAPER_DPI)
    ax = figure.add_subplot()
    keys = list(stored.curves)[:MOST_TOGETHER]
    each = by_level(stored, keys[0]) if len(keys) == 1 else [drawn(stored, key) for key in keys]
    averaged = all(map(_has_replicates, each))
    shown = [*map(_as_means, each)] if averaged else each
    format_y(ax)
    scale_x(ax, shown, labels)
    if isinstance(ticks := ax.xaxis.get_major_locator(), Ticks):
        ticks.set_params(nbins=round(inches / PAPER_TICK_GAP))
    band = _draw_band(ax, shown, labels, "confidence", PREDICTION)
    _draw_all(ax, shown, labels, INK, size=min(3.5, 1.1 * inches))
    scale_y(ax, shown, band)
    y_title = _y_title(shown, labels) + ", mean ± SD" * averaged
    ax.set_xlabel(plain(_x_title(shown, labels)), size=PAPER_FONT, color=INK)
    ax.set_ylabel(plain(y_title), size=PAPER_FONT, color=INK)
    ax.grid(False)
    ax.spines[:].set_color(INK)
    ax.tick_params(which="both", colors=INK, labelsize=PAPER_FONT - 1)
    return figure


def _has_replicates(one: Drawn) -> bool:
    plain_points = not one.is_scaled and one.points.x_sigma is None and one.grid is not None
    return plain_points and len(np.unique(one.x)) <= len(one.x) / 1.8


def _as_means(one: Drawn) -> Drawn:
    x, which, counts = np.unique(one.x, return_inverse=True, return_counts=True)
    means = np.bincount(which, one.points.y) / counts
    lengths = np.zeros(len(x))
    np.hypot.at(lengths, which, one.points.y - means[which])
    return replace(one, points=Points({"x": x}, means, lengths / np.sqrt((counts - 1).clip(1))))
