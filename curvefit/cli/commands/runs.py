import shutil
import sys
from pathlib import Path

import click

from curvefit.cli.command import Command
from curvefit.cli.options import json_option


@click.command(cls=Command, epilog="Example: curvefit runs")
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@json_option
def runs(folder: Path | None, as_json: bool) -> None:
    """List past runs, oldest first.

    Without FOLDER, those in runs/ and in the current folder.
    """
    from curvefit.cli import console
    from curvefit.jobs import runs as job
    from curvefit.text import shortened

    found = job.runs(folder)
    if as_json:
        console.print_json({"runs": found})
        return
    if not found:
        console.note(f"There are no runs in {folder or 'runs'}/ yet. Make one: curvefit train sine")
    cells = [(str(one.run), one.kind or "", one.status) for one in found]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    heads = ["  ".join(map(str.ljust, row, widths)) for row in cells]
    lines = [f"{head}  {one.summary}" for head, one in zip(heads, found, strict=True)]
    room = shutil.get_terminal_size().columns
    if not sys.stdout.isatty() or all(len(line) <= room for line in lines):
        for line in lines:
            console.say(line)
        return
    for head, one in zip(heads, found, strict=True):
        console.say(head.rstrip(), f"  {shortened(one.summary, room - 2)}")
