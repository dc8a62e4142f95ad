from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command


@click.command(
    cls=Command, epilog="Example: curvefit predict --horizon 24 --level 80 -o forecast.csv"
)
@options.run_argument
@click.option(
    "--data",
    type=click.Path(allow_dash=True, readable=False),
    metavar="FILE",
    help="Continue this in place of the run's data. For a formula, its new x.",
)
@click.option(
    "--horizon", "--steps", "steps", type=int, help="Rows to forecast.  [default: the run's]"
)
@options.rows_option
@options.level_option("the run's, or 90 for a formula's y")
@options.quantiles_option
@click.option(
    "--sum-by",
    type=click.Choice(["month", "quarter", "year", "all"]),
    help="Totals over time, with intervals from the joint errors.",
)
@options.future_option
@click.option("--at", multiple=True, metavar="X", help="For a formula, an x to evaluate it at.")
@click.option(
    "--inverse", multiple=True, metavar="Y", help="For a formula, the x at this y, or a file of y."
)
@options.column_options
@options.reading_options
@options.resample_option
def predict(
    run: Path | None,
    data: str | None,
    steps: int | None,
    level: float | None,
    quantiles: str | None,
    sum_by: str | None,
    future: str | None,
    at: tuple[str, ...],
    inverse: tuple[str, ...],
    output: Path | None,
    **flags: Any,
) -> None:
    """Forecast past the end of the data, or evaluate a formula.

    RUN defaults to the latest.
    """
    from curvefit.cli import console
    from curvefit.jobs.predict import PredictRequest, predict_run

    chosen = console.chosen_run(run)
    request = PredictRequest(
        data, steps, level, future, at, quantiles, sum_by, inverse or None, options.given(flags)
    )
    with console.terminal_monitor() as monitor:
        frame = predict_run(chosen, request, output, monitor)
    if inverse and output is None:
        from curvefit.formula.prediction.inverse import legible

        frame = legible(frame)
    console.write_rows(frame, output)
