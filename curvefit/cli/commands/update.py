from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command


@click.command(cls=Command, epilog="Example: curvefit update runs/sales last-week.csv -o next.csv")
@click.argument("run", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(allow_dash=True, readable=False))
@options.rows_option
@options.future_option
@options.json_option
@options.column_options
@options.reading_options
@options.out_options
@options.parallel_options
def update(
    run: Path,
    new: str,
    output: Path | None,
    out: Path | None,
    force: bool,
    jobs: int,
    scheduler: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Score a forecast against new rows, and forecast on from them.

    NEW holds the new rows, alone or as the whole longer file. RUN stays as it is, and the new
    run has its settings.
    """
    from curvefit.cli import console
    from curvefit.forecasting.request import Request
    from curvefit.jobs.forecast import Work
    from curvefit.jobs.update import start_update
    from curvefit.report.lookup import document_of

    request = Request(new, flags=options.given(flags), out=out, force=force)
    work = Work(jobs, scheduler)
    with console.terminal_monitor() as monitor:
        result = start_update(console.chosen_run(run), request, output, work, monitor)
    if as_json:
        console.print_json(result)
        return
    console.show(document_of(result))
    console.say_files(result.run, output)
