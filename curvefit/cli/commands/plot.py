from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import output_option, run_argument


@click.command(cls=Command, epilog="Example: curvefit plot runs/tides -o tides.svg")
@run_argument
@output_option("The figure, as .png, .svg or .pdf.")
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="A series to draw. Repeat it for several."
)
@click.option("--show", is_flag=True, help="Open a window.")
def plot(run: Path | None, output: Path | None, ids: tuple[str, ...], show: bool) -> None:
    """Redraw a run as PNG, SVG or PDF.

    RUN defaults to the latest, and the file to the run's own plot.png.
    """
    from curvefit.cli import console
    from curvefit.jobs.plot import plot as draw
    from curvefit.report.figures.style import show_figure
    from curvefit.runs.catalogue import slug
    from curvefit.runs.ownership import PLOT

    chosen = console.chosen_run(run)
    if not (output or show):
        output = chosen.path / (f"plot-{slug(' '.join(ids))}.png" if ids else PLOT)
    with console.terminal_monitor():
        figure = draw(chosen, output, ids=ids)
    if output:
        console.say(str(output))
    if show:
        show_figure(figure)
