from pathlib import Path
from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command

FAULT_STATUS = 3


@click.command(
    cls=Command, epilog="Example: curvefit diagnose model.keras --data tides.csv -o probes.png"
)
@click.argument("model", required=False, metavar="[RUN | MODEL.keras]")
@click.option(
    "--data",
    type=click.Path(allow_dash=True, readable=False),
    metavar="DATA",
    help="Judge and score the model on this. A .keras file needs it.",
)
@click.option("--window", type=int, help="For a .keras model that takes windows of any length.")
@click.option("--split", help="For a .keras model, which is judged on the last of three parts.")
@options.output_option
@options.json_option
@options.column_options
@options.reading_options
@options.resample_option
def diagnose(
    model: str | None, data: str | None, output: Path | None, as_json: bool, **flags: Any
) -> None:
    """Find a collapse, and the layer that causes it.

    RUN defaults to the latest; of a comparison, each training is diagnosed. -o draws the probes
    and the layer trace. The exit status is 3 on a fault.
    """
    from curvefit.cli import console
    from curvefit.jobs.diagnose import findings, first_fault
    from curvefit.report.diagnosis.document import diagnoses_report

    with console.terminal_monitor() as monitor:
        found = list(findings(model, data, options.given(flags), monitor))
    chosen, diagnoses = first_fault(found), [one.diagnosis for one in found]
    if as_json:
        console.print_json(vars(chosen.diagnosis) | ({"results": diagnoses} if found[1:] else {}))
    else:
        console.show(diagnoses_report(diagnoses, chosen.diagnosis))
    if output:
        from curvefit.report.diagnosis.figure import diagnosis_figure
        from curvefit.report.figures.style import save_figure

        save_figure(diagnosis_figure(chosen), output)
        console.note(f"Drew {output}")
    if chosen.diagnosis.is_fault:
        raise click.exceptions.Exit(FAULT_STATUS)
