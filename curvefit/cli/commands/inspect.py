from typing import Any

import click

from curvefit.cli import options
from curvefit.cli.command import Command


@click.command(cls=Command, epilog="Example: curvefit inspect tides.csv --x Date --y Level")
@click.argument("data")
@options.column_options
@options.reading_options
@options.resample_option
@options.json_option
def inspect(data: str, as_json: bool, **flags: Any) -> None:
    """Show how a file is read, and what is in it.

    DATA is a file, - for standard input, or a generator's name.
    """
    from curvefit.cli import console
    from curvefit.jobs.inspect import inspect as inspect_data

    with console.terminal_monitor():
        inspection = inspect_data(data, **options.given(flags))
    if as_json:
        console.print_json(inspection)
    else:
        from curvefit.report.inspection import inspection_document

        console.show(inspection_document(inspection))
