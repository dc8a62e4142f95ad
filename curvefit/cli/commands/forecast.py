from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command


@click.command(
    cls=Command, epilog="Example: curvefit forecast data/co2.csv --horizon 24 -o next.csv"
)
@click.argument("data", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option("--horizon", type=int, help="Rows to forecast.  [default: from the step]")
@options.rows_option
@options.level_option(90)
@options.quantiles_option
@click.option(
    "--pretrained/--no-pretrained",
    default=None,
    help="Blend in Chronos-2, which downloads once.  [default: on]",
)
@options.json_option
@options.column_options
@options.series_options
@options.reading_options
@options.resample_option
@options.config_options
@options.out_options
@options.parallel_options
def forecast(
    data: str | None,
    output: Path | None,
    config: Path | None,
    assignments: tuple[str, ...],
    out: Path | None,
    force: bool,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Forecast a series, with intervals and a backtest.

    DATA is a file, or - for standard input. It may hold many series.
    """
    if data is None and config is None and not assignments:
        raise click.UsageError("Name the data to forecast.")

    from curvefit.cli import console
    from curvefit.forecasting.request import Request
    from curvefit.jobs.forecast import Work, start_forecast
    from curvefit.report.lookup import document_of

    request = Request(data, config, options.given(flags), assignments, out, force)
    with console.terminal_monitor() as monitor:
        result = start_forecast(request, output, Work(jobs, scheduler), monitor)
    if as_json:
        console.print_json(result)
        return
    console.show(document_of(result))
    console.say_files(result.run, output)
