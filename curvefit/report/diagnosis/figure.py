"""The figure of a diagnosis: forecasts against the truth, the probes, and the layer trace."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from curvefit.diagnosis.findings import Exhibits, Ladder, Probe, ScoredDiagnosis
from curvefit.report.figures.axes import finite
from curvefit.report.figures.style import (
    FAULT,
    INK,
    ORANGE,
    PREDICTION,
    TRUTH,
    new_figure,
    plain,
    styled,
)
from curvefit.text import counted, fixed

TITLES = {"height": "Half the height", "crests": "Crests drawn in", "shape": "Crests reshaped"}
WIDTH, PROBE_HEIGHT, ROW_HEIGHT = 12.0, 3.0, 0.26
# A longer trace is cut to the rows around the layer at fault, and a window to its end.
MOST_ROWS, MOST_POINTS = 40, 400


@styled()
def diagnosis_figure(found: ScoredDiagnosis) -> Figure:
    shown: Exhibits = found.exhibits
    heights = [PROBE_HEIGHT] + [PROBE_HEIGHT + 0.3] * bool(shown.probes)
    heights += [1.0 + ROW_HEIGHT * min(len(found.trace), MOST_ROWS)] * bool(found.trace)
    figure = new_figure(WIDTH, sum(heights) + 0.9)
    top, *below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    place = f" at {plain(found.layer, 30)}" if found.layer else ""
    subject = f"{plain(found.model, 50)} on {plain(found.dataset, 30)}"
    figure.suptitle(f"{found.verdict}{place}: {subject}", x=0.005, ha="left")
    figure.supxlabel(
        textwrap.fill(plain(found.cause, 600), 185), x=0.005, ha="left", fontsize=9, color=INK
    )

    _draw_forecasts(top, shown, in_time=bool(found.window))
    if shown.ladder:
        *panels, last = below[0].subplots(1, len(shown.probes) + 1)
        for ax, (name, probe) in zip(panels, shown.probes.items(), strict=True):
            _draw_probe(ax, probe, len(probe.real) - found.horizon)
            ax.set_title(f"{TITLES[name]}: response {fixed(probe.response)}")
        panels[0].set_ylabel("value")
        below[0].legend(*panels[0].get_legend_handles_labels(), loc="outside lower left", ncols=4)
        _draw_ladder(last, shown.ladder)
    if found.trace:
        _draw_trace(below[-1], found)
    return figure


def _draw_forecasts(part: SubFigure, shown: Exhibits, in_time: bool) -> None:
    course, scatter = part.subplots(1, 2, width_ratios=(3, 1))
    order = np.arange(len(shown.actual)) if in_time else np.argsort(shown.actual)
    actual, predicted = shown.actual[order], finite(shown.predicted[order])
    course.plot(actual, color=TRUTH, label="truth")
    course.plot(predicted, "-" if in_time else ".", color=PREDICTION, label="model", lw=1, ms=3)
    course.set(
        title="The first step of each forecast" if in_time else "Outputs and targets",
        xlabel="sampled windows" if in_time else "sampled examples, in order of their target",
        ylabel="value",
    )
    course.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    scatter.plot(actual, actual, color=TRUTH, linewidth=0.8)
    scatter.plot(actual, predicted, ".", color=PREDICTION, markersize=3)
    scatter.set(title="Against the truth", xlabel="truth", ylabel="model")
    scatter.locator_params(axis="x", nbins=4)


def _draw_probe(ax: Axes, probe: Probe, window: int) -> None:
    rows = np.arange(len(probe.real)) - window + 1
    past, ahead = slice(max(0, window - MOST_POINTS), window), slice(window, window + MOST_POINTS)
    size = 1 if len(rows) - window < 10 else 0.5
    ax.plot(rows[past], probe.real[past], color=TRUTH, label="real window")
    ax.plot(rows[past], probe.changed[past], color=ORANGE, label="changed window")
    ax.plot(
        rows[ahead],
        probe.real[ahead],
        "o",
        color=INK,
        fillstyle="none",
        markersize=10 * size,
        label="forecast from the real one",
    )
    ax.plot(
        rows[ahead],
        probe.changed[ahead],
        "o",
        color=FAULT,
        markersize=5 * size,
        label="forecast from the changed one",
    )
    ax.set_xlabel("rows from the window's end")


def _draw_ladder(ax: Axes, ladder: Ladder) -> None:
    ax.plot(ladder.heights, ladder.forecasts, ".-", color=PREDICTION)
    told = f"{ladder.levels} of {counted(len(ladder.heights), 'height')} told apart"
    ax.set_title(told if ladder.levels else "No finite forecast")
    ax.set(xlabel="height of a level window", ylabel="forecast")


def _draw_trace(part: SubFigure, found: ScoredDiagnosis) -> None:
    counts, senses = part.subplots(1, 2, sharey=True)
    names = [row.layer for row in found.trace]
    start = max(0, names.index(found.layer) + 5 - MOST_ROWS) if found.layer in names else 0
    rows = found.trace[start : start + MOST_ROWS]
    places = np.arange(len(rows))
    colors = [FAULT if row.layer == found.layer else PREDICTION for row in rows]
    panels = (
        (counts, "Distinct windows left", [(row.distinct, f"{row.distinct:,}") for row in rows]),
        (
            senses,
            "Sensitivity to the probe (1 at the input)",
            [(row.sensitivity or 0, fixed(row.sensitivity)) for row in rows],
        ),
    )
    for ax, title, bars in panels:
        lengths, labels = zip(*bars, strict=True)
        ax.bar_label(ax.barh(places, lengths, 0.7, color=colors), labels, padding=3, fontsize=8)
        ax.set(title=title, xlim=(0, 1.12 * max(*lengths, 1)))
        ax.grid(axis="y", visible=False)
    counts.set_yticks(places, [f"{plain(row.layer, 28)}  {row.shape}" for row in rows])
    counts.invert_yaxis()
    for label, color in zip(counts.get_yticklabels(), colors, strict=True):
        label.set_color(FAULT if color == FAULT else INK)
