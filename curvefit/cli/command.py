"""What every command does alike: grouped help, wildcards, and notes on how flags were given."""

import os
import re
import shutil
import sys
import textwrap
from collections import Counter
from glob import glob
from typing import Any

import click

from curvefit.api import with_home

# A formula or an id may hold * too, so only these are ever taken for patterns.
FILE_PARAMETERS = {"data", "run", "model", "new", "config", "future", "events", "resume"}
# In every command's help, these groups of flags come last.
LAST_GROUPS = {"Reading the file": 1, "The run": 2}
# What -o writes. An --out that ends so was probably meant for it.
FILE_SUFFIX = re.compile(r"\.(csv|tsv|xlsx|parquet|json|png|svg|pdf|html)$", re.IGNORECASE)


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
                warn(f"{names} was given {times} times. The last one is used.")
        self._note_repeated_settings(ctx.params)
        if FILE_SUFFIX.search(out := str(ctx.params.get("out"))):
            hint = " To write a file, give -o." * any("-o" in one.opts for one in self.params)
            warn(f"--out names the run's folder, so {out!r} will be a folder.{hint}")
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
                warn(f"{key!r} was given {times} times. The last --set is used.")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """A flag outside any group is an everyday one, and those come first."""
        flags = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        titles = list(dict.fromkeys(["Options", *map(_title, flags)]))
        for title in sorted(titles, key=lambda title: LAST_GROUPS.get(title, 0)):
            rows = [one.get_help_record(ctx) for one in flags if _title(one) == title]
            with formatter.section(title):
                formatter.write_dl([_in_plain_words(*row) for row in rows if row], 24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Unwrapped, so that an example can be copied."""
        formatter.write(f"\n{self.epilog}\n" if self.epilog else "")


def wrapped(text: str, after: str = "") -> str:
    """For standard error, behind `after`. In a log it stays one line, which can be searched."""
    if not sys.stderr.isatty():
        return text
    width = shutil.get_terminal_size().columns
    lines = textwrap.wrap(after + text, width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines)[len(after) :]


def warn(text: str) -> None:
    # Looked up now: a live progress bar stands in for sys.stderr to print above itself.
    print(wrapped(text), file=sys.stderr, flush=True)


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


def _in_plain_words(flag: str, meaning: str) -> tuple[str, str]:
    """Without click's own INTEGER and [1<=x<=256]."""
    return re.sub(r" INTEGER( RANGE)?", " N", flag), re.sub(r"  \[[^]]*x[<>]=\d+]", "", meaning)


def _title(flag: click.Parameter) -> str:
    return getattr(flag, "group", "Options")
