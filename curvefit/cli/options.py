"""Flags that several commands share. A flag is named after the config key that it sets."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

Decorator = Callable[[Any], Any]


def together(*options: Decorator, group: str | None = None) -> Decorator:
    """Several flags as one decorator. `--help` lists those of a `group` under that title."""

    def decorate(command: Any) -> Any:
        before = len(getattr(command, "__click_params__", ()))
        for option in reversed(options):
            command = option(command)
        for flag in command.__click_params__[before:] if group else ():
            vars(flag).setdefault("group", group)
        return command

    return decorate


def given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that the user typed."""
    return {name: value for name, value in flags.items() if value is not None and value != ()}


def output_option(help: str, default: str | None = None) -> Decorator:
    file = click.Path(dir_okay=False, path_type=Path)
    return click.option("-o", "--output", type=file, default=default, show_default=True, help=help)


def level_option(default: object) -> Decorator:
    help = f"The intervals' level.  [default: {default}]"
    return click.option("--level", type=float, metavar="PERCENT", help=help)


rows_option = output_option("Write the rows as .csv, .tsv, .xlsx, .parquet or .json.")
run_argument = click.argument("run", required=False, type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
paper_options = together(
    click.option(
        "-o",
        "--output",
        "outputs",
        multiple=True,
        metavar="FILE",
        help="Values as .csv, .xlsx, .md or .tex, or a figure as .pdf, .svg or .png. Repeat it.",
    ),
    click.option("--width", metavar="SIZE", help="That figure's: single, double, 89mm or 3.3in."),
)
config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A YAML config."
)
set_option = click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Set any config key."
)
config_options = together(config_option, set_option, group="The run")
out_options = together(
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="The run's folder.  [default: a new one under runs/]",
    ),
    click.option("--force", is_flag=True, help="Replace the run in --out."),
    group="The run",
)
parallel_options = together(
    click.option(
        "--jobs",
        type=click.IntRange(1, 256),
        default=1,
        metavar="N",
        help="Processes to work side by side.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster instead."),
    group="The run",
)
column_options = together(
    click.option("--x", metavar="COL", help="The x column: a name, a number from 1, or none."),
    click.option("--y", metavar="COL", multiple=True, help="The y column. Repeat it for several."),
    click.option(
        "--id",
        metavar="COL",
        multiple=True,
        help="The column that names each row's series. Repeat it for a hierarchy.",
    ),
    group="Columns",
)
reading_options = together(
    click.option("--sheet", metavar="NAME", help="A workbook's sheet, or its number from 1."),
    click.option("--block", metavar="N", help="Which of a file's blocks, from 1, or all."),
    click.option(
        "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2020."
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,234."),
    click.option("--delimiter", metavar="CHAR", help="What separates the cells, or tab or space."),
    click.option("--encoding", metavar="NAME", help="The file's text encoding, such as cp1252."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A cell that means missing."),
    group="Reading the file",
)
resample_option = together(
    click.option(
        "--resample",
        metavar="STEP",
        is_flag=False,
        flag_value="auto",
        help="Gather rows into even steps: a number, a time such as 1h or D, or auto.",
    ),
    click.option(
        "--aggregate",
        type=click.Choice(["sum", "mean", "last", "min", "max", "count"]),
        help="How --resample combines a step's rows.  [default: mean]",
    ),
    group="Reading the file",
)
future_option = click.option(
    "--future", type=click.Path(readable=False), metavar="FILE", help="Future --known values."
)
quantiles_option = click.option(
    "--quantiles", metavar="10,50,90", help="Quantiles to add, in percent."
)
series_options = together(
    click.option("--known", metavar="COL", multiple=True, help="An input known ahead: a driver."),
    future_option,
    click.option("--feature", metavar="COL", multiple=True, help="An input known only up to now."),
    click.option("--holidays", metavar="PLACE", help="Public holidays, such as US or DE-BY."),
    click.option(
        "--events",
        type=click.Path(readable=False),
        metavar="FILE",
        help="Your own dates and spans.",
    ),
    click.option("--limits", metavar="LOW:HIGH", help="Bounds on y. Either may be left out."),
    click.option("--totals", is_flag=True, default=None, help="Add each --id level's totals."),
    click.option(
        "--repair/--no-repair", default=None, help="Look past spikes, shifts and closures."
    ),
    click.option("--season", type=int, help="Rows in a cycle; 1 is none.  [default: chosen]"),
    click.option("--calendar/--no-calendar", default=None, help="Inputs made from the dates."),
    group="What you know of the series",
)
pretrained_option = click.option(
    "--pretrained/--no-pretrained",
    default=None,
    help="Blend in the pretrained Chronos-2, which downloads once.",
)
training_options = together(
    click.option("--horizon", type=int, help="Rows to forecast.  [default: 1]"),
    level_option(90),
    json_option,
    column_options,
    series_options,
    together(
        click.option("--window", type=int, help="Rows that a model sees.  [default: chosen]"),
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
        pretrained_option,
        group="Training",
    ),
    reading_options,
    resample_option,
    config_options,
    out_options,
    together(
        click.option(
            "--resume", type=click.Path(path_type=Path), metavar="RUN", help="Finish a stopped run."
        ),
        group="The run",
    ),
)


def require_only_resume(*allowed: str) -> None:
    """A run goes on with its own settings, so any other one would be ignored in silence."""
    context = click.get_current_context()
    for parameter in context.command.params:
        typed = context.get_parameter_source(str(parameter.name)) == ParameterSource.COMMANDLINE
        # Some versions of click count an empty list of arguments as typed.
        typed &= context.params.get(str(parameter.name)) != ()
        if typed and parameter.name not in ("resume", "as_json", *allowed):
            raise click.UsageError(
                "--resume keeps the run's own settings. "
                f"Leave {parameter.get_error_hint(context)} out."
            )
