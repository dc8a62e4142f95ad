from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import json_option


@click.command(cls=Command, epilog="Example: curvefit runs")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@json_option
def runs(folder: Path | None, as_json: bool) -> None:
    """List past runs, a line each, oldest first.

    Without FOLDER, those in runs/ and in the current folder.
    """
    from curvefit.cli import console
    from curvefit.jobs import runs as job

    found = job.runs(folder)
    if as_json:
        console.print_json({"runs": found})
        return
    if not found:
        console.note(f"There are no runs in {folder or 'runs'}/ yet. Make one: curvefit train sine")
    width = max((len(str(one.run)) for one in found), default=0)
    for one in found:
        console.say(f"{one.run!s:{width}}  {one.kind or '':7}  {one.status:10}  {one.summary}")
