from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command
from curvefit.cli.commands.fit import show_fit


@click.command(cls=Command, epilog="Example: curvefit discover data/pendulum.csv")
@click.argument("data", type=click.Path(allow_dash=True, readable=False))
@click.option("--y", metavar="COL", help="The column to explain.  [default: y, or the last]")
@click.option(
    "--x",
    metavar="COL",
    multiple=True,
    help="A column that it may depend on. Repeat it.  [default: every other]",
)
@click.option("--sigma", metavar="COL|NUMBER|EXPR", help="The standard deviation of y.")
@click.option(
    "--range", metavar="LOW:HIGH", help="Use only the rows with the first x in this range."
)
@options.level_option(95)
@options.paper_options
@options.json_option
@options.together(
    click.option(
        "--functions",
        metavar="A,B",
        help="Use only these beside arithmetic, or none: exp, log, sqrt, pow, sin, cos, tanh, "
        "atan, asin, sinh, cosh, erf, abs.",
    ),
    click.option(
        "--max-size",
        type=int,
        metavar="N",
        help="The most columns, constants and functions.  [default: 25]",
    ),
    click.option("--time-budget", type=float, metavar="SECONDS", help="Stop with the best so far."),
    click.option("--seed", type=int, default=0, help="Chooses the held-out rows.  [default: 0]"),
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        metavar="N",
        help="Processes to work side by side.  [default: every core]",
    ),
    group="The search",
)
@options.reading_options
@options.out_options
def discover(
    data: str,
    x: tuple[str, ...],
    functions: str | None,
    max_size: int | None,
    time_budget: float | None,
    seed: int,
    jobs: int | None,
    outputs: tuple[str, ...],
    width: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the formula itself, and fit it.

    DATA is a file, or - for standard input. Ctrl-C ends the search and keeps its best. The exit
    status is 3 if the fit did not converge.
    """
    from curvefit.cli import console
    from curvefit.formula.discovery.request import limits_from
    from curvefit.formula.reading.source import settings_from
    from curvefit.jobs.discover import run_discovery

    settings = settings_from(None, {"source": (data,), **flags})
    limits = limits_from(functions, max_size, time_budget, seed)
    with console.terminal_monitor() as monitor:
        result = run_discovery(settings, x, limits, monitor, out, force, jobs, outputs, width)
    show_fit(result, as_json, outputs)
