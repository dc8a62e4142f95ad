"""The figure of an explanation: a series and its forecast, over each of its parts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from curvefit.data.arrays import Floats
from curvefit.data.steps import Step
from curvefit.forecasting.chain.effects import RESERVED, part_name
from curvefit.forecasting.chain.repairs import TREND
from curvefit.forecasting.explanation.effects import LASTING, effects_of
from curvefit.forecasting.explanation.results import Anomaly, Explanation, Shift, findings
from curvefit.forecasting.explanation.source import MODEL, Decomposition, Explained
from curvefit.forecasting.explanation.structure import is_season, period_of
from curvefit.report.explanation.document import BUILT_IN, PREPOSITIONS, effect_sentence
from curvefit.report.figures.axes import draw_line, format_x, inches_wide, value_limits
from curvefit.report.figures.sheet import Sheet, caption
from curvefit.report.figures.style import FAULT, MUTED, PREDICTION, TRUTH, styled
from curvefit.report.training.curves import FORECAST, line_key

MOST_PARTS = 10
# A season that is not the calendar's is drawn over this many of its cycles.
CYCLES = 3
# The trend's panel spans this share of its level either way, so that a level trend looks level.
LEAST_ROOM = 0.1
# Characters of tick labels that fit in an inch.
LABEL_DENSITY = 9


@styled()
def explanation_figure(explanation: Explanation, ids: Sequence[str] = ()) -> Figure:
    """Of one series: the first of `ids`, or else the largest."""
    source = explanation.source.only(ids[:1])
    dataset = source.dataset
    index = max(source.chains, key=lambda place: np.abs(dataset.series[place].y).mean())
    series, whole = dataset.series[index], source.decomposition(index)
    alone = source.only([series.id])

    parts = {name: one for name, one in whole.parts.items() if name == TREND or one.any()}
    kept = sorted(parts, key=lambda name: (name != TREND, -np.ptp(parts[name])))[:MOST_PARTS]
    names = [name for name in parts if name in kept]
    which = f"{series.id}, the largest of {len(source.chains):,} series; --id chooses another"
    subtitle = [
        dataset.name,
        which if len(source.chains) > 1 else series.id * bool(dataset.id_name),
    ]
    rows = -(-len(names) // 2)
    title = f"What drives {dataset.y_name}"
    sheet = Sheet(title, "  ·  ".join(filter(None, subtitle)), [2.3] + [1.25] * rows)
    keys = _draw_whole(sheet.row([1])[0], whole, alone, index)
    notes = _notes(alone, explanation.level)
    for first in range(0, len(names), 2):
        pair = names[first : first + 2]
        for ax, name in zip(sheet.row([1] * len(pair)), pair, strict=True):
            is_ours = RESERVED.fullmatch(name) or name in BUILT_IN
            caption(ax, name.capitalize() if is_ours else name, notes.get(name, ""))
            if len(own := whole.profiles.get(name, {})) > 1:
                _draw_profile(ax, own)
            else:
                shown = _rows_shown(name, whole, alone, index)
                _draw_split(ax, whole, parts[name], dataset.step, shown)
            if name == TREND:
                room = LEAST_ROOM * np.abs(parts[name]).mean() * np.array([-1, 1])
                ax.set_ylim(*value_limits(np.append(parts[name], parts[name].mean() + room)))
    sheet.legend(keys)
    return sheet.figure


def _draw_whole(ax: Axes, whole: Decomposition, source: Explained, index: int) -> list[Artist]:
    x, actual = whole.series.x, whole.actual
    caption(ax, "The series, and the sum of its parts")
    draw_line(ax, x[: whole.past], actual[: whole.past], TRUTH, linewidth=1.6)
    _draw_split(ax, whole, whole.prediction, source.dataset.step, slice(0, len(x)))
    keys = [
        line_key("actual", TRUTH),
        line_key("parts", PREDICTION),
        line_key("forecast", FORECAST),
    ]
    found = list(findings(source, index))
    odd = [row for row, one in found if isinstance(one, Anomaly)]
    # One typo must not flatten the rest, so it is marked at the panel's edge.
    low, high = value_limits(np.append(np.delete(actual, odd), whole.prediction))
    ax.set_ylim(low, high)
    if odd:
        mark = {"marker": "o", "markersize": 5, "linestyle": "", "color": FAULT}
        ax.plot(x[odd], actual[odd].clip(low, high), clip_on=False, **mark)  # type: ignore[arg-type]
        keys.append(Line2D([], [], label="anomaly", **mark))  # type: ignore[arg-type]
    if shifts := [row for row, one in found if isinstance(one, Shift)]:
        ax.vlines(x[shifts], low, high, color=FAULT, linestyle="--", linewidth=1)
        keys.append(Line2D([], [], label="shift", color=FAULT, linestyle="--", linewidth=1))
    for repair in (one for one in source.repairs(index) if one.kind == "disruption"):
        first, last = x[repair.rows(whole.series)][[0, -1]]
        keys.append(
            ax.axvspan(first, last, color=FAULT, alpha=0.15, linewidth=0, label="disruption")
        )
    return keys


def _draw_split(ax: Axes, whole: Decomposition, values: Floats, step: Step, rows: slice) -> None:
    x, past = whole.series.x, whole.past
    draw_line(ax, x[rows.start : past], values[rows.start : past], PREDICTION, linewidth=1.0)
    if past < len(x):
        ahead = slice(past - 1, rows.stop)
        draw_line(ax, x[ahead], values[ahead], FORECAST, linewidth=1.2)
        ax.axvline(x[past - 1], color=MUTED, linewidth=0.6)
    ax.set_ylim(*value_limits(values[rows]))
    format_x(ax, x[rows], getattr(step.shown(x[:1]), "tz", None))


def _draw_profile(ax: Axes, profile: dict[str, float]) -> None:
    labels = [label if ":" in label else label[:3] for label in profile]
    ax.bar(range(len(profile)), [*profile.values()], color=PREDICTION, width=0.7, zorder=2)
    every = -(-len(labels) * len(labels[0]) // int(inches_wide(ax) * LABEL_DENSITY))
    ax.set_xticks(range(0, len(labels), every), labels[::every])
    ax.grid(visible=False, axis="x")


def _rows_shown(name: str, whole: Decomposition, source: Explained, index: int) -> slice:
    rows, past, periods = len(whole.series), whole.past, source.chains[index].periods
    if name == MODEL:
        return slice(past - 1, rows)
    if not is_season(name):
        return slice(0, rows)
    period = period_of(name, periods, source.dataset.step)
    return slice(max(past - round(CYCLES * period), 0), min(past + round(CYCLES * period), rows))


def _notes(source: Explained, level: float) -> dict[str, str]:
    """The line under each part's title."""
    notes = {MODEL: "What the forecast has beyond the other parts"}
    notes |= dict.fromkeys(PREPOSITIONS, "What it adds to the trend, in its last cycle")
    # Each part gets the sentence of its lasting effect, or else of its largest.
    effects = sorted(
        effects_of(source, level).items(),
        key=lambda pair: (pair[0].endswith(LASTING), abs(pair[1].absolute)),
    )
    for name, effect in effects:
        notes[part_name(effect.source)] = effect_sentence(name, effect, source.dataset.y_name)
    return notes
