from pathlib import Path
from typing import Any

import click

from curvefit.cli.command import Command
from curvefit.cli.options import given, rows_option


@click.command(
    cls=Command, epilog="Example: curvefit generate varying-peak --noise 0.02 -o wave.csv"
)
@click.argument("kind")
@rows_option
@click.option("--points", type=int, help="Rows in each series.  [default: 2000]")
@click.option("--period", type=float, metavar="N", help="Rows in a cycle.  [default: 25]")
@click.option("--noise", type=float, metavar="SD", help="Added noise.  [default: 0]")
@click.option("--series", type=int, help="How many series.  [default: 1]")
@click.option("--seed", type=int, help="The same seed gives the same curve.  [default: 0]")
def generate(kind: str, output: Path | None, **flags: Any) -> None:
    """Write an example curve as CSV.

    \b
    KIND is sine, varying-peak, random-peak, drifting-period, damped,
    growing, chirp, beats, square, sawtooth, trend-season, mackey-glass,
    random-walk or noise.
    """
    from curvefit.cli.console import write_rows
    from curvefit.jobs import generate as job
    from curvefit.runs.guard import require_writable

    require_writable(output)
    write_rows(job.generate(kind, **given(flags)), output)
