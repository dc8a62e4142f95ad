from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command

Shape = tuple[int | None, ...]


def _shape(context: click.Context, option: click.Parameter, text: str | None) -> Shape | None:
    if text is None:
        return None
    parts = [part.strip().lower() for part in text.strip("()[], ").split(",")]
    if not all(part == "none" or part.isdecimal() for part in parts):
        raise click.BadParameter(f"{text!r} is no shape. Write one like 32,10 or None,50,1.")
    return tuple(None if part == "none" else int(part) for part in parts)


@click.command(cls=Command, epilog="Example: curvefit summary lstm --input-shape 32,50,1")
@click.argument("model", required=False, metavar="[MODEL | RUN | MODEL.keras | MODEL.h5]")
@options.config_option
@click.option("--input-shape", callback=_shape, metavar="SHAPE", help="With the batch axis: 32,10.")
@click.option("--sample-shape", callback=_shape, metavar="SHAPE", help="Without it: 10.")
@click.option(
    "--target-shape", callback=_shape, metavar="SHAPE", help="Hold the output against y's shape."
)
@click.option("--window", type=int, help="For a model's name: the values that go in.")
@click.option("--horizon", type=int, help="The values that are to come out.")
@click.option("--units", type=int, help="For a model's name: its width.")
@click.option("--levels", type=int, help="For a model's name: an Embedding's ids.")
@options.set_option
@options.json_option
def summary(
    model: str | None,
    config: Path | None,
    input_shape: Shape | None,
    sample_shape: Shape | None,
    target_shape: Shape | None,
    assignments: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Show each layer before and after build().

    With no model and no config, it shows the latest run. A shape takes None for any length.
    """
    from curvefit.cli import console
    from curvefit.jobs.summary import summarise
    from curvefit.report.lookup import document_of

    if input_shape and sample_shape:
        raise click.UsageError("Give --input-shape or --sample-shape, not both.")
    shape = (None, *sample_shape) if sample_shape else input_shape
    with console.terminal_monitor() as monitor:
        result = summarise(model, config, flags, assignments, shape, target_shape, monitor)
    if as_json:
        console.print_json(result)
    else:
        console.show(document_of(result))
