"""Flags that several commands share. A flag is named after the config key that it sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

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
    click.option("--x", metavar="COL", help="The x column: a name, a number from 1, or none."),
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
training_options = together(
    config_option,
    column_options,
    click.option("--feature", metavar="COL", multiple=True, help="An input known only up to now."),
    click.option("--known", metavar="COL", multiple=True, help="An input known ahead."),
    click.option("--calendar/--no-calendar", default=None, help="Inputs made from the dates."),
    click.option("--window", type=int, help="Rows that a model sees.  [default: chosen]"),
    click.option("--horizon", type=int, help="Rows that it forecasts.  [default: 1]"),
    click.option("--season", type=int, help="Rows in a cycle; 1 is none.  [default: chosen]"),
    click.option(
        "--split",
        metavar="A,B,C",
        help="Train, validation, test: fractions or rows.  [default: 0.7,0.1,0.2]",
    ),
    click.option("--units", type=int, help="The width of a network's layers."),
    click.option("--levels", type=int, help="Embedding ids that the training range spans."),
    click.option("--epochs", type=int, help="The most epochs to train."),
    click.option("--batch-size", type=int, help="Windows in a batch."),
    click.option(
        "--patience", type=int, help="Epochs without gain before stopping; 0 never stops."
    ),
    click.option("--seed", type=int, help="The training's seed.  [default: 0]"),
    click.option("--refit/--no-refit", default=None, help="Train once more on all rows."),
    click.option("--time-budget", type=float, metavar="SECONDS", help="Bound auto's search."),
    click.option("--level", type=float, help="The intervals' level, in percent.  [default: 90]"),
    set_option,
    reading_options,
    resample_option,
    out_options,
    click.option(
        "--resume", type=click.Path(path_type=Path), metavar="RUN", help="Finish a stopped run."
    ),
    json_option,
)


def require_only_resume(*allowed: str) -> None:
    """A run goes on with its own settings, so any other one would be ignored in silence."""
    context = click.get_current_context()
    for parameter in context.command.params:
        typed = context.get_parameter_source(str(parameter.name)) == ParameterSource.COMMANDLINE
        if typed and parameter.name not in ("resume", "as_json", *allowed):
            raise click.UsageError(
                "--resume keeps the run's own settings. "
                f"Leave {parameter.get_error_hint(context)} out."
            )
