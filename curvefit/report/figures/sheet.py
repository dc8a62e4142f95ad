"""A figure laid out by arithmetic, in inches: matplotlib's layout engines draw it all twice."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from curvefit.report.figures.axes import format_y, inches_wide
from curvefit.report.figures.style import INK, MUTED, new_figure, plain

WIDTH = 12.0
EDGE, HEADER = 0.25, 0.72
# The room around each panel: left for the y labels, above for two lines, below for the x labels.
LEFT, ABOVE, BELOW = 0.82, 0.52, 0.52
# Characters that fit in an inch.
TITLE_DENSITY, NOTE_DENSITY = 11, 15


class Sheet:
    """A title over rows of panels. `heights` are those of the panels in each row."""

    def __init__(self, title: str, subtitle: str, heights: Sequence[float]) -> None:
        self._heights = list(heights)
        height = HEADER + sum(heights) + len(heights) * (ABOVE + BELOW) + EDGE / 2
        self.figure = new_figure(WIDTH, height, layout="none")
        self._top = height - HEADER
        for text, drop, style in (
            (plain(title, 56), 0.36, {"size": 14, "weight": "bold"}),
            (plain(subtitle, 165), 0.6, {"size": 9.5, "color": MUTED}),
        ):
            self.figure.text(EDGE / WIDTH, 1 - drop / height, text, fontdict=style)

    def row(self, weights: Sequence[float]) -> list[Axes]:
        """The next row's panels, with widths in the proportion of `weights`."""
        height, total = self._heights.pop(0), self.figure.get_figheight()
        bottom = self._top - ABOVE - height
        self._top = bottom - BELOW
        unit = (WIDTH - 1.4 * EDGE - LEFT * len(weights)) / sum(weights)
        panels, left = [], EDGE / 2.5 + LEFT
        for weight in weights:
            box = (left / WIDTH, bottom / total, unit * weight / WIDTH, height / total)
            panels.append(self.figure.add_axes(box))
            format_y(panels[-1])
            left += unit * weight + LEFT
        return panels

    def legend(self, keys: Sequence[Artist]) -> None:
        """One key for the whole figure, beside the title."""
        corner = (1 - EDGE / WIDTH, 1 - 0.16 / self.figure.get_figheight())
        self.figure.legend(
            handles=keys,
            loc="upper right",
            bbox_to_anchor=corner,
            ncols=len(keys),
            borderaxespad=0,
            columnspacing=1.4,
            handlelength=1.6,
        )


def caption(ax: Axes, title: str, note: str = "", flag: str = "", color: str = INK) -> None:
    """A panel's title, a line of detail under it, and a coloured `flag` at its right."""
    width = inches_wide(ax)
    ax.set_title(plain(title, int(width * TITLE_DENSITY) - len(flag) + (-2 if flag else 3)), pad=17)
    above = {"xycoords": "axes fraction", "textcoords": "offset points"}
    note = plain(note, int((width + EDGE) * NOTE_DENSITY))
    ax.annotate(note, (0, 1), (0, 5), size=8.5, color=MUTED, **above)  # type: ignore[arg-type]
    if flag:
        ax.annotate(flag, (1, 1), (0, 17), size=10, weight="bold", color=color, ha="right", **above)  # type: ignore[arg-type]


def label_axes(ax: Axes, x: str, y: str) -> None:
    ax.set_xlabel(plain(x, int(inches_wide(ax) * TITLE_DENSITY)), labelpad=3)
    ax.set_ylabel(plain(y, int(ax.bbox.height / ax.figure.dpi * NOTE_DENSITY) + 4), labelpad=4)


def leave_empty(ax: Axes, reason: str) -> None:
    """Say why a panel has nothing to show."""
    ax.set(xticks=[], yticks=[], facecolor="#f6f7f8")
    ax.spines[:].set_visible(False)
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=MUTED, transform=ax.transAxes)
