from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import output_option, run_argument


@click.command(cls=Command, epilog="Example: curvefit report runs/sales -o sales.html")
@run_argument
@output_option("The report, as .html or .xlsx.")
def report(run: Path | None, output: Path | None) -> None:
    """Write a run as one web page (.html) or workbook (.xlsx).

    RUN defaults to the latest, and the file to report.html in the run's folder.
    """
    from curvefit.cli import console
    from curvefit.jobs.report import report as write_report

    chosen = console.chosen_run(run)
    with console.terminal_monitor():
        path = write_report(chosen, output)
    console.say(str(path))
