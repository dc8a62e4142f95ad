"""What every command does alike: grouped help, wildcards, and a note on a repeated flag."""

import os
import sys
from collections import Counter
from glob import glob
from itertools import groupby
from typing import Any

import click

from curvefit.api import with_home

# A formula or an id may hold * too, so only these are ever taken for patterns.
FILE_PARAMETERS = {"data", "run", "model", "new", "config", "future", "events", "resume"}


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        typed = self.make_parser(ctx).parse_args(list(args))[2]
        rest = super().parse_args(ctx, args)
        ctx.params = {name: with_home(value) for name, value in ctx.params.items()}
        if len(ctx.params.get("id") or ()) == 1:
            [ctx.params["id"]] = ctx.params["id"]
        for flag, times in Counter(typed).items():
            if times > 1 and not flag.multiple:
                names = "/".join((flag.opts[-1], *flag.secondary_opts))
                print(f"{names} was given {times} times. The last one is used.", file=sys.stderr)
        self._note_repeated_settings(ctx.params)
        for parameter in self.params:
            positional = isinstance(parameter, click.Argument)
            is_file = positional or isinstance(parameter.type, click.Path)
            if is_file and (name := str(parameter.name)) in FILE_PARAMETERS:
                ctx.params[name] = _only_match(ctx.params.get(name), ctx, parameter)
        return rest

    def _note_repeated_settings(self, values: dict[str, Any]) -> None:
        if not values.get("assignments"):
            return
        from curvefit.settings.merge import BARE

        keys = [text.partition("=")[0].strip() for text in values["assignments"]]
        keys += [name for name, value in values.items() if value not in (None, ())]
        for key, times in Counter(BARE.get(key, key) for key in keys).items():
            if times > 1:
                print(f"{key!r} was given {times} times. The last --set is used.", file=sys.stderr)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """A flag outside any group is an everyday one, and those come first."""
        flags = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        titles = list(dict.fromkeys(["Options", *map(_title, flags)]))
        for title, group in groupby(sorted(flags, key=lambda f: titles.index(_title(f))), _title):
            with formatter.section(title):
                formatter.write_dl([row for one in group if (row := one.get_help_record(ctx))], 24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Unwrapped, so that an example can be copied."""
        formatter.write(f"\n{self.epilog}\n" if self.epilog else "")


def matches(pattern: str) -> list[str]:
    """The paths that a wildcard stands for, where the shell has not expanded it; else itself."""
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob(os.path.expanduser(pattern))) or [pattern]  # noqa: PTH111, PTH207


def _only_match(value: Any, ctx: click.Context, parameter: click.Parameter) -> Any:
    if not isinstance(value, str | os.PathLike):
        return value
    found = matches(os.fspath(value))
    if len(found) > 1:
        raise click.BadParameter(
            f"{os.fspath(value)!r} matches {len(found)} paths, such as {found[0]!r} and "
            f"{found[1]!r}. Name one.",
            ctx,
            parameter,
        )
    return type(value)(found[0])  # type: ignore[call-arg]


def _title(flag: click.Parameter) -> str:
    return getattr(flag, "group", "Options")
