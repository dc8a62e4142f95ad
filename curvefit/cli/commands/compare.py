from pathlib import Path
from typing import Any

import click

from curvefit.cli.command import Command
from curvefit.cli.options import given, parallel_options, require_only_resume, training_options


@click.command(cls=Command, epilog="Example: curvefit compare embedding lstm")
@click.argument("models", nargs=-1, metavar="MODEL...")
@click.option(
    "--data",
    type=click.Path(allow_dash=True, readable=False),
    metavar="DATA",
    help="A file or a generator.  [default: sine and varying-peak]",
)
@click.option("--seeds", type=click.IntRange(1), default=1, help="Trainings of each model.")
@click.option("--folds", type=click.IntRange(1), default=1, help="Rolling origins, each retrained.")
@click.option("--sweep", metavar="KEY=A,B,...", help="Try each value of a config key.")
@parallel_options
@training_options
def compare(
    models: tuple[str, ...],
    data: str | None,
    seeds: int,
    folds: int,
    sweep: str | None,
    jobs: int,
    scheduler: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    out: Path | None,
    force: bool,
    resume: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Train several models on the same windows, side by side."""
    if resume:
        require_only_resume("jobs", "scheduler")
    elif not models:
        raise click.UsageError("Name the models to compare.")

    from curvefit.cli import console
    from curvefit.forecasting.comparison.plan import Choices, parse_sweep
    from curvefit.forecasting.request import Request
    from curvefit.jobs.compare import resume_comparison, start_comparison
    from curvefit.parallel import open_executor
    from curvefit.report.lookup import document_of

    with console.terminal_monitor() as monitor, open_executor(jobs, scheduler, monitor) as executor:
        if resume:
            result = resume_comparison(resume, executor, monitor)
        else:
            choices = Choices(models, seeds, folds, parse_sweep(sweep) if sweep else None)
            request = Request(data, config, given(flags), assignments, out, force)
            result = start_comparison(choices, request, executor, monitor)
    if as_json:
        console.print_json(result)
    else:
        console.show(document_of(result))
        console.say_files(result.run, result.run / "report.html")
    if result.failures:
        raise click.ClickException(
            f"{len(result.failures)} of the trainings failed, and the others are kept. "
            f"Try those again with: curvefit compare --resume {result.run}"
        )
