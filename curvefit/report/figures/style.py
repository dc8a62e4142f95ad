"""The look that all figures share, and how a figure reaches a file or a window."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from curvefit.errors import RunError
from curvefit.report.figures.fonts import add_fallback_fonts
from curvefit.runs.files import atomic, require_figure_suffix
from curvefit.text import printable, shortened

# Okabe and Ito's colours, which stay apart under each common kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY = "#cc79a7", "#56b4e9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
INK, MUTED, FAINT = "#1f2328", "#62686f", "#e6e8eb"
TRUTH, PREDICTION, FAULT = "#8b9199", BLUE, VERMILION

DPI = 130
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=PALETTE),
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.formatter.limits": (-4, 7),
    "axes.formatter.offset_threshold": 6,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "lines.linewidth": 1.4,
    "figure.titlesize": 13,
    "figure.titleweight": "bold",
    "text.usetex": False,
    "text.parse_math": True,
    "timezone": "UTC",
    "agg.path.chunksize": 10_000,
    "pdf.fonttype": 42,
    "svg.hashsalt": "curvefit",
}


@contextmanager
def styled() -> Iterator[None]:
    """Decorate a function that builds a figure. The caller's own rcParams are left alone."""
    fonts = logging.getLogger("matplotlib.font_manager")
    level = fonts.level
    fonts.setLevel(logging.ERROR)
    try:
        with matplotlib.rc_context(STYLE), warnings.catch_warnings():
            # A character that no installed font holds is drawn as a box, which says enough.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            yield
    finally:
        fonts.setLevel(level)


def new_figure(width: float, height: float, layout: str = "constrained") -> Figure:
    """A figure, sized in inches, that pyplot does not know. Call it under `styled`."""
    return _Figure(figsize=(width, height), layout=layout, facecolor="white")  # type: ignore[arg-type]


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook knows how to show a figure only once pyplot has been used in it."""
        return figure_bytes(self, "png")


def plain(text: object, limit: int = 60) -> str:
    """Users' text as a label of at most `limit` characters, in which `$` starts no formula."""
    label = shortened(printable(text), limit).replace("$", r"\$")
    # A legend drops a label that starts with an underscore; a zero-width space keeps it.
    return f"\u200b{label}" if label.startswith("_") else label


def save_figure(figure: Figure, path: Path) -> None:
    """Write PNG, SVG or PDF, as the suffix of `path` says."""
    require_figure_suffix(path)
    # Drawn in memory: on a full disk, matplotlib's PDF writer hides the cause under its own error.
    content = figure_bytes(figure, path.suffix[1:].lower())
    with atomic(path) as draft:
        draft.write_bytes(content)


@styled()
def figure_bytes(figure: Figure, kind: str, **options: Any) -> bytes:
    add_fallback_fonts(figure)
    stream = BytesIO()
    figure.savefig(stream, format=kind, dpi=max(DPI, figure.dpi), **options)
    return stream.getvalue()


@styled()
def show_figure(figure: Figure) -> None:
    """Open a window, and wait until it is closed."""
    from matplotlib import pyplot

    add_fallback_fonts(figure)
    try:
        # Pyplot adopts only a figure that it believes it has made.
        pyplot.figure(FigureClass=lambda **_: figure)  # type: ignore[arg-type]
        opened = figure.canvas.required_interactive_framework is not None
    except ImportError:
        opened = False
    if not opened:
        pyplot.close(figure)
        raise RunError(
            "Cannot open a window: there is no display, or Python has neither Tk nor Qt. "
            "Write a file instead, with -o plot.png."
        )
    pyplot.show()
