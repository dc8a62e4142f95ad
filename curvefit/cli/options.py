"""Flags that several commands share. A flag is named after the config key that it sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that the user typed."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


run_argument = click.argument("run", required=False, type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
output_option = click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The file to write."
)
config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A YAML config."
)
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Set any config key."
)
out_options = together(
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The run's folder.  [default: a new one under runs/]",
    ),
    click.option("--force", is_flag=True, help="Replace the run in --out."),
)
parallel_options = together(
    click.option(
        "--jobs", type=click.IntRange(1, 256), default=1, help="Processes to work side by side."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead."),
)
column_options = together(
    click.option("--x", metavar="COL", help="The x column, by name or by number from 1."),
    click.option("--y", metavar="COL", multiple=True, help="The y column. Repeat it for several."),
    click.option("--id", metavar="COL", help="The column that names each row's series."),
)
reading_options = together(
    click.option("--sheet", help="A workbook's sheet, by name or by number from 1."),
    click.option(
        "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2020."
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,234."),
    click.option("--delimiter", help="What separates the cells: a character, 'tab' or 'space'."),
    click.option("--encoding", help="The file's text encoding, such as cp1252."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A cell that means missing."),
)
resample_option = click.option(
    "--resample",
    metavar="STEP",
    is_flag=False,
    flag_value="auto",
    help="Average onto even steps: a number, a time such as 1h or 1D, or auto.",
)
