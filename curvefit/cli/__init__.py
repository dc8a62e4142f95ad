"""The command line. A command imports its job only when it runs, which keeps --help quick."""

import pkgutil
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import click

from curvefit.cli import commands
from curvefit.cli.command import wrapped
from curvefit.errors import CurvefitError, suggestion

# In the order of `--help`. A command that is not named here is listed last.
GROUPS = {
    "What comes next in a series, and why?": ("forecast", "explain", "update"),
    "What formula do these points follow?": ("fit", "discover"),
    "Does this Keras model only look right?": ("diagnose", "summary"),
    "Use a run": ("predict", "plot", "report", "export", "runs"),
    "The workbench": ("inspect", "generate", "train", "compare"),
}


class Commands(click.Group):
    """Each file in `commands/` holds the command of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = self.list_commands(ctx)
        for title, names in (*GROUPS.items(), ("More", left)):
            for name in (shown := [name for name in names if name in left]):
                left.remove(name)
            if shown:
                formatter.write(f"\n{title}\n")
            for name in shown:
                command = self.get_command(ctx, name)
                formatter.write(f"  {name:10}{command and command.get_short_help_str(68)}\n")

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        names = self.list_commands(ctx)
        if args[0] not in names and not args[0].startswith("-") and not ctx.resilient_parsing:
            ctx.fail(f"There is no command called {args[0]!r}. {suggestion(args[0], names)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CurvefitError as error:
            from curvefit.text import printable

            raise click.ClickException(_laid_out(map(printable, str(error).split("\n")))) from error
        except click.UsageError as error:
            message = _laid_out(error.format_message().split("\n"))
            example = error.ctx and error.ctx.command.epilog
            raise click.UsageError(f"{message}\n{example or ''}".rstrip(), error.ctx) from error
        except MemoryError as error:
            raise click.ClickException(
                "The machine ran out of memory. Try less data, or a shorter --window or --horizon."
            ) from error


def _laid_out(lines: Iterable[str]) -> str:
    """To follow the "Error: " that click prints."""
    return "\n".join(wrapped(line, "" if at else "Error: ") for at, line in enumerate(lines))


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Example: curvefit forecast data/co2.csv",
)
@click.version_option(package_name="curvefit")
def main() -> None:
    """Fit and forecast curves, and find the collapses that error figures hide."""
