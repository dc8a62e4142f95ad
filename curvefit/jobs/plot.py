"""Redraw a run from what it stored."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from curvefit.errors import RunError
from curvefit.report.figures.style import save_figure, show_figure
from curvefit.report.lookup import Subject, document_of, opened
from curvefit.runs.guard import require_writable


def plot(
    run: Subject = None,
    output: str | PathLike[str] | None = None,
    *,
    ids: Sequence[str] = (),
    show: bool = False,
) -> Figure:
    """The figure of a run, a result or the latest run, also saved where `output` names a file.

    `show` opens a window, and waits until it is closed.
    """
    subject = opened(run)
    require_writable(output or None, subject, redraw=True)
    document = document_of(subject)
    if document.figure is None:
        raise RunError(f"'{document.title}' has no figure. 'curvefit report' writes its tables.")
    figure = document.figure([str(one) for one in (ids if np.ndim(ids) else [ids])])
    if output:
        save_figure(figure, Path(output))
    if show:
        show_figure(figure)
    return figure
