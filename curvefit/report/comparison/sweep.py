"""Peak response and error against a swept setting."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from curvefit.forecasting.results import CompareRecord, Result
from curvefit.report import scores
from curvefit.report.comparison import sentences
from curvefit.report.figures import measures
from curvefit.report.figures.axes import inches_wide, value_limits
from curvefit.report.figures.sheet import Sheet, caption, label_axes
from curvefit.report.figures.style import FAULT, MUTED, PALETTE, plain

DASHED = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (4, 3))}


def draw_sweep(sheet: Sheet, record: CompareRecord, peaked: Sequence[str]) -> None:
    """One row: the peak response on each dataset in `peaked`, then the error on every dataset."""
    groups = sentences.by_dataset(record)
    panels = iter(sheet.row([1] * (len(peaked) + len(groups))))
    for name in peaked:
        ax, results = next(panels), groups[name]
        caption(ax, f"Peak response on {name}", "1 follows the peaks, 0 ignores them")
        responses = np.array([result.peak_response for result in results], dtype=float)
        ax.axhline(1, **DASHED)  # type: ignore[arg-type]
        _draw_lines(ax, results, responses, np.full(len(results), np.nan))
        ax.set_ylim(value_limits(np.array([0.0, 1.0]), responses))
        label_axes(ax, str(record.sweep), "peak response")
    for name, results in groups.items():
        ax = next(panels)
        errors = np.array([result.test and result.test.mae for result in results], dtype=float)
        spreads = np.array([r.spread and r.spread.mae for r in results], dtype=float)
        _draw_lines(ax, results, errors, spreads)
        measures.use_log_y_if_wide(ax, errors)
        whiskers = "; whiskers are one sd" if np.isfinite(spreads).any() else ""
        caption(ax, f"Error on {name}", f"crosses mark faults{whiskers}")
        label_axes(ax, str(record.sweep), "test MAE")


def _draw_lines(
    ax: Axes, results: Sequence[Result], values: np.ndarray, spreads: np.ndarray
) -> None:
    """A line for each model."""
    places = _place_settings(ax, [result.value for result in results])
    models = np.array([result.model for result in results])
    faulty = np.array([scores.is_fault(result.verdict) for result in results])
    colors = cycle(color for color in PALETTE if color != FAULT)
    for model, color in zip(dict.fromkeys(models), colors, strict=False):
        own = np.flatnonzero(models == model)
        own = own[np.argsort(places[own])]
        ax.plot(places[own], values[own], "o-", color=color, markersize=5, label=plain(model, 20))
        low, high = values[own] - spreads[own], values[own] + spreads[own]
        ax.vlines(places[own], np.maximum(low, values[own] / 10), high, color=color, linewidth=1)
    ax.plot(places[faulty], values[faulty], "X", color=FAULT, markersize=10, mec="white", mew=0.6)
    if len(set(models)) > 1:
        ax.legend(handlelength=1.4)


def _place_settings(ax: Axes, settings: Sequence[object]) -> np.ndarray:
    """Each setting's place along x: evenly spaced, with numbers in their order."""
    distinct = list(dict.fromkeys(settings))
    if all(isinstance(setting, int | float) for setting in distinct):
        distinct.sort()  # type: ignore[call-overload]
    names = [plain(f"{one:g}" if isinstance(one, float) else one, 12) for one in distinct]
    stride = 1 + int(len(names) * (max(map(len, names)) + 1) / (14 * inches_wide(ax)))
    ax.set_xticks(range(0, len(names), stride), names[::stride])
    ax.set_xlim(-0.4, len(names) - 0.6)
    return np.array([distinct.index(setting) for setting in settings])
