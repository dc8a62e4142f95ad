"""Redraw a run from what it stored."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from matplotlib.figure import Figure

from curvefit.errors import ConfigError
from curvefit.forecasting.storage import load_comparison, load_training
from curvefit.report.figures.style import save_figure
from curvefit.runs.catalogue import open_run
from curvefit.runs.folder import Run


def plot(
    run: str | PathLike[str] | None = None,
    output: str | PathLike[str] | None = None,
    *,
    ids: Sequence[str] = (),
) -> Figure:
    """The figure of a run, or of the latest one, also saved where `output` names a file."""
    figure = run_figure(open_run(run), [ids] if isinstance(ids, str) else list(map(str, ids)))
    if output:
        save_figure(figure, Path(output))
    return figure


def run_figure(run: Run, ids: Sequence[str] = ()) -> Figure:
    kind = run.manifest.kind
    if kind == "fit":
        from curvefit.formula.stored import fit_figure

        return fit_figure(run, ids)
    if kind == "train":
        from curvefit.report.training.figure import training_figure

        return training_figure(load_training(run), ids)
    if ids:
        raise ConfigError(
            f"--id picks series of one training. Name one in {run.path / 'trainings'}."
        )
    from curvefit.report.comparison.figure import comparison_figure

    return comparison_figure(load_comparison(run))
