from pathlib import Path
from typing import Any

import click

from curvefit.cli.command import Command
from curvefit.cli.options import given, require_only_resume, training_options


@click.command(cls=Command, epilog="Example: curvefit train data/co2.csv --horizon 12")
@click.argument("data", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--model",
    metavar="NAME",
    help="auto (the default), dense, lstm, gru, nested, embedding, binned, custom, smoother, "
    "structural, kernel, chronos, linear, seasonal or last.",
)
@training_options
def train(
    data: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    out: Path | None,
    force: bool,
    resume: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train a model and score it beside the baselines.

    DATA is a file, - for standard input, or a generator's name.
    """
    from curvefit.cli import console
    from curvefit.forecasting.request import Request
    from curvefit.jobs.train import resume_training, start_training
    from curvefit.report.lookup import document_of

    with console.terminal_monitor() as monitor:
        if resume:
            require_only_resume()
            result = resume_training(resume, monitor)
        else:
            request = Request(data, config, given(flags), assignments, out, force)
            result = start_training(request, monitor)
    if as_json:
        console.print_json(result)
        return
    console.show(document_of(result))
    console.say_files(result.run)
