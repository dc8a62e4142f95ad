from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import output_option, run_argument


@click.command(cls=Command, epilog="Example: curvefit export runs/tides -o tides.onnx")
@run_argument
@output_option("The ONNX file.", default="model.onnx")
def export(run: Path | None, output: Path) -> None:
    """Write a run's model as one ONNX file, with its scaling inside.

    RUN defaults to the latest. The file is kept only if onnxruntime gives the run's own forecasts.
    """
    from curvefit.cli import console
    from curvefit.jobs.export import export_run

    chosen = console.chosen_run(run)
    with console.terminal_monitor():
        made = export_run(chosen, output)
    console.say(str(output))
    for end in made.ends:
        shape, columns = ", ".join(map(str, end.shape)), ", ".join(end.columns)
        console.say(f"  {end.name:<10}{end.dtype:<9}({shape})  {columns}".rstrip())
    if made.rows and made.rows[1] > made.rows[0]:
        least, most = made.rows
        console.say(f"  Give at least {least} rows, and all that you have up to {most}.")
    for note in made.notes:
        console.note(note)
    console.note(
        f"In onnxruntime it matches the run on {made.windows} windows, "
        f"to within {made.difference:.0e} of the series' range."
    )
