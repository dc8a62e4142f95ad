from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import json_option, level_option, output_option, run_argument


@click.command(cls=Command, epilog="Example: curvefit explain runs/sales -o parts.png")
@run_argument
@output_option("Write the parts as a table such as .csv, or draw them as .png, .svg or .pdf.")
@click.option(
    "--id", "ids", multiple=True, metavar="ID", help="A series to explain. Repeat it for several."
)
@level_option(90)
@json_option
def explain(
    run: Path | None, output: Path | None, ids: tuple[str, ...], level: float | None, as_json: bool
) -> None:
    """Say why: trend, seasons, holidays, drivers and anomalies.

    RUN is a forecast or a training, by default the latest.
    """
    from curvefit.cli import console
    from curvefit.jobs.explain import LEVEL, explain_run
    from curvefit.report.lookup import document_of

    chosen = console.chosen_run(run)
    with console.terminal_monitor() as monitor:
        explanation = explain_run(chosen, output, ids, LEVEL if level is None else level, monitor)
    if as_json:
        console.print_json(explanation)
        return
    console.show(document_of(explanation))
    if output:
        console.say_files(None, output)
    else:
        console.say("", "-o parts.png draws the parts, and -o parts.csv writes them.")
