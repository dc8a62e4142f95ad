"""The figure that a job leaves in its run. A drawing that fails never costs the run."""

from collections.abc import Iterator
from contextlib import contextmanager

from curvefit.progress import Monitor
from curvefit.report.lookup import document_of
from curvefit.runs.folder import Run
from curvefit.runs.ownership import PLOT


@contextmanager
def sparing_the_run(monitor: Monitor) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The numbers are stored, and are worth more than any picture.
        reason = str(error).rstrip(".") or type(error).__name__
        monitor.note(f"The run is whole, but its figure could not be drawn: {reason}.")


def draw_run(run: Run, monitor: Monitor) -> None:
    """Of a finished run."""
    with sparing_the_run(monitor):
        from curvefit.report.figures.style import save_figure

        if figure := document_of(run).figure:
            save_figure(figure(()), run.path / PLOT)
