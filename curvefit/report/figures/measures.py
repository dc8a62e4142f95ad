"""Panels that sum a model up: its loss, its errors beside others', and its peaks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from curvefit.data.arrays import Floats
from curvefit.progress import Epoch
from curvefit.report.figures.axes import Ticks, draw_line, format_log_y, format_x, value_limits
from curvefit.report.figures.sheet import caption, label_axes, leave_empty
from curvefit.report.figures.style import BLUE, INK, MUTED, ORANGE, PREDICTION, plain
from curvefit.report.scores import ranked_series
from curvefit.scoring.metrics import Errors
from curvefit.text import number

# More dots than this only hide each other, and swell an SVG.
MOST_DOTS = 1500
# Values that span more than this factor are drawn on a logarithmic axis.
WIDE_RANGE = 20


@dataclass(frozen=True)
class Bar:
    """An infinite `value` was not scored, and gets no bar."""

    label: str
    value: float
    color: str
    spread: float | None = None


def draw_loss(ax: Axes, history: Sequence[Epoch]) -> None:
    epochs = np.array([epoch.epoch for epoch in history], dtype=float)
    losses = np.array([(epoch.loss, epoch.val_loss) for epoch in history], dtype=float).T
    for loss, label, color in zip(losses, ("training", "validation"), (BLUE, ORANGE), strict=True):
        if np.isfinite(loss).any():
            draw_line(ax, epochs, loss, color=color, label=label)
    note = "of the scaled values"
    if np.isfinite(losses[1]).any():
        note = f"lowest on validation rows at epoch {epochs[np.nanargmin(losses[1])]:,.0f}"
    caption(ax, "Loss", note)
    label_axes(ax, "epoch", "loss")
    format_x(ax, epochs)
    use_log_y_if_wide(ax, losses)
    if ax.lines:
        ax.legend(loc="best", borderaxespad=0.1, handlelength=1.4)


def draw_bars(ax: Axes, bars: Sequence[Bar]) -> None:
    """Errors from zero, each named above its bar. A wild one runs off the scale."""
    values = sorted(bar.value + (bar.spread or 0) for bar in bars if bar.value < math.inf)
    if not values:
        leave_empty(ax, "Nothing was scored")
        return
    reach = 1.04 * min(values[-1], 100 * values[(len(values) - 1) // 2] or math.inf) or 1.0
    across = ax.get_yaxis_transform()
    for place, bar in enumerate(bars):
        if bar.value < math.inf:
            ax.barh(place, min(bar.value, reach), height=0.3, color=bar.color)
        if bar.spread:
            ends = np.clip([bar.value - bar.spread, bar.value + bar.spread], 0, reach)
            ax.plot(ends, [place, place], color=INK, linewidth=1, marker="|", markersize=5)
        figure = number(bar.value, 3) + (f" ± {number(bar.spread, 2)}" if bar.spread else "")
        ax.text(0.01, place - 0.24, plain(bar.label, 30), size=8.5, transform=across)
        ax.text(1, place - 0.24, figure, size=8.5, ha="right", color=MUTED, transform=across)
    ax.set(xlim=(0, reach), ylim=(len(bars) - 0.55, -0.75), yticks=[])
    ax.grid(False)
    format_x(ax, np.array([0.5]))
    label_axes(ax, "test MAE", "")


def draw_ranking(ax: Axes, series: Mapping[str, Errors], marked: Sequence[str]) -> None:
    """Every series' error from best to worst, with a dot on those in `marked`."""
    measure, ranked = ranked_series(series)
    caption(ax, "Error of each series", "dots mark the series above")
    values = np.array(list(ranked.values()))
    if not np.isfinite(values).any():
        leave_empty(ax, "Nothing was scored")
        return
    ranks = np.arange(1.0, len(values) + 1)
    shown = np.array([id_ in marked for id_ in ranked])
    draw_line(ax, ranks, values, color=PREDICTION)
    ax.plot(ranks[shown], values[shown], "o", color=INK, markersize=4.5)
    format_x(ax, ranks)
    label_axes(ax, "series, best to worst", measure)
    use_log_y_if_wide(ax, values)


def draw_against_truth(ax: Axes, true: Floats, predicted: Floats, color: str, noun: str) -> None:
    """A dot for each pair, over the diagonal on which a perfect model's dots would lie."""
    usable = np.flatnonzero(np.isfinite(true) & np.isfinite(predicted))
    if not len(usable):
        leave_empty(ax, "No finite prediction" if len(true) else "Too short to be scored")
        return
    if len(usable) > MOST_DOTS:
        usable = np.random.default_rng(0).choice(usable, MOST_DOTS, replace=False)
    limits = value_limits(true, predicted)
    ax.plot(limits, limits, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
    size, alpha = (5.5, 0.85) if len(usable) < 100 else (3, 0.4)
    ax.plot(true[usable], predicted[usable], "o", color=color, ms=size, alpha=alpha, mew=0)
    ax.set(xlim=limits, ylim=limits)
    format_x(ax, true)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(Ticks(4, steps=[1, 2, 2.5, 5, 10]))
    label_axes(ax, f"true {noun}", f"predicted {noun}")


def use_log_y_if_wide(ax: Axes, values: Floats) -> None:
    values = values[np.isfinite(values)]
    if len(values) and 0 < WIDE_RANGE * values.min() < values.max():
        format_log_y(ax)
