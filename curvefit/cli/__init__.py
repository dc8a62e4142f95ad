"""The command line. A command imports its job only when it runs, which keeps --help quick."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from curvefit.cli import commands
from curvefit.errors import CurvefitError


class Commands(click.Group):
    """Each file in `commands/` holds the command of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CurvefitError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="curvefit")
def main() -> None:
    """Fit and forecast curves, and find the collapses that error figures hide."""
