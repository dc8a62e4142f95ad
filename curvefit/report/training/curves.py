"""Panels that show one series of a training along its x axis."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from curvefit.data.arrays import Axis, Floats
from curvefit.data.series import Dataset, Series
from curvefit.forecasting.drawing import Track
from curvefit.forecasting.storage import StoredTraining
from curvefit.report.figures.axes import draw_band, draw_line, format_x, inches_wide, value_limits
from curvefit.report.figures.sheet import label_axes, leave_empty
from curvefit.report.figures.style import GREEN, INK, MUTED, ORANGE, PREDICTION, SKY, TRUTH

FORECAST = GREEN
# With no more points than this to an inch, each gets a dot.
SPARSE = 14


@dataclass(frozen=True)
class SeriesView:
    """One series, with the rows at which its three parts end, and its forecasts."""

    dataset: Dataset
    series: Series
    ends: tuple[int, int, int]
    test: Track
    future: Track

    @classmethod
    def of(cls, stored: StoredTraining, index: int) -> "SeriesView":
        drawing = stored.drawing
        ends = (drawing.train_end[index], drawing.validation_end[index], drawing.test_end[index])
        return cls(
            stored.dataset,
            stored.dataset.series[index],
            (int(ends[0]), int(ends[1]), int(ends[2])),
            _part(drawing.test, *np.searchsorted(drawing.test.which, [index, index + 1])),
            _part(drawing.future, *np.searchsorted(drawing.future.which, [index, index + 1])),
        )

    def truth(self, start: int = 0, stop: int | None = None) -> tuple[Axis, Floats]:
        """x and y, with NaN where nothing was observed."""
        rows = slice(max(start, 0), stop)
        y, observed = self.series.y[rows], self.series.observed[rows]
        return self.series.x[rows], y if observed.all() else np.where(observed, y, np.nan)

    @property
    def actual(self) -> Floats:
        """The truth at each point of `test`."""
        return np.where(self.series.observed[self.test.row], self.series.y[self.test.row], np.nan)

    @property
    def future_x(self) -> Axis:
        count = len(self.future.row)
        return self.dataset.step.after(self.series.x, count) if count else self.series.x[:0]


def draw_overview(ax: Axes, curve: SeriesView) -> None:
    """The whole series over its three parts, with the test predictions and the forecast."""
    x, y = curve.truth()
    draw_line(ax, x, y, color=TRUTH, linewidth=1.1)
    draw_line(ax, x[curve.test.row], curve.test.prediction, color=PREDICTION, linewidth=0.9)
    future = curve.future
    _draw_track(ax, curve.future_x, future, FORECAST, linewidth=1.1)
    parts = zip(("train", "validation", "test"), (0, *curve.ends), curve.ends, strict=False)
    for (name, start, stop), color in zip(parts, ("none", ORANGE, SKY), strict=True):
        if stop > start:
            left, right = x[max(start - 1, 0)], x[stop - 1]
            ax.axvspan(left, right, facecolor=color, alpha=0.12, linewidth=0, zorder=0)
            if (stop - start) / (len(x) + len(future.row)) * inches_wide(ax) > 0.062 * len(name):
                place = (left + (right - left) / 2, 0.97)
                along = ax.get_xaxis_transform()
                ax.text(*place, name, size=8, color=MUTED, ha="center", va="top", transform=along)
    low, high = value_limits(
        y, curve.test.prediction, future.prediction, future.lower, future.upper
    )
    _finish(ax, curve, (low, high + (high - low) / 10))


def draw_close_up(
    ax: Axes, curve: SeriesView, rows: int, color: str = PREDICTION, band: bool = True
) -> None:
    """The predictions over the truth, for the `rows` rows that end the test part."""
    if not len(curve.test.row):
        leave_empty(ax, "Too short to be scored")
        return
    stop = int(curve.test.row[-1]) + 1
    x, y = curve.truth(stop - rows, stop)
    test = _part(curve.test, int(np.searchsorted(curve.test.row, stop - rows)), None)
    _draw_truth(ax, x, y)
    _draw_track(ax, curve.series.x[test.row], test, color, band=band)
    bounds = (test.lower, test.upper) if band else ()
    low, high = value_limits(y, test.prediction, *bounds)
    _finish(ax, curve, (low, high))
    _count_unseen(ax, test.prediction, low, high)


def draw_forecast(ax: Axes, curve: SeriesView, rows: int) -> None:
    """The last `rows` rows, and the forecast that follows them."""
    future = curve.future
    if not len(future.row):
        leave_empty(ax, "Needs future inputs:\nuse curvefit predict")
        return
    x, y = curve.truth(len(curve.series) - rows)
    _draw_truth(ax, x, y)
    ax.axvline(x[-1], color=MUTED, linewidth=0.7, linestyle=":")
    joint = np.append(x[-1:], curve.future_x[:1]), np.append(y[-1:], future.prediction[:1])
    ax.plot(*joint, color=FORECAST, linewidth=1, linestyle=":")
    _draw_track(ax, curve.future_x, future, FORECAST)
    low, high = value_limits(y, future.prediction, future.lower, future.upper)
    _finish(ax, curve, (low, high))
    _count_unseen(ax, future.prediction, low, high)


def draw_residuals(ax: Axes, curve: SeriesView) -> None:
    residuals = curve.actual - curve.test.prediction
    if not np.isfinite(residuals).any():
        leave_empty(ax, "No finite prediction" if len(residuals) else "Too short to be scored")
        return
    x = curve.series.x[curve.test.row]
    ax.axhline(0, color=INK, linewidth=0.7)
    draw_line(ax, x, residuals, color=PREDICTION, linewidth=0.9, **_dots(ax, len(x)))
    reach = max(map(abs, value_limits(residuals)))
    _finish(ax, curve, (-reach, reach))
    label_axes(ax, curve.dataset.x_name, "actual − predicted")


def line_key(label: str, color: str) -> Artist:
    return Line2D([], [], color=color, linewidth=2.6 if color == TRUTH else 1.6, label=label)


def band_key(label: str) -> Artist:
    return Patch(color=PREDICTION, alpha=0.2, linewidth=0, label=label)


def _draw_truth(ax: Axes, x: Axis, y: Floats) -> None:
    """Broad, so that it shows on both sides of a prediction that lies exactly on it."""
    roomy = len(x) < 150 * inches_wide(ax)
    draw_line(ax, x, y, color=TRUTH, linewidth=2.8 if roomy else 1.4, alpha=0.7)


def _draw_track(
    ax: Axes, x: Axis, track: Track, color: str, linewidth: float = 1.3, band: bool = True
) -> None:
    if band and len(x):
        draw_band(ax, x, track.lower, track.upper, color)
    dots = {"marker": "o", "markersize": 4} if len(x) == 1 else {}
    draw_line(ax, x, track.prediction, color=color, linewidth=linewidth, **dots)


def _dots(ax: Axes, points: int) -> dict[str, object]:
    return {"marker": "o", "markersize": 2.5} if points <= SPARSE * inches_wide(ax) else {}


def _finish(ax: Axes, curve: SeriesView, limits: tuple[float, float]) -> None:
    x = curve.series.x[:100]
    ax.margins(x=0.015)
    ax.set_ylim(limits)
    format_x(ax, x, getattr(curve.dataset.step.shown(x), "tz", None))
    label_axes(ax, curve.dataset.x_name, curve.dataset.y_name)


def _count_unseen(ax: Axes, predictions: Floats, low: float, high: float) -> None:
    if unseen := np.count_nonzero(~((predictions >= low) & (predictions <= high))):
        note = f"{unseen:,} of {len(predictions):,} undefined or off the scale"
        paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2}
        ax.text(0.98, 0.05, note, size=8, ha="right", bbox=paper, transform=ax.transAxes)


def _part(track: Track, start: int, stop: int | None) -> Track:
    return Track(**{name: values[start:stop] for name, values in vars(track).items()})
