"""A figure laid out by arithmetic, in inches: matplotlib's layout engines draw it all twice."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, Transform

from curvefit.report.figures.axes import format_y, inches_wide
from curvefit.report.figures.style import INK, MUTED, new_figure, plain

WIDTH, NARROW_WIDTH, NARROW_HEIGHT = 12.0, 4.2, 2.0
EDGE, HEADER = 0.25, 0.72
# The room around each panel: left for the y labels, above for two lines, below for the x labels.
LEFT, ABOVE, BELOW = 0.82, 0.52, 0.52
# Characters that fit in an inch.
TITLE_DENSITY, NOTE_DENSITY = 11, 15


_narrow = ContextVar("narrow", default=False)


@contextmanager
def narrow_sheets() -> Iterator[None]:
    """For a phone: each panel gets a row of its own, and the page around it gives the title."""
    token = _narrow.set(True)
    try:
        yield
    finally:
        _narrow.reset(token)


class Sheet:
    """A title over rows of panels. `heights` are those of the panels in each row."""

    def __init__(self, title: str, subtitle: str, heights: Sequence[float]) -> None:
        self._heights, self._narrow = list(heights), _narrow.get()
        self._width = NARROW_WIDTH if self._narrow else WIDTH
        self._used = HEADER
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self.figure = new_figure(self._width, HEADER, layout="none")
        if not self._narrow:
            self.figure.text(
                0, 1, plain(title, 56), size=14, weight="bold", transform=self._moved(EDGE, 0.36)
            )
            self.figure.text(
                0, 1, plain(subtitle, 165), size=9.5, color=MUTED, transform=self._moved(EDGE, 0.6)
            )

    def row(self, weights: Sequence[float]) -> list[Axes]:
        """The next row's panels, with widths in the proportion of `weights`."""
        height = self._heights.pop(0)
        if self._narrow:
            return [self._line([1], min(height, NARROW_HEIGHT))[0] for _ in weights]
        return self._line(weights, height)

    def legend(self, keys: Sequence[Artist]) -> None:
        """One key for the whole figure, beside the title."""
        self.figure.legend(
            handles=keys,
            loc="upper right",
            bbox_to_anchor=(1, 1),
            bbox_transform=self._moved(-EDGE, 0.16),
            ncols=2 if self._narrow else len(keys),
            borderaxespad=0,
            columnspacing=1.4,
            handlelength=1.6,
        )

    def _line(self, weights: Sequence[float], height: float) -> list[Axes]:
        """The figure grows downwards, so every panel is placed again."""
        unit = (self._width - 1.4 * EDGE - LEFT * len(weights)) / sum(weights)
        panels, left = [self.figure.add_axes((0, 0, 1, 1)) for _ in weights], EDGE / 2.5 + LEFT
        for ax, weight in zip(panels, weights, strict=True):
            self._boxes[ax] = (left, self._used + ABOVE + height, unit * weight, height)
            left += unit * weight + LEFT
        self._used += ABOVE + height + BELOW
        total = self._used + EDGE / 2
        self.figure.set_figheight(total)
        for ax, (left, drop, wide, high) in self._boxes.items():
            ax.set_position(
                (left / self._width, 1 - drop / total, wide / self._width, high / total)
            )
        for ax in panels:
            format_y(ax)
        return panels

    def _moved(self, right: float, down: float) -> Transform:
        shift = ScaledTranslation(right, -down, self.figure.dpi_scale_trans)
        return self.figure.transFigure + shift


def caption(ax: Axes, title: str, note: str = "", flag: str = "", color: str = INK) -> None:
    """A panel's title, a line of detail under it, and a coloured `flag` at its right."""
    width = inches_wide(ax)
    ax.set_title(plain(title, int(width * TITLE_DENSITY) - len(flag) + (-2 if flag else 3)), pad=17)
    above = {"xycoords": "axes fraction", "textcoords": "offset points"}
    note = _fitted(note, int((width + EDGE) * NOTE_DENSITY))
    ax.annotate(note, (0, 1), (0, 5), size=8.5, color=MUTED, **above)  # type: ignore[arg-type]
    if flag:
        ax.annotate(flag, (1, 1), (0, 17), size=10, weight="bold", color=color, ha="right", **above)  # type: ignore[arg-type]


def _fitted(note: str, room: int) -> str:
    """Whole parts are left out first, since a number with its middle cut out would mislead."""
    while len(note) > room and (first := re.fullmatch(r"(.+)(  ·  |,   ).*", note)):
        note = first[1]
    return plain(note, room)


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(plain(x, int(inches_wide(ax) * TITLE_DENSITY)), labelpad=3)
    ax.set_ylabel(plain(y, int(ax.bbox.height / ax.figure.dpi * NOTE_DENSITY) + 4), labelpad=4)


def leave_empty(ax: Axes, reason: str) -> None:
    """Say why a panel has nothing to show."""
    ax.set(xticks=[], yticks=[], facecolor="#f6f7f8")
    ax.spines[:].set_visible(False)
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=MUTED, transform=ax.transAxes)
