from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command

FAULT_STATUS = 3


@click.command(
    cls=Command, epilog="Example: curvefit diagnose model.keras --data tides.csv -o probes.png"
)
@click.argument("model", required=False, metavar="[RUN | MODEL.keras | MODEL.h5]")
@click.option(
    "--data",
    type=click.Path(allow_dash=True, readable=False),
    metavar="DATA",
    help="A series, a table, or an .npz of X and y. A Keras model needs it.",
)
@click.option(
    "--scaler",
    metavar="SCALER",
    help="How the values were scaled for training: standard, minmax, symmetric, maxabs, "
    "OFFSET,SCALE or a JSON file.",
)
@options.output_option("Draw the forecasts, probes and layer trace as .png, .svg or .pdf.")
@options.json_option
@options.together(
    click.option("--y-scaler", metavar="SCALER", help="The targets' own scaler, or none."),
    click.option("--window", type=int, help="Where it takes windows of any length."),
    click.option("--horizon", type=int, help="The steps that it is meant to forecast."),
    click.option("--gap", type=int, help="The rows skipped between a window and its targets."),
    click.option("--feature", metavar="COL", multiple=True, help="A column that it takes."),
    click.option("--split", metavar="A,B,C", help="It is judged on the last of three parts."),
    group="A Keras model",
)
@options.together(
    click.option(
        "--out", type=click.Path(path_type=Path), metavar="DIR", help="Store it as a run here."
    ),
    click.option("--force", is_flag=True, help="Replace the run in --out."),
    group="The run",
)
@options.column_options
@options.reading_options
@options.resample_option
def diagnose(
    model: str | None,
    data: str | None,
    scaler: str | None,
    y_scaler: str | None,
    output: Path | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find what is wrong with a model, and in which layer.

    RUN defaults to the latest; of a comparison, each training is diagnosed. The exit status is 3 on
    a fault.
    """
    from curvefit.cli import console
    from curvefit.jobs.diagnose import run_diagnosis
    from curvefit.report.lookup import document_of

    scalers, settings = (scaler, y_scaler), options.given(flags)
    with console.terminal_monitor() as monitor:
        found = run_diagnosis(model, data, scalers, settings, output, out, force, monitor)
    if as_json:
        console.print_json(found.json_keys())
    else:
        console.show(document_of(found))
        console.say_files(out and found.run, output)
    if found.is_fault:
        raise click.exceptions.Exit(FAULT_STATUS)
