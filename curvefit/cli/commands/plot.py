from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import output_option, run_argument


@click.command(cls=Command, epilog="Example: curvefit plot runs/tides -o tides.svg")
@run_argument
@output_option
@click.option("--id", "ids", multiple=True, help="A series to draw. Repeat it for several.")
@click.option("--show", is_flag=True, help="Open a window.")
def plot(run: Path | None, output: Path | None, ids: tuple[str, ...], show: bool) -> None:
    """Redraw a run as PNG, SVG or PDF.

    RUN defaults to the latest, and the file to the run's own plot.png.
    """
    from curvefit.cli import console
    from curvefit.forecasting.storage import PLOT
    from curvefit.jobs.plot import run_figure
    from curvefit.report.figures.style import save_figure, show_figure
    from curvefit.runs.catalogue import slug

    chosen = console.chosen_run(run)
    figure = run_figure(chosen, ids)
    if output or not show:
        path = output or chosen.path / (f"plot-{slug(' '.join(ids))}.png" if ids else PLOT)
        save_figure(figure, path)
        console.say(str(path))
    if show:
        show_figure(figure)
